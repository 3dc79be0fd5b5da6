// Rules that read what a text states: a library that did not load, or a message that names a cause.

#include "tools/explain/stated.hpp"

namespace cudnnspy::explain {
namespace {

constexpr const char* kOneCudnn =
    "Let every libcudnn file come from one installation: take the other off LD_LIBRARY_PATH (PATH "
    "on Windows), or uninstall it. `cudnnspy doctor` lists them.";
constexpr const char* kOneCuda =
    "Install the framework and its packages afresh for one CUDA release, and take any other CUDA "
    "off LD_LIBRARY_PATH. `cudnnspy doctor` lists the libraries.";
constexpr const char* kInstallDriver =
    "Install the driver (for WSL, in Windows), and check it with nvidia-smi. Start a container "
    "with --gpus all.";
constexpr const char* kUseLessMemory =
    "Use a smaller batch, and look in nvidia-smi for other processes on this GPU.";
constexpr const char* kFindTheKernel =
    "Run the program again with `cudnnspy run --sync --` before it, which stops at the launch that "
    "faults.";

struct Told {
  const char* message;
  const char* id;
  Confidence confidence;  // One less for a hint.
  const char* fix;
};

constexpr Told kTold[] = {
    {message::kForked, id::kForked, kHigh,
     "Start workers with spawn or forkserver, or fork before the first CUDA call."},
    {message::kNoDriver, id::kNoDriver, kHigh, kInstallDriver},
    {message::kOldDriver, id::kDriverTooOld, kHigh,
     "Upgrade the driver, or use a build for the CUDA version that nvidia-smi shows."},
    {message::kTwoDrivers, id::kMixedLibraries, kHigh,
     "Reboot if the driver was just upgraded. Otherwise take any other copy of libcuda off the "
     "library path."},
    {message::kNoCode, id::kGpuTooNew, kMedium,
     "Use a build of the framework that was made for this GPU."},
    {message::kDroppedGpu, id::kGpuTooOld, kHigh,
     "Use an older build of the framework, or a newer GPU."},
    {message::kOtherCudnn, id::kMixedLibraries, kMedium,
     "Install the cuDNN that the framework was built against, and take the other off "
     "LD_LIBRARY_PATH."},
    {message::kOtherCuda, id::kMixedLibraries, kHigh, kOneCuda},
    {message::kMixedParts, id::kMixedLibraries, kHigh, kOneCudnn},
    {message::kOutOfMemory, id::kOutOfMemory, kHigh, kUseLessMemory},
    {message::kSmallWorkspace, id::kWorkspace, kHigh,
     "Raise the layer's workspace limit, or use a smaller batch."},
    {message::kAssertion, id::kEarlierFault, kHigh,
     "Look for an index or a label out of range. Run the program again with `cudnnspy run --sync "
     "--` before it, which stops at that launch."},
    {message::kIllegalValue, id::kInvalidValue, kMedium,
     "Check the sizes of the product: none may be negative or above 2^31 - 1."},
    {message::kTooLarge, id::kSizeLimit, kHigh,
     "Split the product, so that each size is under 2^31."},
    {message::kRefusedGraph, id::kUnsupportedGraph, kMedium,
     "Its message names the limit. Keep within that, or use a newer cuDNN."},
    {message::kWrongResults, id::kCudnnBug, kMedium,
     "Try another cuDNN release. If the results are then still in doubt, try another GPU."},
};

struct Remedy {
  const char* library;  // Part of its name.
  const char* id;
  const char* what;
  const char* fix;
};

constexpr Remedy kRemedies[] = {
    {"libcuda.so.1", id::kNoDriver, ", which is the NVIDIA driver's", kInstallDriver},
    {"nvcuda", id::kNoDriver, ", which is the NVIDIA driver's", kInstallDriver},
    {"libcuda.so", id::kMissingLibrary, ", which is a link to the driver's library",
     "Link libcuda.so to libcuda.so.1. In WSL, put /usr/lib/wsl/lib on LD_LIBRARY_PATH."},
    {"nvrtc", id::kMissingLibrary, ", with which cuDNN compiles attention and other fused graphs",
     "Install NVRTC (pip's nvidia-cuda-nvrtc, or the toolkit's)"},
    {"libz", id::kMissingLibrary, ", which cuDNN needs", "Install zlib"},
    {"cudnn_", id::kMissingLibrary, ", which is a part of cuDNN",
     "Install the whole of that cuDNN release, and zlib"},
    {"zlibwapi", id::kMissingLibrary, ", which cuDNN needs", "Install zlib"},
    {"cudnn", id::kMissingLibrary, "", "Install the cuDNN of that major version"},
    {"cuDNN", id::kMissingLibrary, "", "Install cuDNN"},
    {"", id::kMissingLibrary, "", "Install the CUDA release that has that file"},
};

Cause missing_library(const model::Recording& recording, const std::string& name) {
  const Remedy& remedy =
      *first_if(kRemedies, [&](const Remedy& each) { return contains(name, each.library); });
  // TensorFlow warns of each that it lacks, and cuDNN needs none of these.
  const bool is_beside_the_point =
      recording.failure.kind != FailureKind::kReported &&
      contains_any(name, {"cufft", "curand", "cusolver", "cusparse", "nccl"});
  // A program that filled the GPU, or ran a kernel, got by without it.
  const std::string status = recording.failure.status.value_or("");
  const bool got_by = api::status_has(status, api::Enumerator::kSticky) ||
                      api::status_has(status, api::Enumerator::kExhausted);
  std::string fix = remedy.fix;
  if (!fix.ends_with('.')) {
    fix += name.ends_with(".dll") ? ", and put its folder on PATH."
                                  : ". If it is installed, put its folder on LD_LIBRARY_PATH.";
  }
  return {remedy.id, is_beside_the_point || got_by ? kLow : kHigh,
          fmt::format("The loader found no usable {}{}.", name, remedy.what), fix};
}

Cause unfit_library(const model::Recording& recording, const std::string& name) {
  const Statement* other = stated(recording, {fact::kNeededFrom});
  const std::string lacking = other != nullptr ? "the loaded " + other->value : "another library";
  return {id::kMixedLibraries, kHigh,
          fmt::format("{} needs a symbol that {} lacks, so they are from different releases.", name,
                      lacking),
          contains(name + lacking, "cudnn") ? kOneCudnn : kOneCuda};
}

Finding what_a_status_says(const model::Recording& recording, const std::string& given) {
  const std::string status = api::as_runtime_status(given);
  if (api::status_has(given, api::Enumerator::kSticky) &&
      !api::status_has(given, api::Enumerator::kHardware)) {
    const bool is_assertion = contains(status, "Assert");
    return Cause{
        id::kEarlierFault, is_assertion ? kHigh : kMedium,
        fmt::format("{} comes from a kernel that ran earlier, and every later call reports it. {}",
                    given,
                    is_assertion ? "It usually means an index or a label out of range."
                                 : "The text cannot show whose kernel that was."),
        kFindTheKernel};
  }
  if (api::status_has(given, api::Enumerator::kExhausted) && !contains(given, "HOST") &&
      recording.calls.empty())
    return Cause{id::kOutOfMemory, kHigh, "Memory could not be allocated.", kUseLessMemory};
  if (given == spec::cudaErrorInsufficientDriver) {
    return Cause{id::kDriverTooOld, kMedium,
                 "The CUDA runtime found a driver that is older than itself, or none.",
                 "Check the driver with nvidia-smi. Upgrade it, or use a build for the CUDA "
                 "version that it shows."};
  }
  if (status != spec::cudaErrorNoDevice) return {};
  return Cause{id::kNoDriver, kHigh, "CUDA found no GPU.",
               "Check with nvidia-smi that this job or container was given one, and that "
               "CUDA_VISIBLE_DEVICES does not hide it."};
}

Finding cause_of(const model::Recording& recording, const Statement& each) {
  if (each.fact == fact::kMissingLibrary) return missing_library(recording, each.value);
  if (each.fact == fact::kUnfitLibrary) return unfit_library(recording, each.value);
  if (each.fact == fact::kStatus) return what_a_status_says(recording, each.value);
  // With both releases, the rule for libraries says more.
  const auto loaded = Version::parse(recording.environment.cudnn.version);
  const Statement* built = stated(recording, {fact::kBuiltForCudnn});
  if (each.value == message::kOtherCudnn && built != nullptr &&
      loaded < Version::parse(built->value))
    return {};
  // With the list of targets, the rule for machines says whether the GPU is too old or too new.
  if (each.value == message::kNoCode && stated(recording, {fact::kMachineCode}) != nullptr &&
      recording.environment.device() != nullptr)
    return {};
  const Told* told = first_with(kTold, &Told::message, each.value);
  if (told == nullptr) return {};
  const bool is_hint = each.fact == fact::kHint;
  return Cause{told->id, static_cast<Confidence>(told->confidence - (is_hint ? 1 : 0)),
               fmt::format("The program {} that {}.", is_hint ? "warns" : "says", each.value),
               told->fix};
}

}  // namespace

Finding pytorch_before_gpu(const model::Recording& recording) {
  const model::Environment& environment = recording.environment;
  const model::Device* gpu = environment.device();
  const auto* pytorch = first_with(environment.frameworks, &model::Framework::name, "PyTorch");
  if (gpu == nullptr || pytorch == nullptr || !pytorch->version ||
      stated(recording, {fact::kBuiltForCuda}) != nullptr) {
    return {};
  }
  const Generation* generation = generation_of(Version::parse(gpu->compute_capability));
  if (generation == nullptr || generation->first_pytorch == nullptr ||
      generation->runs_code_from != generation->first_cuda ||
      Version::parse(pytorch->version) >= Version::parse(generation->first_pytorch)) {
    return {};
  }
  return Cause{
      id::kGpuTooNew, kMedium,
      fmt::format("The GPU ({}) is of the {} generation, and PyTorch {} is from before its "
                  "packages supported that.",
                  gpu->name, generation->name, *pytorch->version),
      fmt::format("Use PyTorch {} or later, built for CUDA {} or later. Installing another CUDA "
                  "toolkit will not help, because PyTorch brings its own kernels.",
                  generation->first_pytorch, generation->first_cuda.text()),
      on::kGpu | on::kPytorch};
}

Causes stated_causes(const model::Recording& recording) {
  Causes causes;
  for (const Statement& each : recording.stated) {
    if (const Finding cause = cause_of(recording, each))
      causes.emplace_back(*cause).lines = {each.line};
  }
  return causes;
}

}  // namespace cudnnspy::explain
