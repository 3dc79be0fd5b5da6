// Statuses that name their own cause, and types that the GPU lacks or that overflow.

#include "tools/explain/rules.hpp"

namespace cudnnspy::explain {
namespace {

struct StatusMeaning {
  const char* statuses;  // Separated by spaces.
  const char* id;
  Confidence confidence;
  const char* meaning;
  const char* fix;
};

// The meanings are from NVIDIA's documentation. They are given after the other rules, which say the
// same with figures.
constexpr StatusMeaning kStatusMeanings[] = {
    {"cudaErrorCallRequiresNewerDriver cudaErrorUnsupportedPtxVersion "
     "CUDNN_STATUS_NOT_SUPPORTED_INCOMPATIBLE_CUDA_DRIVER",
     id::kDriverTooOld, kHigh, "this needs a newer driver than the one installed",
     "Upgrade the driver, or use a build for the CUDA version that nvidia-smi shows."},
    {"cudaErrorInsufficientDriver", id::kDriverTooOld, kLow,
     "the driver is older than the runtime, or absent", "Check the driver with nvidia-smi."},
    {"cudaErrorNoDevice", id::kNoDriver, kMedium, "the driver offers no GPU",
     "Check `nvidia-smi` and CUDA_VISIBLE_DEVICES, and that this job or container was given a "
     "GPU."},
    {"cudaErrorSystemNotReady", id::kNoDriver, kMedium,
     "a service that the driver needs is not running",
     "With NVSwitch, install nvidia-fabricmanager in the driver's version, and run `sudo systemctl "
     "start nvidia-fabricmanager`."},
    {"cudaErrorDevicesUnavailable", id::kNoDriver, kMedium,
     "the GPU is taken, or its compute mode forbids this process",
     "Look at `nvidia-smi -q -d COMPUTE,PIDS`. In exclusive mode, give each process its own GPU "
     "with CUDA_VISIBLE_DEVICES."},
    {"cudaErrorStubLibrary", id::kNoDriver, kHigh, "the libcuda that was loaded is only a stub",
     "Take the toolkit's stubs folder off LD_LIBRARY_PATH."},
    {"cudaErrorSystemDriverMismatch cudaErrorCompatNotSupportedOnDevice", id::kMixedLibraries,
     kHigh, "libcuda does not match the kernel's driver",
     "Reboot if the driver was just upgraded. Otherwise take the toolkit's compat folder, or any "
     "other copy of libcuda, off the library path."},
    {"CUDNN_STATUS_VERSION_MISMATCH CUDNN_STATUS_SUBLIBRARY_VERSION_MISMATCH", id::kMixedLibraries,
     kHigh, "cuDNN's parts are from different releases",
     "Let every libcudnn file come from one installation. `cudnnspy doctor` lists them."},
    {"CUDNN_STATUS_NOT_SUPPORTED_INCOMPATIBLE_CUDART", id::kMixedLibraries, kMedium,
     "this cuDNN does not fit the CUDA runtime", "Use the cuDNN that was built for this CUDA."},
    {"CUDNN_STATUS_SUBLIBRARY_LOADING_FAILED CUDNN_STATUS_NOT_SUPPORTED_SUBLIBRARY_UNAVAILABLE "
     "CUDNN_STATUS_RUNTIME_PREREQUISITE_MISSING "
     "CUDNN_STATUS_NOT_SUPPORTED_RUNTIME_PREREQUISITE_MISSING cudaErrorJitCompilerNotFound",
     id::kMissingLibrary, kMedium, "a library that is loaded on first use could not be",
     "Run `cudnnspy doctor` in the same environment, and install what it names."},
    {"cudaErrorInvalidDevice", id::kWrongDevice, kHigh, "there is no GPU of that number",
     "Count from 0 among the GPUs that CUDA_VISIBLE_DEVICES leaves visible, and use the local "
     "rank."},
    {"CUDNN_STATUS_BAD_PARAM_STREAM_MISMATCH", id::kWrongDevice, kMedium,
     "the stream does not go with the handle", "Create the stream and the handle on the same GPU."},
    {"cudaErrorInvalidDevicePointer cudaErrorInvalidHostPointer cudaErrorInvalidMemcpyDirection",
     id::kWrongMemory, kMedium, "a pointer is not to the kind of memory that was stated",
     "Check where each buffer was allocated."},
    {"cudaErrorContextIsDestroyed", id::kDestroyedObject, kHigh, "the context has been destroyed",
     "Create streams and handles again after cudaDeviceReset."},
    {"cudaErrorLaunchOutOfResources", id::kSizeLimit, kMedium,
     "the block needs more registers than the GPU has", "Launch fewer threads in a block."},
    {"cudaErrorInvalidConfiguration", id::kSizeLimit, kMedium,
     "the grid, the block or the shared memory is beyond the GPU's limits",
     "Keep a block to 1,024 threads, and the grid's second and third sizes to 65,535."},
    {"cudaErrorInvalidValue cudaErrorInvalidPitchValue", id::kInvalidValue, kMedium,
     "an argument is outside its range", "Check the arguments in `cudnnspy show FILE`."},
    {"CUDNN_STATUS_BAD_PARAM_NULL_POINTER", id::kInvalidValue, kMedium,
     "a pointer is null, or a descriptor lacks a part", "Set it before this call."},
    {"CUDNN_STATUS_BAD_PARAM_NOT_FINALIZED", id::kInvalidValue, kMedium,
     "a descriptor was used before it was finalized",
     "Finalize it first, and check the status of that call."},
    {"CUDNN_STATUS_BAD_PARAM_OUT_OF_BOUND CUDNN_STATUS_BAD_PARAM_DUPLICATED_ENTRIES "
     "CUDNN_STATUS_BAD_PARAM_ATTRIBUTE_TYPE CUDNN_STATUS_BAD_PARAM_DESCRIPTOR_TYPE",
     id::kInvalidValue, kMedium, "a value is out of range, repeated or of the wrong type",
     "Compare the arguments in `cudnnspy show FILE` with NVIDIA's reference."},
    {"CUDNN_STATUS_BAD_PARAM_SHAPE_MISMATCH", id::kShapeMismatch, kMedium,
     "the tensors' shapes do not agree", "Compare them in `cudnnspy show FILE`."},
    {"CUDNN_STATUS_BAD_PARAM_SIZE_INSUFFICIENT", id::kWorkspace, kMedium, "a buffer is too small",
     "Take its size from cuDNN's size query."},
    {"CUDNN_STATUS_BAD_PARAM_MISALIGNED_POINTER CUDNN_STATUS_NOT_SUPPORTED_LAYOUT", id::kLayout,
     kMedium, "a tensor's strides or address do not suit it",
     "Copy the tensors into one packed layout, aligned to 16 bytes."},
    {"CUDNN_STATUS_NOT_SUPPORTED_DATA_TYPE", id::kDataType, kMedium,
     "it does not support these data types", "Use float, or half with float as the compute type."},
    {"CUDNN_STATUS_NOT_SUPPORTED_GRAPH_PATTERN", id::kUnsupportedGraph, kMedium,
     "no engine knows this pattern of operations", "Fuse fewer operations, or try a newer cuDNN."},
};

// Mistakes that only a caller of the driver can make.
constexpr StatusMeaning kDriverMeanings[] = {
    {"CUDA_ERROR_NOT_INITIALIZED", id::kInvalidValue, kMedium,
     "No cuInit had succeeded in this process", "Call cuInit(0) first, and check its status."},
    {"CUDA_ERROR_INVALID_CONTEXT", id::kInvalidValue, kMedium,
     "This thread has no current context, or the context that was given is not valid",
     "Each thread needs its own cuCtxSetCurrent, with a context from cuDevicePrimaryCtxRetain."},
    {"CUDA_ERROR_NOT_FOUND", id::kInvalidValue, kMedium, "The module has no kernel of that name",
     "Check the name. C++ changes it, unless the kernel is declared extern \"C\"."},
    {"CUDA_ERROR_FILE_NOT_FOUND", id::kInvalidValue, kHigh, "There is no file of that name",
     "Check the module's path, and the folder that the program runs in."},
    {"CUDA_ERROR_INVALID_PTX", id::kInvalidValue, kMedium,
     "The driver could not compile the PTX, which is faulty or made for a newer GPU",
     "Compile it with ptxas for this GPU, which names the line."},
    {"CUDA_ERROR_INVALID_IMAGE CUDA_ERROR_INVALID_SOURCE", id::kInvalidValue, kMedium,
     "The driver does not take the module for GPU code",
     "Check that it is whole, and not made by a newer CUDA than the driver's. Clear any cache of "
     "compiled kernels."},
};

const StatusMeaning* meaning_of(std::string_view status, std::span<const StatusMeaning> table) {
  return first_if(table, [&](const StatusMeaning& row) { return is_listed(status, row.statuses); });
}

Finding type_too_new_for_gpu(const Case& c) {
  if (!c.capability || !c.is_unsupported()) return {};
  for (const Tensor* tensor : c.problem.tensors()) {
    const std::string type = type_text(tensor->data_type);
    const Version needed = tensor->data_type == spec::CUDNN_DATA_BFLOAT16    ? kOldestGpuForBfloat16
                           : tensor->data_type.starts_with("CUDNN_DATA_FP8") ? kOldestGpuForFp8
                                                                             : Version();
    if (*c.capability >= needed) continue;
    return second_hand(id::kDataType,
                       fmt::format("{}, and {} is {}, which needs {}", c.gpu_text(), tensor->name,
                                   type, needed.text()),
                       "Use half or float, or a newer GPU.", on::kGpu);
  }
  return {};
}

Finding overflow_in_half(const Case& c) {
  const bool has_half =
      std::ranges::count(c.problem.tensors(), spec::CUDNN_DATA_HALF, &Tensor::data_type) > 0;
  if (!c.is(FailureKind::kNan) || !has_half) return {};
  for (const model::OutputSummary& output : c.failure.outputs) {
    if (output.infinite == 0) continue;
    return Cause{
        id::kDataType, kMedium,
        fmt::format(
            "{:L} of the {:L} elements of {} are infinite, and half holds nothing above 65,504.",
            output.infinite, output.elements, output.name),
        "Use bfloat16 or float for this layer, or scale its inputs down. Under loss "
        "scaling, an occasional overflow in the backward pass is expected."};
  }
  return {};
}

Finding what_the_status_says(const Case& c) {
  const StatusMeaning* row = meaning_of(c.status, kStatusMeanings);
  if (row == nullptr || c.failure.context_error) return {};
  // A runtime call is short enough to quote, and its arguments are the figures.
  const std::string opening = c.call != nullptr && !c.is_cudnn()
                                  ? model::call_text(*c.call, c.objects) + ":"
                                  : "This status means that";
  // Of many candidates, the file's status is that of the first alone.
  const bool shared = std::ranges::all_of(
      c.failure.attempts, [&](const model::Attempt& each) { return each.status == c.status; });
  return Cause{row->id, shared ? row->confidence : kLow,
               fmt::format("{} {}.{}", opening, row->meaning, c.reason_text()), row->fix,
               on::kStatus};
}

Finding misuse_of_driver(const Case& c) {
  if (c.failure.context_error || c.function == spec::cuInit) return {};
  const std::string status = c.failure.status.value_or("");
  if (status == "CUDA_ERROR_NOT_INITIALIZED" && c.recording.process.forked_after_cuda) return {};
  const StatusMeaning* row = meaning_of(status, kDriverMeanings);
  if (row == nullptr) return {};
  return Cause{row->id, row->confidence, std::string(row->meaning) + ".", row->fix};
}

// Only what is about the machine. A wrong argument inside is the library's doing, not the user's.
Finding what_the_inner_status_says(const Case& c) {
  const StatusMeaning* row = meaning_of(c.inner_status, kStatusMeanings);
  if (row == nullptr || c.failure.context_error ||
      !is_listed(row->id, "driver-too-old no-driver mixed-libraries missing-library"))
    return {};
  return Cause{row->id, row->confidence,
               fmt::format("Inside it, {}: {}.", c.failure.inner_call.value_or(""), row->meaning),
               row->fix};
}

}  // namespace

Rules status_rules() { return {type_too_new_for_gpu, overflow_in_half, what_the_status_says}; }

Rules driver_rules() { return {misuse_of_driver, what_the_inner_status_says}; }

}  // namespace cudnnspy::explain
