// Makes calls out of the log's records of the backend API.

#include "core/model/descriptor_calls.hpp"
#include "core/model/names.hpp"
#include "tools/import/backend.hpp"

namespace cudnnspy::importer {
namespace {

constexpr int64_t kMostResults = 256;

bool sets_device(const Setting& setting) {
  return setting.attribute.text().ends_with("_DEVICEPROP");
}

class BackendMaker {
 public:
  BackendMaker(Draft& draft, const Record& record) : draft_(draft), record_(record) {}

  void append(const api::Function& function, const Operands& operands) {
    if (function.id == Fn::cudnnBackendCreateDescriptor) {
      create(argument(function, 0));
      return;
    }
    if (!operands.subject) throw Lacks("its descriptor");
    const Descriptor& subject = *operands.subject;
    // A summary that was cut looks like that of a descriptor with less in it.
    if (!record_.is_whole && !operands.setting && function.id != Fn::cudnnBackendGetAttribute) {
      draft_.note("The record does not end, so its descriptors may lack something.");
    }
    const Value name = build(subject, false);
    if (operands.setting) {
      if (!set(name, subject, *operands.setting)) throw Lacks("the values that it sets");
    } else if (function.id == Fn::cudnnBackendGetAttribute) {
      get(function, name);
    } else if (function.id == Fn::cudnnBackendExecute) {
      if (!operands.pack || operands.pack->settings.front().values.empty()) {
        throw Lacks("its variant pack");
      }
      const Value pack = build(*operands.pack, false);
      draft_.add(function.id, {handle(), name, pack});
    } else if (function.id != Fn::cudnnBackendFinalize) {
      throw Lacks("a way to rebuild its arguments");
    }
  }

 private:
  Value handle() { return draft_.handle(record_.arguments.member("handle")); }

  [[nodiscard]] Value argument(const api::Function& function, size_t index) const {
    const api::Parameter& parameter = function.parameters[index];
    const auto value =
        value_in(record_.arguments[parameter.name], parameter.type, draft_.version());
    if (!value) throw Lacks(parameter.name);
    return *value;
  }

  Value create(const Value& kind) {
    Value name = draft_.new_name(model::kind_noun(kind.text()));
    draft_.add(Fn::cudnnBackendCreateDescriptor, {kind, name});
    return name;
  }

  Value build(const Descriptor& descriptor, bool is_planned) {
    if (const auto known = names_.find(&descriptor); known != names_.end()) return known->second;
    check(descriptor);
    const Value name = names_[&descriptor] = create(descriptor.kind);
    for (const Setting& setting : descriptor.settings) {
      if (sets_device(setting)) {
        draft_.was_described = true;
      } else if (!set(name, descriptor, setting)) {
        draft_.note("The log does not hold the " + label(setting, descriptor) +
                    ", so it is left out.");
      }
    }
    const char* owner = descriptor.kind == kinds::kPlan ? spec::CUDNN_ATTR_EXECUTION_PLAN_HANDLE
                                                        : spec::CUDNN_ATTR_OPERATIONGRAPH_HANDLE;
    const bool had_device =
        descriptor.kind == kinds::kPlan && std::ranges::any_of(descriptor.settings, sets_device);
    if ((had_device || (is_planned && descriptor.kind == kinds::kGraph)) &&
        descriptor.find(owner) == nullptr) {
      set(name, descriptor, {owner, kHandleType, {true}});
    }
    if (descriptor.is_finalized) {
      draft_.add(Fn::cudnnBackendFinalize, {name});
      if (!descriptor.refusal.empty()) draft_.calls().back().status = descriptor.refusal;
    }
    return name;
  }

  void check(const Descriptor& descriptor) {
    const std::string& kind = descriptor.kind;
    if (api::enumeration(api::EnumId::cudnnBackendDescriptorType_t).find(kind) == nullptr) {
      throw Lacks("a descriptor of a known kind");
    }
    const Setting* graph = descriptor.find(spec::CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH);
    if (graph != nullptr && graph->is_unknown) throw Lacks("its graph");
    if (!descriptor.is_from_summary || kind == kinds::kPack) return;
    const char* needed = planning_step(kind).toward_graph;
    if (needed != nullptr && descriptor.is_finalized && descriptor.find(needed) == nullptr) {
      throw Lacks("its graph");
    }
    if (needed == nullptr) {
      draft_.note(
          "The text does not show each descriptor being built, so some come from cuDNN's "
          "summaries, which omit some attributes.");
    }
    for (const std::string& member : descriptor.left_out) {
      draft_.note("The " + (member.empty() ? "unnamed member" : member.substr(0, 80)) + " of a " +
                  model::kind_label(kind) + " descriptor is left out.");
    }
  }

