#include "tools/reference/products.hpp"

#include <numeric>

namespace cudnnspy::reference {
namespace {

using Pass = ops::Convolution::Pass;

constexpr double kCopyCost = 4;

// The operands of dot products, each in one stretch of memory.
class Rows {
 public:
  Rows(const Block& block, size_t count, size_t length)
      : block_(block), length_(length), values_(count * length) {
    if (std::ranges::any_of(block, [](Number each) { return each.error != 0; }))
      errors_.resize(values_.size());
  }
  Rows(const Block& block, const Numbers& starts, const Numbers& steps)
      : Rows(block, starts.size(), steps.size()) {
    for (const int64_t start : starts) append(start, steps.data(), steps.size());
  }

  // A negative step stands for padding.
  void append(int64_t start, const int64_t* steps, size_t count) {
    for (size_t i = 0; i < count; ++i, ++filled_) {
      if (steps[i] < 0) continue;
      const Number& number = block_[start + steps[i]];
      values_[filled_] = number.value;
      if (!errors_.empty()) errors_[filled_] = number.error;
    }
  }

  // Adds the product of row i and the other's row j to sums[places[i] + other_places[j]].
  void multiply(Rows& other, const Numbers& places, const Numbers& other_places, Sum* sums) {
    const bool is_exact = errors_.empty() && other.errors_.empty();
    for (Rows* each : {this, &other}) each->errors_.resize(is_exact ? 0 : each->values_.size());
    for (size_t i = 0; i < places.size(); ++i) {
      for (size_t j = 0; j < other_places.size(); ++j) {
        Sum& sum = sums[places[i] + other_places[j]];
        add_values(&values_[i * length_], &other.values_[j * length_], sum);
        if (!is_exact) add_errors(i * length_, other, j * length_, sum);
      }
    }
  }

 private:
  // Separate lanes, since the compiler may not reorder a sum to make vectors of it.
  static constexpr size_t kLanes = 8;

  void in_lanes(double& first, double& second, auto term) const {
    double firsts[kLanes] = {};
    double seconds[kLanes] = {};
    size_t k = 0;
    for (; k + kLanes <= length_; k += kLanes) {
#pragma GCC unroll 8
      for (size_t lane = 0; lane < kLanes; ++lane) {
        const double each = term(k + lane);
        firsts[lane] += each;
        seconds[lane] += each * each;
      }
    }
    for (; k < length_; ++k) {
      first += term(k);
      second += term(k) * term(k);
    }
    first = std::accumulate(firsts, firsts + kLanes, first);
    second = std::accumulate(seconds, seconds + kLanes, second);
  }

  void add_values(const double* a, const double* b, Sum& sum) const {
    in_lanes(sum.total, sum.squares, [=](size_t k) { return a[k] * b[k]; });
  }

  void add_errors(size_t start, const Rows& other, size_t other_start, Sum& sum) const {
    const double *a = &values_[start], *b = &other.values_[other_start];
    const double *a_error = &errors_[start], *b_error = &other.errors_[other_start];
    in_lanes(sum.drift, sum.noise, [=](size_t k) {
      const Number term = Number{a[k], a_error[k]} * Number{b[k], b_error[k]};
      return std::copysign(term.error, term.value);
    });
  }

  const Block& block_;
  size_t length_;
  size_t filled_ = 0;
  std::vector<double> values_;
  std::vector<double> errors_;  // Empty if there are none.
};

Block results(std::vector<Sum>& sums, double terms, Arithmetic arithmetic) {
  double usual = 0;
  for (const Sum& sum : sums) {
    if (arithmetic.mixes_neighbours && std::isfinite(sum.squares))
      usual += sum.squares / static_cast<double>(sums.size());
  }
  Block block;
  block.reserve(sums.size());
  for (Sum& sum : sums) {
    sum.squares = std::max(sum.squares, usual);
    block.push_back(sum.result(terms, arithmetic.accumulator, arithmetic.relative));
  }
  return block;
}

// Each pass is a product of patches of an image with a kernel. Both have a free axis and a summed
// one before their spatial axes.
struct Convolver {
  Pass pass;
  Expr image;
  Expr kernel;
  Numbers dims;
  Window window;
  int64_t groups;
  Arithmetic arithmetic;
  size_t image_axis = pass == Pass::kBackwardFilter ? 1 : 0;  // Free, there and in the result.
  size_t kernel_axis = pass == Pass::kForward ? 0 : 1;
  size_t filter_axis = 1 - image_axis;  // The result's, for the kernel's free one.

  // Of the sum: 1, then the summed axis, then the kernel's spatial ones.
  [[nodiscard]] Numbers extents() const {
    Numbers all = kernel->dims;
    all[1] = kernel->dims[1 - kernel_axis] / (pass == Pass::kBackwardData ? groups : 1);
    all[0] = 1;
    return all;
  }

