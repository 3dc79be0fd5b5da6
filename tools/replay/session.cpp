#include "tools/replay/session.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <chrono>

#include "core/api/status.hpp"
#include "core/model/text.hpp"
#include "core/model/to_value.hpp"
#include "tools/plan/reasons.hpp"
#include "tools/plan/replayability.hpp"
#include "tools/replay/context.hpp"
#include "tools/replay/planner.hpp"
#include "tools/replay/refit.hpp"
#include "tools/replay/refusals.hpp"
#include "tools/replay/setup.hpp"
#include "tools/replay/verifier.hpp"

namespace cudnnspy::replay {
namespace {

using api::Function;
using api::LibraryId;
using model::Call;
using model::printable;

constexpr int kTimedRuns = 5;

class Session {
 public:
  Session(const model::Recording& recording, const Options& options, const process::Send& send,
          Outcome& outcome)
      : recording_(recording),
        options_(options),
        send_(send),
        outcome_(outcome),
        context_(recording, options, outcome.notes),
        verifier_(recording, options, context_, send) {}

  void run() {
    describe_environment();
    on_gpu_ = context_.admit(recording_, options_);
    if (on_gpu_) describe_environment();
    for (size_t place = 0; place < recording_.calls.size(); ++place) {
      send_(place);
      const bool last = place + 1 == recording_.calls.size();
      if (!last && context_.can_skip(recording_.calls[place])) continue;
      const Call call = refitted(recording_, place, options_, context_, outcome_);
      outcome_.call_index = place;
      if (last) return conclude(call);
      if (judge_earlier(call, make(call, false))) return;
    }
  }

 private:
  void conclude(const Call& call) {
    judge_last(call, make(call, true));
    if (!outcome_.is(Verdict::kPassed) || !can_run_again(call)) return;
    while (outcome_.runs < static_cast<uint64_t>(options_.repeat)) {
      send_(recording_.calls.size() - 1);
      ++outcome_.runs;
      const Result result = make(call, true);
      if (result.succeeded() ? judge_launched_work(call) || judge_values(call)
                             : judge_last(call, result))
        return;
    }
    if (options_.timed) time(call);
  }

  // In this process, and meaning the same as the first time.
  [[nodiscard]] bool can_run_again(const Call& call) const {
    const auto parameters = call.function->parameters;
    return does_work(call) &&
           (options_.timed ||
            (recording_.failure.kind != model::FailureKind::kNan &&
             std::ranges::none_of(recording_.suspects, &model::Suspect::in_calls) &&
             std::ranges::count(parameters, api::Use::kUpdates, &api::Parameter::use) == 0));
  }

  [[nodiscard]] bool does_work(const Call& call) const {
    return on_gpu_ && !capturing_ && call.function->has(Function::kComputes) &&
           call.function->has(Function::kLaunches);
  }

  void time(const Call& call) {
    using Clock = std::chrono::steady_clock;
    auto best = Clock::duration::max();
    is_timing_ = true;
    for (int run = 0; run < kTimedRuns; ++run) {
      send_(recording_.calls.size() - 1);
      const auto start = Clock::now();
      const Result result = make(call, false);
      if (result.succeeded() ? judge_launched_work(call) : judge_last(call, result)) return;
      best = std::min(best, Clock::now() - start);
    }
    outcome_.milliseconds = std::chrono::duration<double, std::milli>(best).count();
  }

  Result make(const Call& call, bool last) {
    if (last) plan::refuse_if_unreplayable(call, recording_, options_.trust);
    if (call.function->has(Function::kBeginsCapture)) {
      context_.memory.allocate_ahead();
      capturing_ = true;
    }
    if (!capturing_ && !is_timing_) context_.memory.refill_for(call);
    if (last && !capturing_) context_.memory.restore_data();
    if (last && does_work(call)) verifier_.take_inputs(call);
    const bool elsewhere = recording_.created_elsewhere(call);
    if (elsewhere) {
      const api::Type made = call.function->parameters[call.function->subject].type;
      context_.gpu.use(
          context_.gpu.second(std::string("the ") + api::kObjectTypes[made.index].noun));
    }
    Result result = context_.run(call);
    if (elsewhere) context_.gpu.use(context_.gpu.device());
    outcome_.call = call.function->name;
    outcome_.status = result.status;
    outcome_.reason = result.reason;
    if (tells_of_no_driver(result.status)) require_driver();
    return result;
  }

