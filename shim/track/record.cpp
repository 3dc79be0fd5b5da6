#include "shim/track/record.hpp"

#include <algorithm>
#include <new>

#include "shim/process/undisturbed.hpp"
#include "shim/track/pool.hpp"

namespace cudnnspy::track {

void Record::set_link(size_t index, Record* history, Word object) {
  if (history != nullptr && history->height >= kTallest) release(std::exchange(history, nullptr));
  links()[index] = {history, object};
  if (history == nullptr) return;
  height = std::max<uint8_t>(height, history->height + 1);
  has_by_value_tensor |= history->has_by_value_tensor;
}

Block* Pool::from_heap(size_t bytes) {
  const process::KeepErrno keep_errno;
  void* memory = ::operator new(bytes, std::nothrow);
  if (memory != nullptr) return new (memory) Block{1, static_cast<uint32_t>(bytes)};
  process::say_out_of_memory();
  return nullptr;
}

void Pool::to_heap(Block& block) {
  const process::KeepErrno keep_errno;
  ::operator delete(&block);
}

void Pool::clear() {
  for (Block*& spare : spare_) {
    while (spare != nullptr) to_heap(*std::exchange(spare, spare->next));
  }
  std::fill(std::begin(counts_), std::end(counts_), 0);
}

[[gnu::hot]] void release(Block& block, Pool* pool) {
  for (Block* spent = &block;
       spent->has_one_owner() || spent->references.fetch_sub(1, std::memory_order_acq_rel) == 1;) {
    const Record* previous = nullptr;
    if (spent->last != nullptr) {
      const Record& record = spent->first();
      for (uint32_t i = 0; i < record.link_count; ++i) release(record.links()[i].history, pool);
      previous = record.previous;
    }
    pool != nullptr ? pool->recycle(*spent) : Pool::to_heap(*spent);
    if (previous == nullptr) return;
    spent = &previous->block();
  }
}

}  // namespace cudnnspy::track
