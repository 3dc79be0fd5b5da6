#include "shim/report/doubts.hpp"

#include <algorithm>

#include "core/api/status.hpp"
#include "shim/report/process_facts.hpp"
#include "shim/report/runtime_callers.hpp"

namespace cudnnspy::report {
namespace {

using api::Enumerator;
using api::Fn;
using api::Function;
using track::Record;
using track::ThreadState;

bool names_kernel(const Function& function) {
  return std::ranges::count(function.parameters, api::Role::kKernel, &api::Parameter::role) > 0;
}

bool asks_for_gpu(const Record& call, std::string_view status) {
  const Function& function = *call.function;
  const bool is_about_machine = api::status_has(status, Enumerator::kGeneral);
  // A broken driver gives all kinds of errors. Only an invalid argument is the program's doing.
  if (function.id == Fn::cudaGetDeviceCount && !status.starts_with("cudaErrorInvalid")) return true;
  if (function.has(Function::kQuery)) return is_about_machine || status == "cudaErrorInvalidDevice";
  // These only start or stop the runtime. In a forked child that fails although there is a GPU.
  const bool does_no_work = function.id == Fn::cudaSetDevice || function.id == Fn::cudaInitDevice ||
                            function.id == Fn::cudaDeviceReset ||
                            (function.id == Fn::cudaFree && call.words()[0] == 0);
  return does_no_work && is_about_machine && status != "cudaErrorInitializationError";
}

// JAX asks for it between all GPUs, and does without.
bool is_refused_peer_access(const Function& function, std::string_view status) {
  constexpr std::string_view kRefusals[] = {"cudaErrorPeerAccessUnsupported",
                                            "cudaErrorTooManyPeers", "cudaErrorInvalidDevice",
                                            "cudaErrorNotSupported"};
  return (function.id == Fn::cuCtxEnablePeerAccess ||
          function.id == Fn::cudaDeviceEnablePeerAccess) &&
         std::ranges::count(kRefusals, api::as_runtime_status(status)) > 0;
}

bool is_by_runtime(const ThreadState& thread) {
  return thread.caller != nullptr && may_be_runtime(thread.caller);
}

bool lacks_context(const Record& call) {
  return call.status == api::CUDA_ERROR_NOT_INITIALIZED ||
         call.status == api::CUDA_ERROR_INVALID_CONTEXT ||
         call.status == api::CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

bool may_be_driver_probe(const Record& call, std::string_view status, bool by_runtime) {
  const Function& function = *call.function;
  const bool is_about_machine = api::status_has(status, Enumerator::kGeneral);
  if (function.has(Function::kQuery) && !function.has(Function::kPolls)) return true;
  if (by_runtime) {
    // Allocations and launches are the program's, unless the runtime has yet to make a context.
    return is_about_machine || lacks_context(call) ||
           !(launches_kernel(function) ||
             (function.has(Function::kAllocates) && call.status == api::CUDA_ERROR_OUT_OF_MEMORY));
  }
  if (call.status == api::CUDA_ERROR_NOT_INITIALIZED && was_forked_after_cuda()) return false;
  if (function.id == Fn::cuInit) return call.status != api::CUDA_ERROR_INVALID_VALUE;
  return is_about_machine &&
         (function.id == Fn::cuDevicePrimaryCtxRetain || function.has(Function::kSwitches));
}

}  // namespace

bool launches_kernel(const Function& function) {
  return function.has(Function::kLaunches) &&
         (function.has(Function::kComputes) || names_kernel(function));
}

bool is_runtime_tidying_up(const Record& call, const ThreadState& thread) {
  if (call.function->library != api::LibraryId::driver || !lacks_context(call)) return false;
  const auto is_in_name = [&](const char* verb) {
    return std::strstr(call.function->name, verb) != nullptr;
  };
  constexpr const char* kVerbs[] = {"Free", "Destroy", "Release", "Unload", "Unmap", "Unregister"};
  return std::ranges::any_of(kVerbs, is_in_name) && is_by_runtime(thread);
}

Doubt doubt_about(const Record& call, std::string_view status, const ThreadState& thread) {
  const Function& function = *call.function;
  if (function.has(Function::kComputes)) return Doubt::kNone;
  if (function.library == api::LibraryId::driver
          ? may_be_driver_probe(call, status, is_by_runtime(thread))
          : asks_for_gpu(call, status)) {
    return Doubt::kProbe;
  }
  // NCCL tries to share an allocation to learn whether the system can.
  if (function.id == Fn::cudaIpcGetMemHandle && status == "cudaErrorNotSupported")
    return Doubt::kProbe;
  if (is_refused_peer_access(function, status)) return Doubt::kProbe;
  if (function.has(Function::kAllocates) && api::status_has(status, Enumerator::kExhausted)) {
    return Doubt::kAllocation;
  }
  // Asking for too much shared memory fails before the launch, and so does code that cannot load.
  const bool is_about_kernel = names_kernel(function) || function.has(Function::kLoads);
  return is_about_kernel && !api::status_has(status, Enumerator::kGeneral) ? Doubt::kLaunch
                                                                           : Doubt::kNone;
}

}  // namespace cudnnspy::report
