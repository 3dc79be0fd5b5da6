// The state of the process, the driver and the GPU.

#include "tools/explain/rules.hpp"

namespace cudnnspy::explain {
namespace {

namespace absence = model::absence;

// Where there is no GPU, CUDA had not started in the parent either.
bool was_forked_after_cuda(const Case& c) {
  return c.recording.process.forked_after_cuda && c.status != spec::cudaErrorNoDevice;
}

Finding forked(const Case& c) {
  const bool recorded = was_forked_after_cuda(c);
  const bool typical = c.status == "cudaErrorInitializationError";
  if (recorded ? !(c.failed_to_start() || c.is_execution_failure()) : !typical) return {};
  return Cause{id::kForked, recorded ? kHigh : kLow,
               recorded
                   ? "This process was forked from one that had already used CUDA, and CUDA does "
                     "not work in such a child. Asking whether it is available counts as use."
                   : "This status usually comes from a child that was forked after its parent had "
                     "used CUDA, though no such use was seen.",
               advice::spawn_workers(c)};
}

Finding no_driver(const Case& c) {
  const model::Environment& environment = c.environment;
  const absence::Reason& why = environment.no_devices_because;
  const bool is_certain = absence::lacks_driver(why) || absence::is_drivers_answer(why);
  // A process that ended before it used CUDA says nothing about the machine.
  const bool asked =
      c.has_no_symptom() ? is_certain : c.failed_to_start() || c.is_execution_failure();
  if (!environment.devices.empty() || !asked || was_forked_after_cuda(c)) return {};
  // Nor does a file that is silent about it.
  if (!why && c.status != spec::cudaErrorNoDevice) {
    if (c.function != spec::cudnnCreate || !c.recording.notes.empty()) return {};
    return Cause{id::kNoDriver, kLow,
                 "This is how cuDNN fails without a GPU. The file does not say whether it had one.",
                 "Run `cudnnspy doctor` on that machine."};
  }
  if (!environment.driver.version && why) {
    return Cause{
        id::kNoDriver, is_certain ? kHigh : kMedium,
        fmt::format("There is no working NVIDIA driver in this process: {}.", *why),
        std::string("Install the driver (for WSL, in Windows), and check it with nvidia-smi. Start "
                    "a container with --gpus all, and keep the toolkit's stubs folder off "
                    "LD_LIBRARY_PATH.") +
            (environment.processor == "aarch64" ? " On a Jetson, the driver comes with JetPack, "
                                                  "and a container needs --runtime nvidia."
                                                : "")};
  }
  if (const model::Variable* visible = c.variable("CUDA_VISIBLE_DEVICES")) {
    const std::string& value = visible->value;
    return Cause{
        id::kNoDriver, value.empty() || value.starts_with('-') ? kHigh : kMedium,
        fmt::format("The driver offers no GPU, and CUDA_VISIBLE_DEVICES is \"{}\".", value),
        "Unset that variable, or set it to the number of a GPU that this machine has."};
  }
  if (c.status == "cudaErrorInsufficientDriver" || !environment.driver.version) return {};
  const bool none = c.status == "cudaErrorNoDevice" || absence::driver_found_none(why);
  return Cause{id::kNoDriver, none ? kHigh : kLow,
               fmt::format("A driver for CUDA {} is loaded, but it offers no GPU{}.",
                           *environment.driver.version, why ? ": " + *why : ""),
               advice::is_on_jetson(c)
                   ? "Check that this user is in the group video, and that a container was started "
                     "with --runtime nvidia."
                   : "Check with nvidia-smi that the kernel module is loaded and that this job or "
                     "container was given a GPU."};
}

Finding hardware_fault(const Case& c) {
  const char* const fix = advice::is_on_jetson(c)
                              ? "Look for the GPU's messages in dmesg, and restart the board."
                              : "Look for Xid messages in dmesg and at `nvidia-smi -q -d ECC`. "
                                "Reset or drain this GPU, and run the job on another.";
  const std::string error = c.failure.context_error.value_or(c.status);
  if (error == "cudaErrorContained") {
    return Cause{id::kHardwareFault, kHigh,
                 "The driver reported cudaErrorContained, which follows a hardware error or an "
                 "invalid access to another GPU's memory over NVLink.",
                 std::string("In a job with several GPUs, first see whether another rank had ended "
                             "or freed its memory. ") +
                     fix};
  }
  if (api::status_has(error, api::Enumerator::kHardware)) {
    return Cause{id::kHardwareFault, kHigh, "The driver reported " + error + ".", fix};
  }
  const bool fits = c.has_no_symptom() || c.failure.context_error || c.is_execution_failure() ||
                    c.is(FailureKind::kNan);
  for (const model::Device& device : c.environment.devices) {
    const uint64_t errors = device.uncorrected_ecc_errors.value_or(0);
    if (errors == 0 || !fits || (!c.has_no_symptom() && &device != c.environment.device()))
      continue;
    return Cause{id::kHardwareFault, c.failure.context_error == "cudaErrorAssert" ? kLow : kMedium,
                 fmt::format("GPU {} ({}) has counted {:L} uncorrected memory errors.",
                             device.index, device.name, errors),
                 fix};
  }
  return {};
}

// With the same call, engine and model, the GPU is what differs. So can its free memory.
Finding fails_on_one_gpu_alone(const Case& c) {
  const model::Device* own = c.environment.device();
  const std::vector<int64_t>& passed = c.failure.passed_on;
  const bool fits = c.is_execution_failure() || c.failure.blame == model::blame::kThisCall;
  if (own == nullptr || !fits || std::ranges::count(passed, own->index) > 0 || gpu_is_full(c))
    return {};
  Numbers alike;
  Numbers others;
  for (const model::Device& device : c.environment.devices) {
    if (&device == own) continue;
    others.push_back(device.index);
    if (device.name == own->name && std::ranges::count(passed, device.index) > 0)
      alike.push_back(device.index);
  }
  if (alike.empty() || (c.failure.context_error && alike.size() < 2)) return {};
  const bool is_renumbered = c.variable("CUDA_VISIBLE_DEVICES") != nullptr;
  return Cause{
      id::kHardwareFault, kMedium,
      fmt::format("The same call had worked on GPU{} {}, of the same model, and failed on GPU {}.",
                  alike.size() == 1 ? "" : "s", fmt::join(alike, ", "), own->index),
      fmt::format("Leave this GPU out{}. `cudnnspy replay FILE --device all` confirms it. Look for "
                  "Xid messages in `dmesg`, and have the GPU checked.",
                  is_renumbered
                      ? fmt::format(": drop entry {} of CUDA_VISIBLE_DEVICES, from 0", own->index)
                      : fmt::format(": set CUDA_VISIBLE_DEVICES={}", fmt::join(others, ",")))};
}

}  // namespace

Rules machine_rules() {
  return {forked,
          driver_too_old,
          no_driver,
          hardware_fault,
          allocation_failed,
          gpu_against_cuda,
          gpu_against_cudnn,
          gpu_against_framework,
          no_kernel_for_gpu,
          gpu_is_full,
          fails_on_one_gpu_alone};
}

}  // namespace cudnnspy::explain
