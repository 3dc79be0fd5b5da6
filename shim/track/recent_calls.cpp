#include "shim/track/recent_calls.hpp"

#include <algorithm>

#include "shim/track/object_table.hpp"
#include "shim/track/tracker.hpp"

namespace cudnnspy::track {

[[gnu::hot]] Block* RecentCalls::begin_in_new_block(Pool& pool) {
  Block* block = pool.take(kSketchBlockBytes);
  if (block == nullptr) return nullptr;
  block->last = nullptr;
  push(block, pool);
  return block;
}

std::vector<Ref> RecentCalls::records(Pool& pool) const {
  std::vector<Ref> found;
  for (size_t age = 0; age < kCapacity && found.size() < kCapacity; ++age) {
    const Run& run = ring_[(newest_ - ring_ + kCapacity - age) % kCapacity].run;
    if (run.block == nullptr) break;
    Record* last = history_in(run.block);
    if (run.destruction != nullptr) {
      if (Ref destruction = record_destruction(*run.destruction, *last, pool))
        found.push_back(std::move(destruction));
    }
    for (const Record* call = last;
         !run.is_destruction_alone && call != nullptr && &call->block() == run.block;
         call = call->previous) {
      found.push_back(Ref::share(call));
    }
  }
  found.resize(std::min(found.size(), kCapacity));
  std::ranges::reverse(found);
  return found;
}

void RecentCalls::clear() {
  for (Place& place : ring_) {
    if (Block* block = std::exchange(place.run, {}).block) release(*block);
  }
}

}  // namespace cudnnspy::track
