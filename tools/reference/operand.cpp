#include "tools/reference/operand.hpp"

#include <fmt/format.h>

#include <bit>
#include <cstring>

#include "core/model/buffer_use.hpp"
#include "core/model/elements.hpp"
#include "core/model/text.hpp"
#include "tools/reference/expression.hpp"

namespace cudnnspy::reference {
namespace {

using api::DataType;

template <class T>
T load(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

// Calls use(a function from an element's bytes to its value), so that its loop can inline that.
void with_decoder(const DataType& type, auto use) {
  if (type.kind == DataType::kFloat) return use([](const char* at) { return load<float>(at); });
  if (type.kind == DataType::kDouble) return use([](const char* at) { return load<double>(at); });
  if (type.kind != DataType::kHalf && type.kind != DataType::kBfloat16)
    return use([&](const char* at) { return model::decode(type, at).real().value_or(0); });
  if (type.kind == DataType::kBfloat16) {
    return use(
        [](const char* at) { return std::bit_cast<float>(uint32_t{load<uint16_t>(at)} << 16); });
  }
  static const std::vector<float> halves = [&] {
    std::vector<float> table(1 << 16);
    for (uint32_t bits = 0; bits < table.size(); ++bits)
      table[bits] = static_cast<float>(model::real_element(type, &bits));
    return table;
  }();
  use([](const char* at) { return halves[load<uint16_t>(at)]; });
}

// Within these, no index or offset overflows.
bool is_readable(const model::Tensor& tensor, const model::Object* descriptor) {
  const DataType* type = api::find_data_type(tensor.data_type);
  const auto setting = [&](const char* name) {
    return descriptor != nullptr ? descriptor->attribute(name).first() : model::Value();
  };
  const std::string order = setting(spec::CUDNN_ATTR_TENSOR_REORDERING_MODE).text();
  return type != nullptr && type->kind != DataType::kPacked && tensor.bytes &&
         *tensor.bytes < uint64_t{1} << 60 && product(tensor.dims) < 0x1p48 && type->lanes == 1 &&
         ops::is_among(tensor.layout, {"", spec::CUDNN_TENSOR_NCHW, spec::CUDNN_TENSOR_NHWC}) &&
         setting(spec::CUDNN_ATTR_TENSOR_VECTOR_COUNT).integer().value_or(1) == 1 &&
         (order.empty() || order == spec::CUDNN_TENSOR_REORDERING_NONE);
}

// From the first element of a sequence, and how many it has.
std::pair<int64_t, int64_t> sequence_of(const Operand& ragged, const Contents& contents,
                                        int64_t batch, int64_t elements) {
  const Operand offsets{
      .buffer = ragged.offsets,
      .tensor = {.data_type = ragged.offsets_type, .dims = {batch + 2}, .strides = {1}}};
  const std::vector<Number> bounds = offsets.read(contents, {{batch, batch + 1}});
  const double unit = static_cast<double>(ragged.offset_unit) /
                      static_cast<double>(api::find_data_type(ragged.tensor.data_type)->bytes());
  const auto bound = [&](Number offset) {
    const double at = offset.value * unit;
    return offset.error == 0 && at >= 0 && at < static_cast<double>(elements)
               ? static_cast<int64_t>(at)
               : elements;
  };
  return {bound(bounds[0]), bound(bounds[1]) - bound(bounds[0])};
}

void make_names_distinct(std::vector<Operand>& operands) {
  std::map<std::string, int> uses;
  for (const Operand& each : operands) ++uses[each.name];
  for (Operand& each : operands) {
    if (uses[each.name] == 1) continue;
    each.name =
        each.tensor.uid ? fmt::format("{}_uid{}", each.name, *each.tensor.uid) : each.parameter;
  }
}

}  // namespace

void lacks(std::string_view what) {
  throw Unchecked("there is no reference for " + model::printable(what));
}

Precision precision_of(std::string_view data_type) {
  const DataType* type = api::find_data_type(data_type);
  switch (type != nullptr ? type->kind : DataType::kPacked) {
    case DataType::kFloat: return kFloat;
    case DataType::kDouble: return kDouble;
    case DataType::kHalf: return kHalf;
    case DataType::kBfloat16: return kBfloat16;
    case DataType::kSigned:
    case DataType::kUnsigned: return kExact;
    case DataType::kPacked: break;
  }
  if (data_type == spec::CUDNN_DATA_BOOLEAN) return kExact;
  lacks(data_type);
}

std::vector<Number> Operand::read(const Contents& contents,
                                  const std::vector<Numbers>& selection) const {
  std::vector<Numbers> steps = selection;
  for (size_t axis = 0; axis < steps.size(); ++axis) {
    for (int64_t& step : steps[axis]) step *= tensor.strides[axis];
  }
  const Numbers within = outer_sum({steps.begin() + 1, steps.end()});
  std::vector<Number> block(steps[0].size() * within.size(), kUnspecified);
  const auto found = contents.find(buffer);
  const DataType* type = api::find_data_type(tensor.data_type);
  if (found == contents.end() || type == nullptr) return block;
  const std::string& data = found->second.data;
  const auto width = static_cast<int64_t>(type->bytes());
  const int64_t period = std::ssize(data) / width;
  const int64_t elements = period > 0 ? static_cast<int64_t>(found->second.size / width) : 0;
  with_decoder(*type, [&](auto decode) {
    Number* next = block.data();
    for (size_t i = 0; i < steps[0].size(); ++i) {
      const auto [first, count] = offsets.empty()
                                      ? std::pair(steps[0][i], elements - steps[0][i])
                                      : sequence_of(*this, contents, selection[0][i], elements);
      for (const int64_t step : within) {
        const int64_t at = first + step;
        if (step < count) *next = {decode(&data[(at < period ? at : at % period) * width])};
        ++next;
      }
    }
  });
  return block;
}

std::vector<Numbers> Operand::outliers(const Contents& contents) const {
  constexpr size_t kMostOutliers = 8;
  const std::string& data = contents.at(buffer).data;
  const DataType& type = *api::find_data_type(tensor.data_type);
  Numbers places{0, 0};
  with_decoder(type, [&](auto decode) {
    const auto width = static_cast<int64_t>(type.bytes());
    double least = HUGE_VAL;
    double most = -HUGE_VAL;
    for (int64_t at = 0, end = std::ssize(data) / width; at < end; ++at) {
      const double value = decode(&data[at * width]);
      if (value >= least && value <= most) continue;
      if (!std::isfinite(value)) {
        if (places.size() < kMostOutliers) places.push_back(at);
        continue;
      }
      places[value < least ? 0 : 1] = at;
      least = std::min(least, value);
      most = std::max(most, value);
    }
  });
  const ops::Order order = ops::order_of(tensor.dims, tensor.strides);
  std::vector<Numbers> indexes;
  for (int64_t at : places) {
    Numbers index(order.size());
    for (size_t i = order.size(); i-- > 0;) {
      const int64_t stride = std::max<int64_t>(tensor.strides[order[i]], 1);
      index[order[i]] = std::min(at / stride, tensor.dims[order[i]] - 1);
      at -= index[order[i]] * stride;
    }
    if (std::ranges::count(indexes, index) == 0) indexes.push_back(index);
  }
  return indexes;
}

std::vector<Operand> operands_of(const model::Call& call, const model::Objects& objects,
                                 const ops::Problem& problem) {
  const std::vector<model::BufferUse> uses = model::buffer_uses(call, objects);
  std::map<int64_t, const model::Tensor*> by_uid;
  std::map<std::string, const model::Tensor*> by_parameter;
  for (const model::Tensor* tensor : problem.tensors()) {
    if (tensor->uid) by_uid.try_emplace(*tensor->uid, tensor);
    if (!tensor->buffer.empty()) by_parameter.try_emplace(tensor->name, tensor);
  }
  std::vector<Operand> operands;
  for (const model::BufferUse& use : uses) {
    if (!use.is_input() && !use.is_output()) continue;
    const model::Tensor* described = use.uid ? by_uid[*use.uid] : by_parameter[use.label];
    if (const auto index = call.function->index_of(use.label); index && described == nullptr)
      described = problem.operations.front()->tensor({call.function->parameters[*index].extent});
    Operand operand{use.label, use.label, use.buffer, {}, use.is_input(), use.is_output()};
    if (described != nullptr && !described->layout.starts_with("CUDNN_RNN")) {
      operand.tensor = *described;
      operand.name = described->name;
    } else if (const DataType* type = api::find_data_type(use.data_type); type && use.size) {
      // Such as lengths, offsets and an RNN's weights.
      const auto count = static_cast<int64_t>(*use.size / type->bytes());
      operand.tensor = {.data_type = use.data_type, .dims = {count}, .bytes = use.size};
      std::erase(operand.name, ' ');
    }
    operand.tensor.strides = ops::strides_of(operand.tensor);
    const auto offsets = std::ranges::find(uses, use.offsets, &model::BufferUse::buffer);
    if (!is_readable(operand.tensor, objects.find(operand.tensor.descriptor)) ||
        product(operand.tensor.dims) < 1 || (use.ragged && offsets == uses.end()))
      continue;
    if (use.ragged) {
      operand.offsets = use.offsets;
      operand.offsets_type = offsets->data_type;
      operand.offset_unit = use.offset_unit;
    }
    operands.push_back(std::move(operand));
  }
  make_names_distinct(operands);
  return operands;
}

}  // namespace cudnnspy::reference
