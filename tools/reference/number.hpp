// A value in float64, with how far from it a right result in a narrower type may lie. This is a
// running error analysis; docs/verify.md gives the rule.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <stdexcept>
#include <string_view>

namespace cudnnspy::reference {

// Says why a call has no reference.
struct Unchecked : std::runtime_error {
  using runtime_error::runtime_error;
};
// Throws that there is no reference for it.
[[noreturn]] void lacks(std::string_view what);

struct Number {
  double value = 0;
  double error = 0;  // Infinite if a step on the way may overflow.
};

// What cuDNN may leave as it likes, such as the steps after the end of a sequence.
inline constexpr Number kUnspecified{0, NAN};

inline Number operator+(Number a, Number b) { return {a.value + b.value, a.error + b.error}; }
inline Number operator-(Number a, Number b) { return {a.value - b.value, a.error + b.error}; }
inline Number operator*(Number a, Number b) {
  return {a.value * b.value, (std::abs(a.value) + a.error) * b.error + std::abs(b.value) * a.error};
}

struct Precision {
  double unit = 0;  // The largest relative error of rounding to nearest. 0 for integers.
  double largest = HUGE_VAL;
  double smallest = 0;  // The largest absolute error of an underflow.

  // A whole last place, since some conversions truncate. Indexes stay exact.
  [[nodiscard]] Number round(Number x) const {
    const double size = std::abs(x.value);
    if (!(size <= largest * (1 + unit / 2)) || std::isinf(size)) return {x.value * HUGE_VAL, 0};
    if (x.error == 0 && size * unit <= 1 && (unit == 0 || is_whole(size))) return x;
    const double error = x.error + 2 * unit * size + smallest;
    return {x.value, size + x.error > largest * (1 + unit) ? HUGE_VAL : error};
  }

 private:
  static bool is_whole(double size) {
    return size == static_cast<double>(static_cast<int64_t>(size));
  }
};

inline constexpr Precision kExact;
inline constexpr Precision kDouble{0x1p-53, 0x1.fffffffffffffp1023, 0x1p-1022};
inline constexpr Precision kFloat{0x1p-24, 0x1.fffffep127, 0x1p-126};
inline constexpr Precision kTensorFloat{0x1p-11, kFloat.largest, kFloat.smallest};
inline constexpr Precision kHalf{0x1p-11, 65504, 0x1p-24};
inline constexpr Precision kBfloat16{0x1p-8, 0x1.fep127, 0x1p-126};

// Of a cudnnDataType_t. Throws Unchecked for 8-bit floats and their like.
Precision precision_of(std::string_view data_type);

struct Sum {
  double total = 0;
  double squares = 0;
  double drift = 0;  // What comes of the terms' errors if they all shrink or all grow,
  double noise = 0;  // and if they are independent, squared.

  void add(Number term) {
    total += term.value;
    squares += term.value * term.value;
    drift += std::copysign(term.error, term.value);
    noise += term.error * term.error;
  }

  // Partial sums in any order stay within this, but for rare chance.
  [[nodiscard]] double size() const { return std::abs(total) + 3 * std::sqrt(squares); }

  // `relative` is any further error of each term.
  [[nodiscard]] Number result(double terms, Precision accumulator, double relative = 0) const {
    if (!std::isfinite(total)) return {total, 0};
    // Equal terms round alike, and tensor cores truncate, so part of the error grows in line with
    // their number. No kernel adds more than some thousands in one chain.
    const double growth = (2 + std::sqrt(terms)) * accumulator.unit +
                          std::min(terms, 0x1p14) / 4 * std::min(accumulator.unit, kFloat.unit);
    const double error = std::abs(drift) + 3 * std::sqrt(noise) + (growth + relative) * size();
    return accumulator.round({total, size() > accumulator.largest ? HUGE_VAL : error});
  }
};

}  // namespace cudnnspy::reference
