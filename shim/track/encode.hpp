// How the spec's parameters are laid out in a record, and the rarer steps of encoder.hpp.
#pragma once

#include "shim/track/invocation.hpp"

namespace cudnnspy::track {

// Encoder::encode, for any function.
Record* encode(const Invocation& call, Pool& pool);

// How many elements a successful call says that it wrote to this output.
int64_t returned_count(const Invocation& call, const api::Parameter& parameter);

// Of a descriptor argument, or of one that is itself a data type. The size is 0 if it is unknown.
int32_t data_type_at(const Invocation& call, size_t parameter);
size_t element_size_at(const Invocation& call, size_t parameter);

int64_t dimension_of(Word tensor, size_t index);

// How many of the first elements are live objects: what follows is not part of the real array.
size_t leading_objects(const char* array, size_t most);

// A getter overwrites what it fills, so only that object's creation matters. With a reference.
Record* creation_of(Word address);

// The type of a parameter's elements, which for an attribute depends on another argument.
inline api::Type stated_type(const api::Parameter& parameter, const Word* words) {
  const api::AttributeTable* table = parameter.attributes;
  return table != nullptr ? table->type(static_cast<int32_t>(words[table->type_at]))
                          : parameter.type;
}

// What the library takes them for.
inline api::Type element_type(const api::Parameter& parameter, const Word* words) {
  const api::AttributeTable* table = parameter.attributes;
  return table != nullptr && table->is_text(static_cast<int32_t>(words[table->name_at]))
             ? api::AttributeTable::kText
             : stated_type(parameter, words);
}

// Its one element is the address of the value.
inline bool sets_constant(const api::AttributeTable& table, api::Type type, const Word* words) {
  return static_cast<int32_t>(words[table.name_at]) == table.constant &&
         type.element == api::Element::kAddress;
}

// Whether the parameter's Span counts links, not bytes.
inline bool holds_links(const api::Parameter& parameter, api::Type type) {
  switch (parameter.role) {
    case api::Role::kBuffer: return parameter.needs_producer();
    case api::Role::kOutput: return false;
    case api::Role::kAttributeResult: return parameter.fills_objects_of(type);
    default: return type.element == api::Element::kObject;
  }
}

// No processor's pages are smaller.
inline bool is_within_one_page(const char* source, size_t bytes) {
  constexpr Word kSmallestPage = 4096;
  return (api::to_word(source) ^ api::to_word(source + bytes - 1)) < kSmallestPage;
}

// Nearly every array is so short that calling memcpy would take longer than the copy.
inline void copy_bytes(char* target, const char* source, size_t bytes) {
  const auto both_ends = [&](size_t width) {
    std::memcpy(target, source, width);
    std::memcpy(target + bytes - width, source + bytes - width, width);
  };
  if (bytes >= 16 && bytes <= 32) [[likely]]
    return both_ends(16);
  if (bytes >= 8 && bytes < 16) return both_ends(8);
  if (bytes == 4) return both_ends(4);
  std::memcpy(target, source, bytes);
}

// Such a launch has its stream in a struct, at this word in the runtime's and the driver's alike.
// Its record keeps the stream as its address.
inline constexpr size_t kStreamInConfig = 4;
inline bool takes_launch_config(const api::Function& function) {
  return function.has(api::Function::kLaunches) && !function.has(api::Function::kComputes) &&
         function.parameters[0].role == api::Role::kArray;
}

inline bool is_filled(const api::Parameter& parameter) {
  return parameter.role == api::Role::kFills || parameter.role == api::Role::kAttributeResult;
}

}  // namespace cudnnspy::track
