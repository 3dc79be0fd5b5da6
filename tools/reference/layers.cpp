// Convolution, pooling, normalisation and the legacy API's simple layers.
#include "tools/reference/builder.hpp"

namespace cudnnspy::reference {
namespace {

using model::Tensor;

// The errors of Winograd's method and FFT, as a multiple of those of a direct sum.
constexpr double kTransformFactor = 16;

Engine legacy_engine(const ops::Convolution& node) {
  const std::string& algorithm = node.algorithm.text();
  return {
      node.math_type.text() != spec::CUDNN_FMA_MATH,
      algorithm.find("FFT") != std::string::npos || algorithm.find("WINOGRAD") != std::string::npos,
      node.math_type.text() == spec::CUDNN_TENSOR_OP_MATH_ALLOW_CONVERSION};
}

// -1 for a fraction that is not whole.
Numbers whole_numbers(const ops::Fields& fields) {
  Numbers numbers;
  for (const ops::Field& field : fields) {
    const Numbers parts = field.integer() ? Numbers{*field.integer(), 1} : field.integers();
    const bool is_whole = parts.size() == 2 && parts[1] > 0 && parts[0] % parts[1] == 0;
    numbers.push_back(is_whole ? parts[0] / parts[1] : -1);
  }
  return numbers;
}

Window window_of(const ops::Pooling& node) {
  const auto either = [&](const ops::Fields& legacy, ops::Names names) {
    return whole_numbers(node.is_legacy() ? legacy : node.fields(names));
  };
  const Numbers taps = either(node.extent, ops::Pooling::kExtent);
  return {taps, either(node.padding, ops::Pooling::kPadding),
          either(node.window.stride, ops::Pooling::kStride), Numbers(taps.size(), 1)};
}

// The axes that its statistics keep.
Numbers statistics_dims(const ops::Norm& node, Numbers dims, const Expr& scale) {
  const std::string& mode = node.mode.text();
  if (node.is_legacy() && scale) return scale->dims;
  require_shapes(scale && scale->dims.size() == dims.size());
  if (mode == spec::CUDNN_GROUP_NORM) throw Unchecked("it does not say how many groups it has");
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    const bool is_kept = mode == spec::CUDNN_BATCH_NORM      ? axis == 1
                         : mode == spec::CUDNN_INSTANCE_NORM ? axis < 2
                                                             : scale->dims[axis] == 1;
    if (!is_kept) dims[axis] = 1;
  }
  return dims;
}

// Kernels take x - mean apart, as in x * a - mean * a, so the error is that of the parts.
Expr centred(Math math, const Expr& x, const Expr& mean) {
  if (!mean) return x;
  return map({x, mean}, math.precision, [unit = math.precision.unit](Number a, Number b, Number) {
    return a - b + Number{0, 4 * unit * std::abs(b.value)};
  });
}

// As the mean of the squares less the square of the mean, it has an error that grows with the mean.
Expr variance_of(Math math, const Expr& deviation, const Expr& mean, const Numbers& dims) {
  Expr variance = math.mean(math.multiply(deviation, deviation), dims);
  if (!mean) return variance;
  return map({variance, mean}, math.precision, [](Number each, Number centre, Number) {
    return each + Number{0, 2 * std::abs(centre.value) * centre.error};
  });
}

}  // namespace

void Builder::lower(const ops::Convolution& node) {
  using Convolution = ops::Convolution;
  if (node.only_unfolds) lacks(node.source().name);
  require_shapes(node.has_whole_window() && node.y != nullptr && node.w->dims.size() > 2);
  const Tensor* operands[][3] = {
      {node.x, node.w, node.y}, {node.y, node.w, node.x}, {node.x, node.y, node.w}};
  const Tensor* result = operands[node.pass][2];
  Expr image = required(operands[node.pass][0]);
  Expr kernel = required(operands[node.pass][1]);
  const Math math = math_of(node, node.compute_type);
  const Engine engine = node.is_legacy() ? legacy_engine(node) : engine_;
  Arithmetic arithmetic = narrow(image, kernel, math.precision, engine);
  // Partial results may be stored in the data's own type.
  arithmetic.relative = std::max(arithmetic.relative, 2 * image->held_in.unit);
  if (engine.transforms)
    arithmetic = {math.precision, kTransformFactor * arithmetic.relative, true};
  const Window window{{node.w->dims.begin() + 2, node.w->dims.end()},
                      ops::integers(node.window.before),
                      ops::integers(node.window.stride),
                      ops::integers(node.dilation),
                      node.mode.text() == spec::CUDNN_CONVOLUTION};
  require_shapes(result->bytes.has_value());
  const Expr sums =
      convolution(node.pass, image, kernel, result->dims, window, node.groups(), arithmetic);
  if (!node.is_fused) return blend(node, result, sums);
  Expr total = math.scale(sums, node.alphas.empty() ? 1 : node.alphas[0].real().value_or(NAN));
  if (const double factor = node.addend_scale.real().value_or(0); factor != 0)
    total = math.add(total, math.scale(required(find(node, Convolution::kAddend)), factor));
  write(result, math.activate(node, math.add(total, required(find(node, Convolution::kBias)))));
}

