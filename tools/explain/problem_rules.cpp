// Shapes, types and layouts that do not go together, or that exceed a limit of one operation.

#include "tools/explain/rules.hpp"

namespace cudnnspy::explain {
namespace {

using ops::Convolution;

std::string shape_text(const Tensor& tensor) { return tensor.name + " " + dims_text(tensor.dims); }

Cause mismatch(std::string evidence, std::string fix) {
  return {id::kShapeMismatch, kHigh, std::move(evidence), std::move(fix)};
}

bool is_integral(const Tensor& tensor) { return contains(tensor.data_type, "INT"); }

// Sizes that another rule refuses, or that could overflow the sums below, are left alone.
bool has_plain_sizes(const Convolution& conv) {
  const auto within = [](const Numbers& values, int64_t least) {
    return std::ranges::all_of(values,
                               [&](int64_t value) { return value >= least && value <= INT32_MAX; });
  };
  return conv.has_operands() && within(conv.x->dims, 1) && within(conv.w->dims, 1) &&
         within(integers(conv.window.stride), 1) && within(integers(conv.dilation), 1) &&
         within(integers(conv.window.before), 0) && within(integers(conv.window.after), 0) &&
         within({conv.groups()}, 1) && conv.x->dims.size() > 2 && conv.w->dims.size() > 2;
}

Finding ranks_differ(const Convolution& conv) {
  const size_t rank = conv.x->dims.size();
  for (const Tensor* other : {conv.w, conv.y}) {
    if (other == nullptr || other->dims.size() == rank) continue;
    return mismatch(fmt::format("{} has {} dimensions, and {} has {}.", shape_text(*conv.x), rank,
                                shape_text(*other), other->dims.size()),
                    "Give them the same number, with dimensions of size 1 if need be.");
  }
  for (const auto* values :
       {&conv.window.before, &conv.window.after, &conv.window.stride, &conv.dilation}) {
    if (values->size() == rank - 2) continue;
    return mismatch(fmt::format("{} has {} spatial dimensions, and the convolution is set for {}.",
                                shape_text(*conv.x), rank - 2, values->size()),
                    fmt::format("Give {} values each for padding, stride and dilation.", rank - 2));
  }
  return {};
}

Finding channels_differ(const Convolution& conv) {
  const int64_t channels = conv.x->dims[1];
  const int64_t filters = conv.w->dims[0];
  const int64_t per_group = conv.w->dims[1];
  const int64_t groups = conv.groups();
  if (!conv.channels_agree()) {
    std::string fix = fmt::format("Give the input {} channels", per_group * groups);
    if (channels % groups == 0) fix += fmt::format(", or the filter {}", channels / groups);
    if (channels % per_group == 0 && filters % (channels / per_group) == 0) {
      fix += fmt::format(", or set the group count to {}", channels / per_group);
    }
    return mismatch(
        fmt::format("{} has {} channels in dimension 1, but {} takes {} in each of {} group{}.",
                    shape_text(*conv.x), channels, shape_text(*conv.w), per_group, groups,
                    groups == 1 ? "" : "s"),
        fix + ".");
  }
  if (filters % groups == 0) return {};
  return mismatch(fmt::format("The {} channels of {} make {} groups of {}, and the {} filters in "
                              "dimension 0 of {} do not divide by {}.",
                              channels, shape_text(*conv.x), groups, per_group, filters,
                              shape_text(*conv.w), groups),
                  fmt::format("Use {} filters, or one group and a filter of {} channels.",
                              (filters / groups + 1) * groups, channels));
}

Finding output_differs(const Convolution& conv) {
  const std::vector<double> derived = conv.output_dims();
  for (size_t i = 0; i < conv.spatial_rank(); ++i) {
    if (derived[i + 2] >= 1) continue;
    return mismatch(
        fmt::format(
            "Dimension {} of {} is {:.0f} with padding, less than the {:.0f} that {} covers.",
            i + 2, shape_text(*conv.x), conv.padded_input(i), conv.span(i), shape_text(*conv.w)),
        fmt::format("Make that dimension at least {:.0f}, pad it more, or use a smaller filter.",
                    conv.span(i) - conv.padding(i)));
  }
  const Numbers expected(derived.begin(), derived.end());
  if (conv.y == nullptr || conv.y->dims == expected) return {};
  const auto [want, have] = std::ranges::mismatch(expected, conv.y->dims);
  return mismatch(
      fmt::format("Dimension {} of {} is {}, but {} and {} give {}.", want - expected.begin(),
                  shape_text(*conv.y), *have, shape_text(*conv.x), shape_text(*conv.w), *want),
      fmt::format("Make {} {}.", conv.y->name, dims_text(expected)));
}

Finding convolution_shapes(const Case& c) {
  for (const Convolution* conv : c.problem.all<Convolution>()) {
    if (!c.was_refused() || !has_plain_sizes(*conv)) continue;
    // Each check relies on those before it.
    for (const auto check : {ranks_differ, channels_differ, output_differs}) {
      Finding finding = check(*conv);
      if (!finding) continue;
      // Vectorised integer tensors count their channels in more than one way.
      if (is_integral(*conv->x)) finding->confidence = kMedium;
      return finding;
    }
  }
  return {};
}

Finding matmul_shapes(const Case& c) {
  for (const ops::Matmul* product : c.problem.all<ops::Matmul>()) {
    const Tensor* a = product->a;
    const Tensor* b = product->b;
    if (!c.was_refused() || !product->has_operands() || a->dims.back() == b->dims.end()[-2])
      continue;
    return mismatch(fmt::format("{} has {} columns, and {} has {} rows.", shape_text(*a),
                                a->dims.back(), shape_text(*b), b->dims.end()[-2]),
                    "Make them equal. One of the two may need transposing.");
  }
  return {};
}

Finding layer_shapes(const Case& c) {
  if (!c.was_refused() || c.call == nullptr) return {};
  for (const auto& [first, other, leading, broadcasts] : c.operation().agreements) {
    for (size_t i = 0; i < std::min({leading, first->dims.size(), other->dims.size()}); ++i) {
      if (other->dims[i] == first->dims[i] || (broadcasts && other->dims[i] == 1)) continue;
      return mismatch(
          fmt::format("Dimension {} of {} is {}, and that of {} is {}.", i, shape_text(*other),
                      other->dims[i], shape_text(*first), first->dims[i]),
          fmt::format("Make dimension {} of {} {}{}.", i, other->name, first->dims[i],
                      broadcasts ? " or 1" : ""));
    }
  }
  return {};
}

bool may_be_over_a_limit(const Case& c) {
  return c.call != nullptr && (c.was_refused() || c.is_execution_failure());
}

Finding dimension_over_limit(const Case& c) {
  if (!may_be_over_a_limit(c)) return {};
  for (const auto& [x, axis, what, most] : c.operation().size_limits) {
    if (x == nullptr || x->dims.size() <= axis || x->dims[axis] <= most) continue;
    return second_hand(id::kSizeLimit,
                       fmt::format("The {} of {} (dimension {}) is {:L}. {} takes at most {:L}",
                                   what, shape_text(*x), axis, x->dims[axis], c.function, most),
                       fmt::format("Keep the {} at {:L} or less.", what, most));
  }
  return {};
}

Finding sequence_too_long(const Case& c) {
  constexpr int64_t kMost = ops::Rnn::kLongestSequence;
  const auto* rnn = c.problem.first<ops::Rnn>();
  if (rnn == nullptr || !may_be_over_a_limit(c) || rnn->longest <= kMost) return {};
  return Cause{id::kSizeLimit, c.cudnn >= Version{8, 9} ? kHigh : kMedium,
               fmt::format("The sequence length is {:L}. cuDNN 8.9 and 9 take at most {:L}.",
                           *rnn->longest, kMost),
               fmt::format("Run it in pieces of {:L} steps or fewer, and carry the hidden state "
                           "from one to the next.",
                           kMost),
               on::kCudnn};
}

Finding label_too_long(const Case& c) {
  constexpr int64_t kMost = ops::Ctc::kLongestLabel;
  const auto* ctc = c.problem.first<ops::Ctc>();
  if (ctc == nullptr || !may_be_over_a_limit(c) || ctc->longest_label() <= kMost) return {};
  return second_hand(
      id::kSizeLimit,
      fmt::format("The longest label has {:L} symbols. cuDNN's CTC takes at most {}",
                  ctc->longest_label(), kMost),
      fmt::format("Keep labels to {} symbols, or use the framework's own CTC.", kMost));
}

// Integer operations mix types by design, and so may a backend graph, if an engine allows it.
Finding mixed_types(const Case& c) {
  if (!c.was_refused() || !c.involves_gpu() || c.problem.operations.size() != 1) return {};
  const ops::Tensors& data = c.operation().data;
  for (const Tensor* tensor : data) {
    const Tensor* first = data.front();
    if (tensor->data_type == first->data_type || is_integral(*first)) continue;
    return Cause{id::kDataType, tensor->uid ? kMedium : kHigh,
                 fmt::format("{} is {}, and {} is {}.", first->name, type_text(first->data_type),
                             tensor->name, type_text(tensor->data_type)),
                 "Convert one of them, so that they have the same type."};
  }
  return {};
}

Finding norm_parameter_type(const Case& c) {
  const auto* norm = c.problem.first<ops::Norm>();
  if (!c.has_category("BAD_PARAM") || norm == nullptr || norm->x == nullptr ||
      norm->scale == nullptr || norm->scale->data_type == norm->parameter_type())
    return {};
  const std::string wanted = type_text(norm->parameter_type());
  return Cause{
      id::kDataType, kHigh,
      fmt::format("The scale and bias are {}. For {} data they must be {}.",
                  type_text(norm->scale->data_type), type_text(norm->x->data_type), wanted),
      "Keep the normalisation's parameters and statistics in " + wanted + "."};
}

Finding compute_type(const Case& c) {
  if (!c.was_refused() || !c.involves_gpu()) return {};
  for (const Convolution* conv : c.problem.all<Convolution>()) {
    const std::string& given = conv->compute_type.text();
    if (!conv->has_operands() ||
        ops::is_among(given, {"", conv->usual_compute_type(), spec::CUDNN_DATA_FAST_FLOAT_FOR_FP8}))
      continue;
    return Cause{
        id::kDataType, kMedium,
        fmt::format("The convolution accumulates {} data in {}, which {} algorithms support.",
                    type_text(conv->x->data_type), type_text(given),
                    conv->x->data_type == given ? "only some" : "few or no"),
        "Set the convolution's compute type to " + type_text(conv->usual_compute_type()) + "."};
  }
  return {};
}

// For a setter whose other arguments the rules have passed.
Finding type_refused_by_setter(const Case& c) {
  if (!c.was_refused() || c.call == nullptr || !c.operation().is_setter()) return {};
  if (const std::string& type = c.operation().refused_type; !type.empty()) {
    return Cause{
        id::kDataType, kHigh,
        fmt::format("{} does not accept {} as the compute type.", c.function, type_text(type)),
        "Compute in float, or in int32 for integer data."};
  }
  if (c.call->arg(spec::format).text() != spec::CUDNN_TENSOR_NCHW_VECT_C) return {};
  return Cause{
      id::kLayout, kMedium,
      fmt::format("The format NCHW_VECT_C needs a vector type such as int8x4, and channels "
                  "that divide by its length. The type is {}.",
                  type_text(c.call->arg(spec::dataType).text())),
      "Use NCHW or NHWC, or pad the channels and use a vector type."};
}

// Second-hand: other projects fuse no more, as in github.com/apache/tvm/pull/10997.
Finding fused_activation(const Case& c) {
  const auto* convolution = c.problem.first<ops::Convolution>();
  if (convolution == nullptr || !c.is_unsupported()) return {};
  const std::string& mode = convolution->fused_activation;
  if (ops::is_among(mode, {"", spec::CUDNN_ACTIVATION_RELU, spec::CUDNN_ACTIVATION_IDENTITY}))
    return {};
  return Cause{id::kUnsupportedGraph, kMedium,
               fmt::format("The convolution is fused with {}, and this call supports only ReLU or "
                           "no activation.",
                           mode),
               "Apply the activation in a step of its own, or turn the framework's fusion off."};
}

Finding unusual_layout(const Case& c) {
  const bool refused = c.has_category("NOT_SUPPORTED") || c.is(FailureKind::kNoEngine);
  const bool on_images =
      c.problem.operations.size() == 1 || c.problem.first<Convolution>() != nullptr;
  if (!(refused || c.has_category("BAD_PARAM")) || !c.involves_gpu() || !on_images) return {};
  const auto cause = [&](Confidence confidence, std::string evidence) {
    return Cause{
        id::kLayout, refused ? confidence : kLow, std::move(evidence),
        "Copy the tensors into one contiguous layout; NCHW is the most widely supported. " +
            advice::copy_the_view(c)};
  };
  const Tensor* first = nullptr;
  const Tensor* last = nullptr;
  ops::Tensors data;
  for (const auto& each : c.problem.operations)
    data.insert(data.end(), each->data.begin(), each->data.end());
  for (const Tensor* tensor : data) {
    if (tensor->is_virtual || tensor->dims.size() < 4 || !tensor->bytes) continue;
    const auto [channels_first, channels_last] = ops::layouts_of(*tensor);
    if (!channels_first && !channels_last) {
      return cause(kMedium,
                   fmt::format("{} has strides {}, which is neither packed NCHW nor packed "
                               "NHWC: a permuted, sliced or expanded view.",
                               shape_text(*tensor), dims_text(tensor->strides)));
    }
    if (!channels_last) first = tensor;
    if (!channels_first) last = tensor;
  }
  if (first != nullptr && last != nullptr) {
    return cause(kMedium,
                 fmt::format("{} has its channels last (NHWC), and {} has them first (NCHW).",
                             shape_text(*last), shape_text(*first)));
  }
  if (last == nullptr || !c.cudnn || c.cudnn->major >= 8) return {};
  Cause in_cudnn_7 = cause(kMedium, shape_text(*last) +
                                        " has its channels last (NHWC), which only some of "
                                        "cuDNN 7's operations and algorithms support.");
  in_cudnn_7.basis = on::kCudnn;
  return in_cudnn_7;
}

}  // namespace

Rules problem_rules() {
  return {convolution_shapes,     matmul_shapes,  layer_shapes,     dimension_over_limit,
          sequence_too_long,      label_too_long, mixed_types,      norm_parameter_type,
          type_refused_by_setter, compute_type,   fused_activation, unusual_layout};
}

}  // namespace cudnnspy::explain
