// Splits a text into lines, and takes them out of their escapes and of JSON, logfmt or CSV.

#include "tools/import/line.hpp"
#include "tools/read/bad_input.hpp"
#include "tools/read/parse_json.hpp"

namespace cudnnspy::importer {
namespace {

// The end of a path on Windows, and not an escaped line break.
bool is_nvidias_file(std::string_view text) {
  return std::ranges::any_of(std::array{"\\nvrtc", "\\nvcuda", "\\nvJitLink", "\\nvidia\\"},
                             [&](const char* start) { return text.starts_with(start); });
}

constexpr size_t kBlockSize = 1 << 16;
// A longer line is read in parts.
constexpr size_t kLongestLine = 1 << 20;
// Loki's JSON can hold Docker's, which holds the application's.
constexpr int kDeepestEntry = 3;
constexpr size_t kLongestMetadata = 2048;
constexpr char kEscape = '\x1b';
constexpr char kNoBreakSpace[] = "\xc2\xa0";

// Escaped newlines, as in a Python string, become real ones.
std::string unescaped(std::string_view text) {
  std::string plain;
  while (true) {
    const auto special = std::ranges::find_if(text, [](char c) {
      return c == '\\' || c == '\t' || c == kEscape || c == kNoBreakSpace[0];
    });
    plain.append(text.begin(), special);
    if (special == text.end()) return plain;
    text.remove_prefix(special - text.begin());
    const char escaped = text.size() > 1 && text[0] == '\\' ? text[1] : '\0';
    size_t size = 2;
    if (text[0] == kEscape) {
      const auto end = std::find_if(text.begin() + 1, text.end(),
                                    [](char c) { return c != '[' && is_ascii(c) && c >= '@'; });
      size = std::min<size_t>(end - text.begin() + 1, text.size());
    } else if (text[0] == '\t' || escaped == 't') {
      plain += "    ";
      size = text[0] == '\t' ? 1 : 2;
    } else if (text.starts_with(kNoBreakSpace)) {
      plain += ' ';
    } else if ((escaped == 'n' || escaped == 'r') && !is_nvidias_file(text)) {
      plain += '\n';
    } else if (escaped == '_' || (escaped != '\0' && escaped != '\\' && !is_word(escaped))) {
      plain += escaped;  // Markdown escapes underscores and brackets.
    } else {
      if (escaped != '\\') plain += text[0];
      size = 1;
    }
    text.remove_prefix(size);
  }
}

template <class Take>
void split(std::string_view text, Take take) {
  do {
    const auto end = std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; });
    const size_t size = end - text.begin();
    take(text.substr(0, size));
    text.remove_prefix(
        std::min(size + (text.substr(size).starts_with("\r\n") ? 2 : 1), text.size()));
  } while (!text.empty());
}

// The place of the closing quote, or the line's size. CSV doubles a quote where JSON escapes it.
size_t end_of_string(std::string_view line, size_t open) {
  size_t at = open + 1;
  for (; at < line.size(); ++at) {
    if (line[at] == '\\' || line.substr(at).starts_with("\"\"")) {
      ++at;
    } else if (line[at] == '"') {
      break;
    }
  }
  return std::min(at, line.size());
}

std::string unquoted(std::string_view quoted) {
  std::string text;
  for (size_t at = 0; at < quoted.size(); ++at) {
    const bool is_pair = quoted[at] == '\\' || quoted[at] == '"';
    if (is_pair) text += '\\';
    if (!is_pair || ++at < quoted.size()) text += quoted[at];
  }
  try {
    return contains(text, "\\") ? read::parse_json('"' + text + '"').text() : text;
  } catch (const read::BadInput&) {
    return text;  // Its escapes are another language's.
  }
}

// Keys differ from one logger to the next, so a message is any quoted string of a known format.
struct Entry {
  std::vector<std::string> messages;  // None for any other line.
  std::string metadata;               // The rest of the line.
  bool is_cut = false;
};

