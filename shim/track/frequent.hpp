// The hot path: a call that creates, sets or destroys a descriptor, with plain values.
//
// Nearly every descriptor is set straight after its creation, by the same thread. Those calls are
// appended to one block as sketches, with no lookup, count or allocation of their own. Each
// function here gives false if the call is not that usual, and leaves it to the tracker.
#pragma once

#include "shim/track/tracker.hpp"

namespace cudnnspy::track {

// Of a frequent function. A handle lives long, and so is never open for sketches.
constexpr bool is_sketched(const api::Function& row) {
  return row.subject != api::kNoParameter && std::string_view(row.parameters[0].name) != "handle";
}

// The compiler reads the spec. Row is a copy, so its address is not the one that a record holds.
template <const api::Function& Row>
class FrequentCall {
 public:
  // For the call in the thread's arguments, which has succeeded.
  static bool note(ThreadState& thread) {
    if constexpr (Row.subject_is(api::Role::kCreates)) return create(thread);
    if constexpr (Row.subject_is(api::Role::kDestroys)) return destroy(thread);
    return set(thread);
  }

 private:
  static constexpr size_t kArity = Row.parameters.size();
  static constexpr size_t kLongestArray = 96;  // In bytes.
  static constexpr size_t kLargestSketch =
      fixed_bytes(Row) + std::popcount(Row.indirect) * kLongestArray;
  static_assert(Row.flags == api::Function::kComputes && Row.stage == api::Stage::kNone &&
                Row.subject != api::kNoParameter);
  static_assert(Row.subject_is(api::Role::kSets) || Row.indirect == 0);
  static_assert(!Row.subject_is(api::Role::kDestroys) || kArity == 1);

  static bool create(ThreadState& thread) {
    Block* block = thread.recent.begin_sketches(thread.pool);
    if (block == nullptr) return false;
    const Word address = *api::from_word<const Word*>(thread.arguments[Row.subject]);
    Record& sketch = block->first();
    begin_sketch(sketch, thread);
    sketch.library = thread.library;
    sketch.address = address;
    block->end.store(sizeof(Block) + fixed_bytes(Row), std::memory_order_relaxed);
    block->open_for.store(address, std::memory_order_relaxed);
    block->add_second_owner();
    if (!TableEntry::add_to_empty_bucket(address, *block)) add_object(*block, thread.pool);
    return true;
  }

  static bool set(ThreadState& thread) {
    Block* block = thread.recent.newest().block;
    if (block == nullptr ||
        block->open_for.load(std::memory_order_relaxed) != thread.arguments[Row.subject]) {
      return false;
    }
    // Finishing any other kind can be a step in a search, which the policy must see.
    if (Row.id == api::Fn::cudnnBackendFinalize &&
        words_of_sketch(block->first())[0] != api::CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR) {
      return false;
    }
    size_t start = block->end.load(std::memory_order_relaxed);
    if (start > kSketchBlockBytes - kLargestSketch) return false;
    begin_sketch(block->at(start), thread);
    size_t end = start + fixed_bytes(Row);
    // Another thread may have sealed it meanwhile.
    return copy_arrays(*block, end, thread.arguments) &&
           block->end.compare_exchange_strong(start, end, std::memory_order_release);
  }

  // The table's reference passes to the recent calls, unless the newest run is of that very block.
  static bool destroy(ThreadState& thread) {
    Block* block = thread.destroyed;
    if (block == nullptr) return false;
    RecentCalls::Run& newest = thread.recent.newest();
    if (block == newest.block && block->drop_one_of_two_owners()) [[likely]] {
      newest.destruction = &api::function(Row.id);
      return true;
    }
    // It can be the end of a search, which the policy must see.
    if (!thread.open_problems.empty()) return false;
    thread.recent.push(block, thread.pool, &api::function(Row.id));
    return true;
  }

  static void begin_sketch(Record& sketch, const ThreadState& thread) {
    sketch.function = &api::function(Row.id);
    std::memcpy(words_of_sketch(sketch), thread.arguments, kArity * sizeof(Word));
  }

  template <size_t Index = 0>
  static bool copy_arrays(Block& block, size_t& end, const Word* words) {
    if constexpr ((Row.indirect >> Index & 1) != 0) {
      constexpr const api::Parameter& kArray = Row.parameters[Index];
      static_assert(kArray.role == api::Role::kArray || kArray.role == api::Role::kAttribute);
      static_assert(kArray.length.kind == api::Length::kBytes ||
                    (kArray.length.kind == api::Length::kParameter && kArray.length.number == 0));
      const SketchedArray array = sketched_array(kArray, words);
      const auto* source = api::from_word<const char*>(words[Index]);
      if (array.count - 1 >= kArray.limit || array.bytes() > kLongestArray ||
          holds_links(kArray, array.type) ||
          (kArray.attributes != nullptr && sets_constant(*kArray.attributes, array.type, words)) ||
          source == nullptr || !is_within_one_page(source, array.bytes())) [[unlikely]] {
        return false;
      }
      copy_bytes(reinterpret_cast<char*>(&block) + end, source, array.bytes());
      end += array.padded_bytes();
    }
    if constexpr (Row.indirect >> Index > 1) return copy_arrays<Index + 1>(block, end, words);
    return true;
  }
};

}  // namespace cudnnspy::track
