#include "tools/import/graph.hpp"

#include "tools/import/backend.hpp"
#include "tools/transform/graph.hpp"

namespace cudnnspy::importer {

using model::kDescriptorType;

model::DescriptorCalls Graph::describe(const char* kind, const char* noun) {
  return {draft_.calls(), kind, draft_.new_name(noun)};
}

Value Graph::add_tensor(const ShownTensor& tensor) {
  constexpr int kAlignment = 16;
  auto made = describe(spec::CUDNN_BACKEND_TENSOR_DESCRIPTOR, "tensor");
  made.set(spec::CUDNN_ATTR_TENSOR_DATA_TYPE, spec::CUDNN_TYPE_DATA_TYPE, {tensor.type});
  made.set(spec::CUDNN_ATTR_TENSOR_DIMENSIONS, spec::CUDNN_TYPE_INT64,
           {tensor.dims.begin(), tensor.dims.end()});
  made.set(spec::CUDNN_ATTR_TENSOR_STRIDES, spec::CUDNN_TYPE_INT64,
           {tensor.strides.begin(), tensor.strides.end()});
  made.set(spec::CUDNN_ATTR_TENSOR_UNIQUE_ID, spec::CUDNN_TYPE_INT64, {++last_uid_});
  made.set(spec::CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, spec::CUDNN_TYPE_INT64, {kAlignment});
  if (tensor.is_virtual)
    made.set(spec::CUDNN_ATTR_TENSOR_IS_VIRTUAL, spec::CUDNN_TYPE_BOOLEAN, {true});
  if (tensor.by_value)
    made.set(spec::CUDNN_ATTR_TENSOR_IS_BY_VALUE, spec::CUDNN_TYPE_BOOLEAN, {true});
  return made.finalize();
}

void Graph::add_convolution(ops::Convolution::Pass pass, const std::array<Value, 3>& xwy,
                            const ops::Convolution::Settings& settings) {
  auto operation =
      ops::Convolution::describe(draft_.calls(), pass, xwy, settings,
                                 draft_.new_name("convolution"), draft_.new_name("operation"));
  add_operation(operation);
}

model::Recording Graph::conclude_with_heuristics(const Context& context, const Value& graph) {
  draft_.note("The text does not say which heuristics were asked, so it is mode A.");
  auto heuristics = describe(spec::CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR, "heuristics");
  heuristics.set(spec::CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, kDescriptorType, {graph});
  heuristics.set(spec::CUDNN_ATTR_ENGINEHEUR_MODE, spec::CUDNN_TYPE_HEUR_MODE,
                 {spec::CUDNN_HEUR_MODE_A});
  const Value asked = heuristics.finalize();
  const Value config = draft_.new_name("config");
  draft_.add(api::Fn::cudnnBackendCreateDescriptor,
             {spec::CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, config});
  draft_.add(api::Fn::cudnnBackendGetAttribute,
             {asked, kResults, kDescriptorType, 1, 0, Value::List{config}});
  model::Recording recording = context.conclude(draft_, spec::CUDNN_STATUS_SUCCESS);
  recording.failure.kind = model::FailureKind::kNoEngine;
  return recording;
}

model::Recording Graph::conclude(const Context& context, const std::string& status,
                                 const std::optional<model::EngineChoice>& engine) {
  const Value handle = draft_.handle(nullptr);
  auto whole = describe(spec::CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR, "graph");
  whole.set(spec::CUDNN_ATTR_OPERATIONGRAPH_OPS, kDescriptorType, operations_);
  whole.set(spec::CUDNN_ATTR_OPERATIONGRAPH_HANDLE, kHandleType, {handle});
  const Value graph = whole.finalize();

  const Findings& findings = context.findings;
  const bool found_none =
      findings.has_message(message::kNoPlan) || findings.has_message(message::kNoEngine);
  const bool is_cudnns = status.starts_with("CUDNN_");
  if (!is_cudnns && found_none && context.choice.status.empty())
    return conclude_with_heuristics(context, graph);
  const model::Statement* call = findings.first(fact::kCall);
  const bool was_run =
      is_cudnns && (engine || (call != nullptr ? call->value == "cudnnBackendExecute"
                                               : contains(status, "EXECUTION_FAILED")));
  if (is_cudnns && !was_run)
    draft_.note("The text does not say which descriptor failed, so it is the graph.");
  if (was_run && !engine) draft_.note("The text names no engine, so it is the first.");
  model::Recording recording = context.conclude(draft_, is_cudnns ? status : "");
  if (!was_run) return recording;
  const model::Failure failure = recording.failure;
  recording = transform::with_plan(recording, graph.text(), true);
  if (engine) recording = transform::with_engine(std::move(recording), graph.text(), *engine);
  recording.failure = failure;
  recording.failure.call = recording.calls.back().function->name;
  recording.calls.back().status = status;
  require_valid(recording);
  return recording;
}

}  // namespace cudnnspy::importer
