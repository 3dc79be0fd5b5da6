#include "tools/read/unpack.hpp"

#include <zlib.h>

#include <map>
#include <utility>

#include "core/model/packed_bytes.hpp"
#include "core/model/recording.hpp"
#include "tools/read/bad_input.hpp"
#include "tools/read/words.hpp"

namespace cudnnspy::read {
namespace {

// Of replay files in one log. Each costs memory.
constexpr size_t kMostLines = 1'000'000;

// Takes a number and the character that must follow it from the front of the text.
std::optional<size_t> take_number(std::string_view& text, std::string_view end) {
  const std::string_view digits = run_of(text, kDigits);
  text.remove_prefix(digits.size());
  if (!text.starts_with(end)) return {};
  text.remove_prefix(end.size());
  return number_in<size_t>(digits);
}

// Takes the line's end too, of whichever system.
std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

// What follows the run of backticks or tildes, if the line starts with one.
std::optional<std::string_view> after_fence(std::string_view line) {
  line.remove_prefix(run_of(line, " \t").size());
  if (!line.starts_with("```") && !line.starts_with("~~~")) return {};
  return line.substr(std::min(line.find_first_not_of(line.front()), line.size()));
}

// From just after its opening fence. A chat lets the text share a line with either fence.
std::string_view take_fenced_block(std::string_view& text) {
  const std::string_view whole = text;
  while (!text.empty()) {
    const size_t start = whole.size() - text.size();
    const std::string_view line = take_line(text);
    const std::string_view trimmed = line.substr(0, line.find_last_not_of(" \t") + 1);
    if (after_fence(line)) return whole.substr(0, start);
    if (trimmed.ends_with("```")) return whole.substr(0, start + trimmed.find_last_not_of('`') + 1);
  }
  return whole;
}

}  // namespace

std::optional<std::string> unpacked(std::string_view text, size_t most_bytes) {
  const bool compressed = text.starts_with(model::kZlibPrefix);
  if (!compressed && !text.starts_with(model::kRawPrefix)) return {};
  text.remove_prefix(text.find(':') + 1);
  const auto size = take_number(text, ":");
  auto stored = model::from_base64(text);
  if (!size || !stored || *size > most_bytes) return {};
  if (!compressed) return stored->size() == *size ? stored : std::nullopt;
  // So that a false size costs no memory or time.
  constexpr size_t kBestRatio = 1032;
  if (*size > stored->size() * kBestRatio) return {};
  std::string bytes(*size, '\0');
  uLongf length = *size;
  const int result = uncompress(reinterpret_cast<Bytef*>(bytes.data()), &length,
                                reinterpret_cast<const Bytef*>(stored->data()), stored->size());
  if (result != Z_OK || length != *size) return {};
  return bytes;
}

std::vector<PrintedFile> files_in_log(std::string_view log) {
  const std::string digits = std::string(model::kBase64Digits) + ":=";
  struct Copy {
    size_t place;
    size_t parts;
    std::map<size_t, std::string_view> pieces;
  };
  // Lines of different processes can be mixed, and any can have a prefix or a suffix.
  std::map<std::string_view, Copy> copies;
  std::vector<PrintedFile> files;
  size_t lines = 0;
  for (size_t at = 0; (at = log.find(model::kLogMarker, at)) != std::string_view::npos;) {
    std::string_view line = log.substr(at += model::kLogMarker.size(), 4096);
    const std::string_view name = before(line, " ");
    line = after(line, " ");
    const auto part = take_number(line, "/");
    const auto parts = take_number(line, " ");
    if (!part || !parts) continue;
    if (++lines > kMostLines) throw BadInput("the log has over a million lines of replay files");
    const auto [entry, is_new] = copies.try_emplace(name, Copy{files.size(), *parts});
    if (is_new) files.push_back({std::string(name)});
    Copy& copy = entry->second;
    const std::string_view piece = run_of(line, digits);
    if (copy.pieces.emplace(*part, piece).first->second != piece || copy.parts != *parts) {
      copy = {copy.place, *parts, {{*part, piece}}};
    }
    if (copy.pieces.size() != *parts) continue;
    std::string packed;
    for (const auto& [number, each] : std::exchange(copy.pieces, {})) packed += each;
    // Only the last line of a log can be cut short, and must not cost an earlier copy.
    const bool is_cut = piece.end() == log.end() && !files[copy.place].packed.empty();
    if (!is_cut) files[copy.place].packed = std::move(packed);
  }
  return files;
}

std::optional<std::string> file_in_markdown(std::string_view markdown) {
  const std::string mark = '"' + std::string(model::kFormatName) + '"';
  std::optional<std::string> file;
  for (std::string_view rest = markdown; !rest.empty();) {
    const auto opening = after_fence(take_line(rest));
    if (!opening) continue;
    const size_t start =
        opening->data() - markdown.data() + std::min(opening->find('{'), opening->size());
    rest = markdown.substr(start);
    const std::string_view block = take_fenced_block(rest);
    if (!contains(block, mark)) continue;
    if (file) throw BadInput("the text holds more than one replay file: keep one");
    // So that an error has the line number that an editor shows.
    file = std::string(std::count(markdown.begin(), markdown.begin() + start, '\n'), '\n')
               .append(block);
  }
  return file;
}

}  // namespace cudnnspy::read
