#include "shim/process/fault_guard.hpp"

#include <csetjmp>
#include <csignal>
#include <utility>

namespace cudnnspy::process {
namespace {

thread_local sigjmp_buf* escape = nullptr;

class Guard {
 public:
  explicit Guard(sigjmp_buf& here) : outer_(std::exchange(escape, &here)) {}
  ~Guard() { escape = outer_; }
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;

 private:
  sigjmp_buf* const outer_;
};

sigset_t unblock_faults() {
  sigset_t faults;
  sigset_t before;
  sigemptyset(&faults);
  sigaddset(&faults, SIGSEGV);
  sigaddset(&faults, SIGBUS);
  pthread_sigmask(SIG_UNBLOCK, &faults, &before);
  return before;
}

}  // namespace

[[gnu::hot]] void run_despite_rare_faults(void (*work)(void*), void* argument) {
  sigjmp_buf here;
  const Guard guard(here);
  if (sigsetjmp(here, 0) == 0) {
    work(argument);
  } else {
    unblock_faults();
  }
}

void run_despite_faults(void (*work)(void*), void* argument) {
  const sigset_t before = unblock_faults();
  run_despite_rare_faults(work, argument);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void escape_if_guarded(int signal) {
  if (escape != nullptr && (signal == SIGSEGV || signal == SIGBUS)) siglongjmp(*escape, 1);
}

}  // namespace cudnnspy::process
