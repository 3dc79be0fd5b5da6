#include "tools/export/cpp_literals.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <cstring>

#include "core/api/status.hpp"
#include "core/model/elements.hpp"
#include "tools/export/source_text.hpp"

namespace cudnnspy::exporter {
namespace {

using api::DataType;
using api::Element;
using model::Value;

std::string integer_literal(const Value& value) {
  if (value.integer() == INT64_MIN) return "INT64_MIN";
  if (const auto number = value.integer()) return std::to_string(*number);
  return std::to_string(value.unsigned_integer().value_or(0)) + "U";
}

template <class Real>
std::string real_literal(Real number) {
  if (std::isnan(number)) return "NAN";
  if (std::isinf(number)) return number > 0 ? "INFINITY" : "-INFINITY";
  return real_digits(number) + (std::is_same_v<Real, float> ? "f" : "");
}

std::string enum_literal(const api::Enum& type, const Value& value) {
  if (const api::Enumerator* member = type.find(value.text())) return member->name;
  return fmt::format("static_cast<{}>({})", type.name, integer_literal(value));
}

}  // namespace

std::string type_name(api::Type type) {
  switch (type.element) {
    case Element::kInt32: return "int";
    case Element::kUint32: return "unsigned";
    case Element::kInt64: return "int64_t";
    case Element::kUint64: return "uint64_t";
    case Element::kFloat: return "float";
    case Element::kDouble: return "double";
    case Element::kBool: return "bool";
    case Element::kChar: return "uint8_t";
    case Element::kFraction: return "cudnnFraction_t";
    case Element::kEnum: return api::kEnums[type.index].name;
    case Element::kObject: return api::kObjectTypes[type.index].name;
    case Element::kAddress: break;
  }
  return "void*";
}

std::string literal(api::Type type, const Value& value) {
  switch (type.element) {
    case Element::kFloat: return real_literal(static_cast<float>(value.real().value_or(0)));
    case Element::kDouble: return real_literal(value.real().value_or(0));
    case Element::kBool:
      return value.get<bool>() != nullptr && *value.get<bool>() ? "true" : "false";
    case Element::kEnum: return enum_literal(api::kEnums[type.index], value);
    case Element::kFraction:
      return fmt::format("{{{}, {}}}", integer_literal(value.list().at(0)),
                         integer_literal(value.list().at(1)));
    default: return integer_literal(value);
  }
}

std::optional<std::string> status_literal(api::LibraryId library, const std::string& status) {
  const api::Enum& statuses = api::statuses(library);
  if (statuses.find(status) != nullptr) return enum_literal(statuses, status);
  int32_t number = 0;
  const char* end = status.data() + status.size();
  if (const auto read = std::from_chars(status.data(), end, number);
      read.ec != std::errc() || read.ptr != end) {
    return {};
  }
  return enum_literal(statuses, number);
}

Literals element_literals(const DataType* type, std::string_view bytes) {
  const bool fits = type != nullptr && type->bytes() <= sizeof(uint64_t);
  const size_t width = fits ? type->bytes() : 1;
  const DataType::Kind kind = fits ? type->kind : DataType::kPacked;
  const bool is_integer = kind == DataType::kSigned || kind == DataType::kUnsigned;
  Literals literals{
      kind == DataType::kFloat ? "float"
      : kind == DataType::kDouble
          ? "double"
          : fmt::format("{}int{}_t", kind == DataType::kSigned ? "" : "u", 8 * width)};
  for (; bytes.size() >= width; bytes.remove_prefix(width)) {
    uint64_t bits = 0;
    std::memcpy(&bits, bytes.data(), width);
    literals.items.push_back(kind == DataType::kFloat ? real_literal(api::from_word<float>(bits))
                             : kind == DataType::kDouble
                                 ? real_literal(api::from_word<double>(bits))
                             : is_integer ? integer_literal(model::decode(*type, bytes.data()))
                                          : fmt::format("{:#x}", bits));
  }
  return literals;
}

}  // namespace cudnnspy::exporter
