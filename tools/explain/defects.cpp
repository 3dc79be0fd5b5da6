// Faults that are known in particular releases of cuDNN.

#include <cstdlib>

#include "tools/explain/rules.hpp"

namespace cudnnspy::explain {
namespace {

using ops::Problem;

enum Symptom : uint8_t { kRefusal = 1, kFault = 2, kWrongValues = 4, kMisbehaviour = 6 };

struct Defect {
  const char* first;
  const char* last;   // Without a third number, it covers every patch. Null if there is no end.
  const char* fixed;  // Null if no source says when.
  Symptom symptom;
  const char* what;  // Follows "is known to".
  bool (*fits)(const Case&, const Problem&);
};

const Tensor* largest_tensor(const ops::Problem& problem) {
  const Tensor* largest = nullptr;
  for (const Tensor* tensor : problem.tensors()) {
    if (!tensor->is_virtual && (largest == nullptr || tensor->bytes > largest->bytes))
      largest = tensor;
  }
  return largest;
}

bool is_large_3d(const Problem& problem, uint64_t bytes, ops::Names types = {}) {
  const auto* conv = problem.first<ops::Convolution>();
  return conv != nullptr && conv->has_operands() && conv->spatial_rank() == 3 &&
         largest_tensor(problem) != nullptr && largest_tensor(problem)->bytes >= bytes &&
         (types.size() == 0 || ops::is_among(conv->x->data_type, types));
}

bool is_call(const Problem& problem, std::string_view start) {
  return problem.operations.front()->source().kind.starts_with(start);
}

bool has_mode(const Problem& problem, std::string_view part) {
  return std::ranges::any_of(problem.operations, [&](const ops::Operation& each) {
    return contains(each->mode.text(), part);
  });
}

bool is_steered(const Problem& problem, ops::Steering::Kind kind) {
  return std::ranges::any_of(problem.operations, [&](const ops::Operation& each) {
    return std::ranges::count(each->steering, kind, &ops::Steering::kind) > 0;
  });
}

bool ran_in_a_graph(const Case& c) {
  return std::ranges::any_of(c.recording.suspects,
                             [](const model::Suspect& each) { return !each.captured.empty(); });
}

// 0 unless it is attention, with keys that are known.
int64_t keys(const Problem& p) {
  return p.attention && p.attention->k ? p.attention->k->dims[2] : 0;
}

// [X] is NVIDIA's release notes for cuDNN X. Where they do not say when a fault began or ended, its
// row has only that release. [frontend X] is the notes of cudnn-frontend X, or with no X its
// checks.
constexpr Defect kDefects[] = {
    // github.com/pytorch/pytorch/issues/17930, where an output just short of 4 GiB still works.
    {"7.0", "7.5", "7.6", kFault, "reach an illegal address in 3-D convolutions this large",
     [](const Case&, const Problem& p) { return is_large_3d(p, uint64_t{1} << 32); }},
    // [7.6.5]
    {"7.0", "7.6.4", "7.6.5", kWrongValues,
     "leave a kernel of a bidirectional RNN's backward pass out of step with the stream",
     [](const Case&, const Problem& p) {
       return is_call(p, spec::cudnnRNNBackwardData) && p.first<ops::Rnn>() != nullptr &&
              p.first<ops::Rnn>()->is_bidirectional;
     }},
    // [7.6.0]. The size is a guess.
    {"7.6.0", "7.6.0", nullptr, kRefusal, "refuse algorithm 0 for the gradient of a large input",
     [](const Case&, const Problem& p) {
       return p.operations.front()->algorithm.text() == spec::CUDNN_CONVOLUTION_BWD_DATA_ALGO_0 &&
              largest_tensor(p) != nullptr && largest_tensor(p)->bytes >= uint64_t{1} << 30;
     }},
    // [7.6.4]
    {"7.6.3", "7.6.3", "7.6.4", kWrongValues,
     "give wrong values from a fused convolution whose z is not its y",
     [](const Case&, const Problem& p) {
       const auto* convolution = p.first<ops::Convolution>();
       return convolution != nullptr && convolution->adds_another_buffer();
     }},
    // [7.6.4]
    {"7.6.4", "7.6.4", nullptr, kFault, "fail in a convolution that is part of a CUDA graph",
     [](const Case& c, const Problem& p) {
       return is_call(p, spec::cudnnConvolutionForward) && ran_in_a_graph(c);
     }},
    // [8.2.4]
    {"8.2.4", "8.2.4", nullptr, kRefusal, "refuse some shapes that cudnnAddTensor documents",
     [](const Case&, const Problem& p) { return is_call(p, spec::cudnnAddTensor); }},
    // [8.2.4]
    {"8.2.4", "8.2.4", nullptr, kWrongValues,
     "give NaN from average pooling into a larger output than it suggests",
     [](const Case&, const Problem& p) { return has_mode(p, "POOLING_AVERAGE"); }},
    // [9.18.1]. PyTorch avoids it in every release.
    {"8.9", nullptr, nullptr, kRefusal, "lack attention's backward pass for a single key",
     [](const Case&, const Problem& p) { return keys(p) == 1 && p.attention->is_backward; }},
    // [frontend 1.16.0]
    {"9.0", "9.15.0", "9.15.1", kFault,
     "reach an illegal address in attention's backward pass, inside a CUDA graph, when the keys "
     "are no multiple of 128",
     [](const Case& c, const Problem& p) {
       return keys(p) % 128 != 0 && p.attention->is_backward && ran_in_a_graph(c) &&
              !is_steered(p, ops::Steering::kLengths);
     }},
    // github.com/pytorch/pytorch/issues/163539 and /163581. The size is a guess.
    {"9.8", "9.10", "9.13", kWrongValues, "give wrong values for 3-D convolutions this large",
     [](const Case&, const Problem& p) {
       return is_large_3d(p, uint64_t{1} << 31, {spec::CUDNN_DATA_HALF, spec::CUDNN_DATA_BFLOAT16});
     }},
    // [9.9.0]
    {"9.9.0", "9.9.0", nullptr, kRefusal, "refuse adaptive layer norm",
     [](const Case&, const Problem& p) { return has_mode(p, "ADA_LAYER_NORM"); }},
    // [frontend]
    {"9.10.0", "9.10.1", "9.10.2", kMisbehaviour, "have faults in attention",
     [](const Case&, const Problem& p) { return p.attention.has_value(); }},
    // [frontend 1.14.1]
    {"9.11", "9.12", "9.13", kMisbehaviour,
     "have a fault in attention's backward pass for some large heads on Hopper",
     [](const Case& c, const Problem& p) {
       return p.attention && p.attention->is_backward && p.attention->head_size() > 128 &&
              c.capability == Version{9, 0};
     }},
    // [frontend]
    {"9.14.0", "9.14.0", "9.14.1", kMisbehaviour,
     "have a fault in attention with a sliding window, no causal mask and over 1,024 keys",
     [](const Case&, const Problem& p) {
       return keys(p) > 1024 && !p.attention->is_causal && is_steered(p, ops::Steering::kBandWidth);
     }},
    // [9.18.1]
    {"9.18.1", "9.18.1", nullptr, kWrongValues,
     "have a fault in attention with one query, a causal mask and fewer key heads than query heads",
     [](const Case&, const Problem& p) {
       return keys(p) > 0 && p.attention->q && p.attention->q->dims[2] == 1 &&
              p.attention->is_causal && p.attention->q->dims[1] != p.attention->k->dims[1];
     }},
    // [9.23.2], as told in github.com/NVIDIA/TransformerEngine/pull/3173.
    {"9.23.0", "9.23.1", "9.23.2", kWrongValues, "give NaN or infinity from attention in MXFP8",
     [](const Case&, const Problem& p) {
       return p.attention &&
              std::ranges::count(p.tensors(), spec::CUDNN_DATA_FP8_E8M0, &Tensor::data_type) > 0;
     }},
};

std::pair<MaybeVersion, int64_t> release_of_text(const std::string& text, int64_t any_patch) {
  const size_t dot = text.find('.', text.find('.') + 1);
  return {Version::parse(text),
          dot != std::string::npos ? std::strtoll(&text[dot + 1], nullptr, 10) : any_patch};
}

// Where the file gives no patch, every patch must have it.
bool is_affected(const std::string& version, const Defect& defect) {
  return contains(version, ".") &&
         release_of_text(version, 0) >= release_of_text(defect.first, 0) &&
         (defect.last == nullptr ||
          release_of_text(version, INT32_MAX) <= release_of_text(defect.last, INT32_MAX));
}

}  // namespace

Signs known_defect(const Case& c, const ops::Problem& problem) {
  const bool ran =
      c.is(FailureKind::kNan) || c.is(FailureKind::kRequested) || c.is(FailureKind::kWrongValues);
  const Symptom symptom = ran                                           ? kWrongValues
                          : c.was_refused() && !c.failure.context_error ? kRefusal
                                                                        : kFault;
  const std::string version = c.environment.cudnn.version.value_or("");
  for (const Defect& defect : kDefects) {
    if ((defect.symptom & symptom) == 0 || !is_affected(version, defect) ||
        problem.operations.empty() || !defect.fits(c, problem)) {
      continue;
    }
    const bool is_range = defect.last != nullptr && std::string_view(defect.first) != defect.last;
    return {fmt::format(" cuDNN {} is known to {}.",
                        is_range ? fmt::format("{} to {}", defect.first, defect.last) : version,
                        defect.what),
            defect.fixed != nullptr ? advice::install_cudnn(c, defect.fixed) : "", on::kCudnn};
  }
  return {};
}

Signs signs_of_a_defect(const Case& c, const ops::Problem& problem) {
  Signs signs = known_defect(c, problem);
  const Tensor* largest = largest_tensor(problem);
  if (largest == nullptr || largest->bytes <= kLargestSpan) return signs;
  signs.evidence +=
      fmt::format(" {} {} takes {}, more than a 32-bit offset reaches.", largest->name,
                  dims_text(largest->dims), model::bytes_text(largest->bytes.value_or(0)));
  signs.way_out += "Use a smaller batch, so that each tensor is under 2 GiB. ";
  return signs;
}

}  // namespace cudnnspy::explain