  static std::string label(const Setting& setting, const Descriptor& owner) {
    return model::attribute_label(setting.attribute, owner.kind) + " of the " +
           model::kind_label(owner.kind) + " descriptor";
  }

  // False if the log does not hold its elements.
  bool set(const Value& name, const Descriptor& owner, const Setting& setting) {
    const bool are_pointers = setting.type.text() == kPointerType;
    if (setting.is_unknown || setting.has(api::Enumerator::kCode) ||
        (are_pointers && !setting.has(api::Enumerator::kBuffers))) {
      return false;
    }
    // Knobs are only ever set straight after they are made.
    if (setting.is_guess && owner.kind != kinds::kConfig) {
      draft_.note("The log does not identify the " + label(setting, owner) +
                  ", so it is the last of its kind that was finalized.");
    }
    Value::List elements;
    for (const SharedDescriptor& child : setting.children) {
      if (child->has_twin) {
        draft_.note("The log shows different " + model::kind_label(child->kind) +
                    " descriptors alike, so the " + label(setting, owner) +
                    " is the latest of them.");
      }
      elements.push_back(
          build(*child, owner.kind == kinds::kEngine || owner.kind == kinds::kHeuristics));
    }
    for (const Value& value : setting.values) {
      const bool is_handle = setting.type.text() == kHandleType && !value.is_null();
      elements.push_back(is_handle ? handle() : are_pointers ? buffer(setting, value) : value);
    }
    const uint64_t count = elements.size();
    draft_.add(Fn::cudnnBackendSetAttribute,
               {name, setting.attribute, setting.type, count, std::move(elements)});
    return true;
  }

  Value buffer(const Setting& setting, const Value& address) {
    if (address.is_null() || address.integer() == 0) return {};
    const bool is_workspace = setting.attribute.text().ends_with("_WORKSPACE");
    if (!address.unsigned_integer()) {
      draft_.note(is_workspace
                      ? "The log does not show the workspace, so it is as the plan asks."
                      : "The log does not show the addresses, so the buffers are aligned.");
    }
    return draft_.buffer(is_workspace ? "workspace" : "data", address.unsigned_integer());
  }

  void get(const api::Function& function, const Value& name) {
    const Value attribute = argument(function, api::kAttributeNameAt);
    const Value type = argument(function, api::kAttributeTypeAt);
    Value count = argument(function, api::kElementCountAt);
    Value elements = record_.arguments.at("arrayOfElements").is_null() ? Value() : model::kOutput;
    if (type.text() == model::kDescriptorType && !elements.is_null()) {
      if (attribute.text() != kResults) throw Lacks("the descriptors that it fills");
      Value::List configs(std::clamp<int64_t>(count.integer().value_or(0), 0, kMostResults));
      for (Value& config : configs) config = create(std::string(kinds::kConfig));
      count = uint64_t{configs.size()};
      elements = std::move(configs);
    }
    draft_.add(function.id, {name, attribute, type, count, model::kOutput, elements});
  }

  Draft& draft_;
  const Record& record_;
  std::map<const Descriptor*, Value> names_;
};

}  // namespace

PlanningStep planning_step(std::string_view kind) {
  constexpr PlanningStep kSteps[] = {
      {kinds::kHeuristics, api::Stage::kSearch, spec::CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH},
      {kinds::kEngine, api::Stage::kEngine, spec::CUDNN_ATTR_ENGINE_OPERATION_GRAPH},
      {kinds::kConfig, api::Stage::kEngine, spec::CUDNN_ATTR_ENGINECFG_ENGINE},
      {kinds::kPlan, api::Stage::kPlan, spec::CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG}};
  const PlanningStep* step = first_with(kSteps, &PlanningStep::kind, kind);
  return step != nullptr ? *step : PlanningStep();
}

void append_backend_call(Draft& draft, const api::Function& function, const Record& record,
                         const Operands& operands) {
  BackendMaker(draft, record).append(function, operands);
}

}  // namespace cudnnspy::importer
