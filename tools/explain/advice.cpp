#include "tools/explain/advice.hpp"

#include <fmt/format.h>

#include "tools/explain/gpu_support.hpp"

namespace cudnnspy::explain::advice {
namespace {

struct Framework {
  std::string_view name;
  std::string_view libraries;  // Globs for the frames of its native code.
  const char* cudnn_off = "";
  const char* attention_off = "Use another attention backend. ";
  const char* pool_variable = "";  // Which the next sentence sets.
  const char* smaller_pool = "";
  const char* one_gpu = "";
  const char* packed_copy = "";
  const char* fresh_gradient = "";  // For a convolution that adds to its gradient.
  const char* spawn = "Call `multiprocessing.set_start_method(\"spawn\")` first. ";
};

// From each one's documentation or source.
constexpr Framework kFrameworks[] = {
    {.name = "PyTorch",
     .libraries = "libtorch* libcaffe2* libc10*",
     .cudnn_off = "To run without cuDNN, more slowly, set `torch.backends.cudnn.enabled = False`. ",
     .attention_off = "Turn cuDNN's attention off: `torch.backends.cuda.enable_cudnn_sdp(False)`, "
                      "and no CUDNN_ATTENTION in `sdpa_kernel`. ",
     .smaller_pool = "`torch.cuda.set_per_process_memory_fraction(0.9)` leaves cuDNN some room. ",
     .one_gpu = "In PyTorch, use `.to(device)` and `with torch.cuda.device(device):`. ",
     .packed_copy = "In PyTorch, call `.contiguous()` on the input. ",
     .spawn = "Call `torch.multiprocessing.set_start_method(\"spawn\")` first, or give the "
              "DataLoader `multiprocessing_context=\"spawn\"`. "},
    {.name = "Transformer Engine",
     .libraries = "libtransformer_engine*",
     .attention_off = "Turn cuDNN's attention off: set NVTE_FUSED_ATTN=0. "},
    {.name = "TensorFlow",
     .libraries = "libtensorflow* _pywrap_tensorflow*",
     .pool_variable = "TF_FORCE_GPU_ALLOW_GROWTH",
     .smaller_pool = "Set TF_FORCE_GPU_ALLOW_GROWTH=true, or TensorFlow takes nearly all of it. ",
     .one_gpu = "In TensorFlow, use `with tf.device(device):`. "},
    {.name = "JAX",
     .libraries = "xla_cuda_plugin* xla_extension* libjax* _jax.*",
     .attention_off =
         "Turn cuDNN's attention off: give `dot_product_attention` `implementation=\"xla\"`. ",
     .pool_variable = "XLA_PYTHON_CLIENT_PREALLOCATE",
     .smaller_pool = "Set XLA_PYTHON_CLIENT_PREALLOCATE=false, or JAX takes most of it. ",
     .one_gpu = "In JAX, use `jax.device_put(x, device)`. "},
    {.name = "ONNX Runtime",
     .libraries = "libonnxruntime* onnxruntime_*",
     .cudnn_off = "To run without cuDNN, more slowly, use the CPUExecutionProvider. ",
     .attention_off = "Turn cuDNN's attention off: set ORT_ENABLE_CUDNN_FLASH_ATTENTION=0. ",
     .smaller_pool = "Give the CUDAExecutionProvider a `gpu_mem_limit`. ",
     .one_gpu = "In ONNX Runtime, that is the provider's `device_id`. "},
    {.name = "MXNet",
     .libraries = "libmxnet*",
     .cudnn_off = "To run this layer without cuDNN, give its operator `cudnn_off=True`. ",
     .one_gpu = "In MXNet, use `.as_in_context(mx.gpu(n))`. ",
     .fresh_gradient = "Set `grad_req='write'`, which makes beta = 0, and add up the gradients "
                       "yourself. Changing `cudnn_tune` may pick another algorithm. "},
    {.name = "CuPy",
     .smaller_pool = "Call `cupy.get_default_memory_pool().free_all_blocks()`. ",
     .one_gpu = "In CuPy, use `with cupy.cuda.Device(n):`. ",
     .packed_copy = "In CuPy, use `cupy.ascontiguousarray`. "},
    {.name = "Paddle",
     .libraries = "libphi* libpaddle* core_avx*",
     .one_gpu = "In Paddle, use `paddle.device.set_device`. ",
     .packed_copy = "In Paddle, call `.contiguous()` on the input. "},
};
constexpr Framework kNoFramework{
    .spawn = "Start workers with spawn or forkserver, or fork before the first CUDA call. "};

const Framework* owner_of(const std::string& frame) {
  return first_if(kFrameworks, [&](const Framework& framework) {
    return std::ranges::any_of(parts_of(framework.libraries, " "), [&](std::string_view glob) {
      return matches(std::string(glob).c_str(), frame);
    });
  });
}

bool is_loaded(const Case& c, const Framework& framework) {
  return std::ranges::count(c.environment.frameworks, framework.name, &model::Framework::name) > 0;
}

const Framework& at_hand(const Case& c) {
  for (const std::string& frame : c.recording.stack.native) {
    if (const Framework* owner = owner_of(frame)) return *owner;
  }
  for (const Framework& framework : kFrameworks) {
    if (is_loaded(c, framework)) return framework;
  }
  return kNoFramework;
}

// A framework's switches do nothing to a program that calls cuDNN past it, as through the frontend.
const Framework& caller_of_cudnn(const Case& c) {
  for (const std::string& frame : c.recording.stack.native) {
    if (!c.is_cudnn() || c.is(FailureKind::kCrash)) break;
    if (frame.starts_with("libcudnn")) continue;
    const Framework* owner = owner_of(frame);
    return owner != nullptr ? *owner : kNoFramework;
  }
  return at_hand(c);
}

}  // namespace

std::string_view framework_name(const Case& c) { return at_hand(c).name; }

bool is_on_jetson(const Case& c) {
  return is_jetson(c.capability) ||
         std::ranges::any_of(c.environment.libraries, [](const model::LibraryFile& file) {
           return file.path.starts_with("/opt/nvidia/l4t-") ||
                  (file.name == "libcuda.so.1.1" && file.path.starts_with("/usr/lib/aarch64-"));
         });
}

std::string without_cudnn(const Case& c) {
  bool attends = false;
  bool does_more = c.problems.empty() && c.is_cudnn();
  for (const auto& [call, problem] : c.problems) {
    const bool only_reports = c.failure.context_error && !c.failure.blame && call == c.call;
    if (call->function->library != api::LibraryId::cudnn || only_reports) continue;
    (problem.attention ? attends : does_more) = true;
  }
  const Framework& caller = caller_of_cudnn(c);
  return std::string(attends ? caller.attention_off : "") + (does_more ? caller.cudnn_off : "");
}

std::string free_memory(const Case& c) {
  // One framework's pool can starve another. A framework that frees its cache and still fails is
  // not helped by a smaller one.
  std::string pools;
  for (const Framework& framework : kFrameworks) {
    const bool is_set = c.variable(framework.pool_variable) != nullptr;
    const bool takes_ahead = *framework.pool_variable != '\0';
    const bool is_own_failure = &framework == &at_hand(c) && !c.is_cudnn();
    if (c.environment.frameworks.empty() ? takes_ahead && !is_set && c.is_cudnn()
                                         : is_loaded(c, framework) && !is_set && !is_own_failure)
      pools += framework.smaller_pool;
  }
  const bool is_shared = c.gpu != nullptr && c.gpu->integrated;
  const bool holds_files = is_shared || (c.gpu != nullptr && c.gpu->numa_node);
  std::string advice =
      is_shared ? "Use a smaller batch, and look in `top` for what else takes memory, the data "
                  "loader included. "
                : "Use a smaller batch, and look in `nvidia-smi` for other processes on this GPU. ";
  if (holds_files)
    advice += "As root, `sync; echo 3 > /proc/sys/vm/drop_caches` empties the file cache. ";
  return advice + pools;
}

std::string use_one_gpu(const Case& c) { return at_hand(c).one_gpu; }
std::string copy_the_view(const Case& c) { return at_hand(c).packed_copy; }
std::string spawn_workers(const Case& c) { return at_hand(c).spawn; }

std::string without_accumulating(const Case& c) {
  const Framework& caller = caller_of_cudnn(c);
  if (caller.name.empty())
    return "Choose another algorithm, or write to a new buffer with beta = 0 and add afterwards. ";
  const bool is_gradient =
      is_listed(c.function, "cudnnConvolutionBackwardFilter cudnnConvolutionBackwardData");
  return is_gradient ? caller.fresh_gradient : "";
}

std::string install_cudnn(const Case& c, const std::string& at_least) {
  const auto& files = c.environment.libraries;
  const auto comes_from = [&](const char* origin) {
    return std::ranges::count(files, origin, &model::LibraryFile::origin) > 0;
  };
  auto cuda = Version::parse(c.environment.runtime.version);
  if (!cuda) cuda = Version::parse(c.environment.cudnn.built_for_cuda);
  const int next_major = Version::parse(at_least).value_or(Version()).major + 1;
  const std::string range = fmt::format(">={},<{}", at_least, next_major);
  if (is_on_jetson(c) && !comes_from("pip") && !comes_from("conda"))
    return fmt::format(
        "Install a JetPack, or NVIDIA's package for Jetson, with cuDNN {} or later. ", at_least);
  if (comes_from("conda") && !comes_from("pip"))
    return fmt::format("Run `conda install -c conda-forge \"cudnn{}\"`. ", range);
  if (cuda && (comes_from("pip") || !framework_name(c).empty()))
    return fmt::format("Run `pip install \"nvidia-cudnn-cu{}{}\"`. ", cuda->major, range);
  return fmt::format("Install cuDNN {} or later, of that major version. ", at_least);
}

std::string try_other_settings(const Case& c) {
  return c.call != nullptr ? "`cudnnspy sweep FILE` looks for a setting that works. " : "";
}

std::string try_other_releases(const Case& c) {
  return c.call != nullptr ? "`cudnnspy bisect FILE` looks for a cuDNN release that works. "
                           : "Try a newer cuDNN. ";
}

std::string try_another_gpu(const Case& c) {
  if (c.call == nullptr) return "Try another GPU: if that works, this one may be faulty. ";
  return c.environment.devices.size() > 1
             ? "`cudnnspy replay FILE --device all` shows whether only this GPU fails. "
             : "Try `cudnnspy replay FILE` on another GPU of this model, to rule out a faulty "
               "one. ";
}

void fit_to_framework(const Case& c, Cause& cause) {
  const std::string_view caller = caller_of_cudnn(c).name;
  if (!caller.empty() && c.is_cudnn() && !c.failure.context_error) {
    if (is_listed(cause.id, "workspace destroyed-object")) {
      cause.fix = fmt::format("This is {}'s doing, not your model's: upgrade it. {}", caller,
                              without_cudnn(c));
    } else if (is_listed(cause.id, "size-limit layout data-type wrong-memory") &&
               cause.fix.find('`') == std::string::npos) {
      cause.fix += (cause.fix.ends_with(' ') ? "" : " ") + without_cudnn(c);
    }
  }
  while (cause.fix.ends_with(' ')) cause.fix.pop_back();
}

}  // namespace cudnnspy::explain::advice
