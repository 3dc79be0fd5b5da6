#include "tools/search/pytorch.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/api/data_type.hpp"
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

std::string in_type(const std::string& name) {
  const int32_t type = api::find_data_type(name)->value;
  return type == api::CUDNN_DATA_FLOAT  ? "float32"
         : type == api::CUDNN_DATA_HALF ? "float16"
                                        : "bfloat16";
}

std::string layer_in_type(const std::string& name) {
  return fmt::format(
      "with torch.autocast(\"cuda\", enabled=False): y = layer.to(torch.{0})(x.to(torch.{0}))",
      in_type(name));
}

model::MaybeText product_setting(const Trial& trial) {
  if (trial.change == change::kAlignment) return "x = x.clone()";
  if (trial.change == change::kDataType) return layer_in_type(trial.to);
  return {};
}

}  // namespace

model::MaybeText pytorch_setting(const Trial& trial, const model::Recording& recording) {
  const ops::Problem problem = ops::decode_all(recording);
  if (api::is_blas(recording.calls.back().function->library)) return product_setting(trial);
  const bool convolves = problem.first<ops::Convolution>() != nullptr;
  const bool normalises = !convolves && std::ranges::count(problem.all<ops::Norm>(), true,
                                                           &ops::Norm::is_oldest_api) > 0;
  if (!convolves && !normalises && problem.first<ops::Rnn>() == nullptr) return {};
  if (trial.change == change::kAlignment) return "x = x.clone()";
  if (trial.change == change::kMathMode &&
      transform::data_type_of(recording) == "CUDNN_DATA_FLOAT" &&
      (trial.to == kNoTensorCores || trial.to == "CUDNN_FMA_MATH")) {
    return "torch.backends.cudnn.allow_tf32 = False";
  }
  if (trial.change == change::kLayout && (convolves || normalises)) {
    const char* format = trial.to == transform::kChannelsLast ? channels_last_format(recording)
                                                              : "contiguous_format";
    if (format == nullptr) return {};
    return fmt::format(
        "y = layer.to(memory_format=torch.{0})(x.contiguous(memory_format=torch.{0}))", format);
  }
  if (trial.change != change::kDataType) return {};
  // Autocast leaves batch norm alone, and its parameters stay in float.
  if (normalises) return fmt::format("y = layer(x.to(torch.{}))", in_type(trial.to));
  return layer_in_type(trial.to);
}

const char* pytorch_without_cudnn(const model::Recording& recording) {
  const ops::Problem problem = ops::decode_all(recording);
  return problem.attention && problem.first<ops::Convolution>() == nullptr
             ? "torch.backends.cuda.enable_cudnn_sdp(False)"
             : "torch.backends.cudnn.enabled = False";
}

}  // namespace cudnnspy::search
