#include "shim/bind/unversioned.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <set>
#include <vector>

#include "shim/bind/routes.hpp"
#include "shim/process/undisturbed.hpp"

namespace cudnnspy::bind {
namespace {

using cuda::LoadedObject;

void redirect(const LoadedObject& object, void** slot, void* wrapper) {
  const uintptr_t size = getpagesize();
  void* page = reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(slot) / size * size);
  const bool read_only = object.is_read_only_after_loading(slot);
  if (*slot == wrapper || (read_only && mprotect(page, size, PROT_READ | PROT_WRITE) != 0)) return;
  __atomic_store_n(slot, wrapper, __ATOMIC_RELEASE);
  if (read_only) mprotect(page, size, PROT_READ);
}

// A framework has a million relocations, and Triton loads a library for every kernel. Only the
// thread that holds this is spared the repeat, which keeps it free of locks.
class Scanned {
 public:
  Scanned() : is_held_(!busy.exchange(true)) {
    if (!is_held_) return;
    if (pairs == nullptr) pairs = new std::set<std::pair<uintptr_t, uintptr_t>>;
    // After an unloading, another object can have the same address.
    const uint64_t now = cuda::unload_count();
    if (std::exchange(unloaded, now) != now) pairs->clear();
  }
  ~Scanned() {
    if (is_held_) busy = false;
  }
  Scanned(const Scanned&) = delete;
  Scanned& operator=(const Scanned&) = delete;

  bool is_new(const LoadedObject& object, const LoadedObject& copy) const {
    return !is_held_ || pairs->emplace(object.begin(), copy.begin()).second;
  }

 private:
  static inline std::atomic<bool> busy;
  static inline std::set<std::pair<uintptr_t, uintptr_t>>* pairs;
  static inline uint64_t unloaded;
  bool is_held_;
};

bool is_wrapped(std::string_view name) { return !api::functions_named(name).empty(); }

// Copied out of the object, which another thread may unload at any time.
struct Client {
  std::string path;
  uintptr_t begin;
};

void redirect_references(const Client& client, const LoadedObject& copy) {
  const auto object = cuda::find_object([&](const LoadedObject& loaded) {
    return loaded.begin() == client.begin && loaded.path() == client.path;
  });
  if (!object) return;
  object->for_each_import([&](const LoadedObject::Import& import) {
    if (import.versioned || !is_wrapped(import.name)) return;
    const std::string name(import.name);
    if (!copy.contains(look_up_from(object, name.c_str(), ""))) return;
    if (void* wrapper = pinned_wrapper(copy, name)) redirect(*object, import.slot, wrapper);
  });
}

// At start-up nothing is unloaded, and a dlopen could run a library's constructors too early.
void redirect_references_to(const LoadedObject& copy, const char* marker, bool at_start) {
  const Scanned scanned;
  std::vector<Client> clients;
  cuda::for_each_object([&](const LoadedObject& object) {
    if (!scanned.is_new(object, copy)) return;
    // A copy calls its own exports through the loader too.
    if (object.find(marker) || object.may_need_unversioned(is_wrapped))
      clients.push_back({object.path(), object.begin()});
  });
  for (const Client& client : clients) {
    const bool stays = at_start || client.path.empty();
    // This also waits for another thread's dlopen to finish with the object.
    void* held = stays ? nullptr : dlopen(client.path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (stays || held != nullptr) redirect_references(client, copy);
    if (held != nullptr) dlclose(held);
  }
}

}  // namespace

void wrap_unversioned_copies(void* scope) {
  // Clients look up many names in one handle. A process without CUDA takes no lock here that dlsym
  // itself would not.
  static thread_local std::pair<void*, void*> checked;
  const std::pair<void*, void*> now(
      scope, scope != RTLD_NEXT ? static_cast<link_map*>(scope)->l_ld : nullptr);
  if (std::exchange(checked, now) == now) return;
  for (const api::Library& library : api::kLibraries) {
    const char* marker = library.marker;
    void* address = process::real_dlsym(scope, marker);
    const auto copy = address != nullptr ? cuda::object_at(address) : std::nullopt;
    const auto symbol = copy ? copy->find(marker) : std::nullopt;
    if (copy && symbol && !api::version_by_tag(symbol->tag) && cuda::version_of(*copy, marker)) {
      redirect_references_to(*copy, marker, scope == RTLD_NEXT);
    }
  }
}

}  // namespace cudnnspy::bind
