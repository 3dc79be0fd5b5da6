// Tries a problem with one thing changed at a time.
#pragma once

#include "tools/search/subject.hpp"

namespace cudnnspy::search {

enum class TrialResult : uint8_t {
  kWorks,      // The call succeeded, and no value was found to be wrong.
  kWrong,      // It succeeded, but its values differ from the reference.
  kFails,      // With any error but a refusal, or with a crash or a hang.
  kRefused,    // cuDNN says that it does not support it.
  kCannotRun,  // The file or this machine lacks something, so nothing was learnt.
};
constexpr std::array<const char*, 5> names_of(TrialResult /*any*/) {
  return {"works", "wrong", "fails", "refused", "cannot-run"};
}

inline constexpr const char* kNoTensorCores = "no tensor cores";

struct Trial {
  std::string change;  // A name from transform::change.
  std::string to;
  TrialResult result = TrialResult::kCannotRun;
  model::MaybeText detail;
  model::Value milliseconds;
  bool recorded = false;
  bool disagrees = false;  // With the reference, or with most other algorithms or engines.
  std::optional<int64_t> engine;
  bool has_knobs = false;
  bool offered = true;
  std::vector<model::OutputSummary> outputs;
  std::optional<reference::Verification> verification;

  [[nodiscard]] bool is(TrialResult other) const { return result == other; }
  // It was executed and works, but its values could not be compared.
  [[nodiscard]] bool is_unchecked() const {
    return is(TrialResult::kWorks) && !milliseconds.is_null() && verification &&
           verification->result == reference::Result::kUnchecked;
  }

  void fields(auto& visit) {
    visit("change", change);
    visit("to", to);
    visit("result", result);
    visit("detail", detail);
    visit("milliseconds", milliseconds);
    visit("recorded", recorded);
    visit("disagrees", disagrees);
    visit.optional("engine", engine);
    visit("offered", offered);
    visit("outputs", outputs);
    visit.optional("verification", verification);
  }
};

struct Sweep {
  replay::Replayed first;  // The file as it is.
  std::vector<Trial> trials;
  std::vector<std::string> notes;
  bool reliable = false;  // It reproduced or was wrong, and that did not go away by itself.
  bool interrupted = false;
};

// Throws replay::CannotRun, and process::Interrupted before there is any result.
Sweep sweep(const model::Recording& recording, replay::Options options, const Progress& progress);

}  // namespace cudnnspy::search
