// Follows a thread's search for an engine or algorithm, to tell when it has been given up.
#pragma once

#include "shim/report/occurrence.hpp"
#include "shim/track/thread_state.hpp"

namespace cudnnspy::report {

// Gives the key of the call's problem; nothing for a refusal that an earlier success excuses.
std::optional<uint64_t> on_candidate_failure(const track::Record& call, api::Stage stage,
                                             bool is_refusal, track::ThreadState& thread);

void on_candidate_success(track::Record& call, api::Stage stage, track::ThreadState& thread);

// Naming a layer searches Python's whole heap, and nearly every search finds an engine. So that of
// a refused graph waits until the client destroys the graph or its configs, and may be giving up.
bool layer_can_wait(const Occurrence& occurrence);
void on_destruction(const track::Record& call, track::ThreadState& thread);

// The thread has launched something else, so no retry is coming.
void end_searches(track::ThreadState& thread);

}  // namespace cudnnspy::report
