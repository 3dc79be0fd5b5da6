#include <strings.h>

#include "core/model/arrays.hpp"
#include "tools/import/draft.hpp"

namespace cudnnspy::importer {
namespace {

using api::ObjectId;
using api::Parameter;

constexpr uint64_t kMostRepeats = 1 << 17;

// Arguments that no release prints, and that have no better stand-in than zero or null.
constexpr std::pair<std::string_view, std::string_view> kNeverLogged[] = {
    {"cudnnGetBatchNormalizationBackwardExWorkspaceSize", "activationDesc"},
    {"cudnnGetRNNDataDescriptor", "arrayLengthRequested"},
    {"cudnnRNNForwardInferenceEx", "cAttn"},
    {"cudnnRNNForwardInferenceEx", "iDesc"},
    {"cudnnRNNForwardTrainingEx", "cAttn"},
    {"cudnnRNNForwardTrainingEx", "iDesc"},
    {"cudnnSetTensorTransformDescriptor", "destFormat"},
};

std::string_view value_of(const Field* field) {
  return field != nullptr ? field->value : std::string_view();
}

bool fits(const Parameter& parameter, const Field& field, bool same_name) {
  const bool on_host = field.type == kOnHost;
  const bool is_scalar = !field.is_group && !field.is_pointer() && !field.value.starts_with('[');
  const bool is_typed_scalar = field.type.starts_with("CUDNN_DATA_");
  if (parameter.type.element == Element::kObject && parameter.role != Role::kOutput) {
    return field.type == api::kObjectTypes[parameter.type.index].name || (same_name && on_host);
  }
  switch (parameter.role) {
    case Role::kBuffer: return same_name ? field.is_pointer() : field.type == kOnDevice;
    case Role::kScale:
    case Role::kElement: return same_name ? !field.is_group : is_typed_scalar;
    case Role::kArray:
      return field.value.starts_with('[') || on_host || (same_name && field.is_null());
    case Role::kValue:
      if (same_name || !is_scalar) return is_scalar;
      return parameter.type.element == Element::kEnum
                 ? field.type == api::kEnums[parameter.type.index].name
                 : !is_typed_scalar && !field.type.starts_with("cud");
    default: return same_name;
  }
}

const Function* creator_of(api::Type type) {
  return first_if(api::kFunctions, [&](const Function& function) {
    return function.parameters.size() == 1 && function.subject_is(Role::kCreates) &&
           function.parameters.front().type.is(ObjectId{type.index});
  });
}

class CallMaker {
 public:
  CallMaker(Draft& draft, const Record& record) : draft_(draft), record_(record) {}

  void append(const Function& function, const Field& arguments, const Value& subject) {
    const std::vector<const Field*> fields = match(function, arguments);
    model::Call call{&function, Value::List(fields.size())};
    // Arrays come last, as their lengths are other arguments; and labels, after their lengths.
    for (size_t i = 0; i < fields.size(); ++i) {
      if (function.parameters[i].role == Role::kArray) continue;
      call.args[i] = i == function.subject && !subject.is_null()
                         ? subject
                         : argument(function, function.parameters[i], fields[i]);
    }
    for (size_t i = fields.size(); i-- > 0;) {
      if (function.parameters[i].role == Role::kArray) call.args[i] = array(call, i, fields[i]);
    }
    draft_.add(function.id, std::move(call.args));
  }

 private:
  Value argument(const Function& function, const Parameter& parameter, const Field* field) {
    const std::string name = parameter.name;
    const std::pair<std::string_view, std::string_view> which{function.name, name};
    if (field == nullptr && std::ranges::count(kNeverLogged, which) > 0) {
      draft_.note("cuDNN does not log " + name + ", so it is zero here.");
      return parameter.role == Role::kValue ? *value_in("0", parameter.type, draft_.version())
                                            : Value();
    }
    const bool is_null = field != nullptr && field->is_null();
    switch (parameter.role) {
      case Role::kCreates: return draft_.new_name(api::kObjectTypes[parameter.type.index].noun);
      case Role::kOutput:
      case Role::kScratch: return is_null && field->is_pointer() ? Value() : model::kOutput;
      case Role::kBuffer: return is_null ? Value() : buffer(name, field);
      case Role::kScale:
      case Role::kElement: return is_null ? Value() : scale(name, field);
      case Role::kAddress:
        if (field != nullptr && !is_null) throw Lacks("what " + name + " points to");
        return {};
      case Role::kValue: return value(parameter, field);
      default: return object(function, parameter, field);
    }
  }

  Value value(const Parameter& parameter, const Field* field) {
    const std::string name = parameter.name;
    const auto found = value_in(value_of(field), parameter.type, draft_.version());
    if (!found) throw Lacks(name);
    if (name == "epsilon" && record_.release < 8000) {
      draft_.note("cuDNN 7 logs epsilon to six decimal places.");
    }
    return *found;
  }

  Value buffer(const std::string& name, const Field* field) {
    const auto address = address_in(value_of(field));
    if (address == 0) return {};
    if (!address && (field == nullptr || !field->value.empty())) {
      draft_.note("The text has no address for " + name + ", so it is aligned and stands alone.");
    }
    return draft_.buffer(name, address);
  }

