#include "shim/python/position.hpp"

#include <atomic>
#include <bit>
#include <cstring>
#include <memory>
#include <span>

#include "shim/process/fault_guard.hpp"
#include "shim/process/signal_context.hpp"
#include "shim/python/attach.hpp"
#include "shim/python/frames.hpp"

namespace cudnnspy::python {
namespace {

constexpr size_t kDeepest = 128;
constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;

// Entries by their keys, which are hashes. It takes no lock, and when crowded, no more entries.
template <class Entry, int Bits>
class KnownEntries {
 public:
  template <class Make>
  const Entry* find(uint64_t key, Make make) {
    for (size_t probe = 0; probe < kMostProbes; ++probe) {
      auto& slot = slots_[((key * kGoldenRatio >> (64 - Bits)) + probe) % slots_.size()];
      const Entry* entry = slot.load(std::memory_order_acquire);
      if (entry == nullptr) [[unlikely]] {
        std::unique_ptr<const Entry> fresh = make();
        if (!fresh || slot.compare_exchange_strong(entry, fresh.get())) return fresh.release();
      }
      if (entry->key == key) return entry;
    }
    return nullptr;
  }

 private:
  static constexpr size_t kMostProbes = 16;

  std::array<std::atomic<const Entry*>, size_t{1} << Bits> slots_;
};

KnownEntries<KnownFrame, 16> known_frames;
KnownEntries<KnownStack, 15> known_stacks;

// The site of each recent step of a forward pass. A site is valid while its step stays the same.
class ForwardSites {
 public:
  // The first launch of a step is the operation's own. Later ones may need no gradient.
  void add(uint64_t step, const Site& site) {
    Entry& entry = entry_of(step);
    uint64_t old = entry.step.load(std::memory_order_relaxed);
    if (old == step || old == kWriting || !entry.step.compare_exchange_strong(old, kWriting))
      return;
    std::atomic_thread_fence(std::memory_order_release);
    entry.site = site;
    entry.step.store(step, std::memory_order_release);
    __builtin_prefetch(&entry_of(step + 2), 1);
  }

  Site find(uint64_t step) {
    const Entry& entry = entry_of(step);
    __builtin_prefetch(&entry_of(step - 2));
    if (step == kWriting || entry.step.load(std::memory_order_acquire) != step) return {};
    const Site site = entry.site;
    std::atomic_thread_fence(std::memory_order_acquire);
    return entry.step.load(std::memory_order_relaxed) == step ? site : Site();
  }

 private:
  static constexpr uint64_t kWriting = UINT64_MAX;
  struct Entry {
    std::atomic<uint64_t> step;
    Site site = {nullptr, 0, {}, {}};
  };

  // Consecutive steps are neighbours, and the high bits choose where a thread's steps begin.
  Entry& entry_of(uint64_t step) {
    return entries_[(step + ((step >> 32) * kGoldenRatio >> 32)) % entries_.size()];
  }

