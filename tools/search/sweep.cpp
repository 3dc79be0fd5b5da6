#include "tools/search/sweep.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/api/status.hpp"
#include "core/model/text.hpp"
#include "tools/process/isolate.hpp"
#include "tools/replay/engines.hpp"
#include "tools/replay/setup.hpp"
#include "tools/search/agreement.hpp"
#include "tools/transform/changes.hpp"
#include "tools/transform/graph.hpp"

namespace cudnnspy::search {
namespace {

namespace change = transform::change;
using model::Recording;
using replay::Verdict;

// So that the verdict is "passed" exactly when it works.
Recording expecting_success(Recording recording) {
  recording.calls.back().status = api::success_name(recording.calls.back().function->library);
  if (recording.failure.kind != model::FailureKind::kNan)
    recording.failure.kind = model::FailureKind::kRequested;
  recording.failure.workspace_needed.reset();
  for (model::Buffer& buffer : recording.buffers)
    buffer.allocation_left = buffer.size ? std::nullopt : buffer.allocation_left;
  return recording;
}

TrialResult result_of(const replay::Outcome& outcome, const Recording& recording) {
  if (outcome.is(Verdict::kPassed)) return TrialResult::kWorks;
  if (outcome.is(Verdict::kCannotRun)) return TrialResult::kCannotRun;
  if (outcome.is_wrong() && outcome.is(Verdict::kDifferent)) return TrialResult::kWrong;
  const std::string_view category = api::status_category(outcome.status.value_or(""));
  const bool by_setter =
      category == "CUDNN_STATUS_BAD_PARAM" && outcome.call != recording.calls.back().function->name;
  const bool refused = by_setter || category == "CUDNN_STATUS_NOT_SUPPORTED" ||
                       category == "CUDNN_STATUS_ARCH_MISMATCH";
  return refused ? TrialResult::kRefused : TrialResult::kFails;
}

// As assignments. Empty if the trial had no more than the recording.
std::string space_added(const Recording& recorded, const Recording& tried,
                        const std::vector<replay::Refit>& refits) {
  std::set<std::string> added;
  for (const model::Buffer& buffer : recorded.buffers) {
    if (buffer.allocation_left && buffer.allocation_left < buffer.size)
      added.insert(fmt::format("cudaMalloc(&{}, {})", model::printable(buffer.name), *buffer.size));
  }
  for (const replay::Refit& refit : refits) {
    const model::Call& call = tried.calls[refit.call];
    const auto given = call.arg(refit.parameter).unsigned_integer();
    if (given ? given < refit.value.unsigned_integer() : call.args.back().first().is_null()) {
      added.insert(fmt::format("{} = {}", given ? refit.parameter : "workspace_size",
                               model::value_text(refit.value)));
    }
  }
  return fmt::format("{}", fmt::join(added, "; "));
}

class Sweeper {
 public:
  Sweeper(const replay::Options& options, const Progress& progress, Sweep& sweep)
      : options_(options),
        progress_(progress),
        sweep_(sweep),
        base_(expecting_success(up_to_cudnn(sweep.first.recording))),
        graph_(transform::graph_of(base_, base_.calls.size() - 1)) {
    options_.edited = options_.timed = true;
  }

  void run() {
    const bool was_run = !graph_ || base_.calls.back().function->has(api::Function::kLaunches);
    if (was_run && sweep_.first.outcome.shows_failure()) try_asked_sizes();
    if (graph_) {
      try_engines(was_run);
    } else {
      const std::string recorded = transform::algorithm_of(base_);
      for (const transform::Change& algorithm : transform::every_algorithm(base_))
        add(algorithm).recorded = algorithm.to == recorded;
    }
    options_.any_engine = true;
    for (const auto changes : {transform::aligned_buffers, transform::other_math_modes,
                               transform::zero_beta, transform::other_accumulation_types}) {
      for (const transform::Change& each : changes(base_)) try_changed_problem(each);
    }
    if (needs_its_data()) return;
    for (const auto changes : {transform::other_layouts, transform::other_data_types}) {
      for (const transform::Change& each : changes(base_)) try_changed_problem(each);
    }
  }

 private:
  replay::Outcome attempt(const transform::Change& change) {
    progress_(fmt::format("trial {}: {}{}", sweep_.trials.size() + 1,
                          change.what == change::kEngine ? "" : change.what + " ", change.to));
    return trial(change.recording, options_).outcome;
  }

  Trial& add(const transform::Change& change, const replay::Outcome& outcome) {
    Trial& added = sweep_.trials.emplace_back(
        Trial{change.what, change.to, result_of(outcome, change.recording)});
    added.milliseconds = outcome.milliseconds;
    added.outputs = outcome.outputs;
    added.verification = outcome.verification;
    added.disagrees = added.is(TrialResult::kWrong);
    const bool has_status = outcome.status && !api::is_success(*outcome.status);
    if (!added.is(TrialResult::kWorks))
      added.detail = has_status ? *outcome.status : outcome.message;
    if (added.disagrees) added.detail = outcome.verification->message;
    for (const replay::Refit& refit : outcome.refits) {
      // What is not a size is an algorithm.
      if (!refit.value.integer() && !added.detail)
        added.detail = "with " + model::value_text(refit.value);
    }
    return added;
  }

  Trial& add(const transform::Change& change) { return add(change, attempt(change)); }

