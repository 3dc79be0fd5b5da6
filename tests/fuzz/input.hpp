// Takes a fuzzer's input apart.
#pragma once

#include <cstdint>
#include <string_view>

namespace cudnnspy::fuzz {

inline std::string_view text_at(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

// From the end, so that what is left keeps its offsets.
inline uint8_t take_byte(std::string_view& input) {
  if (input.empty()) return 0;
  const auto byte = static_cast<uint8_t>(input.back());
  input.remove_suffix(1);
  return byte;
}

// Up to the next zero byte, which is dropped.
inline std::string_view take_text(std::string_view& input) {
  const std::string_view text = input.substr(0, input.find('\0'));
  input.remove_prefix(text.size() + (text.size() < input.size() ? 1 : 0));
  return text;
}

}  // namespace cudnnspy::fuzz