  [[nodiscard]] int64_t position(size_t axis, int64_t place, int64_t tap) const {
    return pass == Pass::kForward        ? window.input(axis, place, tap)
           : pass == Pass::kBackwardData ? window.output(axis, place, tap)
                                         : window.input(axis, tap, place);
  }

  void add_piece(const Selection& selection, const Selection& piece, const Reach& reach,
                 size_t first, size_t end, Evaluator& evaluate, Sum* sums) const {
    const Numbers& filters = selection[filter_axis];
    const int64_t group = filters[first] / (dims[filter_axis] / groups);
    Selection of_image = reach.selection;
    of_image[image_axis] = selection[image_axis];
    of_image[1 - image_axis] = piece[1];
    for (int64_t& channel : of_image[1]) channel += group * (image->dims[1] / groups);
    Selection of_kernel = piece;
    of_kernel[kernel_axis].assign(&filters[first], filters.data() + end);
    of_kernel[1 - kernel_axis] = pass == Pass::kBackwardData ? of_image[1] : piece[1];
    if (pass == Pass::kBackwardData) {
      for (int64_t& channel : of_kernel[1]) channel -= group * kernel->dims[1];
    }

    const auto pixels = evaluate(image, of_image);
    const auto weights = evaluate(kernel, of_kernel);
    const Numbers image_strides = block_strides(widths_of(of_image));
    const Numbers kernel_strides = block_strides(widths_of(of_kernel));
    const auto summed = std::ssize(piece[1]);
    const auto images = std::ssize(selection[image_axis]);
    const auto places = static_cast<int64_t>(reach.offsets.size() / reach.tap_count);
    const auto count = static_cast<int64_t>(end - first);
    Rows patches(*pixels, images * places, summed * reach.tap_count);
    for (int64_t row = 0; row < images * places; ++row) {
      const int64_t start = row / places * image_strides[image_axis];
      const int64_t* steps = &reach.offsets[row % places * reach.tap_count];
      for (int64_t i = 0; i < summed; ++i)
        patches.append(start + i * image_strides[1 - image_axis], steps, reach.tap_count);
    }
    Rows kernels(*weights, counting(count, kernel_strides[kernel_axis]),
                 outer_sum({counting(summed, kernel_strides[1 - kernel_axis]),
                            counting(static_cast<int64_t>(reach.tap_count))}));
    const Numbers strides = block_strides(widths_of(selection));
    patches.multiply(kernels, outer_sum({counting(images, strides[image_axis]), counting(places)}),
                     counting(count, strides[filter_axis]), sums + first * strides[filter_axis]);
  }

  Block operator()(const Selection& selection, Evaluator& evaluate) const {
    std::vector<Sum> sums(static_cast<size_t>(product(widths_of(selection))));
    const Numbers& filters = selection[filter_axis];
    const int64_t per_group = dims[filter_axis] / groups;
    evaluate.in_pieces(extents(), [&](const Selection& piece) {
      const Reach reach(selection, piece, image->dims, std::bind_front(&Convolver::position, this));
      for (size_t first = 0, end = 0; first < filters.size(); first = end) {
        while (end < filters.size() && filters[end] / per_group == filters[first] / per_group)
          ++end;
        add_piece(selection, piece, reach, first, end, evaluate, sums.data());
      }
    });
    return results(sums, product(extents()), arithmetic);
  }

