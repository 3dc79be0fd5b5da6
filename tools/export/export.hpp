// A checked recording as a program that needs no cudnnspy.
//
// No text of the file is ever written as code. Names are made up or come from the spec, numbers
// are printed from their values, and all else goes through source_text.hpp.
#pragma once

#include "core/model/recording.hpp"

namespace cudnnspy::exporter {

struct Export {
  std::string source;
  // How it differs from what was recorded. The source has them too.
  std::vector<std::string> notes;
};

// Both throw plan::CannotRun, with the reason, for a recording that they cannot express.
Export to_cpp(const model::Recording& recording, bool trust);
Export to_torch(const model::Recording& recording);

// As in torch.float16. Throws plan::CannotRun if PyTorch's operators do not take it.
const char* torch_type(const std::string& data_type);

}  // namespace cudnnspy::exporter
