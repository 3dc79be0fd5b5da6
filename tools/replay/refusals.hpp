// Counts the reasons that cuDNN gives for refusing engines.
#pragma once

#include <map>
#include <string>

#include "core/model/recording.hpp"

namespace cudnnspy::replay {

// Whether a status or a reason says that the part of cuDNN that compiles engines cannot work here.
bool tells_of_no_driver(std::string_view text);

class Refusals {
 public:
  // Heuristics that succeed still say why they passed over each engine.
  void note(const std::string& status, bool succeeded, const std::string& reason);

  // The commonest reason so far.
  [[nodiscard]] model::MaybeText usual() const;
  // Whether an engine that might have served lacked the driver or NVRTC to be compiled.
  [[nodiscard]] bool lacked_compiler() const;

 private:
  std::map<std::string, int> counts_;
  bool lacked_compiler_ = false;
};

}  // namespace cudnnspy::replay
