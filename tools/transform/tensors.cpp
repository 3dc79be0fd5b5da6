#include "tools/transform/tensors.hpp"

#include <algorithm>

#include "core/model/tensor_parameters.hpp"

namespace cudnnspy::transform {
namespace {

using api::ObjectId;

TensorFields backend_tensor(const Recording& recording, const std::string& name) {
  const auto is_set = [&](std::string_view attribute) {
    const Field flag = field_of(recording, name, attribute);
    return flag.get<bool>() != nullptr && *flag.get<bool>();
  };
  return {.dims = fields_of(recording, name, "CUDNN_ATTR_TENSOR_DIMENSIONS"),
          .strides = fields_of(recording, name, "CUDNN_ATTR_TENSOR_STRIDES"),
          .data_type = field_of(recording, name, "CUDNN_ATTR_TENSOR_DATA_TYPE"),
          .is_virtual = is_set("CUDNN_ATTR_TENSOR_IS_VIRTUAL"),
          .by_value = is_set("CUDNN_ATTR_TENSOR_IS_BY_VALUE")};
}

TensorFields legacy_tensor(const Recording& recording, const Call& setter) {
  TensorFields tensor{.is_sequence = setter.type_of(0).is(ObjectId::cudnnRNNDataDescriptor_t)};
  for (const std::string_view name : model::kDimensionParameters)
    std::ranges::move(fields_in(recording, setter, name), std::back_inserter(tensor.dims));
  for (const std::string_view name : model::kStrideParameters)
    std::ranges::move(fields_in(recording, setter, name), std::back_inserter(tensor.strides));
  for (const Field& type : fields_in(recording, setter, spec::dataType)) tensor.data_type = type;
  for (const Field& format : fields_in(recording, setter, spec::format)) tensor.format = format;
  return tensor;
}

bool sets_legacy_tensor(const Call& call) {
  if (!call.function->subject_is(api::Role::kSets)) return false;
  const api::Type type = call.type_of(call.function->subject);
  return type.is(ObjectId::cudnnTensorDescriptor_t) || type.is(ObjectId::cudnnFilterDescriptor_t) ||
         type.is(ObjectId::cudnnRNNDataDescriptor_t) ||
         type.is(ObjectId::cudnnSpatialTransformerDescriptor_t);
}

}  // namespace

Tensors tensors_in(const Recording& recording) {
  Tensors tensors;
  for (const Call& call : recording.calls) {
    if (sets_legacy_tensor(call)) {
      tensors[subject_of(call)] = legacy_tensor(recording, call);
    } else if (call.arg("descriptorType").text() == "CUDNN_BACKEND_TENSOR_DESCRIPTOR") {
      tensors[subject_of(call)] = backend_tensor(recording, subject_of(call));
    }
  }
  const auto is_integer = [](const Value& size) { return size.integer().has_value(); };
  std::erase_if(tensors, [&](const auto& named) {
    const TensorFields& tensor = named.second;
    return tensor.dims.empty() || !std::ranges::all_of(tensor.dims, is_integer) ||
           !std::ranges::all_of(tensor.strides, is_integer) ||
           (!tensor.strides.empty() && tensor.strides.size() != tensor.dims.size());
  });
  return tensors;
}

void put_integers(Recording& recording, const Fields& fields, const Numbers& numbers) {
  for (size_t i = 0; i < fields.size(); ++i) put(recording, fields[i].place, numbers[i]);
}

}  // namespace cudnnspy::transform
