#include "tools/import/convolution.hpp"

#include "core/api/data_type.hpp"

namespace cudnnspy::importer {
namespace {

constexpr double kLeastWorkspace = 256 << 20;
constexpr double kMostWorkspace = 1 << 30;

Numbers strides_of(ShownTensor tensor, bool channels_last) {
  if (!tensor.strides.empty()) return tensor.strides;
  for (int64_t& dim : tensor.dims) dim = std::max<int64_t>(dim, 1);
  const auto order = channels_last ? ops::channels_last_order : ops::contiguous_order;
  const auto strides = ops::packed_strides(tensor.dims, order(tensor.dims.size()));
  if (strides && std::ranges::max(*strides) <= INT32_MAX) return *strides;
  throw Lacks("a tensor of under 2^31 elements, which is cuDNN's limit and the likely cause");
}

}  // namespace

Numbers Convolution::output_dims() const {
  if (weight.dims.size() != input.dims.size() || std::ranges::min(stride) < 1) {
    throw Lacks("the output's shape");
  }
  Numbers dims{input.dims[0], weight.dims[0]};
  for (size_t i = 0; i < stride.size(); ++i) {
    const int64_t window = dilation[i] * (weight.dims[i + 2] - 1) + 1;
    dims.push_back((input.dims[i + 2] + 2 * before[i] - window) / stride[i] + 1);
  }
  return dims;
}

uint64_t Convolution::ample_workspace() const {
  double bytes = 0;
  for (const ShownTensor* tensor : {&input, &output, &weight}) {
    auto product = static_cast<double>(api::find_data_type(tensor->type)->bytes());
    for (const int64_t dim : tensor->dims) product *= std::max(1.0, static_cast<double>(dim));
    bytes += product;
  }
  return static_cast<uint64_t>(std::clamp(4 * bytes, kLeastWorkspace, kMostWorkspace));
}

// It makes the record that cuDNN would have logged.
void append_convolution(Draft& draft, const api::Function& function, const Convolution& shown) {
  Record record;
  std::vector<Field>& fields = record.arguments.members;
  const auto add = [&](std::string name, const char* type, const ShownTensor& tensor,
                       const Field& layout) {
    if (!function.index_of(name)) name = "d" + name;  // The pass has its gradient.
    fields.push_back({name, kOnDevice, tensor.address});
    fields.push_back({name + "Desc",
                      type,
                      "",
                      true,
                      {{"dataType", "", tensor.type},
                       {"nbDims", "", std::to_string(tensor.dims.size())},
                       {"dimA", "", list_text(tensor.dims)},
                       layout}});
  };
  for (const auto& [name, tensor] : {std::pair("x", shown.input), std::pair("y", shown.output)}) {
    const std::string strides = list_text(strides_of(tensor, shown.channels_last));
    add(name, "cudnnTensorDescriptor_t", tensor, {"strideA", "", strides});
  }
  const char* layout = shown.channels_last ? spec::CUDNN_TENSOR_NHWC : spec::CUDNN_TENSOR_NCHW;
  const std::string format = shown.weight_format.empty() ? layout : shown.weight_format;
  add("w", "cudnnFilterDescriptor_t", shown.weight, {"format", "", format});
  const std::vector<Field> settings{{"mode", "", spec::CUDNN_CROSS_CORRELATION},
                                    {"dataType", "", shown.compute_type.text()},
                                    {"mathType", "", shown.math_type},
                                    {"arrayLength", "", std::to_string(shown.before.size())},
                                    {"padA", "", list_text(shown.before)},
                                    {"strideA", "", list_text(shown.stride)},
                                    {"dilationA", "", list_text(shown.dilation)},
                                    {"groupCount", "", std::to_string(shown.groups)}};
  fields.push_back({"convDesc", "cudnnConvolutionDescriptor_t", "", true, settings});
  fields.push_back({"algo", "", shown.algorithm});
  fields.push_back({"alpha", "", "1"});
  fields.push_back({"beta", "", "0"});
  fields.push_back({"workSpace", kOnDevice});
  fields.push_back({"workSpaceSizeInBytes", "", std::to_string(shown.ample_workspace())});
  append_legacy_call(draft, function, record, record.arguments);
}

}  // namespace cudnnspy::importer