  void describe_environment() {
    outcome_.environment = context_.environment();
    outcome_.cudnn_file = context_.cudnn_file();
    outcome_.recorded_setup = is_same_setup(recording_.environment, outcome_.environment);
    send_(model::to_value(outcome_));
  }

  [[nodiscard]] bool same_status(const Call& call, const std::string& status) const {
    const bool other_major =
        call.function->library == LibraryId::cudnn &&
        release_line(LibraryId::cudnn, recording_.environment.cudnn.version.value_or("")) !=
            context_.cudnn.library->version();
    return other_major ? api::status_category(call.status) == api::status_category(status)
                       : call.status == status;
  }

  bool decide(Verdict verdict, std::string message) {
    outcome_.verdict = verdict;
    outcome_.message = std::move(message);
    return true;
  }

  bool pass(std::string message) {
    std::ranges::move(what_differed(recording_, outcome_.environment, capturing_),
                      std::back_inserter(outcome_.notes));
    return decide(Verdict::kPassed, std::move(message));
  }

  // A failure for lack of a driver is not the recorded one, if the recorded machine had one.
  void require_driver() const {
    if (!context_.gpu.driver().object() && recording_.environment.driver.version) {
      throw CannotRun(
          "cuDNN needs an NVIDIA driver (libcuda.so.1) to plan this, and none was found");
    }
  }

  // Each of these gives whether the verdict is in.

  bool judge_unexpected_failure(const Call& call, const Result& result, bool last) {
    if (call.function->needs_gpu() && !on_gpu_) context_.gpu.use(context_.gpu.device());
    // cuDNN says that it cannot allocate a type of descriptor that it does not know.
    if (!last && api::status_has(result.status, api::Enumerator::kExhausted) &&
        call.function->id != api::Fn::cudnnBackendCreateDescriptor) {
      throw CannotRun(fmt::format("{} ran out of memory", call.function->name));
    }
    const model::Failure& failure = recording_.failure;
    if (call.status.empty() && failure.kind == model::FailureKind::kRequested && !failure.signal) {
      return decide(Verdict::kDifferent,
                    fmt::format("{} failed with {}; the file does not say what it had returned",
                                call.function->name, result.status));
    }
    const std::string then = call.status.empty() ? "did not return"
                             : call.succeeded()  ? "succeeded"
                                                 : "gave " + printable(call.status);
    return decide(Verdict::kDifferent, fmt::format("{} failed with {}; when recorded, it {}",
                                                   call.function->name, result.status, then));
  }

  // Waiting after each launch shows which one an asynchronous error belongs to.
  bool judge_launched_work(const Call& call) {
    if (!on_gpu_ || capturing_ || !call.function->has(Function::kLaunches)) return false;
    const auto error = context_.gpu.wait();
    if (!error) return false;
    outcome_.status = error;
    const bool same = error == recording_.failure.context_error;
    return decide(same ? Verdict::kReproduced : Verdict::kDifferent,
                  fmt::format("{} returned success, but its work on the GPU ended in {}{}",
                              call.function->name, *error, same ? ", as recorded" : ""));
  }

  bool judge_earlier(const Call& call, const Result& result) {
    if (!result.succeeded()) {
      return !same_status(call, result.status) && judge_unexpected_failure(call, result, false);
    }
    if (!call.succeeded()) {
      outcome_.notes.push_back(fmt::format("an earlier {} now succeeds, where it gave {}",
                                           call.function->name, printable(call.status)));
    }
    return judge_launched_work(call);
  }

