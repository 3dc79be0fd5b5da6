// A second try for a file that cannot run only because of an earlier mistake of the application's,
// which the failure may not depend on.
#pragma once

#include "core/model/recording.hpp"
#include "tools/replay/outcome.hpp"

namespace cudnnspy::replay {

struct Lenient {
  model::Recording recording;
  Options options;
  std::vector<std::string> notes;  // What was let pass.
};

// Nothing if there is nothing to let pass. Of its verdicts only `reproduced` means anything.
std::optional<Lenient> lenient_form(const model::Recording& recording, const Options& options);

}  // namespace cudnnspy::replay
