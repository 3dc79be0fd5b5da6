// Joins a replay to the reference on the CPU: --verify, --save and --cpu.
#pragma once

#include "tools/process/isolate.hpp"
#include "tools/reference/reference.hpp"
#include "tools/replay/context.hpp"

namespace cudnnspy::replay {

// The key of the message that says how far the reference has come.
inline constexpr const char* kReferenceProgress = "reference_progress";

// For a recording's last call. All of it throws CannotRun.
class Verifier {
 public:
  // It chooses the made-up values, so no buffer may have been allocated yet.
  Verifier(const model::Recording& recording, const Options& options, ReplayContext& context,
           const process::Send& send);

  // Just before the call, as it will be made.
  void take_inputs(const model::Call& call);
  // Once its work has finished. Nothing if it is not to be verified.
  std::optional<reference::Verification> take_outputs();

  // For a call that succeeded, but did no work on a GPU.
  [[nodiscard]] std::optional<reference::Verification> without_work(
      std::vector<std::string>& notes) const;

 private:
  [[nodiscard]] reference::Engine engine_of(const model::Call& call) const;
  [[nodiscard]] reference::Contents download(bool reference::Operand::*which) const;

  const model::Recording& recording_;
  const Options& options_;
  ReplayContext& context_;
  reference::Progress progress_;
  bool verifies_;
  reference::Program program_;
  reference::Contents inputs_;
  // Of the run before, while the inputs stay the same. The same outputs have the same verdict.
  reference::Contents results_;
  std::optional<reference::Verification> verification_;
};

// In place of a session.
Outcome compute_on_cpu(const model::Recording& recording, const Options& options,
                       const process::Send& send);

}  // namespace cudnnspy::replay
