#include "shim/report/policy.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "core/api/status.hpp"
#include "core/model/private_paths.hpp"
#include "shim/process/alternate_stack.hpp"
#include "shim/process/settings.hpp"
#include "shim/process/undisturbed.hpp"
#include "shim/report/doubts.hpp"
#include "shim/report/fingerprint.hpp"
#include "shim/report/incidents.hpp"
#include "shim/report/passes.hpp"
#include "shim/report/process_facts.hpp"
#include "shim/report/searches.hpp"
#include "shim/track/inner_calls.hpp"
#include "shim/track/last_error.hpp"

namespace cudnnspy::report {
namespace {

using api::Enumerator;
using api::Fn;
using api::Function;
using api::Stage;
using track::Record;
using track::ThreadState;

bool is_refusal(const Record& call, Stage stage, std::string_view status) {
  if (stage == Stage::kNone) return false;
  if (call.function->id == Fn::cudnnBackendFinalize || call.status == 0) return true;
  return api::status_has(status, Enumerator::kRefuses);
}

// On a context that has ended, such a call can give any status, BAD_PARAM included.
bool can_touch_device(const Record& call, std::string_view status) {
  const Function& function = *call.function;
  return !function.has(Function::kComputes) || function.index_of("handle") ||
         stage_of(call) != Stage::kNone ||
         call.kind == api::CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR ||
         call.kind == api::CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR ||
         api::status_category(status) != "CUDNN_STATUS_BAD_PARAM";
}

// Of the latest cuInit. If that failed, the driver's later complaints are the same failure.
std::atomic<int32_t> init_status;

uint64_t failure_key(const Record& call, std::string_view status) {
  if (call.function->id == Fn::cuInit) init_status = call.status;
  if (call.function->id == Fn::cuInit ||
      (status == "CUDA_ERROR_NOT_INITIALIZED" && init_status != 0))
    return mixed(2, init_status);
  if (api::status_has(status, Enumerator::kGeneral)) return mixed(2, call.status);
  return mixed(call_key(call), call.status);
}

void report(const Occurrence& occurrence, model::Failure failure, const Findings& findings) {
  process::on_alternate_stack([&] {
    if (absorb(occurrence, failure)) return;
    const Function& function = *occurrence.call.function;
    const bool is_common =
        (occurrence.doubt == Doubt::kProbe && function.library == api::LibraryId::driver &&
         !function.has(Function::kLoads)) ||
        occurrence.doubt == Doubt::kRefusal || occurrence.doubt == Doubt::kAllocation;
    const Reach reach = is_common ? Reach::kQueries : Reach::kContents;
    Snapshot snapshot(&occurrence.call, std::move(failure), native_stack(), reach,
                      occurrence.thread);
    snapshot.add(findings);
    if (occurrence.doubt != Doubt::kProbe) {
      snapshot.find_places();
      if (!layer_can_wait(occurrence)) snapshot.name_places();
    }
    open_incident(occurrence, std::move(snapshot));
  });
}

// Empty heuristics come here too, with a status of success.
void report_failure(const Record& call, const std::string& status, ThreadState& thread,
                    const Findings& findings) {
  const process::NoCancellation no_cancellation;
  Occurrence occurrence{
      0, call, track::new_error_text(thread, *call.library), stage_of(call), Doubt::kNone, thread};
  if (occurrence.reason) occurrence.reason = model::without_absolute_paths(*occurrence.reason);
  model::MaybeText inner_call;
  if (const Record* inner = call.status != 0 ? track::inner_failure(thread) : nullptr) {
    process::on_alternate_stack([&] { inner_call = track::inner_failure_text(thread); });
    if (!occurrence.reason) occurrence.reason = inner_call;
    // The runtime may still hold it for the program to read.
    if (inner->function->library == api::LibraryId::cudart)
      thread.last_runtime_error = inner->status;
  }

  model::MaybeText context_error = findings.context_error;
  if (api::status_has(status, Enumerator::kSticky)) {
    context_error = api::as_runtime_status(status);
  } else if (!context_error && can_touch_device(call, status)) {
    context_error = cuda::context_error(track::driver_of(thread));
  }
  const bool refused = !context_error && is_refusal(call, occurrence.stage, status);
  if (context_error && absorb_after_context_error()) return;

  // The end of the context is news even on a problem that has failed before.
  if (occurrence.stage != Stage::kNone && !context_error) {
    const auto problem = on_candidate_failure(call, occurrence.stage, refused, thread);
    if (!problem) return;
    occurrence.key = *problem;
  } else {
    occurrence.key = context_error ? mixed(3, call_key(call)) : failure_key(call, status);
  }
  if (!context_error)
    occurrence.doubt = refused ? Doubt::kRefusal : doubt_about(call, status, thread);
  thread.awaits_progress |= occurrence.doubt != Doubt::kNone && occurrence.doubt != Doubt::kRefusal;
  report(occurrence,
         {.kind = model::FailureKind::kStatus,
          .status = call.status == 0 ? context_error.value_or(status) : status,
          .reason = occurrence.reason,
          .inner_call = inner_call,
          .context_error = context_error},
         findings);
}

bool ends_context(const Function& function) {
  return function.id == Fn::cudaDeviceReset || function.id == Fn::cuCtxDestroy_v2 ||
         function.id == Fn::cuDevicePrimaryCtxReset_v2;
}

void judge_success(Record& call, Stage stage, ThreadState& thread) {
  if (call.function->id == Fn::cudnnBackendGetAttribute) {
    const auto returned = call.elements<int64_t>(api::kReturnedCountAt);
    if (!returned.empty() && returned.front() == 0) {
      return report_failure(call, api::success_name(api::LibraryId::cudnn), thread, {});
    }
    // Asked only for their number, the heuristics say 40 even when they have none.
    if (call.words()[api::kElementCountAt] == 0) return;
  } else if (call.function->id == Fn::cublasLtMatmulAlgoGetHeuristic) {
    const auto returned = call.elements<int32_t>(call.function->parameters.size() - 1);
    if (!returned.empty() && returned.front() == 0)
      return report_failure(call, api::success_name(api::LibraryId::cublasLt), thread, {});
  } else if (stage == Stage::kSearch && call.function->id == Fn::cudnnBackendFinalize) {
    return;
  }
  // A successful search leaves text about what it passed over, which no later failure must get.
  if (stage != Stage::kRun) track::new_error_text(thread, *call.library);
  on_candidate_success(call, stage, thread);
}

}  // namespace

void on_failure(Record& call, ThreadState& thread, const Findings& findings) {
  if (call.function->library == api::LibraryId::cudart) {
    const int32_t before = std::exchange(thread.last_runtime_error, call.status);
    if (call.function->has(Function::kEchoes) && before == call.status) return;
  }
  // Before any text is made, since programs spin on polls that are not ready.
  const Enumerator* known =
      api::statuses(call.function->library).find(call.status, call.library->version());
  if (known != nullptr && (known->traits & Enumerator::kInforms) != 0) return;
  const std::string status = api::status_name(call.status, call.library->version());
  if (status == call.function->informs || is_runtime_tidying_up(call, thread)) return;
  // Clients ask for attributes that only some engines have, and do without.
  if (call.function->id == Fn::cudnnBackendGetAttribute && stage_of(call) == Stage::kNone &&
      api::status_category(status) == "CUDNN_STATUS_NOT_SUPPORTED") {
    track::new_error_text(thread, *call.library);
    return;
  }
  report_failure(call, status, thread, findings);
}

[[gnu::hot]] void on_success(Record& call, ThreadState& thread) {
  const Function& function = *call.function;
  const Stage stage = stage_of(call);
  if (awaits_progress(thread)) {
    if (function.has(Function::kAllocates) || launches_kernel(function))
      note_progress(call, thread);
    if (function.library == api::LibraryId::driver) drop_probes_answered_by(call, thread);
  }
  if (function.has(Function::kComputes) && function.has(Function::kLaunches))
    note_pass(call, thread);
  if (function.id == Fn::cuInit) init_status = 0;
  if (stage != Stage::kNone) {
    judge_success(call, stage, thread);
  } else if (function.library == api::LibraryId::cudnn && function.has(Function::kLaunches)) {
    end_searches(thread);
  } else if (function.has(Function::kCreatesHandle | Function::kAllocates)) {
    prepare_environment(*call.library, thread);
  } else if (function.id == Fn::cudnnBackendDestroyDescriptor) {
    on_destruction(call, thread);
  } else if (ends_context(function)) {
    forget_context_error();
  }
}

bool on_findings(const Record& call, ThreadState& thread, const Findings& findings) {
  if (findings.context_error) {
    report_failure(call, *findings.context_error, thread, findings);
  } else if (findings.made_nan) {
    const process::NoCancellation no_cancellation;
    report({mixed(4, call_key(call)), call, {}, Stage::kNone, Doubt::kNone, thread},
           {.kind = model::FailureKind::kNan, .status = api::success_name(call.function->library)},
           findings);
  }
  return findings.context_error || findings.made_nan;
}

void capture_if_requested(const Record& call, ThreadState& thread, const Findings& findings) {
  const std::string& pattern = process::settings().capture;
  if (pattern.empty() || call.function->returns != api::Returns::kStatus ||
      fnmatch(pattern.c_str(), call.function->name, 0) != 0) {
    return;
  }
  const process::NoCancellation no_cancellation;
  report(
      {mixed(call_key(call), 0), call, {}, Stage::kNone, Doubt::kNone, thread},
      {.kind = model::FailureKind::kRequested, .status = api::success_name(call.function->library)},
      findings);
}

}  // namespace cudnnspy::report
