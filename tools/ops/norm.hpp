// Batch normalisation on both legacy APIs, and every normalisation of the backend API.
#pragma once

#include "tools/ops/node.hpp"

namespace cudnnspy::ops {

struct Norm : Node {
  static bool matches(const Node& node) {
    return node.takes({spec::bnOps, spec::normOps, spec::bnScaleBiasMeanVarDesc,
                       spec::dBnScaleBiasDesc}) ||
           node.is({spec::CUDNN_BACKEND_OPERATION_NORM_FORWARD_DESCRIPTOR,
                    spec::CUDNN_BACKEND_OPERATION_NORM_BACKWARD_DESCRIPTOR});
  }

  // Each role's buffer in a legacy call, or its tensor in a graph.
  static inline const Names kX{spec::x, spec::xData, spec::CUDNN_ATTR_OPERATION_NORM_FWD_XDESC,
                               spec::CUDNN_ATTR_OPERATION_NORM_BWD_XDESC};
  static inline const Names kY{spec::y, spec::yData, spec::CUDNN_ATTR_OPERATION_NORM_FWD_YDESC};
  static inline const Names kAddend{spec::z, spec::zData};
  static inline const Names kScale{spec::bnScale,
                                   spec::bnScaleData,
                                   spec::normScale,
                                   spec::normScaleData,
                                   spec::CUDNN_ATTR_OPERATION_NORM_FWD_SCALE_DESC,
                                   spec::CUDNN_ATTR_OPERATION_NORM_BWD_SCALE_DESC};
  static inline const Names kBias{spec::bnBias, spec::normBias,
                                  spec::CUDNN_ATTR_OPERATION_NORM_FWD_BIAS_DESC};
  static inline const Names kMean{spec::estimatedMean, spec::resultSaveMean, spec::savedMean,
                                  spec::CUDNN_ATTR_OPERATION_NORM_FWD_MEAN_DESC,
                                  spec::CUDNN_ATTR_OPERATION_NORM_BWD_MEAN_DESC};
  static inline const Names kVariance{spec::estimatedVariance};
  static inline const Names kInverseDeviation{
      spec::resultSaveInvVariance, spec::savedInvVariance,
      spec::CUDNN_ATTR_OPERATION_NORM_FWD_INV_VARIANCE_DESC,
      spec::CUDNN_ATTR_OPERATION_NORM_BWD_INV_VARIANCE_DESC};
  static inline const Names kOldMean{spec::resultRunningMean,
                                     spec::CUDNN_ATTR_OPERATION_NORM_FWD_INPUT_RUNNING_MEAN_DESC};
  static inline const Names kNewMean{spec::resultRunningMean,
                                     spec::CUDNN_ATTR_OPERATION_NORM_FWD_OUTPUT_RUNNING_MEAN_DESC};
  static inline const Names kOldVariance{
      spec::resultRunningVariance, spec::CUDNN_ATTR_OPERATION_NORM_FWD_INPUT_RUNNING_VAR_DESC};
  static inline const Names kNewVariance{
      spec::resultRunningVariance, spec::CUDNN_ATTR_OPERATION_NORM_FWD_OUTPUT_RUNNING_VAR_DESC};
  static inline const Names kDy{spec::dy, spec::dyData, spec::CUDNN_ATTR_OPERATION_NORM_BWD_DYDESC};
  static inline const Names kDx{spec::dx, spec::dxData, spec::CUDNN_ATTR_OPERATION_NORM_BWD_DXDESC};
  static inline const Names kDscale{spec::dBnScaleResult, spec::dBnScaleData, spec::dNormScaleData,
                                    spec::CUDNN_ATTR_OPERATION_NORM_BWD_DSCALE_DESC};
  static inline const Names kDbias{spec::dBnBiasResult, spec::dBnBiasData, spec::dNormBiasData,
                                   spec::CUDNN_ATTR_OPERATION_NORM_BWD_DBIAS_DESC};
  static inline const Names kPeers{spec::CUDNN_ATTR_OPERATION_NORM_FWD_PEER_STAT_DESCS,
                                   spec::CUDNN_ATTR_OPERATION_NORM_BWD_PEER_STAT_DESCS};

