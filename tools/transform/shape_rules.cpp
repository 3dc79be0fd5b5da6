// The equations between the sizes in a recording, for each kind of operation.
#include <fmt/format.h>

#include <algorithm>

#include "tools/transform/sizes.hpp"

namespace cudnnspy::transform {
namespace {

using Id = Equations::Id;
using Axes = std::vector<Id>;
using Reals = std::vector<double>;

double product(const Reals& factors) { return factors[0] * factors[1]; }

// Of the input, the window, the two paddings, the stride and the dilation.
double output_size(const Reals& v) {
  return ops::Window::output_size(v[0] + v[2] + v[3], ops::Window::span(v[1], v[5]), v[4]);
}

std::string spatial_name(size_t axis, size_t axes) {
  constexpr const char* kNames[] = {"width", "height", "depth"};
  return axes <= std::size(kNames) ? kNames[axes - 1 - axis] : fmt::format("axis {}", axis);
}

class Rules {
 public:
  Rules(const Recording& recording, const Tensors& tensors)
      : recording_(recording), objects_(recording.calls) {
    for (const Call& call : recording.calls) {
      const auto tensor = tensors.find(subject_of(call));
      if (tensor != tensors.end() && !axes_.contains(tensor->first))
        add_tensor(tensor->first, tensor->second);
    }
  }

  Equations build() {
    for (const Call& call : recording_.calls) tie_shared_buffers(call);
    for (const ops::Operation& operation : ops::decode_all(recording_).operations) {
      std::visit([&](const auto& typed) { tie_operation(typed); }, operation.typed());
    }
    for (const auto& [id, name] : names_) equations_.rename(id, name);
    return std::move(equations_);
  }

 private:
  void add_tensor(const std::string& name, const TensorFields& tensor) {
    for (const Field& size : tensor.dims)
      axes_[name].push_back(
          dimension(size, fmt::format("dimension {} of {}", axes_[name].size(), name)));
    if (!tensor.is_sequence) return;
    steps_.insert(axes_[name][0]);
    names_.insert({{axes_[name][0], "sequence length"},
                   {axes_[name][1], "batch"},
                   {axes_[name][2], "vector size"}});
  }

  Id dimension(const Field& field, const std::string& name) {
    return equations_.add(field.place, {name, field.integer().value_or(0), 1, true});
  }

  Id setting(const Field& field, const std::string& name, int64_t least = 1) {
    return equations_.add(field.place, {name, field.integer().value_or(0), least});
  }

  [[nodiscard]] Axes axes_of(const std::string& tensor) const {
    const auto found = axes_.find(tensor);
    return found != axes_.end() ? found->second : Axes();
  }

  [[nodiscard]] Axes axes_of(const model::Tensor* tensor) const {
    return tensor != nullptr ? axes_of(tensor->descriptor) : Axes();
  }

  // In a graph, also those that its tensors and sub-graphs refer to.
  [[nodiscard]] std::vector<Axes> tensors_of(const ops::Node& node) const {
    const model::Object* descriptor = objects_.find(node.source().descriptor);
    if (descriptor != nullptr && descriptor->setters.empty()) return {};
    std::vector<Axes> tensors;
    for (const model::Object* object : objects_.reachable_from(
             descriptor != nullptr ? *descriptor->setters.front() : *node.source().call)) {
      if (axes_.contains(object->name)) tensors.push_back(axes_of(object->name));
    }
    return tensors;
  }

  // Two sizes of 1 are no evidence of a rule: one of them may be broadcast.
  void tie(Id a, Id b) {
    if (equations_.value(a) > 1) equations_.equate(a, b);
  }

  void tie_equal_values(const Axes& ids) {
    std::map<int64_t, Id> first;
    for (const Id id : ids) tie(first.try_emplace(equations_.value(id), id).first->second, id);
  }

  void tie_same_axes(const std::vector<Axes>& tensors, size_t most = SIZE_MAX) {
    std::map<size_t, Axes> by_axis;
    for (const Axes& tensor : tensors) {
      for (size_t axis = 0; axis < std::min(tensor.size(), most); ++axis)
        by_axis[axis].push_back(tensor[axis]);
    }
    for (const auto& [axis, ids] : by_axis) tie_equal_values(ids);
  }

  // A forward and a backward call describe one buffer each in their own descriptor.
  void tie_shared_buffers(const Call& call) {
    for (size_t i = 0; i < call.args.size(); ++i) {
      const api::Parameter& parameter = call.function->parameters[i];
      if (parameter.role != api::Role::kBuffer || call.args[i].is_null()) continue;
      const Axes axes = axes_of(call.arg(parameter.extent).text());
      if (!axes.empty())
        tie_same_axes({buffers_.try_emplace(call.args[i].text(), axes).first->second, axes});
    }
  }

  void tie_operation(const ops::Node& node) { tie_same_axes(tensors_of(node)); }

