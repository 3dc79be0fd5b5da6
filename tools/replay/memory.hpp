// Gives each buffer its own allocation, of the recorded kind, alignment and overlap, when it is
// first used. The process is about to end, so nothing is freed.
#pragma once

#include "tools/plan/memory_plan.hpp"
#include "tools/replay/gpu.hpp"

namespace cudnnspy::replay {

using plan::PlannedBuffer;

class Memory {
 public:
  Memory(const model::Recording& recording, const model::Objects& objects, const Gpu& gpu,
         std::vector<std::string>& notes);

  // Throws CannotRun.
  api::Word address(const std::string& buffer);

  // All but the workspaces, which are not filled. Nothing can be copied during a stream capture.
  void allocate_ahead();

  // Another call may have left its own values where this one looks for lengths and offsets.
  void refill_for(const model::Call& call);
  // Puts the recorded inputs in place, over whatever earlier calls wrote.
  void restore_data();
  // Of the buffers that the call has written. Its work must have finished.
  [[nodiscard]] std::vector<model::OutputSummary> summarise_outputs(
      const model::Call& call, const model::Objects& objects) const;

  // One that an earlier call has used can only grow, at a new address. Gives false if it is to stay
  // short, or cannot move because others overlap it.
  bool resize(const std::string& buffer, uint64_t size);
  [[nodiscard]] uint64_t size(const std::string& buffer) const;

  // Nothing if it is not readable. Throws CannotRun.
  std::optional<std::string> read(const std::string& buffer);
  void write(const std::string& buffer, uint64_t offset, std::string_view bytes) const;

  plan::MemoryPlan planned;  // Contents can be changed until the first buffer is used.

 private:
  struct Place {
    api::Word address;
    bool readable;
    bool through_driver;
  };

  void require_room_on_host() const;
  [[nodiscard]] bool must_be_pinned(const plan::Allocation& allocation) const;
  void place(const plan::Allocation& allocation);
  api::Word allocate(const model::Buffer& buffer, uint64_t size);
  void fill(const PlannedBuffer& buffer) const;
  void fill_with_addresses(const PlannedBuffer& array);

  const model::Recording& recording_;
  const Gpu& gpu_;
  std::vector<std::string>& notes_;
  std::map<std::string, Place> places_;  // Of those that have been allocated.
};

// Address space that cannot be read or written.
api::Word unreadable_address(uint64_t size = 4096);

// Memory of that size, directly followed by such address space.
char* before_unreadable_memory(uint64_t size);

}  // namespace cudnnspy::replay
