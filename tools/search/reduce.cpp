#include "tools/search/reduce.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "core/model/text.hpp"
#include "tools/plan/reasons.hpp"
#include "tools/process/isolate.hpp"
#include "tools/replay/refit.hpp"
#include "tools/search/shrink.hpp"
#include "tools/transform/changes.hpp"
#include "tools/transform/graph.hpp"
#include "tools/transform/sizes.hpp"

namespace cudnnspy::search {
namespace {

using model::Recording;
using replay::Verdict;

enum class Result { kSameFailure, kPasses, kOther };

std::string difference(const std::vector<transform::Size>& sizes, const Numbers& from,
                       const Numbers& to) {
  std::vector<std::string> parts;
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (from[i] != to[i])
      parts.push_back(fmt::format("{} {:L} -> {:L}", sizes[i].name, from[i], to[i]));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string method_of(const Recording& recording) {
  const auto engine = transform::engine_in(recording);
  return engine ? model::engine_text(*engine) : transform::algorithm_of(recording);
}

// What the file says must hold of the new calls, and of where they were seen to fail.
Recording as_it_failed(const replay::Replayed& failed) {
  Recording recording = replay::with_refits(failed.recording, failed.outcome.refits);
  model::Failure& failure = recording.failure;
  failure.reason = failed.outcome.reason;
  if (failed.outcome.is_wrong() &&
      (failure.kind != model::FailureKind::kNan || failed.outcome.is(Verdict::kDifferent))) {
    recording.calls.back().status = failed.outcome.status.value_or("");
    failure = {.kind = model::FailureKind::kWrongValues,
               .call = failed.outcome.call,
               .status = failed.outcome.status,
               .reason = failed.outcome.verification->message,
               .time = failure.time};
  }
  failure.outputs = failed.outcome.outputs;
  if (failed.outcome.workspace_needed || !replay::workspace_was_short(failed.recording))
    failure.workspace_needed = failed.outcome.workspace_needed;
  failure.inner_call.reset();
  failure.driver_log.reset();
  failure.passed_on.clear();
  failure.count = 1;
  failure.later_failures = 0;
  recording.suspects.clear();
  recording.recent.clear();
  if (failed.outcome.recorded_setup) return recording;
  const auto then = recording.environment.current_device;
  const auto now = failed.outcome.environment.current_device;
  const auto move = [&](auto& device) {
    if (std::optional<int64_t>(device) && now) device = device == then ? *now : *now + 1;
  };
  move(failure.handle_device);
  for (model::ObjectDevice& object : failure.object_devices) move(object.device);
  for (model::Buffer& buffer : recording.buffers) move(buffer.device);
  recording.environment = failed.outcome.environment;
  recording.environment.frameworks = failed.recording.environment.frameworks;
  model::Call& last = recording.calls.back();
  if (!last.succeeded() && !last.status.empty() && failed.outcome.status)
    failure.status = last.status = *failed.outcome.status;
  return recording;
}

class Reducer {
 public:
  Reducer(const replay::Options& options, const Progress& progress, Reduction& reduction)
      : options_(options), progress_(progress), reduction_(reduction) {
    options_.edited = options_.any_engine = true;
  }

  // Simplifying comes first, since it makes each later trial cheaper. Either can enable the other.
  void run() {
    simplify();
    do {
      resize();
    } while (simplify());
  }

 private:
  Result attempt(const Recording& candidate) {
    progress_(fmt::format("trial {}: the largest tensor that fails has {:L} elements",
                          reduction_.trials + 1, transform::most_elements(reduction_.smallest)));
    const replay::Replayed replayed = trial(candidate, options_);
    ++reduction_.trials;
    const replay::Outcome& outcome = replayed.outcome;
    const replay::Outcome& first = reduction_.first;
    if (outcome.is(Verdict::kPassed) ||
        (outcome.working_candidates > 0U && first.working_candidates == 0U)) {
      passed_ = replay::with_refits(replayed.recording, outcome.refits);
      return Result::kPasses;
    }
    const bool same =
        outcome.is(Verdict::kReproduced) &&
        outcome.call_index == replayed.recording.calls.size() - 1 &&
        outcome.status == first.status &&
        (first.working_candidates || plan::without_values(outcome.reason.value_or("")) ==
                                         plan::without_values(first.reason.value_or("")));
    if (!same) return Result::kOther;
    reduction_.smallest = as_it_failed(replayed);
    return Result::kSameFailure;
  }

  [[nodiscard]] Neighbour neighbour(const std::string& change, const Recording& recording) const {
    const std::string method = method_of(recording);
    return {method == method_of(reduction_.smallest) ? change : change + ", which takes " + method,
            recording};
  }

  // Gives whether anything changed.
  bool simplify() {
    const size_t steps = reduction_.steps.size();
    std::vector<Neighbour> passing;
    for (size_t next = 0;;) {
      transform::Changes changes = transform::simplifications(reduction_.smallest);
      if (next >= changes.size()) break;
      const std::string name = changes[next].what + " " + changes[next].to;
      const Result result = attempt(changes[next].recording);
      if (result == Result::kPasses) passing.push_back(neighbour(name, passed_));
      if (result != Result::kSameFailure) {
        ++next;
        continue;
      }
      reduction_.steps.push_back(name);
      reduction_.passing.clear();
      // Taking one operation off a graph bares another.
      if (changes[next].what == transform::change::kWithoutOperation) next = 0;
    }
    const bool changed = reduction_.steps.size() != steps;
    if (!changed) std::ranges::move(passing, std::back_inserter(reduction_.passing));
    return changed;
  }

  void resize() {
    const transform::Sizes sizes(reduction_.smallest);
    const size_t step = reduction_.steps.size();
    reduction_.passing.clear();
    std::map<Numbers, Result> known;
    std::map<Numbers, Recording> passes;
    const auto result_at = [&](const Numbers& values) {
      const auto [entry, is_new] = known.try_emplace(values, Result::kOther);
      const auto candidate = is_new ? sizes.with(values) : std::nullopt;
      if (candidate) entry->second = attempt(*candidate);
      if (candidate && entry->second == Result::kPasses) passes[values] = passed_;
      if (candidate && entry->second == Result::kSameFailure) {
        reduction_.steps.resize(step);
        reduction_.steps.push_back(difference(sizes.list(), sizes.values(), values));
      }
      return entry->second;
    };
    const Numbers smallest = shrink(sizes.list(), [&](const Numbers& values) {
      return result_at(values) == Result::kSameFailure;
    });

    std::vector<Numbers> neighbours;
    if (const auto fewer = one_element_fewer(sizes.list(), smallest)) neighbours.push_back(*fewer);
    for (size_t i = 0; i < smallest.size(); ++i) --neighbours.emplace_back(smallest)[i];
    for (const Numbers& values : neighbours) {
      if (result_at(values) == Result::kPasses)
        reduction_.passing.push_back(
            neighbour(difference(sizes.list(), smallest, values), passes[values]));
    }
    std::ranges::stable_sort(reduction_.passing, std::greater(), [](const Neighbour& each) {
      return transform::most_elements(each.recording);
    });
  }

  replay::Options options_;
  const Progress& progress_;
  Reduction& reduction_;
  Recording passed_;  // The latest trial that did, as it ran.
};

}  // namespace

Reduction reduce(const Recording& recording, const replay::Options& options,
                 const Progress& progress) {
  progress("replaying the file");
  const replay::Replayed first = first_trial(recording, options);
  Reduction reduction{.first = first.outcome, .trials = 1};
  if (!first.outcome.shows_failure()) return reduction;
  reduction.smallest = as_it_failed(first);
  try {
    Reducer(options, progress, reduction).run();
    reduction.confirmed = trial(reduction.smallest, options).outcome.is(Verdict::kReproduced);
    ++reduction.trials;
  } catch (const process::Interrupted&) {
    reduction.interrupted = true;
  }
  reduction.smallest.written_by = "cudnnspy " CUDNNSPY_VERSION;
  if (!reduction.steps.empty()) {
    reduction.smallest.notes.push_back(
        fmt::format("reduced from the captured case, whose stack it keeps: {}",
                    fmt::join(reduction.steps, "; ")));
  }
  return reduction;
}

}  // namespace cudnnspy::search
