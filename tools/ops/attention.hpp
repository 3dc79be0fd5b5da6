// softmax(scale Q Kᵀ + bias) V: as one operation of a graph, spelt out as products and pointwise
// steps, or on the legacy API. Its tensors are batch, head, step and width.
#pragma once

#include <set>

#include "tools/ops/matmul.hpp"
#include "tools/ops/pointwise.hpp"

namespace cudnnspy::ops {

struct Attention : Node {
  enum Form : uint8_t { kFused, kSpeltOut, kLegacy };

  static bool matches(const Node& node) {
    return node.takes({spec::attnDesc}) ||
           node.is({spec::CUDNN_BACKEND_OPERATION_SDPA_FWD_DESCRIPTOR,
                    spec::CUDNN_BACKEND_OPERATION_SDPA_BWD_DESCRIPTOR});
  }

  // Of the fused form.
  static inline const Names kOutput{spec::CUDNN_ATTR_OPERATION_SDPA_FWD_ODESC,
                                    spec::CUDNN_ATTR_OPERATION_SDPA_BWD_ODESC};
  static inline const Names kStatistics{spec::CUDNN_ATTR_OPERATION_SDPA_FWD_STATSDESC,
                                        spec::CUDNN_ATTR_OPERATION_SDPA_BWD_STATSDESC};
  static inline const Names kQueryLengths{spec::CUDNN_ATTR_OPERATION_SDPA_FWD_SEQ_LEN_QDESC,
                                          spec::CUDNN_ATTR_OPERATION_SDPA_BWD_SEQ_LEN_QDESC,
                                          spec::CUDNN_ATTR_OPERATION_SDPA_FWD_CU_SEQ_LEN_QDESC,
                                          spec::CUDNN_ATTR_OPERATION_SDPA_BWD_CU_SEQ_LEN_QDESC};
  static inline const Names kKeyLengths{spec::CUDNN_ATTR_OPERATION_SDPA_FWD_SEQ_LEN_KVDESC,
                                        spec::CUDNN_ATTR_OPERATION_SDPA_BWD_SEQ_LEN_KVDESC,
                                        spec::CUDNN_ATTR_OPERATION_SDPA_FWD_CU_SEQ_LEN_KVDESC,
                                        spec::CUDNN_ATTR_OPERATION_SDPA_BWD_CU_SEQ_LEN_KVDESC};
  static inline const Names kSubgraphInput{spec::CUDNN_ATTR_OPERATION_SDPA_FWD_SUBGRAPH_INPUT_UID,
                                           spec::CUDNN_ATTR_OPERATION_SDPA_BWD_SUBGRAPH_INPUT_UID};
  static inline const Names kSubgraphOutput{
      spec::CUDNN_ATTR_OPERATION_SDPA_FWD_SUBGRAPH_OUTPUT_UID,
      spec::CUDNN_ATTR_OPERATION_SDPA_BWD_SUBGRAPH_OUTPUT_UID};
  static inline const Names kDq{spec::CUDNN_ATTR_OPERATION_SDPA_BWD_DQDESC};
  static inline const Names kDk{spec::CUDNN_ATTR_OPERATION_SDPA_BWD_DKDESC};
  static inline const Names kDv{spec::CUDNN_ATTR_OPERATION_SDPA_BWD_DVDESC};