  Value scale(const std::string& name, const Field* field) {
    if (auto number = real_in(value_of(field))) return *number;
    const bool one = name.starts_with("alpha");
    draft_.note("The text has no " + name + ", so it is " + (one ? "1." : "0."));
    return one ? 1.0 : 0.0;
  }

  Value object(const Function& function, const Parameter& parameter, const Field* field) {
    const api::Type type = parameter.type;
    if (type.is(ObjectId::cudnnHandle_t)) return draft_.handle(field);
    if (function.id == api::Fn::cudnnLRNCrossChannelBackward && field == nullptr &&
        parameter.name == std::string_view("yDesc")) {
      draft_.note("cuDNN does not log yDesc, so it is like dyDesc here.");
      field = record_.arguments.member("dyDesc");
    }
    const bool is_read = parameter.role == Role::kReads || parameter.role == Role::kArray;
    if (field == nullptr && is_read) throw Lacks(parameter.name);
    if (field != nullptr && type.is(ObjectId::cudaStream_t)) return draft_.stream(field->value);
    if (field != nullptr && field->is_null()) return {};

    const Function* creator = creator_of(type);
    if (creator == nullptr) throw Lacks(std::string("how ") + parameter.name + " was made");
    Value name = draft_.new_name(api::kObjectTypes[type.index].noun);
    draft_.add(creator->id, {name});
    if (is_read) {
      append_setters(draft_, record_, *field, name);
    } else if (parameter.role == Role::kSets && function.slot != 0) {
      draft_.note(std::string("The log does not show what ") + parameter.name +
                  " held before, so it is a new descriptor here.");
    }
    return name;
  }

  Value array(const model::Call& call, size_t index, const Field* field) {
    const Parameter& parameter = call.function->parameters[index];
    const std::string name = parameter.name;
    if (field != nullptr && field->is_null()) return {};
    const auto stated = model::stated_length(call, parameter.length);
    if (parameter.length.kind == api::Length::kSum) return labels(call, parameter);
    if (parameter.type.element == Element::kObject) {
      if (stated > kMostRepeats) throw Lacks("a likely length for " + name);
      draft_.note("cuDNN logs the first time step's descriptor, so every step is like it here.");
      return Value::List(stated.value_or(0), object(*call.function, parameter, field));
    }
    auto list = list_in(value_of(field), parameter.type, draft_.version());
    if (!list) throw Lacks(name);
    if (stated && list->size() > *stated) list->resize(*stated);
    if (list->size() < stated.value_or(dimension(call, parameter.length)))
      list->emplace_back(model::kCutShort);
    return std::move(*list);
  }

  // 0 unless the length is a dimension of a tensor that the call has been given.
  uint64_t dimension(const model::Call& call, api::Length rule) {
    if (rule.kind != api::Length::kDimension) return 0;
    std::vector<model::Call> calls = draft_.calls();
    calls.push_back(call);  // Objects leaves out the last.
    return model::dimension_length(call, rule, model::Objects(calls));
  }

  Value labels(const model::Call& call, const Parameter& parameter) {
    Value::List made_up;
    for (const int64_t length : call.args[parameter.length.parameter].integers()) {
      for (int64_t i = 0; i < length; ++i) {
        if (made_up.size() == kMostRepeats) throw Lacks("likely lengths for its labels");
        made_up.emplace_back(1 + i % 2);
      }
    }
    draft_.note("cuDNN does not log the labels, so they are 1 and 2 in turn.");
    return made_up;
  }

  Draft& draft_;
  const Record& record_;
};

}  // namespace

std::vector<const Field*> match(const Function& function, const Field& arguments) {
  const auto& fields = arguments.members;
  std::vector<const Field*> matched(function.parameters.size());
  std::vector<bool> taken(fields.size());
  const auto take = [&](size_t place, size_t first, size_t end, bool by_name) {
    const Parameter& parameter = function.parameters[place];
    for (size_t i = first; i < end && matched[place] == nullptr; ++i) {
      const bool is_named = strcasecmp(fields[i].name.c_str(), parameter.name) == 0;
      if (taken[i] || (by_name && !is_named) || !fits(parameter, fields[i], by_name)) continue;
      matched[place] = &fields[i];
      taken[i] = true;
    }
  };
  for (size_t place = 0; place < matched.size(); ++place) take(place, 0, fields.size(), true);
  // The rest are in the header's order, so each lies between its neighbours.
  size_t first = 0;
  for (size_t place = 0; place < matched.size(); ++place) {
    const auto next = std::find_if(matched.begin() + static_cast<ptrdiff_t>(place), matched.end(),
                                   [](const Field* field) { return field != nullptr; });
    take(place, first, next != matched.end() ? *next - fields.data() : fields.size(), false);
    if (matched[place] != nullptr) first = matched[place] - fields.data() + 1;
  }
  return matched;
}

void append_legacy_call(Draft& draft, const Function& function, const Record& record,
                        const Field& arguments, const Value& subject) {
  CallMaker(draft, record).append(function, arguments, subject);
}

}  // namespace cudnnspy::importer
