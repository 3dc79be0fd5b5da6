// A kernel has ended the context.

#include "tools/explain/rules.hpp"
#include "tools/explain/suspects.hpp"

namespace cudnnspy::explain {
namespace {

using model::Suspect;

constexpr const char* kRunWithSync =
    "Run again with CUDNNSPY_SYNC=1, which stops at the launch that faults.";
constexpr const char* kReplaySettlesIt =
    " `cudnnspy replay FILE` settles whether it was cuDNN, by running its unfinished calls alone.";

bool has_foreign_launch(const Case& c) {
  return std::ranges::any_of(c.recording.suspects, [](const Suspect& each) {
    return !LoggedCall(each.call).is_cudnn && !is_copy(each);
  });
}

// The failing call's, whose argument is "NAME from LIBRARY".
std::optional<RankedSuspect> own_kernel(const Case& c, std::string_view error) {
  const auto parameters =
      c.call != nullptr ? c.call->function->parameters : std::span<const api::Parameter>();
  const auto* kernel = first_with(parameters, &api::Parameter::role, api::Role::kKernel);
  const auto* text = kernel != nullptr ? c.call->arg(kernel->name).get<std::string>() : nullptr;
  if (text == nullptr) return {};
  const size_t from = text->rfind(" from ");
  Suspect suspect{.kernel = text->substr(0, from)};
  if (from != kNowhere) suspect.library = text->substr(from + 6);
  return judge_suspect(suspect, error);
}

// The order of launches is no evidence: errors come late.
std::string best_suspect_text(const std::vector<RankedSuspect>& ranked) {
  if (ranked.empty())
    return " No unfinished launch was seen, so it came from work out of cudnnspy's sight.";
  const RankedSuspect& best = ranked.front();
  const std::string name = best.name_and_library();
  const auto equals = std::ranges::count(ranked, best.likelihood, &RankedSuspect::likelihood);
  if (ranked.size() == 1 && best.likelihood != Likelihood::kUnlikely)
    return " The only kernel seen to be unfinished is " + name + ".";
  if (!best.reason) return " Nothing singles out any of the unfinished launches.";
  return fmt::format(" Of the unfinished kernels, {} likeliest is {}, which {}.",
                     equals == 1 ? "the" : "one of the " + std::to_string(equals), name,
                     *best.reason);
}

Finding earlier_fault(const Case& c) {
  const std::string error = c.failure.context_error.value_or(c.status);
  if (!api::status_has(error, api::Enumerator::kSticky) ||
      api::status_has(error, api::Enumerator::kHardware))
    return {};
  const std::string advice =
      error == "cudaErrorAssert"
          ? " An assertion in a kernel usually means an index or a label out of range."
      : error == "cudaErrorLaunchTimeout"
          ? " A GPU that drives a display ends kernels after a few seconds."
          : "";
  if (c.failure.blame == model::blame::kThisCall) {
    if (c.is_cudnn() || c.is_blas()) return {};
    const std::optional<RankedSuspect> kernel = own_kernel(c, error);
    return Cause{
        id::kEarlierFault, c.function.starts_with("cudaGraph") ? kMedium : kHigh,
        fmt::format("The GPU was healthy before {} and had {} after it.{}", c.function, error,
                    kernel ? " The kernel is " + kernel->name_and_library() + "." : ""),
        kernel && !kernel->advice.empty()
            ? kernel->advice
            : "Correct that kernel or its inputs; compute-sanitizer finds the line." + advice};
  }
  const std::string ended = fmt::format(
      "{} only reports {}, which had already ended the CUDA context.", c.function, error);
  if (c.failure.blame == model::blame::kUnseenWork) {
    return Cause{
        id::kEarlierFault, kHigh, ended + " It came from work that does not pass through cudnnspy.",
        "Look at what the program ran just before, or run it under compute-sanitizer." + advice};
  }
  // A file made from text has no launches, seen or unseen.
  const bool was_watched = c.lists_launches();
  const bool may_be_cudnns =
      std::ranges::any_of(c.recording.suspects, runs_cudnn) && error != "cudaErrorAssert";
  const bool cudnn_is_clear = error == "cudaErrorAssert" || (was_watched && !may_be_cudnns);
  const std::vector<RankedSuspect> ranked = rank_suspects(c.recording);
  const std::string likeliest = ranked.empty() ? "" : ranked.front().advice;
  const std::string way_out = advice::without_cudnn(c);
  return Cause{id::kEarlierFault, cudnn_is_clear ? kHigh : kMedium,
               ended + (was_watched ? best_suspect_text(ranked) : ""),
               (likeliest.empty() ? kRunWithSync + advice : likeliest + " " + kRunWithSync) +
                   (may_be_cudnns ? kReplaySettlesIt : "") +
                   (may_be_cudnns && !way_out.empty() ? " If it was: " + way_out : "")};
}

// cuDNN's own kernel ended the context. It comes before earlier_fault, as the narrower claim.
Finding fault_inside_cudnn(const Case& c) {
  if (!c.failure.context_error || *c.failure.context_error == "cudaErrorAssert" ||
      api::status_has(*c.failure.context_error, api::Enumerator::kHardware)) {
    return {};
  }
  const bool blamed = c.failure.blame == model::blame::kThisCall && c.is_cudnn();
  if (!blamed && (c.failure.blame || std::ranges::none_of(c.recording.suspects, runs_cudnn)))
    return {};
  Signs signs;
  bool lacks_lengths = false;
  for (const auto& [call, problem] : c.problems) {
    if (signs.evidence.empty() && (call != c.call || blamed)) signs = signs_of_a_defect(c, problem);
  }
  for (const Operand& operand : c.operands) {
    lacks_lengths |= operand.use.use == api::Use::kLengths &&
                     operand.buffer->contents.list().empty() &&
                     std::ranges::any_of(c.problems, [&](const LaunchedProblem& each) {
                       return each.call == operand.call && each.problem.attention;
                     });
  }
  const std::string way_out = signs.way_out + advice::without_cudnn(c);
  if (blamed) {
    return Cause{id::kCudnnBug, kMedium,
                 "The GPU was healthy until cuDNN's own kernel ran." + signs.evidence,
                 way_out + (signs.way_out.empty() ? advice::try_other_settings(c) : "") +
                     advice::try_another_gpu(c),
                 signs.basis};
  }
  const bool alone = !has_foreign_launch(c);
  if (!alone && signs.evidence.empty()) return {};
  return Cause{id::kCudnnBug, kMedium,
               fmt::format("{} launches seen to be unfinished were cuDNN's.{}{}",
                           alone ? "The only" : "Some of the", signs.evidence,
                           lacks_lengths ? " Its sequence lengths could not be read, and a wrong "
                                           "one would do the same."
                                         : ""),
               way_out + kRunWithSync + kReplaySettlesIt, signs.basis};
}

}  // namespace

Rules fault_rules() { return {fault_inside_cudnn, earlier_fault}; }

}  // namespace cudnnspy::explain
