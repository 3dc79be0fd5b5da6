#include "shim/report/passes.hpp"

#include <set>

#include "shim/report/fingerprint.hpp"
#include "shim/report/process_facts.hpp"
#include "shim/track/history.hpp"

namespace cudnnspy::report {
namespace {

// A model repeats its calls at each step, so the first ones are enough. They are never released,
// which lets any thread read them without a lock.
struct FirstLaunches {
  static constexpr uint32_t kMost = 512;
  std::atomic<uint32_t> count;
  std::atomic<const track::Record*> calls[kMost];
};
FirstLaunches first_launches[16];

}  // namespace

[[gnu::hot]] void note_pass(const track::Record& call, const track::ThreadState& thread) {
  FirstLaunches& first = first_launches[thread.device % std::size(first_launches)];
  if (first.count.load(std::memory_order_relaxed) >= FirstLaunches::kMost ||
      !has_seen_several_gpus() || !track::handle_device(call)) {
    return;
  }
  if (const uint32_t at = first.count++; at < FirstLaunches::kMost)
    first.calls[at] = track::retain(const_cast<track::Record*>(&call));
}

std::vector<int64_t> devices_that_passed(const track::Record& call) {
  std::set<int64_t> devices;
  const uint64_t key = has_seen_several_gpus() ? call_key(call) : 0;
  for (const FirstLaunches& first : first_launches) {
    for (uint32_t at = 0; at < std::min(first.count.load(), FirstLaunches::kMost); ++at) {
      const track::Record* passed = first.calls[at];
      if (passed == nullptr || passed->function != call.function) continue;
      const int device = track::handle_device(*passed).value_or(0);
      if (!devices.contains(device) && call_key(*passed) == key) devices.insert(device);
    }
  }
  return {devices.begin(), devices.end()};
}

}  // namespace cudnnspy::report
