// Where this thread is in the Python program, cheaply enough for every launch. No Python code runs.
#pragma once

#include <array>
#include <vector>

#include "core/model/place.hpp"

namespace cudnnspy::python {

// A frame at one instruction, and a whole stack of them. Each is read once, and kept for good,
// since its code may be gone by the time of a failure.
struct KnownFrame {
  uint64_t key;
  std::optional<model::Frame> source;
  bool has_self;
};
struct KnownStack {
  uint64_t key;
  std::vector<const KnownFrame*> frames;  // Innermost first.
  std::vector<uint8_t> methods;           // The indexes of those that have a self.
};

// Identical layers share a stack, and only the objects whose methods run tell them apart.
struct Site {
  static constexpr size_t kMostObjects = 8;

  const KnownStack* stack = nullptr;
  // The innermost, and the frame of each. They may since have been freed. Those past the count are
  // left unset, since clearing them would slow every launch.
  uint8_t count = 0;
  std::array<uint8_t, kMostObjects> frames;
  std::array<uintptr_t, kMostObjects> objects;
};

struct Position {
  Site here;
  Site forward;  // In a backward pass: where the operation was, whose gradient this is.
  bool backward = false;
};

// For a launch, which a later backward pass may refer to.
Position locate_launch();
// For any other call.
Position locate_call();

}  // namespace cudnnspy::python