  // Every trial gets the space that cuDNN asks for, so that must be ruled out as the cure first.
  void try_asked_sizes() {
    transform::Change control{change::kWorkspace, "as asked for", base_};
    const replay::Outcome outcome = attempt(control);
    if (!outcome.is(Verdict::kPassed)) return;
    control.to = space_added(sweep_.first.recording, base_, outcome.refits);
    if (!control.to.empty()) {
      add(control, outcome);
      return;
    }
    sweep_.reliable = false;
    sweep_.notes.emplace_back(
        "the same call failed once and then worked, so any result here may be luck; try replay "
        "--repeat");
  }

  void try_engines(bool was_run) {
    const auto recorded = transform::engine_in(base_);
    if (!was_run) {
      const auto profile = transform::described_profile(base_);
      base_ = transform::with_plan(base_, *graph_, !profile);
      if (profile) base_ = transform::on_profile(base_, *profile);
    }
    progress_("asking the heuristics");
    const replay::Engines engines =
        list_engines(base_, *graph_, replay::Wanted::kEveryConfig, options_);
    if (engines.obstacle) throw replay::CannotRun(*engines.obstacle);
    if (engines.lacked_compiler)
      sweep_.notes.emplace_back(
          "engines that are compiled at run time need an NVIDIA driver and NVRTC, and were not "
          "tried");
    if (engines.candidates.empty() && engines.refusal)
      sweep_.notes.push_back("cuDNN has no engine for it: " + *engines.refusal);
    std::optional<Trial> without_tensor_cores;
    bool recorded_uses_them = false;
    for (const replay::Candidate& candidate : engines.candidates) {
      Trial& added = add({change::kEngine, candidate.text,
                          transform::with_engine(base_, *graph_, candidate.choice())});
      added.engine = candidate.engine;
      added.has_knobs = !candidate.knobs.empty();
      added.offered = candidate.offered;
      added.recorded = recorded && recorded->index == candidate.engine;
      recorded_uses_them |= added.recorded && candidate.tensor_cores;
      if (!without_tensor_cores && candidate.offered && !candidate.tensor_cores &&
          !added.is(TrialResult::kRefused))
        without_tensor_cores = added;
    }
    // A graph has no math mode. A framework that is told to avoid tensor cores skips their engines.
    if (!recorded_uses_them || !without_tensor_cores) return;
    Trial& mode = sweep_.trials.emplace_back(*without_tensor_cores);
    mode.detail = mode.detail.value_or("with " + mode.to);
    mode.change = change::kMathMode;
    mode.to = kNoTensorCores;
    mode.recorded = false;
    mode.engine.reset();
  }

  // For a changed graph, a framework would take the heuristics' first engine that plans.
  void try_changed_problem(transform::Change change) {
    if (!graph_ || change.what == change::kAlignment) {
      add(change);
      return;
    }
    const replay::Engines engines =
        list_engines(change.recording, *graph_, replay::Wanted::kFirstPlan, options_);
    if (engines.candidates.empty()) {
      const bool unknown = engines.obstacle || engines.lacked_compiler;
      sweep_.trials.push_back(
          {change.what, change.to, unknown ? TrialResult::kCannotRun : TrialResult::kRefused,
           engines.obstacle.value_or(unknown ? "it needs an NVIDIA driver" : "no engine")});
      return;
    }
    change.recording = transform::with_engine(std::move(change.recording), *graph_,
                                              engines.candidates.front().choice());
    Trial& added = add(change);
    if (!added.detail) added.detail = "with " + engines.candidates.front().text;
  }

  // Recorded inputs do not carry over to another layout or type.
  bool needs_its_data() {
    const transform::Changes made_up = transform::without_data(base_);
    if (made_up.empty() || !sweep_.first.outcome.shows_failure() ||
        !attempt(made_up.front()).is(Verdict::kPassed))
      return false;
    sweep_.notes.emplace_back(
        "it fails only on the recorded inputs, so other layouts and data types were not tried");
    return true;
  }

  replay::Options options_;
  const Progress& progress_;
  Sweep& sweep_;
  Recording base_;
  std::optional<std::string> graph_;
};

}  // namespace

Sweep sweep(const Recording& recording, replay::Options options, const Progress& progress) {
  options.verify = true;
  progress("replaying the file");
  Sweep found{first_trial(recording, options)};
  // The application's own kernel may have met the error that an earlier cuDNN call would cause.
  const Recording of_cudnn = up_to_cudnn(recording);
  if (found.first.outcome.is(Verdict::kCannotRun) &&
      of_cudnn.calls.size() != recording.calls.size())
    found.first = first_trial(of_cudnn, options);
  if (found.first.outcome.is(Verdict::kCannotRun))
    throw replay::CannotRun(found.first.outcome.message);
  found.reliable = found.first.outcome.shows_failure();
  found.notes = recording.notes;
  if (!found.first.outcome.recorded_setup && found.reliable) {
    found.notes.push_back(
        replay::other_setup(recording.environment, found.first.outcome.environment).value_or("") +
        ". Engines and algorithms differ between GPUs and releases, so these results are for this "
        "one");
  }
  try {
    Sweeper(options, progress, found).run();
  } catch (const process::Interrupted&) {
    found.interrupted = true;
  }
  mark_disagreements(found.trials);
  if (std::ranges::any_of(found.trials, [](const Trial& each) {
        return each.is(TrialResult::kWorks) && each.milliseconds.is_null();
      })) {
    found.notes.emplace_back(
        "where there is no time, nothing was executed: \"works\" means that cuDNN accepted the "
        "call");
  }
  const auto unchecked = std::ranges::find_if(found.trials, &Trial::is_unchecked);
  if (unchecked != found.trials.end())
    found.notes.push_back("where values are unchecked, \"works\" may hide wrong ones: " +
                          unchecked->verification->message);
  return found;
}

}  // namespace cudnnspy::search
