#include "tools/transform/sizes.hpp"

#include <algorithm>

namespace cudnnspy::transform {
namespace {

bool restride(Recording& resized, const TensorFields& tensor, const Numbers& new_dims) {
  const Numbers dims = integers(tensor.dims);
  if (tensor.strides.empty() || dims == new_dims) return true;
  auto strides = ops::resized_strides(dims, integers(tensor.strides), new_dims);
  if (!strides) return false;
  const Place& place = tensor.strides.front().place;
  const bool narrow =
      resized.calls[place.call].type_of(place.argument).element == api::Element::kInt32;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    // The stride of an axis of one element is never used, but must fit.
    if (narrow && new_dims[axis] == 1)
      (*strides)[axis] = std::min<int64_t>((*strides)[axis], INT32_MAX);
  }
  put_integers(resized, tensor.strides, *strides);
  return true;
}

// Arrays with an element for each sequence of a batch, or each step of a sequence.
void fit_arrays(Call& call, const Call& before) {
  for (size_t i = 0; i < call.args.size(); ++i) {
    const api::Parameter& parameter = call.function->parameters[i];
    if (parameter.role != api::Role::kArray || parameter.length.kind != api::Length::kParameter)
      continue;
    const auto count = call.args[parameter.length.parameter].unsigned_integer();
    Value::List elements = call.args[i].list();
    if (count && *count < elements.size() &&
        count != before.args[parameter.length.parameter].unsigned_integer()) {
      elements.resize(*count);
      call.args[i] = std::move(elements);
    }
  }
}

}  // namespace

Sizes::Sizes(Recording recording)
    : recording_(std::move(recording)),
      tensors_(tensors_in(recording_)),
      equations_(shape_equations(recording_, tensors_)),
      sizes_(equations_.settle()) {}

Numbers Sizes::values() const {
  Numbers values;
  for (const Size& size : sizes_) values.push_back(size.value);
  return values;
}

std::optional<Recording> Sizes::with(const Numbers& values) const {
  const auto changes = equations_.solve(values);
  if (!changes) return {};
  Recording resized = recording_;
  for (const auto& [place, value] : *changes) put(resized, place, value);
  for (const auto& [name, tensor] : tensors_in(resized)) {
    if (!restride(resized, tensors_.at(name), integers(tensor.dims))) return {};
  }
  for (size_t i = 0; i < resized.calls.size(); ++i)
    fit_arrays(resized.calls[i], recording_.calls[i]);
  const ops::Problem before = ops::decode_all(recording_);
  for (const ops::Rnn* rnn : before.all<ops::Rnn>()) {
    if (rnn->is_data_setter)
      rnn->fit_lengths(resized.calls[rnn->source().call - recording_.calls.data()]);
  }
  // Recorded lengths may exceed the new sizes, and a replay can make up valid ones.
  for (model::Buffer& buffer : resized.buffers) {
    if (!changes->empty() && buffer.memory != model::MemoryKind::kHost) buffer.contents = {};
  }
  fit_buffers(resized, recording_);
  return resized;
}

uint64_t most_elements(const Recording& recording) {
  std::vector<Numbers> shapes;
  for (const auto& [name, tensor] : tensors_in(recording)) shapes.push_back(integers(tensor.dims));
  const ops::Problem problem = ops::decode_all(recording);
  for (const ops::Matmul* product : problem.all<ops::Matmul>()) {
    for (const model::Tensor& tensor : product->source().tensors) shapes.push_back(tensor.dims);
  }
  uint64_t most = 0;
  for (const Numbers& shape : shapes) {
    std::optional<uint64_t> elements = 1;
    for (const int64_t size : shape)
      elements = model::checked_product(elements, std::max<int64_t>(size, 0));
    most = std::max(most, elements.value_or(UINT64_MAX));
  }
  return most;
}

}  // namespace cudnnspy::transform
