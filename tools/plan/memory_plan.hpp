// The memory and contents of each buffer, for a replay and an exported program alike.
#pragma once

#include <deque>
#include <map>

#include "core/model/buffer_use.hpp"
#include "core/model/recording.hpp"

namespace cudnnspy::plan {

// Pageable memory beyond this stays zero, and so takes no room.
inline constexpr uint64_t kMostHostBytesFilled = 256 << 20;

struct PlannedBuffer {
  const model::Buffer* recorded;
  model::BufferUse use;
  model::Value contents;
  uint64_t size = 0;
  uint64_t needed = 0;  // By the descriptors.
  bool is_used = false;
  bool is_signed = false;  // Its made-up reals may be negative.
  bool is_short = false;   // Its recorded allocation was, and it stays so.
  bool is_shared = false;  // By several uses, as an address is that an allocator hands out again.

  // Of an array of addresses: the buffer that they lead into, one every `step` bytes.
  std::string points_into;
  uint64_t step = 0;

  [[nodiscard]] std::string data_type() const;
  // Its bytes before the call, if the file has them.
  [[nodiscard]] std::optional<std::string> data() const;
  // To repeat over so many bytes: its contents, or else values that are valid for its type and use,
  // and the same on every machine. Never empty.
  [[nodiscard]] std::string pattern(uint64_t bytes) const;

  // That of a plan which was destroyed before the file was written.
  [[nodiscard]] bool is_workspace_of_unknown_size() const {
    return use.use == api::Use::kWorkspace && !use.size && !recorded->size;
  }

  // Of the one that its allocation starts with.
  [[nodiscard]] const std::string& base() const {
    return recorded->overlaps ? *recorded->overlaps : recorded->name;
  }
};

// Buffers that overlap, in one allocation that starts on a multiple of 256.
struct Allocation {
  struct Member {
    const PlannedBuffer* buffer;
    uint64_t offset;
  };
  const model::Buffer* base;
  // In the order to fill them: recorded contents go in last, over any that are made up.
  std::vector<Member> members;
  uint64_t size = 1;
  bool readable = false;  // A pointer that is only stored in a descriptor needs no memory, or GPU.
  bool from_driver = false;

  // Then only the driver can copy to it.
  [[nodiscard]] bool on_device() const {
    return from_driver && base->memory != model::MemoryKind::kPinned;
  }
};

// Points into the recording, which must outlive it.
class MemoryPlan {
 public:
  MemoryPlan(const model::Recording& recording, const model::Objects& objects,
             std::vector<std::string>& notes);

  // Null if there is none of that name.
  [[nodiscard]] const PlannedBuffer* find(const std::string& buffer) const;
  // One on the GPU that the file does not have. Gives its name, which starts with the one given.
  std::string add(std::string name, uint64_t size, model::BufferUse use);

  // The one that holds this buffer. Throws CannotRun if its size overflows.
  [[nodiscard]] Allocation allocation_of(const std::string& buffer) const;

  // The call's shared buffers of made-up lengths and offsets, as they must be filled before it.
  [[nodiscard]] std::vector<PlannedBuffer> refills_for(const model::Call& call) const;

  std::map<std::string, PlannedBuffer> buffers;

 private:
  // The call's buffers of lengths, offsets and indexes that were not recorded, with values to
  // repeat over them. Every sequence is as long as the shapes and the buffers' sizes allow.
  [[nodiscard]] std::vector<PlannedBuffer> steering_for(const model::Call& call) const;

  std::deque<model::Buffer> added_;
  const model::Recording& recording_;
  const model::Objects& objects_;
};

bool is_on_other_gpu(const model::Buffer& buffer, const model::Recording& recording);
std::string short_allocation_note(const model::Buffer& buffer);

}  // namespace cudnnspy::plan
