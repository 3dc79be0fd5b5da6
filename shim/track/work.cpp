#include "shim/track/work.hpp"

#include <algorithm>
#include <mutex>

#include "shim/track/history.hpp"

namespace cudnnspy::track {
namespace {

std::atomic<uint64_t> launch_count;
std::atomic<uint64_t> launches_at_last_free;

bool is_same_stream(const Point& a, const Point& b) {
  const bool is_default = a.stream <= api::kLastSpecialStream || a.stream == Point::kWholeDevice;
  return a.stream == b.stream && (!is_default || a.device == b.device) &&
         (a.stream != api::kPerThreadStream || a.thread == b.thread);
}

bool answers_for(const Point& wait, const Point& work) {
  const bool through_legacy =
      wait.joins_legacy && work.joins_legacy && (wait.stream == 0 || work.stream == 0);
  return wait.sequence >= work.sequence &&
         (is_same_stream(wait, work) ||
          (wait.device == work.device && (through_legacy || wait.stream == Point::kWholeDevice)));
}

// Each place serves one stream, and an empty or the oldest one is taken for a new stream.
Point& place_for(const Point& wait, std::span<Point> waits) {
  Point* place = waits.data();
  for (Point& earlier : waits) {
    if (is_same_stream(earlier, wait) && earlier.joins_legacy == wait.joins_legacy) return earlier;
    if (earlier.sequence < place->sequence) place = &earlier;
  }
  return *place;
}

void prefetch(const void* start, size_t bytes) {
  constexpr size_t kCacheLine = 64;
  for (size_t at = 0; at < bytes; at += kCacheLine) {
    __builtin_prefetch(static_cast<const char*>(start) + at, 1);
    asm volatile("");  // GCC drops a function that only prefetches.
  }
}

// A launch that leaves the ring has long left the cache, and so have its descriptors. Each step of
// the way to them is fetched one launch before it is needed, while the program goes on.
void prefetch_leaving(const decltype(ThreadState::launches)& launches) {
  constexpr size_t kUsualBlock = 384;
  prefetch(&launches.leaving(3), sizeof(Work));
  if (const Record* record = launches.leaving(2).record)
    prefetch(reinterpret_cast<const Block*>(record) - 1, kUsualBlock);
  const auto for_each_history = [&](size_t after, auto visit) {
    const Record* record = launches.leaving(after).record;
    for (uint32_t i = 0; record != nullptr && i < record->link_count; ++i) {
      if (const Record* history = record->links()[i].history) visit(*history);
    }
  };
  for_each_history(1, [](const Record& history) { prefetch(&history, sizeof(Record)); });
  for_each_history(0, [](const Record& history) {
    prefetch(&history.block(), history.offset + 3 * sizeof(Record));
    if (history.offset == sizeof(Block)) prefetch(history.previous, 1);
  });
}

// A launch, or else an ordering.
struct Step {
  Ordering order;
  Ref launch;
  python::Position position;
};

}  // namespace

uint64_t launches_so_far() { return launch_count.load(std::memory_order_relaxed); }

void note_free() { launches_at_last_free.store(launches_so_far(), std::memory_order_relaxed); }

[[gnu::hot]] void note_launch(Record& call, const python::Position& position, ThreadState& thread) {
  const uint64_t sequence = launch_count.fetch_add(1, std::memory_order_relaxed) + 1;
  if (call.block().has_one_owner()) {
    call.block().add_second_owner();
  } else {
    retain(&call);
  }
  std::unique_lock hold(thread.work_lock);
  Work& work = thread.launches.push();
  Record* old = work.record;
  work.record = &call;
  work.sequence = sequence;
  work.device = thread.device;
  work.thread = thread.id;
  work.position = position;
  hold.unlock();
  release(old, &thread.pool);
  prefetch_leaving(thread.launches);
}

void note_ordering(Ordering ordering, ThreadState& thread) {
  if (ordering.earlier.sequence == 0) return;
  ordering.later.sequence = launch_count.fetch_add(1, std::memory_order_relaxed) + 1;
  const std::lock_guard hold(thread.work_lock);
  thread.orderings.push() = ordering;
}

void note_wait(const Point& wait, ThreadState& thread) {
  const std::lock_guard hold(thread.work_lock);
  Point& place = place_for(wait, thread.waits);
  if (wait.sequence > place.sequence) place = wait;
}

std::vector<Launch> unfinished_launches() {
  std::vector<Point> waits;
  std::vector<Step> steps;
  for (ThreadState* thread = all_threads(); thread != nullptr; thread = thread->next) {
    const std::lock_guard hold(thread->work_lock);
    std::copy_if(thread->waits.begin(), thread->waits.end(), std::back_inserter(waits),
                 [](const Point& wait) { return wait.sequence != 0; });
    thread->orderings.for_each_oldest_first([&](const Ordering& each) { steps.push_back({each}); });
    thread->launches.for_each_oldest_first([&](const Work& work) {
      const Link stream = stream_link_of(*work.record);
      const Point point{work.sequence, stream.address, work.device, work.thread,
                        is_blocking(stream.address, stream.history)};
      steps.push_back({{point}, Ref::share(work.record), work.position});
    });
  }
  // A step that has finished is a wait for earlier ones, so the newest go first.
  std::ranges::sort(steps, std::greater(),
                    [](const Step& step) { return step.order.later.sequence; });
  std::vector<Launch> unfinished;
  for (Step& step : steps) {
    const Point& point = step.order.later;
    if (std::ranges::any_of(waits, [&](const Point& wait) { return answers_for(wait, point); })) {
      if (!step.launch) waits.push_back(step.order.earlier);
      const bool is_new = std::ranges::none_of(waits, [&](const Point& wait) {
        return wait.joins_legacy && wait.sequence >= point.sequence && is_same_stream(wait, point);
      });
      if (point.joins_legacy && is_new) waits.push_back(point);
    } else if (step.launch) {
      unfinished.push_back({std::move(step.launch), point.sequence, point.thread,
                            point.sequence > launches_at_last_free, step.position});
    }
  }
  std::ranges::reverse(unfinished);
  return unfinished;
}

}  // namespace cudnnspy::track
