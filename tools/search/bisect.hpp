// Finds the release of cuDNN at which a file's verdict changes.
#pragma once

#include "tools/replay/outcome.hpp"
#include "tools/search/releases.hpp"

namespace cudnnspy::search {

struct ReleaseTrial {
  std::string release;
  bool skipped = false;  // It cannot run here, so it shows nothing.
  replay::Outcome outcome;

  void fields(auto& visit) {
    visit("release", release);
    visit("skipped", skipped);
    visit("verdict", outcome.verdict);
    visit("message", outcome.message);
    visit("refused", outcome.refused);
    visit("reason", outcome.reason);
  }
};

struct Bisection {
  std::vector<ReleaseTrial> trials;  // In the order that they were made.
  // The two sides of the change, if there is one.
  std::optional<ReleaseTrial> older;
  std::optional<ReleaseTrial> newer;
  // Their releases, if one of them passes.
  model::MaybeText good;
  model::MaybeText bad;
  std::vector<std::string> between;  // Releases that were skipped, or left untried because of that.
  std::vector<std::string> notes;
};

// Releases as the user named them. Either may be empty, and either may be the older.
struct Bounds {
  std::string good;
  std::string bad;
};

// Refuses, before any download, what no release could run here. Without a GPU, a launch that
// succeeded becomes its planning. Both functions throw plan::CannotRun.
model::Recording fit_to_machine(model::Recording recording, const replay::Options& options,
                                std::vector<std::string>& notes);

Bisection bisect(const model::Recording& recording, const Bounds& bounds, Releases& releases,
                 const replay::Options& options, const Say& say);

}  // namespace cudnnspy::search
