#include "tools/read/load.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "core/model/text.hpp"
#include "tools/read/bad_input.hpp"
#include "tools/read/from_value.hpp"
#include "tools/read/lookup.hpp"
#include "tools/read/parse_json.hpp"
#include "tools/read/validate.hpp"

namespace cudnnspy::read {
namespace {

// Each costs a decompression.
constexpr size_t kMostDamagedFiles = 16;

void check_format(const Value& root) {
  if (member_of(root, "format").text() != model::kFormatName) {
    throw BadInput(
        fmt::format(R"(not a cudnnspy replay file: it lacks "format": "{}")", model::kFormatName));
  }
  const Value& version = member_of(root, "version");
  if (version.unsigned_integer().value_or(0) == 0) reject("version", "a format version", version);
  if (version.integer() != model::kFormatVersion) {
    throw BadInput(fmt::format(
        "its format version is {}, newer than the {} that this cudnnspy reads: upgrade cudnnspy",
        model::value_text(version), model::kFormatVersion));
  }
  const Value* failure = root.member("failure");
  if (failure == nullptr ||
      (failure->get<Value::Members>() != nullptr && failure->member("kind") == nullptr))
    throw BadInput("failure.kind is missing");
  if (root.member("calls") == nullptr) throw BadInput(R"(it lacks "calls")");
}

}  // namespace

model::Recording parse_recording(std::string_view text) {
  if (text.find_first_not_of(" \t\r\n") == std::string_view::npos)
    throw BadInput("the file is empty");
  const Value root = parse_json(text);
  check_format(root);
  model::Recording recording;
  from_value(root, "", recording);
  validate(recording);
  return recording;
}

model::Recording parse_printed(const PrintedFile& file) {
  const auto text = unpacked(file.packed, kLargestFile);
  if (!text)
    throw BadInput("the log holds lines of a replay file, but some are missing or damaged");
  return parse_recording(*text);
}

Found find_all(std::string_view text) {
  require_small(text.size(), " once decompressed and decoded");
  try {
    return parse_recording(text);
  } catch (const BadInput&) {
    std::vector<PrintedFile> printed = files_in_log(text);
    if (printed.size() > 1) return printed;
    if (!printed.empty()) return parse_printed(printed.front());
    const auto file = file_in_markdown(text);
    if (!file) throw;
    return parse_recording(*file);
  }
}

model::Recording one_of(Found found) {
  if (auto* only = std::get_if<model::Recording>(&found)) return std::move(*only);
  std::optional<model::Recording> first;
  size_t damaged = 0;
  const auto& files = std::get<std::vector<PrintedFile>>(found);
  for (const PrintedFile& file : files) {
    try {
      model::Recording recording = parse_printed(file);
      const model::Failure& failure = recording.failure;
      if (!failure.recovered && failure.kind != model::FailureKind::kRequested) return recording;
      if (!first) first = std::move(recording);
    } catch (const BadInput&) {
      if (++damaged == kMostDamagedFiles) break;
    }
  }
  return first ? std::move(*first) : parse_printed(files.front());
}

void require_small(uint64_t size, const char* when) {
  if (size <= kLargestFile) return;
  throw TooLarge("the file is larger than " + model::bytes_text(kLargestFile) + when);
}

uint64_t stored_size(const std::string& path) {
  std::error_code not_regular;
  const uint64_t size = std::filesystem::file_size(path, not_regular);
  return not_regular ? 0 : size;
}

void read_past(size_t size, const Source& source, std::string& text) {
  char block[1 << 14];
  while (text.size() <= size) {
    const size_t count = source(block, sizeof block);
    if (count == 0) return;
    text.append(block, count);
  }
}

model::Recording load(const std::string& path) {
  model::Recording recording;
  read_text(path, [&](const Source& source) {
    require_small(stored_size(path), "");
    std::string text;
    read_past(kLargestFile, source, text);
    recording = one_of(find_all(text));
  });
  return recording;
}

}  // namespace cudnnspy::read
