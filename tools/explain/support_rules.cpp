// Whether the GPU and the driver are among those that the program was built for.

#include "tools/explain/rules.hpp"

namespace cudnnspy::explain {
namespace {

constexpr const char* kOwnLibraries =
    " Installing another CUDA toolkit will not help, because the program brings its own kernels.";

// The CUDA that the failing code was built with. The installed toolkit plays no part.
struct Build {
  Version cuda;
  std::string text;
  unsigned basis;
};

std::optional<Build> build_of(const Case& c) {
  const auto runtime = Version::parse(c.environment.runtime.version);
  const auto cudnn = Version::parse(c.environment.cudnn.built_for_cuda);
  if (cudnn && (c.is_cudnn() || c.has_no_symptom() || !runtime)) {
    return Build{*cudnn,
                 fmt::format("cuDNN {} was built for CUDA {}",
                             c.environment.cudnn.version.value_or(""), cudnn->text()),
                 on::kCuda | on::kCudnn};
  }
  if (!runtime) return {};
  return Build{*runtime, "the program uses the runtime of CUDA " + runtime->text(), on::kCuda};
}

bool lacks_kernel(const Case& c) {
  return c.inner_status == spec::cudaErrorNoKernelImageForDevice ||
         is_listed(c.status,
                   "cudaErrorNoKernelImageForDevice cudaErrorInvalidDeviceFunction "
                   "cudaErrorInvalidKernelImage cudaErrorInvalidPtx");
}

// How well a GPU that the libraries do not support would explain the symptom.
std::optional<Confidence> fit_of_wrong_gpu(const Case& c) {
  if (c.has_no_symptom() || lacks_kernel(c)) return kHigh;
  if (c.is_execution_failure())
    return c.function == "cudnnCreate" && !c.has_category("ARCH_MISMATCH") ? kMedium : kHigh;
  if (c.is(FailureKind::kNoEngine)) return kMedium;
  if (c.has_category("NOT_SUPPORTED") && c.involves_gpu()) return kLow;
  return {};
}

std::string newer_build(const Case& c) {
  const Generation* generation = generation_of(c.capability);
  if (generation == nullptr) return "Use a newer build, an older GPU or the CPU.";
  const bool may_be_pytorch = ops::is_among(advice::framework_name(c), {"", "PyTorch"});
  const std::string example =
      generation->first_pytorch != nullptr && may_be_pytorch
          ? fmt::format(" (for PyTorch, {} or later)", generation->first_pytorch)
          : "";
  return fmt::format(
      "Use a build made for this GPU with CUDA {} or later{}, an older GPU or the CPU.{}",
      generation->first_cuda.text(), example, kOwnLibraries);
}

// NVIDIA documents both the variables and that some operations have no PTX.
Finding unless_ptx_serves(const Case& c, Cause too_new) {
  // What is not known of cuDNN may be what gives it PTX.
  model::CudnnFacts cudnn = c.environment.cudnn;
  const bool may_be_recent =
      !cudnn.built_for_cuda && c.is_cudnn() &&
      Version::parse(c.environment.runtime.version).value_or(kLatest).major >= 12;
  if (may_be_recent) cudnn = {.version = cudnn.version.value_or("9"), .built_for_cuda = "12"};
  if (!explain::has_ptx_for_newer_gpus(cudnn) || (!c.has_no_symptom() && !c.is_cudnn()))
    return too_new;
  for (const auto& [name, value] : c.environment.variables) {
    const std::string given = fmt::format("{}={}", name, value);
    if (!is_listed(given,
                   "CUDNN_FORWARD_COMPAT_DISABLE=1 CUDA_DISABLE_PTX_JIT=1 "
                   "CUDNN_LIB_CONFIG=GRAPH_JIT_ONLY"))
      continue;
    too_new.evidence += fmt::format(" {} keeps cuDNN from running on it through PTX.", given);
    too_new.fix = fmt::format("Unset {}, or use a newer cuDNN.", name);
    return too_new;
  }
  if (c.has_no_symptom()) return {};
  const bool lacks_engine = c.is(FailureKind::kNoEngine) || c.has_category("ARCH_MISMATCH") ||
                            contains(c.function, "FusedOps");
  return Cause{
      id::kGpuTooNew, std::min(too_new.confidence, lacks_engine ? kMedium : kLow),
      too_new.evidence + " cuDNN runs on it through PTX, which serves most operations but not all.",
      "Use a newer cuDNN, which has machine code for this GPU.", too_new.basis};
}

// From CUDA 11, a driver serves every minor of its major.
Version driver_needed_for(Version cuda) { return cuda.major >= 11 ? Version{cuda.major, 0} : cuda; }

}  // namespace

Finding gpu_against_cuda(const Case& c) {
  const Generation* generation = generation_of(c.capability);
  const auto build = build_of(c);
  const auto fit = fit_of_wrong_gpu(c);
  if (generation == nullptr || !build || !fit) return {};
  const std::string facts = fmt::format("{}, and {}.", c.gpu_text(), build->text);
  unsigned basis = on::kGpu | build->basis;
  if (build->cuda.major > generation->last_cuda_major) {
    return Cause{id::kGpuTooOld, at_most(*fit, generation->source),
                 fmt::format("{} {} is supported only up to CUDA {}.", facts, generation->name,
                             generation->last_cuda_major),
                 fmt::format("Use a build for CUDA {} or earlier, or a newer GPU.{}",
                             generation->last_cuda_major, kOwnLibraries),
                 basis};
  }
  if (build->cuda >= generation->first_cuda) return {};
  const bool can_run = build->cuda >= generation->runs_code_from;
  if (can_run && c.has_no_symptom()) return {};
  if (build->cuda.major == generation->first_cuda.major) basis |= on::kMinorOfCuda;
  return unless_ptx_serves(c,
                           {id::kGpuTooNew, at_most(can_run ? kLow : *fit, generation->source),
                            fmt::format("{} {} needs CUDA {}{}.", facts, generation->name,
                                        generation->first_cuda.text(), caveat(generation->source)),
                            newer_build(c), basis});
}

Finding gpu_against_cudnn(const Case& c) {
  const auto fit = fit_of_wrong_gpu(c);
  if (!c.capability || !c.cudnn || !fit || (!c.has_no_symptom() && !c.is_cudnn())) return {};
  constexpr unsigned kBasis = on::kGpu | on::kCudnn;
  const auto evidence = [&](const char* which, Version limit, Source source) {
    return fmt::format("{}. The {} that cuDNN {} supports is {}{}.", c.gpu_text(), which,
                       c.cudnn->text(), limit.text(), caveat(source));
  };
  // Machine code also runs on the later minors of its major.
  const auto newest = Version::parse(c.environment.cudnn.newest_gpu);
  if (newest && c.capability->major > newest->major) {
    return unless_ptx_serves(
        c, {id::kGpuTooNew, *fit, evidence("newest", *newest, kMeasured), newer_build(c), kBasis});
  }
  for (const CudnnSupport& row : kCudnnSupport) {
    if (*c.cudnn < row.first || *c.cudnn > row.last) continue;
    if (c.capability->major > row.newest_gpu.major) {
      return unless_ptx_serves(
          c, {id::kGpuTooNew, at_most(*fit, row.source),
              evidence("newest", row.newest_gpu, row.source), newer_build(c), kBasis});
    }
    if (*c.capability < row.oldest_gpu) {
      return Cause{
          id::kGpuTooOld, at_most(*fit, row.source), evidence("oldest", row.oldest_gpu, row.source),
          fmt::format(
              "Use {}a cuDNN before {}, or a newer GPU.",
              advice::framework_name(c).empty()
                  ? ""
                  : fmt::format("a build of {} that comes with ", advice::framework_name(c)),
              row.first.text()),
          kBasis};
    }
  }
  return {};
}

Finding gpu_against_framework(const Case& c) {
  if (!c.capability || !(c.has_no_symptom() || lacks_kernel(c))) return {};
  constexpr unsigned kBasis = on::kGpu | on::kPytorch;
  const Version gpu = *c.capability;
  for (const model::Framework& framework : c.environment.frameworks) {
    bool runs = framework.machine_code_for.empty();
    bool has_older = false;
    bool has_same_major = false;
    for (const std::string& text : framework.machine_code_for) {
      const Version target = Version::parse(text).value_or(kLatest);
      runs |= runs_machine_code(gpu, target);
      has_same_major |= target.major == gpu.major && target <= gpu;
      has_older |= target < gpu;
    }
    for (const std::string& text : framework.ptx_for)
      runs |= Version::parse(text).value_or(kLatest) <= gpu;
    if (runs) continue;
    const std::string evidence =
        fmt::format("{}. {}{} has code only for {}.", c.gpu_text(), framework.name,
                    framework.version ? " " + *framework.version : "",
                    fmt::join(framework.machine_code_for, ", "));
    if (is_jetson(gpu)) {
      // NVIDIA does not support another minor's code there, which is not to say that it never runs.
      return Cause{
          has_older ? id::kGpuTooNew : id::kGpuTooOld,
          has_same_major && c.has_no_symptom() ? kMedium : kHigh,
          evidence + " A Jetson needs code for its very own compute capability.",
          fmt::format("Use a build made for this Jetson and its JetPack, or build it for sm_{}{}.",
                      gpu.major, gpu.minor),
          kBasis};
    }
    return Cause{has_older ? id::kGpuTooNew : id::kGpuTooOld, kHigh, evidence,
                 has_older ? newer_build(c)
                           : "Use an older build of it, build it for this GPU, or use a newer GPU.",
                 kBasis};
  }
  return {};
}

// The status says that the package lacks this GPU. Packages drop the oldest and lag on the newest.
Finding no_kernel_for_gpu(const Case& c) {
  const Generation* generation = generation_of(c.capability);
  if (!lacks_kernel(c)) return {};
  if (generation == nullptr) {
    return Cause{id::kGpuTooNew, kLow,
                 "The package has no code for this GPU, which is too new for it, or else too old.",
                 "Use a build of the package for the compute capability that `nvidia-smi "
                 "--query-gpu=compute_cap --format=csv` shows."};
  }
  // Without the runtime's version, only the oldest and the newest GPUs tell.
  const auto runtime = Version::parse(c.environment.runtime.version);
  const int majors_since = runtime ? runtime->major - generation->first_cuda.major
                           : generation->last_cuda_major != kLatest.major ? 3
                           : generation->first_cuda.major >= 12           ? 0
                                                                          : 2;
  const bool old = majors_since > 2;
  const bool is_inner = c.inner_status == spec::cudaErrorNoKernelImageForDevice;
  const bool sure =
      (is_inner || c.status == spec::cudaErrorNoKernelImageForDevice) && majors_since != 2;
  const std::string status(is_inner ? LoggedCall(*c.failure.inner_call).status
                                    : c.failure.status.value_or(c.status));
  return Cause{
      old ? id::kGpuTooOld : id::kGpuTooNew, sure ? kMedium : kLow,
      fmt::format("{}, and {} means that the package has no code for it. {} came with CUDA {}.",
                  c.gpu_text(), status, generation->name, generation->first_cuda.text()),
      fmt::format("Use a{} build of the package, or build it for sm_{}{}.{}",
                  is_jetson(c.capability) ? " Jetson"
                  : old                   ? "n older"
                                          : " newer",
                  c.capability.value_or(Version()).major, c.capability.value_or(Version()).minor,
                  kOwnLibraries),
      on::kGpu | on::kStatus};
}

Finding driver_too_old(const Case& c) {
  if (!c.has_no_symptom() && !c.failed_to_start()) return {};
  std::optional<Build> build = build_of(c);
  if (!build) return {};
  const model::DriverFacts& driver = c.environment.driver;
  const Version needed = driver_needed_for(build->cuda);
  const DriverFloor* floor = nullptr;
  for (const DriverFloor& row : kDriverFloors) {
    if (row.cuda >= needed && row.cuda <= build->cuda) floor = &row;
  }
  const bool on_wsl = std::ranges::any_of(c.environment.libraries, [](const auto& file) {
    return file.path.starts_with("/usr/lib/wsl/");
  });
  const std::string fix = fmt::format(
      "Install {}, or use a build for an older CUDA.",
      on_wsl ? "a Windows driver for CUDA " + needed.text() + ", and no Linux driver in WSL"
      : advice::is_on_jetson(c)
          ? "a JetPack for CUDA " + needed.text() + ", which brings the driver"
      : floor != nullptr ? fmt::format("driver {} or later", floor->release)
                         : "a driver for CUDA " + needed.text());
  if (const auto supported = Version::parse(driver.version); supported && *supported < needed) {
    return Cause{id::kDriverTooOld, kHigh,
                 fmt::format("The driver{} supports CUDA up to {}, and {}.",
                             driver.release ? " (" + *driver.release + ")" : "", supported->text(),
                             build->text),
                 fix, build->basis};
  }
  // A prerelease driver can claim a CUDA version that it does not fully serve.
  const auto release = Version::parse(driver.release);
  if (floor == nullptr || advice::is_on_jetson(c) || !release ||
      release >= Version::parse(floor->release))
    return {};
  return Cause{
      id::kDriverTooOld, at_most(kHigh, floor->source),
      fmt::format("The driver is {}, and {}, which needs {}{}.", driver.release.value_or(""),
                  build->text, floor->release, caveat(floor->source)),
      fix, build->basis};
}

model::MaybeText why_left_out(const std::string& compute_capability,
                              const model::CudnnFacts& cudnn) {
  const auto gpu = Version::parse(compute_capability);
  const auto release = Version::parse(cudnn.version);
  const auto cuda = Version::parse(cudnn.built_for_cuda);
  if (!gpu || !release) return {};
  const Generation* generation = generation_of(gpu);
  const auto drops_it = [&](const CudnnSupport& row) {
    return row.first <= *release && row.oldest_gpu > *gpu;
  };
  const bool dropped = generation == nullptr ||
                       (cuda && cuda->major > generation->last_cuda_major) ||
                       std::ranges::any_of(kCudnnSupport, drops_it);
  const bool too_new =
      !dropped && cuda && *cuda < generation->runs_code_from && !has_ptx_for_newer_gpus(cudnn);
  if (!dropped && !too_new) return {};
  return fmt::format("cuDNN {} for CUDA {} {} compute capability {}", *cudnn.version,
                     cudnn.built_for_cuda.value_or("?"), dropped ? "has dropped" : "is older than",
                     compute_capability);
}

}  // namespace cudnnspy::explain
