#pragma once

#include <vector>

#include "shim/track/sketches.hpp"

namespace cudnnspy::track {

// A thread's latest calls, in runs that each hold a block. Only that thread uses them.
class RecentCalls {
 public:
  // The calls in a block, then the destruction of the object that they are the history of.
  struct Run {
    Block* block;
    const api::Function* destruction;  // Or null.
    bool is_destruction_alone;
  };

  RecentCalls() {
    for (size_t i = 0; i < kCapacity; ++i) ring_[i].next = &ring_[(i + 1) % kCapacity];
  }
  RecentCalls(const RecentCalls&) = delete;
  RecentCalls& operator=(const RecentCalls&) = delete;

  // Takes over a reference. With a destruction, the run is that alone.
  void push(Block* block, Pool& pool, const api::Function* destruction = nullptr) {
    newest_ = newest_->next;
    Block* oldest = std::exchange(newest_->run.block, block);
    newest_->run.destruction = destruction;
    newest_->run.is_destruction_alone = destruction != nullptr;
    if (oldest != nullptr) release(*oldest, &pool);
    // By its turn to leave, a block has long left the cache.
    const auto* leaving = reinterpret_cast<const char*>(newest_->next->next->run.block);
    __builtin_prefetch(leaving, 1);
    __builtin_prefetch(leaving + sizeof(Block) + sizeof(Record), 1);
  }

  // Starts a run with a block for sketches, which has one reference. Null if there is no memory.
  Block* begin_sketches(Pool& pool) {
    // Sketches that nobody has read own nothing, so their block is used again as it is.
    Place* oldest = newest_->next;
    Block* block = oldest->run.block;
    if (block == nullptr || !block->has_one_owner() || block->last != nullptr) [[unlikely]] {
      return begin_in_new_block(pool);
    }
    oldest->run.destruction = nullptr;
    oldest->run.is_destruction_alone = false;
    newest_ = oldest;
    return block;
  }

  Run& newest() { return newest_->run; }

  // Oldest first.
  std::vector<Ref> records(Pool& pool) const;
  void clear();

 private:
  static constexpr size_t kCapacity = 64;

  struct Place {
    Run run;
    Place* next;
  };

  Block* begin_in_new_block(Pool& pool);

  Place* newest_ = ring_;
  Place ring_[kCapacity] = {};
};

}  // namespace cudnnspy::track
