// Which GPUs cuDNN supports a problem on. It needs no GPU, and nothing is executed.
#pragma once

#include "tools/search/subject.hpp"
#include "tools/transform/profiles.hpp"

namespace cudnnspy::search {

struct Support {
  // Of an inventory, by their numbers from 1.
  struct Problems {
    uint64_t supported = 0;
    std::vector<uint64_t> unsupported;
    std::vector<uint64_t> unknown;

    void fields(auto& visit) {
      visit("supported", supported);
      visit("unsupported", unsupported);
      visit("unknown", unknown);
    }
  };

  std::string name;
  std::optional<bool> supported;  // Nothing where cuDNN could not tell.
  uint64_t engines = 0;
  std::string device;
  std::string compute_capability;
  std::optional<bool> has_recorded_engine;
  model::MaybeText reason;
  std::optional<Problems> problems;

  void fields(auto& visit) {
    visit("name", name);
    visit("supported", supported);
    visit("engines", engines);
    visit("device", device);
    visit("compute_capability", compute_capability);
    visit("has_recorded_engine", has_recorded_engine);
    visit("reason", reason);
    visit.optional("problems", problems);
  }
};

struct Check {
  std::vector<Support> gpus;
  std::optional<int64_t> recorded_engine;
  model::CudnnFacts cudnn;
  std::vector<std::string> notes;
  std::vector<uint64_t> unasked;  // The problems of an inventory that have no graph.

  void fields(auto& visit) {
    visit("gpus", gpus);
    visit("recorded_engine", recorded_engine);
    visit("cudnn", cudnn);
    visit("notes", notes);
    visit.optional("unasked", unasked);
  }
};

// Both throw replay::CannotRun.
Check check(const model::Recording& recording, const std::vector<transform::Profile>& profiles,
            const replay::Options& options);
Check check_inventory(const model::Recording& inventory,
                      const std::vector<transform::Profile>& profiles,
                      const replay::Options& options, const Progress& progress);

}  // namespace cudnnspy::search
