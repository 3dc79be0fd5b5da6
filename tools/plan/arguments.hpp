// What to pass for each argument of a call, for a replay and an exported program alike.
#pragma once

#include "core/api/data_type.hpp"
#include "core/model/objects.hpp"

namespace cudnnspy::plan {

struct Argument {
  enum Kind : uint8_t {
    kNull,
    kNumber,      // Or an enum.
    kObject,      // By its name, or a special stream by its number.
    kBuffer,      // By its name.
    kNewObject,   // Room for the library to create it in.
    kRoom,        // For the library to write to.
    kUnreadable,  // An address with no memory.
    kScalar,      // The address of one element of a tensor. The value is its bytes.
    kArray,       // The value is its elements, which zeros follow.
    kBeforeGap,   // An array that ran into unreadable memory, which those zeros would hide.
  };
  Kind kind;
  model::Value value;
  uint64_t size = 0;  // Of room in bytes, and of an array in elements that the library may use.
  const api::DataType* data_type = nullptr;  // Of a scalar.
};

// Both throw CannotRun. The second is for the elements of an array.
Argument argument_at(const model::Call& call, size_t index, const model::Objects& objects);
Argument element_at(const model::Call& call, size_t index, const model::Value& element,
                    const model::Objects& objects);

}  // namespace cudnnspy::plan
