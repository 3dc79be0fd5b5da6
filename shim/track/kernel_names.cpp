#include "shim/track/kernel_names.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "core/cuda/driver.hpp"
#include "core/model/elements.hpp"
#include "shim/process/no_destructor.hpp"
#include "shim/process/safe_read.hpp"
#include "shim/process/signal_context.hpp"
#include "shim/process/spin_lock.hpp"
#include "shim/track/log_line.hpp"

namespace cudnnspy::track {
namespace {

// A kernel and the address of its name, or a second handle for a kernel and the first. A framework
// registers tens of thousands at start-up, so they are only appended, and searched when needed.
struct Entry {
  Word key;
  Word value;
};
// The driver's caller need not keep the name.
struct DriverKernel {
  std::string name;
  Word owner = 0;  // An address in the library that asked for it.
  uint64_t unloads = 0;
};
// For a program that compiles kernels without end.
constexpr size_t kMostDriverKernels = 1 << 18;

struct Registry {
  process::SpinLock lock;
  std::vector<Entry> names;
  std::vector<Entry> stubs;
  std::unordered_map<Word, DriverKernel> of_driver;
  uint64_t unloads = 0;  // After one, a handle can mean another kernel.
};
constinit process::NoDestructor<Registry> registry;

// Handles that are known to have their name, so that a launch need not take the lock. They change
// only under it.
std::array<std::atomic<Word>, 509> named_handles;

void forget_named_handles() {
  for (std::atomic<Word>& handle : named_handles) handle.store(0, std::memory_order_relaxed);
}

// The latest entry wins, since an unloaded library's addresses can be used again.
Word look_up(const std::vector<Entry>& entries, Word key, Word otherwise) {
  const std::lock_guard hold(registry.get().lock);
  for (auto entry = entries.rbegin(); entry != entries.rend(); ++entry) {
    if (entry->key == key) return entry->value;
  }
  return otherwise;
}

// The name lives in the kernel's library, which may be gone.
std::string read_name(Word address) {
  std::string name(4096, '\0');
  process::safe_read(name.data(), api::from_word<const void*>(address), name.size() - 1);
  return name.substr(0, name.find('\0'));
}

std::optional<DriverKernel> driver_kernel(Word handle) {
  Registry& known = registry.get();
  const std::lock_guard hold(known.lock);
  const auto found = known.of_driver.find(handle);
  return found != known.of_driver.end() ? std::optional(found->second) : std::nullopt;
}

// Some ask for the same kernel before every launch. Without a name, any earlier one stays.
void name_driver_kernel(Word handle, std::string_view name, Word owner) {
  Registry& known = registry.get();
  const std::lock_guard hold(known.lock);
  if (known.of_driver.size() >= kMostDriverKernels) {
    known.of_driver.clear();
    forget_named_handles();
  }
  DriverKernel& kernel = known.of_driver[handle];
  kernel.unloads = known.unloads;
  if (kernel.owner != 0 && (name.empty() || name == kernel.name)) return;
  kernel.name = name;
  kernel.owner = owner;
  LineWriter::forget_texts();
}

void note_driver_kernel(const Invocation& call) {
  if (!call.function.has(api::Function::kQuery)) {
    const std::lock_guard hold(registry.get().lock);
    ++registry.get().unloads;
    return forget_named_handles();
  }
  const Word handle = *api::from_word<const Word*>(call.words[0]);
  if (const auto name_at = call.function.index_of("name")) {
    name_driver_kernel(handle, api::from_word<const char*>(call.words[*name_at]),
                       api::to_word(call.caller));
  } else if (const auto same = driver_kernel(call.words[1])) {
    name_driver_kernel(handle, same->name, same->owner);
  }
}

}  // namespace

void note_kernel(const Invocation& call) {
  Registry& known = registry.get();
  const auto add = [&](std::vector<Entry>& entries, Entry entry) {
    const std::lock_guard hold(known.lock);
    entries.push_back(entry);
    LineWriter::forget_texts();
  };
  if (call.function.id == api::Fn::nvcc_cudaRegisterFunction) {
    return add(known.names, {call.words[1], call.words[3]});
  }
  if (!call.succeeded()) return;
  if (call.function.library == api::LibraryId::driver) return note_driver_kernel(call);
  const Word handle = *api::from_word<const Word*>(call.words[0]);
  if (look_up(known.stubs, handle, 0) != call.words[1]) add(known.stubs, {handle, call.words[1]});
}

[[gnu::hot]] void learn_kernel_name(const Invocation& launch) {
  const auto parameters = launch.function.parameters;
  const auto kernel = std::ranges::find(parameters, api::Role::kKernel, &api::Parameter::role);
  if (kernel == parameters.end()) return;
  const Word handle = launch.words[kernel - parameters.begin()];
  std::atomic<Word>& named = named_handles[handle % named_handles.size()];
  if (named.load(std::memory_order_relaxed) == handle) return;
  {
    Registry& known = registry.get();
    const std::lock_guard hold(known.lock);
    const auto found = known.of_driver.find(handle);
    if (found != known.of_driver.end() && found->second.unloads == known.unloads)
      return named.store(handle, std::memory_order_relaxed);
  }
  // A launch takes either kind of handle. Both queries came with CUDA 12.3.
  const cuda::Driver driver(launch.library.object());
  const char* name = nullptr;
  const bool is_named =
      CUDNNSPY_DRIVER(driver, cuFuncGetName, &name, api::from_word<CUfunction>(handle)) == 0 ||
      CUDNNSPY_DRIVER(driver, cuKernelGetName, &name, api::from_word<CUkernel>(handle)) == 0;
  name_driver_kernel(handle, is_named && name != nullptr ? name : "", api::to_word(launch.caller));
}

KernelName kernel_name(Word kernel) {
  const Word stub = look_up(registry.get().stubs, kernel, kernel);
  std::string name = read_name(look_up(registry.get().names, stub, 0));
  const auto of_driver = name.empty() ? driver_kernel(kernel) : std::nullopt;
  const auto* owner = api::from_word<const void*>(of_driver ? of_driver->owner : stub);
  const auto object = cuda::object_at(owner);
  if (of_driver) {
    name = of_driver->name;
  } else if (const auto symbol = object && name.empty() ? object->symbol_at(owner) : std::nullopt) {
    name = symbol->name;
  }
  const std::string_view file = !object                       ? ""
                                : object->file_name().empty() ? "the program"
                                                              : object->file_name();
  return {name.empty() ? model::address_text(kernel) : demangled(name), std::string(file)};
}

std::string demangled(const std::string& symbol) {
  // The demangler takes stack in proportion to the name.
  constexpr size_t kLongest = 1024;
  if (process::in_signal_context() || !symbol.starts_with("_Z") || symbol.size() > kLongest)
    return symbol;
  const std::unique_ptr<char, decltype(&std::free)> name(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), &std::free);
  if (name == nullptr) return symbol;
  // Numba's ABI tags are a hundred characters of noise.
  std::string text = name.get();
  for (size_t tag = 0; (tag = text.find("[abi:", tag)) != std::string::npos;) {
    text.erase(tag, std::min(text.find(']', tag), text.size()) + 1 - tag);
  }
  return text;
}

void unlock_kernel_names_after_fork() {
  // A table that another thread was growing cannot be trusted, so the child starts afresh.
  if (Registry* known = registry.existing(); known != nullptr && known->lock.held()) {
    registry.abandon();
    forget_named_handles();
  }
}

}  // namespace cudnnspy::track
