#include "shim/track/tracker.hpp"

#include "core/cuda/driver.hpp"
#include "shim/track/history.hpp"
#include "shim/track/slice.hpp"

namespace cudnnspy::track {
namespace {

int8_t small(int32_t value) {
  return value >= 0 && value <= INT8_MAX ? static_cast<int8_t>(value) : Record::kUnknown;
}

// Nobody else knows the record yet.
Record* for_table(Record& record) {
  record.block().add_second_owner();
  return &record;
}

void compact(Record& history, Pool& pool) {
  Record* spare = compacted(&history, pool);
  if (spare == nullptr) return;
  if (TableEntry entry(history.address); entry.history() == &history) spare = entry.exchange(spare);
  release(spare, &pool);
}

// A history that misses a change would be a lie.
void forget(Word address) {
  Record* history = TableEntry(address).exchange(nullptr);
  release(history);
}

void add_failed_fill(const Record& getter, Word address, api::Type type, Pool& pool) {
  Record* change = copy_of(getter, pool);
  if (change == nullptr) return forget(address);
  change->address = address;
  change->height = 0;
  for (size_t i = 0; i < getter.function->parameters.size(); ++i) {
    const api::Parameter& parameter = getter.function->parameters[i];
    if (!holds_links(parameter, parameter.type) || getter.span(i).count == 0) continue;
    const size_t at = getter.span(i).offset;
    Link link = change->links()[at];
    if (link.address == address && parameter.type.index == type.index) {
      release(std::exchange(link.history, nullptr), &pool);
    }
    change->set_link(at, link.history, link.address);
  }
  if (change->height <= Record::kTallestRefused) {
    TableEntry entry(address);
    if (entry.history() != nullptr) follow(*change, entry.exchange(retain(change)));
  }
  if (change->previous != nullptr && change->until_compaction == 0) compact(*change, pool);
  release(change, &pool);
}

// Frameworks set a handle's stream and modes before each operation, mostly to what they were.
bool repeats(const Record& setter, const Record& history) {
  const api::Function& function = *setter.function;
  return history.function == &function && setter.status == 0 && history.status == 0 &&
         function.parameters[function.subject].type.is_handle() && setter.size == history.size &&
         std::memcmp(setter.links(), history.links(), setter.size - sizeof(Record)) == 0;
}

}  // namespace

void forget_changed(const Invocation& call) {
  for (size_t i = 0; i < call.function.parameters.size(); ++i) {
    const api::Role role = call.function.parameters[i].role;
    if (role == api::Role::kSets || role == api::Role::kFills) forget(call.words[i]);
  }
  release(call.destroyed);
}

// A getter that fails has often written part of what it fills, so it counts as a refused setter.
void note_failed_fills(const Record& getter, Pool& pool) {
  for (size_t i = 0; i < getter.function->parameters.size(); ++i) {
    const api::Parameter& parameter = getter.function->parameters[i];
    if (parameter.role != api::Role::kFills) continue;
    for (const Link& link : getter.links_of(i)) {
      if (is_object_of(link.history, parameter.type))
        add_failed_fill(getter, link.address, parameter.type, pool);
    }
  }
}

void create(Record& record, ThreadState& thread) {
  const api::Function& function = *record.function;
  const Word given = record.words()[function.subject];
  record.address =
      function.has(api::Function::kInPlace) ? given : *api::from_word<const Word*>(given);
  summarise(record);
  const api::Type made = function.parameters[function.subject].type;
  const bool belongs = function.has(api::Function::kCreatesHandle) ||
                       made.is(api::ObjectId::cudaStream_t) || made.is(api::ObjectId::cudaEvent_t);
  record.device =
      belongs ? small(driver_of(thread).current_device().value_or(-1)) : Record::kUnknown;
  record.until_compaction = kCompactionInterval;
  add_object(for_table(record)->block(), thread.pool);
}

[[gnu::hot]] void change(Record& record, Word address, Pool& pool) {
  record.address = address;
  {
    TableEntry entry(address);
    if (entry.history() == nullptr) return;
    if (repeats(record, *entry.history()) ||
        (record.was_refused() && record.height > Record::kTallestRefused)) {
      return follow(record, retain(entry.history()));
    }
    follow(record, entry.history());
    if (!record.was_refused()) summarise(record);
    entry.exchange(for_table(record));
  }
  if (record.until_compaction == 0) compact(record, pool);
}

void destroy(Record& record, Word address, Record* history, Pool& pool) {
  record.address = address;
  follow(record, history);
  if (history == nullptr || !record.was_refused()) return;
  Record* stale = TableEntry(address).exchange(retain(history));
  release(stale, &pool);
}

void follow(Record& record, Record* history) {
  record.previous = history;
  if (history == nullptr) return;
  record.kind = history->kind;
  record.data_type = history->data_type;
  record.has_by_value_tensor |= history->has_by_value_tensor;
  record.height = std::max(record.height, history->height);
  record.until_compaction = history->until_compaction - (history->until_compaction > 0 ? 1 : 0);
}

void summarise(Record& record) {
  const api::Function& function = *record.function;
  if (function.id == api::Fn::cudnnBackendCreateDescriptor) record.kind = small(record.int32(0));
  if (function.data_type != api::kNoParameter && function.subject_is(api::Role::kSets)) {
    record.data_type = small(record.int32(function.data_type));
  }
  if (function.id != api::Fn::cudnnBackendSetAttribute) return;
  const auto sets = [&](int32_t attribute, int32_t type) {
    return record.int32(api::kAttributeNameAt) == attribute &&
           record.int32(api::kAttributeTypeAt) == type && record.span(api::kElementsAt).count > 0;
  };
  if (sets(api::CUDNN_ATTR_TENSOR_DATA_TYPE, api::CUDNN_TYPE_DATA_TYPE)) {
    record.data_type = small(record.elements<int32_t>(api::kElementsAt).front());
  } else if (sets(api::CUDNN_ATTR_TENSOR_IS_BY_VALUE, api::CUDNN_TYPE_BOOLEAN)) {
    record.has_by_value_tensor = record.elements<char>(api::kElementsAt).front() != 0;
  }
}

void add_object(Block& block, Pool& pool) {
  const Word address = block.first().address;
  Block* stale = nullptr;
  bool crowded = false;
  {
    TableEntry entry(address);
    stale = entry.exchange_block(&block);
    crowded = entry.shares_its_bucket();
  }
  if (stale != nullptr) release(*stale, &pool);
  if (crowded) TableEntry::trim_bucket(address);
}

Invocation invocation_of(const api::Function& function, const ThreadState& thread) {
  Block* destroyed = function.subject_is(api::Role::kDestroys) ? thread.destroyed : nullptr;
  return {.function = function,
          .library = *thread.library,
          .words = thread.arguments,
          .caller = thread.caller,
          .destroyed = history_in(destroyed)};
}

Ref record_destruction(const api::Function& function, Record& history, Pool& pool) {
  Record* record = encode({function, *history.library, &history.address, nullptr, 0}, pool);
  if (record != nullptr) destroy(*record, history.address, retain(&history), pool);
  return Ref::adopt(record);
}

Ref record_in_flight(const Invocation& call, ThreadState& thread) {
  Record* record = encode(call, thread.pool);
  if (record != nullptr && call.function.subject != api::kNoParameter &&
      !call.function.subject_is(api::Role::kCreates)) {
    record->address = call.words[call.function.subject];
    follow(*record, call.destroyed ? retain(call.destroyed) : find_history(record->address));
  }
  return Ref::adopt(record);
}

}  // namespace cudnnspy::track
