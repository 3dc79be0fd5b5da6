#include "tools/plan/arguments.hpp"

#include <fmt/format.h>

#include "core/model/arrays.hpp"
#include "core/model/buffer_use.hpp"
#include "core/model/elements.hpp"
#include "core/model/text.hpp"
#include "tools/plan/cannot_run.hpp"

namespace cudnnspy::plan {
namespace {

using api::Role;

// A larger count is one that the library refused without reading, when it was recorded.
constexpr uint64_t kMostElementsPadded = 1 << 20;
// For a descriptor that is created in the caller's memory. cuBLASLt's take at most 256 bytes.
constexpr uint64_t kRoomInPlace = 4096;

uint64_t needed_length(const model::Call& call, api::Length rule, const model::Objects& objects) {
  if (const auto stated = model::stated_length(call, rule)) return *stated;
  if (rule.kind == api::Length::kDimension) return model::dimension_length(call, rule, objects);
  uint64_t sum = 0;
  for (const model::Value& term : call.args[rule.parameter].list())
    sum += term.unsigned_integer().value_or(0);
  return sum;
}

Argument scalar(const std::string& data_type, const model::Value& value) {
  const api::DataType* type = api::find_data_type(data_type);
  char bytes[16] = {};
  if (type == nullptr || !model::encode(*type, value, bytes)) {
    throw CannotRun(fmt::format("{} is no value of the type {}", model::value_text(value),
                                model::printable(data_type)));
  }
  return {Argument::kScalar, std::string(bytes, type->bytes()), 0, type};
}

}  // namespace

Argument argument_at(const model::Call& call, size_t index, const model::Objects& objects) {
  const api::Parameter& parameter = call.function->parameters[index];
  const api::Type type = call.type_of(index);
  const model::Value& value = call.args[index];
  if (value.is_null()) return {Argument::kNull};
  const uint64_t length =
      std::min(needed_length(call, parameter.length, objects), kMostElementsPadded);
  switch (parameter.role) {
    case Role::kValue: return {Argument::kNumber, value};
    case Role::kSets:
    case Role::kReads:
    case Role::kFills:
    case Role::kDestroys: return {Argument::kObject, value};
    case Role::kBuffer: return {Argument::kBuffer, value};
    case Role::kCreates:
      return {Argument::kNewObject, value,
              call.function->has(api::Function::kInPlace) ? kRoomInPlace : type.size()};
    case Role::kOutput: return {Argument::kRoom, {}, length * type.size()};
    case Role::kScratch: return {Argument::kRoom, {}, length * parameter.stride};
    case Role::kAttributeResult:
      if (!parameter.fills_objects_of(type)) return {Argument::kRoom, {}, length * type.size()};
      break;
    default: break;
  }
  if (value.text() == model::kUnreadable) return {Argument::kUnreadable};
  if (call.scale_is_buffer(index)) return {Argument::kBuffer, value};
  if (parameter.role == Role::kScale || parameter.role == Role::kElement)
    return scalar(model::typing_data_type(call, parameter, objects), value);
  auto [elements, cut_short] = model::array_of(value, type);
  const bool overran = call.status.empty() && cut_short && elements.size() < parameter.limit;
  return {overran ? Argument::kBeforeGap : Argument::kArray, std::move(elements), length};
}

Argument element_at(const model::Call& call, size_t index, const model::Value& element,
                    const model::Objects& objects) {
  const api::Element type = call.type_of(index).element;
  if (type == api::Element::kObject) return {Argument::kObject, element};
  if (type != api::Element::kAddress) return {Argument::kNumber, element};
  if (!model::sets_constant(call))
    return {element.is_null() ? Argument::kNull : Argument::kBuffer, element};
  const auto tensor = model::tensor_of(objects.find(call.args.front()), objects);
  return scalar(tensor ? tensor->data_type : "", element);
}

}  // namespace cudnnspy::plan
