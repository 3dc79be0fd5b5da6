#include "tools/transform/changes.hpp"

#include <algorithm>

#include "tools/transform/graph.hpp"
#include "tools/transform/tensors.hpp"

namespace cudnnspy::transform {
namespace {

constexpr const char* kFloat = "CUDNN_DATA_FLOAT";
constexpr const char* kHalf = "CUDNN_DATA_HALF";
constexpr const char* kBfloat16 = "CUDNN_DATA_BFLOAT16";
constexpr const char* kDouble = "CUDNN_DATA_DOUBLE";

Recording with_all(Recording recording, const Fields& fields, const Value& value) {
  for (const Field& field : fields) put(recording, field.place, value);
  return recording;
}

// That role's fields in every operation of the recording.
Fields fields_for(const Recording& recording,
                  const std::function<Fields(const ops::Operation&)>& role) {
  Fields all;
  for (const ops::Operation& operation : ops::decode_all(recording).operations) {
    std::ranges::copy_if(role(operation), std::back_inserter(all), std::not_fn(&Value::is_null));
  }
  return all;
}

Fields fields_for(const Recording& recording, auto ops::Node::*role) {
  return fields_for(recording, [&](const ops::Operation& each) { return Fields{*each.*role}; });
}

// One for each of the values but that of the last field.
Changes alternatives(const Recording& recording, const Fields& fields, const char* what,
                     std::initializer_list<const char*> values) {
  Changes changes;
  for (const char* to : values) {
    if (!fields.empty() && !fields.back().is_null() && fields.back().text() != to)
      changes.push_back({what, to, with_all(recording, fields, to)});
  }
  return changes;
}

Changes set_numbers(const Recording& recording, Fields fields, const char* what, double number) {
  std::erase_if(fields,
                [&](const Value& field) { return field.real().value_or(number) == number; });
  if (fields.empty()) return {};
  return {{what, std::to_string(static_cast<int>(number)), with_all(recording, fields, number)}};
}

// A backward pass must use the algorithm of the forward one that left it a reserve space.
Fields algorithm_fields(const Recording& recording) {
  const ops::Problem last = ops::decode_last(recording);
  const ops::Operation& subject = last.operations.front();
  return fields_for(recording, [&](const ops::Operation& each) {
    const model::Call* call = each->source().call;
    const bool follows =
        call == subject->source().call || (each.index() == subject.index() && call != nullptr &&
                                           call->function->has(api::Function::kLeavesTraces));
    return follows ? Fields{each->algorithm} : Fields();
  });
}

Recording with_data_type(const Recording& recording, const std::string& from, const char* to) {
  Recording changed = with_all(recording, fields_for(recording, &ops::Node::compute_type), kFloat);
  const ops::Problem all = ops::decode_all(recording);
  std::set<std::string> statistics;
  for (const ops::Norm* norm : all.all<ops::Norm>()) {
    for (const model::Tensor& tensor : norm->source().tensors) {
      if (norm->is_parameter(tensor)) statistics.insert(tensor.descriptor);
    }
  }
  const Tensors tensors = tensors_in(recording);
  Fields types = fields_named(recording, spec::dataType);
  std::ranges::move(fields_named(recording, "CUDNN_ATTR_TENSOR_DATA_TYPE"),
                    std::back_inserter(types));
  for (const Field& type : types) {
    if (type.text() != from) continue;
    const std::string& name = subject_of(recording.calls[type.place.call]);
    const auto tensor = tensors.find(name);
    const bool is_data =
        tensor == tensors.end() ||
        (!tensor->second.is_virtual && !tensor->second.by_value && !statistics.contains(name));
    if (is_data || from != kFloat)
      put(changed, type.place, is_data || from != kDouble ? to : kFloat);
  }
  // A graph's alpha and beta are doubles only where its data is.
  for (const ops::Convolution* convolution : all.all<ops::Convolution>()) {
    for (const Fields& scales : {convolution->alphas, convolution->betas}) {
      if (convolution->is_legacy() || scales.empty()) continue;
      changed.calls[scales.front().place.call].args[api::kAttributeTypeAt] = spec::CUDNN_TYPE_FLOAT;
    }
  }
  fit_buffers(changed, recording);
  return changed;
}

// Nothing if the elements would all stay where they are.
std::optional<Recording> repacked(
    const Recording& recording,
    const std::function<Order(const Numbers&, const Numbers&)>& order_for) {
  Recording changed = recording;
  bool moved = false;
  for (const auto& [name, tensor] : tensors_in(recording)) {
    const std::string& format = tensor.format.text();
    if (tensor.strides.empty() && format != "CUDNN_TENSOR_NCHW" && format != "CUDNN_TENSOR_NHWC")
      continue;
    const Numbers dims = integers(tensor.dims);
    const Numbers strides =
        ops::strides_of({.dims = dims, .strides = integers(tensor.strides), .layout = format});
    if (strides.empty()) continue;
    const Order order = order_for(dims, strides);
    const auto packed = ops::packed_strides(dims, order);
    if (!packed) return {};
    for (size_t axis = 0; axis < dims.size(); ++axis)
      moved |= dims[axis] > 1 && (*packed)[axis] != strides[axis];
    if (format.empty()) {
      put_integers(changed, tensor.strides, *packed);
    } else if (order == ops::contiguous_order(dims.size())) {
      put(changed, tensor.format.place, "CUDNN_TENSOR_NCHW");
    } else if (order == ops::channels_last_order(dims.size())) {
      put(changed, tensor.format.place, "CUDNN_TENSOR_NHWC");
    }
  }
  if (!moved) return {};
  for (model::Buffer& buffer : changed.buffers) buffer.data.reset();
  fit_buffers(changed, recording);
  return changed;
}

// Where each matrix states its type, and float accumulation would serve the new one too.
Changes other_blas_data_types(const Recording& recording) {
  const ops::Problem last = ops::decode_last(recording);
  const auto* product = last.first<ops::Matmul>();
  if (product == nullptr || !product->blas || product->blas->scale_type != kFloat ||
      !product->unusual.empty())
    return {};
  Fields types;
  for (const model::Matrix& matrix : product->blas->matrices)
    types.insert(types.begin(), product->field_of(matrix.type));
  if (std::ranges::any_of(types, &Value::is_null)) return {};
  Changes changes = alternatives(recording, types, change::kDataType,
                                 {spec::CUDA_R_32F, spec::CUDA_R_16F, spec::CUDA_R_16BF});
  for (Change& each : changes) {
    // cuBLASLt's algorithm is for one set of types.
    Call& call = each.recording.calls.back();
    const auto algorithm = call.function->index_of(ops::kAlgorithm);
    if (algorithm && call.function->library == api::LibraryId::cublasLt) call.args[*algorithm] = {};
    fit_buffers(each.recording, recording);
  }
  return changes;
}

bool works_on_images(const Recording& recording) {
  return std::ranges::any_of(ops::decode_all(recording).operations, [](const ops::Operation& each) {
    return each.as<ops::Convolution>() || each.as<ops::Pooling>() || each.as<ops::Norm>();
  });
}

Changes without_earlier_launches(const Recording& recording) {
  Changes changes;
  for (size_t number = 0; number + 1 < recording.calls.size(); ++number) {
    const api::Function& function = *recording.calls[number].function;
    // Without the call that produces a buffer, the same status could have another cause.
    if (!function.has(api::Function::kLaunches) || function.has(api::Function::kLeavesTraces))
      continue;
    Recording changed = recording;
    changed.calls.erase(changed.calls.begin() + static_cast<ptrdiff_t>(number));
    drop_unused(changed);
    changes.push_back({"no earlier", function.name, std::move(changed)});
  }
  return changes;
}

}  // namespace

bool ends_in_blas(const Recording& recording) {
  return api::is_blas(recording.calls.back().function->library);
}

std::string data_type_of(const Recording& recording) {
  const Tensors tensors = tensors_in(recording);
  for (const Call& call : recording.calls) {
    const auto tensor = tensors.find(subject_of(call));
    if (tensor == tensors.end() || tensor->second.is_virtual || tensor->second.by_value) continue;
    const std::string& type = tensor->second.data_type.text();
    if (ops::is_among(type, {kFloat, kHalf, kBfloat16, kDouble})) return type;
  }
  return {};
}

std::string algorithm_of(const Recording& recording) {
  return ops::decode_last(recording).operations.front()->algorithm.text();
}

Changes every_algorithm(const Recording& recording) {
  const Fields fields = algorithm_fields(recording);
  if (fields.empty()) return {};
  Changes changes;
  std::set<int32_t> seen;
  const Place& place = fields.back().place;
  for (const api::Enumerator& member :
       api::kEnums[recording.calls[place.call].type_of(place.argument).index].members) {
    const std::string_view name = member.name;
    if (name.ends_with("_COUNT") || ops::Norm::is_per_activation(name) ||
        !seen.insert(member.value).second)
      continue;
    changes.push_back({change::kAlgorithm, member.name, with_all(recording, fields, member.name)});
  }
  return changes;
}

Changes other_layouts(const Recording& recording) {
  Changes changes;
  const auto add = [&](const char* name, Order (*order)(size_t)) {
    auto changed = repacked(
        recording, [&](const Numbers& dims, const Numbers&) { return order(dims.size()); });
    if (changed) changes.push_back({change::kLayout, name, std::move(*changed)});
  };
  add(kContiguous, ops::contiguous_order);
  if (works_on_images(recording)) add(kChannelsLast, ops::channels_last_order);
  return changes;
}

Changes other_data_types(const Recording& recording) {
  if (ends_in_blas(recording)) return other_blas_data_types(recording);
  const std::string from = data_type_of(recording);
  Changes changes;
  for (const char* to : {kFloat, kHalf, kBfloat16}) {
    if (!from.empty() && from != to)
      changes.push_back({change::kDataType, to, with_data_type(recording, from, to)});
  }
  return changes;
}

Changes other_accumulation_types(const Recording& recording) {
  if (ends_in_blas(recording)) return {};
  const std::string data = data_type_of(recording);
  Changes changes = alternatives(recording, fields_for(recording, &ops::Node::compute_type),
                                 change::kAccumulation, {kFloat, kHalf, kDouble});
  std::erase_if(changes, [&](const Change& each) {
    return each.to != data && (each.to != kFloat || data == kDouble);
  });
  return changes;
}

Changes other_math_modes(const Recording& recording) {
  const ops::Problem last = ops::decode_last(recording);
  // Only where the handle's mode was set. Otherwise it is the default already.
  if (ends_in_blas(recording)) {
    return alternatives(recording, {last.operations.front()->math_type}, change::kMathMode,
                        {spec::CUBLAS_DEFAULT_MATH, spec::CUBLAS_PEDANTIC_MATH});
  }
  Recording stated = recording;
  if (const auto* convolution = last.first<ops::Convolution>())
    convolution->state_math_type(stated.calls);
  return alternatives(stated, fields_for(stated, &ops::Node::math_type), change::kMathMode,
                      {"CUDNN_DEFAULT_MATH", "CUDNN_FMA_MATH", "CUDNN_TENSOR_OP_MATH",
                       "CUDNN_TENSOR_OP_MATH_ALLOW_CONVERSION"});
}

Changes zero_beta(const Recording& recording) {
  return set_numbers(recording, fields_for(recording, &ops::Node::betas), change::kBeta, 0);
}

Changes aligned_buffers(const Recording& recording) {
  Recording changed = recording;
  bool moved = false;
  for (model::Buffer& buffer : changed.buffers) {
    if (buffer.memory != model::MemoryKind::kHost && !buffer.overlaps)
      moved |= std::exchange(buffer.address_mod_256, 0) != 0;
  }
  if (!moved) return {};
  return {{change::kAlignment, "256 bytes", std::move(changed)}};
}

Changes without_data(const Recording& recording) {
  Recording changed = recording;
  bool had_data = false;
  for (model::Buffer& buffer : changed.buffers)
    had_data |= std::exchange(buffer.data, {}).has_value();
  if (!had_data) return {};
  return {{"inputs", "made up", std::move(changed)}};
}

Changes simplifications(const Recording& recording) {
  Changes all;
  const auto add = [&](Changes some) { std::ranges::move(some, std::back_inserter(all)); };
  add(without_earlier_launches(recording));
  for (auto& [operation, smaller] : without_one_operation(recording))
    all.push_back({change::kWithoutOperation, operation, std::move(smaller)});
  add(without_data(recording));
  add(zero_beta(recording));
  add(set_numbers(recording, fields_for(recording, &ops::Node::alphas), "alpha", 1));
  add(set_numbers(recording, fields_for(recording, &ops::Node::dropout_rate), "dropout", 0));
  add(aligned_buffers(recording));
  if (auto packed = repacked(recording, ops::order_of))
    all.push_back({"strides", "packed", std::move(*packed)});
  for (Change& mode : other_math_modes(recording)) {
    if (mode.to.ends_with("_DEFAULT_MATH")) all.push_back(std::move(mode));
  }
  return all;
}

}  // namespace cudnnspy::transform
