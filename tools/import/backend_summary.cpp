// Makes a backend descriptor out of the summary that the log prints of it.

#include "core/model/descriptor_calls.hpp"
#include "tools/import/backend.hpp"

namespace cudnnspy::importer {
namespace {

constexpr const char* kInt64 = spec::CUDNN_TYPE_INT64;

// Most members are named like their attributes, and show their types. These do not.
struct Alias {
  std::string_view kind;
  std::string_view member;
  std::string_view attribute;
  const char* type = nullptr;
};

constexpr Alias kAliases[] = {
    {"TENSOR", "type", "DATA_TYPE"},
    {"TENSOR", "dimA", "DIMENSIONS"},
    {"TENSOR", "strideA", "STRIDES"},
    {"TENSOR", "vectCount", "VECTOR_COUNT"},
    {"TENSOR", "vectDim", "VECTORIZED_DIMENSION"},
    {"TENSOR", "uid", "UNIQUE_ID"},
    {"TENSOR", "alignmentInBytes", "BYTE_ALIGNMENT"},
    {"TENSOR", "isByVal", "IS_BY_VALUE"},
    {"CONVOLUTION", "computeType", "COMP_TYPE"},
    {"CONVOLUTION", "mode", "CONV_MODE"},
    {"CONVOLUTION", "nbDims", "SPATIAL_DIMS"},
    {"CONVOLUTION", "lowerPadA", "PRE_PADDINGS"},
    {"CONVOLUTION", "upperPadA", "POST_PADDINGS"},
    {"CONVOLUTION", "strideA", "FILTER_STRIDES"},
    {"CONVOLUTION", "dilationA", "DILATIONS"},
    {"POINTWISE", "nanOpt", "NAN_PROPAGATION"},
    {"MATMUL", "mathPrec", "COMP_TYPE"},
    {"REDUCTION", "mathPrec", "COMP_TYPE"},
    {"REDUCTION", "reduceOp", "OPERATOR"},
    {"RESAMPLE", "mode", "MODE", spec::CUDNN_TYPE_RESAMPLE_MODE},
    {"RESAMPLE", "nanOpt", "NAN_PROPAGATION"},
    {"RESAMPLE", "paddingMode", "PADDING_MODE", spec::CUDNN_TYPE_PADDING_MODE},
    {"RESAMPLE", "nbSpatialDims", "SPATIAL_DIMS"},
    {"RESAMPLE", "windowDimA", "WINDOW_DIMS", spec::CUDNN_TYPE_FRACTION},
    {"RESAMPLE", "prePaddingA", "PRE_PADDINGS", spec::CUDNN_TYPE_FRACTION},
    {"RESAMPLE", "postPaddingA", "POST_PADDINGS", spec::CUDNN_TYPE_FRACTION},
    {"RESAMPLE", "strideA", "STRIDES", spec::CUDNN_TYPE_FRACTION},
    {"RNG", "distribution", "DISTRIBUTION", spec::CUDNN_TYPE_RNG_DISTRIBUTION},
    {"RNG", "bernoulliProbability", "BERNOULLI_DIST_PROBABILITY"},
    {"OPERATIONPOINTWISE", "pwDesc", "PW_DESCRIPTOR"},
    {"OPERATIONMATMUL", "matmulDesc", "DESC"},
    {"OPERATIONREDUCTION", "reduceDesc", "DESC"},
    {"OPERATIONRESAMPLEFWD", "resampleDesc", "DESC"},
    {"OPERATIONRESAMPLEBWD", "resampleDesc", "DESC"},
    {"OPERATIONRNG", "rngDesc", "DESC"},
    {"OPERATIONRESHAPE", "inputDesc", "XDESC"},
    {"OPERATIONRESHAPE", "outputDesc", "YDESC"},
    {"OPERATIONNORMFWD", "mode", "MODE", spec::CUDNN_TYPE_NORM_MODE},
    {"OPERATIONNORMFWD", "fmode", "PHASE", spec::CUDNN_TYPE_NORM_FWD_PHASE},
    {"OPERATIONNORMBWD", "mode", "MODE", spec::CUDNN_TYPE_NORM_MODE},
    {"ENGINE", "opGraph", "OPERATION_GRAPH"},
    {"ENGINE", "engine_id", "GLOBAL_INDEX"},
    {"EXECUTIONPLAN", "engcfg", "ENGINE_CONFIG"},
};

// Members that repeat what others say, or that cuDNN works out itself.
constexpr const char* kDerived = "nbDims knobDesc numericalNotes behaviorNotes deviceProp";

// Without the differences between the spellings of kinds, attributes and members.
std::string plain(std::string_view name) {
  std::string text;
  for (const char c : name) {
    if (c != '_') text += c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  }
  constexpr std::pair<std::string_view, std::string_view> kShorter[] = {
      {"CUDNNBACKEND", ""}, {"CUDNNATTR", ""}, {"FORWARD", "FWD"}, {"BACKWARD", "BWD"}};
  for (const auto& [word, shorter] : kShorter) {
    if (contains(text, word)) text.replace(text.find(word), word.size(), shorter);
  }
  for (const std::string_view end : {"DESCRIPTOR", "DESC"}) {
    if (text.ends_with(end)) text.resize(text.size() - end.size());
  }
  return text;
}

const char* attribute_named(const std::string& plain_name) {
  static const auto kAttributes = [] {
    std::map<std::string, const char*> names;
    for (const api::Enumerator& attribute :
         api::enumeration(api::EnumId::cudnnBackendAttributeName_t).members) {
      names.emplace(plain(attribute.name), attribute.name);
    }
    return names;
  }();
  const auto found = kAttributes.find(plain_name);
  return found != kAttributes.end() ? found->second : nullptr;
}

const api::Enum& attribute_types() {
  return api::enumeration(api::EnumId::cudnnBackendAttributeType_t);
}

const char* attribute_type_of(const Field& field) {
  if (field.type == "bool") return spec::CUDNN_TYPE_BOOLEAN;
  if (field.type == "float") return spec::CUDNN_TYPE_FLOAT;
  if (field.type == "double") return spec::CUDNN_TYPE_DOUBLE;
  for (const api::Enumerator& member : attribute_types().members) {
    const api::Type type = api::attribute_type(member.value);
    if (type.element == api::Element::kEnum && field.type == api::kEnums[type.index].name) {
      return member.name;
    }
  }
  return kInt64;
}

bool is_unset(const Field& field) {
  if (field.is_group)
    return field.type == spec::CUDNN_BACKEND_TENSOR_DESCRIPTOR && field["nbDims"] == "-1";
  if (field.name == "strideA" || field.name == "dilationA") {
    return field.value.find_first_of("123456789") == std::string::npos;
  }
  return field.is_null() || is_listed(field.value, "-1 [] false") ||
         (field.name == "raggedOffsetMultiplier" && field.value == "1");
}

void add_member(Descriptor& made, BackendState& state, const Field& field, api::VersionId version) {
  const std::string kind = plain(made.kind);
  const Alias* found = first_if(
      kAliases, [&](const Alias& each) { return each.kind == kind && each.member == field.name; });
  if (is_unset(field) || (found == nullptr && is_listed(field.name, kDerived))) return;
  const Alias alias = found != nullptr ? *found : Alias{.attribute = field.name};
  const char* attribute =
      field.name.empty() ? nullptr : attribute_named(kind + plain(alias.attribute));
  if (attribute != nullptr && field.is_group) {
    return made.add({attribute, model::kDescriptorType, {}, {resolve(state, field, version)}});
  }
  const char* type = alias.type != nullptr ? alias.type : attribute_type_of(field);
  auto values = list_in(field.value.starts_with('[') ? field.value : "[" + field.value + "]",
                        api::attribute_type(attribute_types().find(type)->value), version);
  if (attribute == nullptr || !values) return made.left_out.push_back(field.name);
  made.add({attribute, type, std::move(*values)});
}

// They belong to the config, but are shown inside its engine.
void add_knobs(Descriptor& config, const Field& summary, api::VersionId version) {
  Setting choices{spec::CUDNN_ATTR_ENGINECFG_KNOB_CHOICES, model::kDescriptorType};
  for (const Field& field : summary.at("engine").at("knobDesc").members) {
    const auto type = enum_in(field.name, api::EnumId::cudnnBackendKnobType_t, version);
    const auto value = integer_in(field.value);
    if (value == -1) continue;
    if (!type || !value) {
      config.left_out.push_back(field.name);
      continue;
    }
    choices.children.push_back(std::make_shared<Descriptor>(
        Descriptor{spec::CUDNN_BACKEND_KNOB_CHOICE_DESCRIPTOR,
                   {{spec::CUDNN_ATTR_KNOB_CHOICE_KNOB_TYPE, spec::CUDNN_TYPE_KNOB_TYPE, {*type}},
                    {spec::CUDNN_ATTR_KNOB_CHOICE_KNOB_VALUE, kInt64, {*value}}}}));
  }
  if (!choices.children.empty()) config.add(std::move(choices));
}

void add_pointers(Descriptor& pack, const Field& summary) {
  const auto pointer = [](const Field& field) {
    if (field.is_null()) return Value();
    const auto address = address_in(field.value);
    return address ? Value(*address) : Value(true);
  };
  Value::List uids;
  Value::List pointers;
  for (const Field& field : summary.members) {
    const auto uid = integer_in(after(field.name, "Uid="));
    if (!uid) continue;
    uids.emplace_back(*uid);
    pointers.push_back(pointer(field));
  }
  pack.add({spec::CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, kInt64, uids});
  pack.add({spec::CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, kPointerType, pointers});
  pack.add(
      {spec::CUDNN_ATTR_VARIANT_PACK_WORKSPACE, kPointerType, {pointer(summary.at("Workspace"))}});
}

}  // namespace

Descriptor from_summary(BackendState& state, const Field& summary, api::VersionId version) {
  Descriptor made{.kind = summary.type, .is_from_summary = true};
  if (made.kind == kinds::kPack) {
    add_pointers(made, summary);
  } else if (made.kind == kinds::kGraph) {
    Setting operations{spec::CUDNN_ATTR_OPERATIONGRAPH_OPS, model::kDescriptorType};
    for (const Field& field : summary.members) {
      if (field.is_group) operations.children.push_back(resolve(state, field, version));
    }
    if (!operations.children.empty()) made.add(std::move(operations));
    made.add({spec::CUDNN_ATTR_OPERATIONGRAPH_HANDLE, kHandleType, {true}});
  } else {
    for (const Field& field : summary.members) add_member(made, state, field, version);
  }
  if (made.kind == kinds::kConfig) add_knobs(made, summary, version);
  if (made.kind == kinds::kPlan)
    made.add({spec::CUDNN_ATTR_EXECUTION_PLAN_HANDLE, kHandleType, {true}});
  return made;
}

SharedDescriptor resolve(BackendState& state, const Field& summary, api::VersionId version) {
  if (const SharedDescriptor* known = state.finalized.find(summary.hash())) return *known;
  return std::make_shared<Descriptor>(from_summary(state, summary, version));
}

}  // namespace cudnnspy::importer
