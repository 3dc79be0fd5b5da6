// The whole answer for one file: what failed, where, why and what to do.
#pragma once

#include "tools/explain/case.hpp"
#include "tools/explain/where.hpp"

namespace cudnnspy::explain {

// Likeliest first, and never empty: it holds `unknown` unless another cause is more than a guess.
Causes explain(const model::Recording& recording);

// The faults that an environment shows with no failure. Empty if there are none.
Causes examine(const model::Environment& environment, std::span<const LoadError> load_errors);

// A problem in a model's terms, as in "convolution of half [8, 3, 32, 32] with weights [16, 3, 3,
// 3]". Empty if it has no tensors. It quotes the file, so whoever prints it must escape it.
std::string describe(const ops::Problem& problem);

// It quotes the file, so whoever prints it must escape it.
struct Diagnosis {
  std::string failure;
  std::string operation;  // Empty if the call had no tensors.
  Where where;
  Causes causes;

  void fields(auto& visit) {
    visit("failure", failure);
    visit("operation", operation);
    visit("where", where);
    visit("causes", causes);
  }
};

// The commands in its advice name the file by that path.
Diagnosis diagnose(const model::Recording& recording, const std::string& path);

// As a word of a command. Standard input stays "-".
std::string path_argument(const std::string& path);

}  // namespace cudnnspy::explain
