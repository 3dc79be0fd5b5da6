#include "core/model/buffer_size.hpp"

#include "core/api/data_type.hpp"
#include "core/model/tensor.hpp"

namespace cudnnspy::model {
namespace {

using api::SizeTerm;
using Number = std::optional<uint64_t>;

Number combined(SizeTerm::Kind kind, Number left, Number right) {
  if (!left || !right) return {};
  switch (kind) {
    case SizeTerm::kSum: return checked_sum(left, right);
    case SizeTerm::kProduct: return checked_product(left, right);
    case SizeTerm::kEqual: return left == right ? 1 : 0;
    default: return left >= right ? Number(*left - *right) : std::nullopt;
  }
}

class SizeEvaluator {
 public:
  SizeEvaluator(const Call& call, const SizeTerm* terms, const Objects& objects)
      : call_(call), next_(terms), objects_(objects) {}

  BufferSize run() {
    const Number bytes = evaluate();
    return {bytes, data_type_};
  }

 private:
  Number evaluate() {
    const SizeTerm& term = *next_++;
    switch (term.kind) {
      case SizeTerm::kUnknown: return {};
      case SizeTerm::kNumber: return term.number;
      case SizeTerm::kValue: return value(term.parameter);
      case SizeTerm::kDimension: return dimension(call_.args[term.parameter], term.number);
      case SizeTerm::kSpan:
      case SizeTerm::kItem:
      case SizeTerm::kType: return typed(term.kind, call_.args[term.parameter]);
      default: break;
    }
    const Number first = evaluate();
    const Number second = evaluate();
    if (term.kind != SizeTerm::kChoice) return combined(term.kind, first, second);
    const Number third = evaluate();
    if (!first) return {};
    return *first != 0 ? second : third;
  }

  [[nodiscard]] Number value(size_t parameter) const {
    const api::Type type = call_.type_of(parameter);
    if (type.element != api::Element::kEnum) return call_.args[parameter].unsigned_integer();
    const int64_t number = enum_value(call_.args[parameter], api::kEnums[type.index]).value_or(-1);
    return number >= 0 ? Number(number) : std::nullopt;
  }

  [[nodiscard]] Number dimension(const Value& name, size_t index) const {
    const auto tensor = tensor_of(objects_.find(name), objects_);
    if (!tensor || index >= tensor->dims.size() || tensor->dims[index] < 0) return {};
    return tensor->dims[index];
  }

  Number typed(SizeTerm::Kind kind, const Value& argument) {
    const std::string own_type = data_type_named(argument, objects_);
    if (data_type_.empty()) data_type_ = own_type;
    if (kind == SizeTerm::kType) return 1;
    const api::DataType* type = api::find_data_type(own_type);
    if (type == nullptr) return {};
    if (kind == SizeTerm::kItem) return type->bytes();
    Number bytes = 0;
    for_each_element(argument, [&](const Value& name) {
      const auto tensor = tensor_of(objects_.find(name), objects_);
      bytes = checked_sum(bytes, tensor ? tensor->bytes : std::nullopt);
    });
    return bytes;
  }

  const Call& call_;
  const SizeTerm* next_;
  const Objects& objects_;
  std::string data_type_;
};

}  // namespace

BufferSize buffer_size(const Call& call, const api::Parameter& buffer, const Objects& objects) {
  return SizeEvaluator(call, &api::kSizeTerms[buffer.size], objects).run();
}

std::string data_type_named(const Value& argument, const Objects& objects) {
  const Value& name = argument.list().empty() ? argument : argument.first();
  const Object* object = objects.find(name);
  if (object == nullptr) return api::find_data_type(name.text()) != nullptr ? name.text() : "";
  const auto tensor = tensor_of(object, objects);
  return tensor ? tensor->data_type : object->field("dataType").text();
}

}  // namespace cudnnspy::model
