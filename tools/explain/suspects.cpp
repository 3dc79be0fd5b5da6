#include "tools/explain/suspects.hpp"

#include <functional>

#include "core/model/json.hpp"
#include "core/model/to_value.hpp"
#include "tools/explain/case.hpp"

namespace cudnnspy::explain {
namespace {

constexpr size_t kLongestName = 60;

// PyTorch runs most operations through a few templates, whose arguments say which one it is.
constexpr std::string_view kLoops =
    "elementwise_kernel vectorized_elementwise_kernel unrolled_elementwise_kernel "
    "vectorized_templated_elementwise_kernel elementwise_kernel_with_index reduce_kernel "
    "distribution_elementwise_grid_stride_kernel multi_tensor_apply_kernel";
constexpr std::string_view kSaysNothing =
    "gpu_kernel gpu_kernel_impl gpu_kernel_impl_nocast BinaryFunctor AUnaryFunctor BUnaryFunctor "
    "ReduceOp func_wrapper_t TensorListMetadata TensorIterator TensorIteratorBase Half BFloat16 "
    "complex array Array void bool char short int long float double signed unsigned const true "
    "false anonymous namespace lambda operator enable_if type";

// By parts of the short name, in lower case and without underscores. The first that fits counts.
struct KernelKind {
  std::string_view parts;
  const char* what;
  const char* advice;
  bool uses_indexes;
};
constexpr KernelKind kKernelKinds[] = {
    {"nllloss multimargin multilabelmargin", "is a loss that checks its labels",
     "Make each label there at least 0 and less than the number of classes, or else the loss's "
     "ignore_index.",
     true},
    {"binarycrossentropy", "checks that its inputs and targets are from 0 to 1",
     "Give that loss probabilities with no NaN, or give logits to BCEWithLogitsLoss.", false},
    {"multinomial", "checks that its probabilities are valid",
     "Look for NaN, infinity or negative values in the probabilities there.", false},
    {"assert", "is an assertion",
     "Its message, earlier in the output, says which of the values there are invalid.", false},
    {"index gather scatter embedding takekernel putkernel unpool", "looks up memory by index",
     "Make each index there at least 0 and less than the size that it indexes, such as an "
     "embedding's number of rows.",
     true},
};

// The last part of each qualified name. One that was too long to demangle has lengths for marks.
std::vector<std::string_view> identifiers(std::string_view name) {
  const bool is_mangled = name.starts_with("_Z");
  const auto has_digit = [&](size_t at) { return at < name.size() && is_digit(name[at]); };
  std::vector<std::string_view> found;
  for (size_t at = 0; at < name.size();) {
    size_t length = 0;
    if (is_mangled) {
      for (; has_digit(at) && length < name.size(); ++at) length = length * 10 + (name[at] - '0');
      length = std::min(length, name.size() - at);
    } else {
      length = first_word(name.substr(at)).size();
    }
    const size_t end = at + length;
    const bool is_scope = is_mangled ? has_digit(end) : name.substr(end).starts_with("::");
    if (length > 2 && !has_digit(at) && !is_scope) found.push_back(name.substr(at, length));
    at = length > 0 ? end : at + 1;
  }
  return found;
}

struct KernelName {
  std::string text;
  bool is_loop = false;
};

KernelName name_of_kernel(const model::Suspect& suspect) {
  if (!suspect.kernel) return {std::string(LoggedCall(suspect.call).name.substr(0, kLongestName))};
  KernelName name{suspect.kernel->substr(0, kLongestName)};
  for (const std::string_view word : identifiers(*suspect.kernel)) {
    if (is_listed(word, kSaysNothing)) continue;
    name.text = word.substr(0, kLongestName);
    if (!is_listed(word, kLoops)) break;
    name.is_loop = true;
  }
  return name;
}

const KernelKind* kind_of(std::string name) {
  std::erase(name, '_');
  name = lowered(name);
  if (contains(name, "withindex")) return nullptr;
  return first_if(kKernelKinds, [&](const KernelKind& kind) {
    return std::ranges::any_of(parts_of(kind.parts, " "), std::bind_front(contains, name));
  });
}

// Such as an extension's, which far fewer people have run than a framework's or NVIDIA's.
bool is_custom(const model::Suspect& suspect) {
  constexpr const char* kWellKnown[] = {"libtorch",  "libcaffe2", "libcu",         "libnccl",
                                        "libtriton", "libmxnet",  "libtensorflow", "xla_",
                                        "libonnx",   "libphi",    "cuda_utils"};
  return suspect.library && !suspect.kernel.value_or("").starts_with("triton_") &&
         std::ranges::none_of(
             kWellKnown, [&](const char* start) { return suspect.library->starts_with(start); });
}

}  // namespace

RankedSuspect judge_suspect(const model::Suspect& suspect, std::string_view error) {
  const KernelName name = name_of_kernel(suspect);
  const KernelKind* kind = suspect.kernel ? kind_of(name.text) : nullptr;
  const bool is_assert = error == "cudaErrorAssert";
  const bool is_address = is_listed(error,
                                    "cudaErrorIllegalAddress cudaErrorMisalignedAddress "
                                    "cudaErrorInvalidAddressSpace cudaErrorLaunchFailure");
  const api::Function* function = LoggedCall(suspect.call).function;
  const bool is_nvidias = function != nullptr && function->has(api::Function::kComputes);
  RankedSuspect ranked{.name = name.text, .library = suspect.library, .place = suspect.place};
  if (kind != nullptr && (is_assert || (is_address && kind->uses_indexes))) {
    ranked.reason = kind->what;
    ranked.advice = kind->advice;
  } else if (is_address && is_custom(suspect)) {
    ranked.reason = "is neither NVIDIA's nor a framework's";
  } else if (name.is_loop || (is_assert && is_nvidias)) {
    ranked.likelihood = Likelihood::kUnlikely;
  }
  if (ranked.reason) ranked.likelihood = Likelihood::kLikely;
  return ranked;
}

bool is_copy(const model::Suspect& suspect) {
  return suspect.call.starts_with("cudaMem") || suspect.call.starts_with("cuMem");
}

std::vector<RankedSuspect> rank_suspects(const model::Recording& recording) {
  const model::MaybeText& error = recording.failure.context_error;
  if (!error || recording.failure.blame || api::status_has(*error, api::Enumerator::kHardware))
    return {};
  std::vector<RankedSuspect> ranked;
  std::map<std::string, size_t> seen;
  for (const model::Suspect& suspect : recording.suspects) {
    if (is_copy(suspect)) continue;
    RankedSuspect one = judge_suspect(suspect, *error);
    const auto [entry, is_new] =
        seen.try_emplace(model::json_document(model::to_value(one)), ranked.size());
    if (is_new) {
      ranked.push_back(std::move(one));
    } else {
      ++ranked[entry->second].launches;
    }
  }
  std::ranges::stable_sort(ranked, {}, &RankedSuspect::likelihood);
  return ranked;
}

}  // namespace cudnnspy::explain
