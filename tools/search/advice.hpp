// What to change, from the results of a sweep.
#pragma once

#include "tools/search/sweep.hpp"

namespace cudnnspy::search {

struct Advice {
  std::string change;
  std::string to;
  std::string text;
  std::string setting;       // For a program that calls cuDNN, or for a shell.
  model::MaybeText pytorch;  // The same in PyTorch, if it has a way.

  void fields(auto& visit) {
    visit("change", change);
    visit("to", to);
    visit("text", text);
    visit("setting", setting);
    visit("pytorch", pytorch);
  }
};

// A change of each kind that avoids the failure, smallest first. None if the file did not
// reproduce. The path is where errata_for's text is kept, if it is.
std::vector<Advice> advice_from(const Sweep& sweep, const model::MaybeText& errata_path);

// A cudnn-frontend errata file that bars the failing engines, if that would leave a good one. It
// keeps the rules of an earlier file. Throws read::BadInput if that text is no errata file.
model::MaybeText errata_for(const Sweep& sweep, const model::MaybeText& earlier);

// PyTorch's setting for the whole process, since a backward pass chooses its backend anew.
const char* pytorch_without_cudnn(const model::Recording& recording);

}  // namespace cudnnspy::search
