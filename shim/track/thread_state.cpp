#include "shim/track/thread_state.hpp"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <new>

#include "shim/process/output.hpp"
#include "shim/process/undisturbed.hpp"

namespace cudnnspy::track {
namespace {

std::atomic<ThreadState*> threads;

// Its launches stay, since they can still be what fails.
void retire(void* argument) {
  auto* state = static_cast<ThreadState*>(argument);
  state->recent.clear();
  release(std::exchange(state->last_query, nullptr));
  for (Record*& success : state->successes) release(std::exchange(success, nullptr));
  state->inner_failure = state->inner_grid = state->inner_failure_grid = state->hashed_graph = {};
  state->scalars = {};
  state->unread_errors.clear();
  state->last_runtime_error = 0;
  state->device = 0;
  state->pool.clear();
  here.state = nullptr;
  state->taken.store(false, std::memory_order_release);
}

ThreadState* take_state() {
  for (ThreadState* state = all_threads(); state != nullptr; state = state->next) {
    if (!state->taken.exchange(true, std::memory_order_acquire)) return state;
  }
  auto* state = new (std::nothrow) ThreadState;
  if (state == nullptr) return nullptr;
  state->next = threads.load();
  while (!threads.compare_exchange_weak(state->next, state)) {
  }
  return state;
}

// A key, not a thread_local destructor: it also covers calls made from other destructors. Unlike a
// static's guard, pthread_once starts afresh in a child that was forked meanwhile.
void retire_at_thread_end(ThreadState* state) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  static pthread_key_t key;
  static bool has_key;
  pthread_once(&once, [] { has_key = pthread_key_create(&key, retire) == 0; });
  if (has_key) pthread_setspecific(key, state);
}

}  // namespace

ThreadState* adopt_thread() {
  const process::KeepErrno keep_errno;
  here.state = take_state();
  if (here.state == nullptr) {
    process::say_out_of_memory();
    return nullptr;
  }
  here.state->id = static_cast<int32_t>(syscall(SYS_gettid));
  retire_at_thread_end(here.state);
  return here.state;
}

const cuda::Driver& driver_of(ThreadState& thread) {
  const uint64_t unloads = cuda::unload_count();
  if (!thread.driver || !thread.driver->object() || thread.driver_found_at != unloads)
    thread.driver.emplace();
  thread.driver_found_at = unloads;
  return *thread.driver;
}

ThreadState* all_threads() { return threads.load(std::memory_order_acquire); }

void reset_threads_after_fork() {
  for (ThreadState* state = all_threads(); state != nullptr; state = state->next) {
    // The parent's launches are not this process's. Their records may be half-pushed, so they leak.
    state->launches = {};
    state->orderings = {};
    state->waits = {};
    state->work_lock.unlock();
    state->open_problems.clear();
    state->awaits_progress = false;
  }
  if (here.state != nullptr) here.state->id = getpid();
}

}  // namespace cudnnspy::track
