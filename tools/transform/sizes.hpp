// A problem's independent sizes, and the same problem at other sizes with its shapes consistent.
#pragma once

#include "tools/transform/equations.hpp"
#include "tools/transform/tensors.hpp"

namespace cudnnspy::transform {

// How each kind of operation ties the dimensions of its tensors to each other and to its settings.
Equations shape_equations(const Recording& recording, const Tensors& tensors);

class Sizes {
 public:
  explicit Sizes(Recording recording);

  [[nodiscard]] const std::vector<Size>& list() const { return sizes_; }
  [[nodiscard]] Numbers values() const;

  // Nothing if no such problem exists, as when a filter would be larger than its input.
  [[nodiscard]] std::optional<Recording> with(const Numbers& values) const;

 private:
  Recording recording_;
  Tensors tensors_;
  Equations equations_;
  std::vector<Size> sizes_;
};

// Of its largest tensor.
uint64_t most_elements(const Recording& recording);

}  // namespace cudnnspy::transform
