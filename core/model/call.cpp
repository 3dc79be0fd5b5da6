#include "core/model/call.hpp"

#include <algorithm>

#include "core/api/status.hpp"

namespace cudnnspy::model {
namespace {

// A file of format 1 can also hold a text attribute's elements as the type that the call stated.
bool holds_text(const Call& call, size_t parameter) {
  if (!call.sets_attribute(api::Enumerator::kText)) return false;
  const Value::List& elements = call.args[parameter].list();
  if (const auto* text = call.args[parameter].first().get<std::string>()) {
    const size_t count_at = call.function->parameters[parameter].length.parameter;
    return elements.size() == 1 ? call.args[count_at].unsigned_integer().value_or(0) == text->size()
                                : elements.size() == 2 && elements.back().text() == kCutShort;
  }
  // JSON that is not ASCII is a list of bytes. This is asked for each, so only a few are looked at.
  constexpr size_t kMostLookedAt = 256;
  bool has_brace = false;
  for (const Value& element : std::span(elements).first(std::min(elements.size(), kMostLookedAt))) {
    if (element.unsigned_integer().value_or(UINT64_MAX) > UINT8_MAX && element.text() != kCutShort)
      return false;
    has_brace |= element.integer() == '{';
  }
  return has_brace;
}

}  // namespace

const Value& Call::arg(std::string_view name) const {
  const auto index = function->index_of(name);
  return index ? args[*index] : Value::null();
}

api::Type Call::type_of(size_t parameter) const {
  const api::Parameter& spec = function->parameters[parameter];
  if (spec.attributes == nullptr) return spec.type;
  const size_t type_at = spec.attributes->type_at;
  const api::Enum& types = api::kEnums[function->parameters[type_at].type.index];
  const api::Type stated = spec.attributes->type(enum_value(args[type_at], types).value_or(-1));
  return stated.element != api::Element::kChar && holds_text(*this, parameter)
             ? api::AttributeTable::kText
             : stated;
}

const Value& Call::attribute_name() const {
  const api::AttributeTable* table = function->settable_attributes();
  return table != nullptr ? args[table->name_at] : Value::null();
}

bool Call::sets_attribute(api::Enumerator::Trait trait) const {
  const api::AttributeTable* table = function->settable_attributes();
  if (table == nullptr) return false;
  const api::Enum& names = api::kEnums[function->parameters[table->name_at].type.index];
  const Value& attribute = args[table->name_at];
  for (const api::Enumerator& member : names.members) {
    if ((member.traits & trait) == 0) continue;
    // Writing the attribute as a number must change nothing.
    if (attribute.text() == member.name || attribute.integer() == member.value) return true;
  }
  return false;
}

bool Call::scale_is_buffer(size_t parameter) const {
  const Value& value = args[parameter];
  return function->parameters[parameter].role == api::Role::kScale &&
         api::is_blas(function->library) && !value.text().empty() && !value.real() &&
         value.text() != kUnreadable;
}

bool Call::succeeded() const { return api::is_success(status); }

std::optional<int64_t> enum_value(const Value& value, const api::Enum& type,
                                  std::optional<api::VersionId> version) {
  if (value.get<std::string>() == nullptr) return value.integer();
  const api::Enumerator* member = type.find(value.text(), version);
  if (member == nullptr) return {};
  return member->value;
}

}  // namespace cudnnspy::model