  const Tensor* x = tensor({spec::xDesc, spec::CUDNN_ATTR_OPERATION_NORM_FWD_XDESC,
                            spec::CUDNN_ATTR_OPERATION_NORM_BWD_XDESC});
  const Tensor* dy = tensor({spec::dyDesc, spec::CUDNN_ATTR_OPERATION_NORM_BWD_DYDESC});
  // Whether it is one of the cudnnBatchNormalization functions, and their scale, bias and
  // statistics.
  bool is_oldest_api = is_legacy() && !takes({spec::normOps});
  const Tensor* scale = tensor({spec::bnScaleBiasMeanVarDesc, spec::dBnScaleBiasDesc});
  bool is_inference =
      is({spec::cudnnBatchNormalizationForwardInference,
          spec::cudnnNormalizationForwardInference}) ||
      field({spec::CUDNN_ATTR_OPERATION_NORM_FWD_PHASE}).text() == spec::CUDNN_NORM_FWD_INFERENCE;
  Field fused = field({spec::bnOps, spec::normOps});
  // The backend API takes these two as tensors.
  Field momentum = field({spec::exponentialAverageFactor});
  Field epsilon = field({spec::epsilon});
  const Tensor* momentum_tensor = tensor({spec::CUDNN_ATTR_OPERATION_NORM_FWD_EXP_AVG_FACTOR_DESC});
  const Tensor* epsilon_tensor = tensor({spec::CUDNN_ATTR_OPERATION_NORM_FWD_EPSILON_DESC,
                                         spec::CUDNN_ATTR_OPERATION_NORM_BWD_EPSILON_DESC});

  explicit Norm(const Node& node) : Node(node) {
    mode = field({spec::mode, spec::CUDNN_ATTR_OPERATION_NORM_FWD_MODE,
                  spec::CUDNN_ATTR_OPERATION_NORM_BWD_MODE});
    const bool is_spatial = is_among(
        mode.text(), {spec::CUDNN_BATCHNORM_SPATIAL, spec::CUDNN_BATCHNORM_SPATIAL_PERSISTENT});
    if (is_spatial) algorithm = mode;
    add_data({spec::xDesc, spec::yDesc, spec::dxDesc, spec::dyDesc,
              spec::CUDNN_ATTR_OPERATION_NORM_FWD_XDESC, spec::CUDNN_ATTR_OPERATION_NORM_FWD_YDESC,
              spec::CUDNN_ATTR_OPERATION_NORM_BWD_XDESC, spec::CUDNN_ATTR_OPERATION_NORM_BWD_DXDESC,
              spec::CUDNN_ATTR_OPERATION_NORM_BWD_DYDESC});
    // A backward pass needs the output only for a fused activation.
    if (takes({spec::dyDesc})) std::erase(required, spec::yDesc);
    add_agreement({spec::xDesc}, {spec::yDesc, spec::dxDesc, spec::dyDesc});
    add_agreement({spec::xDesc},
                  {spec::bnScaleBiasMeanVarDesc, spec::dBnScaleBiasDesc, spec::normScaleBiasDesc},
                  true);
    add_range({spec::epsilon}, 0);
    for (const Tensor& each : source().tensors) {
      if (is_inference && is_batch_norm() && !is_among(each.parameter, kY))
        unwritten_.push_back(&each);
    }
    // PyTorch's conditions for using cuDNN's batch norm.
    if (is_legacy() && (is_inference || is_spatial))
      size_limits.push_back({x, 0, "batch", is_inference ? 65'535 : 880'801});
  }

  [[nodiscard]] bool is_batch_norm() const {
    return is_legacy() || mode.text() == spec::CUDNN_BATCH_NORM;
  }
  static bool is_per_activation(std::string_view a_mode) {
    return is_among(a_mode,
                    {spec::CUDNN_BATCHNORM_PER_ACTIVATION, spec::CUDNN_NORM_PER_ACTIVATION});
  }
  [[nodiscard]] const char* parameter_type() const {
    return x->data_type == spec::CUDNN_DATA_DOUBLE ? spec::CUDNN_DATA_DOUBLE
                                                   : spec::CUDNN_DATA_FLOAT;
  }
  // Its scale, bias and statistics, which stay in float whatever the data's type.
  [[nodiscard]] bool is_parameter(const Tensor& which) const {
    return std::ranges::count(data, &which) == 0 &&
           !is_among(which.parameter, {spec::zDesc, spec::dzDesc});
  }
};

}  // namespace cudnnspy::ops
