#include "shim/report/snapshot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "core/api/status.hpp"
#include "shim/process/settings.hpp"
#include "shim/python/stack.hpp"
#include "shim/report/gpu_health.hpp"
#include "shim/report/pack.hpp"
#include "shim/report/passes.hpp"
#include "shim/report/process_facts.hpp"
#include "shim/track/history.hpp"
#include "shim/track/last_error.hpp"
#include "shim/track/object_table.hpp"

namespace cudnnspy::report {
namespace {

using track::Record;

// Not gmtime, which takes a lock and reads files.
std::string utc_now() {
  using namespace std::chrono;
  const auto now = floor<microseconds>(system_clock::now());
  const year_month_day date(floor<days>(now));
  const hh_mm_ss time(now - floor<days>(now));
  return fmt::format("{}-{:02}-{:02}T{:02}:{:02}:{:02}.{:06}Z", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                     time.hours().count(), time.minutes().count(), time.seconds().count(),
                     time.subseconds().count());
}

// What the size query says, for a run of an algorithm whose objects all go into that query.
std::optional<uint64_t> workspace_needed(const Record& call, track::ThreadState& thread) {
  const api::Query* query = api::find_query(*call.function, api::Query::kSizes);
  if (query == nullptr || call.function->stage != api::Stage::kRun) return {};
  size_t size = 0;
  size_t objects = 0;
  std::vector<api::Word> words;
  for (const api::QueryArgument& argument : query->arguments) {
    const auto at = static_cast<size_t>(argument.value);
    if (argument.kind != api::QueryArgument::kParameter) {
      words.push_back(argument.kind == api::QueryArgument::kAnswer ? api::to_word(&size) : at);
    } else if (call.function->parameters[at].role == api::Role::kValue) {
      words.push_back(call.words()[at]);
    } else if (call.function->parameters[at].role == api::Role::kReads &&
               !call.links_of(at).empty() && call.links_of(at).front().history != nullptr) {
      words.push_back(call.links_of(at).front().address);
      ++objects;
    } else {
      return {};
    }
  }
  const api::Function& function = api::function(query->function);
  void* target = call.library->address(function);
  if (target == nullptr || objects != call.link_count) return {};
  const track::OwnQueries own_queries(thread, call.library);
  const auto status = static_cast<int32_t>(function.invoke(target, words.data()));
  return status == 0 ? std::optional(size) : std::nullopt;
}

// A stream inside a launch's configuration is no object of the file, so it goes by that name.
std::vector<model::ObjectDevice> object_devices(const track::Slice& slice, const Record& call) {
  std::vector<model::ObjectDevice> devices = slice.devices();
  if (!call.function->index_of("config")) return devices;
  const track::Ref stream = track::Ref::adopt(track::find_history(track::stream_of(call)));
  if (stream && track::origin(stream.get())->device >= 0)
    devices.push_back({"config", track::origin(stream.get())->device});
  return devices;
}

// What a fresh process will not have.
void add_state(model::Recording& recording, const Record& call, Reach reach,
               track::ThreadState& thread) {
  model::Failure& failure = recording.failure;
  failure.handle_device = track::handle_device(call);
  if (reach == Reach::kContents && failure.kind == model::FailureKind::kStatus)
    failure.passed_on = devices_that_passed(call);
  if (reach == Reach::kNothing || !recording.environment.current_device) return;
  const cuda::Driver driver = track::driver_of(thread);
  failure.during_capture = driver.is_capturing(api::from_word<CUstream>(track::stream_of(call)));
  if (reach != Reach::kContents || failure.kind != model::FailureKind::kStatus) return;
  failure.driver_log = driver_log(driver);
  if (api::status_category(failure.status.value_or("")) != "CUDNN_STATUS_BAD_PARAM") {
    add_ecc_errors(recording.environment.devices, driver);
  } else {
    failure.workspace_needed = workspace_needed(call, thread);
  }
}

}  // namespace

Snapshot::Snapshot(const Record* call, model::Failure failure, const NativeStack& stack,
                   Reach reach, track::ThreadState& thread)
    : libraries_(libraries_with(call != nullptr ? call->library : nullptr)), stack_(stack) {
  recording_.written_by = "cudnnspy " CUDNNSPY_VERSION;
  recording_.failure = std::move(failure);
  recording_.failure.time = utc_now();
  recording_.process = process_facts();
  if (call != nullptr) recording_.stack.python = python::stack_lines();
  recording_.environment =
      reach == Reach::kNothing
          ? kept_environment()
          : fresh_environment(call != nullptr ? call->library : nullptr, thread);
  recent_ = thread.recent.records(thread.pool);
  std::erase_if(recent_, [&](const track::Ref& record) { return record.get() == call; });
  if (reach != Reach::kQueries) suspects_ = Suspects(call);
  if (call != nullptr) add_calls(*call, reach, thread);
}

void Snapshot::add_calls(const Record& call, Reach reach, track::ThreadState& thread) {
  track::Slice slice(track::Slice::Naming::kNumbered);
  slice.keep_as_seen_by(call);
  // With the context ended, the call that reports it is seldom the one that caused it.
  std::set<const Record*> intact;
  if (recording_.failure.context_error) intact = suspects_.add_to(slice, libraries_.cudnn);
  intact.insert(&call);
  slice.add(call);
  recording_.failure.call = call.function->name;
  add_state(recording_, call, reach, thread);
  for (const auto& [name, address] : slice.buffers()) buffer_addresses_.push_back(address);
  recording_.calls = slice.calls();
  if (recording_.environment.devices.size() > 1)
    recording_.failure.object_devices = object_devices(slice, call);
  recording_.failure.reason = slice.safe_reason(recording_.failure.reason);
  recording_.failure.inner_call = slice.safe_reason(recording_.failure.inner_call);
  if (slice.has_stand_ins()) recording_.notes.emplace_back(model::kStandInNote);
  recording_.buffers = describe_buffers(slice, intact, reach, thread);
  for (const auto& [name, address] : slice.unseen()) {
    const auto destroys_it = [address = address](const track::Ref& record) {
      return record->function->subject_is(api::Role::kDestroys) && record->address == address;
    };
    const track::Ref history = track::Ref::adopt(track::find_history(address));
    const Record* created = history ? track::creation(history.get()) : nullptr;
    model::UnseenObject& object = recording_.unseen.emplace_back(
        model::UnseenObject{name, std::any_of(recent_.begin(), recent_.end(), destroys_it)});
    if (created != nullptr && !object.destroyed) {
      const api::ObjectType& type =
          api::kObjectTypes[created->function->parameters[created->function->subject].type.index];
      if (name.substr(0, name.find_first_of("0123456789")) != type.noun)
        object.real_type = type.name;
    }
  }
}

void Snapshot::add(const Findings& findings) {
  model::Failure& failure = recording_.failure;
  failure.outputs = findings.outputs;
  failure.masked_rows = findings.masked_rows;
  inputs_ = findings.inputs;
  for (size_t i = 0; i < buffer_addresses_.size(); ++i) {
    if (const auto read = findings.lengths.find(buffer_addresses_[i]);
        read != findings.lengths.end())
      set_contents(recording_.buffers[i], read->second);
  }
  // Work that was launched without a wait, as during another stream's capture, is not cleared.
  if (process::settings().sync && failure.context_error &&
      (suspects_.empty() || findings.blame == model::blame::kThisCall)) {
    failure.blame = findings.blame.value_or(model::blame::kUnseenWork);
  }
}

void Snapshot::find_places() {
  positions_ = suspects_.positions();
  positions_.push_back(recording_.failure.call ? python::locate_call() : python::Position());
  places_ = plain_places(positions_);
}

bool Snapshot::name_places() {
  std::optional<Places> named = named_places(take_positions());
  if (named) set_places(std::move(*named));
  return named.has_value();
}

model::Recording Snapshot::take_problem() {
  model::Recording problem = std::exchange(recording_, {});
  recording_ = {.written_by = problem.written_by,
                .failure = problem.failure,
                .process = problem.process,
                .environment = problem.environment};
  recent_.clear();
  positions_.clear();
  places_.clear();
  suspects_ = {};
  buffer_addresses_.clear();
  return problem;
}

const model::Recording& Snapshot::recording() {
  if (!std::exchange(finished_, true)) finish();
  Places places = std::exchange(places_, {});
  if (places.size() != recording_.suspects.size() + 1) return recording_;
  recording_.place = std::move(places.back());
  for (size_t i = 0; i < recording_.suspects.size(); ++i) {
    // There are hundreds, and each needs only its own line.
    if (places[i] && !places[i]->frames.empty()) places[i]->frames.resize(1);
    recording_.suspects[i].place = std::move(places[i]);
  }
  return recording_;
}

void Snapshot::finish() {
  cuda::add_static_facts(recording_.environment, libraries_);
  cuda::add_missing_parts(recording_.environment, recording_.failure);
  recording_.stack.native = stack_lines(stack_);
  for (const track::Ref& call : std::exchange(recent_, {})) {
    recording_.recent.push_back(track::line_of(*call));
  }
  recording_.suspects = std::exchange(suspects_, {}).describe();
  for (size_t i = 0; i < buffer_addresses_.size(); ++i) {
    if (const auto input = inputs_.extract(buffer_addresses_[i])) {
      recording_.buffers[i].data = input.mapped() ? packed(*input.mapped()) : model::kUnavailable;
    }
  }
}

}  // namespace cudnnspy::report
