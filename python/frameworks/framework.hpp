// All that the shim knows of a framework. The two ship together, so this is no public interface.
#pragma once

#include <cstdint>

namespace cudnnspy::python {

// A step is a number for one operation of a forward pass. 0 is none.
struct Steps {
  uint64_t forward;   // The latest that this thread has begun.
  uint64_t backward;  // The one whose gradient this thread is computing.
};

struct Framework {
  // Called at every launch, without the GIL, with a word of the thread's own that is 0 at first.
  Steps (*steps)(uint64_t& thread_number);
  // Python source that defines answer(question: bytes) -> bytes. shim/report/places.cpp has the
  // form of both.
  const char* script;
};

// The library's one export. Given a way to find functions, it gives the framework that is loaded.
using FindFunction = void* (*)(const char* name);
using FindFramework = const Framework* (*)(FindFunction find);
inline constexpr const char* kFindFramework = "cudnnspyFindFramework";

}  // namespace cudnnspy::python