  std::array<Entry, 32768> entries_;
};

constinit ForwardSites forward_sites;

// A thread's own frames stand still while it is in a call, whoever has the GIL.
struct OwnMemory {
  template <class Number = uintptr_t>
  static Number at(uintptr_t address) {
    Number value = 0;
    std::memcpy(&value, reinterpret_cast<const void*>(address), sizeof value);
    return value;
  }
};

// Of its code and instruction. The address of code that has been freed, such as a notebook's
// cell, is soon used again.
uint64_t key_of(const Layout& layout, uintptr_t frame) {
  OwnMemory memory;
  Frames frames(layout, memory);
  const uintptr_t code = frames.code(frame);
  uint64_t start = OwnMemory::at<uint32_t>(code + layout.code.first_line);
  // A notebook compiles each statement as a module from line 1, so only their tables differ.
  if (start == 1) [[unlikely]] {
    const uintptr_t table = OwnMemory::at(code + layout.code.line_table);
    start = OwnMemory::at(table + layout.in_object(Layout::kContentsOfBytes));
  }
  return code * kGoldenRatio + std::rotl(frames.instruction(frame), 17) +
         std::rotl(OwnMemory::at(code + layout.code.file), 31) + std::rotl(start, 48);
}

[[gnu::noinline]] std::unique_ptr<KnownStack> read_stack(const Layout& layout, uint64_t key,
                                                         std::span<const uintptr_t> found) {
  Memory memory(layout);
  auto stack = std::make_unique<KnownStack>(KnownStack{key});
  for (const uintptr_t frame : found) {
    const uint64_t frame_key = key_of(layout, frame);
    const KnownFrame* known = known_frames.find(frame_key, [&] {
      return std::make_unique<KnownFrame>(KnownFrame{frame_key, read_frame(layout, memory, frame),
                                                     has_self(layout, memory, frame)});
    });
    if (known == nullptr) return nullptr;
    if (known->has_self) stack->methods.push_back(static_cast<uint8_t>(stack->frames.size()));
    stack->frames.push_back(known);
  }
  // A framework that was imported since can only be called from a new stack.
  attach_framework();
  return stack;
}

struct Walk {
  uintptr_t thread;
  Site& site;
};

// One for each layout, whose offsets are then constants.
template <size_t Index>
[[gnu::flatten, gnu::hot]] void walk_frames(void* argument) {
  static constexpr Layout kLayout = kLayouts[Index];
  const auto [thread, site] = *static_cast<const Walk*>(argument);
  OwnMemory memory;
  Frames frames(kLayout, memory);
  std::array<uintptr_t, kDeepest> found;
  size_t depth = 0;
  uint64_t key = 0;
  for (uintptr_t frame = frames.innermost(thread); frame != 0 && depth < kDeepest;
       frame = frames.caller(frame)) {
    found[depth++] = frame;
    key = (std::rotl(key, 23) * kGoldenRatio) ^ key_of(kLayout, frame);
  }
  if (depth == 0) return;
  site.stack = known_stacks.find(key, [&found, key, depth] {
    return read_stack(kLayouts[Index], key, {found.data(), depth});
  });
  if (site.stack == nullptr) return;
  uintptr_t last = 0;
  for (const uint8_t index : site.stack->methods) {
    const uintptr_t self = frames.first_local(found[index]);
    if (self == last || self == 0) continue;
    site.objects[site.count] = last = self;
    site.frames[site.count] = index;
    if (++site.count == Site::kMostObjects) break;
  }
}

constexpr auto kWalks = []<size_t... Index>(std::index_sequence<Index...>) {
  return std::array{&walk_frames<Index>...};
}
(std::make_index_sequence<std::size(kLayouts)>());

// A Python that is newer than its layout must not be read directly, so the first stack is tried
// out.
bool layout_fits(const Layout& layout, uintptr_t thread) {
  enum Fit : uint8_t { kUnknown, kYes, kNo };
  static std::atomic<Fit> fit;
  if (fit.load(std::memory_order_relaxed) == kUnknown) [[unlikely]] {
    Memory memory(layout);
    Frames frames(layout, memory);
    size_t depth = 0;
    uintptr_t frame = frames.innermost(thread);
    for (; depth < kDeepest && memory.has_type(frames.code(frame), "code"); ++depth) {
      frame = frames.caller(frame);
    }
    if (frame != 0 || depth > 0) fit = frame == 0 || depth == kDeepest ? kYes : kNo;
  }
  return fit.load(std::memory_order_relaxed) == kYes;
}

[[gnu::hot]] void locate(const Runtime& runtime, Position& position, bool is_launch) {
  const uintptr_t thread = runtime.is_initialized() != 0 ? runtime.this_thread() : 0;
  if (thread != 0 && layout_fits(*runtime.layout, thread)) {
    // Python frees a daemon thread's frames when it ends, whatever that thread is doing.
    Walk walk{thread, position.here};
    process::run_despite_rare_faults(kWalks[runtime.layout - kLayouts], &walk);
  }
  // A thread's first use of a library's thread-local data allocates, as no signal handler may.
  static thread_local uint64_t thread_number = 0;
  const Framework* framework = attached_framework();
  if (framework == nullptr || (thread_number == 0 && process::in_signal_context())) return;
  const Steps steps = framework->steps(thread_number);
  if (is_launch && steps.forward != 0 && position.here.stack != nullptr) {
    forward_sites.add(steps.forward, position.here);
  }
  position.backward = steps.backward != 0;
  if (position.backward) position.forward = forward_sites.find(steps.backward);
}

}  // namespace

[[gnu::hot]] Position locate_launch() {
  // A process without Python is searched ever more seldom.
  static thread_local uint64_t misses = 0;
  const Runtime* runtime = attached_runtime();
  if (runtime == nullptr && std::has_single_bit(++misses)) runtime = attach_runtime();
  Position position;
  if (runtime != nullptr) locate(*runtime, position, true);
  return position;
}

Position locate_call() {
  Position position;
  if (const Runtime* runtime = attach_runtime()) locate(*runtime, position, false);
  return position;
}

}  // namespace cudnnspy::python
