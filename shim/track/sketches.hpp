// A sketch is a record with only its function, its raw arguments and copies of its arrays. The
// first in a block, which is an object's creation, also has its library and address. Most are never
// read, so the rest is filled in only when the object is looked up.
#pragma once

#include "shim/track/encode.hpp"

namespace cudnnspy::track {

// Enough for a convolution's variant pack, and under a kilobyte for a descriptor that stays.
inline constexpr size_t kSketchBlockBytes = 640;

inline Word* words_of_sketch(Record& sketch) { return reinterpret_cast<Word*>(&sketch + 1); }

// The bytes of a sketch before its arrays, which follow in order.
constexpr size_t fixed_bytes(const api::Function& function) {
  return sizeof(Record) + function.parameters.size() * sizeof(Word);
}

struct SketchedArray {
  api::Type type;
  size_t count;

  [[nodiscard]] size_t bytes() const { return count * type.size(); }
  [[nodiscard]] size_t padded_bytes() const { return (bytes() + 7) / 8 * 8; }
};

// The stated type is quicker to find, and its elements are never smaller than the real ones.
inline SketchedArray sketched_array(const api::Parameter& parameter, const Word* words) {
  const api::Type type = stated_type(parameter, words);
  const Word length = words[parameter.length.parameter];
  return {type, parameter.length.kind == api::Length::kBytes ? length / type.size() : length};
}

// Turns a block's sketches into the records that the tracker would have made, and closes it.
void seal(Block& block);

// Its last record. The caller holds the table's lock for the block's address.
inline Record* sealed(Block& block) {
  if (block.last == nullptr) seal(block);
  return block.last;
}

}  // namespace cudnnspy::track
