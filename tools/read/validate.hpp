// A file comes from a stranger, so it is checked against the spec before any call is made.
#pragma once

#include "core/model/recording.hpp"

namespace cudnnspy::read {

// Throws BadInput.
void validate(const model::Recording& recording);
// A part of that. The total goes on from one problem of an inventory to the next.
void check_expansion(const model::Recording& recording, uint64_t& total);

}  // namespace cudnnspy::read
