// Turns typed operations into expressions. Whatever has no reference throws Unchecked.
#pragma once

#include "tools/reference/products.hpp"
#include "tools/reference/reference.hpp"

namespace cudnnspy::reference {

// Steps that are each rounded to one precision.
struct Math {
  Precision precision;

  [[nodiscard]] Expr add(const Expr& a, const Expr& b) const;  // b may be null.
  [[nodiscard]] Expr subtract(const Expr& a, const Expr& b) const;
  [[nodiscard]] Expr multiply(const Expr& a, const Expr& b) const;
  [[nodiscard]] Expr scale(const Expr& x, double factor) const;
  // A cudnnPointwiseMode_t. Its parameters are the node's, if there is one.
  [[nodiscard]] Expr apply(std::string_view mode, std::vector<Expr> inputs,
                           const ops::Node* node = nullptr) const;
  // The node's legacy activation, or with dy its gradient.
  [[nodiscard]] Expr activate(const ops::Node& node, const Expr& x, const Expr& dy = {}) const;
  // A cudnnReduceTensorOp_t.
  [[nodiscard]] Expr reduce(std::string_view operation, const Expr& x, const Numbers& dims) const;
  [[nodiscard]] Expr sum(const Expr& x, const Numbers& dims) const;
  [[nodiscard]] Expr mean(const Expr& x, const Numbers& dims) const;
};

// Whether the mode has no value, or none that can be relied on, for negative numbers.
bool needs_positive_inputs(std::string_view mode);

struct Softmax {
  // The sink, if any, is one more score in each row.
  Softmax(Math math, const Expr& scores, const Numbers& dims, const Expr& sink = {});
  Expr maximum, total, probabilities, log_total;  // Only the last has the maximum added back.
};

class Builder {
 public:
  Builder(const ops::Problem& problem, const model::Objects& objects, Engine engine,
          Program& program)
      : problem_(problem), objects_(objects), engine_(engine), program_(program) {}
  void build();

 private:
  // A role is a buffer of a legacy call, or a tensor of a graph. Null if it was not given.
  [[nodiscard]] const model::Tensor* find(const ops::Node& node, ops::Names role) const;
  [[nodiscard]] const Operand& operand_of(const model::Tensor& tensor) const;

  // Each gives null for null. `read` is what the graph computes, or else what memory holds.
  Expr read(const model::Tensor* tensor);
  Expr before(const model::Tensor* tensor);
  // These throw for null.
  Expr required(const model::Tensor* tensor);
  Expr by_uid(std::optional<int64_t> uid);
  // One for each batch, with that rank. Running sums become their differences.
  Expr lengths(const ops::Node& node, ops::Names role, size_t rank);
  Expr keep_positive(const model::Tensor* tensor);
  // The output of the forward pass, as the input of a backward one.
  Expr derive(const model::Tensor* tensor, const Expr& value);

  // These do nothing for null. `blend` applies the node's alpha and beta of that number.
  void write(const model::Tensor* tensor, const Expr& value);
  void blend(const ops::Node& node, const model::Tensor* tensor, const Expr& value,
             size_t which = 0);

  // Float, or double for double data, unless the setting says otherwise.
  [[nodiscard]] static Math math_of(const ops::Node& node, const model::Value& setting = {});
  // Rounds the operands as the product will.
  Arithmetic narrow(Expr& a, Expr& b, Precision accumulator, Engine engine) const;
  Expr product_of(Expr a, Expr b, const Expr& terms, Math math, const model::Tensor* result = {});

  void lower(const ops::Operation& operation);
  static void lower(const ops::Node& node) { lacks(node.source().name); }
  void lower(const ops::Convolution& node);
  void lower(const ops::Pooling& node);
  void lower(const ops::Norm& node);
  void lower(const ops::Elementwise& node);
  void lower(const ops::Matmul& node);
  void lower(const ops::Pointwise& node);
  void lower(const ops::Reduction& node);
  void lower(const ops::Reshape& node);
  void lower(const ops::Attention& node);
  void lower_blas(const ops::Matmul& node);
  void lower_softmax(const ops::Elementwise& node);
  void lower_band_mask(const ops::Pointwise& node);

  const ops::Problem& problem_;
  const model::Objects& objects_;
  Engine engine_;
  Program& program_;
  std::map<int64_t, const ops::Operation*> writers_;  // By uid.
  std::map<int64_t, Expr> values_;
  std::map<const Operand*, Expr> results_;
  std::set<const ops::Operation*> begun_;
  std::set<std::string> positive_;  // Buffers.
  bool all_positive_ = false;
};

}  // namespace cudnnspy::reference