Entry entry_in(std::string_view line) {
  size_t open = line.find('"');
  if (open == kNowhere) return {};
  Entry entry;
  entry.is_cut = line.substr(0, open).ends_with('{') && line.find('}', line.rfind('"')) == kNowhere;
  size_t copied = 0;
  for (size_t outside = 0; open != kNowhere; open = line.find('"', outside)) {
    const std::string_view key = line.substr(outside, open - outside);
    if (Line(std::string(key)).is_known()) return {};  // These quotes are cuDNN's own.
    const size_t close = end_of_string(line, open);
    outside = close + 1;
    std::string text = unquoted(line.substr(open + 1, close - open - 1));
    if (!Line(text).is_known()) continue;
    entry.metadata += line.substr(copied, open - copied);
    copied = close;
    // CSV and prose may go on in the next line, but JSON and logfmt do not.
    entry.is_cut |= close == line.size() && (trimmed(key).ends_with('=') || trimmed(key) == ":");
    // Some loggers keep a copy in a second field.
    if (entry.messages.empty() || entry.messages.back() != text) entry.messages.push_back(text);
  }
  entry.metadata += line.substr(copied);
  entry.metadata.resize(std::min(entry.metadata.size(), kLongestMetadata));
  return entry;
}

void take_lines(std::string_view text, uint64_t number, const TakeLine& take,
                const Entry& outer = {}, int depth = 0) {
  split(text, [&](std::string_view line) {
    Entry entry = depth < kDeepestEntry ? entry_in(line) : Entry();
    entry.is_cut |= outer.is_cut;
    if (!entry.messages.empty()) {
      entry.metadata.insert(0, outer.metadata);
      for (const auto& message : entry.messages)
        take_lines(message, number, take, entry, depth + 1);
      return;
    }
    split(unescaped(line), [&](std::string_view plain) {
      Line made(std::string(plain), number);
      made.metadata = outer.metadata;
      made.is_cut_entry = entry.is_cut;
      take(std::move(made));
    });
  });
}

// Up to where one of its last pasted lines starts. A string that is open there is opened again.
std::string cut_part(std::string& line) {
  const size_t from = line.size() - kBlockSize;
  size_t end = std::min({line.find('\r', from), find_marker(line, from), line.size()});
  if (const size_t newline = line.find("\\n", from); newline != kNowhere) end = newline + 2;
  const std::string part = line.substr(0, end);
  size_t close = 0;
  for (size_t open = part.find('"'); open != kNowhere; open = part.find('"', close + 1)) {
    close = end_of_string(part, open);
  }
  const char* quote = close == end && end < line.size() ? "\"" : "";
  line.replace(0, end, quote);
  return part + quote;
}

}  // namespace

Line::Line(std::string its_text, uint64_t its_number)
    : text(std::move(its_text)), number(its_number) {
  if (text.empty()) return;
  recognise_log(*this);
  if (kind == Kind::kOther) recognise_pytorch(*this);
  if (kind != Kind::kOther) return;
  if (const size_t status = text.find("CUDNN_STATUS_"); status != kNowhere) {
    kind = Kind::kStatus;
    start = std::min(status, text.find("RuntimeError"));
  }
}

void for_each_line(const read::Source& source, const TakeLine& take) {
  std::string block(kBlockSize, '\0');
  std::string line;
  uint64_t number = 1;
  while (const size_t size = source(block.data(), block.size())) {
    std::string_view rest(block.data(), size);
    for (size_t end = 0; (end = rest.find('\n')) != kNowhere; rest.remove_prefix(end + 1)) {
      take_lines(line += rest.substr(0, end), number++, take);
      line.clear();
    }
    line += rest;
    if (line.size() > kLongestLine) take_lines(cut_part(line), number, take);
  }
  if (!line.empty()) take_lines(line, number, take);
}

}  // namespace cudnnspy::importer
