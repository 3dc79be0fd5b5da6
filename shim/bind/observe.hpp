// What the shim does once a call has returned.
#pragma once

#include <memory>

#include "shim/bind/in_flight.hpp"
#include "shim/process/undisturbed.hpp"
#include "shim/report/inspection.hpp"
#include "shim/report/policy.hpp"
#include "shim/track/graphs.hpp"
#include "shim/track/kernel_names.hpp"
#include "shim/track/waits.hpp"
#include "shim/track/work.hpp"

namespace cudnnspy::bind {

// What must be known from before a call to make sense of it afterwards.
struct Before {
  track::Point point;
  std::unique_ptr<report::Inspection> inspection;
};
extern const Before kNothingBefore;

void start_cudnn(const cuda::Library& library);
// False if the call is not to be recorded.
bool note_irregular(const track::Invocation& call, track::ThreadState& thread);
void note_switch(const track::Invocation& call, track::ThreadState& thread);
void observe_failure(track::Record& record, track::ThreadState& thread);
// For when an option asks for more than the default.
void observe_closely(track::Record& record, api::Word result, const Before& before,
                     bool has_finished, track::ThreadState& thread);

inline void note_work(const api::Function& function, track::Record& record, bool has_finished,
                      track::ThreadState& thread) {
  if (function.has(api::Function::kLaunches)) {
    const python::Position position = python::locate_launch();
    if (!has_finished && !track::note_if_captured(record))
      track::note_launch(record, position, thread);
  }
  if (function.has(api::Function::kFrees)) track::note_free();
  if (function.id == api::Fn::cudaSetDevice) thread.device = record.int32(0);
}

template <class Row>
void observe(const track::Invocation& call, api::Word result, const Before& before,
             track::ThreadState& thread) {
  using api::Function;
  const Function& function = Row::of(call);
  const bool is_drivers = function.library == api::LibraryId::driver;
  if (function.library == api::LibraryId::cudnn && !call.library.is_started())
    start_cudnn(call.library);
  if (function.has(Function::kIrregular) && !note_irregular(call, thread)) return;
  if (is_drivers && call.succeeded()) {
    if (function.has(Function::kLaunches)) track::learn_kernel_name(call);
    if (function.has(Function::kSwitches)) note_switch(call, thread);
  }
  const bool has_finished = function.has(track::kConcernsOrder) && call.succeeded() &&
                            track::note_order(call, before.point, thread);
  const bool may_be_retry = is_drivers && thread.awaits_progress;
  if (function.has(Function::kQuery) && call.succeeded() && !observing() && !may_be_retry) return;

  track::Record* record = track::after_call<Row>(call, thread);
  if (record == nullptr) return;
  if (!function.has(Function::kComputes) && function.subject != api::kNoParameter) {
    track::note_graph_call(*record);
    track::forget_event(*record);
  }
  if (observing()) return observe_closely(*record, result, before, has_finished, thread);
  if (!call.succeeded()) return observe_failure(*record, thread);
  note_work(function, *record, has_finished, thread);
  if (report::success_matters(function)) report::on_success(*record, thread);
}

// For the frequent call that this thread has just made, which has succeeded.
template <const api::Function& Copy>
[[gnu::flatten, gnu::noinline, gnu::hot]] void observe_frequent(track::ThreadState& thread) {
  static_assert((Copy.flags & track::kConcernsOrder) == 0, "nothing is noted before the call");
  process::unnoticed([&] {
    const track::Invocation call{api::function(Copy.id), *thread.library, thread.arguments,
                                 thread.caller, 0};
    observe<track::KnownRow<Copy>>(call, 0, kNothingBefore, thread);
  });
}

}  // namespace cudnnspy::bind
