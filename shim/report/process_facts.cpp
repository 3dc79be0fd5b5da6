#include "shim/report/process_facts.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include "shim/process/alternate_stack.hpp"
#include "shim/process/settings.hpp"
#include "shim/process/undisturbed.hpp"
#include "shim/track/last_error.hpp"

namespace cudnnspy::report {
namespace {

// Never changed or freed, so that a signal handler can read it. One for each library and device.
struct Kept {
  cuda::Libraries libraries;
  model::Environment environment;
  const Kept* next;
};

std::atomic<const cuda::Library*> in_use[api::kLibraryCount];
std::atomic<bool> prepared[api::kLibraryCount];
std::atomic<const Kept*> all_kept;
std::atomic<const Kept*> latest_kept;
std::atomic<bool> runtime_started;
bool forked_after_cuda = false;

const Kept* find_kept(const cuda::Libraries& libraries, std::optional<int> device) {
  for (const Kept* kept = all_kept; kept != nullptr; kept = kept->next) {
    if (kept->libraries.cudnn == libraries.cudnn && kept->libraries.cudart == libraries.cudart &&
        kept->libraries.blas == libraries.blas && kept->environment.current_device == device) {
      return kept;
    }
  }
  return nullptr;
}

}  // namespace

void note_library_in_use(const cuda::Library& library) {
  in_use[static_cast<size_t>(library.id())] = &library;
}

cuda::Libraries libraries_with(const cuda::Library* library) {
  const auto pick = [&](api::LibraryId id) -> const cuda::Library* {
    if (library != nullptr && library->id() == id) return library;
    return in_use[static_cast<size_t>(id)];
  };
  const bool is_lt = library != nullptr && library->id() == api::LibraryId::cublasLt;
  return {pick(api::LibraryId::cudnn), pick(api::LibraryId::cudart),
          pick(is_lt ? api::LibraryId::cublasLt : api::LibraryId::cublas)};
}

model::Environment fresh_environment(const cuda::Library* called, track::ThreadState& thread) {
  const cuda::Driver driver = track::driver_of(thread);
  cuda::Libraries libraries = libraries_with(called);
  // The driver's caller may be one of those libraries, with a lock held that a question would need.
  const bool only_driver = called != nullptr && called->id() == api::LibraryId::driver;
  if (only_driver && find_kept(libraries, driver.current_device()) == nullptr) libraries = {};
  if (const Kept* kept = find_kept(libraries, driver.current_device())) {
    latest_kept = kept;
    model::Environment environment = kept->environment;
    cuda::add_free_memory(environment, driver);
    return environment;
  }
  const bool started = libraries.cudnn != nullptr && libraries.cudnn->is_started();
  const track::OwnQueries own_queries(thread, started ? libraries.cudnn : nullptr);
  model::Environment environment =
      cuda::query_environment(libraries, driver, process::settings().identify);
  // Any other answer can still change.
  if (environment.current_device && (started || libraries.cudnn == nullptr)) {
    auto* kept = new Kept{libraries, environment, all_kept};
    while (!all_kept.compare_exchange_weak(kept->next, kept)) {
    }
    latest_kept = kept;
  }
  return environment;
}

model::Environment kept_environment() {
  const Kept* kept = latest_kept;
  if (kept == nullptr) return {.no_devices_because = model::absence::kNoneInUse};
  model::Environment environment = kept->environment;
  environment.free_memory.reset();
  environment.available_memory.reset();
  return environment;
}

void prepare_environment(const cuda::Library& library, track::ThreadState& thread) {
  std::atomic<bool>& done = prepared[static_cast<size_t>(library.id())];
  if (done.load(std::memory_order_relaxed) || done.exchange(true)) return;
  if (library.id() == api::LibraryId::driver && latest_kept != nullptr) return;
  const process::NoCancellation no_cancellation;
  process::on_alternate_stack([&] { fresh_environment(&library, thread); });
}

bool was_prepared(api::LibraryId library) { return prepared[static_cast<size_t>(library)]; }

bool has_seen_several_gpus() {
  const Kept* kept = latest_kept;
  return kept != nullptr && kept->environment.devices.size() > 1;
}

model::Process process_facts() {
  model::Process facts{
      .id = getpid(), .rank = process::rank(), .forked_after_cuda = forked_after_cuda};
  if (utsname system{}; process::settings().identify && uname(&system) == 0) {
    facts.host = system.nodename;
    facts.job = process::job_id();
  }
  return facts;
}

void note_runtime_started() { runtime_started.store(true, std::memory_order_relaxed); }

bool was_forked_after_cuda() { return forked_after_cuda; }

void note_fork() { forked_after_cuda = runtime_started; }

}  // namespace cudnnspy::report
