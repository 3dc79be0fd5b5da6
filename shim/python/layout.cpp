#include "shim/python/layout.hpp"

#include "core/cuda/loaded_object.hpp"
#include "shim/process/safe_read.hpp"

namespace cudnnspy::python {
namespace {

// Both functions only load a pointer.
std::optional<Interpreter> main_interpreter(const cuda::LoadedObject& python,
                                            const Layout& layout) {
  const auto get =
      python.find(layout.minor_version > 6 ? "PyInterpreterState_Main" : "PyInterpreterState_Head");
  const auto get_thread = python.find("PyInterpreterState_ThreadHead");
  void* interpreter = get && get_thread ? reinterpret_cast<void* (*)()>(get->address)() : nullptr;
  if (interpreter == nullptr) return {};
  void* thread = nullptr;
  if (layout.minor_version >= 11) {
    thread = reinterpret_cast<void* (*)(void*)>(get_thread->address)(interpreter);
  } else {
    // Until then the interpreter is on the heap, and finalisation may be freeing it.
    process::safe_read(&thread, static_cast<void**>(interpreter) + 1, sizeof thread);
  }
  return Interpreter{&layout, reinterpret_cast<uintptr_t>(interpreter),
                     reinterpret_cast<uintptr_t>(thread)};
}

}  // namespace

std::optional<Interpreter> find_interpreter() {
  std::optional<Interpreter> found;
  // Nothing is kept between calls, and inside the search libpython cannot be unloaded.
  cuda::find_object([&](const cuda::LoadedObject& object) {
    if (!object.find("PyInterpreterState_Head")) return false;
    const bool free_threaded = object.find("_Py_DecRefShared").has_value();
    for (const Layout& layout : kLayouts) {
      if (layout.free_threaded != free_threaded || !object.find(layout.introduced)) continue;
      found = main_interpreter(object, layout);
      break;
    }
    return found.has_value();
  });
  return found;
}

}  // namespace cudnnspy::python
