#include "tools/ops/node.hpp"

namespace cudnnspy::ops {
namespace {

const std::string& owner_of(const model::Setting& given) { return given.call->args.front().text(); }

// A legacy setter replaces the earlier ones of its slot, even if they have other parameters.
model::Operation without_replaced_setters(model::Operation operation) {
  const auto slot_of = [](const model::Setting& given) {
    return std::pair(owner_of(given), given.call->function->slot);
  };
  const auto is_setters = [](const model::Setting& given) {
    return given.call->function->subject_is(api::Role::kSets) &&
           given.call->attribute_name().is_null();
  };
  std::map<std::pair<std::string, uint8_t>, const model::Call*> latest;
  for (const model::Setting& given : operation.settings) {
    if (is_setters(given)) latest[slot_of(given)] = given.call;
  }
  std::erase_if(operation.settings, [&](const model::Setting& given) {
    return is_setters(given) && latest[slot_of(given)] != given.call;
  });
  return operation;
}

}  // namespace

Fields elements_at(const model::Recording& recording, const model::Call& call, size_t argument) {
  const model::Call* first = recording.calls.data();
  const bool is_recorded =
      std::less_equal()(first, &call) && std::less()(&call, first + recording.calls.size());
  const size_t number = is_recorded ? &call - first : recording.calls.size();
  const model::Value& value = call.args[argument];
  if (value.get<model::Value::List>() == nullptr) return {{value, {number, argument}}};
  Fields elements;
  for (const model::Value& each : value.list())
    elements.push_back({each, {number, argument, elements.size()}});
  return elements;
}

Numbers integers(const Fields& fields) {
  Numbers numbers;
  for (const Field& field : fields) numbers.push_back(field.integer().value_or(0));
  return numbers;
}

bool is_among(std::string_view name, Names names) { return std::ranges::count(names, name) > 0; }

bool is_engine_choice(std::string_view setting) {
  return is_among(setting, {kAlgorithm, spec::mathType}) || setting.starts_with("workSpace") ||
         setting.starts_with("workspace");
}

bool is_transient(std::string_view setting) {
  return is_among(setting, {spec::seed, spec::exponentialAverageFactor});
}

Node::Node(model::Operation source, const model::Recording& recording,
           const model::Objects& objects)
    : recording_(&recording),
      objects_(&objects),
      source_(std::make_shared<model::Operation>(without_replaced_setters(std::move(source)))) {
  required = {spec::x,     spec::w,     spec::y,      spec::dx,      spec::dw,      spec::dy,
              spec::xDesc, spec::yDesc, spec::dyDesc, spec::srcDesc, spec::destDesc};
  alphas = fields({spec::alpha, spec::alphaDataDiff, spec::alphaParamDiff});
  betas = fields({spec::beta, spec::betaDataDiff, spec::betaParamDiff});
}

bool Node::is_setter() const {
  return is_legacy() && source_->call->function->subject_is(api::Role::kSets);
}

bool Node::takes(Names parameters) const {
  return is_legacy() && std::ranges::any_of(parameters, [&](std::string_view name) {
           return source_->call->function->index_of(name).has_value();
         });
}

const model::Value& Node::argument(std::string_view parameter) const {
  return is_legacy() ? source_->call->arg(parameter) : model::Value::null();
}

Fields Node::fields(Names names) const {
  Fields found;
  for (const std::string_view name : names) {
    const model::Setting* given = nullptr;
    for (const model::Setting& each : source_->settings) {
      if (each.parameter == name && (given == nullptr || owner_of(each) == owner_of(*given)))
        given = &each;
    }
    if (given == nullptr) continue;
    for (Field& each : elements_at(*recording_, *given->call, given->argument))
      found.emplace_back(std::move(each)).label = given->name;
  }
  return found;
}

Field Node::field(Names names) const {
  const Fields all = fields(names);
  return all.empty() ? Field() : all.front();
}

Tensors Node::tensors(Names names) const {
  Tensors found;
  for (const Tensor& each : source_->tensors) {
    if (is_among(each.parameter, names)) found.push_back(&each);
  }
  return found;
}

const Tensor* Node::tensor(Names names) const {
  const Tensors all = tensors(names);
  return all.empty() ? nullptr : all.front();
}

bool Node::writes(const Tensor& which) const {
  const api::Enumerator* attribute =
      api::enumeration(api::EnumId::cudnnBackendAttributeName_t).find(which.parameter);
  return attribute != nullptr && (attribute->traits & api::Enumerator::kWrites) != 0 &&
         std::ranges::count(unwritten_, &which) == 0;
}

void Node::add_range(Names names, double least, std::optional<double> most) {
  for (const model::Setting& given : source_->settings) {
    if (is_among(given.parameter, names) && (!is_legacy() || given.call == source_->call))
      ranges.push_back({&given, least, most});
  }
}

void Node::add_data(Names names) {
  for (const Tensor* each : tensors(names)) data.insert(std::ranges::upper_bound(data, each), each);
  required.insert(required.end(), names);
}

void Node::add_agreement(Names first, Names others, bool broadcasts, size_t leading) {
  const Tensor* leader = tensor(first);
  if (leader == nullptr) return;
  for (const Tensor* other : tensors(others))
    agreements.push_back({leader, other, leading, broadcasts});
}

void Node::add_lengths(Names names, const Tensor* along, size_t axis_from_end,
                       Steering::Kind kind) {
  const bool is_known = along != nullptr && along->bytes && along->dims.size() >= axis_from_end;
  const int64_t steps = is_known ? along->dims[along->dims.size() - axis_from_end] : 0;
  for (const Tensor* each : tensors(names)) {
    const bool are_sums = each->parameter.find("_CU_SEQ_LEN_") != std::string_view::npos;
    steering.push_back({each, are_sums ? Steering::kRunningSums : kind, steps});
  }
}

}  // namespace cudnnspy::ops