  double operator()(const Numbers& widths, Estimator& estimate) const {
    Numbers of_kernel = extents();
    const double terms = product(of_kernel);
    const int64_t filters = widths[filter_axis];
    const int64_t groups_met = (filters - 1) / (dims[filter_axis] / groups) + 1;
    Numbers of_image = widths;
    for (size_t axis = 2; axis < widths.size(); ++axis) {
      of_image[axis] = std::min(widths[axis] * of_kernel[axis],
                                (widths[axis] + of_kernel[axis]) * window.stride[axis - 2]);
    }
    of_image[1 - image_axis] = of_kernel[1 - kernel_axis] = of_kernel[1];
    of_image[1] *= groups_met;
    of_kernel[kernel_axis] = filters;
    const double patches = product(widths) / static_cast<double>(filters);
    return terms * (product(widths) + kCopyCost * (patches * static_cast<double>(groups_met) +
                                                   static_cast<double>(filters))) +
           estimate(image, of_image) + estimate(kernel, of_kernel);
  }
};

}  // namespace

Expr matmul(const Expr& a, const Expr& b, Arithmetic arithmetic) {
  const size_t rank = a->dims.size();
  require_shapes(rank > 1 && b->dims.size() == rank && a->dims.back() == b->dims[rank - 2]);
  const int64_t terms = a->dims.back();
  Numbers dims = a->dims;
  dims.back() = b->dims.back();
  for (size_t axis = 0; axis + 2 < rank; ++axis) {
    dims[axis] = std::max(dims[axis], b->dims[axis]);
    require_shapes(dims[axis] % a->dims[axis] == 0 && dims[axis] % b->dims[axis] == 0);
  }
  const auto evaluate = [=](const Selection& selection, Evaluator& evaluator) {
    const Selection batches(selection.begin(), selection.end() - 2);
    const Numbers &rows = selection[rank - 2], &columns = selection.back();
    const int64_t height = std::ssize(rows), width = std::ssize(columns);
    const Projection left(batches, dims, a->dims), right(batches, dims, b->dims);
    const Numbers lefts = outer_sum(left.offsets), rights = outer_sum(right.offsets);
    std::vector<Sum> sums(lefts.size() * height * width);
    evaluator.in_pieces({terms}, [&](const Selection& piece) {
      const int64_t length = std::ssize(piece[0]);
      Selection of_a = left.selection, of_b = right.selection;
      of_a.insert(of_a.end(), {rows, piece[0]});
      of_b.insert(of_b.end(), {piece[0], columns});
      const auto first = evaluator(a, of_a), second = evaluator(b, of_b);
      for (size_t i = 0; i < lefts.size(); ++i) {
        Rows across(*first, counting(height, length, lefts[i] * height * length), counting(length));
        Rows down(*second, counting(width, 1, rights[i] * length * width), counting(length, width));
        across.multiply(down, counting(height, width), counting(width), &sums[i * height * width]);
      }
    });
    return results(sums, static_cast<double>(terms), arithmetic);
  };
  const auto cost = [=](const Numbers& widths, Estimator& estimate) {
    Numbers of_a = widths, of_b = widths;
    of_a.back() = of_b[rank - 2] = terms;
    return (static_cast<double>(terms) + 2 * kElementCost) * product(widths) +
           kCopyCost * (product(of_a) + product(of_b)) + estimate(a, of_a) + estimate(b, of_b);
  };
  return share({dims, evaluate, cost, arithmetic.accumulator});
}

int64_t Window::input(size_t axis, int64_t output, int64_t tap) const {
  return output * stride[axis] - before[axis] +
         (is_flipped ? taps[axis] - 1 - tap : tap) * dilation[axis];
}

int64_t Window::output(size_t axis, int64_t input, int64_t tap) const {
  const int64_t distance = input - this->input(axis, 0, tap);
  return distance % stride[axis] == 0 ? distance / stride[axis] : -1;
}

// Small enough that no position overflows.
void Window::require_rank(size_t rank) const {
  for (const Numbers* list : {&taps, &before, &stride, &dilation}) {
    require_shapes(rank > 2 && list->size() == rank - 2 &&
                   std::ranges::min(*list) >= (list == &before ? 0 : 1) &&
                   std::ranges::max(*list) < 1 << 30);
  }
}

Reach::Reach(const Selection& places, const Selection& taps, const Numbers& dims,
             const Position& position)
    : selection(dims.size()), offsets{0} {
  for (size_t axis = 2; axis < dims.size(); ++axis) {
    Numbers positions;
    for (const int64_t place : places[axis]) {
      for (const int64_t tap : taps[axis]) positions.push_back(position(axis - 2, place, tap));
    }
    Numbers& reached = selection[axis] = positions;
    std::erase_if(reached, [&](int64_t at) { return at < 0 || at >= dims[axis]; });
    std::ranges::sort(reached);
    reached.erase(std::unique(reached.begin(), reached.end()), reached.end());
    if (reached.empty()) reached.push_back(0);
    for (int64_t& at : positions)
      at =
          at < 0 || at >= dims[axis] ? -1 : std::ranges::lower_bound(reached, at) - reached.begin();

    const size_t count = taps[axis].size();
    Numbers longer;
    longer.reserve(offsets.size() * positions.size());
    for (size_t earlier = 0; earlier < offsets.size(); earlier += tap_count) {
      for (size_t place = 0; place < positions.size(); place += count) {
        for (const int64_t outer : std::span(offsets).subspan(earlier, tap_count)) {
          for (const int64_t inner : std::span(positions).subspan(place, count))
            longer.push_back(outer < 0 || inner < 0 ? -1 : outer * std::ssize(reached) + inner);
        }
      }
    }
    offsets = std::move(longer);
    tap_count *= count;
    image_size *= std::ssize(reached);
  }
}

Expr convolution(Pass pass, const Expr& image, const Expr& kernel, const Numbers& dims,
                 const Window& window, int64_t groups, Arithmetic arithmetic) {
  window.require_rank(dims.size());
  const Numbers& x = pass == Pass::kBackwardData ? dims : image->dims;
  const Numbers& w = pass == Pass::kBackwardFilter ? dims : kernel->dims;
  const Numbers& y = pass == Pass::kForward        ? dims
                     : pass == Pass::kBackwardData ? image->dims
                                                   : kernel->dims;
  require_shapes(x.size() == w.size() && x.size() == y.size() && groups > 0 && x[0] == y[0] &&
                 y[1] == w[0] && w[0] % groups == 0 && x[1] == w[1] * groups);
  const Convolver convolver{pass, image, kernel, dims, window, groups, arithmetic};
  return share({dims, convolver, convolver, arithmetic.accumulator});
}

}  // namespace cudnnspy::reference
