// A convolution as an error text describes it, and the legacy calls that run it.
#pragma once

#include "tools/import/draft.hpp"
#include "tools/ops/convolution.hpp"

namespace cudnnspy::importer {

using ops::Numbers;

struct ShownTensor {
  std::string type;
  Numbers dims;
  Numbers strides;      // Empty for packed ones.
  std::string address;  // Empty if it is not known.
  bool is_virtual = false;
  bool by_value = false;
};

// Enums are spelt as in cuDNN's log. The legacy API has only the padding before.
struct Convolution : ops::Convolution::Settings {
  ShownTensor input;
  ShownTensor output;
  ShownTensor weight;
  bool channels_last = false;
  std::string weight_format;  // Empty if it is the tensors' layout.
  int64_t groups = 1;
  std::string math_type = "CUDNN_DEFAULT_MATH (0)";
  std::string algorithm = "1";

  // Throws Lacks.
  [[nodiscard]] Numbers output_dims() const;
  // In bytes, which most algorithms are content with.
  [[nodiscard]] uint64_t ample_workspace() const;
};

// The function is the forward call or one of the two backward ones. Throws Lacks.
void append_convolution(Draft& draft, const api::Function& function, const Convolution& shown);

}  // namespace cudnnspy::importer
