// Finds an object's history by its address. Each bucket has its own lock, so threads that work on
// their own descriptors do not meet.
#pragma once

#include "shim/track/sketches.hpp"

namespace cudnnspy::track {

// Holds the lock of one address for as long as it lives. Never hold two.
class TableEntry {
 public:
  explicit TableEntry(Word address) : bucket_(bucket_of(address)) {
    if (!try_to_lock(bucket_)) [[unlikely]] {
      wait_for_lock(bucket_);
    }
    block_ = reinterpret_cast<Block*>(bucket_.load(std::memory_order_relaxed) - kLocked);
    if (block_ != nullptr && block_->first().address != address) [[unlikely]] {
      block_ = brought_to_front(bucket_, block_, address);
      if (block_->first().address != address) others_ = std::exchange(block_, nullptr);
    }
    if (block_ != nullptr) others_ = block_->next;
  }
  ~TableEntry() {
    bucket_.store(reinterpret_cast<uintptr_t>(block_ != nullptr ? block_ : others_),
                  std::memory_order_release);
  }
  TableEntry(const TableEntry&) = delete;
  TableEntry& operator=(const TableEntry&) = delete;

  [[nodiscard]] Record* history() const { return block_ != nullptr ? sealed(*block_) : nullptr; }
  [[nodiscard]] bool shares_its_bucket() const { return others_ != nullptr; }

  // Takes over a reference to the new history, if any, and hands out the table's to the old one.
  Record* exchange(Record* history) {
    Record* old = this->history();
    if (history != nullptr) history->block().last = history;
    exchange_block(history != nullptr ? &history->block() : nullptr);
    return old;
  }

  // The same, but sketches stay as they are.
  Block* exchange_block(Block* block) {
    if (block != nullptr) block->next = others_;
    if (block_ != nullptr) block_->open_for.store(Block::kClosed, std::memory_order_relaxed);
    return std::exchange(block_, block);
  }

  // For a new object, with the table's reference. False if its bucket is in use.
  static bool add_to_empty_bucket(Word address, Block& block) {
    block.next = nullptr;
    uintptr_t empty = 0;
    return bucket_of(address).compare_exchange_strong(empty, reinterpret_cast<uintptr_t>(&block),
                                                      std::memory_order_release,
                                                      std::memory_order_relaxed);
  }

  // Bounds the table, for an application that leaks objects by the million.
  static void trim_bucket(Word address);

  static void unlock_all();

 private:
  using Bucket = std::atomic<uintptr_t>;
  static constexpr int kBucketBits = 16;
  static constexpr uintptr_t kLocked = 1;

  static Bucket& bucket_of(Word address) {
    return buckets[address * 0x9e3779b97f4a7c15U >> (64 - kBucketBits)];
  }
  static bool try_to_lock(Bucket& bucket) {
    return (bucket.fetch_or(kLocked, std::memory_order_acquire) & kLocked) == 0;
  }
  [[gnu::cold]] static void wait_for_lock(Bucket& bucket);
  static Block* brought_to_front(Bucket& bucket, Block* first, Word address);

  // The first block of each chain, which runs from the most recently used to the least, with the
  // lock in its lowest bit.
  [[gnu::visibility("hidden")]] static Bucket buckets[size_t{1} << kBucketBits];

  Bucket& bucket_;
  Block* block_;
  Block* others_ = nullptr;
};

// With a reference for the caller.
Record* find_history(Word address);

// For a block that the caller holds, which need not be in the table. Null for null.
Record* history_in(Block* block);

// Opaque buffers share the table, under keys that no object can have.
inline Word buffer_key(Word address) { return address | Word{1} << 63; }

void unlock_table_after_fork();

}  // namespace cudnnspy::track
