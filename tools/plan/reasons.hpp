// One status covers many checks, and only cuDNN's reason tells them apart.
#pragma once

#include "core/model/recording.hpp"

namespace cudnnspy::plan {

// Whether the library turned the call down for what it was given.
bool is_refusal(std::string_view status);

// A reason may quote sizes and addresses. A subscript is part of the check, and stays.
std::string without_values(std::string_view reason);

// The condition that the recorded call failed, in cuDNN's words. Empty unless cuDNN refused the
// call outright, and the file holds all that it refused.
std::string recorded_check(const model::Recording& recording);

// Releases word their checks differently, so this is false for any but the recorded one.
bool is_another_reason(const model::Recording& recording, const model::Environment& here,
                       const model::MaybeText& reason);

}  // namespace cudnnspy::plan
