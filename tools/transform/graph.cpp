#include "tools/transform/graph.hpp"

#include <algorithm>

#include "core/api/data_type.hpp"
#include "core/model/names.hpp"
#include "tools/transform/tensors.hpp"

namespace cudnnspy::transform {
namespace {

using api::Fn;
using model::DescriptorCalls;
using model::kDescriptorType;
using Names = std::set<std::string>;

constexpr const char* kGraph = "CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR";

bool finalizes(const Call& call, const std::string& object) {
  return call.function->id == Fn::cudnnBackendFinalize && subject_of(call) == object;
}

// Gives the pack a buffer for each of the plan's tensors, and for no other.
void fit_pack(Recording& recording) {
  const Call& execute = recording.calls.back();
  const std::string pack = execute.arg("variantPack").text();
  const auto uids = fields_of(recording, pack, "CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS");
  const auto pointers = fields_of(recording, pack, "CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS");
  if (uids.empty() || pointers.empty()) return;
  std::map<int64_t, Value> old_buffers;
  for (size_t i = 0; i < std::min(uids.size(), pointers.size()); ++i)
    old_buffers[uids[i].integer().value_or(0)] = pointers[i];
  NewNames new_name(recording);
  std::set<int64_t> seen;
  Value::List new_uids;
  Value::List buffers;
  const model::Objects objects(recording.calls);
  for (const model::Object* object : objects.reachable_from(execute)) {
    const auto tensor = model::tensor_of(object, objects);
    if (!tensor || !tensor->uid || tensor->is_virtual || !seen.insert(*tensor->uid).second)
      continue;
    Value& buffer = old_buffers[*tensor->uid];
    if (buffer.is_null()) {
      buffer = new_name("buffer");
      recording.buffers.push_back(
          {buffer.text(), tensor->bytes, 0,
           tensor->by_value ? model::MemoryKind::kHost : model::MemoryKind::kDevice});
    }
    new_uids.emplace_back(*tensor->uid);
    buffers.push_back(buffer);
  }
  set_elements(recording.calls[uids.front().place.call], std::move(new_uids));
  set_elements(recording.calls[pointers.front().place.call], std::move(buffers));
}

struct Node {
  std::string name;
  Names reads;
  Names writes;
};

std::vector<Node> nodes_of(const Recording& recording, const std::string& graph,
                           const Tensors& tensors) {
  std::vector<Node> nodes;
  for (const Field& node : fields_named(recording, "CUDNN_ATTR_OPERATIONGRAPH_OPS")) {
    if (subject_of(recording.calls[node.place.call]) == graph) nodes.push_back({node.text()});
  }
  for (const Call& call : recording.calls) {
    const auto node = std::ranges::find(nodes, subject_of(call), &Node::name);
    if (node == nodes.end()) continue;
    for_each_name(call, [&](size_t, const std::string& name) {
      if (tensors.contains(name))
        (call.sets_attribute(api::Enumerator::kWrites) ? node->writes : node->reads).insert(name);
    });
  }
  return nodes;
}

Recording without_node(Recording recording, const std::string& node, const Names& now_real) {
  std::erase_if(recording.calls, [&](const Call& call) {
    const std::string& name = call.attribute_name().text();
    const bool only_it = name == "CUDNN_ATTR_OPERATIONGRAPH_OPS" &&
                         call.args.back().list().size() == 1 &&
                         call.args.back().first().text() == node;
    return only_it ||
           (name == "CUDNN_ATTR_TENSOR_IS_VIRTUAL" && now_real.contains(subject_of(call)));
  });
  for (Call& call : recording.calls) {
    if (call.attribute_name().text() != "CUDNN_ATTR_OPERATIONGRAPH_OPS") continue;
    Value::List operations = call.args.back().list();
    std::erase_if(operations, [&](const Value& name) { return name.text() == node; });
    set_elements(call, std::move(operations));
  }
  fit_pack(recording);
  drop_unused(recording);
  return recording;
}

}  // namespace

std::optional<std::string> graph_of(const Recording& recording, size_t call) {
  const model::Objects objects(recording.calls);
  const model::Object* graph = first_of_kind(objects.reachable_from(recording.calls[call]), kGraph);
  for (const Call& each : recording.calls) {
    if (graph != nullptr && finalizes(each, graph->name)) return graph->name;
  }
  return {};
}

std::optional<model::Engine> engine_in(const Recording& recording) {
  return problem_of(recording.calls.back(), model::Objects(recording.calls)).engine;
}

Value finish_plan(DescriptorCalls plan, const Value& handle, const Value& config) {
  if (!handle.is_null())
    plan.set("CUDNN_ATTR_EXECUTION_PLAN_HANDLE", "CUDNN_TYPE_HANDLE", {handle});
  plan.set("CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG", kDescriptorType, {config});
  return plan.finalize();
}

Recording graph_alone(const Recording& recording, const std::string& graph) {
  Recording alone = recording;
  std::erase_if(alone.calls, [](const Call& call) {
    return subject_of(call).empty() || call.function->has(api::Function::kBeginsCapture);
  });
  // An earlier attempt to finalize it may have failed.
  while (alone.calls.size() > 1 && !finalizes(alone.calls.back(), graph)) alone.calls.pop_back();
  end_at(alone, alone.calls.size() - 1);
  return alone;
}

Recording with_engine(Recording recording, const std::string& graph,
                      const model::EngineChoice& choice) {
  // Knobs have the same names in every release that has them.
  const api::VersionId version = api::version_by_label(api::LibraryId::cudnn, "9").value_or(0);
  NewNames new_name(recording);
  const Fields configs = fields_named(recording, "CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG");
  for (auto config = configs.rbegin(); config != configs.rend(); ++config) {
    const std::string engine =
        field_of(recording, config->text(), "CUDNN_ATTR_ENGINECFG_ENGINE").text();
    if (field_of(recording, engine, "CUDNN_ATTR_ENGINE_OPERATION_GRAPH").text() != graph) continue;
    const Field device = field_of(recording, engine, "CUDNN_ATTR_ENGINE_DEVICEPROP");
    std::vector<Call> calls;
    put(recording, config->place,
        append_engine_config(calls, choice, graph, device, version, std::ref(new_name)));
    recording.calls.insert(recording.calls.begin() + static_cast<ptrdiff_t>(config->place.call),
                           calls.begin(), calls.end());
  }
  drop_unused(recording);
  return recording;
}

Recording with_plan(const Recording& recording, const std::string& graph, bool execute) {
  Recording planned = graph_alone(recording, graph);
  planned.calls.back().status = api::success_name(api::LibraryId::cudnn);
  const Field handle = field_of(planned, graph, "CUDNN_ATTR_OPERATIONGRAPH_HANDLE");
  NewNames new_name(planned);
  const Value config = append_engine_config(planned.calls, {}, graph, {}, 0, std::ref(new_name));
  const Value built = finish_plan(
      {planned.calls, "CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR", new_name("plan")}, handle, config);
  if (handle.is_null() || !execute) return planned;
  DescriptorCalls pack(planned.calls, "CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR", new_name("pack"));
  pack.set("CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS", "CUDNN_TYPE_INT64", {0});
  pack.set("CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS", "CUDNN_TYPE_VOID_PTR", {Value()});
  pack.set("CUDNN_ATTR_VARIANT_PACK_WORKSPACE", "CUDNN_TYPE_VOID_PTR", {Value()});
  const Value packed = pack.finalize();
  planned.calls.push_back(make_call(Fn::cudnnBackendExecute, {handle, built, packed}));
  fit_pack(planned);
  return planned;
}

Recording convolution_as_graph(const Recording& recording, const ops::Convolution& convolution) {
  Recording graph{.failure = recording.failure, .environment = recording.environment};
  const auto add_tensor = [&](const model::Tensor* legacy, int64_t uid) {
    const Numbers strides = ops::strides_of(*legacy);
    DescriptorCalls tensor(graph.calls, "CUDNN_BACKEND_TENSOR_DESCRIPTOR",
                           "tensor" + std::to_string(uid));
    if (api::find_data_type(legacy->data_type) != nullptr)
      tensor.set("CUDNN_ATTR_TENSOR_DATA_TYPE", "CUDNN_TYPE_DATA_TYPE", {legacy->data_type});
    tensor.set("CUDNN_ATTR_TENSOR_DIMENSIONS", "CUDNN_TYPE_INT64",
               {legacy->dims.begin(), legacy->dims.end()});
    tensor.set("CUDNN_ATTR_TENSOR_STRIDES", "CUDNN_TYPE_INT64", {strides.begin(), strides.end()});
    tensor.set("CUDNN_ATTR_TENSOR_UNIQUE_ID", "CUDNN_TYPE_INT64", {uid});
    tensor.set("CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT", "CUDNN_TYPE_INT64", {16});
    return tensor.finalize();
  };
  const Value operation = convolution.append_operation(
      graph.calls,
      {add_tensor(convolution.x, 1), add_tensor(convolution.w, 2), add_tensor(convolution.y, 3)});
  DescriptorCalls whole(graph.calls, kGraph, "graph1");
  whole.set("CUDNN_ATTR_OPERATIONGRAPH_OPS", kDescriptorType, {operation});
  whole.finalize();
  return graph;
}

std::vector<std::pair<std::string, Recording>> without_one_operation(const Recording& recording) {
  const auto graph = graph_of(recording, recording.calls.size() - 1);
  const std::vector<Node> nodes =
      graph ? nodes_of(recording, *graph, tensors_in(recording)) : std::vector<Node>();
  std::vector<std::pair<std::string, Recording>> smaller;
  for (auto node = nodes.rbegin(); node != nodes.rend() && nodes.size() > 1; ++node) {
    Names others_read;
    Names others_write;
    for (const Node& other : nodes) {
      if (other.name == node->name) continue;
      others_read.insert(other.reads.begin(), other.reads.end());
      others_write.insert(other.writes.begin(), other.writes.end());
    }
    const auto meets = [](const Names& some, const Names& others) {
      return std::ranges::any_of(some,
                                 [&](const std::string& name) { return others.contains(name); });
    };
    const bool is_last = !meets(node->writes, others_read);
    if (!is_last && meets(node->reads, others_write)) continue;
    Names now_real = is_last ? node->reads : node->writes;
    if (is_last)
      std::erase_if(now_real, [&](const std::string& name) { return others_read.contains(name); });
    smaller.emplace_back(model::kind_label(kind_of(recording, node->name)),
                         without_node(recording, node->name, now_real));
  }
  return smaller;
}

}  // namespace cudnnspy::transform
