// One record of cuDNN's API log, as it was printed.
#pragma once

#include <functional>
#include <memory>

#include "tools/import/values.hpp"
#include "tools/read/words.hpp"

namespace cudnnspy::importer {

inline constexpr const char* kOnDevice = "dev";
inline constexpr const char* kOnHost = "host";

// An argument, or a member of a descriptor. A descriptor is printed in full wherever it is passed.
struct Field {
  std::string name;
  std::string type;  // For a pointer that is not followed, kOnDevice or kOnHost.
  std::string value;
  bool is_group = false;
  std::vector<Field> members;
  size_t indent = 0;

  [[nodiscard]] const Field* member(std::string_view wanted) const;
  // These give an empty field or value if there is none.
  [[nodiscard]] const Field& at(std::string_view wanted) const;
  [[nodiscard]] const Field& inner(std::string_view wanted_type) const;  // The first, at any depth.
  std::string_view operator[](std::string_view wanted) const { return at(wanted).value; }
  [[nodiscard]] bool is_null() const { return value == "NULL_PTR" || value.starts_with("(nil)"); }
  [[nodiscard]] bool is_pointer() const { return type == kOnDevice || type == kOnHost; }
  // Of the contents, whatever its own name and the order of its members.
  [[nodiscard]] uint64_t hash() const;
};

// By their indentation, or if the paste has lost that, by what each type is known to hold.
Field nested(std::vector<Field> lines);

struct Record {
  std::string function;
  int64_t release = 0;  // As cudnnGetVersion gives it; 0 if it is not known.
  uint64_t stream = 0;
  uint64_t first_line = 0;
  uint64_t last_line = 0;
  bool holds_wanted_line = false;  // Other records may stand between its lines.
  Field arguments;
  bool is_traceback = false;
  bool is_error = false;
  // A traceback has its outermost message's status, and the innermost reason with that status.
  std::string status;
  std::string reason;
  bool is_whole = false;  // Its last argument is there.
  std::string time;
  int64_t process = 0;
  int64_t thread = 0;
  int64_t gpu = 0;
  size_t bytes = 0;  // About how much memory it takes.

  [[nodiscard]] api::VersionId version() const { return version_of(release); }
};

class Reader;
struct Context;
// Puts the log's lines together. It offers no candidates, and adds damage to the context.
std::unique_ptr<Reader> record_reader(Context& context, std::function<void(Record)> take);

}  // namespace cudnnspy::importer
