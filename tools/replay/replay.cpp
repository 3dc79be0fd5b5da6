#include "tools/replay/replay.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/model/text.hpp"
#include "tools/explain/gpu_support.hpp"
#include "tools/plan/replayability.hpp"
#include "tools/process/isolate.hpp"
#include "tools/read/from_value.hpp"
#include "tools/replay/engines.hpp"
#include "tools/replay/gpu.hpp"
#include "tools/replay/session.hpp"
#include "tools/replay/verifier.hpp"
#include "tools/transform/graph.hpp"

namespace cudnnspy::replay {
namespace {

using model::Recording;
using model::Value;
using process::Ending;
using process::isolate;
using process::Send;

// Which of the two a wild address raises depends on what happens to be mapped there.
bool is_bad_address(const model::MaybeText& signal) {
  return signal == "SIGSEGV" || signal == "SIGBUS";
}

void judge_sudden_end(Outcome& outcome, std::optional<uint64_t> place, const Ending& ending,
                      const Recording& recording) {
  if (!place) {
    outcome.verdict = Verdict::kCannotRun;
    outcome.message = "loading the CUDA libraries " + ending.how;
    return;
  }
  if (*place < recording.calls.size()) {
    outcome.call = recording.calls[*place].function->name;
    outcome.call_index = place;
  }
  const bool crashed = recording.failure.kind == model::FailureKind::kCrash;
  const bool other_signal = is_bad_address(ending.signal) &&
                            is_bad_address(recording.failure.signal) &&
                            ending.signal != recording.failure.signal;
  const bool same_way =
      crashed ? other_signal || (ending.signal && ending.signal == recording.failure.signal)
              : ending.timed_out && recording.calls.back().status.empty();
  const bool same = same_way && *place + 1 == recording.calls.size();
  outcome.verdict = same ? Verdict::kReproduced : Verdict::kDifferent;
  outcome.message = fmt::format("{} {}{}", outcome.call.value_or("asking for engines again"),
                                ending.how, same && !other_signal ? ", as recorded" : "");
  if (same && other_signal)
    outcome.message +=
        fmt::format("; when recorded, its bad address gave {}", *recording.failure.signal);
}

Outcome replay_as_it_is(const Recording& recording, const Options& options) {
  const auto work = [&](const Send& send) { run_session(recording, options, send); };
  Outcome outcome;
  std::optional<uint64_t> place;
  uint64_t runs = 0;
  bool in_reference = false;
  const Ending ending = isolate(options.timeout_seconds, work, [&](const Value& message) {
    const Value* progress = message.member(kReferenceProgress);
    in_reference = progress != nullptr;
    if (in_reference && options.on_reference) options.on_reference(progress->real().value_or(0));
    if (in_reference) return;
    if (!message.integer()) return read::from_value(message, "", outcome = {});
    place = message.unsigned_integer();
    if (*place + 1 != recording.calls.size()) return;
    ++runs;
    if (options.on_run) options.on_run();
  });
  if (ending.finished) return outcome;
  outcome.runs = std::max<uint64_t>(runs, 1);
  if (in_reference) return outcome.cannot_run("the reference on the CPU " + ending.how);
  judge_sudden_end(outcome, place, ending, recording);
  return outcome;
}

// The graph whose engine, knobs or plan were refused, where they had been accepted.
std::optional<std::string> graph_without_plan(const Replayed& replayed) {
  const auto& [outcome, recording] = replayed;
  if (!outcome.is(Verdict::kDifferent) || !outcome.call_index || !outcome.status) return {};
  const model::Call& call = recording.calls[*outcome.call_index];
  const std::string& kind = transform::kind_of(recording, transform::subject_of(call));
  const bool of_engine = kind.starts_with("CUDNN_BACKEND_ENGINE") ||
                         kind == "CUDNN_BACKEND_KNOB_CHOICE_DESCRIPTOR" ||
                         kind == "CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR";
  if (!of_engine || !call.succeeded()) return {};
  for (const ops::Field& config :
       transform::fields_named(recording, "CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG")) {
    if (config.place.call + 2 >= *outcome.call_index)
      return transform::graph_of(recording, config.place.call);
  }
  return {};
}

Replayed replay_with_any_engine(const Recording& recording, Options options) {
  Replayed replayed{replay_as_it_is(recording, options), recording};
  std::vector<std::string> notes;
  std::vector<std::string> replaced;
  while (options.any_engine || (!replayed.outcome.recorded_setup && !options.edited)) {
    const auto graph = graph_without_plan(replayed);
    if (!graph || std::ranges::count(replaced, *graph) > 0) break;
    replaced.push_back(*graph);
    const Engines engines = list_engines(replayed.recording, *graph, Wanted::kFirstPlan, options);
    if (engines.candidates.empty()) {
      notes.push_back(engines.obstacle.value_or("the heuristics have no other engine for it here" +
                                                (engines.refusal ? ": " + *engines.refusal : "")));
      if (!engines.obstacle && !engines.lacked_compiler &&
          recording.failure.kind == model::FailureKind::kNoEngine) {
        replayed.outcome.verdict = Verdict::kReproduced;
        replayed.outcome.message = "no engine can be planned, as recorded";
        replayed.outcome.working_candidates = 0;
      }
      break;
    }
    notes.push_back(fmt::format(
        "the recorded engine is refused here ({}), so the heuristics' pick was used: {}",
        *replayed.outcome.status, engines.candidates.front().text));
    replayed.recording = transform::with_engine(std::move(replayed.recording), *graph,
                                                engines.candidates.front().choice());
    options.edited = options.any_engine = true;
    replayed.outcome = replay_as_it_is(replayed.recording, options);
  }
  replayed.outcome.notes.insert(replayed.outcome.notes.begin(), notes.begin(), notes.end());
  return replayed;
}

// Without a GPU, everything up to running a plan can still be done for a described one.
void continue_on_profile(Replayed& replayed, const Options& options) {
  const Recording recording = replayed.recording;
  const auto profile = transform::recorded_profile(recording);
  if (!profile) return;
  const Recording planning = transform::on_profile(recording, *profile);
  if (!transform::described_profile(planning) &&
      (planning.calls.empty() || planning.calls.back().succeeded()))
    return;
  const bool whole =
      planning.calls.back().function == recording.calls.back().function &&
      !planning.calls.back().args.empty() &&
      planning.calls.back().args.front().text() == recording.calls.back().args.front().text() &&
      planning.calls.back().status == recording.calls.back().status;
  const model::CudnnFacts& cudnn = replayed.outcome.environment.cudnn;
  if (model::Version::parse(cudnn.version) < transform::kFirstCudnnWithProfiles) {
    replayed.outcome.notes.emplace_back(
        "with cuDNN 9.8 or later, it could be planned without a GPU");
    return;
  }
  Replayed planned = replay_with_any_engine(planning, options);
  const auto left_out = explain::why_left_out(profile->compute_capability, cudnn);
  const std::string gpu =
      fmt::format("{} profile of the {}",
                  profile->name == transform::kRecordedProfile ? "the recorded" : "the built-in",
                  profile->device);
  if (left_out && planned.outcome.is(Verdict::kPassed)) {
    replayed.outcome.notes.push_back("planning for the recorded GPU would show nothing, since " +
                                     *left_out);
  } else if (whole) {
    planned.outcome.notes.push_back("there is no GPU, so cuDNN planned for " + gpu +
                                    ", and nothing was executed");
    replayed = std::move(planned);
  } else {
    replayed.outcome.notes.push_back(planned.outcome.is(Verdict::kPassed)
                                         ? "every plan is built on " + gpu
                                         : "on " + gpu + ": " + planned.outcome.message);
  }
}

// Any result but the recorded failure may be the stand-ins' doing.
void allow_for_stand_ins(Outcome& outcome, const Recording& recording) {
  const model::MaybeText lack = plan::why_stand_ins(recording);
  if (lack && outcome.is(Verdict::kReproduced)) {
    outcome.notes.emplace_back(
        "an attribute's elements include objects or pointers that the file does not hold, so an "
        "unreadable address stood in for each");
  } else if (lack && !outcome.is(Verdict::kCannotRun)) {
    outcome = outcome.cannot_run(model::printable(*lack));
  }
}

}  // namespace

Replayed replay(const Recording& recording, const Options& options) {
  try {
    if (options.on_cpu) return {replay_as_it_is(recording, options), recording};
    Replayed replayed = replay_with_any_engine(recording, options);
    const model::Environment& here = replayed.outcome.environment;
    if (replayed.outcome.is(Verdict::kCannotRun) && here.no_devices_because && here.cudnn.version)
      continue_on_profile(replayed, options);
    allow_for_stand_ins(replayed.outcome, recording);
    return replayed;
  } catch (const CannotRun& lack) {
    return {{Verdict::kCannotRun, lack.what()}, recording};
  }
}

// A launch repeats within its process, which is far quicker. Anything else gets a new one.
Outcome replay_repeatedly(const Recording& recording, const Options& options) {
  Options rest = options;
  for (uint64_t done = 0;;) {
    const Replayed replayed = replay(recording, rest);
    Outcome outcome = replayed.outcome;
    rest.repeat -= static_cast<int64_t>(outcome.runs);
    outcome.runs = done += outcome.runs;
    if (outcome.is(Verdict::kPassed) && rest.repeat > 0) continue;
    if (!options.cudnn.empty() || !outcome.recorded_setup)
      outcome.refused = what_was_refused(replayed, options);
    if (outcome.refused) outcome.message += "; it refuses " + *outcome.refused;
    outcome.notes.insert(outcome.notes.begin(), recording.notes.begin(), recording.notes.end());
    return outcome;
  }
}

int count_gpus(const Options& options) {
  int count = 0;
  isolate(
      options.timeout_seconds, [](const Send& send) { send(Gpu(0).count()); },
      [&](const Value& message) { count = static_cast<int>(message.integer().value_or(0)); });
  return count;
}

}  // namespace cudnnspy::replay
