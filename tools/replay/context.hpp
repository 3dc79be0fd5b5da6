// Makes one recording's calls for real, in this process, as the spec directs.
#pragma once

#include <deque>

#include "tools/plan/arguments.hpp"
#include "tools/replay/libraries.hpp"
#include "tools/replay/memory.hpp"
#include "tools/replay/outcome.hpp"

namespace cudnnspy::replay {

struct Result {
  std::string status;
  model::MaybeText reason;
  std::optional<int64_t> element_count;  // From cudnnBackendGetAttribute, or cuBLASLt's heuristics.
  std::vector<api::Word> words;          // The arguments as passed. What they point to stays valid.
  api::VersionId version = 0;            // Of the library that answered.

  [[nodiscard]] bool succeeded() const;
};

class ReplayContext {
 public:
  // Loads the libraries. The recording must have been validated. Throws CannotRun.
  ReplayContext(const model::Recording& recording, const Options& options,
                std::vector<std::string>& notes);

  [[nodiscard]] model::Environment environment();
  [[nodiscard]] model::MaybeText cudnn_file() const;

  // Throws CannotRun if a call cannot be made here. Gives whether it has taken a GPU.
  [[nodiscard]] bool admit(const model::Recording& recording, const Options& options) const;

  // A stream for cuDNN can come from the driver, so such a call needs no runtime.
  [[nodiscard]] bool can_skip(const model::Call& call) const;
  [[nodiscard]] bool has(const api::Function& function);

  // Throws CannotRun.
  Result run(const model::Call& call);

  // The address of an object that an earlier call created.
  [[nodiscard]] std::optional<api::Word> find_object(const model::Value& name) const;

  Gpu gpu;
  OpenLibraries libraries;
  const OpenLibrary& cudnn = libraries[api::LibraryId::cudnn];
  const OpenLibrary& cudart = libraries[api::LibraryId::cudart];
  model::Objects objects;
  Memory memory;

 private:
  api::Word word_for(const plan::Argument& argument, const model::Call& call, size_t index);
  api::Word array(const plan::Argument& argument, const model::Call& call, size_t index);
  api::Word object(const model::Value& name, api::Type type);
  char* storage(uint64_t bytes);

  const api::Word unreadable_ = unreadable_address();
  std::map<std::string, api::Word> addresses_;
  std::deque<std::vector<api::Word>> storage_;  // Kept: a library may hold on to a pointer.
  uint64_t stored_bytes_ = 0;
};

}  // namespace cudnnspy::replay
