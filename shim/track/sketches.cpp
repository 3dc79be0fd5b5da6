#include "shim/track/sketches.hpp"

#include "shim/track/history.hpp"
#include "shim/track/tracker.hpp"

namespace cudnnspy::track {
namespace {

// Gives the record's size.
uint32_t point_to_arrays(const api::Function& function, Word* words) {
  size_t size = fixed_bytes(function);
  for (uint64_t rest = function.indirect; rest != 0; rest &= rest - 1) {
    const int index = std::countr_zero(rest);
    const SketchedArray array = sketched_array(function.parameters[index], words);
    words[index] = Span::as_word(size, array.count, Span::kWhole);
    size += array.padded_bytes();
  }
  return size;
}

// As for an object's creation.
void fill_in(Record& sketch, size_t offset) {
  sketch.offset = offset;
  sketch.status = 0;
  sketch.previous = nullptr;
  sketch.size = point_to_arrays(*sketch.function, words_of_sketch(sketch));
  sketch.link_count = 0;
  sketch.until_compaction = kCompactionInterval;
  sketch.form = Record::Form::kCall;
  sketch.height = 0;
  sketch.kind = sketch.data_type = sketch.device = Record::kUnknown;
  sketch.has_by_value_tensor = false;
}

}  // namespace

// It overwrites nothing that it reads, so a child that was forked meanwhile can start again.
[[gnu::flatten, gnu::hot]] void seal(Block& block) {
  const size_t end =
      block.end.fetch_or(Block::kSealed, std::memory_order_acquire) & ~Block::kSealed;
  Record* last = nullptr;
  for (size_t offset = sizeof(Block); offset < end; offset += last->size) {
    Record& record = block.at(offset);
    fill_in(record, offset);
    if (last != nullptr) {
      record.library = last->library;
      record.address = last->address;
      follow(record, last);
    }
    summarise(record);
    last = &record;
  }
  std::atomic_signal_fence(std::memory_order_seq_cst);
  block.last = last;
}

}  // namespace cudnnspy::track
