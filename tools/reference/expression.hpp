// Tensors that are computed on demand, and only at the indexes that are asked for. So a sample of
// an output costs a small part of the whole, and no intermediate tensor is ever held.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "tools/reference/number.hpp"
#include "tools/reference/operand.hpp"

namespace cudnnspy::reference {

// Ascending indexes on each axis. It stands for all their combinations.
using Selection = std::vector<Numbers>;
// The values of a selection, with the last axis varying fastest.
using Block = std::vector<Number>;

class Evaluator;
class Estimator;

struct Expression {
  Numbers dims;
  std::function<Block(const Selection&, Evaluator&)> evaluate;
  // Of a selection with so many indexes on each axis, in multiplications.
  std::function<double(const Numbers&, Estimator&)> cost;
  Precision held_in;
  bool is_reduction = false;
};
using Expr = std::shared_ptr<const Expression>;
inline Expr share(Expression made) { return std::make_shared<Expression>(std::move(made)); }

// What it costs to fetch or map one element, in multiplications.
inline constexpr double kElementCost = 16;

// Computes a selection once, however many expressions use it. For one thread.
class Evaluator {
 public:
  explicit Evaluator(const Contents& inputs) : contents(inputs) {}
  std::shared_ptr<const Block> operator()(const Expr& expression, const Selection& selection);

  // Calls visit with each piece of a long sum over these extents, and keeps memory bounded.
  void in_pieces(const Numbers& extents, const std::function<void(const Selection&)>& visit);

  const Contents& contents;

 private:
  std::map<std::pair<const Expression*, Selection>, std::shared_ptr<const Block>> known_;
};

// Counts a selection once, as the Evaluator computes it.
class Estimator {
 public:
  double operator()(const Expr& expression, Numbers widths);

 private:
  std::map<const Expression*, std::vector<Numbers>> counted_;
};

double product(const Numbers& numbers);
Numbers widths_of(const Selection& selection);
// Of a block with these widths.
Numbers block_strides(const Numbers& widths);
// Every sum of one number from each list, with the last list varying fastest.
Numbers outer_sum(const std::vector<Numbers>& lists);
Numbers counting(int64_t count, int64_t step = 1, int64_t first = 0);

// An axis that is shorter by a whole factor repeats each index so often. That covers broadcasting,
// and attention with fewer heads for keys than for queries.
struct Projection {
  Projection(const Selection& wanted, const Numbers& dims, const Numbers& onto);
  Selection selection;
  std::vector<Numbers> offsets;  // In its block, for each wanted index of each axis.
};

// The rest throw Unchecked for shapes that do not fit.
inline void require_shapes(bool fit) {
  if (!fit) throw Unchecked("its shapes do not fit together");
}

Expr stored(const Operand& operand);
Expr constant(double value, const Numbers& dims);
Expr index_along(size_t axis, const Numbers& dims);
// Axis i of the result is axes[i] of x, or with -1 a new one. Those left out have one element.
Expr permuted(const Expr& x, const Numbers& axes);
Expr transposed(const Expr& x);

using Function = std::function<Number(Number, Number, Number)>;
// Of up to three inputs, which are broadcast together. The result is rounded.
Expr map(std::vector<Expr> inputs, Precision precision, Function function);
Expr rounded(const Expr& x, Precision precision);
// x where the index along the axis is below the length, if there is one.
Expr up_to(const Expr& x, size_t axis, const Expr& length, Number beyond);

enum class Fold : uint8_t { kSum, kMean, kProduct, kMaximum, kMinimum };
Expr reduced(Fold fold, const Expr& x, const Numbers& dims, Precision precision);

}  // namespace cudnnspy::reference
