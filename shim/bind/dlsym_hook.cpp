// A client that asks a library's handle for a function skips preloaded symbols, so dlsym is hooked.

#include <dlfcn.h>

#include "shim/bind/routes.hpp"
#include "shim/bind/unversioned.hpp"
#include "shim/process/undisturbed.hpp"
#include "shim/report/runtime_callers.hpp"
#include "shim/track/invocation.hpp"

namespace cudnnspy::bind {
namespace {

// Another preload's hook, if there is one, or else glibc's dlsym.
void* next_dlsym() {
  static std::atomic<void*> next;
  if (next.load(std::memory_order_relaxed) == nullptr) {
    next.store(process::real_dlsym(RTLD_NEXT, "dlsym"), std::memory_order_relaxed);
  }
  return next.load(std::memory_order_relaxed);
}

void* wrapper_for(void* handle, const char* name, const void* caller, bool is_nested) {
  if (handle != RTLD_DEFAULT && !is_nested) wrap_unversioned_copies(handle);
  // Runtimes before 11.3 look up each function here, this private one among them.
  if (name == std::string_view("cuGetExportTable")) report::note_possible_runtime(caller);
  const auto functions = api::functions_named(name);
  if (functions.empty()) return nullptr;
  // A library looks up its own names in its parts, as cuDNN's dispatcher does.
  const bool is_drivers = functions.front().library == api::LibraryId::driver;
  if (!is_drivers && is_nested) return nullptr;
  const auto from = cuda::object_at(caller);
  if (!is_drivers && from && from->defines_tag_starting("libcudnn")) return nullptr;

  void* real = process::real_dlsym(handle, name);
  if (real == nullptr && handle == RTLD_DEFAULT) real = look_up_from(from, name, "");
  const auto definer = cuda::object_at(real);
  // A preload that limits or traces the GPU hands out its own functions, and must still be called.
  void* meant = definer ? reinterpret_cast<decltype(&dlsym)>(next_dlsym())(handle, name) : nullptr;
  void* wrapper = definer && (meant != nullptr || handle == RTLD_DEFAULT)
                      ? pinned_wrapper(*definer, name, meant)
                      : nullptr;
  dlerror();
  return wrapper;
}

}  // namespace

struct Lookup {
  void* wrapper;  // Null to let the lookup go on as if there were no hook.
  void* next_dlsym;
};

// The lookup that follows replaces any pending dlerror, so that need not be kept here.
extern "C" Lookup cudnnspy_lookup(void* handle, const char* name, const void* caller) {
  // Allocators and sanitizers ask before the heap works, and only in these two scopes.
  const bool early =
      handle == RTLD_DEFAULT && name != nullptr && api::functions_named(name).empty();
  const bool is_own = track::here.inside_wrapper && track::here.in_flight == nullptr;
  if (handle == RTLD_NEXT || early || name == nullptr || is_own) {
    return {nullptr, next_dlsym()};
  }

  void* wrapper = nullptr;
  const track::OwnWork own_work;
  const bool is_nested = own_work.interrupted() != nullptr;
  process::unnoticed([&] { wrapper = wrapper_for(handle, name, caller, is_nested); });
  return {wrapper, next_dlsym()};
}

}  // namespace cudnnspy::bind
