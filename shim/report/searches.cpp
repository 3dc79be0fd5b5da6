#include "shim/report/searches.hpp"
#include <algorithm>

#include "shim/process/alternate_stack.hpp"
#include "shim/process/undisturbed.hpp"
#include "shim/report/another_form.hpp"
#include "shim/report/fingerprint.hpp"
#include "shim/report/incidents.hpp"
#include "shim/track/history.hpp"

namespace cudnnspy::report {
namespace {

using api::Stage;
using track::Record;
using track::ThreadState;

constexpr size_t kMostOpenProblems = 256;

void name_layer(const ThreadState::OpenProblem& open) {
  process::on_alternate_stack([&] { name_layer_of_incident(open.key); });
}

// `next` is a call about that problem, or null.
void end_searches_but(uint64_t problem, const Record* next, ThreadState& thread) {
  const process::NoCancellation no_cancellation;
  std::erase_if(thread.open_problems, [&](const ThreadState::OpenProblem& open) {
    if (open.key == problem) return false;
    // One library may be what the program falls back on when the other refuses.
    if (next != nullptr && open.refusal && api::is_blas(next->function->library) &&
        !api::is_blas(open.refusal->function->library))
      return false;
    // Going on to other work shows that the candidate which had worked was taken.
    // A problem that is built another way works, or gets a file of its own.
    bool is_over = open.solved_before;
    if (!is_over && next != nullptr && open.refusal) {
      process::on_alternate_stack([&] { is_over = is_another_form(*open.refusal, *next); });
    }
    if (is_over) resolve_incident(open.key, Stage::kRun);
    name_layer(open);
    close_incident(open.key);
    return true;
  });
}

// Graphs are planned one at a time, but one loop often makes the legacy queries of several
// problems.
void turn_to(uint64_t problem, const Record& call, Stage stage, ThreadState& thread) {
  if (stage == Stage::kRun || call.function->stage == Stage::kNone ||
      thread.open_problems.size() >= kMostOpenProblems) {
    end_searches_but(problem, &call, thread);
  }
}

void forget(uint64_t problem, ThreadState& thread) {
  std::erase_if(thread.open_problems, [&](const auto& open) { return open.key == problem; });
}

bool another_candidate_worked(const Record& call, Stage stage, uint64_t problem,
                              const ThreadState& thread) {
  const auto worked = [&](const Record* success) {
    return success != nullptr && problem_key(*success) == problem &&
           call_key(*success) != call_key(call);
  };
  return std::any_of(thread.successes + static_cast<size_t>(stage), std::end(thread.successes),
                     worked);
}

}  // namespace

std::optional<uint64_t> on_candidate_failure(const Record& call, Stage stage, bool is_refusal,
                                             ThreadState& thread) {
  const uint64_t problem = problem_key(call);
  // cuBLASLt's heuristics refuse a whole problem, not one candidate.
  const bool solved_before = is_refusal &&
                             call.function->id != api::Fn::cublasLtMatmulAlgoGetHeuristic &&
                             another_candidate_worked(call, stage, problem, thread);
  // A refused query after a good one is only the rest of the search. A refused run may be fatal.
  if (solved_before && stage != Stage::kRun) return {};
  turn_to(problem, call, stage, thread);
  forget(problem, thread);
  thread.open_problems.push_back(
      {problem, solved_before, track::Ref::share(is_refusal ? &call : nullptr)});
  return problem;
}

void on_candidate_success(Record& call, Stage stage, ThreadState& thread) {
  track::release(std::exchange(thread.successes[static_cast<size_t>(stage)], retain(&call)),
                 &thread.pool);
  // The retry may come on another thread than the refusal.
  if (thread.open_problems.empty() && !any_refusal_waits()) return;
  const uint64_t problem = problem_key(call);
  turn_to(problem, call, stage, thread);
  const process::NoCancellation no_cancellation;
  if (resolve_incident(problem, stage)) forget(problem, thread);
}

bool layer_can_wait(const Occurrence& occurrence) {
  return occurrence.doubt == Doubt::kRefusal && occurrence.stage != Stage::kRun &&
         track::find_descriptor(occurrence.call, api::CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR) !=
             nullptr;
}

void on_destruction(const Record& call, ThreadState& thread) {
  const process::NoCancellation no_cancellation;
  for (const ThreadState::OpenProblem& open : thread.open_problems) {
    // Plans are made from configs, which can outlive their graph.
    const bool was_planning = open.refusal && stage_of(*open.refusal) == Stage::kPlan;
    if (call.kind == api::CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR ||
        (call.kind == api::CUDNN_BACKEND_ENGINECFG_DESCRIPTOR && was_planning)) {
      name_layer(open);
    }
  }
}

void end_searches(ThreadState& thread) {
  if (!thread.open_problems.empty()) end_searches_but(0, nullptr, thread);
}

}  // namespace cudnnspy::report
