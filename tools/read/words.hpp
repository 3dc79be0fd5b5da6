// Words and spaces in ASCII, whatever the locale.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace cudnnspy {

inline constexpr size_t kNowhere = std::string_view::npos;

inline constexpr std::string_view kDigits = "0123456789";

inline char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c | 0x20) : c; }
// char is signed on x86-64 and unsigned on Arm, so a comparison alone would differ.
inline bool is_ascii(char c) { return (c & 0x80) == 0; }
inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_word(char c) {
  return is_digit(c) || c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}
inline bool is_one_of(char c, std::string_view set) { return set.find(c) != kNowhere; }
inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != kNowhere;
}
inline bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return contains(text, part); });
}
// Spaces part the list's words.
inline bool is_listed(std::string_view word, std::string_view list) {
  for (size_t at = 0; !word.empty() && (at = list.find(word, at)) != kNowhere; ++at) {
    const size_t end = at + word.size();
    if ((at == 0 || list[at - 1] == ' ') && (end == list.size() || list[end] == ' ')) return true;
  }
  return false;
}

// The letters, digits and underscores that start the text, or that end it.
inline std::string_view first_word(std::string_view text) {
  return text.substr(0, std::find_if_not(text.begin(), text.end(), is_word) - text.begin());
}
inline std::string_view last_word(std::string_view text) {
  return text.substr(text.rend() - std::find_if_not(text.rbegin(), text.rend(), is_word));
}

// Around the first such part. If there is none, all of the text is before it.
inline std::string_view before(std::string_view text, std::string_view part) {
  return text.substr(0, text.find(part));
}
inline std::string_view after(std::string_view text, std::string_view part) {
  return text.substr(std::min(before(text, part).size() + part.size(), text.size()));
}

// A separator at the end starts no further part.
inline std::vector<std::string_view> parts_of(std::string_view text, std::string_view separator) {
  std::vector<std::string_view> parts;
  for (; !text.empty(); text = after(text, separator)) parts.push_back(before(text, separator));
  return parts;
}

// Nothing unless all of the text is the number.
template <class T>
std::optional<T> number_in(std::string_view text, auto... base) {
  T number{};
  const char* start = std::to_address(text.begin());
  const auto [stop, error] = std::from_chars(start, start + text.size(), number, base...);
  return error == std::errc() && stop == start + text.size() ? std::optional(number) : std::nullopt;
}

// The start of the text that has only these characters.
inline std::string_view run_of(std::string_view text, std::string_view set) {
  return text.substr(0, text.find_first_not_of(set));
}

inline std::string_view trimmed(std::string_view text) {
  text.remove_prefix(run_of(text, " ").size());
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

inline std::string lowered(std::string_view text) {
  std::string all(text);
  std::ranges::transform(all, all.begin(), lower);
  return all;
}
// For a syntax that needs none, and so reads the same however it was wrapped.
inline std::string without_spaces(std::string_view text) {
  std::string all(text);
  std::erase_if(all, [](char c) { return c == ' ' || c == '\n'; });
  return all;
}
// In characters of UTF-8.
inline size_t width_of(std::string_view text) {
  return std::ranges::count_if(text, [](char c) { return (c & 0xc0) != 0x80; });
}

inline uint64_t hash_of(std::string_view text) { return std::hash<std::string_view>()(text); }
inline uint64_t mixed(uint64_t a, uint64_t b) {
  const uint64_t product = (a ^ (b + (a << 6))) * 0x9e3779b97f4a7c15;
  return product ^ (product >> 29);
}

}  // namespace cudnnspy
