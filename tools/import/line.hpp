// One line of the text, what it holds of a known format, and the stages that produce it.
#pragma once

#include "tools/read/text_file.hpp"
#include "tools/read/words.hpp"

namespace cudnnspy::importer {

// What pasting did to some lines, that cannot be undone.
enum class Fault : uint8_t { kNone, kCut, kMissing, kWrapped, kMixed };

// Whatever is kept for each stream is kept for no more than this.
inline constexpr size_t kMostStreams = 1 << 16;

struct Line {
  enum class Kind : uint8_t {
    kOther,
    kStatus,     // It names one of cuDNN's, as an exception does.
    kErrorText,  // Part of a framework's description of a call.
    kHeader,     // The rest are the parts of a record of cuDNN's log, in order.
    kField,
    kMessage,
    kTime,
    kProcess
  };

  explicit Line(std::string its_text, uint64_t its_number = 0);

  [[nodiscard]] bool is_log() const { return kind >= Kind::kHeader; }
  [[nodiscard]] bool is_known() const { return kind != Kind::kOther || marker != kNowhere; }
  [[nodiscard]] std::string_view body() const { return std::string_view(text).substr(start); }
  [[nodiscard]] std::string_view prefix() const {
    return std::string_view(text).substr(0, std::min(marker, start));
  }

  std::string text;
  uint64_t number;
  Kind kind = Kind::kOther;
  size_t marker = kNowhere;  // Of "i! " or its like, which starts each line of the log.
  size_t start = 0;          // Of what follows the prefix, the marker and the indentation.
  size_t order = 0;          // Of an error text's lines: it rises through each section.
  bool starts_section = false;
  bool is_paragraph = false;  // It holds several lines of an error text, and a section's start.

  std::string metadata;  // The other fields of a structured log's entry.
  bool is_cut_entry = false;
  size_t width = 0;  // In characters, as it was pasted.
  bool may_be_wrapped = false;
  Fault fault = Fault::kNone;
  uint64_t stream = 0;  // The same for the lines of one process, as far as their prefixes tell.
};

using Kind = Line::Kind;

// The syntax of cuDNN's log. The first two give a place in the text, or kNowhere.
size_t find_marker(std::string_view text, size_t from);
size_t find_field(std::string_view text);  // The name in "NAME: type=" or "NAME: location=".
void recognise_log(Line& line);
bool is_unfinished(const Line& line);
bool is_well_formed(const Line& line);
// Like recognise_log, it sets the kind and the start of a line that is its own.
void recognise_pytorch(Line& line);

// Of a reason in the log. Without what a logger puts after each line, as it stood after another;
// nothing if that is absent.
std::optional<std::string_view> without_suffix(std::string_view text, std::string_view suffix);
// Up to where the text stops looking like cuDNN's, and without folders.
std::string own_reason(std::string_view text);
// Most reasons are a C++ expression, or end in " at: " and one. Empty for prose.
std::string_view expression_in(std::string_view reason);

using TakeLine = std::function<void(Line)>;
using Lines = std::function<void(const TakeLine&)>;  // Passes each on, in order.

// The front end: three stages, in this order, that undo pasting in bounded memory.
// Lines that a carriage return or an escaped newline separates share a number.
void for_each_line(const read::Source& source, const TakeLine& take);
// Passes on only the lines of a known format, those that name a status, and those with a fault.
void unwrap(const Lines& lines, const TakeLine& take);
void label_streams(const Lines& lines, const TakeLine& take);

}  // namespace cudnnspy::importer
