#include "shim/python/stack.hpp"

#include <fmt/format.h>
#include <pthread.h>

#include <algorithm>

#include "core/model/private_paths.hpp"
#include "shim/process/undisturbed.hpp"
#include "shim/python/frames.hpp"

namespace cudnnspy::python {
namespace {

using Lines = std::vector<std::string>;

constexpr size_t kMostFrames = 64;
constexpr size_t kMostThreads = 1024;

// One look at the interpreter: asked again, it gives the same answers.
class View {
 public:
  explicit View(const Interpreter& python)
      : python_(python), layout_(*python.layout), memory_(layout_) {}

  // Those that are inside Python code, newest first; or this one alone, if it is.
  std::vector<uintptr_t> threads() {
    std::vector<uintptr_t> found;
    uintptr_t thread = python_.newest_thread;
    for (size_t count = 0; thread != 0 && count < kMostThreads; ++count) {
      if (memory_.at(thread + Layout::kInterpreterOfThread) != python_.address) break;
      if (frames_.innermost(thread) != 0) {
        if (is_this_thread(thread)) return {thread};
        found.push_back(thread);
      }
      thread = memory_.at(thread + Layout::kNextThread);
    }
    return found;
  }

  bool is_this_thread(uintptr_t thread) {
    return memory_.at(thread + layout_.thread.id) == pthread_self();
  }

  // Changes as the thread runs.
  std::array<uintptr_t, 3> position(uintptr_t thread) {
    const uintptr_t frame = frames_.innermost(thread);
    return {frame, frames_.code(frame), frames_.instruction(frame)};
  }

  Lines stack(uintptr_t thread, size_t most) {
    Lines lines;
    uintptr_t frame = frames_.innermost(thread);
    for (size_t count = 0; frame != 0 && lines.size() < most && count < 2 * kMostFrames; ++count) {
      if (!memory_.has_type(frames_.code(frame), "code")) break;
      if (const auto source = read_frame(layout_, memory_, frame)) {
        lines.push_back(fmt::format("{}:{} in {}", model::source_path_to_post(source->file),
                                    source->line, source->function));
      }
      frame = frames_.caller(frame);
    }
    return lines;
  }

 private:
  const Interpreter& python_;
  const Layout& layout_;
  Memory memory_;
  Frames<Memory> frames_{layout_, memory_};
};

// Nothing records which thread waits for which, but one inside PyTorch's backward surely does.
Lines stack_of_waiting_thread(const Interpreter& python, View& view,
                              std::vector<uintptr_t> threads) {
  std::vector<uintptr_t> in_backward;
  std::ranges::copy_if(threads, std::back_inserter(in_backward), [&](uintptr_t thread) {
    const Lines top = view.stack(thread, 1);
    return !top.empty() && top.front().starts_with("torch/autograd/");
  });
  if (!in_backward.empty()) threads = std::move(in_backward);
  const uintptr_t oldest = threads.back();
  Lines lines = view.stack(oldest, kMostFrames);
  // A thread that moved was not waiting, and what was read of it may be torn.
  if (lines.empty() || View(python).position(oldest) != view.position(oldest)) return {};
  lines.front() += threads.size() == 1
                       ? " [waiting for a native thread]"
                       : fmt::format(" [oldest of {} threads that may be waiting for a native one]",
                                     threads.size());
  return lines;
}

}  // namespace

Lines stack_lines() {
  const process::KeepErrno keep_errno;
  const auto python = find_interpreter();
  if (!python) return {};
  View view(*python);
  std::vector<uintptr_t> threads = view.threads();
  if (threads.empty()) return {};
  if (view.is_this_thread(threads.front())) return view.stack(threads.front(), kMostFrames);
  return stack_of_waiting_thread(*python, view, std::move(threads));
}

}  // namespace cudnnspy::python
