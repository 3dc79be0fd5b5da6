#include "shim/track/encode.hpp"

#include "core/api/data_type.hpp"
#include "shim/process/safe_read.hpp"
#include "shim/track/encoder.hpp"
#include "shim/track/history.hpp"

namespace cudnnspy::track {

Record* encode(const Invocation& call, Pool& pool) { return Encoder<AnyRow>(call).encode(pool); }

int64_t returned_count(const Invocation& call, const api::Parameter& parameter) {
  const Word count = call.words[parameter.returned];
  if (count == 0) return INT64_MAX;
  const int64_t returned = call.function.parameters[parameter.returned].type.size() == 4
                               ? *api::from_word<const int32_t*>(count)
                               : *api::from_word<const int64_t*>(count);
  if (parameter.length.kind != api::Length::kBytes) return returned;
  return returned / static_cast<int64_t>(element_type(parameter, call.words).size());
}

[[gnu::hot]] int32_t data_type_at(const Invocation& call, size_t parameter) {
  const Word word = call.words[parameter];
  if (call.function.parameters[parameter].role == api::Role::kValue) {
    return static_cast<int32_t>(word);
  }
  const TableEntry entry(word);
  return entry.history() != nullptr ? entry.history()->data_type : Record::kUnknown;
}

size_t element_size_at(const Invocation& call, size_t parameter) {
  const api::DataType* type = api::find_data_type(data_type_at(call, parameter));
  return type != nullptr ? type->bytes() : 0;
}

int64_t dimension_of(Word tensor, size_t index) {
  return dimension(Ref::adopt(find_history(tensor)).get(), index);
}

size_t leading_objects(const char* array, size_t most) {
  size_t count = 0;
  for (Word address = 0; count < most; ++count) {
    const size_t read =
        process::safe_read(&address, array + count * sizeof address, sizeof address);
    if (read < sizeof address || address == 0 || TableEntry(address).history() == nullptr) break;
  }
  return count;
}

Record* creation_of(Word address) {
  const Ref history = Ref::adopt(find_history(address));
  return history ? retain(const_cast<Record*>(creation(history.get()))) : nullptr;
}

}  // namespace cudnnspy::track
