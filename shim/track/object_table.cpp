#include "shim/track/object_table.hpp"

#include <sched.h>

#include "shim/process/undisturbed.hpp"

namespace cudnnspy::track {

TableEntry::Bucket TableEntry::buckets[];

void TableEntry::wait_for_lock(Bucket& bucket) {
  while (!try_to_lock(bucket)) sched_yield();
}

Block* TableEntry::brought_to_front(Bucket& bucket, Block* first, Word address) {
  for (Block* before = first; before->next != nullptr; before = before->next) {
    Block* found = before->next;
    if (found->first().address != address) continue;
    before->next = found->next;
    std::atomic_signal_fence(std::memory_order_seq_cst);  // A forked child must not find a loop.
    found->next = first;
    bucket.store(reinterpret_cast<uintptr_t>(found) | kLocked, std::memory_order_release);
    return found;
  }
  return first;
}

void TableEntry::trim_bucket(Word address) {
  // A million objects make the average chain half as long.
  constexpr int kLongestChain = 32;
  Block* forgotten = nullptr;
  {
    const TableEntry entry(address);
    Block* last_kept = entry.others_;
    for (int length = 2; length < kLongestChain && last_kept != nullptr; ++length) {
      last_kept = last_kept->next;
    }
    if (last_kept == nullptr || last_kept->next == nullptr) return;
    forgotten = last_kept->next;
    last_kept->next = forgotten->next;
  }
  release(*forgotten);
  static std::atomic<bool> said;
  if (!said.exchange(true)) {
    process::unnoticed([] {
      process::say("about a million objects are alive: the least recently used are forgotten");
    });
  }
}

// A chain is whole at every instruction, so one that another thread was changing is still usable.
void TableEntry::unlock_all() {
  for (Bucket& bucket : buckets) {
    if ((bucket.load(std::memory_order_relaxed) & kLocked) != 0) bucket.fetch_and(~kLocked);
  }
}

[[gnu::hot]] Record* find_history(Word address) { return retain(TableEntry(address).history()); }

Record* history_in(Block* block) {
  if (block == nullptr) return nullptr;
  const TableEntry lock(block->first().address);
  return sealed(*block);
}

void unlock_table_after_fork() { TableEntry::unlock_all(); }

}  // namespace cudnnspy::track
