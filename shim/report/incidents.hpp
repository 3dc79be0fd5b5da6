// What the rest of the shim tells the incidents: failures, retries that worked, and the end.
#pragma once

#include <mutex>

#include "shim/report/occurrence.hpp"
#include "shim/report/snapshot.hpp"

namespace cudnnspy::report {

// True if it only added to an incident that exists, or if no more files are allowed. Otherwise
// the caller takes a snapshot, which it must not do under the lock, and calls open_incident.
bool absorb(const Occurrence& occurrence, const model::Failure& failure);
void open_incident(const Occurrence& occurrence, Snapshot snapshot);
// For one whose snapshot came with lines alone. Only the first call does anything.
void name_layer_of_incident(uint64_t key);

// True if it was counted as a consequence of the error that ended the context.
bool absorb_after_context_error();
void forget_context_error();

// A retry has worked: a pending incident is dropped, and a written one marked as recovered.
// False if the incident had come further than this stage, and so stays open.
bool resolve_incident(uint64_t key, api::Stage stage);
// The thread has moved on, so no retry is coming.
void close_incident(uint64_t key);

// An allocation or a kernel's launch has worked, which bears on those that failed.
void note_progress(const track::Record& call, track::ThreadState& thread);

// A call to the driver has worked where the same function, or any before cuInit, had failed.
void drop_probes_answered_by(const track::Record& call, const track::ThreadState& thread);

// These take no lock.
bool any_refusal_waits();
bool awaits_progress(const track::ThreadState& thread);
bool has_unsettled_incidents();
bool lacks_drafts();
// For a file that is no incident's. False if CUDNNSPY_MAX_FILES leaves no room.
bool count_other_file();

// The files of the failures that have come, or come again, since the last call and were not
// recovered from. If they ended a piece of work, such as a notebook's cell, pending ones count.
std::vector<std::string> take_news(bool work_failed);

// The holder of the lock may be the very thread that a signal interrupted.
std::unique_lock<std::mutex> lock_unless_stuck(std::mutex& mutex);

// Once there is an inventory to lose. Settling also writes that.
void watch_for_endings();

// In a signal handler, these two must run through run_in_signal_context.
void settle_incidents(Ending ending);
void save_drafts();

// Exit handlers may still run, so later failures are settled as they come.
void settle_at_exit(Ending ending);

void forget_incidents_after_fork();

}  // namespace cudnnspy::report
