// Lengths, offsets and indexes steer a kernel through memory, so made-up ones must fit the shapes.
#pragma once

#include "tools/plan/memory_plan.hpp"

namespace cudnnspy::plan {

// By buffer, the values to repeat over it for this call. Every sequence is as long as the shapes
// and the buffers' sizes allow.
std::map<std::string, model::Value> made_up_steering(const model::Recording& recording,
                                                     const model::Call& call,
                                                     const model::Objects& objects,
                                                     const MemoryPlan& memory);

}  // namespace cudnnspy::plan
