// Takes, inside the failing call, all that will have changed by the time a file is written.
#pragma once

#include "core/cuda/facts.hpp"
#include "shim/report/buffers.hpp"
#include "shim/report/findings.hpp"
#include "shim/report/native_stack.hpp"
#include "shim/report/places.hpp"
#include "shim/report/suspects.hpp"

namespace cudnnspy::report {

class Snapshot {
 public:
  // Without a call, it holds only the environment.
  Snapshot(const track::Record* call, model::Failure failure, const NativeStack& stack, Reach reach,
           track::ThreadState& thread);

  void add(const Findings& findings);
  // Those of the call and the suspects. The first gives lines, and the second their layers if it
  // can.
  void find_places();
  bool name_places();
  // The second in two halves, for a caller that must drop a lock between them.
  std::vector<python::Position> take_positions() { return std::exchange(positions_, {}); }
  void set_places(Places places) { places_ = std::move(places); }

  model::Failure& failure() { return recording_.failure; }

  // The calls and their buffers, which leaves a snapshot of the machine alone.
  model::Recording take_problem();

  // The first call does the slow part, which most refusals never need. It makes no CUDA call.
  const model::Recording& recording();

 private:
  void add_calls(const track::Record& call, Reach reach, track::ThreadState& thread);
  void finish();

  model::Recording recording_;
  cuda::Libraries libraries_;
  NativeStack stack_;
  std::vector<track::Ref> recent_;
  Suspects suspects_;
  std::vector<python::Position> positions_;  // Of the suspects, and then of the call.
  Places places_;                            // For those, until the recording takes them.
  std::vector<api::Word> buffer_addresses_;
  std::map<api::Word, std::optional<std::string>> inputs_;
  bool finished_ = false;
};

}  // namespace cudnnspy::report
