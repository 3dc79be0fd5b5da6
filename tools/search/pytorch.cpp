#include "tools/search/pytorch.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tools/export/export.hpp"
#include "tools/transform/changes.hpp"
#include "tools/transform/tensors.hpp"

namespace cudnnspy::search {
namespace {

namespace change = transform::change;

// PyTorch pads a layer of fewer dimensions with axes of 1, and has no channels-last form of those.
const char* channels_last_format(const model::Recording& recording) {
  for (const auto& [name, tensor] : transform::tensors_in(recording)) {
    const ops::Numbers dims = integers(tensor.dims);
    if (dims.size() < 4 || dims.size() > 5 || std::count(dims.begin() + 2, dims.end(), 1) > 0)
      continue;
    return dims.size() == 4 ? "channels_last" : "channels_last_3d";
  }
  return nullptr;
}

}  // namespace

model::MaybeText pytorch_setting(const Trial& trial, const model::Recording& recording) {
  const ops::Problem problem = ops::decode_all(recording);
  const bool is_blas = transform::ends_in_blas(recording);
  const bool convolves = problem.first<ops::Convolution>() != nullptr;
  const bool normalises =
      !is_blas && !convolves &&
      std::ranges::count(problem.all<ops::Norm>(), true, &ops::Norm::is_oldest_api) > 0;
  if (!is_blas && !convolves && !normalises && problem.first<ops::Rnn>() == nullptr) return {};
  if (trial.change == change::kAlignment) return "x = x.clone()";
  if (trial.change == change::kMathMode &&
      transform::data_type_of(recording) == "CUDNN_DATA_FLOAT" &&
      (trial.to == kNoTensorCores || trial.to == "CUDNN_FMA_MATH")) {
    return "torch.backends.cudnn.allow_tf32 = False";
  }
  if (trial.change == change::kLayout && !is_blas && (convolves || normalises)) {
    const char* format = trial.to == transform::kChannelsLast ? channels_last_format(recording)
                                                              : "contiguous_format";
    if (format == nullptr) return {};
    return fmt::format(
        "y = layer.to(memory_format=torch.{0})(x.contiguous(memory_format=torch.{0}))", format);
  }
  if (trial.change != change::kDataType) return {};
  const char* type = exporter::torch_type(trial.to);
  // Autocast leaves batch norm alone, and its parameters stay in float.
  if (normalises) return fmt::format("y = layer(x.to({}))", type);
  return fmt::format("with torch.autocast(\"cuda\", enabled=False): y = layer.to({0})(x.to({0}))",
                     type);
}

const char* pytorch_without_cudnn(const model::Recording& recording) {
  const ops::Problem problem = ops::decode_all(recording);
  return problem.attention && problem.first<ops::Convolution>() == nullptr
             ? "torch.backends.cuda.enable_cudnn_sdp(False)"
             : "torch.backends.cudnn.enabled = False";
}

}  // namespace cudnnspy::search
