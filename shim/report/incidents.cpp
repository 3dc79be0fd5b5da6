#include "shim/report/incidents.hpp"

#include <unistd.h>

#include <algorithm>

#include "shim/process/alternate_stack.hpp"
#include "shim/process/default_signals.hpp"
#include "shim/process/no_destructor.hpp"
#include "shim/process/settings.hpp"
#include "shim/process/signal_context.hpp"
#include "shim/process/undisturbed.hpp"
#include "shim/report/fingerprint.hpp"
#include "shim/report/incident_store.hpp"
#include "shim/report/inventory.hpp"
#include "shim/report/run_events.hpp"

namespace cudnnspy::report {
namespace {

// More launches than a program makes in cleaning up after a failure that ends it.
constexpr uint32_t kLaunchesToMoveOn = 1000;

constinit process::NoDestructor<IncidentStore> the_store;

class LockedStore {
 public:
  LockedStore() : store_(&the_store.get()), hold_(store_->mutex) {}
  ~LockedStore() {
    process::unnoticed([&] { store_->publish_state(); });
  }
  LockedStore(const LockedStore&) = delete;
  LockedStore& operator=(const LockedStore&) = delete;

  IncidentStore* operator->() const { return store_; }

 private:
  IncidentStore* store_;
  std::lock_guard<std::mutex> hold_;
};

template <class Work>
void unless_stuck(Work work) {
  IncidentStore* store = the_store.existing();
  if (store == nullptr) return;
  const auto hold = lock_unless_stuck(store->mutex);
  if (!hold) return;
  work(*store);
  store->publish_state();
}

// What was harmless, or was recovered from, must not stand for what may be fatal.
bool can_stand_for(Incident& incident, const Occurrence& occurrence) {
  if (occurrence.doubt == Doubt::kNone && incident.doubt == Doubt::kRefusal) return false;
  if (incident.pending && incident.survived) {
    return Clock::now() - incident.opened < std::chrono::seconds(1);
  }
  return !incident.failure().recovered || occurrence.doubt == Doubt::kRefusal ||
         call_key(*incident.call) == call_key(occurrence.call);
}

// False if the occurrence calls for a snapshot of its own.
bool add_to(Incident* incident, const Occurrence& occurrence, const LockedStore& store) {
  if (incident == nullptr || !can_stand_for(*incident, occurrence)) return false;
  ++incident->failure().count;
  incident->failure().recovered = incident->survived = false;
  incident->launches_since = 0;
  incident->attempts.add(occurrence);
  incident->stage = std::max(incident->stage, occurrence.stage);
  incident->thread = &occurrence.thread;
  auto& all = store->incidents;
  all.splice(all.end(), all, std::ranges::find(all, incident->key, &Incident::key));
  store->update(*incident);
  // The program asked for a GPU, and has now tried to use it.
  if (incident->pending && occurrence.doubt == Doubt::kNone) store->confirm(*incident);
  return true;
}

void mark_survived(Incident& incident) {
  if (std::exchange(incident.survived, true)) return;
  send_run_event(model::run_channel::kSurvived, incident.file.path());
}

// Gives whether the incident is over. An allocator that frees its cache and asks again fails once.
// After a second failure, what works may be the clean-up of a program that is ending.
bool note_allocation(Incident& incident, const track::Record& call) {
  if (incident.doubt != Doubt::kAllocation || !is_same_memory(*incident.call, call)) return false;
  mark_survived(incident);
  const auto asked = allocation_size(*incident.call);
  return incident.failure().count == 1 &&
         (asked ? allocation_size(call) >= asked : call_key(call) == call_key(*incident.call));
}

// Likewise. An allocation stays in memory, in case the process fails with nothing else to show.
bool note_launch(Incident& incident) {
  mark_survived(incident);
  if (++incident.launches_since < kLaunchesToMoveOn) return false;
  incident.failure().recovered = true;
  incident.file.remove();
  incident.saved = {};
  return incident.doubt == Doubt::kLaunch;
}

}  // namespace

std::unique_lock<std::mutex> lock_unless_stuck(std::mutex& mutex) {
  std::unique_lock hold(mutex, std::defer_lock);
  for (int waited_ms = 0; !hold.try_lock() && waited_ms < 2000; ++waited_ms) usleep(1000);
  return hold;
}

void watch_for_endings() { const LockedStore store; }

bool absorb(const Occurrence& occurrence, const model::Failure& failure) {
  const LockedStore store;
  if (Incident* earlier = store->find(occurrence.key)) return add_to(earlier, occurrence, store);
  if (occurrence.doubt != Doubt::kNone) return process::settings().max_files == 0;
  return !store->has_room(failure);
}

void open_incident(const Occurrence& occurrence, Snapshot snapshot) {
  const LockedStore store;
  Incident* earlier = store->find(occurrence.key);
  if (add_to(earlier, occurrence, store)) return;
  Incident incident{.key = occurrence.key,
                    .call = track::Ref::share(&occurrence.call),
                    .snapshot = std::move(snapshot),
                    .stage = occurrence.stage,
                    .doubt = occurrence.doubt,
                    .pending = true,
                    .thread = &occurrence.thread};
  if (earlier != nullptr && !earlier->survived) {
    incident.attempts = std::move(earlier->attempts);
    incident.failure().count += earlier->failure().count;
  }
  incident.attempts.add(occurrence);
  if (earlier != nullptr && !earlier->pending &&
      earlier->failure().status == incident.failure().status) {
    // The same failure of another candidate takes over the file.
    incident.file = earlier->file;
    incident.pending = false;
    *earlier = std::move(incident);
    return earlier->save();
  }
  if (earlier != nullptr) store->remove(*earlier);
  store->add(std::move(incident));
}

void name_layer_of_incident(uint64_t key) {
  std::vector<python::Position> positions;
  Clock::time_point opened;
  if (const LockedStore store; Incident* incident = store->find(key)) {
    positions = incident->snapshot.take_positions();
    opened = incident->opened;
  }
  std::optional<Places> named = positions.empty() ? std::nullopt : named_places(positions);
  if (!named) return;
  const LockedStore store;
  Incident* incident = store->find(key);
  // Another thread may have replaced it meanwhile.
  if (incident == nullptr || incident->opened != opened) return;
  incident->snapshot.set_places(std::move(*named));
  if (incident->saved != Clock::time_point()) incident->save();
}

bool absorb_after_context_error() {
  const LockedStore store;
  Incident* first = store->find(store->context_error_key);
  if (first == nullptr) return false;
  ++first->failure().later_failures;
  store->update(*first);
  return true;
}

void forget_context_error() { LockedStore()->context_error_key = 0; }

bool resolve_incident(uint64_t key, api::Stage stage) {
  const LockedStore store;
  Incident* incident = store->find(key);
  if (incident == nullptr) return true;
  if (stage < incident->stage) return false;
  if (incident->pending) {
    store->remove(*incident);
  } else if (!incident->failure().context_error) {
    incident->failure().recovered = true;
    store->update(*incident);
  }
  return true;
}

void close_incident(uint64_t key) {
  const LockedStore store;
  Incident* incident = store->find(key);
  if (incident != nullptr && incident->pending) {
    process::on_alternate_stack([&] { store->confirm(*incident); });
  }
}

void note_progress(const track::Record& call, track::ThreadState& thread) {
  const process::NoCancellation no_cancellation;
  const LockedStore store;
  const bool allocates = call.function->has(api::Function::kAllocates);
  thread.awaits_progress = false;
  for (auto next = store->incidents.begin(); next != store->incidents.end();) {
    Incident& incident = *next++;
    if (incident.waits_as(Doubt::kProbe) && incident.thread == &thread) {
      // A program that goes on to run kernels did without.
      thread.awaits_progress |= allocates;
      if (!allocates) store->remove(incident);
      continue;
    }
    if (!incident.wants_draft() || incident.doubt == Doubt::kRefusal) continue;
    if (incident.thread != &thread) {
      // The kernel that was chosen may run on another thread than the autotuner's.
      if (!allocates && incident.doubt == Doubt::kLaunch) mark_survived(incident);
    } else if (allocates ? note_allocation(incident, call) : note_launch(incident)) {
      store->remove(incident);
    } else {
      thread.awaits_progress = true;
    }
  }
}

void drop_probes_answered_by(const track::Record& call, const track::ThreadState& thread) {
  const process::NoCancellation no_cancellation;
  const LockedStore store;
  for (auto next = store->incidents.begin(); next != store->incidents.end();) {
    Incident& incident = *next++;
    const bool is_answered =
        call.function == incident.call->function || call.function->id == api::Fn::cuInit;
    if (incident.waits_as(Doubt::kProbe) && incident.thread == &thread && is_answered)
      store->remove(incident);
  }
}

bool any_refusal_waits() { return store_state.refusal_waits.load(std::memory_order_relaxed); }

bool awaits_progress(const track::ThreadState& thread) {
  return thread.awaits_progress || store_state.launch_waits.load(std::memory_order_relaxed);
}

bool has_unsettled_incidents() {
  return (store_state.unsettled_in != 0 && store_state.unsettled_in == getpid()) ||
         has_open_inventory();
}

bool lacks_drafts() { return store_state.draft_missing; }

bool count_other_file() {
  if (++file_count <= process::settings().max_files) return true;
  --file_count;
  return false;
}

std::vector<std::string> take_news(bool work_failed) {
  if (the_store.existing() == nullptr) return {};
  const LockedStore store;
  if (work_failed) store->settle(Ending::kFailed, true);
  std::vector<std::string> paths;
  for (Incident& incident : store->incidents) {
    if (std::exchange(incident.is_news, false) && !incident.pending &&
        !incident.file.path().empty() &&
        Incident::weight(incident.failure()) >= Incident::kFailure) {
      paths.push_back(incident.file.path());
    }
  }
  return paths;
}

void settle_incidents(Ending ending) {
  unless_stuck([&](IncidentStore& store) { store.settle(ending); });
  finish_inventory();
}

void settle_at_exit(Ending ending) {
  the_store.get();
  unless_stuck([&](IncidentStore& store) { store.settle_from_now_on(ending); });
  finish_inventory();
}

void save_drafts() {
  unless_stuck([](IncidentStore& store) { store.save_drafts(); });
}

void forget_incidents_after_fork() {
  the_store.abandon();
  file_count = 0;
  store_state.refusal_waits = store_state.launch_waits = store_state.draft_missing = false;
  store_state.unsettled_in = 0;
  process::before_default_signals(nullptr);
}

}  // namespace cudnnspy::report
