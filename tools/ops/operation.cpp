#include "tools/ops/operation.hpp"

namespace cudnnspy::ops {
namespace {

template <size_t Index = 0>
Operation as_first_match(const Node& node) {
  using Type = std::variant_alternative_t<Index, Operation::variant>;
  if constexpr (!std::is_same_v<Type, Opaque>) {
    if (!Type::matches(node)) return as_first_match<Index + 1>(node);
  }
  return {Type{node}};
}

Problem problem_from(const std::vector<Node>& nodes) {
  Problem problem;
  std::vector<Matmul> products;
  std::vector<Pointwise> steps;
  for (const Node& node : nodes) {
    const Operation& added = problem.operations.emplace_back(as_first_match(node));
    if (const auto* product = added.as<Matmul>(); product != nullptr && !product->is_blas())
      products.push_back(*product);
    if (const auto* step = added.as<Pointwise>()) steps.push_back(*step);
  }
  if (const auto* whole = problem.first<Attention>()) {
    problem.attention.emplace(*whole).read_subgraph(steps);
  } else {
    problem.attention = Attention::spelt_out(nodes, std::move(products), steps);
  }
  return problem;
}

}  // namespace

const Node& Operation::operator*() const {
  return *std::visit([](const Node& node) { return &node; }, typed());
}

Tensors Problem::tensors() const {
  Tensors found;
  for (const Operation& each : operations) {
    for (const Tensor& tensor : each->source().tensors) found.push_back(&tensor);
  }
  return found;
}

Problem decode(const model::Recording& recording, const model::Objects& objects,
               const model::Call& call) {
  std::vector<Node> nodes;
  for (model::Operation& each : problem_of(call, objects).operations)
    nodes.emplace_back(std::move(each), recording, objects);
  return problem_from(nodes);
}

Problem decode_last(const model::Recording& recording) {
  return decode(recording, model::Objects(recording.calls), recording.calls.back());
}

Problem decode_all(const model::Recording& recording) {
  const model::Objects objects(recording.calls);
  std::vector<Node> nodes;
  for (const model::Call& call : recording.calls) {
    const model::Object* subject = objects.find(call.arg(spec::descriptor));
    const bool creates = call.function->id == api::Fn::cudnnBackendCreateDescriptor;
    if (creates && subject != nullptr && subject->kind.starts_with("CUDNN_BACKEND_OPERATION_")) {
      nodes.emplace_back(operation_of(*subject, objects), recording, objects);
    } else if (!call.function->index_of(spec::descriptor) &&
               !call.function->index_of(spec::executionPlan)) {
      nodes.emplace_back(problem_of(call, objects).operations.front(), recording, objects);
    }
  }
  return problem_from(nodes);
}

const model::Buffer* buffer_of(const model::Recording& recording, const model::Objects& objects,
                               const model::Call& call, const Tensor& tensor) {
  const model::Object* pack = objects.find(call.arg(spec::variantPack));
  const auto parameters = call.function->parameters;
  const size_t index =
      std::ranges::find(parameters, tensor.parameter, &api::Parameter::extent) - parameters.begin();
  const std::string name = !tensor.buffer.empty()      ? tensor.buffer
                           : pack != nullptr           ? buffer_in_pack(*pack, tensor)
                           : index < parameters.size() ? call.args[index].text()
                                                       : "";
  return buffer_named(recording, name);
}

}  // namespace cudnnspy::ops
