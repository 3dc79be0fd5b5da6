// Takes the shim out of a running process's calls, and puts it back. Two processes differ by more
// than the 1% that is to be measured, so PyTorch's steps take turns within one.

#include <sys/mman.h>

#include <utility>
#include <vector>

#include "core/api/api.hpp"
#include "core/cuda/loaded_object.hpp"

namespace {

using cudnnspy::cuda::LoadedObject;

// Each reference that the loader bound to the shim, with the address that it does not hold now.
std::vector<std::pair<void**, void*>> references;

void* real_function(std::string_view name) {
  void* address = nullptr;
  cudnnspy::cuda::find_object([&](const LoadedObject& object) {
    const auto symbol = object.find(name);
    if (!symbol) return false;
    // A first step makes thousands of lookups, which the shim's hook must be charged for.
    const bool is_dlsym = name == "dlsym" && symbol->tag.starts_with("GLIBC");
    if (is_dlsym || cudnnspy::api::version_by_tag(symbol->tag)) address = symbol->address;
    return address != nullptr;
  });
  return address;
}

}  // namespace

// Gives their number. Lazy binding would hide some, so the process needs LD_BIND_NOW.
extern "C" [[gnu::visibility("default")]] int find_references() {
  const auto shim = cudnnspy::cuda::find_object(
      [](const LoadedObject& object) { return object.file_name() == "libcudnnspy.so"; });
  if (!shim) return 0;
  cudnnspy::cuda::for_each_object([&](const LoadedObject& object) {
    object.for_each_import([&](const LoadedObject::Import& import) {
      if (!shim->contains(*import.slot)) return;
      constexpr uintptr_t kPage = 4096;
      void* page = reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(import.slot) & -kPage);
      void* real = real_function(import.name);
      if (real != nullptr && mprotect(page, kPage, PROT_READ | PROT_WRITE) == 0) {
        references.emplace_back(import.slot, real);
      }
    });
  });
  return static_cast<int>(references.size());
}

extern "C" [[gnu::visibility("default")]] void toggle_shim() {
  for (auto& [slot, other] : references) std::swap(*slot, other);
}
