#include "tools/replay/gpu.hpp"

#include <dlfcn.h>

#include "tools/replay/outcome.hpp"

namespace cudnnspy::replay {
namespace {

cuda::Driver loaded_driver() {
  dlopen(cuda::Driver::kSoname, RTLD_LAZY | RTLD_LOCAL);
  return {};
}

}  // namespace

Gpu::Gpu(int device) : driver_(loaded_driver()), device_(device) {
  if (!driver_.object()) {
    absence_ = model::absence::kDriverNotFound;
  } else if (const CUresult result = CUDNNSPY_DRIVER(driver_, cuInit, 0U); result != CUDA_SUCCESS) {
    absence_ = model::absence::kDriverSaid + driver_.error_name(result);
  } else if (CUDNNSPY_DRIVER(driver_, cuDeviceGetCount, &count_) != CUDA_SUCCESS || count_ == 0) {
    absence_ = model::absence::kNoneFound;
  }
}

void Gpu::use(int device) const {
  if (!absence_.empty()) throw CannotRun("it needs a GPU, and " + absence_);
  const std::string name = "GPU " + std::to_string(device);
  if (device >= count_) {
    throw CannotRun("there is no " + name + ": this machine has " + std::to_string(count_));
  }
  CUdevice handle = 0;
  CUcontext context = nullptr;
  require(CUDNNSPY_DRIVER(driver_, cuDeviceGet, &handle, device), "open " + name);
  require(CUDNNSPY_DRIVER(driver_, cuDevicePrimaryCtxRetain, &context, handle), "open " + name);
  require(CUDNNSPY_DRIVER(driver_, cuCtxSetCurrent, context), "open " + name);
}

int Gpu::second(const std::string& thing) const {
  if (count_ == 1) throw CannotRun(thing + " was on a second GPU, and there is only one");
  return (device_ + 1) % std::max(count_, 1);
}

void Gpu::require(CUresult result, const std::string& what) const {
  if (result != CUDA_SUCCESS) throw CannotRun("cannot " + what + ": " + driver_.error_name(result));
}

std::optional<std::string> Gpu::wait() const {
  const CUresult result = CUDNNSPY_DRIVER(driver_, cuCtxSynchronize);
  return result != CUDA_SUCCESS ? std::optional(cuda::runtime_name(result)) : std::nullopt;
}

}  // namespace cudnnspy::replay
