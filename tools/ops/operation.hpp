// What calls mean, as typed operations. Wrong shapes still decode, since `explain` needs them.
#pragma once

#include <variant>

#include "tools/ops/attention.hpp"
#include "tools/ops/convolution.hpp"
#include "tools/ops/ctc.hpp"
#include "tools/ops/elementwise.hpp"
#include "tools/ops/norm.hpp"
#include "tools/ops/pooling.hpp"
#include "tools/ops/reduction.hpp"
#include "tools/ops/reshape.hpp"
#include "tools/ops/rnn.hpp"
#include "tools/ops/sampler.hpp"

namespace cudnnspy::ops {

// Anything else. It is still shown, replayed, and exported as C++.
struct Opaque : Node {};

// A node is of the first type that matches it.
struct Operation : std::variant<Convolution, Pooling, Matmul, Norm, Rnn, Ctc, Attention,
                                Elementwise, Sampler, Pointwise, Reduction, Reshape, Opaque> {
  template <class T>
  [[nodiscard]] const T* as() const {
    return std::get_if<T>(this);
  }
  [[nodiscard]] const variant& typed() const { return *this; }  // For std::visit.
  const Node& operator*() const;
  const Node* operator->() const { return &**this; }
};

struct Problem {
  // Never empty for a call: the call itself, or each operation of the graph that it is about.
  std::vector<Operation> operations;
  std::optional<Attention> attention;  // One of those, or what they spell out together.

  template <class T>
  [[nodiscard]] std::vector<const T*> all() const {
    std::vector<const T*> found;
    for (const Operation& each : operations) {
      if (const T* typed = each.as<T>()) found.push_back(typed);
    }
    return found;
  }
  template <class T>
  [[nodiscard]] const T* first() const {
    return all<T>().empty() ? nullptr : all<T>().front();
  }
  [[nodiscard]] Tensors tensors() const;
};

// The objects are those of the recording's calls. An edited copy of a call decodes too, but its own
// fields then have no place.
Problem decode(const model::Recording& recording, const model::Objects& objects,
               const model::Call& call);
Problem decode_last(const model::Recording& recording);
// Each legacy call and each operation of any graph, in the order of the calls.
Problem decode_all(const model::Recording& recording);

// The buffer that the call gives for one of its problem's tensors, if any.
const model::Buffer* buffer_of(const model::Recording& recording, const model::Objects& objects,
                               const model::Call& call, const Tensor& tensor);

}  // namespace cudnnspy::ops
