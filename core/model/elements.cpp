#include "core/model/elements.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <cstring>

#include "core/model/call.hpp"

namespace cudnnspy::model {
namespace {

using api::DataType;
using api::Element;

template <class T>
T load(const void* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

template <class T>
bool store(void* bytes, T value) {
  std::memcpy(bytes, &value, sizeof value);
  return true;
}

template <class T, class Wide>
bool store_in_range(void* bytes, std::optional<Wide> value) {
  return value && std::in_range<T>(*value) && store(bytes, static_cast<T>(*value));
}

// 0.1 rather than 0.10000000149011612, where that reads back as the same float.
Value shortest(float number) {
  const std::string digits = fmt::format("{}", number);
  double parsed = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), parsed);
  return static_cast<float>(parsed) == number ? parsed : static_cast<double>(number);
}

const DataType& part_of(const DataType& complex) {
  return *api::find_data_type(complex.bits == 64 ? api::CUDNN_DATA_FLOAT : api::CUDNN_DATA_DOUBLE);
}

float from_half(uint16_t bits) {
  const int exponent = bits >> 10 & 0x1f;
  const auto fraction = static_cast<float>(bits & 0x3ff);
  float size =
      exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
  if (exponent == 0x1f) size = fraction == 0 ? INFINITY : NAN;
  return (bits & 0x8000) != 0 ? -size : size;
}

uint16_t to_half(float number) {
  const uint16_t sign = std::signbit(number) ? 0x8000 : 0;
  const float size = std::fabs(number);
  if (std::isnan(size)) return 0x7e00;
  if (size >= 65520) return sign | 0x7c00;
  const int exponent = std::max(std::ilogb(size), -14);
  return sign | (((exponent + 14) << 10) + std::lrint(std::ldexp(size, 10 - exponent)));
}

}  // namespace

std::string address_text(uint64_t address) { return fmt::format("{:#x}", address); }

Value decode(api::Type type, const void* bytes, api::VersionId version) {
  switch (type.element) {
    case Element::kInt32: return load<int32_t>(bytes);
    case Element::kUint32: return load<uint32_t>(bytes);
    case Element::kInt64: return load<int64_t>(bytes);
    case Element::kUint64: return load<uint64_t>(bytes);
    case Element::kFloat: return shortest(load<float>(bytes));
    case Element::kDouble: return load<double>(bytes);
    case Element::kBool: return load<uint8_t>(bytes) != 0;
    case Element::kChar: return uint32_t{load<uint8_t>(bytes)};
    case Element::kFraction:
      return Value::List{load<int64_t>(bytes), load<int64_t>(static_cast<const char*>(bytes) + 8)};
    case Element::kEnum: {
      const auto number = load<int32_t>(bytes);
      const api::Enumerator* member = api::kEnums[type.index].find(number, version);
      return member != nullptr ? Value(member->name) : Value(number);
    }
    case Element::kAddress:
    case Element::kObject: break;
  }
  const auto address = load<uint64_t>(bytes);
  return address != 0 ? Value(address_text(address)) : Value();
}

bool encode(api::Type type, const Value& value, void* bytes,
            std::optional<api::VersionId> version) {
  switch (type.element) {
    case Element::kInt32: return store_in_range<int32_t>(bytes, value.integer());
    case Element::kUint32: return store_in_range<uint32_t>(bytes, value.integer());
    case Element::kInt64: return store_in_range<int64_t>(bytes, value.integer());
    case Element::kUint64: return store_in_range<uint64_t>(bytes, value.unsigned_integer());
    case Element::kFloat: return value.real() && store(bytes, static_cast<float>(*value.real()));
    case Element::kDouble: return value.real() && store(bytes, *value.real());
    case Element::kBool: return value.get<bool>() != nullptr && store(bytes, *value.get<bool>());
    case Element::kChar: return store_in_range<uint8_t>(bytes, value.integer());
    case Element::kFraction:
      return value.list().size() == 2 &&
             store_in_range<int64_t>(bytes, value.list()[0].integer()) &&
             store_in_range<int64_t>(static_cast<char*>(bytes) + 8, value.list()[1].integer());
    case Element::kEnum:
      return store_in_range<int32_t>(bytes, enum_value(value, api::kEnums[type.index], version));
    case Element::kAddress:
    case Element::kObject: break;
  }
  // No address is ever taken from a file.
  return value.is_null() && store(bytes, uint64_t{0});
}

double real_element(const DataType& type, const void* bytes) {
  switch (type.kind) {
    case DataType::kFloat: return load<float>(bytes);
    case DataType::kHalf: return from_half(load<uint16_t>(bytes));
    case DataType::kBfloat16: return std::bit_cast<float>(uint32_t{load<uint16_t>(bytes)} << 16);
    default: return load<double>(bytes);
  }
}

Value decode(const DataType& type, const void* bytes) {
  if (type.is_complex()) {
    const DataType& part = part_of(type);
    return Value::List{decode(part, bytes),
                       decode(part, static_cast<const char*>(bytes) + part.bytes())};
  }
  uint64_t bits = 0;
  std::memcpy(&bits, bytes, std::min(type.bytes(), sizeof bits));
  switch (type.kind) {
    case DataType::kDouble: return real_element(type, bytes);
    case DataType::kFloat:
    case DataType::kHalf:
    case DataType::kBfloat16: return shortest(static_cast<float>(real_element(type, bytes)));
    case DataType::kSigned:
      return static_cast<int64_t>(bits << (64 - type.bits)) >> (64 - type.bits);
    default: return bits;
  }
}

bool encode(const DataType& type, const Value& value, void* bytes) {
  if (type.is_complex() && value.list().size() == 2) {
    const DataType& part = part_of(type);
    return encode(part, value.list()[0], bytes) &&
           encode(part, value.list()[1], static_cast<char*>(bytes) + part.bytes());
  }
  const auto real = value.real();
  if (!real) return false;
  const auto single = static_cast<float>(*real);
  switch (type.kind) {
    case DataType::kFloat: return store(bytes, single);
    case DataType::kDouble: return store(bytes, *real);
    case DataType::kHalf: return store(bytes, to_half(single));
    case DataType::kBfloat16:
      return store(bytes, static_cast<uint16_t>(std::bit_cast<uint32_t>(single) >> 16));
    default: break;
  }
  if (!value.integer() && !value.unsigned_integer()) return false;
  const uint64_t bits = value.unsigned_integer().value_or(value.integer().value_or(0));
  std::memset(bytes, 0, type.bytes());
  std::memcpy(bytes, &bits, std::min(type.bytes(), sizeof bits));
  return true;
}

}  // namespace cudnnspy::model
