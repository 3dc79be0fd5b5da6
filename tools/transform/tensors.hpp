// Where a recording states its tensors, on the legacy and the backend API alike.
#pragma once

#include <map>

#include "tools/transform/edit.hpp"

namespace cudnnspy::transform {

struct TensorFields {
  Fields dims;
  Fields strides;  // Empty where a format was given instead.
  Field data_type;
  Field format;
  bool is_sequence = false;  // An RNN's data: steps, batch and vector size.
  bool is_virtual = false;
  bool by_value = false;
};

using Tensors = std::map<std::string, TensorFields>;

// By name. Left out are those whose sizes are not all integers.
Tensors tensors_in(const Recording& recording);

void put_integers(Recording& recording, const Fields& fields, const Numbers& numbers);

}  // namespace cudnnspy::transform