  Form form = is_legacy() ? kLegacy : kFused;
  bool is_backward =
      is({spec::CUDNN_BACKEND_OPERATION_SDPA_BWD_DESCRIPTOR}) || takes({spec::doDesc});
  std::optional<Tensor> q = stored(tensor(
      {spec::CUDNN_ATTR_OPERATION_SDPA_FWD_QDESC, spec::CUDNN_ATTR_OPERATION_SDPA_BWD_QDESC}));
  std::optional<Tensor> k = stored(tensor(
      {spec::CUDNN_ATTR_OPERATION_SDPA_FWD_KDESC, spec::CUDNN_ATTR_OPERATION_SDPA_BWD_KDESC}));
  std::optional<Tensor> v = stored(tensor(
      {spec::CUDNN_ATTR_OPERATION_SDPA_FWD_VDESC, spec::CUDNN_ATTR_OPERATION_SDPA_BWD_VDESC}));
  std::optional<Tensor> output_gradient =
      stored(tensor({spec::CUDNN_ATTR_OPERATION_SDPA_BWD_DODDESC}));
  std::optional<Tensor> bias;
  // The scale is the one value of this tensor if there is one, and otherwise the number.
  const Tensor* scale_tensor = tensor({spec::CUDNN_ATTR_OPERATION_SDPA_FWD_SCALEDESC,
                                       spec::CUDNN_ATTR_OPERATION_SDPA_BWD_SCALEDESC});
  double scale = field({spec::smScaler}).real().value_or(1);
  std::optional<double> dropout = field({spec::CUDNN_ATTR_OPERATION_SDPA_FWD_DROPOUT_PROBABILITY,
                                         spec::CUDNN_ATTR_OPERATION_SDPA_BWD_DROPOUT_PROBABILITY})
                                      .real();
  bool is_causal = false;
  bool keeps_statistics = tensor({spec::CUDNN_ATTR_OPERATION_SDPA_FWD_STATSDESC,
                                  spec::CUDNN_ATTR_OPERATION_SOFTMAX_STATS_DESC}) != nullptr;
  bool is_paged = tensor({spec::CUDNN_ATTR_OPERATION_SDPA_FWD_PAGE_TABLE_KDESC,
                          spec::CUDNN_ATTR_OPERATION_SDPA_FWD_PAGE_TABLE_VDESC}) != nullptr;
  bool has_block_mask = tensor({spec::CUDNN_ATTR_OPERATION_SDPA_FWD_BLOCK_MASK_DESC}) != nullptr;
  bool has_sink = tensor({spec::CUDNN_ATTR_OPERATION_SOFTMAX_SINK_DESC,
                          spec::CUDNN_ATTR_OPERATION_SDPA_BWD_SINK_DESC}) != nullptr;
  std::set<const model::Operation*> parts{&source()};  // The operations that the above account for.

  explicit Attention(const Node& node) : Node(node) {
    add_lengths(kQueryLengths, q ? &*q : nullptr, 2);
    // With a page table K holds pages, and a page's length is then a safe one.
    add_lengths(kKeyLengths, v ? &*v : nullptr, 2);
    // Its softmax is an operation of its own.
    for (const Tensor& each : source().tensors) {
      if (each.parameter.starts_with("CUDNN_ATTR_OPERATION_SOFTMAX_")) unwritten_.push_back(&each);
    }
    if (form != kLegacy || field({spec::nHeads}).integer() <= 0) return;
    q = heads(spec::qoMaxSeqLength, spec::qProjSize, spec::qSize);
    k = heads(spec::kvMaxSeqLength, spec::kProjSize, spec::kSize);
    v = heads(spec::kvMaxSeqLength, spec::vProjSize, spec::vSize);
    if (is_backward) output_gradient = heads(spec::qoMaxSeqLength, spec::vProjSize, spec::vSize);
  }

  [[nodiscard]] int64_t head_size() const {
    return std::max(q ? q->dims[3] : 0, output_gradient ? output_gradient->dims[3] : 0);
  }

  // A fused one's scale, bias and mask can be steps of a sub-graph.
  void read_subgraph(const std::vector<Pointwise>& steps) {
    follow_scores(steps, field(kSubgraphInput).integer());
    for (const Pointwise& step : steps) {
      if (step.is_softmax) parts.insert(&step.source());
    }
  }

  // Q Kᵀ leads to the softmax. Forward, a product of the scores with V follows; backward, dO Vᵀ is
  // the other product of two stored tensors.
  static std::optional<Attention> spelt_out(const std::vector<Node>& graph,
                                            std::vector<Matmul> products,
                                            const std::vector<Pointwise>& steps) {
    constexpr size_t kMostProducts = 8;
    const size_t count = products.size();
    std::erase_if(products, [](const Matmul& each) {
      return !stored(each.b) || each.a == nullptr || each.c == nullptr;
    });
    if (products.size() > kMostProducts) return {};
    for (const Matmul& first : products) {
      Attention found(first);
      if (!stored(first.a) || !found.follow_scores(steps, first.c->uid)) continue;
      found.form = kSpeltOut;
      found.q = *first.a;
      found.k = transposed(*first.b);
      for (const Matmul& other : products) {
        if (&other == &first || found.is_backward) continue;
        found.output_gradient = stored(other.a);
        found.is_backward = found.output_gradient.has_value();
        found.v = found.is_backward ? transposed(*other.b) : *other.b;
      }
      if (!found.v) continue;
      found.take_the_rest(graph, steps);
      return found;
    }
    // Of one that is too odd to follow, only Q is known. No other pattern has three products.
    const Matmul* first =
        first_if(products, [](const Matmul& each) { return stored(each.a).has_value(); });
    if (first == nullptr || count < (std::ranges::any_of(steps, ends_scores) ? 2 : 3)) return {};
    Attention found(*first);
    found.form = kSpeltOut;
    found.is_backward = count > 2;
    found.q = *first->a;
    return found;
  }

