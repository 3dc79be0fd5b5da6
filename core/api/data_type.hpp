// cudnnDataType_t: sizes, and how elements are stored.
#pragma once

#include <cstdint>
#include <string_view>

namespace cudnnspy::api {

struct DataType {
  enum Kind : uint8_t { kFloat, kDouble, kHalf, kBfloat16, kSigned, kUnsigned, kPacked };
  int32_t value;
  const char* short_name;
  uint8_t bits;  // Of one element, as dimensions count them.
  Kind kind;
  uint8_t lanes = 1;  // Channels that are stored side by side.

  [[nodiscard]] bool is_complex() const { return kind == kPacked && bits >= 64; }
  [[nodiscard]] size_t bytes() const { return (bits + 7U) / 8U; }
};

// Null for one newer than this table.
const DataType* find_data_type(int64_t value);
// By cuDNN's name, or by the cudaDataType that is stored in the same way.
const DataType* find_data_type(std::string_view name);
const DataType* find_cuda_data_type(int64_t value);

}  // namespace cudnnspy::api
