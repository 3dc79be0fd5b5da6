// The operations that graphs are made of, attention as one operation, and cuBLAS's products.
#include "tools/reference/builder.hpp"

namespace cudnnspy::reference {
namespace {

using model::Tensor;

// Those with more than one element, as they lie in memory or else as they are listed.
Numbers long_axes(const Tensor& tensor, bool by_strides) {
  require_shapes(tensor.bytes && tensor.strides.size() == tensor.dims.size());
  Numbers axes;
  for (const size_t axis : by_strides ? ops::order_of(tensor.dims, tensor.strides)
                                      : ops::contiguous_order(tensor.dims.size())) {
    if (tensor.dims[axis] > 1) axes.push_back(static_cast<int64_t>(axis));
  }
  return axes;
}

Numbers rows_of(Numbers dims) {
  dims.back() = 1;
  return dims;
}

}  // namespace

Expr Builder::product_of(Expr a, Expr b, const Expr& terms, Math math, const Tensor* result) {
  require_shapes(a->dims.size() > 1 && b->dims.size() > 1);
  Arithmetic arithmetic = narrow(a, b, math.precision, engine_);
  // The parts of a long sum may be added up in the output itself.
  if (result != nullptr && !result->is_virtual)
    arithmetic.relative += 2 * precision_of(result->data_type).unit;
  return matmul(up_to(a, a->dims.size() - 1, terms, {}), up_to(b, b->dims.size() - 2, terms, {}),
                arithmetic);
}

void Builder::lower_blas(const ops::Matmul& node) {
  const auto says = [](const ops::Field& field, const char* part) {
    return field.text().find(part) != std::string::npos;
  };
  if (!node.unusual.empty()) lacks("a product with " + node.unusual);
  if (node.epilogue.integer() || says(node.compute_type, "FIXEDPOINT") ||
      says(node.math_type, "FIXEDPOINT"))
    lacks("this kind of product");
  // A math mode with a flag added is a number.
  engine_ = {engine_.uses_tensor_cores || says(node.compute_type, "TF32") ||
                 says(node.math_type, "TF32") || node.math_type.integer(),
             false,
             says(node.compute_type, "FAST_16F") || says(node.math_type, "CUBLAS_TENSOR_OP") ||
                 (engine_.converts_to_half && says(node.gemm_algorithm, "TENSOR_OP"))};
  const Math math{precision_of(node.blas->scale_type)};
  const Precision operands = says(node.compute_type, "FAST_16BF") ? kBfloat16 : kExact;
  const auto scaled = [&](const Expr& x, const ops::Fields& factor) {
    require_shapes(factor.size() == 1);
    if (factor[0].real()) return math.scale(x, *factor[0].real());
    const Expr on_device = keep_positive(find(node, {factor[0].label}));
    if (!on_device) lacks("a vector of scales");
    return math.multiply(x, permuted(on_device, Numbers(x->dims.size(), -1)));
  };
  Expr sum = scaled(product_of(rounded(required(node.a), operands),
                               rounded(required(node.b), operands), {}, math, node.c),
                    node.alphas);
  require_shapes(node.c != nullptr && node.addend != nullptr && node.betas.size() == 1);
  if (node.betas[0].real() != 0.0)
    sum = math.add(sum, scaled(before(node.addend->buffer == node.c->buffer ? node.c : node.addend),
                               node.betas));
  // Older kernels store the product before they add the bias to it.
  if (node.bias != nullptr)
    sum = math.add(rounded(sum, precision_of(node.c->data_type)), read(node.bias));
  if (says(node.epilogue, "RELU")) sum = math.apply(spec::CUDNN_POINTWISE_RELU_FWD, {sum});
  if (says(node.epilogue, "GELU"))
    sum = math.apply(spec::CUDNN_POINTWISE_GELU_APPROX_TANH_FWD, {sum});
  write(node.c, sum);
}

void Builder::lower(const ops::Matmul& node) {
  using Matmul = ops::Matmul;
  if (node.is_blas()) return lower_blas(node);
  const Expr a = required(node.a);
  const size_t rank = a->dims.size();
  Expr c = product_of(a, required(node.b), lengths(node, Matmul::kTerms, rank),
                      math_of(node, node.compute_type), node.c);
  c = up_to(c, rank - 2, lengths(node, Matmul::kRows, rank), kUnspecified);
  write(node.c, up_to(c, rank - 1, lengths(node, Matmul::kColumns, rank), kUnspecified));
}

void Builder::lower(const ops::Pointwise& node) {
  using Pointwise = ops::Pointwise;
  if (node.is_band_mask) return lower_band_mask(node);
  const Math math = math_of(node, node.field(Pointwise::kPrecision));
  if (node.does(spec::CUDNN_POINTWISE_GEN_INDEX)) {
    require_shapes(node.y != nullptr && node.y->bytes);
    return write(node.y, index_along(node.axis.integer().value_or(-1), node.y->dims));
  }
  const Expr x = required(node.x);
  if (node.is_softmax) {
    const ops::Field base = node.field(Pointwise::kInBaseTwo);
    if (base.get<bool>() != nullptr && *base.get<bool>()) lacks("statistics in base 2");
    const Softmax softmax(math, x, rows_of(x->dims), read(node.tensor(Pointwise::kSink)));
    write(node.tensor(Pointwise::kMaximum), softmax.maximum);
    write(node.tensor(Pointwise::kSumOfExponentials), softmax.total);
    write(node.tensor(Pointwise::kStatistics), softmax.log_total);
    return write(node.y, softmax.probabilities);
  }
  all_positive_ |= !problem_.attention && needs_positive_inputs(node.mode.text());
  const auto scaled = [&](const Expr& operand, ops::Names factor) {
    return operand ? math.scale(operand, node.field(factor).real().value_or(1)) : operand;
  };
  const Tensor* dx = node.tensor(Pointwise::kDx);
  const Expr second = read(dx != nullptr ? node.tensor(Pointwise::kDy) : node.b);
  write(dx != nullptr ? dx : node.y,
        math.apply(node.mode.text(),
                   {scaled(x, Pointwise::kScaleOfX), scaled(second, Pointwise::kScaleOfB),
                    read(node.condition)},
                   &node));
}

// With lengths, the diagonal ends at the last step of both sequences.
void Builder::lower_band_mask(const ops::Pointwise& node) {
  using Pointwise = ops::Pointwise;
  const Math exact{kExact};
  const Expr x = required(node.x);
  const size_t rank = x->dims.size();
  require_shapes(rank > 1);
  const Expr row = exact.subtract(
      exact.add(index_along(rank - 2, x->dims), lengths(node, Pointwise::kKeyLengths, rank)),
      lengths(node, Pointwise::kQueryLengths, rank));
  const Expr column = index_along(rank - 1, x->dims);
  const Expr left = read(node.tensor(Pointwise::kLeftBound));
  const Expr shifted = exact.add(row, read(node.tensor(Pointwise::kRightShift)));
  const Expr kept =
      exact.apply(node.comparison.text(),
                  left ? std::vector{exact.add(column, left), row} : std::vector{shifted, column});
  write(node.y, exact.apply(spec::CUDNN_POINTWISE_BINARY_SELECT,
                            {x, required(node.tensor(Pointwise::kFill)), kept}));
}

void Builder::lower(const ops::Reduction& node) {
  if (!node.is_plain) lacks("this kind of reduction");
  require_shapes(node.y != nullptr && node.y->bytes);
  blend(node, node.y,
        math_of(node, node.precision).reduce(node.operation, required(node.x), node.y->dims));
  if (!node.is_legacy() && !node.y->is_virtual && node.operation != spec::CUDNN_REDUCE_TENSOR_MUL)
    program_.fillings[operand_of(*node.y).buffer] = Filling::kZeros;
}

void Builder::lower(const ops::Reshape& node) {
  if (!node.permutes_axes) lacks(node.source().name);
  const Expr x = required(node.x);
  if (!node.permutation.empty()) return write(node.y, permuted(x, ops::integers(node.permutation)));
  require_shapes(node.y != nullptr);
  const Numbers from = long_axes(*node.x, !node.ignores_strides);
  const Numbers to = long_axes(*node.y, !node.ignores_strides);
  if (!std::ranges::equal(from, to,
                          [&](int64_t i, int64_t j) { return node.x->dims[i] == node.y->dims[j]; }))
    lacks("a reshape that splits or joins axes");
  Numbers axes(node.y->dims.size(), -1);
  for (size_t i = 0; i < to.size(); ++i) axes[to[i]] = from[i];
  write(node.y, permuted(x, axes));
}

void Builder::lower(const ops::Attention& node) {
  using Attention = ops::Attention;
  const ops::Field subgraph = node.field(Attention::kSubgraphInput);
  if (node.form != Attention::kFused) lacks(node.source().name);
  if (node.dropout > 0) lacks("dropout");
  if (node.is_paged || node.has_block_mask ||
      (node.is_backward && (node.has_sink || !subgraph.is_null())))
    lacks("this kind of attention");
  require_shapes(node.q && node.k && node.v);
  const Math math{kFloat};
  const Expr q = read(&*node.q), k = read(&*node.k), v = read(&*node.v);
  const Expr scale = read(node.scale_tensor);
  const Expr rows = lengths(node, Attention::kQueryLengths, 4);
  const Expr columns = lengths(node, Attention::kKeyLengths, 4);
  Expr scores = math.multiply(product_of(q, transposed(k), {}, math), scale);
  if (subgraph.integer()) {
    values_[*subgraph.integer()] = scores;
    scores = by_uid(node.field(Attention::kSubgraphOutput).integer());
  }
  scores = up_to(up_to(scores, 3, columns, {-HUGE_VAL}), 2, rows, kUnspecified);
  const Tensor *output = node.tensor(Attention::kOutput),
               *statistics = node.tensor(Attention::kStatistics);
  if (!node.is_backward) {
    const Softmax softmax(math, scores, rows_of(scores->dims));
    write(statistics, softmax.log_total);
    const Tensor* input = node.tensor(ops::Pointwise::kScores);
    if (input != nullptr && input->uid) values_[*input->uid] = scores;
    const Expr weights = input != nullptr ? required(node.tensor(ops::Pointwise::kProbabilities))
                                          : softmax.probabilities;
    return write(output, product_of(weights, v, columns, math));
  }

  require_shapes(node.output_gradient.has_value());
  const Expr dy = read(&*node.output_gradient);
  const Expr weights =
      math.apply(spec::CUDNN_POINTWISE_EXP, {math.subtract(scores, required(statistics))});
  const Expr along = math.sum(math.multiply(dy, required(output)), rows_of(dy->dims));
  const Expr gradient = math.multiply(
      math.multiply(weights, math.subtract(product_of(dy, transposed(v), {}, math), along)), scale);
  // Each query head's share may be stored in the data's type before they are added.
  const auto over_heads = [&](const Expr& left, const Expr& right, const Expr& like) {
    const Expr shares = rounded(product_of(transposed(left), right, rows, math), like->held_in);
    return up_to(math.sum(shares, like->dims), 2, columns, kUnspecified);
  };
  write(node.tensor(Attention::kDq), product_of(gradient, k, columns, math));
  write(node.tensor(Attention::kDk), over_heads(gradient, q, k));
  write(node.tensor(Attention::kDv), over_heads(weights, dy, v));
}

}  // namespace cudnnspy::reference
