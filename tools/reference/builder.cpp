#include "tools/reference/builder.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "core/model/text.hpp"
#include "core/model/version.hpp"

namespace cudnnspy::reference {
namespace {

using model::Tensor;

// Far beyond real graphs. It bounds the depth of recursion.
constexpr size_t kMostOperations = 256;

bool holds_integers(const Tensor& tensor) { return precision_of(tensor.data_type).unit == 0; }

Numbers with_rank(Numbers numbers, size_t rank) {
  numbers.resize(rank, 1);
  return numbers;
}

}  // namespace

void Builder::build() {
  if (problem_.operations.size() > kMostOperations)
    throw Unchecked(fmt::format("its graph has more than {} operations", kMostOperations));
  std::set<int64_t> consumed;
  for (const ops::Operation& operation : problem_.operations) {
    for (const Tensor& tensor : operation->source().tensors) {
      if (tensor.uid && operation->writes(tensor)) writers_[*tensor.uid] = &operation;
      if (tensor.uid && !operation->writes(tensor) && operation.as<ops::Attention>() == nullptr)
        consumed.insert(*tensor.uid);
    }
  }
  // Attention comes first, since it feeds its own sub-graph.
  for (const ops::Operation& operation : problem_.operations) {
    if (operation.as<ops::Attention>() != nullptr) lower(operation);
  }
  for (const ops::Operation& operation : problem_.operations) lower(operation);

  for (Operand& operand : program_.operands) {
    const auto uid = operand.tensor.uid;
    // What attention stores between its steps, it lays out in a way of its own.
    const bool is_scratch = problem_.attention && uid && consumed.contains(*uid);
    if (uid && !writers_.contains(*uid)) operand.is_input = !(operand.is_output = false);
    if (operand.is_input && !operand.tensor.by_value && !all_positive_ &&
        !positive_.contains(operand.buffer))
      program_.fillings[operand.buffer] = Filling::kSigned;
    if (!operand.is_output || is_scratch) continue;
    if (const auto found = results_.find(&operand); found != results_.end()) {
      program_.outputs.push_back({operand, found->second});
    } else {
      program_.unchecked = "there is no reference for " + model::printable(operand.name);
    }
  }
  for (const std::string& buffer : positive_) program_.fillings.erase(buffer);
  if (program_.outputs.empty()) throw Unchecked("it has no output that could be compared");
}

void Builder::lower(const ops::Operation& operation) {
  if (!begun_.insert(&operation).second) return;
  std::visit([this](const auto& typed) { this->lower(typed); }, operation.typed());
}

const Tensor* Builder::find(const ops::Node& node, ops::Names role) const {
  if (!node.is_legacy()) return node.tensor(role);
  for (const std::string_view name : role) {
    if (node.argument(name).is_null()) continue;
    const auto found = std::ranges::find(program_.operands, name, &Operand::parameter);
    if (found != program_.operands.end()) return &found->tensor;
  }
  return nullptr;
}

const Operand& Builder::operand_of(const Tensor& tensor) const {
  const std::vector<Operand>& all = program_.operands;
  auto found = std::ranges::find(all, &tensor, [](const Operand& each) { return &each.tensor; });
  if (found == all.end()) {
    found = std::ranges::find_if(all, [&](const Operand& each) {
      return tensor.uid ? each.tensor.uid == tensor.uid : each.tensor.parameter == tensor.parameter;
    });
  }
  if (found != all.end() && (!tensor.uid || (found->tensor.dims == tensor.dims))) return *found;
  precision_of(tensor.data_type);
  throw Unchecked(fmt::format("the reference cannot read {}, which is {}",
                              model::printable(tensor.name), model::tensor_text(tensor)));
}

Expr Builder::before(const Tensor* tensor) {
  if (tensor == nullptr) return {};
  const model::Object* descriptor = objects_.find(tensor->descriptor);
  const auto value =
      descriptor != nullptr
          ? descriptor->attribute(spec::CUDNN_ATTR_TENSOR_CONSTANT_VALUE).first().real()
          : std::nullopt;
  return value ? constant(*value, Numbers(tensor->dims.size(), 1)) : stored(operand_of(*tensor));
}

Expr Builder::read(const Tensor* tensor) {
  if (tensor == nullptr || !tensor->uid) return before(tensor);
  if (!writers_.contains(*tensor->uid) && !values_.contains(*tensor->uid))
    values_[*tensor->uid] = before(tensor);
  return by_uid(tensor->uid);
}

Expr Builder::required(const Tensor* tensor) {
  if (tensor == nullptr) throw Unchecked("one of its tensors is missing, or cannot be read");
  return read(tensor);
}

Expr Builder::by_uid(std::optional<int64_t> uid) {
  if (uid && writers_.contains(*uid)) lower(*writers_[*uid]);
  if (!uid || !values_.contains(*uid))
    throw Unchecked("nothing in its graph gives one of its tensors");
  return values_[*uid];
}

Expr Builder::lengths(const ops::Node& node, ops::Names role, size_t rank) {
  const Tensor* tensor = node.tensor(role);
  if (tensor == nullptr) return {};
  Operand operand = operand_of(*tensor);
  Numbers& dims = operand.tensor.dims;
  require_shapes(product(dims) == product(with_rank(dims, rank)));
  dims = with_rank(dims, rank);
  operand.tensor.strides = with_rank(operand.tensor.strides, rank);
  const auto steering = std::ranges::find(node.steering, tensor, &ops::Steering::tensor);
  if (steering == node.steering.end() || steering->kind != ops::Steering::kRunningSums)
    return stored(operand);
  require_shapes(--dims[0] > 0);
  Expression ends = *stored(operand);
  ends.evaluate = [operand](Selection selection, Evaluator& evaluator) {
    for (int64_t& batch : selection[0]) ++batch;
    return operand.read(evaluator.contents, selection);
  };
  return Math{kExact}.subtract(share(ends), stored(operand));
}

Expr Builder::keep_positive(const Tensor* tensor) {
  if (tensor != nullptr && !tensor->is_virtual) positive_.insert(operand_of(*tensor).buffer);
  return read(tensor);
}

Expr Builder::derive(const Tensor* tensor, const Expr& value) {
  Expr given = required(tensor);
  require_shapes(given->dims == value->dims);
  program_.derived.push_back({operand_of(*tensor), value});
  return given;
}

void Builder::write(const Tensor* tensor, const Expr& value) {
  if (tensor == nullptr) return;
  require_shapes(tensor->bytes && product(tensor->dims) < 0x1p60);
  Expr result =
      value->dims == tensor->dims ? value : Math{kExact}.add(value, constant(0, tensor->dims));
  require_shapes(result->dims == tensor->dims);
  if (holds_integers(*tensor)) {
    if (!tensor->is_virtual) lacks("outputs of integers");
    result = map({result}, kExact, [](Number x, Number, Number) {
      return Number{std::trunc(x.value), std::ceil(x.error)};
    });
  }
  result = rounded(result, precision_of(tensor->data_type));
  if (tensor->uid) values_[*tensor->uid] = result;
  if (!tensor->is_virtual) results_[&operand_of(*tensor)] = result;
}

void Builder::blend(const ops::Node& node, const Tensor* tensor, const Expr& value, size_t which) {
  if (tensor == nullptr) return;
  const auto factor = [&](const ops::Fields& given, double otherwise) {
    return which < given.size() ? given[which].real().value_or(NAN) : otherwise;
  };
  const Math math = math_of(node, node.compute_type);
  const double beta = factor(node.betas, 0);
  write(tensor, math.add(math.scale(value, factor(node.alphas, 1)),
                         beta != 0 ? math.scale(before(tensor), beta) : nullptr));
}

Math Builder::math_of(const ops::Node& node, const model::Value& setting) {
  if (!setting.is_null()) return {precision_of(setting.text())};
  const std::vector<Tensor>& tensors = node.source().tensors;
  return {!tensors.empty() && tensors[0].data_type == spec::CUDNN_DATA_DOUBLE ? kDouble : kFloat};
}

// Tensor cores take both operands in one type, which a graph takes from its inputs.
Arithmetic Builder::narrow(Expr& a, Expr& b, Precision accumulator, Engine engine) const {
  if (a->held_in.unit == 0 || b->held_in.unit == 0 || accumulator.unit == 0)
    lacks("products of integers");
  Precision type = a->held_in.unit > b->held_in.unit ? a->held_in : b->held_in;
  for (const Operand& each : program_.operands) {
    const Precision other = precision_of(each.tensor.data_type);
    if (each.tensor.uid && each.is_input && other.unit > type.unit) type = other;
  }
  const bool is_float = type.unit == kFloat.unit;
  if (is_float && engine.converts_to_half) type = kHalf;
  a = rounded(a, type);
  b = rounded(b, type);
  return {accumulator, is_float && engine.uses_tensor_cores ? 4 * kTensorFloat.unit : 0};
}

Program compile(const model::Recording& recording, const model::Objects& objects,
                const model::Call& call, Engine engine) {
  if (api::is_blas(call.function->library)) {
    // cuBLAS ignores a product's algorithm from compute capability 8.0 on.
    const model::Device* gpu = recording.environment.device();
    const auto version = model::Version::parse(gpu != nullptr ? gpu->compute_capability : "");
    engine.converts_to_half = !version || version->major < 8;
    const char* forced = std::getenv("NVIDIA_TF32_OVERRIDE");
    engine.uses_tensor_cores = forced != nullptr && forced != std::string_view("0");
  }
  const ops::Problem problem = ops::decode(recording, objects, call);
  Program program{.operands = operands_of(call, objects, problem)};
  const model::Object* pack = objects.find(call.arg(spec::variantPack));
  try {
    if (!call.function->has(api::Function::kLaunches) ||
        call.function->stage == api::Stage::kSearch)
      throw Unchecked(fmt::format("{} has no result to compare", call.function->name));
    if (pack != nullptr &&
        pack->setter_of(spec::CUDNN_ATTR_VARIANT_PACK_OVERRIDE_SHAPES) != nullptr)
      lacks("shapes that are given at launch");
    Builder(problem, objects, engine, program).build();
  } catch (const Unchecked& why) {
    return {.operands = std::move(program.operands), .unchecked = why.what()};
  }
  return program;
}

}  // namespace cudnnspy::reference
