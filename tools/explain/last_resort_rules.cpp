// Causes that are reached by elimination, faults of cuDNN's own among them.

#include "tools/explain/rules.hpp"

namespace cudnnspy::explain {
namespace {

Finding known_refusal(const Case& c) {
  const Signs signs = c.was_refused() ? known_defect(c, c.problem) : Signs();
  if (signs.evidence.empty()) return {};
  return Cause{id::kUnsupportedGraph, kMedium, signs.evidence.substr(1),
               signs.way_out + advice::without_cudnn(c) + advice::try_other_releases(c),
               signs.basis};
}

Finding no_engine_for_graph(const Case& c) {
  if (!c.is_unsupported() || !c.function.starts_with("cudnnBackend")) return {};
  const size_t count = c.problem.tensors().empty() ? 0 : c.problem.operations.size();
  const std::string way_out = advice::without_cudnn(c);
  return Cause{
      id::kUnsupportedGraph, c.is(FailureKind::kNoEngine) && count > 0 ? kMedium : kLow,
      fmt::format("cuDNN {} has no engine for this graph{}.{}",
                  c.environment.cudnn.version.value_or("here"),
                  count == 0 ? ""
                             : fmt::format(" of {} operation{}, though no rule finds fault with "
                                           "its shapes or types",
                                           count, count == 1 ? "" : "s"),
                  c.reason_text()),
      (way_out.empty() ? "Fuse fewer operations, or use half in NHWC with sizes that are "
                         "multiples of 8. "
                       : way_out) +
          advice::try_other_settings(c) + advice::try_other_releases(c),
      on::kCudnn};
}

Finding refused_by_a_setter(const Case& c) {
  if (c.call == nullptr || !c.is_cudnn() || c.involves_gpu() || !c.has_category("BAD_PARAM"))
    return {};
  return Cause{
      id::kInvalidValue, c.function.starts_with("cudnnSet") ? kMedium : kLow,
      fmt::format("{} looks only at its arguments, and refused them.{}", c.function,
                  c.reason_text()),
      "Compare the arguments in `cudnnspy show FILE` with NVIDIA's reference for that function."};
}

// Free memory is known only if the context answered, which clears it.
Finding usual_sign_of_a_fault(const Case& c) {
  if (!c.has_category("MAPPING_ERROR") || c.environment.free_memory) return {};
  return Cause{id::kEarlierFault, kLow,
               "In reports, this status mostly follows a fault in an earlier kernel. The file does "
               "not say whether the context was alive.",
               "Run again with CUDNNSPY_SYNC=1, which stops at a launch that faults."};
}

bool has_overflowed(const Case& c) {
  return std::ranges::any_of(c.failure.outputs, &model::OutputSummary::infinite);
}

Finding nan_from_finite_inputs(const Case& c) {
  if (!c.is(FailureKind::kNan) || !c.is_cudnn()) return {};
  const Signs signs = known_defect(c, c.problem);
  if (has_overflowed(c) && signs.evidence.empty()) return {};
  // Other operations divide, or take roots and logarithms, so their inputs can be at fault.
  const bool is_stable = c.problem.attention || (c.problem.operations.size() == 1 &&
                                                 c.problem.first<ops::Convolution>() != nullptr);
  const bool is_likely = !signs.evidence.empty() || (is_stable && !c.failure.outputs.empty());
  return Cause{id::kCudnnBug, is_likely ? kMedium : kLow,
               "Its inputs were finite, masks aside, and nothing shows an overflow that would "
               "explain NaN." +
                   signs.evidence,
               (signs.way_out.empty() ? "Run this layer in float. " : signs.way_out) +
                   advice::without_cudnn(c) + advice::try_other_releases(c),
               signs.basis};
}

Finding wrong_values(const Case& c) {
  if (!c.is(FailureKind::kWrongValues) || (c.is_blas() && c.blas_product() == nullptr)) return {};
  const std::string evidence =
      "Against a reference on the CPU, " + c.failure.reason.value_or("they are off") + ".";
  if (c.is_blas()) {
    return Cause{id::kCublasBug, kMedium, evidence,
                 "`cudnnspy sweep FILE` looks for a type that is right. Or try another cuBLAS."};
  }
  const Signs signs = known_defect(c, c.problem);
  return Cause{id::kCudnnBug, kMedium, evidence + signs.evidence,
               "`cudnnspy sweep FILE` finds an engine or a setting that is right. " +
                   advice::try_other_releases(c),
               signs.basis};
}

Finding known_silent_defect(const Case& c) {
  if (!c.is(FailureKind::kRequested) || !c.failure.status) return {};
  const Signs signs = known_defect(c, c.problem);
  if (signs.evidence.empty()) return {};
  return Cause{id::kCudnnBug, kLow, "The call succeeded." + signs.evidence,
               "`cudnnspy replay FILE --verify` checks its values. " + signs.way_out, signs.basis};
}

Finding sound_call_failed(const Case& c) {
  const bool crashed = c.is(FailureKind::kCrash) && c.is_cudnn() && c.involves_gpu();
  const bool failed = c.is_execution_failure() && c.has_category("EXECUTION_FAILED INTERNAL_ERROR");
  if (!(crashed || failed) || c.gpu == nullptr || c.problem.tensors().empty()) return {};
  auto [signs, fix, basis] = signs_of_a_defect(c, c.problem);
  const bool searched = std::ranges::any_of(c.recording.recent, [&](const std::string& line) {
    const LoggedCall earlier(line);
    const api::Function* search = earlier.function;
    return search != nullptr && search->stage == api::Stage::kSearch &&
           search->has(api::Function::kLaunches) &&
           search->problem_group == c.call->function->problem_group &&
           api::is_success(earlier.status);
  });
  if (searched) signs += " cuDNN's own search had just run this kind of call without error.";
  if (c.failure.recovered) signs += " Another candidate then ran the same problem.";
  const ops::Node& operation = c.operation();
  if (const auto beta = operation.betas.empty() ? 0 : operation.betas.front().real().value_or(0);
      beta != 0) {
    signs += fmt::format(" It adds to its output (beta = {}), which a search does not try.", beta);
    fix += advice::without_accumulating(c);
  }
  const std::string others = fix.empty() ? advice::try_other_settings(c) : "";
  return Cause{id::kCudnnBug, signs.empty() ? kLow : kMedium,
               "Its shapes and types look valid, and so does what is known of the machine." +
                   signs + c.reason_text(),
               fix + advice::without_cudnn(c) + others + advice::try_another_gpu(c), basis};
}

Finding no_algorithm_for_product(const Case& c) {
  if (c.blas_product() == nullptr ||
      !(c.is(FailureKind::kNoEngine) || c.has_category("NOT_SUPPORTED")))
    return {};
  return Cause{id::kUnsupportedGraph, kMedium,
               fmt::format("cuBLAS {} has no algorithm for this product, though no rule finds "
                           "fault with its sizes or types.",
                           c.environment.cublas.value_or("here")),
               "Pad its sizes to multiples of 16, or use half or float. `cudnnspy reduce FILE -o "
               "small.json` finds which size matters."};
}

Finding sound_product_failed(const Case& c) {
  const bool faulted = c.failure.blame == model::blame::kThisCall;
  const bool failed = c.is_execution_failure() && !c.has_category("NOT_INITIALIZED");
  if (c.blas_product() == nullptr || !(faulted || failed || c.is(FailureKind::kCrash))) return {};
  return Cause{id::kCublasBug, faulted || c.failure.recovered ? kMedium : kLow,
               fmt::format("Its arguments, the GPU and its memory all look sound.{}",
                           faulted               ? " The GPU was healthy just before it."
                           : c.failure.recovered ? " Another call then ran the same product."
                                                 : ""),
               "Try another type, sizes that are multiples of 16, or a newer cuBLAS. If it "
               "reproduces, send NVIDIA what `cudnnspy reduce FILE -o small.json` leaves."};
}

Finding nan_from_product(const Case& c) {
  if (c.blas_product() == nullptr || !c.is(FailureKind::kNan) || has_overflowed(c)) return {};
  return Cause{id::kCublasBug, kLow,
               "Its inputs were finite, and nothing shows an overflow that would explain NaN.",
               "Run this layer in float, or try another cuBLAS."};
}

}  // namespace

Rules last_resort_rules() {
  return {known_refusal,          no_engine_for_graph, refused_by_a_setter, usual_sign_of_a_fault,
          nan_from_finite_inputs, wrong_values,        known_silent_defect, sound_call_failed};
}

Rules blas_last_resort_rules() {
  return {no_algorithm_for_product, sound_product_failed, wrong_values, nan_from_product};
}

}  // namespace cudnnspy::explain
