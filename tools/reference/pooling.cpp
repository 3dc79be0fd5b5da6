#include "tools/reference/products.hpp"

namespace cudnnspy::reference {
namespace {

void require_pooling(const Numbers& x, const Numbers& y, const Window& window) {
  window.require_rank(x.size());
  require_shapes(x.size() == y.size() && x[0] == y[0] && x[1] == y[1]);
  if (product(window.taps) > 0x1p22) throw Unchecked("its window is too large for the reference");
}

// From the selection, with every tap.
Reach reach_of(const Selection& selection, const Window& window, const Numbers& dims,
               decltype(&Window::input) position) {
  Selection taps(2);
  for (const int64_t count : window.taps) taps.push_back(counting(count));
  Reach reach(selection, taps, dims, std::bind_front(position, &window));
  std::copy_n(selection.begin(), 2, reach.selection.begin());
  return reach;
}

// Calls visit(where its image starts, its taps' offsets in that) for each selected element.
Block for_each_window(const Reach& reach, auto visit) {
  Block block;
  const int64_t images = std::ssize(reach.selection[0]) * std::ssize(reach.selection[1]);
  for (int64_t image = 0; image < images; ++image) {
    for (size_t at = 0; at < reach.offsets.size(); at += reach.tap_count) {
      block.push_back(
          visit(image * reach.image_size, std::span(reach.offsets).subspan(at, reach.tap_count)));
    }
  }
  return block;
}

Expr over_windows(const Numbers& dims, const std::vector<Expr>& inputs, const Window& window,
                  Precision precision, decltype(Expression::evaluate) evaluate) {
  const auto cost = [=](Numbers widths, Estimator& estimate) {
    double total = product(widths) * product(window.taps) * kElementCost / 2;
    for (size_t axis = 2; axis < widths.size(); ++axis)
      widths[axis] = (widths[axis] - 1) * window.stride[axis - 2] + window.taps[axis - 2];
    for (const Expr& input : inputs) total += estimate(input, widths);
    return total;
  };
  return share({dims, std::move(evaluate), cost, precision});
}

// One value from each window of x. What lies in the padding is null.
Expr fold_windows(const Expr& x, const Numbers& dims, const Window& window, Precision precision,
                  const std::function<Number(const std::vector<const Number*>&)>& fold) {
  require_pooling(x->dims, dims, window);
  return over_windows(
      dims, {x}, window, precision, [=](const Selection& selection, Evaluator& evaluate) {
        const Reach reach = reach_of(selection, window, x->dims, &Window::input);
        const auto inputs = evaluate(x, reach.selection);
        std::vector<const Number*> values(reach.tap_count);
        return for_each_window(reach, [&](int64_t start, std::span<const int64_t> offsets) {
          for (size_t i = 0; i < values.size(); ++i)
            values[i] = offsets[i] < 0 ? nullptr : &(*inputs)[start + offsets[i]];
          return fold(values);
        });
      });
}

// The first tap that has the maximum, or a NaN. The end if there are none.
auto first_maximum(const std::vector<const Number*>& values) {
  auto best = values.end();
  for (auto each = values.begin(); each != values.end(); ++each) {
    if (*each != nullptr &&
        (best == values.end() || (*each)->value > (*best)->value || std::isnan((*each)->value)))
      best = each;
  }
  return best;
}

double divisor(Pool pool, const std::vector<const Number*>& values) {
  const int64_t outside = pool == Pool::kMeanWithPadding ? 0 : std::ranges::count(values, nullptr);
  return static_cast<double>(std::ssize(values) - outside);
}

}  // namespace

Expr pooled(Pool pool, const Expr& x, const Numbers& dims, const Window& window,
            Precision precision) {
  return fold_windows(x, dims, window, precision, [=](const std::vector<const Number*>& values) {
    Sum sum;
    for (const Number* each : values) sum.add(each != nullptr ? *each : Number{});
    if (pool != Pool::kMaximum)
      return sum.result(product(window.taps), precision) * Number{1 / divisor(pool, values)};
    const auto best = first_maximum(values);
    return best != values.end() ? Number{(*best)->value, std::sqrt(sum.noise)} : kUnspecified;
  });
}

Expr pooling_gradient(Pool pool, const Expr& dy, const Expr& x, const Expr& y, const Numbers& dims,
                      const Window& window, Precision precision) {
  require_shapes(pool != Pool::kMaximum || (x && x->dims == dims));
  // For a mean, its divisor. For a maximum, its tap, with an error of 1 if another ties with it.
  const Expr shares = fold_windows(
      pool == Pool::kMaximum ? x : constant(0, dims), dy->dims, window, kExact,
      [=](const std::vector<const Number*>& values) {
        if (pool != Pool::kMaximum) return Number{divisor(pool, values)};
        const auto best = first_maximum(values);
        if (best == values.end()) return kUnspecified;
        const auto ties = std::ranges::count_if(values, [&](const Number* each) {
          return each != nullptr && each->value == (*best)->value;
        });
        return Number{static_cast<double>(best - values.begin()), ties == 1 ? 0.0 : 1.0};
      });
  // cuDNN may find the maximum by comparing x with y, so a y that is not it leaves no right answer.
  const Expr gradient = pool != Pool::kMaximum || !y
                            ? dy
                            : map({dy, y, pooled(pool, x, dy->dims, window, precision)}, kExact,
                                  [](Number each, Number given, Number right) {
                                    return given.value == right.value ? each : kUnspecified;
                                  });
  const auto evaluate = [=](const Selection& selection, Evaluator& evaluator) {
    const Reach reach = reach_of(selection, window, dy->dims, &Window::output);
    const auto gradients = evaluator(gradient, reach.selection);
    const auto share = evaluator(shares, reach.selection);
    return for_each_window(reach, [&](int64_t start, std::span<const int64_t> offsets) {
      Sum sum;
      double doubt = 0;
      for (size_t tap = 0; tap < offsets.size(); ++tap) {
        if (offsets[tap] < 0) continue;
        const Number each = (*gradients)[start + offsets[tap]];
        const Number part = (*share)[start + offsets[tap]];
        const double chosen = part.value == static_cast<double>(tap) ? 1 : 0;
        sum.add(each * Number{pool == Pool::kMaximum ? chosen : 1 / part.value});
        doubt += part.error * std::abs(each.value);
      }
      // Windows that overlap may be added up in the output's own type.
      return sum.result(product(window.taps), precision, 2 * dy->held_in.unit) + Number{0, doubt};
    });
  };
  return over_windows(dims, {gradient, shares}, window, precision, evaluate);
}

}  // namespace cudnnspy::reference
