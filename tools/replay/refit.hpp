// The adaptations that need an answer from the live library. Each is made to one call, just before
// it runs, and is stated in the outcome.
#pragma once

#include "tools/replay/context.hpp"

namespace cudnnspy::replay {

// The recording's call at that place. Those before it must have been made.
model::Call refitted(const model::Recording& recording, size_t place, const Options& options,
                     ReplayContext& context, Outcome& outcome);

// Whether the failing call was given less workspace than cuDNN then asked for.
bool workspace_was_short(const model::Recording& recording);

// The recording with the sizes and algorithms that a replay of it took.
model::Recording with_refits(model::Recording recording, const std::vector<Refit>& refits);

}  // namespace cudnnspy::replay
