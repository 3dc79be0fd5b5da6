// A replay file in the making: its calls, with names for their objects and buffers.
#pragma once

#include <map>
#include <stdexcept>

#include "api_constants.hpp"
#include "tools/import/record.hpp"
#include "tools/read/lookup.hpp"

namespace cudnnspy::importer {

// The text does not hold enough of a call. The message says what, and reads on from "it lacks".
struct Lacks : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Draft {
 public:
  explicit Draft(int64_t release);

  [[nodiscard]] api::VersionId version() const { return version_; }
  std::vector<model::Call>& calls() { return recording_.calls; }

  std::string new_name(const std::string& noun);
  // As a call that succeeded.
  void add(api::Fn id, model::Value::List args);
  // Says it once, however often it is told.
  void note(const std::string& text);

  // The file's one handle, on the stream that the field shows. The field may be null.
  model::Value handle(const Field* field);
  model::Value stream(std::string_view address);
  // One address is one buffer. Without an address it is a new one, and aligned.
  model::Value buffer(const std::string& noun, std::optional<uint64_t> address);

  // The last call gets the status, which is empty if it is not known.
  model::Recording finish(const std::string& status);

  // cuDNN planned for a GPU that was described to it, for which the calls have a handle.
  bool was_described = false;

 private:
  void size_buffers();

  api::VersionId version_;
  model::Recording recording_;
  std::map<std::string, int> counts_;
  std::map<std::string, size_t> places_;  // In the recording's buffers, by name.
  std::map<uint64_t, size_t> addresses_;
  model::Value handle_;
};

// The field for each parameter, or null. The log's names are often not the header's.
std::vector<const Field*> match(const api::Function& function, const Field& arguments);

// Appends the calls that build a legacy call's descriptors, and then the call. The arguments are
// the record's, but for a setter of the subject, which is one of those descriptors. Throws Lacks.
void append_legacy_call(Draft& draft, const api::Function& function, const Record& record,
                        const Field& arguments, const model::Value& subject = {});

// Gives a new descriptor the contents that the record shows. Throws Lacks.
void append_setters(Draft& draft, const Record& record, const Field& shown,
                    const model::Value& name);

}  // namespace cudnnspy::importer
