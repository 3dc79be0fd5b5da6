// Pointwise functions and reductions, by cuDNN's names for them.
#include <cfloat>
#include <numbers>

#include "tools/reference/builder.hpp"

namespace cudnnspy::reference {
namespace {

// b is the second operand, or for a gradient dy.
struct Inputs {
  double x = 0, b = 0;
  double lower = 0, upper = DBL_MAX, slope = 0, alpha = 1, beta = 1;
};

enum Accuracy : uint8_t {
  kChooses,       // Its result is exact.
  kRounds,        // To a few last places.
  kApproximates,  // A GPU has instructions that keep about 11 bits of it, or of 1.
};

struct Formula {
  std::string_view name;  // After CUDNN_POINTWISE_.
  size_t operands;
  Accuracy accuracy;
  double (*apply)(const Inputs&);
};

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
double normal_cdf(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }
constexpr double kRootTwoByPi = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
constexpr double kGeluCubic = 0.044715;
double gelu_tanh(double x) { return std::tanh(kRootTwoByPi * (x + kGeluCubic * x * x * x)); }
double truth(bool holds) { return holds ? 1 : 0; }

#define FORMULA(name, operands, accuracy, formula)                                \
  {                                                                               \
#name, operands, accuracy, [](const Inputs& in) -> double { return formula; } \
  }
constexpr Formula kFormulas[] = {
    FORMULA(ADD_SQUARE, 2, kRounds, in.x + in.b * in.b),
    FORMULA(DIV, 2, kRounds, in.x / in.b),
    FORMULA(MAX, 2, kChooses, std::isnan(in.b) ? in.b : std::max(in.x, in.b)),
    FORMULA(MIN, 2, kChooses, std::isnan(in.b) ? in.b : std::min(in.x, in.b)),
    FORMULA(MOD, 2, kRounds, std::fmod(in.x, in.b)),
    FORMULA(POW, 2, kApproximates, std::pow(in.x, in.b)),
    FORMULA(ATAN2, 2, kApproximates, std::atan2(in.x, in.b)),
    FORMULA(ABS, 1, kChooses, std::abs(in.x)),
    FORMULA(CEIL, 1, kChooses, std::ceil(in.x)),
    FORMULA(FLOOR, 1, kChooses, std::floor(in.x)),
    FORMULA(NEG, 1, kChooses, -in.x),
    FORMULA(IDENTITY, 1, kChooses, in.x),
    FORMULA(EXP, 1, kRounds, std::exp(in.x)),
    FORMULA(SQRT, 1, kRounds, std::sqrt(in.x)),
    FORMULA(RSQRT, 1, kRounds, 1 / std::sqrt(in.x)),
    FORMULA(RECIPROCAL, 1, kRounds, 1 / in.x),
    FORMULA(LOG, 1, kApproximates, std::log(in.x)),
    FORMULA(SIN, 1, kApproximates, std::sin(in.x)),
    FORMULA(COS, 1, kApproximates, std::cos(in.x)),
    FORMULA(TAN, 1, kApproximates, std::tan(in.x)),
    FORMULA(ERF, 1, kApproximates, std::erf(in.x)),
    FORMULA(RELU_FWD, 1, kRounds,
            in.x < in.lower ? in.lower + in.slope * (in.x - in.lower) : std::min(in.x, in.upper)),
    FORMULA(RELU_BWD, 2, kRounds, in.b*(in.x <= in.lower ? in.slope : truth(in.x < in.upper))),
    FORMULA(TANH_FWD, 1, kApproximates, std::tanh(in.x)),
    FORMULA(TANH_BWD, 2, kApproximates, in.b / std::pow(std::cosh(in.x), 2)),
    FORMULA(SIGMOID_FWD, 1, kApproximates, sigmoid(in.x)),
    FORMULA(SIGMOID_BWD, 2, kApproximates, in.b* sigmoid(in.x) * sigmoid(-in.x)),
    FORMULA(ELU_FWD, 1, kApproximates, in.x > 0 ? in.x : in.alpha * std::expm1(in.x)),
    FORMULA(ELU_BWD, 2, kApproximates, in.b*(in.x > 0 ? 1 : in.alpha * std::exp(in.x))),
    FORMULA(GELU_FWD, 1, kApproximates, normal_cdf(in.x) * in.x),
    FORMULA(GELU_BWD, 2, kApproximates,
            (normal_cdf(in.x) + in.x * std::exp(-in.x * in.x / 2) * kRootTwoByPi / 2) * in.b),
    FORMULA(GELU_APPROX_TANH_FWD, 1, kApproximates, (1 + gelu_tanh(in.x)) * in.x / 2),
    FORMULA(GELU_APPROX_TANH_BWD, 2, kApproximates,
            (1 + gelu_tanh(in.x) +
             in.x * (1 - std::pow(gelu_tanh(in.x), 2)) * kRootTwoByPi *
                 (1 + 3 * kGeluCubic * in.x * in.x)) *
                in.b / 2),
    FORMULA(SOFTPLUS_FWD, 1, kApproximates,
            (std::max(in.beta * in.x, 0.0) + std::log1p(std::exp(-std::abs(in.beta * in.x)))) /
                in.beta),
    FORMULA(SOFTPLUS_BWD, 2, kApproximates, sigmoid(in.beta* in.x) * in.b),
    FORMULA(SWISH_FWD, 1, kApproximates, sigmoid(in.beta* in.x) * in.x),
    FORMULA(SWISH_BWD, 2, kApproximates,
            sigmoid(in.beta* in.x) * (1 + in.beta * in.x * sigmoid(-in.beta * in.x)) * in.b),
    FORMULA(CMP_EQ, 2, kChooses, truth(in.x == in.b)),
    FORMULA(CMP_NEQ, 2, kChooses, truth(in.x != in.b)),
    FORMULA(CMP_GT, 2, kChooses, truth(in.x > in.b)),
    FORMULA(CMP_GE, 2, kChooses, truth(in.x >= in.b)),
    FORMULA(CMP_LT, 2, kChooses, truth(in.x < in.b)),
    FORMULA(CMP_LE, 2, kChooses, truth(in.x <= in.b)),
    FORMULA(LOGICAL_AND, 2, kChooses, truth(in.x != 0 && in.b != 0)),
    FORMULA(LOGICAL_OR, 2, kChooses, truth(in.x != 0 || in.b != 0)),
    FORMULA(LOGICAL_NOT, 1, kChooses, truth(in.x == 0)),
};
#undef FORMULA

// The error is how far the result moves when the operands move by theirs, so it is right for steps
// and kinks too.
Expr apply_formula(std::string_view name, const std::vector<Expr>& operands, Precision precision,
                   Inputs parameters) {
  const Formula* formula = std::ranges::find(kFormulas, name, &Formula::name);
  if (formula == std::end(kFormulas)) lacks(name);
  require_shapes(operands.size() == formula->operands);
  const double unit = formula->accuracy == kChooses ? 0 : precision.unit;
  const double approximation = formula->accuracy != kApproximates ? 0
                               : unit < kFloat.unit               ? 16 * unit
                                                                  : 0x1p-10;
  const bool is_gradient = name.ends_with("_BWD");
  return map(operands, unit > 0 ? precision : kExact, [=](Number x, Number b, Number) {
    Inputs in = parameters;
    const auto at = [&](double x_moved, double b_moved) {
      in.x = x.value + x_moved;
      in.b = b.value + b_moved;
      return formula->apply(in);
    };
    const double value = at(0, 0);
    if (formula->operands == 1) b.error = 0;
    if (std::isnan(x.error + b.error)) return Number{value, NAN};
    const double reach = std::isfinite(x.value) ? x.error + 2 * unit * std::abs(x.value) : 0;
    double error = 0;
    for (const double x_moved : {-reach, reach}) {
      for (const double b_moved : {-b.error, b.error}) {
        const double moved = reach + b.error > 0 ? std::abs(at(x_moved, b_moved) - value) : 0;
        error = std::isnan(moved) ? HUGE_VAL : std::max(error, moved);
        if (b.error == 0) break;
      }
    }
    const double one = is_gradient ? std::abs(b.value) : 1;
    return Number{value, error + 4 * unit * std::abs(value) +
                             (approximation > 0 ? approximation * (std::abs(value) + one) : 0)};
  });
}

Inputs parameters_of(const ops::Node* node) {
  using Pointwise = ops::Pointwise;
  Inputs in;
  if (node == nullptr) return in;
  const auto take = [&](ops::Names names, double& parameter) {
    parameter = node->field(names).real().value_or(parameter);
  };
  take(Pointwise::kLowerClip, in.lower);
  take(Pointwise::kUpperClip, in.upper);
  take(Pointwise::kSlope, in.slope);
  take(Pointwise::kEluAlpha, in.alpha);
  const bool is_softplus = node->mode.text().starts_with("CUDNN_POINTWISE_SOFTPLUS");
  take(is_softplus ? Pointwise::kSoftplusBeta : Pointwise::kSwishBeta, in.beta);
  return in;
}

}  // namespace

Expr Math::add(const Expr& a, const Expr& b) const {
  return b ? map({a, b}, precision, [](Number x, Number y, Number) { return x + y; }) : a;
}

Expr Math::subtract(const Expr& a, const Expr& b) const {
  return b ? map({a, b}, precision, [](Number x, Number y, Number) { return x - y; }) : a;
}

Expr Math::multiply(const Expr& a, const Expr& b) const {
  return b ? map({a, b}, precision, [](Number x, Number y, Number) { return x * y; }) : a;
}

Expr Math::scale(const Expr& x, double factor) const {
  if (factor == 1) return x;
  return map({x}, precision,
             [factor](Number each, Number, Number) { return each * Number{factor}; });
}

Expr Math::apply(std::string_view mode, std::vector<Expr> inputs, const ops::Node* node) const {
  constexpr std::string_view kPrefix = "CUDNN_POINTWISE_";
  if (!mode.starts_with(kPrefix)) lacks(mode);
  std::erase(inputs, nullptr);
  if (inputs.size() == 2 && mode == spec::CUDNN_POINTWISE_ADD) return add(inputs[0], inputs[1]);
  if (inputs.size() == 2 && mode == spec::CUDNN_POINTWISE_SUB)
    return subtract(inputs[0], inputs[1]);
  if (inputs.size() == 2 && mode == spec::CUDNN_POINTWISE_MUL)
    return multiply(inputs[0], inputs[1]);
  if (inputs.size() != 3 || mode != spec::CUDNN_POINTWISE_BINARY_SELECT)
    return apply_formula(mode.substr(kPrefix.size()), inputs, precision, parameters_of(node));
  return map(inputs, kExact, [](Number x, Number b, Number condition) {
    const Number chosen = condition.value != 0 ? x : b;
    if (condition.error == 0) return chosen;
    if (std::isnan(condition.error)) return kUnspecified;
    return Number{chosen.value, std::abs(x.value - b.value) + x.error + b.error};
  });
}

Expr Math::activate(const ops::Node& node, const Expr& x, const Expr& dy) const {
  const ops::Activation activation(node);
  if (activation.mode == spec::CUDNN_ACTIVATION_IDENTITY) return dy ? dy : x;
  constexpr std::string_view kPrefix = "CUDNN_ACTIVATION_";
  if (!activation.mode.starts_with(kPrefix)) lacks("its activation");
  Inputs in = parameters_of(&node);
  std::string name = activation.mode.substr(kPrefix.size());
  in.alpha = activation.coefficient;
  if (activation.mode == spec::CUDNN_ACTIVATION_CLIPPED_RELU) {
    name = "RELU";
    in.upper = activation.coefficient;
  }
  return dy ? apply_formula(name + "_BWD", {x, dy}, precision, in)
            : apply_formula(name + "_FWD", {x}, precision, in);
}

Expr Math::reduce(std::string_view operation, const Expr& x, const Numbers& dims) const {
  struct Row {
    std::string_view name;
    Fold fold;
    bool of_magnitudes = false;
  };
  static constexpr Row kRows[] = {{spec::CUDNN_REDUCE_TENSOR_ADD, Fold::kSum},
                                  {spec::CUDNN_REDUCE_TENSOR_AVG, Fold::kMean},
                                  {spec::CUDNN_REDUCE_TENSOR_MUL, Fold::kProduct},
                                  {spec::CUDNN_REDUCE_TENSOR_MIN, Fold::kMinimum},
                                  {spec::CUDNN_REDUCE_TENSOR_MAX, Fold::kMaximum},
                                  {spec::CUDNN_REDUCE_TENSOR_AMAX, Fold::kMaximum, true},
                                  {spec::CUDNN_REDUCE_TENSOR_NORM1, Fold::kSum, true}};
  if (operation == spec::CUDNN_REDUCE_TENSOR_NORM2)
    return apply(spec::CUDNN_POINTWISE_SQRT, {sum(multiply(x, x), dims)});
  const Row* row = std::ranges::find(kRows, operation, &Row::name);
  if (row == std::end(kRows)) lacks(operation);
  return reduced(row->fold, row->of_magnitudes ? apply(spec::CUDNN_POINTWISE_ABS, {x}) : x, dims,
                 precision);
}

Expr Math::sum(const Expr& x, const Numbers& dims) const {
  return reduced(Fold::kSum, x, dims, precision);
}

Expr Math::mean(const Expr& x, const Numbers& dims) const {
  return reduced(Fold::kMean, x, dims, precision);
}

bool needs_positive_inputs(std::string_view mode) {
  return ops::is_among(
      mode, {spec::CUDNN_POINTWISE_LOG, spec::CUDNN_POINTWISE_SQRT, spec::CUDNN_POINTWISE_RSQRT,
             spec::CUDNN_POINTWISE_POW, spec::CUDNN_POINTWISE_DIV, spec::CUDNN_POINTWISE_RECIPROCAL,
             spec::CUDNN_POINTWISE_MOD, spec::CUDNN_OP_TENSOR_SQRT});
}

Softmax::Softmax(Math math, const Expr& scores, const Numbers& dims, const Expr& sink)
    : maximum(reduced(Fold::kMaximum, scores, dims, math.precision)) {
  if (sink) maximum = math.apply(spec::CUDNN_POINTWISE_MAX, {maximum, sink});
  // Whichever shift is taken cancels, so its error does not count.
  const Expr shift = map({maximum}, kExact, [](Number x, Number, Number) {
    return Number{x.value, std::isfinite(x.error) ? 0 : x.error};
  });
  const auto exponential = [&](const Expr& x) {
    return x ? math.apply(spec::CUDNN_POINTWISE_EXP, {math.subtract(x, shift)}) : x;
  };
  const Expr exponentials = exponential(scores);
  const Expr sum = math.add(math.sum(exponentials, dims), exponential(sink));
  probabilities = math.multiply(exponentials, math.apply(spec::CUDNN_POINTWISE_RECIPROCAL, {sum}));
  log_total = math.add(shift, math.apply(spec::CUDNN_POINTWISE_LOG, {sum}));
  total = map({sum, maximum}, kExact, [](Number x, Number most, Number) {
    return x * Number{1, std::expm1(most.error)};
  });
}

}  // namespace cudnnspy::reference
