#include "tools/search/shrink.hpp"

#include <utility>

namespace cudnnspy::search {
namespace {

using Sizes = std::vector<transform::Size>;

// Limits are mostly powers of two, and those keep a size's alignment. So they are tried first.
void lower(Numbers& values, size_t which, int64_t least, const Fails& fails) {
  const auto takes = [&](int64_t value) {
    Numbers candidate = values;
    candidate[which] = value;
    if (!fails(candidate)) return false;
    values = std::move(candidate);
    return true;
  };
  if (values[which] <= least || takes(least)) return;
  int64_t passes = least;
  const int64_t start = values[which];
  Numbers powers;
  for (int shift = 0; shift < 62 && int64_t{1} << shift < start; ++shift) {
    if (int64_t{1} << shift > least) powers.push_back(int64_t{1} << shift);
  }
  for (size_t low = 0, high = powers.size(); low < high;) {
    const size_t middle = (low + high) / 2;
    if (takes(powers[middle])) {
      high = middle;
    } else {
      passes = powers[middle];
      low = middle + 1;
    }
  }
  if (values[which] != start && values[which] - 1 > passes && !takes(values[which] - 1)) return;
  // The limit is often the last value that passes, just above a power of two.
  if (values[which] - passes > 2 && takes(passes + 1)) return;
  while (values[which] - passes > 1) {
    const int64_t middle = passes + (values[which] - passes) / 2;
    if (!takes(middle)) passes = middle;
  }
}

void lower_all(Numbers& values, const Sizes& sizes, const Fails& fails) {
  for (size_t i = 0; i < sizes.size(); ++i) lower(values, i, sizes[i].least, fails);
  // One size can hold another up, as a filter does its input.
  for (Numbers before; before != values;) {
    before = values;
    for (size_t i = 0; i < sizes.size(); ++i) {
      Numbers next = values;
      if (--next[i] < sizes[i].least || !fails(next)) continue;
      values = std::move(next);
      lower(values, i, sizes[i].least, fails);
    }
  }
}

// With one element fewer, and all in the last dimension. What 32 bits cannot hold may go to the
// first.
std::optional<Numbers> gathered(const Sizes& sizes, Numbers values, bool may_split) {
  std::vector<size_t> large;
  int64_t product = 1;
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (!sizes[i].is_dimension || values[i] <= 1) continue;
    if (__builtin_mul_overflow(product, std::exchange(values[i], 1), &product)) return {};
    large.push_back(i);
  }
  if (large.size() < 2 || (!may_split && product - 1 > INT32_MAX)) return {};
  if (may_split) values[large.front()] = (product - 1) / INT32_MAX + 1;
  values[large.back()] = (product - 1) / values[large.front()];
  return values;
}

}  // namespace

Numbers shrink(const Sizes& sizes, const Fails& fails) {
  Numbers values;
  for (const transform::Size& size : sizes) values.push_back(size.value);
  lower_all(values, sizes, fails);

  // A limit on the number of elements has no exact edge in a shape that does not divide it. So the
  // elements move to the last dimension, as far as 32 bits allow, where they can go one by one.
  auto merged = gathered(sizes, values, true);
  if (!merged || !fails(*merged)) return values;
  lower_all(*merged, sizes, fails);
  return *merged;
}

std::optional<Numbers> one_element_fewer(const Sizes& sizes, const Numbers& values) {
  return gathered(sizes, values, false);
}

}  // namespace cudnnspy::search