  // After batch and heads, the tensors have the same sizes in some order.
  void tie_permuted(const ops::Node& node, bool has_heads) {
    const std::vector<Axes> tensors = tensors_of(node);
    tie_same_axes(tensors, 2);
    Axes inner;
    for (const Axes& tensor : tensors) {
      for (size_t axis = has_heads || tensor.size() == 4 ? 2 : 0; axis < tensor.size(); ++axis)
        inner.push_back(tensor[axis]);
    }
    tie_equal_values(inner);
  }

  void tie_operation(const ops::Attention& attention) { tie_permuted(attention, true); }

  void tie_operation(const ops::Reshape& reshape) {
    reshape.permutes_axes ? tie_permuted(reshape, false) : tie_same_axes(tensors_of(reshape));
  }

  // A distance is two sizes' product and a gap. One that is less stays free, so that it can stay
  // so.
  void cover(Id distance, Id first, Id second, const std::string& gap_name) {
    const auto size = [&](Id id) { return static_cast<double>(equations_.value(id)); };
    const double gap = size(distance) - size(first) * size(second);
    if (gap < 0 || gap > INT32_MAX) return;
    equations_.derive(distance,
                      {first, second, equations_.add({gap_name, static_cast<int64_t>(gap), 0})},
                      [](const Reals& v) { return product(v) + v[2]; });
  }

  // The rows and columns of one of a cuBLAS product's matrices, after any transposition.
  Axes tie_matrix(const ops::Matmul& matmul, const model::Matrix& matrix) {
    const auto size = [&](const model::Setting& given) {
      return dimension(matmul.field_of(given), given.name);
    };
    for (const model::Setting* given : {&matrix.rows, &matrix.columns, &matrix.leading}) {
      if (!given->value.integer()) return {};
    }
    const Id inner = size(matrix.inner());
    const Id outer = size(matrix.outer());
    const std::string& name = matrix.tensor.name;
    const Id leading = setting(matmul.field_of(matrix.leading), "leading dimension of " + name);
    cover(leading, inner, equations_.add({"", 1}), "padding of " + name);
    if (matrix.batch_stride.value.integer() > 0)
      cover(setting(matmul.field_of(matrix.batch_stride), "batch stride of " + name), leading,
            outer, "gap in the batch of " + name);
    Axes axes{size(matrix.rows), size(matrix.columns)};
    if (matrix.is_transposed) std::swap(axes[0], axes[1]);
    if (matrix.batch.value.integer()) axes.push_back(size(matrix.batch));
    return axes;
  }

  void tie_blas(const ops::Matmul& matmul, const model::Product& given) {
    constexpr const char* kNames[][3] = {
        {"m", "k", "batch"}, {"k", "n", "batch"}, {"m", "n", "batch"}, {"m", "n", "batch"}};
    std::map<std::string_view, Id> first;
    for (size_t i = 0; i < given.matrices.size(); ++i) {
      const Axes axes = tie_matrix(matmul, given.matrices[i]);
      for (size_t axis = 0; axis < axes.size(); ++axis) {
        const char* name = kNames[i][axis];
        const bool agrees =
            equations_.equate(first.try_emplace(name, axes[axis]).first->second, axes[axis]);
        names_.emplace(
            axes[axis],
            agrees ? name : fmt::format("{} of {}", name, given.matrices[i].tensor.name));
      }
    }
  }

  void tie_operation(const ops::Matmul& matmul) {
    if (matmul.blas) return tie_blas(matmul, *matmul.blas);
    const Axes a = axes_of(matmul.a);
    const Axes b = axes_of(matmul.b);
    const Axes c = axes_of(matmul.c);
    if (a.size() < 2 || b.size() != a.size() || c.size() != a.size()) return;
    const size_t row = a.size() - 2;
    tie_same_axes(tensors_of(matmul), row);
    tie(a[row], c[row]);
    tie(a[row + 1], b[row]);
    tie(b[row + 1], c[row + 1]);
  }

  static bool fits_window(const Axes& x, const Axes& y, const ops::Window& window) {
    return x.size() >= window.stride.size() + 2 && (y.empty() || y.size() == x.size());
  }

  // Along the i-th spatial axis. The output is empty in a query for its size.
  void tie_window(const Axes& x, const Axes& y, const ops::Window& window, size_t i, Id extent,
                  const char* noun, const Field* dilation) {
    const size_t at = x.size() - window.stride.size() + i;
    const std::string axis = spatial_name(i, window.stride.size());
    const Id before = setting(window.before[i], "padding in " + axis, 0);
    const Id after = setting(window.after[i], "end padding in " + axis, 0);
    const Id stride = setting(window.stride[i], "stride in " + axis);
    const Id step =
        dilation != nullptr ? setting(*dilation, "dilation in " + axis) : equations_.add({"", 1});
    equations_.equate(before, after);
    names_[x[0]] = "batch";
    names_.insert({{x[at], axis}, {extent, noun + axis}});
    if (!y.empty())
      equations_.derive(y[at], {x[at], extent, before, after, stride, step}, output_size);
  }

