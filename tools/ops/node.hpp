// What every operation has. A node is one legacy call with its descriptors, or one descriptor of a
// backend graph with those inside it. Its arguments are looked up by the spec's names for them.
#pragma once

#include <memory>

#include "api_constants.hpp"
#include "core/model/problem.hpp"
#include "tools/ops/layout.hpp"
#include "tools/read/lookup.hpp"

namespace cudnnspy::ops {

using model::Tensor;
using Names = std::initializer_list<std::string_view>;
using Tensors = std::vector<const Tensor*>;

// One value among a recording's arguments. It holds while no call is added or removed.
struct Place {
  size_t call = 0;
  size_t argument = 0;
  std::optional<size_t> element;

  auto operator<=>(const Place&) const = default;
};

// A value with its place, so that a pass can edit it there. Null if it was not given.
struct Field : model::Value {
  Place place;
  std::string label;  // As `show` prints it.
};
using Fields = std::vector<Field>;

// An argument that is no list is its own only element.
Fields elements_at(const model::Recording& recording, const model::Call& call, size_t argument);
// What is no integer counts as 0.
Numbers integers(const Fields& fields);
bool is_among(std::string_view name, Names names);

// The parameter by which a function is told its algorithm.
inline constexpr const char* kAlgorithm = spec::algo;
// Of a setting, by its name: whether it says how to compute and not what, and whether it changes
// from run to run or from step to step.
bool is_engine_choice(std::string_view setting);
bool is_transient(std::string_view setting);

// The values that cuDNN takes for a setting; for an array, for each element.
struct Range {
  const model::Setting* given;
  double least;
  std::optional<double> most;
};

// The leading dimensions of one tensor must be those of another, or 1 if it broadcasts.
struct Agreement {
  const Tensor* first;
  const Tensor* other;
  size_t leading;
  bool broadcasts;
};

// The largest size of one dimension, by other projects' reports.
struct SizeLimit {
  const Tensor* tensor;
  size_t axis;
  const char* what;
  int64_t most;
};

// What the integers in a tensor mean, where they steer a kernel through memory.
struct Steering {
  enum Kind : uint8_t {
    kLengths,      // Each is at most `steps`, which is 0 if that is not known.
    kRunningSums,  // Of such lengths.
    kBandWidth,    // At least 1, so that the band holds its diagonal.
  };
  const Tensor* tensor;
  Kind kind;
  int64_t steps;
};

// Copies share what its pointers lead to. It points into the recording, which must outlive it.
class Node {
 public:
  Node(model::Operation source, const model::Recording& recording, const model::Objects& objects);

  [[nodiscard]] const model::Operation& source() const { return *source_; }
  [[nodiscard]] bool is(Names kinds) const { return is_among(source_->kind, kinds); }
  [[nodiscard]] bool is_legacy() const { return !source_->kind.starts_with("CUDNN_BACKEND_"); }
  // Whether it only sets a legacy descriptor, and so has none of the operation's tensors.
  [[nodiscard]] bool is_setter() const;
  // Whether it is a call that has one of these parameters.
  [[nodiscard]] bool takes(Names parameters) const;
  [[nodiscard]] const model::Value& argument(std::string_view parameter) const;

  // The elements of each name in turn. Of the first descriptor with that name, the latest
  // setter counts: a fused activation has a mode too.
  [[nodiscard]] Fields fields(Names names) const;
  [[nodiscard]] Field field(Names names) const;
  // In the order of the call. tensor() gives the first, or null.
  [[nodiscard]] Tensors tensors(Names names) const;
  [[nodiscard]] const Tensor* tensor(Names names) const;
  // Whether a tensor of a graph's operation is among its results.
  [[nodiscard]] bool writes(const Tensor& which) const;

  Tensors data;                            // Those that should share one type and one layout.
  std::vector<std::string_view> required;  // Parameters that are never null.
  Field mode;
  Field algorithm;  // A choice that leaves the result as it is.
  Field compute_type;
  std::string refused_type;  // A compute type that its setter does not take.
  Field math_type;
  Field dropout_rate;
  Field window_rank;  // The number of spatial axes, as a legacy setter states it.
  Fields alphas;      // The result is alpha times the operation's, plus beta times what was there.
  Fields betas;
  std::vector<Range> ranges;
  std::vector<Agreement> agreements;
  std::vector<SizeLimit> size_limits;
  std::vector<Steering> steering;

  // Leaves out the settings of a legacy call's descriptors, which their own setters check.
  void add_range(Names names, double least, std::optional<double> most = {});

 protected:
  // Also requires them, and the first buffer of each.
  void add_data(Names names);
  // Each of the others must have the first one's dimensions.
  void add_agreement(Names first, Names others, bool broadcasts = false, size_t leading = SIZE_MAX);
  // cuDNN has CU_SEQ_LEN in the names of those that are running sums.
  void add_lengths(Names names, const Tensor* along, size_t axis_from_end,
                   Steering::Kind kind = Steering::kLengths);

  // Those that the spec calls written, and that this operation only reads or repeats.
  Tensors unwritten_;
  const model::Recording* recording_;
  const model::Objects* objects_;  // Only while it is being decoded.

 private:
  std::shared_ptr<const model::Operation> source_;
};

}  // namespace cudnnspy::ops
