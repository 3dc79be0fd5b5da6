// Follows a thread's frames, through a Memory or any other reader with its at().
#pragma once

#include "core/model/place.hpp"
#include "shim/python/memory.hpp"

namespace cudnnspy::python {

template <class Reader>
class Frames {
 public:
  Frames(const Layout& layout, Reader& reader) : layout_(layout), reader_(reader) {}

  // These two give 0 if there is none.
  uintptr_t innermost(uintptr_t thread) {
    const uintptr_t frame = reader_.at(thread + layout_.thread.frame);
    const auto& step = layout_.thread.within_c_frame;
    return in_python(step ? reader_.at(frame + *step) : frame);
  }
  uintptr_t caller(uintptr_t frame) {
    return in_python(reader_.at(frame + layout_.frame.previous));
  }

  uintptr_t code(uintptr_t frame) { return object(frame + layout_.frame.code); }
  uintptr_t first_local(uintptr_t frame) { return object(frame + layout_.frame.locals); }

  // Changes as the frame runs.
  uintptr_t instruction(uintptr_t frame) {
    const uintptr_t address = frame + layout_.frame.instruction;
    return layout_.minor_version < 11 ? reader_.template at<uint32_t>(address)
                                      : reader_.at(address);
  }

 private:
  // From this value of its owner, a frame only marks where C code entered the interpreter.
  static constexpr uint8_t kOwnedByInterpreter = 3;
  static constexpr int kMostMarkers = 64;

  // From 3.14 a pointer's low bits are flags.
  uintptr_t object(uintptr_t address) { return reader_.at(address) & ~uintptr_t{7}; }

  uintptr_t in_python(uintptr_t frame) {
    if (layout_.minor_version < 11) return frame;
    for (int count = 0; frame != 0 && count < kMostMarkers; ++count) {
      if (reader_.template at<uint8_t>(frame + layout_.frame.owner) < kOwnedByInterpreter)
        return frame;
      frame = reader_.at(frame + layout_.frame.previous);
    }
    return 0;
  }

  const Layout& layout_;
  Reader& reader_;
};

// With the file's whole path. Nothing for a frame that has not started, or that the interpreter
// made for its own use.
std::optional<model::Frame> read_frame(const Layout& layout, Memory& memory, uintptr_t frame);

// Whether the first local is called self, and is the object itself rather than a closure's cell.
bool has_self(const Layout& layout, Memory& memory, uintptr_t frame);

}  // namespace cudnnspy::python