void Builder::lower(const ops::Pooling& node) {
  using Pooling = ops::Pooling;
  const std::string& mode = node.mode.text();
  const Pool pool = mode.find("MAX") != std::string::npos       ? Pool::kMaximum
                    : mode.find("EXCLUDE") != std::string::npos ? Pool::kMeanWithoutPadding
                                                                : Pool::kMeanWithPadding;
  const Window window = window_of(node);
  const std::string padding = node.field(Pooling::kPaddingMode).text();
  const bool pads_as_usual =
      node.is_legacy() || (padding == spec::CUDNN_NEG_INF_PAD) == (pool == Pool::kMaximum);
  if ((!node.is_legacy() && mode.find("POOL") == std::string::npos) || !pads_as_usual ||
      padding == spec::CUDNN_EDGE_VAL_PAD || find(node, Pooling::kIndexes) != nullptr)
    lacks("this kind of resampling");
  const Precision precision = math_of(node).precision;
  const Tensor *y = find(node, Pooling::kY), *dx = find(node, Pooling::kDx);
  const Expr x =
      dx == nullptr || pool == Pool::kMaximum ? required(find(node, Pooling::kX)) : nullptr;
  const Tensor* result = dx != nullptr ? dx : y;
  require_shapes(result != nullptr && result->bytes);
  if (dx == nullptr) return blend(node, y, pooled(pool, x, y->dims, window, precision));
  const Expr dy = required(find(node, Pooling::kDy));
  const Expr maxima =
      x && y != nullptr ? derive(y, pooled(pool, x, dy->dims, window, precision)) : nullptr;
  blend(node, dx, pooling_gradient(pool, dy, x, maxima, dx->dims, window, precision));
}

void Builder::lower(const ops::Norm& node) {
  using Norm = ops::Norm;
  const auto role = [&](ops::Names names) { return find(node, names); };
  const Math math = math_of(node);
  const Expr x = required(role(Norm::kX)), scale = read(role(Norm::kScale));
  const Expr dy = read(role(Norm::kDy));
  const bool is_fused = node.fused.text().ends_with("ACTIVATION");
  if (role(Norm::kPeers) != nullptr || (dy && is_fused))
    lacks("a normalisation across GPUs, or for the gradient of a fused one");
  const auto scalar = [&](const ops::Field& number, const Tensor* tensor) {
    return tensor != nullptr ? keep_positive(tensor)
                             : constant(number.real().value_or(0), Numbers(x->dims.size(), 1));
  };
  const Tensor *mean_tensor = role(Norm::kMean), *inverse_tensor = role(Norm::kInverseDeviation);
  const Tensor* statistic = inverse_tensor != nullptr ? inverse_tensor : mean_tensor;
  require_shapes(statistic == nullptr || statistic->bytes);
  const Numbers dims =
      statistic != nullptr ? statistic->dims : statistics_dims(node, x->dims, scale);
  const bool is_centred = node.mode.text() != spec::CUDNN_RMS_NORM;
  const bool is_given = dy ? inverse_tensor != nullptr : node.is_inference && node.is_batch_norm();

  const Expr mean = !is_centred ? nullptr : is_given ? required(mean_tensor) : math.mean(x, dims);
  const Expr deviation = centred(math, x, mean);
  const Expr variance =
      is_given ? keep_positive(role(Norm::kVariance)) : variance_of(math, deviation, mean, dims);
  require_shapes(variance || inverse_tensor != nullptr);
  const Expr inverse =
      !variance ? keep_positive(inverse_tensor)
                : math.apply(spec::CUDNN_POINTWISE_RSQRT,
                             {math.add(variance, scalar(node.epsilon, node.epsilon_tensor))});
  const Expr normal = math.multiply(deviation, inverse);
  if (dy) {
    const Expr gradient = math.multiply(dy, scale);
    const Expr along = math.multiply(normal, math.mean(math.multiply(gradient, normal), dims));
    const Expr shift = is_centred ? math.mean(gradient, dims) : nullptr;
    blend(node, role(Norm::kDx),
          math.multiply(math.subtract(centred(math, gradient, shift), along), inverse));
    for (const auto& [sum, terms] :
         {std::pair(role(Norm::kDscale), math.multiply(dy, normal)), {role(Norm::kDbias), dy}}) {
      require_shapes(sum == nullptr || sum->bytes);
      if (sum != nullptr) blend(node, sum, math.sum(terms, sum->dims), 1);
    }
    return;
  }

  Expr y = math.add(math.multiply(normal, scale), read(role(Norm::kBias)));
  if (node.fused.text().ends_with("ADD_ACTIVATION")) y = math.add(y, required(role(Norm::kAddend)));
  blend(node, role(Norm::kY), is_fused ? math.activate(node, y) : y);
  if (is_given) return;
  if (mean) write(mean_tensor, mean);
  write(inverse_tensor, inverse);
  if (!mean || role(Norm::kNewMean) == nullptr) return;
  const Expr momentum = scalar(node.momentum, node.momentum_tensor);
  const Expr rest = math.subtract(constant(1, momentum->dims), momentum);
  const auto running = [&](const Expr& old, const Expr& now) {
    require_shapes(old != nullptr);
    return math.add(math.multiply(old, rest), math.multiply(now, momentum));
  };
  const double count = product(x->dims) / product(dims);
  write(role(Norm::kNewMean), running(read(role(Norm::kOldMean)), mean));
  write(role(Norm::kNewVariance), running(keep_positive(role(Norm::kOldVariance)),
                                          math.scale(variance, count / (count - 1))));
}

