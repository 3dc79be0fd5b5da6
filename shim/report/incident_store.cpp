#include "shim/report/incident_store.hpp"

#include <unistd.h>

#include <algorithm>
#include <ranges>

#include "shim/process/background.hpp"
#include "shim/process/default_signals.hpp"
#include "shim/process/output.hpp"
#include "shim/process/settings.hpp"
#include "shim/process/signal_context.hpp"
#include "shim/report/endings.hpp"
#include "shim/report/fingerprint.hpp"
#include "shim/report/inventory.hpp"
#include "shim/report/process_facts.hpp"
#include "shim/report/run_events.hpp"

namespace cudnnspy::report {
namespace {

constexpr auto kSaveInterval = std::chrono::seconds(1);
// A thread that makes no call for this long has given up its search.
constexpr auto kPatience = std::chrono::seconds(5);

size_t most_pending(Doubt doubt) { return doubt == Doubt::kRefusal ? 256 : 8; }

bool is_in_call(const Incident& incident) { return incident.thread->activity % 2 != 0; }

bool lacks_draft(Incident& incident) {
  return incident.wants_draft() && incident.saved == Clock::time_point();
}

bool has_work_for_timer(Incident& incident) {
  if (!incident.pending) return incident.stale || !incident.file.is_announced();
  return incident.doubt == Doubt::kRefusal || lacks_draft(incident);
}

// Freeing, destroying and the like can fail because the program is already on its way out.
bool is_new_work(const Incident* incident) {
  using api::Function;
  return incident->call->function->has(Function::kComputes | Function::kAllocates |
                                       Function::kLaunches);
}

// `later` holds the failures that came after it and get files.
bool mattered(Incident& incident, Ending ending, const std::vector<Incident*>& later) {
  const bool went_on_to_fail =
      incident.launches_since > 0 ? !later.empty() : std::ranges::any_of(later, is_new_work);
  const bool may_be_the_cause = ending != Ending::kSucceeded && !went_on_to_fail;
  const auto same_memory = [&](const Incident* other) {
    return other->doubt == Doubt::kAllocation && is_same_memory(*other->call, *incident.call);
  };
  switch (incident.doubt) {
    case Doubt::kLaunch: return !incident.survived || may_be_the_cause;
    case Doubt::kAllocation:
      if (incident.survived) return may_be_the_cause;
      return ending != Ending::kSucceeded && std::ranges::none_of(later, same_memory);
    case Doubt::kProbe: return ending == Ending::kFailed && later.empty();
    default: return true;
  }
}

// An interruption shows neither that these mattered nor that they did not, and an exec can fail.
// Any draft stays. A search that is still going on has not failed.
bool stays_undecided(const Incident& incident, Ending ending) {
  return ending == Ending::kInterrupted && incident.pending &&
         (incident.survived || incident.doubt == Doubt::kProbe ||
          (incident.doubt == Doubt::kRefusal && is_in_call(incident)));
}

}  // namespace

Incident* IncidentStore::find(uint64_t key) {
  const auto found = std::ranges::find(incidents, key, &Incident::key);
  return found != incidents.end() ? &*found : nullptr;
}

void IncidentStore::add(Incident fresh) {
  Incident& incident = incidents.emplace_back(std::move(fresh));
  const Doubt doubt = incident.doubt;
  if (doubt == Doubt::kNone) return confirm(incident);
  if (ending_) return settle(*ending_);
  // A search has many refusals, and a draft for each would slow it.
  if (doubt != Doubt::kRefusal && incident.wants_draft()) incident.save();
  const auto is_alike = [&](const Incident& other) { return other.waits_as(doubt); };
  if (std::cmp_less_equal(std::ranges::count_if(incidents, is_alike), most_pending(doubt))) return;
  Incident& oldest = *std::ranges::find_if(incidents, is_alike);
  doubt == Doubt::kRefusal ? confirm(oldest) : remove(oldest);
}

void IncidentStore::update(Incident& incident) {
  incident.stale = incident.is_news = true;
  if (ending_ && !incident.pending) incident.save();
}

void IncidentStore::remove(Incident& incident) {
  incident.file.remove();
  if (!incident.pending) --file_count;
  incidents.remove_if([&](const Incident& other) { return &other == &incident; });
}

// The first failures may have led to the rest, and the last may have ended the process. So of the
// lightest files, the oldest beyond half of the limit goes.
Incident* IncidentStore::next_to_give_way(const model::Failure& failure) {
  std::vector<Incident*> lightest;
  for (Incident& incident : incidents) {
    if (incident.pending || incident.key == context_error_key) continue;
    const Incident::Weight weight = Incident::weight(incident.failure());
    if (!lightest.empty() && weight < Incident::weight(lightest[0]->failure())) lightest.clear();
    if (lightest.empty() || weight == Incident::weight(lightest[0]->failure())) {
      lightest.push_back(&incident);
    }
  }
  if (lightest.empty()) return nullptr;
  Incident* chosen = lightest[std::min(process::settings().max_files / 2, lightest.size() - 1)];
  const Incident::Weight weight = Incident::weight(failure);
  return weight >= Incident::kFailure || weight > Incident::weight(chosen->failure()) ? chosen
                                                                                      : nullptr;
}

void IncidentStore::say_full() {
  if (std::exchange(said_full_, true)) return;
  const size_t most = process::settings().max_files;
  process::say("CUDNNSPY_MAX_FILES=" + std::to_string(most) + " is reached: " +
               (most > 0 ? "only the first and the latest failures keep their files"
                         : "failures leave no file"));
}

bool IncidentStore::has_room(const model::Failure& failure) {
  const size_t most = process::settings().max_files;
  // The files that signals asked for never give way, and must not keep a failure out.
  const bool is_only_failure = most > 0 && Incident::weight(failure) >= Incident::kFailure &&
                               std::ranges::all_of(incidents, &Incident::pending);
  if (file_count < most || is_only_failure || next_to_give_way(failure) != nullptr) return true;
  say_full();
  return false;
}

void IncidentStore::confirm(Incident& incident) {
  if (!has_room(incident.failure())) return remove(incident);
  Incident* other =
      file_count >= process::settings().max_files ? next_to_give_way(incident.failure()) : nullptr;
  const bool is_one_of_many =
      other != nullptr && Incident::weight(other->failure()) >= Incident::kFailure;
  incident.save();
  incident.pending = false;
  ++file_count;
  if (other != nullptr) remove(*other);
  last_confirmed_ = Clock::now();
  if (incident.failure().context_error && context_error_key == 0) context_error_key = incident.key;
  // Notices would flood stderr, so past the limit they wait for a pause, by when most are gone.
  if (is_one_of_many) say_full();
  if (!is_one_of_many || ending_) incident.file.announce(incident.snapshot.recording());
}

void IncidentStore::settle(Ending ending, bool only_news) {
  std::vector<Incident*> failures;
  std::vector<Incident*> harmless;
  for (Incident& incident : incidents | std::views::reverse) {
    if (only_news && (!incident.is_news || incident.failure().recovered)) continue;
    if (stays_undecided(incident, ending)) continue;
    if (incident.pending && !mattered(incident, ending, failures)) {
      harmless.push_back(&incident);
    } else if (incident.pending || Incident::weight(incident.failure()) >= Incident::kFailure) {
      failures.push_back(&incident);
    }
  }
  // A pool's worker hands its exception to its parent, and exits 0.
  const auto fatal_to_others = std::ranges::find_if(harmless, [](Incident* incident) {
    return incident->doubt == Doubt::kAllocation
               ? incident->wants_draft()
               : incident->call->is(api::Fn::cuInit) && was_forked_after_cuda() &&
                     incident->call->status == api::CUDA_ERROR_NOT_INITIALIZED;
  });
  if (ending == Ending::kSucceeded && fatal_to_others != harmless.end()) {
    offer_to_run(model::run_channel::kWithheld, (*fatal_to_others)->snapshot.recording());
  }
  for (Incident* incident : harmless) remove(*incident);
  // Making room removes only those that are not pending.
  std::erase_if(failures, [](const Incident* incident) { return !incident->pending; });
  for (Incident* incident : failures | std::views::reverse) confirm(*incident);
  for (Incident& incident : incidents) {
    if (incident.pending) continue;
    if (incident.stale) incident.save();
    if (!incident.file.is_announced()) incident.file.announce(incident.snapshot.recording());
  }
}

void IncidentStore::settle_from_now_on(Ending ending) {
  settle(ending);
  ending_ = ending;
}

void IncidentStore::save_drafts() {
  for (Incident& incident : incidents) {
    if (lacks_draft(incident)) incident.save();
  }
}

// Gives whether anything is left to do.
bool IncidentStore::tick() {
  const auto now = Clock::now();
  std::vector<Incident*> given_up;
  for (Incident& incident : incidents) {
    if (!incident.pending) {
      if (incident.stale && now - incident.saved >= kSaveInterval) incident.save();
      if (!incident.file.is_announced() && now - last_confirmed_ >= kSaveInterval) {
        incident.file.announce(incident.snapshot.recording());
      }
      continue;
    }
    if (lacks_draft(incident) && now - incident.opened >= kSaveInterval) incident.save();
    if (incident.doubt != Doubt::kRefusal) continue;
    const uint64_t activity = incident.thread->activity.load(std::memory_order_relaxed);
    if (std::exchange(incident.activity, activity) != activity || is_in_call(incident)) {
      incident.active = now;
    }
    if (now - incident.active >= kPatience) given_up.push_back(&incident);
  }
  for (Incident* incident : given_up) confirm(*incident);
  return std::ranges::any_of(incidents, has_work_for_timer);
}

void IncidentStore::publish_state() {
  const auto any = [&](auto holds) { return std::ranges::any_of(incidents, holds); };
  const auto poll = [](void* argument) {
    auto& store = *static_cast<IncidentStore*>(argument);
    const std::lock_guard hold(store.mutex);
    store.timer_running_ = !store.ending_ && store.tick();
    store.publish_state();
    return store.timer_running_;
  };
  if (!timer_running_ && !ending_ && !process::in_signal_context() && any(has_work_for_timer)) {
    timer_running_ = process::poll_in_background(poll, this);
    if (!timer_running_) save_drafts();
  }
  store_state.refusal_waits = any([](Incident& each) { return each.waits_as(Doubt::kRefusal); });
  store_state.launch_waits =
      any([](Incident& each) { return each.waits_as(Doubt::kLaunch) && !each.survived; });
  store_state.draft_missing = any(lacks_draft);
  const bool is_unsettled =
      any([](Incident& each) { return each.stale || !each.file.is_announced(); });
  store_state.unsettled_in = is_unsettled ? getpid() : 0;
  // With CUDNNSPY_PRINT, the disk may go with the process.
  const bool can_be_lost =
      has_open_inventory() || any([](Incident& each) {
        return each.pending ? lacks_draft(each) || (process::settings().print && each.wants_draft())
                            : !each.file.is_announced();
      });
  // One search follows another, and each change takes a hundred system calls. So while the timer
  // runs, the handlers stay until its last tick.
  if (!can_be_lost && timer_running_ && !ending_) return;
  process::before_default_signals(can_be_lost ? +[] { end_abruptly(Ending::kInterrupted); }
                                              : nullptr);
}

}  // namespace cudnnspy::report
