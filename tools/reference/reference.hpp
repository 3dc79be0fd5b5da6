// What a call should compute, in float64, and how a GPU's outputs compare with that.
#pragma once

#include "tools/reference/tiles.hpp"
#include "tools/reference/verification.hpp"

namespace cudnnspy::reference {

// What an engine says of its arithmetic. Of one that is not known, the worst that is usual.
struct Engine {
  bool uses_tensor_cores = true;
  bool transforms = true;  // With Winograd's method or FFT.
  bool converts_to_half = false;
};

struct Output {
  Operand operand;
  Expr expected;
};

// What a buffer without recorded data should hold, for a verification to be telling.
enum class Filling : uint8_t {
  kSigned,  // Sums of positive numbers all look alike, and overflow in half.
  kZeros,   // A kernel may add to it.
};

struct Program {
  std::vector<Operand> operands;
  std::vector<Output> outputs;
  // Inputs that must be what the forward pass makes of the others.
  std::vector<Output> derived;
  std::map<std::string, Filling> fillings;  // By buffer.
  // Why there are no outputs, or why some are missing.
  std::string unchecked;
};

// The call is the recording's last, or a copy of it with other sizes or another algorithm.
Program compile(const model::Recording& recording, const model::Objects& objects,
                const model::Call& call, Engine engine = {});

// What the sample of a call may cost, in multiplications.
inline constexpr double kQuickBudget = 5e8;
inline constexpr double kUsualBudget = 4e9;

// The inputs are the buffers before the call, and the results those after it.
Verification verify(const Program& program, const Contents& inputs, const Contents& results,
                    double budget, const Progress& progress);

struct Computed {
  model::OutputSummary summary;  // Of the values that were computed, and are specified.
  bool sampled = false;
  uint64_t at_risk = 0;        // They are finite, but a step on the way to them may overflow.
  std::vector<double> values;  // If they were asked for, with NaN for those that are unspecified.
};

// With an infinite budget, the whole of it. Throws Unchecked if that would take hours.
Computed compute(const Output& output, const Contents& inputs, double budget, bool keeps_values,
                 const Progress& progress);

// Puts the values of one of a program's derived inputs in its buffer. Throws Unchecked.
void derive(const Output& input, Contents& inputs, const Progress& progress);

}  // namespace cudnnspy::reference
