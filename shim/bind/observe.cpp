#include "shim/bind/observe.hpp"

#include "core/cuda/driver.hpp"
#include "shim/process/settings.hpp"
#include "shim/report/dump.hpp"
#include "shim/report/inventory.hpp"
#include "shim/track/call_log.hpp"
#include "shim/track/last_error.hpp"

namespace cudnnspy::bind {
namespace {

void observe_success(track::Record& record, const report::Findings& findings, bool has_finished,
                     track::ThreadState& thread) {
  note_work(*record.function, record, has_finished || findings.seen_to_finish, thread);
  if (process::settings().inventory) report::add_to_inventory(record, thread);
  if (report::on_findings(record, thread, findings)) return;
  report::on_success(record, thread);
  report::capture_if_requested(record, thread, findings);
}

}  // namespace

constinit const Before kNothingBefore{};

void start_cudnn(const cuda::Library& library) {
  const process::KeepDlerror keep_dlerror;
  library.start();
}

bool note_irregular(const track::Invocation& call, track::ThreadState& thread) {
  if (call.function.id == api::library(call.function.library).last_error) {
    track::hand_over_error_text(call, thread);
    return true;
  }
  track::note_kernel(call);
  // A framework registers tens of thousands.
  return call.function.library == api::LibraryId::driver;
}

void note_switch(const track::Invocation& call, track::ThreadState& thread) {
  thread.device = cuda::Driver(call.library.object()).current_device().value_or(thread.device);
}

void observe_failure(track::Record& record, track::ThreadState& thread) {
  report::on_failure(record, thread, {});
}

void observe_closely(track::Record& record, api::Word result, const Before& before,
                     bool has_finished, track::ThreadState& thread) {
  if (!process::settings().log.empty()) track::log_call(record, result, thread);
  const report::Findings findings =
      before.inspection ? before.inspection->finish(record.status == 0) : report::Findings();
  if (record.status == 0) {
    observe_success(record, findings, has_finished, thread);
  } else {
    report::on_failure(record, thread, findings);
  }
  report::dump_if_asked(thread);
}

}  // namespace cudnnspy::bind
