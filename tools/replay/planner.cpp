#include "tools/replay/planner.hpp"

#include <algorithm>

#include "core/cuda/backend.hpp"
#include "core/model/text.hpp"
#include "tools/replay/refusals.hpp"
#include "tools/transform/graph.hpp"

namespace cudnnspy::replay {
namespace {

using api::Fn;
using model::Call;
using model::DescriptorCalls;
using model::kDescriptorType;
using model::Object;
using model::Value;
using Reachable = std::vector<const Object*>;

constexpr const char* kGraphKind = "CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR";
constexpr const char* kPlanKind = "CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR";
constexpr size_t kMostConfigs = 256;

struct Config {
  Value name;
  Candidate candidate;
};

// Gives whether cuDNN answered.
bool get_attribute(const ReplayContext& context, const Value& name, int32_t attribute, int32_t type,
                   size_t most, void* elements) {
  int64_t count = 0;
  const auto address = context.find_object(name);
  return address && context.cudnn.library->call(Fn::cudnnBackendGetAttribute, *address, attribute,
                                                type, most, &count, elements) == 0;
}

class Planner {
 public:
  // The objects include a graph, and its handle if it has one.
  Planner(ReplayContext& context, const Reachable& objects, Value profile)
      : context_(context), profile_(std::move(profile)) {
    graph_ = first_of_kind(objects, kGraphKind)->name;
    const auto handle = std::ranges::find(objects, api::ObjectId::cudnnHandle_t, &Object::type);
    if (handle != objects.end()) handle_ = (*handle)->name;
  }

  // What the heuristics offer, each once, best first.
  std::vector<Config> offers() {
    std::vector<Config> configs;
    for (const char* mode :
         {"CUDNN_HEUR_MODE_INSTANT", "CUDNN_HEUR_MODE_A", "CUDNN_HEUR_MODE_FALLBACK"}) {
      for (const Value& name : heuristics(mode)) {
        const auto choice = cuda::engine_choice(*context_.cudnn.library, address(name));
        if (!choice) continue;
        const Candidate offer = candidate(*choice);
        const auto is_same = [&](const Config& other) {
          return other.candidate.text == offer.text;
        };
        if (std::ranges::none_of(configs, is_same)) configs.push_back({name, offer});
      }
    }
    return configs;
  }

  [[nodiscard]] Candidate candidate(const model::EngineChoice& choice) const {
    const model::Engine engine = model::engine_of(choice, context_.cudnn.library->version());
    Candidate named{model::engine_text(engine), choice.engine.index};
    for (const auto& [type, value] : choice.knobs)
      named.knobs.insert(named.knobs.end(), {type, value});
    return named;
  }

  [[nodiscard]] int64_t engine_count() const {
    int64_t engines = 0;
    get_attribute(context_, graph_, api::CUDNN_ATTR_OPERATIONGRAPH_ENGINE_GLOBAL_COUNT,
                  api::CUDNN_TYPE_INT64, 1, &engines);
    return engines;
  }

  // Whether cuDNN takes the engine with its knobs left at their defaults.
  bool has_config(int64_t engine) {
    append_engine_config(calls_, {{engine}}, graph_, profile_, context_.cudnn.library->version(),
                         [&](const std::string&) { return new_name(); });
    return make_calls().succeeded();
  }

  // Gives its name, unless it was refused.
  std::optional<Value> plan(const Value& config) {
    const Value name = transform::finish_plan(describe(kPlanKind), handle_, config);
    return noted(make_calls()).succeeded() ? std::optional(name) : std::nullopt;
  }

  bool uses_tensor_cores(int64_t index) {
    DescriptorCalls engine = describe("CUDNN_BACKEND_ENGINE_DESCRIPTOR");
    engine.set("CUDNN_ATTR_ENGINE_OPERATION_GRAPH", kDescriptorType, {graph_});
    engine.set("CUDNN_ATTR_ENGINE_GLOBAL_INDEX", "CUDNN_TYPE_INT64", {index});
    const Value name = engine.finalize();
    if (!make_calls().succeeded()) return false;
    return std::ranges::count(numerical_notes(context_, name).value_or(std::vector<int32_t>()),
                              api::CUDNN_NUMERICAL_NOTE_TENSOR_CORE) > 0;
  }

  [[nodiscard]] api::Word address(const Value& name) const {
    return context_.find_object(name).value_or(0);
  }

  Refusals refusals;

 private:
  // No name in a file begins like this by accident, and a clash only spoils that file's verdict.
  std::string new_name() { return "asked again " + std::to_string(++names_); }

  DescriptorCalls describe(const char* kind) {
    DescriptorCalls descriptor(calls_, kind, new_name());
    if (!profile_.is_null())
      descriptor.set(transform::profile_attribute(kind), kDescriptorType, {profile_});
    return descriptor;
  }

  // Stops at the first failure.
  Result make_calls() {
    Result result;
    for (const Call& call : std::exchange(calls_, {})) {
      if (result = context_.run(call); !result.succeeded()) break;
    }
    return result;
  }

  Result noted(Result result) {
    refusals.note(result.status, result.succeeded(), result.reason.value_or(""));
    return result;
  }