 private:
  static std::optional<Tensor> stored(const Tensor* which) {
    const bool is_stored =
        which != nullptr && !which->is_virtual && !which->by_value && which->dims.size() == 4;
    return is_stored ? std::optional(*which) : std::nullopt;
  }

  static bool ends_scores(const Pointwise& step) {
    return step.is_softmax || step.does(spec::CUDNN_POINTWISE_EXP);
  }

  static Tensor transposed(Tensor matrix) {
    std::swap(matrix.dims[2], matrix.dims[3]);
    if (matrix.strides.size() == 4) std::swap(matrix.strides[2], matrix.strides[3]);
    return matrix;
  }

  // After the legacy API's projections, at the largest sizes that its descriptor allows.
  [[nodiscard]] Tensor heads(const char* steps, const char* projected, const char* size) const {
    const auto number = [&](const char* name) { return field({name}).integer().value_or(0); };
    Tensor made{.data_type = field({spec::dataType}).text(),
                .dims = {number(spec::maxBatchSize), number(spec::nHeads), number(steps),
                         number(number(projected) > 0 ? projected : size)}};
    if (std::ranges::min(made.dims) > 0) made.bytes = 0;
    return made;
  }

  // Where the row's index is at least the column's.
  static bool is_causal_mask(const Pointwise& mask, const std::vector<Pointwise>& steps) {
    if (mask.is_band_mask)
      return mask.source().tensors.size() == 3 &&
             mask.comparison.text() == spec::CUDNN_POINTWISE_CMP_GE;
    const auto writer_of = [&](const Tensor* output, const char* its_mode) {
      return first_if(steps, [&](const Pointwise& step) {
        return output != nullptr && step.y != nullptr && step.y->uid == output->uid &&
               step.does(its_mode);
      });
    };
    const auto is_index = [&](const Tensor* operand, int64_t axis) {
      const Pointwise* index = writer_of(operand, spec::CUDNN_POINTWISE_GEN_INDEX);
      return index != nullptr && index->axis.integer() == axis;
    };
    const Pointwise* test = writer_of(mask.condition, spec::CUDNN_POINTWISE_CMP_GE);
    return mask.does(spec::CUDNN_POINTWISE_BINARY_SELECT) && test != nullptr &&
           is_index(test->x, 2) && is_index(test->b, 3);
  }

  // Takes in what is done to the scores, and gives whether they end in a softmax.
  bool follow_scores(const std::vector<Pointwise>& steps, std::optional<int64_t> uid) {
    bool is_scaled = false;
    constexpr int kMostSteps = 64;  // Real graphs have a dozen, but a file's can have a cycle.
    for (int turn = 0; turn < kMostSteps && uid; ++turn) {
      const Pointwise* step = first_if(steps, [&](const Pointwise& each) {
        return each.x != nullptr && each.x->uid == uid &&
               !each.does(spec::CUDNN_POINTWISE_GEN_INDEX);
      });
      if (step == nullptr) return false;
      if (ends_scores(*step)) return true;
      uid = step->y != nullptr ? step->y->uid : std::nullopt;
      if (is_causal_mask(*step, steps)) {
        is_causal = true;
      } else if (step->does(spec::CUDNN_POINTWISE_MUL) && step->b != nullptr && step->b->by_value &&
                 !is_scaled) {
        is_scaled = true;
        scale_tensor = step->b;
      } else if (step->does(spec::CUDNN_POINTWISE_ADD) && stored(step->b) && !bias) {
        bias = *step->b;
      } else if (!step->does(spec::CUDNN_POINTWISE_SUB)) {
        continue;
      }
      parts.insert(&step->source());
    }
    return false;
  }

  // All of a spelt-out graph belongs to it, but for masks that it did not understand.
  void take_the_rest(const std::vector<Node>& graph, const std::vector<Pointwise>& steps) {
    const auto understood = parts;
    for (const Node& node : graph) {
      parts.insert(&node.source());
      // The mask's probability is that of keeping an element.
      if (const auto kept = node.field({spec::CUDNN_ATTR_RNG_BERNOULLI_DIST_PROBABILITY}).real())
        dropout = 1 - *kept;
    }
    for (const Pointwise& step : steps) {
      keeps_statistics |= stored(step.y) && step.y->dims[3] == 1;
      if (step.masks() && !understood.contains(&step.source())) parts.erase(&step.source());
    }
  }
};

}  // namespace cudnnspy::ops
