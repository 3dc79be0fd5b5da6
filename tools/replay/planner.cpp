#include "tools/replay/planner.hpp"

#include <algorithm>
#include <set>

#include "core/cuda/backend.hpp"
#include "core/model/descriptor_calls.hpp"
#include "core/model/text.hpp"

namespace cudnnspy::replay {
namespace {

using api::Fn;
using model::Call;
using model::DescriptorCalls;
using model::kDescriptorType;
using model::Value;

constexpr size_t kMostConfigs = 256;

}  // namespace

// No name in a file begins like this by accident, and a clash only spoils that file's verdict.
std::string Planner::new_name() { return "asked again " + std::to_string(++names_); }

// Stops at the first failure.
Result Planner::run_all(const std::vector<Call>& calls) {
  Result result;
  for (const Call& call : calls) {
    if (result = executor_.run(call); !result.succeeded()) break;
  }
  return result;
}

Value::List Planner::heuristics(const char* mode) {
  std::vector<Call> calls;
  DescriptorCalls query(calls, "CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR", new_name());
  query.set("CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH", kDescriptorType, {graph_});
  query.set("CUDNN_ATTR_ENGINEHEUR_MODE", "CUDNN_TYPE_HEUR_MODE", {mode});
  if (!profile_.is_null())
    query.set("CUDNN_ATTR_ENGINEHEUR_DEVICEPROP", kDescriptorType, {profile_});
  const Value finalized = query.finalize();
  Value::List results;
  for (size_t i = 0; i < kMostConfigs; ++i) {
    DescriptorCalls(calls, "CUDNN_BACKEND_ENGINECFG_DESCRIPTOR", results.emplace_back(new_name()));
  }
  calls.push_back({&api::function(Fn::cudnnBackendGetAttribute),
                   {finalized, "CUDNN_ATTR_ENGINEHEUR_RESULTS", kDescriptorType,
                    uint64_t{kMostConfigs}, model::kOutput, results}});
  const Result fetched = run_all(calls);
  note_refusals(fetched);
  results.resize(std::min<size_t>(fetched.element_count.value_or(0), kMostConfigs));
  return results;
}

std::vector<Planner::Config> Planner::offers() {
  std::vector<Config> configs;
  std::set<std::string> seen;
  for (const char* mode :
       {"CUDNN_HEUR_MODE_INSTANT", "CUDNN_HEUR_MODE_A", "CUDNN_HEUR_MODE_FALLBACK"}) {
    for (const Value& name : heuristics(mode)) {
      const auto choice = cuda::engine_choice(executor_.cudnn(), address(name));
      if (!choice) continue;
      const std::string text =
          model::engine_text(model::engine_of(*choice, executor_.cudnn().version()));
      if (seen.insert(text).second) configs.push_back({name, *choice, text});
    }
  }
  return configs;
}

int64_t Planner::engine_count() const {
  int64_t engines = 0;
  int64_t returned = 0;
  executor_.cudnn().call(Fn::cudnnBackendGetAttribute, address(graph_),
                         api::CUDNN_ATTR_OPERATIONGRAPH_ENGINE_GLOBAL_COUNT, api::CUDNN_TYPE_INT64,
                         1, &returned, &engines);
  return engines;
}

Planner::Built Planner::config(int64_t engine) {
  std::vector<Call> calls;
  const Value name =
      append_engine_config(calls, {{engine}}, graph_, profile_, executor_.cudnn().version(),
                           [&](const std::string&) { return new_name(); });
  return {name, run_all(calls)};
}

Planner::Built Planner::plan(const Value& config) {
  std::vector<Call> calls;
  DescriptorCalls plan(calls, "CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR", new_name());
  if (!handle_.is_null())
    plan.set("CUDNN_ATTR_EXECUTION_PLAN_HANDLE", "CUDNN_TYPE_HANDLE", {handle_});
  if (!profile_.is_null())
    plan.set("CUDNN_ATTR_EXECUTION_PLAN_DEVICEPROP", kDescriptorType, {profile_});
  plan.set("CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG", kDescriptorType, {config});
  const Value name = plan.finalize();
  const Built built{name, run_all(calls)};
  note_refusals(built.result);
  return built;
}

bool Planner::uses_tensor_cores(int64_t engine) {
  std::vector<Call> calls;
  DescriptorCalls described(calls, "CUDNN_BACKEND_ENGINE_DESCRIPTOR", new_name());
  described.set("CUDNN_ATTR_ENGINE_OPERATION_GRAPH", kDescriptorType, {graph_});
  described.set("CUDNN_ATTR_ENGINE_GLOBAL_INDEX", "CUDNN_TYPE_INT64", {engine});
  if (!profile_.is_null())
    described.set("CUDNN_ATTR_ENGINE_DEVICEPROP", kDescriptorType, {profile_});
  const Value name = described.finalize();
  std::array<int32_t, 32> notes{};
  int64_t count = 0;
  return run_all(calls).succeeded() &&
         executor_.cudnn().call(
             Fn::cudnnBackendGetAttribute, address(name), api::CUDNN_ATTR_ENGINE_NUMERICAL_NOTE,
             api::CUDNN_TYPE_NUMERICAL_NOTE, notes.size(), &count, notes.data()) == 0 &&
         std::count(notes.begin(), notes.begin() + std::clamp<int64_t>(count, 0, notes.size()),
                    api::CUDNN_NUMERICAL_NOTE_TENSOR_CORE) > 0;
}

void Planner::note_refusals(const Result& result) {
  refusals_.note(result.status, result.succeeded(), result.reason.value_or(""));
}

}  // namespace cudnnspy::replay
