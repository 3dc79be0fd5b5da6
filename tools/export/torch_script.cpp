#include "tools/export/torch_script.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/api/data_type.hpp"
#include "core/model/text.hpp"
#include "tools/export/export.hpp"
#include "tools/export/source_text.hpp"
#include "tools/plan/cannot_run.hpp"
#include "tools/plan/memory_plan.hpp"

namespace cudnnspy::exporter {
namespace {

using model::Tensor;
using plan::CannotRun;

constexpr const char* kTensorFunction = R"(import torch


def tensor(dtype, dims, strides, offset=0):
    span = offset + 1 + sum((size - 1) * stride for size, stride in zip(dims, strides))
    return torch.rand(span, dtype=dtype, device="cuda").as_strided(dims, strides, offset)


)";

void note_the_rest(TorchScript& script) {
  const model::Recording& recording = script.recording;
  std::set<std::string> others;
  for (const ops::Operation& operation : script.problem.operations) {
    const std::string& mode = operation->mode.text();
    if (!script.carried.contains(&operation->source()))
      others.insert(operation->source().name + (mode.empty() ? "" : " " + mode));
  }
  script.note_if(!others.empty(),
                 fmt::format("the graph's other operations: {}", fmt::join(others, ", ")));
  if (const auto engine = problem_of(script.call, script.objects).engine)
    script.note(model::engine_text(*engine) + ": PyTorch picks its own");
  script.note_if(&script.call != &recording.calls.back(),
                 fmt::format("the last call, {}: this is the latest launch before it",
                             recording.calls.back().function->name));
  script.note("the inputs: their values are made up");
  script.note_if(std::any_of(recording.buffers.begin(), recording.buffers.end(),
                             [](const model::Buffer& buffer) { return buffer.overlaps; }),
                 "the overlap of buffers");
  script.note_if(recording.failure.during_capture, "the stream capture that the call was made in");
  script.note_if(recording.process.forked_after_cuda, "the fork that came after CUDA had started");
  script.note_if(recording.failure.context_error.has_value(),
                 "earlier work on the GPU, which may have caused the error");
}

}  // namespace

const char* torch_type(const std::string& data_type) {
  const api::DataType* type = api::find_data_type(data_type);
  switch (type != nullptr ? type->value : -1) {
    case api::CUDNN_DATA_FLOAT: return "torch.float32";
    case api::CUDNN_DATA_DOUBLE: return "torch.float64";
    case api::CUDNN_DATA_HALF: return "torch.float16";
    case api::CUDNN_DATA_BFLOAT16: return "torch.bfloat16";
    case api::CUDNN_DATA_COMPLEX_FP32: return "torch.complex64";
    case api::CUDNN_DATA_COMPLEX_FP64: return "torch.complex128";
    default:
      throw CannotRun(
          fmt::format("PyTorch's operators do not take the type {}", model::printable(data_type)));
  }
}

std::optional<double> TorchScript::scalar(const Tensor* tensor) const {
  const model::Buffer* buffer =
      tensor != nullptr ? ops::buffer_of(recording, objects, call, *tensor) : nullptr;
  const auto value = buffer != nullptr ? buffer->contents.first().real() : std::nullopt;
  return value && std::isfinite(*value) ? value : std::nullopt;
}

void TorchScript::add_tensor(const char* variable, const Tensor& tensor, bool needs_gradient) {
  const char* type = torch_type(tensor.data_type);
  if (!tensor.bytes) {
    throw CannotRun(fmt::format("PyTorch has no tensor like {}", model::tensor_text(tensor)));
  }
  std::vector<std::string> arguments{type, python_list(tensor.dims),
                                     python_list(ops::strides_of(tensor))};
  if (const model::Buffer* buffer = ops::buffer_of(recording, objects, call, tensor)) {
    const size_t width = api::find_data_type(tensor.data_type)->bytes();
    if (const uint64_t offset = buffer->address_mod_256 / width; offset > 0) {
      arguments.push_back(fmt::format("offset={}", offset));
    }
    note_if(buffer->address_mod_256 % width != 0,
            fmt::format("the address of {}, which was not a multiple of its element", variable));
    const bool elsewhere = plan::is_on_other_gpu(*buffer, recording);
    note_if(elsewhere || (buffer->memory != model::MemoryKind::kDevice &&
                          buffer->memory != model::MemoryKind::kUnknown),
            fmt::format("the memory of {}, which was not the current GPU's own", variable));
  }
  body += wrapped_list(fmt::format("{} = tensor(", variable), arguments,
                       needs_gradient ? ").requires_grad_()\n" : ")\n", 4);
}

void TorchScript::add_call(const std::string& function, const std::vector<std::string>& arguments) {
  body += wrapped_list(function + "(", arguments, ")\n", 4);
}

void TorchScript::note(const std::string& what) {
  if (std::find(notes.begin(), notes.end(), what) == notes.end()) notes.push_back(what);
}

void TorchScript::note_scales(const ops::Node& operation) {
  for (const auto& [scales, usual] :
       {std::pair(operation.alphas, 1), std::pair(operation.betas, 0)}) {
    for (const ops::Field& scale : scales) {
      note_if(scale.real() != usual, fmt::format("{}={}: PyTorch passes {}", scale.label,
                                                 model::value_text(scale), usual));
    }
  }
}

std::string python_list(const Numbers& numbers) {
  return fmt::format("[{}]", fmt::join(numbers, ", "));
}

Export to_torch(const model::Recording& recording) {
  const model::Objects objects(recording.calls);
  for (auto call = recording.calls.rbegin(); call != recording.calls.rend(); ++call) {
    // An earlier launch matters only if the last call may have been told of its fault.
    if (call != recording.calls.rbegin() &&
        (!recording.failure.context_error || !call->function->has(api::Function::kLaunches))) {
      continue;
    }
    TorchScript script{recording, *call, objects};
    if (!add_convolution(script) && !add_batch_norm(script) && !add_attention(script) &&
        !add_product(script))
      continue;
    note_the_rest(script);
    const bool is_unchecked = recording.failure.kind == model::FailureKind::kWrongValues;
    script.note_if(is_unchecked, "the check of the values: cudnnspy replay makes it");
    const std::string verdict = is_unchecked ? "it ran, but its values are unchecked" : "passed";
    if (recording.failure.kind == model::FailureKind::kNan) {
      script.add("assert result.isfinite().all(), \"the result holds NaN or infinity\"");
    }
    return {heading(recording, script.notes, "#") + "\n" + script.before_import + kTensorFunction +
                script.body + "torch.cuda.synchronize()\nprint(\"" + verdict + "\")\n",
            script.notes};
  }
  throw CannotRun(
      "the call that failed is not about a whole convolution, batch norm or attention, nor a "
      "product of cuBLAS; try --to cpp");
}

}  // namespace cudnnspy::exporter
