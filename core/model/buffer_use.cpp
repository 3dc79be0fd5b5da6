#include "core/model/buffer_use.hpp"

#include <algorithm>

#include "core/api/data_type.hpp"
#include "core/model/buffer_size.hpp"
#include "core/model/product.hpp"
#include "core/model/tensor.hpp"

namespace cudnnspy::model {
namespace {

using api::Use;

// With a beta other than 0, a call adds to what its outputs held.
bool accumulates(const Call& call) {
  if (call.arg("attributeName").text().ends_with("_BETA"))
    return call.args.back().first().real() != 0.0;
  for (size_t i = 0; i < call.args.size(); ++i) {
    const api::Parameter& parameter = call.function->parameters[i];
    if (parameter.role == api::Role::kScale && parameter.name[0] == 'b' &&
        call.args[i].real() != 0.0)
      return true;
  }
  return false;
}

BufferUse parameter_use(const Call& call, size_t index, const Objects& objects) {
  const api::Parameter& parameter = call.function->parameters[index];
  BufferUse use{call.args[index].text(), parameter.name, parameter.use};
  if (use.use == Use::kOut && accumulates(call)) use.use = Use::kChanges;
  if (const auto tensor = tensor_of(objects.find(call.arg(parameter.extent)), objects)) {
    use.dims = tensor->dims;
    use.strides = tensor->strides;
  }
  if (use.use == Use::kLengths || use.use == Use::kIndices) use.data_type = "CUDNN_DATA_INT32";
  BufferSize size = buffer_size(call, parameter, objects);
  use.size = size.bytes;
  if (use.data_type.empty()) use.data_type = std::move(size.data_type);
  return use;
}

// Composite attention graphs take their sequence lengths as plain inputs, of this shape.
bool looks_like_lengths(const Tensor& tensor) {
  return tensor.data_type == "CUDNN_DATA_INT32" && !tensor.dims.empty() &&
         tensor.bytes == checked_product(tensor.dims.front(), 4);
}

// The offsets stand in for the batch's stride, which PyTorch sets to INT_MAX.
std::optional<uint64_t> most_ragged_bytes(const Tensor& tensor) {
  const api::DataType* type = api::find_data_type(tensor.data_type);
  if (!tensor.bytes || type == nullptr || tensor.strides.size() < 2) return tensor.bytes;
  uint64_t sequence = 0;
  for (size_t i = 1; i < tensor.dims.size(); ++i) {
    sequence =
        std::max(sequence, checked_product(tensor.dims[i], tensor.strides[i]).value_or(UINT64_MAX));
  }
  const auto packed =
      checked_product(checked_product(sequence, tensor.dims.front()), type->bytes());
  return std::min(*tensor.bytes, packed.value_or(UINT64_MAX));
}

uint64_t offset_unit(const Object& ragged, const Tensor& tensor) {
  const api::DataType* type = api::find_data_type(tensor.data_type);
  const Value& multiplier = ragged.attribute("CUDNN_ATTR_TENSOR_RAGGED_OFFSET_MULTIPLIER").first();
  return checked_product(multiplier.unsigned_integer().value_or(1),
                         type != nullptr ? type->bytes() : 0)
      .value_or(0);
}

void add_pack_uses(const Call& call, const Objects& objects, std::vector<BufferUse>& uses) {
  const Object* pack = objects.find(call.arg("variantPack"));
  if (pack == nullptr) return;
  const std::vector<const Object*> reachable = objects.reachable_from(call);
  std::map<const Object*, Use> roles;
  for (const Object* object : reachable) {
    if (!object->kind.starts_with("CUDNN_BACKEND_OPERATION_") && !tensor_of(object, objects))
      continue;
    const bool adds = std::any_of(object->setters.begin(), object->setters.end(),
                                  [](const Call* setter) { return accumulates(*setter); });
    for (const Call* setter : object->setters) {
      const Object* tensor = objects.find(setter->args.back().first());
      if (tensor == nullptr) continue;
      if (setter->sets_attribute(api::Enumerator::kSteers)) roles[tensor] = Use::kLengths;
      if (setter->sets_attribute(api::Enumerator::kWrites))
        roles[tensor] = adds ? Use::kChanges : Use::kOut;
    }
  }
  std::map<int64_t, BufferUse> by_uid;
  for (const Object* object : reachable) {
    const auto tensor = tensor_of(object, objects);
    if (!tensor || !tensor->uid) continue;
    BufferUse& use = by_uid[*tensor->uid];
    use.data_type = tensor->data_type;
    use.by_value = tensor->by_value;
    const Value& offsets = object->attribute("CUDNN_ATTR_TENSOR_RAGGED_OFFSET_DESC");
    use.ragged = !offsets.is_null();
    if (const auto described = tensor_of(objects.find(offsets.first()), objects)) {
      use.offsets = buffer_in_pack(*pack, *described);
      use.offset_unit = offset_unit(*object, *tensor);
    }
    use.size = std::max(use.size, use.ragged ? most_ragged_bytes(*tensor) : tensor->bytes);
    use.dims = tensor->dims;
    use.strides = tensor->strides;
    if (looks_like_lengths(*tensor)) use.use = Use::kLengths;
    if (const auto role = roles.find(object); role != roles.end()) use.use = role->second;
  }
  const auto uids = pack->attribute("CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS").integers();
  const auto& pointers = pack->attribute("CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS").list();
  for (size_t i = 0; i < std::min(uids.size(), pointers.size()); ++i) {
    BufferUse use = by_uid[uids[i]];
    use.buffer = pointers[i].text();
    use.uid = uids[i];
    use.label = "uid " + std::to_string(uids[i]);
    uses.push_back(std::move(use));
  }
  uses.push_back({pack->attribute("CUDNN_ATTR_VARIANT_PACK_WORKSPACE").first().text(), "workspace",
                  Use::kWorkspace});
}

}  // namespace

std::string buffer_in_pack(const Object& pack, const Tensor& tensor) {
  const auto uids = pack.attribute("CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS").integers();
  const auto& pointers = pack.attribute("CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS").list();
  const size_t at = std::ranges::find(uids, tensor.uid) - uids.begin();
  return at < std::min(uids.size(), pointers.size()) ? pointers[at].text() : "";
}

std::vector<BufferUse> buffer_uses(const Call& call, const Objects& objects) {
  std::vector<BufferUse> uses;
  for (size_t i = 0; i < call.args.size(); ++i) {
    if (call.function->parameters[i].role == api::Role::kBuffer) {
      uses.push_back(parameter_use(call, i, objects));
    }
  }
  if (const auto product = product_of(call, objects)) describe_uses(call, *product, uses);
  add_pack_uses(call, objects, uses);
  std::erase_if(uses, [](const BufferUse& use) { return use.buffer.empty(); });
  return uses;
}

std::string typing_data_type(const Call& call, const api::Parameter& parameter,
                             const Objects& objects) {
  if (const auto product = product_of(call, objects)) {
    if (api::find_data_type(product->scale_type) != nullptr) return product->scale_type;
  }
  const std::string type = data_type_named(call.args[parameter.typed_by], objects);
  const bool usable = parameter.role == api::Role::kScale ? type == "CUDNN_DATA_DOUBLE"
                                                          : api::find_data_type(type) != nullptr;
  return usable ? type : "CUDNN_DATA_FLOAT";
}

}  // namespace cudnnspy::model
