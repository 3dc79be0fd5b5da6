// What keeps a recording from being replayed on any machine.
#pragma once

#include "core/model/recording.hpp"
#include "tools/plan/cannot_run.hpp"

namespace cudnnspy::plan {

// Whether any of its calls does.
bool uses_library(const model::Recording& recording, api::LibraryId library);
bool needs_gpu(const model::Recording& recording);

// Both throw CannotRun, but not for what a stand-in can replace. The first leaves the last call for
// later if earlier launches are in the file, since one of those may meet the fault.
void refuse_if_unreplayable(const model::Recording& recording, bool trust);
void refuse_if_unreplayable(const model::Call& call, const model::Recording& recording, bool trust);

// Whether the argument points to memory that the file does not hold.
bool is_opaque_pointer(const model::Call& call, size_t index);

// Given a wrong type or count, an attribute's elements read as objects or pointers that never were.
// cuDNN refuses most such calls without following them, and a getter fills only as many as it has.
// So a replay passes an unreadable address for each, which shows whether that is so.
bool takes_stand_ins(const model::Call& call, size_t index);
// The first thing that the file lacks and a stand-in would replace, if there is one.
model::MaybeText why_stand_ins(const model::Recording& recording);

}  // namespace cudnnspy::plan
