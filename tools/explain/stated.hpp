// The causes of a failure that is known from a text, and so from what that states.
#pragma once

#include "core/model/stated_facts.hpp"
#include "tools/explain/rules.hpp"

namespace cudnnspy::explain {

namespace fact = model::fact;
namespace message = model::message;
using model::Statement;

inline bool has_likely(const Causes& causes) {
  return std::ranges::any_of(causes, [](const Cause& cause) { return cause.confidence > kLow; });
}

// What the rules make of a recording's calls and machine, ranked.
Causes by_rules(const model::Recording& recording);

// What the loader's words and the frameworks' messages say by themselves, each with its lines.
Causes stated_causes(const model::Recording& recording);
// For a text that gives PyTorch's release, and not the CUDA that it was built for.
Finding pytorch_before_gpu(const model::Recording& recording);

// With what the other rules make of it, and guesses if that is little. They are not yet ranked.
Causes explain_text(const model::Recording& recording);

}  // namespace cudnnspy::explain