void Builder::lower_softmax(const ops::Elementwise& node) {
  using Elementwise = ops::Elementwise;
  const Math math = math_of(node);
  const Expr dy = read(find(node, Elementwise::kDy));
  const Expr input = required(find(node, dy ? Elementwise::kY : Elementwise::kX));
  Numbers dims = input->dims;
  require_shapes(dims.size() > 1);
  const bool by_instance = node.softmax_mode.text() == spec::CUDNN_SOFTMAX_MODE_INSTANCE;
  std::fill(dims.begin() + 1, by_instance ? dims.end() : dims.begin() + 2, 1);
  const bool is_log = node.softmax_algorithm.text() == spec::CUDNN_SOFTMAX_LOG;
  if (dy) {
    const Expr shift =
        is_log ? math.multiply(math.apply(spec::CUDNN_POINTWISE_EXP, {input}), math.sum(dy, dims))
               : math.sum(math.multiply(dy, input), dims);
    return blend(node, find(node, Elementwise::kDx),
                 math.multiply(centred(math, dy, shift), is_log ? nullptr : input));
  }
  const Softmax softmax(math, input, dims);
  Expr y = is_log ? math.subtract(input, softmax.log_total) : softmax.probabilities;
  if (node.softmax_algorithm.text() == spec::CUDNN_SOFTMAX_FAST) {
    // It takes no maximum off, so it may overflow.
    const Expr powers = math.apply(spec::CUDNN_POINTWISE_EXP, {input});
    y = math.apply(spec::CUDNN_POINTWISE_DIV, {powers, math.sum(powers, dims)});
  }
  blend(node, find(node, Elementwise::kY), y);
}

void Builder::lower(const ops::Elementwise& node) {
  using Elementwise = ops::Elementwise;
  if (node.is({spec::cudnnSoftmaxForward, spec::cudnnSoftmaxBackward})) return lower_softmax(node);
  const Math math = math_of(node, node.precision);
  const Tensor* y = find(node, Elementwise::kY);
  const auto x = [&] { return required(find(node, Elementwise::kX)); };
  const std::string& operation = node.operation.text();
  if (node.is({spec::cudnnActivationForward})) return blend(node, y, math.activate(node, x()));
  if (node.is({spec::cudnnAddTensor, spec::cudnnTransformTensor})) return blend(node, y, x());
  if (node.is({spec::cudnnScaleTensor})) return blend(node, y, required(y));
  if (node.is({spec::cudnnSetTensor}))
    return write(
        y, rounded(constant(node.fill.real().value_or(NAN), required(y)->dims), math.precision));
  if (node.is({spec::cudnnReduceTensor}))
    return blend(node, y, math.reduce(operation, x(), required(y)->dims));
  if (node.is({spec::cudnnActivationBackward})) {
    // cuDNN may work from y and not from x, so the gradient is only as sure as y is right.
    const Expr right = math.activate(node, x()), dy = required(find(node, Elementwise::kDy));
    const Expr doubt =
        map({derive(y, right), right, dy}, kExact, [](Number given, Number exact, Number each) {
          const double off = std::abs(given.value - exact.value);
          return off > std::abs(exact.value) / 64 + exact.error + kHalf.smallest
                     ? kUnspecified
                     : Number{0, 2 * off * std::abs(each.value)};
        });
    return blend(node, find(node, Elementwise::kDx), math.add(math.activate(node, x(), dy), doubt));
  }
  constexpr std::string_view kPrefix = "CUDNN_OP_TENSOR_";
  if (!operation.starts_with(kPrefix)) lacks(node.source().name);
  all_positive_ = needs_positive_inputs(operation);
  const Expr a = math.scale(x(), node.scale_of_a.real().value_or(NAN));
  if (operation == spec::CUDNN_OP_TENSOR_NOT)
    return blend(node, y, math.subtract(constant(1, a->dims), a));
  const Expr b = all_positive_ ? nullptr
                               : math.scale(required(find(node, Elementwise::kB)),
                                            node.scale_of_b.real().value_or(NAN));
  blend(node, y, math.apply("CUDNN_POINTWISE_" + operation.substr(kPrefix.size()), {a, b}));
}

}  // namespace cudnnspy::reference
