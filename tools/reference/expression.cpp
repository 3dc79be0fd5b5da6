#include "tools/reference/expression.hpp"

#include <numeric>

namespace cudnnspy::reference {
namespace {

constexpr int64_t kLongestPiece = 4096;

Block gather(const Block& from, const Numbers& offsets) {
  Block block(offsets.size());
  for (size_t i = 0; i < offsets.size(); ++i) block[i] = from[offsets[i]];
  return block;
}

std::shared_ptr<const Block> broadcast(const Expr& x, const Selection& selection,
                                       const Numbers& dims, Evaluator& evaluate) {
  if (x->dims == dims) return evaluate(x, selection);
  const Projection projection(selection, dims, x->dims);
  return std::make_shared<Block>(
      gather(*evaluate(x, projection.selection), outer_sum(projection.offsets)));
}

bool divides(const Numbers& small, const Numbers& large) {
  return std::ranges::equal(small, large, [](int64_t a, int64_t b) { return b % a == 0; });
}

// NaN wins, in the value and in the error.
Number extreme(Number a, Number b, double sign) {
  const bool takes_b = std::isnan(b.value) || sign * b.value > sign * a.value;
  return {takes_b ? b.value : a.value, std::isnan(b.error) ? b.error : std::max(a.error, b.error)};
}

// Calls add(place in the selection, term) for each element of x that falls to it.
void for_each_term(const Expr& x, const Selection& selection, const Numbers& ratios,
                   Evaluator& evaluate, auto add) {
  const Numbers strides = block_strides(widths_of(selection));
  evaluate.in_pieces(ratios, [&](const Selection& piece) {
    Selection wanted(selection.size());
    std::vector<Numbers> places(selection.size());
    for (size_t axis = 0; axis < selection.size(); ++axis) {
      Numbers starts = selection[axis];
      for (int64_t& start : starts) start *= ratios[axis];
      wanted[axis] = outer_sum({starts, piece[axis]});
      places[axis] =
          outer_sum({counting(std::ssize(starts), strides[axis]), Numbers(piece[axis].size())});
    }
    const auto terms = evaluate(x, wanted);
    const Numbers place = outer_sum(places);
    for (size_t i = 0; i < place.size(); ++i) add(place[i], (*terms)[i]);
  });
}

}  // namespace

std::shared_ptr<const Block> Evaluator::operator()(const Expr& expression,
                                                   const Selection& selection) {
  std::pair key(expression.get(), selection);
  if (const auto found = known_.find(key); found != known_.end()) return found->second;
  auto block = std::make_shared<const Block>(expression->evaluate(selection, *this));
  return known_[std::move(key)] = block;
}

void Evaluator::in_pieces(const Numbers& extents,
                          const std::function<void(const Selection&)>& visit) {
  Numbers widths(extents.size());
  int64_t room = kLongestPiece;
  for (size_t axis = extents.size(); axis-- > 0;)
    room /= widths[axis] = std::min(extents[axis], room);
  Numbers start(extents.size());
  Selection piece(extents.size());
  for (size_t moved = 1; moved > 0;) {
    for (size_t axis = 0; axis < extents.size(); ++axis)
      piece[axis] = counting(std::min(widths[axis], extents[axis] - start[axis]), 1, start[axis]);
    visit(piece);
    if (widths == extents) return;
    std::erase_if(known_, [](const auto& entry) { return !entry.first.first->is_reduction; });
    for (moved = extents.size(); moved > 0; start[--moved] = 0) {
      start[moved - 1] += widths[moved - 1];
      if (start[moved - 1] < extents[moved - 1]) break;
    }
  }
}

double Estimator::operator()(const Expr& expression, Numbers widths) {
  for (size_t axis = 0; axis < widths.size(); ++axis)
    widths[axis] = std::min(widths[axis], expression->dims[axis]);
  std::vector<Numbers>& counted = counted_[expression.get()];
  if (std::ranges::count(counted, widths) > 0) return 0;
  // Real graphs ask for a few. One that asks for ever more would take for ever.
  constexpr size_t kMostSelections = 64;
  if (counted.size() == kMostSelections) return HUGE_VAL;
  counted.push_back(widths);
  return kElementCost * product(widths) + (expression->cost ? expression->cost(widths, *this) : 0);
}

double product(const Numbers& numbers) {
  return std::accumulate(numbers.begin(), numbers.end(), 1.0, std::multiplies());
}

Numbers widths_of(const Selection& selection) {
  Numbers widths;
  for (const Numbers& indexes : selection) widths.push_back(std::ssize(indexes));
  return widths;
}

Numbers block_strides(const Numbers& widths) {
  return ops::packed_strides(widths, ops::contiguous_order(widths.size())).value_or(Numbers());
}

Numbers outer_sum(const std::vector<Numbers>& lists) {
  Numbers sums{0};
  for (const Numbers& list : lists) {
    Numbers longer(sums.size() * list.size());
    int64_t* next = longer.data();
    for (const int64_t sum : sums) {
      for (const int64_t number : list) *next++ = sum + number;
    }
    sums = std::move(longer);
  }
  return sums;
}

Numbers counting(int64_t count, int64_t step, int64_t first) {
  Numbers numbers(count);
  for (int64_t i = 0; i < count; ++i) numbers[i] = first + i * step;
  return numbers;
}

Projection::Projection(const Selection& wanted, const Numbers& dims, const Numbers& onto)
    : selection(wanted.size()), offsets(wanted.size()) {
  int64_t stride = 1;
  for (size_t axis = wanted.size(); axis-- > 0;) {
    Numbers& kept = selection[axis];
    for (const int64_t index : wanted[axis]) {
      const int64_t source = onto[axis] == 1 ? 0 : index / (dims[axis] / onto[axis]);
      if (kept.empty() || kept.back() != source) kept.push_back(source);
      offsets[axis].push_back((std::ssize(kept) - 1) * stride);
    }
    stride *= std::ssize(kept);
  }
}

Expr stored(const Operand& operand) {
  const auto evaluate = [operand](const Selection& selection, Evaluator& evaluator) {
    return operand.read(evaluator.contents, selection);
  };
  return share({operand.tensor.dims, evaluate, {}, precision_of(operand.tensor.data_type)});
}

Expr constant(double value, const Numbers& dims) {
  return share({dims, [value](const Selection& selection, Evaluator&) {
                  return Block(static_cast<size_t>(product(widths_of(selection))), {value});
                }});
}

Expr index_along(size_t axis, const Numbers& dims) {
  require_shapes(axis < dims.size());
  Numbers line(dims.size(), 1);
  line[axis] = dims[axis];
  return share({line, [axis](const Selection& selection, Evaluator&) {
                  Block block;
                  for (const int64_t i : selection[axis]) block.push_back({static_cast<double>(i)});
                  return block;
                }});
}

Expr permuted(const Expr& x, const Numbers& axes) {
  Numbers dims;
  for (const int64_t axis : axes) {
    require_shapes(axis < 0 || (axis < std::ssize(x->dims) && std::ranges::count(axes, axis) == 1));
    dims.push_back(axis < 0 ? 1 : x->dims[axis]);
  }
  require_shapes(product(dims) == product(x->dims));
  const auto back = [x, axes]<class T>(const std::vector<T>& given, const T& otherwise) {
    std::vector<T> source(x->dims.size(), otherwise);
    for (size_t i = 0; i < axes.size(); ++i) {
      if (axes[i] >= 0) source[axes[i]] = given[i];
    }
    return source;
  };
  const auto evaluate = [=](const Selection& selection, Evaluator& evaluator) {
    const Selection source = back(selection, Numbers{0});
    const Numbers strides = block_strides(widths_of(source));
    std::vector<Numbers> offsets;
    offsets.reserve(axes.size());
    for (size_t i = 0; i < axes.size(); ++i)
      offsets.push_back(counting(std::ssize(selection[i]), axes[i] < 0 ? 0 : strides[axes[i]]));
    return gather(*evaluator(x, source), outer_sum(offsets));
  };
  const auto cost = [=](const Numbers& widths, Estimator& estimate) {
    return estimate(x, back(widths, int64_t{1}));
  };
  return share({dims, evaluate, cost, x->held_in});
}

Expr transposed(const Expr& x) {
  require_shapes(x->dims.size() > 1);
  Numbers axes = counting(std::ssize(x->dims));
  std::swap(axes.end()[-1], axes.end()[-2]);
  return permuted(x, axes);
}

Expr map(std::vector<Expr> inputs, Precision precision, Function function) {
  Numbers dims = std::ranges::max(inputs, {}, [](const Expr& x) { return x->dims.size(); })->dims;
  for (Expr& input : inputs) {
    // cudnn-frontend gives a scalar one axis, whatever it is applied to.
    if (input->dims.size() < dims.size()) input = permuted(input, Numbers(dims.size(), -1));
    require_shapes(input->dims.size() == dims.size());
    std::ranges::transform(dims, input->dims, dims.begin(), std::ranges::max);
  }
  for (const Expr& input : inputs) require_shapes(divides(input->dims, dims));
  const auto evaluate = [=, apply = std::move(function)](const Selection& selection,
                                                         Evaluator& evaluator) {
    std::array<std::shared_ptr<const Block>, 3> given;
    for (size_t i = 0; i < given.size(); ++i)
      given[i] = i < inputs.size() ? broadcast(inputs[i], selection, dims, evaluator) : given[0];
    Block block(given[0]->size());
    const Block &a = *given[0], &b = *given[1], &c = *given[2];
    for (size_t i = 0; i < block.size(); ++i) block[i] = apply(a[i], b[i], c[i]);
    if (precision.unit == 0) return block;
    for (Number& each : block) each = precision.round(each);
    return block;
  };
  const auto cost = [inputs](const Numbers& widths, Estimator& estimate) {
    double total = kElementCost * product(widths);
    for (const Expr& input : inputs) total += estimate(input, widths);
    return total;
  };
  return share({dims, evaluate, cost, precision.unit == 0 ? inputs.front()->held_in : precision});
}

Expr rounded(const Expr& x, Precision precision) {
  if (precision.unit <= x->held_in.unit && precision.largest >= x->held_in.largest) return x;
  return map({x}, precision, [](Number same, Number, Number) { return same; });
}

Expr up_to(const Expr& x, size_t axis, const Expr& length, Number beyond) {
  if (!length) return x;
  return map({x, index_along(axis, x->dims), length}, kExact,
             [beyond](Number within, Number index, Number end) {
               return index.value < end.value ? within : beyond;
             });
}

Expr reduced(Fold fold, const Expr& x, const Numbers& dims, Precision precision) {
  require_shapes(divides(dims, x->dims));
  Numbers ratios(dims.size());
  std::ranges::transform(x->dims, dims, ratios.begin(), std::divides());
  const double terms = product(ratios);
  const auto evaluate = [=](const Selection& selection, Evaluator& evaluator) {
    const double sign = fold == Fold::kMaximum ? 1 : -1;
    Block block(static_cast<size_t>(product(widths_of(selection))),
                {fold == Fold::kProduct ? 1 : -sign * HUGE_VAL});
    if (fold != Fold::kSum && fold != Fold::kMean) {
      for_each_term(x, selection, ratios, evaluator, [&](int64_t at, Number term) {
        block[at] = fold == Fold::kProduct ? precision.round(block[at] * term)
                                           : extreme(block[at], term, sign);
      });
      return block;
    }
    std::vector<Sum> sums(block.size());
    for_each_term(x, selection, ratios, evaluator,
                  [&](int64_t at, Number term) { sums[at].add(term); });
    const double divisor = fold == Fold::kMean ? terms : 1;
    for (size_t i = 0; i < block.size(); ++i) {
      block[i] = sums[i].result(terms, precision);
      block[i] = {block[i].value / divisor, block[i].error / divisor};
    }
    return block;
  };
  const auto cost = [x, ratios](Numbers widths, Estimator& estimate) {
    std::ranges::transform(widths, ratios, widths.begin(), std::multiplies());
    return kElementCost * product(widths) + estimate(x, widths);
  };
  return share({dims, evaluate, cost, precision, true});
}

}  // namespace cudnnspy::reference
