// What the shim keeps for each thread that has made a call.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "core/cuda/driver.hpp"
#include "shim/process/spin_lock.hpp"
#include "shim/python/position.hpp"
#include "shim/track/host_values.hpp"
#include "shim/track/invocation.hpp"
#include "shim/track/recent_calls.hpp"

namespace cudnnspy::track {

// The latest entries.
template <class Entry, size_t Capacity>
class Ring {
 public:
  // The place for a new entry, which holds the one that has to go.
  Entry& push() { return entries_[pushed_++ % Capacity]; }
  // The one that has to go after that many more.
  [[nodiscard]] const Entry& leaving(size_t after) const {
    return entries_[(pushed_ + after) % Capacity];
  }

  template <class Visit>
  void for_each_oldest_first(Visit visit) const {
    for (size_t i = pushed_ - std::min(pushed_, Capacity); i < pushed_; ++i) {
      visit(entries_[i % Capacity]);
    }
  }

 private:
  Entry entries_[Capacity] = {};
  size_t pushed_ = 0;
};

// A place in a stream, ordered against the launches of every thread. As a wait, it says that the
// stream's work up to there has finished.
struct Point {
  static constexpr Word kWholeDevice = ~Word{0};
  uint64_t sequence = 0;  // 0 is before all work.
  Word stream = 0;
  int32_t device = 0;
  int32_t thread = 0;
  // An action in the legacy stream or a blocking one, which follows the other kind's earlier work.
  bool joins_legacy = false;
};

// A launch. It owns a reference to its record.
struct Work {
  Record* record;
  uint64_t sequence;
  int32_t device;
  int32_t thread;
  python::Position position;
};

// From cudaStreamWaitEvent.
struct Ordering {
  Point later;
  Point earlier;
};

struct ThreadLog;

// Never freed, so other threads may read it at any time; a new thread takes over an old one's.
struct ThreadState {
  Pool pool;
  RecentCalls recent;
  Record* last_query = nullptr;
  // The call in flight, away from the stack, which a crashing library may have overrun.
  const cuda::Library* library = nullptr;
  Block* destroyed = nullptr;
  const void* caller = nullptr;  // Not kept for a sketched call.
  Word arguments[api::kMostParameters] = {};
  int32_t id = 0;
  int32_t device = 0;
  // Rises when a call starts and when it ends, so it is odd during one.
  std::atomic<uint64_t> activity = 0;

  // With the activity of the call that it came in, so that a success need not clear it.
  Ref inner_failure;
  uint64_t inner_failure_during = 0;
  // Before CUDA 9.2, a launch got its grid from a call of its own: the latest, and the failure's.
  Ref inner_grid;
  Ref inner_failure_grid;

  process::SpinLock work_lock;
  Ring<Work, 256> launches;
  Ring<Ordering, 64> orderings;
  std::array<Point, 64> waits = {};  // The latest for each stream.

  std::array<PlanScalars, 13> scalars;  // By the plan's address.

  ThreadLog* log = nullptr;

  std::optional<cuda::Driver> driver;
  uint64_t driver_found_at = 0;  // The count of unloaded libraries.

  // cuDNN's last error text, which the shim has read and the application has not, for each copy.
  std::vector<std::pair<const cuda::Library*, std::string>> unread_errors;

  // For shim/report: the failures that this thread may still recover from, and its last successes.
  struct OpenProblem {
    uint64_t key;
    bool solved_before;
    Ref refusal;  // The latest failure, if it was one.
  };
  std::vector<OpenProblem> open_problems;
  bool awaits_progress = false;  // After a failure that progress can show to be harmless.
  int32_t last_runtime_error = 0;
  Record* successes[api::kStageCount] = {};
  Ref hashed_graph;
  uint64_t graph_hash = 0;
  std::atomic<bool> dump_wanted = false;

  std::atomic<bool> taken = true;
  ThreadState* next = nullptr;
};

ThreadState* adopt_thread();

// Null if there is no memory for it.
inline ThreadState* this_thread() { return here.state != nullptr ? here.state : adopt_thread(); }
// Null if this thread has made no call.
inline ThreadState* existing_thread() { return here.state; }
// Kept, since looking for it costs more than creating an event or refusing an engine.
const cuda::Driver& driver_of(ThreadState& thread);
// The head of a list that only grows.
ThreadState* all_threads();

void reset_threads_after_fork();

}  // namespace cudnnspy::track
