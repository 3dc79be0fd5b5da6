// Applies any call to the object histories and to its thread's recent calls.
#pragma once

#include "shim/track/encoder.hpp"
#include "shim/track/engine_choice.hpp"
#include "shim/track/thread_state.hpp"
#include "shim/track/traces.hpp"

namespace cudnnspy::track {

// The object being destroyed leaves the table before the call, because another thread can be given
// the same address before the call returns.
inline void before_call(const api::Function& function, ThreadState& thread) {
  if (function.subject_is(api::Role::kDestroys)) {
    thread.destroyed = TableEntry(thread.arguments[function.subject]).exchange_block(nullptr);
  }
}

// The thread's latest call, from before_call on.
Invocation invocation_of(const api::Function& function, const ThreadState& thread);

// The record of a call that has not returned, which changes no history.
Ref record_in_flight(const Invocation& call, ThreadState& thread);

// Of a successful call that has none yet. Null if there is no memory.
Ref record_destruction(const api::Function& function, Record& history, Pool& pool);

// Puts a new object in the table, with the table's reference.
void add_object(Block& block, Pool& pool);

// Takes over a reference to the history, unless that is in the record's own block.
void follow(Record& record, Record* history);

// Notes what a successful creation or setter changes in the summary of its history.
void summarise(Record& record);

// The steps of after_call.
void forget_changed(const Invocation& call);
void note_failed_fills(const Record& getter, Pool& pool);
void create(Record& record, ThreadState& thread);
void change(Record& record, Word address, Pool& pool);
void destroy(Record& record, Word address, Record* history, Pool& pool);

// The record stays valid until this thread's next call. Null if there is no memory.
template <class Row>
Record* after_call(const Invocation& call, ThreadState& thread) {
  const api::Function& function = Row::of(call);
  const bool succeeded = call.succeeded();
  if (succeeded && function.id == api::Fn::cudnnBackendSetAttribute) {
    resolve_engine_choice(call, thread);
  }
  Record* record = Encoder<Row>(call).encode(thread.pool);
  if (record == nullptr) {
    forget_changed(call);
    return nullptr;
  }
  // Queries would flood the recent calls, and those must not depend on whether there is a log.
  if (function.has(api::Function::kQuery) && (succeeded || function.has(api::Function::kPolls))) {
    release(std::exchange(thread.last_query, record), &thread.pool);
    return record;
  }
  thread.recent.push(&record->block(), thread.pool);
  if (function.subject_is(api::Role::kCreates)) {
    if (succeeded) create(*record, thread);
  } else if (function.subject_is(api::Role::kSets)) {
    change(*record, call.words[function.subject], thread.pool);
  } else if (function.subject_is(api::Role::kDestroys)) {
    destroy(*record, call.words[function.subject], call.destroyed, thread.pool);
  }
  if (!function.has(api::Function::kLeavesTraces)) return record;
  if (succeeded) {
    leave_traces(call, *record, thread.pool);
  } else {
    note_failed_fills(*record, thread.pool);
  }
  return record;
}

}  // namespace cudnnspy::track
