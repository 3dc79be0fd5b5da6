// Convolution and batch norm, from the legacy and the backend API alike.

#include <fmt/format.h>

#include <cmath>

#include "core/model/text.hpp"
#include "tools/export/source_text.hpp"
#include "tools/export/torch_script.hpp"

namespace cudnnspy::exporter {
namespace {

using model::Tensor;
using ops::Convolution;
using ops::Norm;

// PyTorch wants one type for all of them.
void add_operand(TorchScript& script, const char* variable, Tensor tensor, const Tensor& like,
                 bool needs_gradient = false) {
  script.note_if(tensor.data_type != like.data_type,
                 fmt::format("the type of {}, {}", variable, tensor.data_type));
  tensor.data_type = like.data_type;
  script.add_tensor(variable, tensor, needs_gradient);
  const ops::Layouts layouts = ops::layouts_of(tensor);
  script.note_if(!layouts.channels_first && !layouts.channels_last,
                 fmt::format("the strides of {}: PyTorch makes a packed copy", variable));
}

bool is_exportable(const Convolution& convolution) {
  const size_t rank = convolution.spatial_rank() + 2;
  return convolution.has_whole_window() && !convolution.only_unfolds && rank <= 5 &&
         convolution.x->dims.size() == rank && convolution.w->dims.size() == rank &&
         (convolution.y != nullptr || convolution.pass == Convolution::kForward);
}

void note_convolution(TorchScript& script, Convolution convolution) {
  script.note_scales(convolution);
  const Numbers after =
      integers(std::exchange(convolution.window.after, convolution.window.before));
  script.note_if(after != integers(convolution.window.before),
                 "the padding after, " + python_list(after) + ": PyTorch pads both sides alike");
  script.note_if(convolution.mode.text() == spec::CUDNN_CONVOLUTION,
                 "CUDNN_CONVOLUTION: PyTorch does not flip the filter");
  const std::string& compute = convolution.compute_type.text();
  script.note_if(compute != convolution.usual_compute_type(), "the accumulation type, " + compute);
  script.note_if(!convolution.algorithm.is_null(), model::value_text(convolution.algorithm) +
                                                       " and its workspace: PyTorch picks its own");
  script.note_if(convolution.is_fused, "the bias and the activation");
  script.note_if(convolution.groups() > 1 && convolution.w->dims[1] == 1,
                 "the use of cuDNN: PyTorch may run a depthwise convolution itself");
  if (const Tensor* y = convolution.y) {
    script.note_if(convolution.output_dims() != std::vector<double>(y->dims.begin(), y->dims.end()),
                   "the output's shape, " + python_list(y->dims) +
                       ", which is not the one that PyTorch derives");
    script.note_if(y->data_type != convolution.x->data_type && !y->is_virtual,
                   "the type of the output, " + y->data_type);
  }
}

void write_convolution(TorchScript& script, const Convolution& convolution) {
  if (convolution.is_legacy()) {
    script.before_import =
        "import os\n\nos.environ[\"TORCH_CUDNN_V8_API_DISABLED\"] = \"1\"  # The legacy API\n\n";
    const api::Function& function = *script.call.function;
    if (function.stage == api::Stage::kSearch && function.has(api::Function::kLaunches))
      script.add("torch.backends.cudnn.benchmark = True");
  }
  if (convolution.math_type.text() == spec::CUDNN_FMA_MATH)
    script.add("torch.backends.cudnn.allow_tf32 = False");
  add_operand(script, "x", *convolution.x, *convolution.x);
  add_operand(script, "w", *convolution.w, *convolution.x);
  const std::string stride = "stride=" + python_list(integers(convolution.window.stride));
  const std::string padding = "padding=" + python_list(integers(convolution.window.before));
  const std::string dilation = "dilation=" + python_list(integers(convolution.dilation));
  const std::string groups = fmt::format("groups={}", convolution.groups());
  if (convolution.pass == Convolution::kForward) {
    return script.add_call(
        fmt::format("result = torch.nn.functional.conv{}d", convolution.spatial_rank()),
        {"x", "w", stride, padding, dilation, groups});
  }
  const bool to_data = convolution.pass == Convolution::kBackwardData;
  add_operand(script, "dy", *convolution.y, *convolution.x);
  script.add_call(
      to_data ? "result, _, _ = torch.ops.aten.convolution_backward"
              : "_, result, _ = torch.ops.aten.convolution_backward",
      {"dy", "x", "w", "bias_sizes=None", stride, padding, dilation, "transposed=False",
       "output_padding=" + python_list(Numbers(convolution.spatial_rank(), 0)), groups,
       to_data ? "output_mask=[True, False, False]" : "output_mask=[False, True, False]"});
}

void write_batch_norm(TorchScript& script, const Norm& norm) {
  const Tensor& x = *norm.x;
  const Tensor* dy = norm.dy;
  const std::string& mode = norm.mode.text();
  add_operand(script, "x", x, x, dy != nullptr);
  if (dy != nullptr) add_operand(script, "dy", *dy, x);
  if (Norm::is_per_activation(mode)) {
    // With the last dimension, since PyTorch gives no matrix to cuDNN.
    script.add("x = x.flatten(1).unsqueeze(2)");
    if (dy != nullptr) script.add("dy = dy.flatten(1).unsqueeze(2)");
    script.note(mode + ": each activation becomes a channel, which means the same");
  }
  script.add(fmt::format(
      "mean, variance, weight, bias = (\n    tensor({}, [x.shape[1]], [1]) for _ in range(4)\n)",
      x.data_type == "CUDNN_DATA_DOUBLE" ? "torch.float64" : "torch.float32"));
  std::vector<std::string> arguments{
      "x",      "mean", "variance",
      "weight", "bias", norm.is_inference ? "training=False" : "training=True"};
  const auto add_number = [&](const char* keyword, const ops::Field& field, const Tensor* tensor) {
    const auto number = field.real() ? field.real() : script.scalar(tensor);
    if (number && std::isfinite(*number)) {
      return arguments.push_back(fmt::format("{}={}", keyword, real_digits(*number)));
    }
    script.note_if(number || tensor != nullptr, fmt::format("the value of {}", keyword));
  };
  add_number("momentum", norm.momentum, norm.momentum_tensor);
  add_number("eps", norm.epsilon, norm.epsilon_tensor);
  script.add_call("result = torch.nn.functional.batch_norm", arguments);
  if (dy != nullptr) script.add("(result,) = torch.autograd.grad(result, x, dy)");

  script.note_scales(norm);
  const std::string& fused = norm.fused.text();
  script.note_if(fused.ends_with("ACTIVATION"), "the fused operations, " + fused);
  script.note_if(mode.ends_with("PERSISTENT"), mode + ": PyTorch picks the mode from the layout");
  script.note_if(!norm.is_oldest_api, "the API: PyTorch calls cudnnBatchNormalization functions");
  script.note_if(x.data_type == "CUDNN_DATA_BFLOAT16",
                 "the use of cuDNN: PyTorch may run a bfloat16 batch norm itself");
}

}  // namespace

bool add_convolution(TorchScript& script) {
  for (const Convolution* convolution : script.problem.all<Convolution>()) {
    if (!is_exportable(*convolution)) continue;
    write_convolution(script, *convolution);
    note_convolution(script, *convolution);
    script.carried.insert(&convolution->source());
    return true;
  }
  return false;
}

bool add_batch_norm(TorchScript& script) {
  for (const Norm* norm : script.problem.all<Norm>()) {
    if (!norm->is_batch_norm() || norm->x == nullptr || norm->x->dims.size() < 2) continue;
    write_batch_norm(script, *norm);
    script.carried.insert(&norm->source());
    return true;
  }
  return false;
}

}  // namespace cudnnspy::exporter
