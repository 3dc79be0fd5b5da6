#pragma once

#include "tools/replay/outcome.hpp"

namespace cudnnspy::replay {

struct Replayed {
  Outcome outcome;
  model::Recording recording;  // With another engine or on a profile, if it came to that.
};

// In child processes, so that a crash, a hang or a poisoned context becomes a verdict.
Replayed replay(const model::Recording& recording, const Options& options);

// Until it does not pass, at most options.repeat times.
Outcome replay_repeatedly(const model::Recording& recording, const Options& options);

// The attribute or argument that cuDNN refused, where a descriptor call decided the verdict.
model::MaybeText what_was_refused(const Replayed& replayed, const Options& options);

// Asked in a child process, since a process that has started CUDA cannot fork another that uses it.
int count_gpus(const Options& options);

}  // namespace cudnnspy::replay
