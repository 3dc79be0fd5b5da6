// A graph's operations from one tensor to another of its shape: pointwise, softmax and band mask.
#pragma once

#include "tools/ops/node.hpp"

namespace cudnnspy::ops {

struct Pointwise : Node {
  static bool matches(const Node& node) {
    return node.is({spec::CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR,
                    spec::CUDNN_BACKEND_OPERATION_SOFTMAX_DESCRIPTOR,
                    spec::CUDNN_BACKEND_OPERATION_DIAGONAL_BAND_MASK_DESCRIPTOR});
  }

  static inline const Names kDy{spec::CUDNN_ATTR_OPERATION_POINTWISE_DYDESC};
  static inline const Names kDx{spec::CUDNN_ATTR_OPERATION_POINTWISE_DXDESC};
  static inline const Names kScaleOfX{spec::CUDNN_ATTR_OPERATION_POINTWISE_ALPHA1};
  static inline const Names kScaleOfB{spec::CUDNN_ATTR_OPERATION_POINTWISE_ALPHA2};
  static inline const Names kPrecision{spec::CUDNN_ATTR_POINTWISE_MATH_PREC};
  // Of an activation.
  static inline const Names kLowerClip{spec::CUDNN_ATTR_POINTWISE_RELU_LOWER_CLIP};
  static inline const Names kUpperClip{spec::CUDNN_ATTR_POINTWISE_RELU_UPPER_CLIP};
  static inline const Names kSlope{spec::CUDNN_ATTR_POINTWISE_RELU_LOWER_CLIP_SLOPE};
  static inline const Names kEluAlpha{spec::CUDNN_ATTR_POINTWISE_ELU_ALPHA};
  static inline const Names kSoftplusBeta{spec::CUDNN_ATTR_POINTWISE_SOFTPLUS_BETA};
  static inline const Names kSwishBeta{spec::CUDNN_ATTR_POINTWISE_SWISH_BETA, spec::swish_beta};
  // Of a softmax, also inside fused attention.
  static inline const Names kScores{spec::CUDNN_ATTR_OPERATION_SOFTMAX_XDESC};
  static inline const Names kProbabilities{spec::CUDNN_ATTR_OPERATION_SOFTMAX_YDESC};
  static inline const Names kSink{spec::CUDNN_ATTR_OPERATION_SOFTMAX_SINK_DESC};
  static inline const Names kStatistics{spec::CUDNN_ATTR_OPERATION_SOFTMAX_STATS_DESC};
  static inline const Names kMaximum{spec::CUDNN_ATTR_OPERATION_SOFTMAX_MAX_DESC};
  static inline const Names kSumOfExponentials{spec::CUDNN_ATTR_OPERATION_SOFTMAX_SUM_EXP_DESC};
  static inline const Names kInBaseTwo{spec::CUDNN_ATTR_OPERATION_SOFTMAX_STATS_LOG2};
  // Of a band mask.
  static inline const Names kFill{spec::CUDNN_ATTR_OPERATION_DIAGONAL_BAND_MASK_BDESC};
  static inline const Names kLeftBound{
      spec::CUDNN_ATTR_OPERATION_DIAGONAL_BAND_MASK_LEFT_BOUND_DESC};
  static inline const Names kRightShift{
      spec::CUDNN_ATTR_OPERATION_DIAGONAL_BAND_MASK_SHIFT_RIGHT_BOUND_DESC};
  static inline const Names kQueryLengths{
      spec::CUDNN_ATTR_OPERATION_DIAGONAL_BAND_MASK_SEQ_LEN_QDESC,
      spec::CUDNN_ATTR_OPERATION_DIAGONAL_BAND_MASK_CU_SEQ_LEN_QDESC};
  static inline const Names kKeyLengths{
      spec::CUDNN_ATTR_OPERATION_DIAGONAL_BAND_MASK_SEQ_LEN_KVDESC,
      spec::CUDNN_ATTR_OPERATION_DIAGONAL_BAND_MASK_CU_SEQ_LEN_KVDESC};

  bool is_softmax = is({spec::CUDNN_BACKEND_OPERATION_SOFTMAX_DESCRIPTOR});
  bool is_band_mask = is({spec::CUDNN_BACKEND_OPERATION_DIAGONAL_BAND_MASK_DESCRIPTOR});
  const Tensor* x =
      tensor({spec::CUDNN_ATTR_OPERATION_POINTWISE_XDESC, spec::CUDNN_ATTR_OPERATION_SOFTMAX_XDESC,
              spec::CUDNN_ATTR_OPERATION_DIAGONAL_BAND_MASK_XDESC});
  const Tensor* y =
      tensor({spec::CUDNN_ATTR_OPERATION_POINTWISE_YDESC, spec::CUDNN_ATTR_OPERATION_SOFTMAX_YDESC,
              spec::CUDNN_ATTR_OPERATION_DIAGONAL_BAND_MASK_YDESC});
  const Tensor* b = tensor({spec::CUDNN_ATTR_OPERATION_POINTWISE_BDESC});
  const Tensor* condition = tensor({spec::CUDNN_ATTR_OPERATION_POINTWISE_TDESC});
  Field axis = field({spec::CUDNN_ATTR_POINTWISE_AXIS});
  Field comparison = field({spec::CUDNN_ATTR_OPERATION_DIAGONAL_BAND_MASK_COMPARISON_MODE});

  explicit Pointwise(const Node& node) : Node(node) {
    mode = field({spec::CUDNN_ATTR_POINTWISE_MODE});
    add_data(
        {spec::CUDNN_ATTR_OPERATION_POINTWISE_XDESC, spec::CUDNN_ATTR_OPERATION_POINTWISE_YDESC,
         spec::CUDNN_ATTR_OPERATION_POINTWISE_DXDESC, spec::CUDNN_ATTR_OPERATION_POINTWISE_DYDESC});
    add_lengths(kQueryLengths, x, 2);
    add_lengths(kKeyLengths, x, 1);
    add_lengths(kLeftBound, x, 1, Steering::kBandWidth);
  }

  [[nodiscard]] bool masks() const {
    return is_band_mask || does(spec::CUDNN_POINTWISE_BINARY_SELECT);
  }
  [[nodiscard]] bool does(std::string_view which) const { return mode.text() == which; }
};

}  // namespace cudnnspy::ops
