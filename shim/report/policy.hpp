// Decides which calls are failures, which may yet be retried, and which show that a retry worked.
#pragma once

#include "shim/report/findings.hpp"
#include "shim/track/thread_state.hpp"

namespace cudnnspy::report {

void on_failure(track::Record& call, track::ThreadState& thread, const Findings& findings);
void on_success(track::Record& call, track::ThreadState& thread);

// False for the setters and size queries around an operation, which on_success would pass over.
inline bool success_matters(const api::Function& function) {
  using api::Function, api::Fn;
  return !function.has(Function::kComputes) || function.stage != api::Stage::kNone ||
         function.has(Function::kLaunches | Function::kCreatesHandle | Function::kAllocates) ||
         function.id == Fn::cudnnBackendFinalize || function.id == Fn::cudnnBackendGetAttribute ||
         function.id == Fn::cudnnBackendDestroyDescriptor;
}

// For a call that returned success. True if the findings make it a failure all the same.
bool on_findings(const track::Record& call, track::ThreadState& thread, const Findings& findings);

// For CUDNNSPY_CAPTURE.
void capture_if_requested(const track::Record& call, track::ThreadState& thread,
                          const Findings& findings);

}  // namespace cudnnspy::report
