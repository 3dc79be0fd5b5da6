#include "tools/import/open.hpp"

#include <filesystem>

#include "core/model/packed_bytes.hpp"
#include "tools/import/import.hpp"
#include "tools/read/inventory.hpp"
#include "tools/read/limits.hpp"
#include "tools/read/words.hpp"

namespace cudnnspy::importer {
namespace {

// A damaged replay file is to be refused, and not searched for statuses.
bool is_meant_as_file(std::string_view text) {
  return contains(text, '"' + std::string(model::kFormatName) + '"') ||
         contains(text, "\"written_by\"");
}

// By its look. Its syntax error then says more than that it holds no failure.
bool is_one_json_value(std::string_view text) {
  constexpr size_t kLongestLogPrefix = 32;
  return text.starts_with('{') ? !contains(text, "\n{")
                               : run_of(text, "[0123456789,").size() > kLongestLogPrefix;
}

bool is_binary(std::string_view start) {
  return std::ranges::count(start, '\0') > std::ssize(start) / 2;
}

bool holds_files(std::string_view text) {
  return is_meant_as_file(text) ||
         (contains(text, model::kLogMarker) && !read::files_in_log(text).empty());
}

read::Found open_source(const read::Source& source, uint64_t stored_size) {
  std::string text;
  read::read_past(0, source, text);
  const bool is_no_text = is_binary(text) || is_meant_as_file(text);
  if (is_no_text) read::require_small(stored_size, "");
  read::read_past(read::kLargestFile, source, text);
  const bool is_blank = text.find_first_not_of(" \t\r\n") == kNowhere;
  if (is_no_text || is_blank || holds_files(text)) return read::find_all(text);
  try {
    // Only a log can be longer than a replay file, and it is read as a stream.
    return import_text(read::source_of(text, source), {.without_call = Choice::kTakeFailure})
        .recording;
  } catch (const NoFailure& error) {
    if (is_one_json_value(text)) return read::find_all(text);
    throw read::BadInput(std::string("not a cudnnspy replay file, and ") + error.what());
  }
}

// For INVENTORY:NUMBER, unless a file has that very name.
std::optional<model::Recording> numbered_problem(const std::string& path) {
  const size_t colon = path.rfind(':');
  if (std::error_code absent; colon == kNowhere || std::filesystem::exists(path, absent)) return {};
  const auto number = number_in<uint64_t>(path.substr(colon + 1));
  if (!number) return {};
  const model::Recording file = load(path.substr(0, colon));
  if (file.inventory.empty())
    throw read::BadInput(path + ": only an inventory has numbered problems");
  if (*number == 0 || *number > file.inventory.size()) {
    throw read::BadInput(path + ": its problems go from 1 to " +
                         std::to_string(file.inventory.size()));
  }
  return read::problem_of(file, file.inventory[*number - 1]);
}

}  // namespace

read::Found open_file(const std::string& path, bool only_one) {
  if (auto problem = numbered_problem(path)) return std::move(*problem);
  read::Found found;
  read::read_text(path, [&](const read::Source& source) {
    found = open_source(source, read::stored_size(path));
    if (only_one) found = read::one_of(std::move(found));
  });
  return found;
}

model::Recording load(const std::string& path) {
  return std::get<model::Recording>(open_file(path, true));
}

}  // namespace cudnnspy::importer
