// A reason is the only free text that reaches a file, and nothing marks its end.

#include "tools/import/line.hpp"

namespace cudnnspy::importer {
namespace {

constexpr size_t kLongestReason = 1000;
constexpr std::string_view kAt = " at: ";

// Such as host=node7 and pid=71. cuDNN's own have numbers, truth values or constants.
bool is_log_field(std::string_view word) {
  const std::string_view key = last_word(before(word, "="));
  const std::string_view value = after(word, "=");
  if (key.empty() || value.empty() || value[0] == '=') return false;
  const bool is_number = run_of(value, "-0123456789[](),.:;x") == value;
  return is_listed(key, "pid ip host hostname node user") ||
         !(is_number || value.starts_with("CUDNN_") ||
           is_listed(first_word(value), "true false NULL nullptr"));
}

bool is_path(std::string_view word) {
  const size_t slash = word.find('/');
  if (slash == kNowhere || word.size() == 1) return contains(word, "\\");
  return slash == 0 || is_one_of(word[slash - 1], "~.:='\"([{") ||
         word.substr(0, word.size() - 1).find('.', slash) != kNowhere;
}

bool is_foreign(std::string_view word) {
  const size_t colon = word.find(':', 1);
  const bool is_time = colon != kNowhere && colon + 1 < word.size() && is_digit(word[colon - 1]) &&
                       is_digit(word[colon + 1]);
  const bool is_token =
      word.starts_with("hf_") || word.starts_with("ghp_") || word.starts_with("sk-");
  const bool is_host = std::ranges::count(word, '.') > 1 && !contains(word, ".so") &&
                       is_one_of(word.front(), "abcdefghijklmnopqrstuvwxyz") &&
                       std::ranges::none_of(word, [](char c) {
                         return is_one_of(c, "([>_") || (c >= 'A' && c <= 'Z');
                       });
  return is_time || is_token || is_host || std::ranges::count(word, '/') > 1 ||
         is_log_field(word) || is_path(word) ||
         std::ranges::any_of(word, [](char c) { return !is_ascii(c) || c < ' '; }) ||
         contains_any(word, {"@", "%|", "{\"", "\":", "':", "[rank", "[repeated", "Traceback"});
}

// It ends where one operand follows another.
size_t size_of_expression(std::string_view text) {
  int depth = 0;
  bool after_operand = false;
  size_t group = kNowhere;  // Where the outermost bracket opens, unless it is a call's.
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    const bool opens = is_one_of(c, "([{");
    const bool starts_operand =
        is_word(c) || is_one_of(c, "\"'") || (opens && at > 0 && text[at - 1] == ' ');
    if (depth == 0 && ((after_operand && starts_operand) || is_one_of(c, ";#$`)]}"))) return at;
    if (c == '"') {
      at = std::min(text.find('"', at + 1), text.size());
      after_operand = true;
    } else if (opens) {
      if (depth++ == 0) group = after_operand ? kNowhere : at;
    } else if (is_one_of(c, ")]}")) {
      // What follows a cast is the same operand.
      after_operand = --depth > 0 || group == kNowhere ||
                      text.substr(group, at - group).find_first_of("-+=<>|!.[") != kNowhere;
    } else if (is_word(c)) {
      const std::string_view word = first_word(text.substr(at));
      after_operand = !is_listed(word, "const unsigned long new sizeof not and or");
      at += word.size() - 1;
    } else if (c != ' ') {
      after_operand = false;
    }
  }
  return text.size();
}

}  // namespace

std::optional<std::string_view> without_suffix(std::string_view text, std::string_view suffix) {
  // Its words and its padding may differ, but not its punctuation.
  const auto is_filling = [](char c) { return is_word(c) || c == '-' || c == '.' || !is_ascii(c); };
  const auto drop_last = [&](std::string_view& from) {
    const auto kind = [&](char c) { return is_filling(c) ? 'a' : c; };
    const char last = kind(from.back());
    do {
      from.remove_suffix(1);
    } while (!from.empty() && (last == 'a' || last == ' ') && kind(from.back()) == last);
    return last;
  };
  text = trimmed(text);
  suffix = suffix.substr(0, suffix.find_last_not_of(' ') + 1);
  while (!suffix.empty()) {
    if (text.empty() || drop_last(text) != drop_last(suffix)) return {};
  }
  return text;
}

std::string_view expression_in(std::string_view reason) {
  const size_t at = reason.find(kAt);
  if (at != kNowhere) reason.remove_prefix(at + kAt.size());
  const std::string_view code = reason.substr(0, size_of_expression(reason));
  // Prose may start with code, as in "cuLaunchKernel(...) returned error 1".
  constexpr std::string_view kProse =
      "returned failed is are was has must should does did can cannot of for in with";
  const bool is_code = code.size() == reason.size() ||
                       ((at != kNowhere || code.find_first_of("([<>=!") != kNowhere) &&
                        !is_listed(first_word(reason.substr(code.size())), kProse));
  return is_code ? trimmed(code) : "";
}

std::string own_reason(std::string_view text) {
  text = trimmed(text.substr(0, kLongestReason));
  if (const std::string_view code = expression_in(text); !code.empty()) {
    text = text.substr(0, code.end() - text.begin());
  }
  std::string reason;
  for (std::string_view word : parts_of(text, " ")) {
    // The loader's messages say which library is missing.
    const std::string_view file = word.substr(word.find_last_of("/\\") + 1);
    if ((file.starts_with("lib") && contains(file, ".so")) || contains(file, ".dll")) word = file;
    if (is_foreign(word)) {
      // Other output may have begun a few words earlier.
      if (const size_t stop = reason.rfind(". "); stop != kNowhere && !contains(reason, kAt))
        reason.resize(stop + 1);
      break;
    }
    reason.append(word) += ' ';
  }
  return std::string(trimmed(reason));
}

}  // namespace cudnnspy::importer
