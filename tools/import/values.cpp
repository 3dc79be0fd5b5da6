#include "tools/import/values.hpp"

#include <fmt/ranges.h>

#include "core/api/status.hpp"
#include "core/model/elements.hpp"
#include "tools/read/words.hpp"

namespace cudnnspy::importer {
namespace {

template <class T>
Value parsed(std::string_view text, auto... base) {
  const std::optional<T> number = number_in<T>(text, base...);
  return number ? Value(*number) : Value();
}

// Enums and flags read "NAME (NUMBER)".
Value whole_number(std::string_view text) {
  if (const size_t open = text.rfind('('); open != kNowhere && text.ends_with(')')) {
    text = text.substr(open + 1, text.size() - open - 2);
  }
  if (text.starts_with("0x")) return parsed<uint64_t>(text.substr(2), 16);
  return text.starts_with('-') ? parsed<int64_t>(text) : parsed<uint64_t>(text);
}

Value enumerator(std::string_view text, const api::Enum& type, api::VersionId version) {
  if (const api::Enumerator* named = type.find(first_word(text), version)) return named->name;
  Value number = whole_number(text);
  const api::Enumerator* known = number.integer() ? type.find(*number.integer(), version) : nullptr;
  return known != nullptr ? known->name : number;
}

// "3/2" in a descriptor, and "numerator:3, denominator:2" as an argument.
Value fraction(std::string_view text) {
  const size_t middle = text.find_first_of("/,");
  if (middle == kNowhere) return {};
  const auto part = [](std::string_view half) {
    return whole_number(half.substr(half.find(':') + 1));
  };
  return Value::List{part(text.substr(0, middle)), part(text.substr(middle + 1))};
}

Value unchecked(std::string_view text, api::Type type, api::VersionId version) {
  switch (type.element) {
    case Element::kEnum: return enumerator(text, api::kEnums[type.index], version);
    case Element::kBool: return text == "true" || text == "false" ? text == "true" : Value();
    case Element::kFraction: return fraction(text);
    case Element::kFloat:
    case Element::kDouble: {
      // printf follows the application's locale.
      std::string digits(text);
      std::replace(digits.begin(), digits.end(), ',', '.');
      return parsed<double>(digits);
    }
    case Element::kAddress:
    case Element::kObject: return {};
    default: return whole_number(text);
  }
}

}  // namespace

std::optional<int64_t> integer_in(std::string_view text) { return whole_number(text).integer(); }

std::optional<uint64_t> address_in(std::string_view text) {
  text = first_word(text);
  return number_in<uint64_t>(text.starts_with("0x") ? text.substr(2) : text, 16);
}

std::optional<Value> value_in(std::string_view text, api::Type type, api::VersionId version) {
  Value value = unchecked(text, type, version);
  char bytes[16];
  if (value.is_null() || !model::encode(type, value, bytes, {})) return {};
  return value;
}

std::optional<Value> enum_in(std::string_view text, api::EnumId type, api::VersionId version) {
  return value_in(text, {Element::kEnum, static_cast<uint16_t>(type)}, version);
}

std::optional<Value> real_in(std::string_view text) {
  return value_in(text, {Element::kDouble, 0}, 0);
}

std::optional<Value::List> list_in(std::string_view text, api::Type type, api::VersionId version) {
  if (!text.starts_with('[') || !text.ends_with(']')) return {};
  Value::List list;
  for (const std::string_view part : parts_of(trimmed(text.substr(1, text.size() - 2)), ",")) {
    auto element = value_in(trimmed(part), type, version);
    if (!element) return {};
    list.push_back(std::move(*element));
  }
  return list;
}

std::vector<int64_t> integers_in(std::string_view text) {
  return Value(list_in(text, {Element::kInt32, 0}, 0).value_or(Value::List())).integers();
}

std::string list_text(const std::vector<int64_t>& numbers) {
  return fmt::format("[{}]", fmt::join(numbers, ","));
}

api::VersionId version_of(int64_t release) {
  const char* label = release <= 0 || release >= 9000 ? "9" : release >= 8000 ? "8" : "7";
  return api::version_by_label(api::LibraryId::cudnn, label).value_or(0);
}

std::string status_in(std::string_view text) {
  constexpr std::string_view kStart = "CUDNN_STATUS_";
  for (size_t at = text.find(kStart); at != kNowhere; at = text.find(kStart, at)) {
    const std::string_view name = first_word(text.substr(at));
    if (!api::is_success(name) && api::statuses(api::LibraryId::cudnn).find(name) != nullptr) {
      return std::string(name);
    }
    at += name.size();
  }
  return "";
}

}  // namespace cudnnspy::importer
