// A by-value tensor is a host pointer in a variant pack, which cuDNN reads during the call.
#pragma once

#include <vector>

#include "shim/track/invocation.hpp"

namespace cudnnspy::track {

inline constexpr size_t kMostHostValues = 32;

// The tensors that a plan takes by value: the id and the bytes of each.
struct PlanScalars {
  Ref plan;
  std::vector<std::pair<int64_t, size_t>> tensors;
};

inline constexpr size_t kPlanAt = 1;
inline bool runs_plan(const api::Function& function) {
  return function.stage == api::Stage::kRun &&
         function.parameters[kPlanAt].type.is(api::ObjectId::cudnnBackendDescriptor_t);
}

// Copies them for such a call, and gives their number.
size_t host_values(const Invocation& call, std::span<HostValue, kMostHostValues> values);

}  // namespace cudnnspy::track