  bool judge_last(const Call& call, const Result& result) {
    const bool no_engine = recording_.failure.kind == model::FailureKind::kNoEngine;
    if (no_engine && call.succeeded() && result.element_count == 0) {
      return judge_search("the heuristics offered no engine");
    }
    if (!result.succeeded()) {
      if (!same_status(call, result.status)) return judge_unexpected_failure(call, result, true);
      const std::string what = fmt::format("{} failed with {}", call.function->name, result.status);
      if (no_engine) return judge_search(what);
      if (!options_.edited &&
          plan::is_another_reason(recording_, outcome_.environment, result.reason)) {
        return decide(Verdict::kDifferent,
                      fmt::format("{}, but for another reason; when recorded, it was: {}", what,
                                  model::value_text(recording_.failure.reason.value_or(""))));
      }
      return decide(Verdict::kReproduced, what + ", as recorded");
    }
    if (judge_launched_work(call)) return true;
    if (on_gpu_ && !capturing_)
      outcome_.outputs = context_.memory.summarise_outputs(call, context_.objects);
    return judge_values(call) || pass(fmt::format("{} succeeded", call.function->name));
  }

  bool judge_values(const Call& call) {
    outcome_.verification =
        does_work(call) ? verifier_.take_outputs() : verifier_.without_work(outcome_.notes);
    const model::FailureKind kind = recording_.failure.kind;
    for (const model::OutputSummary& output : outcome_.outputs) {
      if (kind != model::FailureKind::kNan || output.nan + output.infinite == 0) continue;
      return decide(Verdict::kReproduced, fmt::format("{} gave NaN or infinity in {}, as recorded",
                                                      call.function->name, output.name));
    }
    if (!outcome_.is_wrong()) return false;
    if (outcome_.runs > 1)
      outcome_.outputs = context_.memory.summarise_outputs(call, context_.objects);
    return decide(
        kind == model::FailureKind::kWrongValues ? Verdict::kReproduced : Verdict::kDifferent,
        fmt::format("{} succeeded, but {}", call.function->name, outcome_.verification->message));
  }

  bool judge_search(const std::string& what) {
    send_(recording_.calls.size());
    const Retry search = retry_candidates(context_, recording_);
    outcome_.working_candidates = search.working.size();
    if (search.working.empty()) {
      if (search.lacked_compiler) require_driver();
      if (search.lacked_workspace > 0)
        outcome_.notes.push_back(
            fmt::format("{} candidates need more than the recorded workspace, and were not run; "
                        "cudnnspy sweep runs them",
                        search.lacked_workspace));
      outcome_.notes.push_back(fmt::format("asked again: {} candidates, none works", search.tried));
      return decide(Verdict::kReproduced, what + ", as recorded");
    }
    const std::string found =
        fmt::format("{} of {} candidates work, such as {}", search.working.size(), search.tried,
                    search.working.front());
    const bool was_refused = std::ranges::any_of(search.working, [&](const std::string& name) {
      return std::ranges::count(recording_.failure.attempts, name, &model::Attempt::candidate) > 0;
    });
    if (was_refused || !outcome_.recorded_setup) return pass("asked again: " + found);
    outcome_.notes.push_back("asked again: " + found + ", which the application did not try");
    return decide(Verdict::kReproduced, what + ", as recorded");
  }

  const model::Recording& recording_;
  const Options& options_;
  const process::Send& send_;
  Outcome& outcome_;
  ReplayContext context_;
  Verifier verifier_;
  bool on_gpu_ = false;
  bool capturing_ = false;
  bool is_timing_ = false;
};

}  // namespace

void run_session(const model::Recording& recording, const Options& options,
                 const process::Send& send) {
  Outcome outcome;
  try {
    if (options.on_cpu) {
      outcome = compute_on_cpu(recording, options, send);
    } else {
      Session(recording, options, send, outcome).run();
    }
  } catch (const CannotRun& lack) {
    outcome = outcome.cannot_run(printable(lack.what()));
  } catch (const reference::Unchecked& lack) {
    outcome = outcome.cannot_run(lack.what());
  } catch (const std::system_error& unsaved) {
    outcome = outcome.cannot_run(printable(unsaved.what()));
  }
  send(model::to_value(outcome));
}

}  // namespace cudnnspy::replay
