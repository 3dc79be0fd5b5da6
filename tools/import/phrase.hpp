// Formats that are a few phrases, which can stand anywhere in a text and break across its lines.
#pragma once

#include "core/model/stated_facts.hpp"
#include "tools/read/words.hpp"

namespace cudnnspy::importer {

namespace fact = model::fact;
namespace message = model::message;

class Findings;

struct Match {
  struct Capture {
    std::string_view name;
    std::string value;
  };
  std::string_view before;  // Up to the phrase, from some lines before it.
  std::string_view text;    // From the phrase on.
  std::string_view after;   // The search goes on from here, so a reader may shorten it.
  uint64_t line = 0;
  std::vector<Capture> captures;

  // The last characters before it.
  [[nodiscard]] std::string_view lead(size_t size) const {
    return before.substr(before.size() - std::min(size, before.size()));
  }
  // The same, within its line.
  [[nodiscard]] std::string_view line_lead(size_t size) const {
    return lead(size).substr(lead(size).rfind('\n') + 1);
  }
  [[nodiscard]] char previous() const { return before.empty() ? '\n' : before.back(); }
  // 0 unless it is a number.
  [[nodiscard]] int64_t number(size_t capture) const;
};

// A pattern starts at a word, with two letters or digits, and ignores case. In it,
//   a space   is any white space, or none, and a tab is the same within one line;
//   ~         is what parts a label from its value, such as ": ", "==" or " version ";
//   *         skips to the first place, within a few lines, where what follows it matches;
//   <n>, <w>  are a number and a word, and <FACT> is a value of that fact.
// Of those that match at one place, the longest counts.
struct Phrase {
  const char* pattern;
  std::string_view fact;  // With this value, besides the facts in the pattern.
  const char* value = nullptr;
  const char* follows = nullptr;  // A word, in lower case, that must stand shortly before it.
  void (*read)(Match& match, Findings& findings) = nullptr;  // In place of stating those.
};

// Takes what it matches off the text.
bool take_pattern(std::string_view pattern, std::string_view& text,
                  std::vector<Match::Capture>* captures = nullptr);

// Takes the value of a capture off the text, in its usual spelling.
std::optional<std::string> take_capture(std::string_view name, std::string_view& text);

}  // namespace cudnnspy::importer
