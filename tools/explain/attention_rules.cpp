// Attention's limits, its masks, and the lengths and offsets that steer a kernel through memory.

#include "tools/explain/rules.hpp"

namespace cudnnspy::explain {
namespace {

// cuDNN cannot check what lies on the GPU, so bad numbers there show only when its kernel runs.
bool a_kernel_went_wrong(const Case& c) {
  if (c.failure.blame == model::blame::kUnseenWork) return false;
  return (c.failure.context_error && c.failure.context_error != "cudaErrorAssert") ||
         c.is_execution_failure() || c.is(FailureKind::kNan);
}

Finding bad_length(const Numbers& lengths, int64_t most) {
  for (size_t i = 0; i < lengths.size(); ++i) {
    if (lengths[i] < 0) {
      return Cause{id::kInvalidValue, kHigh,
                   fmt::format("Sequence {} has length {}, and cuDNN takes no length below 0.", i,
                               lengths[i]),
                   "Give unused sequences a length of 0, and repeat the last offset for them."};
    }
  }
  const auto longest = std::ranges::max_element(lengths);
  if (most <= 0 || longest == lengths.end() || *longest <= most) return {};
  return Cause{
      id::kInvalidValue, kHigh,
      fmt::format("Sequence {} has length {:L}, but cuDNN was told that the longest has {:L}.",
                  longest - lengths.begin(), *longest, most),
      fmt::format("Give {:L} or more as the longest length (often max_seqlen), in the backward "
                  "pass too.",
                  *longest)};
}

Finding bad_lengths(const Case& c) {
  if (!a_kernel_went_wrong(c)) return {};
  for (const auto& [call, problem] : c.problems) {
    // With a page table, the keys' tensor has the length of one page.
    const bool is_paged = problem.attention && problem.attention->is_paged;
    for (const ops::Operation& operation : problem.operations) {
      for (const auto& [tensor, kind, steps] : operation->steering) {
        const model::Buffer* buffer = ops::buffer_of(c.recording, c.objects, *call, *tensor);
        if (buffer == nullptr || kind == ops::Steering::kBandWidth) continue;
        Numbers lengths = buffer->contents.integers();
        for (int64_t& length : lengths) length = std::clamp<int64_t>(length, INT32_MIN, INT32_MAX);
        if (kind == ops::Steering::kRunningSums && !lengths.empty()) {
          for (size_t i = 0; i + 1 < lengths.size(); ++i) lengths[i] = lengths[i + 1] - lengths[i];
          lengths.pop_back();
        }
        if (Finding finding = bad_length(lengths, is_paged ? 0 : steps)) return finding;
      }
    }
  }
  // The legacy API's arrays, as of an RNN or CTC.
  for (const Operand& operand : c.operands) {
    if (operand.use.use != api::Use::kLengths || operand.use.uid) continue;
    if (Finding finding = bad_length(operand.buffer->contents.integers(), 0)) return finding;
  }
  return {};
}

Finding bad_offsets(const Case& c) {
  if (!a_kernel_went_wrong(c)) return {};
  for (const Operand& ragged : c.operands) {
    const model::Buffer* holder = buffer_named(c.recording, ragged.use.offsets);
    if (holder == nullptr) continue;
    const Numbers offsets = holder->contents.integers();
    for (size_t i = 0; i < offsets.size(); ++i) {
      if (offsets[i] >= (i > 0 ? offsets[i - 1] : 0)) continue;
      // cuDNN may never read the offset of a sequence that is empty.
      return Cause{id::kInvalidValue, kMedium,
                   fmt::format("Offset {} of the sequences in {} is {:L}, below {}.", i,
                               ragged.use.label, offsets[i], i > 0 ? "the one before it" : "0"),
                   "Make the offsets running sums of the lengths. Repeat the last one for unused "
                   "sequences, and use 64 bits if they overflow."};
    }
  }
  return {};
}

Finding whole_row_masked(const Case& c) {
  if (!c.is(FailureKind::kNan) || c.failure.masked_rows == 0) return {};
  return Cause{id::kInvalidValue, kMedium,
               fmt::format("In {:L} row{} of the attention mask every key is minus infinity, and a "
                           "softmax over nothing is NaN.",
                           c.failure.masked_rows, c.failure.masked_rows == 1 ? "" : "s"),
               "Let every query see at least one key, padding included, or mask with the type's "
               "lowest finite number."};
}

const ops::Attention* attention_with_queries(const Case& c) {
  const auto& attention = c.problem.attention;
  return attention && attention->form != ops::Attention::kLegacy && attention->q ? &*attention
                                                                                 : nullptr;
}

Finding too_many_for_attention(const Case& c) {
  const ops::Attention* attention = attention_with_queries(c);
  if (attention == nullptr || !(c.was_refused() || c.is_execution_failure())) return {};
  const Numbers& dims = attention->q->dims;
  if (std::max(dims[0], dims[1]) <= kMostAttentionBatch) return {};
  const char* what = dims[0] > kMostAttentionBatch ? "batch" : "number of heads";
  return second_hand(id::kSizeLimit,
                     fmt::format("The {} is {:L}, and cuDNN's attention takes at most {:L}", what,
                                 std::max(dims[0], dims[1]), kMostAttentionBatch),
                     fmt::format("Run it in pieces of {:L} or fewer. {}", kMostAttentionBatch,
                                 advice::without_cudnn(c)));
}

Finding unsupported_attention(const Case& c) {
  const ops::Attention* attention = attention_with_queries(c);
  if (attention == nullptr || !c.is_unsupported()) return {};
  const auto cause = [&](const char* which, const std::string& evidence, const std::string& fix,
                         unsigned basis = 0) {
    return second_hand(which, evidence, fix + advice::without_cudnn(c), basis);
  };
  if (c.capability && *c.capability < kOldestGpuForAttention) {
    return cause(id::kGpuTooOld,
                 fmt::format("{}, and cuDNN's attention needs {}", c.gpu_text(),
                             kOldestGpuForAttention.text()),
                 "Use a newer GPU. ", on::kGpu);
  }
  const Tensor& q = *attention->q;
  if (ops::is_among(q.data_type, {spec::CUDNN_DATA_FLOAT, spec::CUDNN_DATA_DOUBLE})) {
    return cause(id::kDataType,
                 fmt::format("The queries are {}, and cuDNN's attention takes 16 bits or 8",
                             type_text(q.data_type)),
                 "Convert the queries, keys and values to bfloat16 or half. ");
  }
  for (const auto* tensor : {&attention->q, &attention->k, &attention->v}) {
    if (!*tensor) continue;
    const int64_t size = (*tensor)->dims[3];
    if (size % kAttentionHeadMultiple != 0) {
      return cause(id::kUnsupportedGraph,
                   fmt::format("The head size is {}, and must be a multiple of {}", size,
                               kAttentionHeadMultiple),
                   "Pad the heads with zeros, and keep the scale. ");
    }
    if ((*tensor)->strides.size() == 4 && (*tensor)->strides[3] != 1) {
      return cause(id::kLayout,
                   fmt::format("The elements of a head are {} apart, and must be adjacent",
                               (*tensor)->strides[3]),
                   "Copy the queries, keys and values into packed tensors. ");
    }
  }
  if (!attention->is_backward || attention->head_size() <= kLargestOldAttentionHead || !c.cudnn ||
      *c.cudnn >= kFirstCudnnWithLargeHeads) {
    return {};
  }
  return cause(id::kUnsupportedGraph,
               fmt::format("This is cuDNN {}, and the backward pass with a head size of {}, above "
                           "{}, needs {}",
                           c.cudnn->text(), attention->head_size(), kLargestOldAttentionHead,
                           kFirstCudnnWithLargeHeads.text()),
               advice::install_cudnn(c, kFirstCudnnWithLargeHeads.text()), on::kCudnn);
}

}  // namespace

Rules attention_rules() {
  return {bad_lengths, bad_offsets, whole_row_masked, too_many_for_attention,
          unsupported_attention};
}

}  // namespace cudnnspy::explain