  Value::List heuristics(const char* mode) {
    DescriptorCalls query = describe("CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR");
    query.set("CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH", kDescriptorType, {graph_});
    query.set("CUDNN_ATTR_ENGINEHEUR_MODE", "CUDNN_TYPE_HEUR_MODE", {mode});
    const Value finalized = query.finalize();
    Value::List results(kMostConfigs);
    for (Value& name : results)
      DescriptorCalls(calls_, "CUDNN_BACKEND_ENGINECFG_DESCRIPTOR", name = new_name());
    calls_.push_back({&api::function(Fn::cudnnBackendGetAttribute),
                      {finalized, "CUDNN_ATTR_ENGINEHEUR_RESULTS", kDescriptorType,
                       uint64_t{kMostConfigs}, model::kOutput, results}});
    results.resize(std::min<size_t>(noted(make_calls()).element_count.value_or(0), kMostConfigs));
    return results;
  }

  ReplayContext& context_;
  Value graph_;
  Value handle_;
  Value profile_;
  std::vector<Call> calls_;  // Yet to be made.
  int names_ = 0;
};

// A candidate must get as far as the recorded ones did: to a plan, or through its launch.
Retry retry_engines(ReplayContext& context, Call call, const Reachable& objects) {
  const Object* profile = first_of_kind(objects, "CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR");
  Planner planner(context, objects, profile != nullptr ? profile->name : Value());
  const auto launched = std::ranges::find_if(call.args, [&](const Value& argument) {
    const Object* object = context.objects.find(argument);
    return call.function->has(api::Function::kLaunches) && object != nullptr &&
           object->kind == kPlanKind;
  });
  uint64_t workspace = 0;
  for (const model::BufferUse& use : model::buffer_uses(call, context.objects)) {
    if (use.use == api::Use::kWorkspace) workspace = context.memory.size(use.buffer);
  }
  Retry retry;
  const auto runs = [&](const Value& plan) {
    if (cuda::plan_workspace_size(*context.cudnn.library, planner.address(plan)) > workspace) {
      ++retry.lacked_workspace;
      return false;
    }
    *launched = plan;
    return context.run(call).succeeded();
  };
  for (const Config& config : planner.offers()) {
    ++retry.tried;
    const auto plan = planner.plan(config.name);
    if (plan && (launched == call.args.end() || runs(*plan)))
      retry.working.push_back(config.candidate.text);
  }
  retry.lacked_compiler = planner.refusals.lacked_compiler();
  return retry;
}

// Each goes to the parameter whose enum has it.
Retry retry_algorithms(ReplayContext& context, Call call,
                       const std::vector<model::Attempt>& attempts) {
  Retry retry;
  for (const model::Attempt& attempt : attempts) {
    for (size_t i = 0; attempt.candidate && i < call.args.size(); ++i) {
      const api::Type type = call.type_of(i);
      if (type.element != api::Element::kEnum ||
          api::kEnums[type.index].find(*attempt.candidate) == nullptr)
        continue;
      call.args[i] = *attempt.candidate;
      ++retry.tried;
      if (context.run(call).succeeded()) retry.working.push_back(*attempt.candidate);
    }
  }
  return retry;
}

}  // namespace

std::optional<std::vector<int32_t>> numerical_notes(const ReplayContext& context,
                                                    const Value& engine) {
  std::vector<int32_t> notes(32, -1);
  const bool is_known = get_attribute(context, engine, api::CUDNN_ATTR_ENGINE_NUMERICAL_NOTE,
                                      api::CUDNN_TYPE_NUMERICAL_NOTE, notes.size(), notes.data());
  return is_known ? std::optional(notes) : std::nullopt;
}

void find_engines(ReplayContext& context, const Call& call, const Value& profile, Wanted wanted,
                  const process::Send& send, Engines& engines) {
  Planner planner(context, context.objects.reachable_from(call), profile);
  const auto has = [&](int64_t engine) {
    return std::ranges::count(engines.candidates, engine, &Candidate::engine) > 0;
  };
  const auto add = [&](Candidate candidate, bool offered) {
    candidate.offered = offered;
    candidate.tensor_cores = planner.uses_tensor_cores(candidate.engine);
    engines.candidates.push_back(std::move(candidate));
  };
  const bool every = wanted == Wanted::kEveryConfig;
  for (const auto& [name, candidate] : planner.offers()) {
    send({});
    if (!every && (has(candidate.engine) || !planner.plan(name))) continue;
    add(candidate, true);
    if (wanted == Wanted::kFirstPlan) break;
  }
  for (int64_t engine = 0; every && engine < planner.engine_count(); ++engine) {
    if (!has(engine) && planner.has_config(engine)) add(planner.candidate({{engine}}), false);
  }
  engines.refusal = planner.refusals.usual();
  engines.lacked_compiler = planner.refusals.lacked_compiler();
}

Retry retry_candidates(ReplayContext& context, const model::Recording& recording) {
  const Call& failing = recording.calls.back();
  const Reachable objects = context.objects.reachable_from(failing);
  return first_of_kind(objects, kGraphKind) != nullptr
             ? retry_engines(context, failing, objects)
             : retry_algorithms(context, failing, recording.failure.attempts);
}

}  // namespace cudnnspy::replay
