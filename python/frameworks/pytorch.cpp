// PyTorch numbers the nodes of its autograd graph, by thread, as the forward pass makes them. A
// hook on each node would cost microseconds and show in the program, so the numbers come from three
// functions that libtorch exports. This is built without its headers, to serve every release.

#include <atomic>
#include <new>

#include "python/frameworks/framework.hpp"

asm("/* " CUDNNSPY_HASH
    " */\n"
    ".section .rodata\n"
    ".hidden cudnnspy_script\n"
    "cudnnspy_script: .incbin \"" CUDNNSPY_SCRIPT
    "\"\n"
    ".byte 0\n"
    ".previous");
extern "C" const char cudnnspy_script[];

namespace cudnnspy::python {
namespace {

// A std::shared_ptr<Node>, or in later releases a c10::intrusive_ptr<Node>, which leaves the second
// word alone. With a destructor, it is returned through memory as they are.
struct NodePointer {
  char* node;
  char* control_block;

  ~NodePointer() {}  // NOLINT(modernize-use-equals-default)

  // It follows a virtual table's pointer, in the control block or else in the node.
  [[nodiscard]] std::atomic<uint32_t>& references() const {
    return *reinterpret_cast<std::atomic<uint32_t>*>((control_block ? control_block : node) + 8);
  }
  // A Node begins with sequence_nr_, topological_nr_, some flags and thread_id_.
  [[nodiscard]] const uint64_t* members() const {
    return reinterpret_cast<const uint64_t*>(node + (control_block ? 24 : 16));
  }
};

std::atomic<uint64_t (*)()> next_sequence_number;
std::atomic<uint64_t (*)()> current_thread_id;
std::atomic<NodePointer (*)()> get_current_node;
std::atomic<bool> count_is_checked;

uint64_t step(uint64_t thread, uint64_t sequence_number) {
  constexpr int kSequenceBits = 40;
  return sequence_number >> kSequenceBits == 0 ? thread << kSequenceBits | sequence_number : 0;
}

// Only the result's own storage can show a word that was left alone.
const NodePointer& current_node(NodePointer (*get)(), uintptr_t (&storage)[2]) {
  storage[1] = 0;
  asm volatile("" : : "r"(storage) : "memory");
  return *new (storage) NodePointer(get());
}

uint64_t backward_step() {
  const auto get = get_current_node.load(std::memory_order_relaxed);
  if (get == nullptr) return 0;
  uintptr_t storage[2][2];
  const NodePointer& current = current_node(get, storage[0]);
  if (current.node == nullptr) return 0;
  // Nothing is written until a second reference has been seen to raise that very count.
  if (!count_is_checked.load(std::memory_order_relaxed)) {
    const uint32_t before = current.references();
    if (current_node(get, storage[1]).references() != before + 1) {
      get_current_node = nullptr;
      return 0;
    }
    --current.references();
    count_is_checked = true;
  }
  // Never the last: the engine holds the node that it runs.
  --current.references();
  // A gradient's accumulation has no number, and still belongs to the backward pass.
  const uint64_t known = step(current.members()[3], current.members()[0]);
  return known != 0 ? known : UINT64_MAX;
}

Steps steps(uint64_t& thread_number) {
  const auto next = next_sequence_number.load(std::memory_order_relaxed);
  const auto thread = current_thread_id.load(std::memory_order_relaxed);
  if (next == nullptr || thread == nullptr) return {};
  if (thread_number == 0) thread_number = thread();
  return {step(thread_number, next() - 1), backward_step()};
}

template <class Function>
void bind(std::atomic<Function>& function, void* address) {
  function = reinterpret_cast<Function>(address);
}

constexpr Framework kPytorch{steps, cudnnspy_script};

}  // namespace

extern "C" [[gnu::visibility("default")]] const Framework* cudnnspyFindFramework(
    FindFunction find) {
  if (find("_Z13THPDevice_NewRKN3c106DeviceE") == nullptr) return nullptr;
  bind(next_sequence_number, find("_ZN2at15sequence_number4peekEv"));
  bind(current_thread_id, find("_ZN2at14RecordFunction15currentThreadIdEv"));
  bind(get_current_node, find("_ZN5torch8autograd16get_current_nodeEv"));
  return &kPytorch;
}

}  // namespace cudnnspy::python