  void tie_operation(const ops::Pooling& pooling) {
    if (!pooling.has_whole_window()) return tie_same_axes(tensors_of(pooling));
    const Axes x = axes_of(pooling.inputs.front());
    const Axes y = axes_of(pooling.outputs.empty() ? nullptr : pooling.outputs.front());
    if (!fits_window(x, y, pooling.window)) return;
    tie_same_axes({x, y}, x.size() - pooling.extent.size());
    for (size_t i = 0; i < pooling.extent.size(); ++i)
      tie_window(x, y, pooling.window, i, setting(pooling.extent[i], ""), "window ", nullptr);
    for (const model::Tensor* each : pooling.inputs) tie_same_axes({x, axes_of(each)});
    for (const model::Tensor* each : pooling.outputs) tie_same_axes({y, axes_of(each)});
  }

  void tie_operation(const ops::Convolution& convolution) {
    if (!convolution.has_whole_window()) return tie_same_axes(tensors_of(convolution));
    const Axes x = axes_of(convolution.x);
    const Axes w = axes_of(convolution.w);
    const Axes y = axes_of(convolution.y);
    if (!fits_window(x, y, convolution.window) || w.size() != x.size()) return;
    tie_channels(convolution, x, w, y);
    for (size_t axes = convolution.spatial_rank(), i = 0; i < axes; ++i) {
      tie_window(x, y, convolution.window, i, w[w.size() - axes + i], "filter ",
                 &convolution.dilation[i]);
    }
    for (const model::Tensor* addend : convolution.addends) tie_same_axes({axes_of(addend), y});
  }

  void tie_channels(const ops::Convolution& convolution, const Axes& x, const Axes& w,
                    const Axes& y) {
    if (!y.empty()) tie(x[0], y[0]);
    if (x.size() == convolution.spatial_rank() + 3) {  // The groups have an axis of their own.
      tie_equal_values({x[1], w[0], y.empty() ? w[0] : y[1]});
      tie(x[2], w[2]);
      if (!y.empty()) tie(w[1], y[2]);
      return;
    }
    if (!y.empty()) tie(w[0], y[1]);
    const auto value = [&](Id id) { return std::max<int64_t>(equations_.value(id), 1); };
    const Id groups =
        convolution.group_count.is_null()
            ? equations_.add({"groups", convolution.channels_agree() ? convolution.groups() : 1})
            : setting(convolution.group_count, "groups");
    const std::string each = value(groups) > 1 ? " in a group" : "";
    names_.insert({{w[1], "input channels" + each}, {w[0], "output channels" + each}});
    if (value(groups) == 1) return tie(x[1], w[1]);
    equations_.derive(x[1], {w[1], groups}, product);
    const Id outputs =
        equations_.add({"output channels" + each, value(w[0]) / value(groups), 1, true});
    equations_.derive(w[0], {outputs, groups}, product);
  }

  // An RNN's sizes turn up in many descriptors, at different axes. So all equal ones are tied.
  void tie_operation(const ops::Rnn& rnn) {
    if (rnn.is_data_setter) return;
    if (!rnn.steps.is_null()) steps_.insert(setting(rnn.steps, "sequence length"));
    tie_equal_values({steps_.begin(), steps_.end()});
    for (const Axes& tensor : tensors_of(rnn)) {
      std::ranges::copy_if(tensor, std::back_inserter(recurrent_),
                           [&](Id id) { return !steps_.contains(id); });
    }
    const auto add = [&](const Field& size) {
      names_[recurrent_.emplace_back(setting(size, size.label))] = size.label;
      return recurrent_.back();
    };
    const auto double_up = [&](const Axes& tensor, size_t axis, Id half) {
      if (axis < tensor.size() && equations_.value(tensor[axis]) == 2 * equations_.value(half))
        equations_.derive(tensor[axis], {half}, [](const Reals& v) { return 2 * v[0]; });
    };
    if (!rnn.input_size.is_null()) add(rnn.input_size);
    for (const Field& size : rnn.per_direction) {
      const Id half = add(size);
      if (!rnn.is_bidirectional) continue;
      for (const model::Tensor* state : rnn.states) double_up(axes_of(state), 0, half);
      double_up(axes_of(rnn.y), 2, half);
    }
    tie_equal_values(recurrent_);
  }

  const Recording& recording_;
  model::Objects objects_;
  Equations equations_;
  std::map<std::string, Axes> axes_;
  std::map<std::string, Axes> buffers_;
  std::map<Id, std::string> names_;  // Better ones than a tensor's and an axis's.
  std::set<Id> steps_;
  Axes recurrent_;
};

}  // namespace

Equations shape_equations(const Recording& recording, const Tensors& tensors) {
  return Rules(recording, tensors).build();
}

}  // namespace cudnnspy::transform
