// The way of every wrapped call but those that wrapper.hpp can finish by itself.

#include "shim/bind/entry_points.hpp"
#include "shim/bind/wrapper.hpp"
#include "shim/track/inner_calls.hpp"

namespace cudnnspy::bind {
namespace {

using api::Fn;
using api::Function;
using api::Word;
using track::Invocation;
using track::ThreadState;

[[gnu::noinline]] void observe_any(const Invocation& call, Word result, const Before& before,
                                   ThreadState& thread) {
  observe<track::AnyRow>(call, result, before, thread);
}

// It is neither recorded nor counted as a launch: the outermost call stands for it.
[[gnu::noinline]] void observe_nested(Invocation call, Word result) {
  const Function& function = call.function;
  call.status = status_of(function, result);
  const track::OwnWork own_work;
  process::unnoticed([&] {
    if (function.has(Function::kIrregular) &&
        function.id != api::library(function.library).last_error) {
      track::note_kernel(call);
    }
    if (const Function* outer = own_work.interrupted(); outer != nullptr) {
      track::note_inner_call(call, *outer, *track::existing_thread());
    }
  });
}

[[gnu::noinline]] void observe_query(Invocation call, Word result) {
  if (is_nested()) return observe_nested(call, result);
  ThreadState* thread = track::this_thread();
  if (thread == nullptr) return;
  const InsideWrapper inside(*thread);
  call.status = status_of(call.function, result);
  process::unnoticed([&] { observe_any(call, result, kNothingBefore, *thread); });
}

void observe_latest(const Function& function, Word result, const Before& before,
                    ThreadState& thread) {
  process::unnoticed([&] {
    Invocation call = track::invocation_of(function, thread);
    call.status = status_of(function, result);
    observe_any(call, result, before, thread);
  });
}

[[gnu::noinline]] Word call_and_observe(const Function& function, const cuda::Library& library,
                                        const Word* words, const void* caller, void* target) {
  ThreadState* thread = track::this_thread();
  if (thread == nullptr) return function.invoke(target, words);
  const InsideWrapper inside(*thread);
  track::copy_words(thread->arguments, words, function.parameters.size());
  thread->library = &library;
  thread->caller = caller;
  const Invocation call{function, library, thread->arguments, caller};
  Before before;
  if (function.has(track::kConcernsOrder)) {
    process::unnoticed([&] { before.point = track::point_before(call, *thread); });
  }
  if (observing() && report::Inspection::is_wanted(function)) {
    process::unnoticed(
        [&] { before.inspection = std::make_unique<report::Inspection>(call, *thread); });
  }
  const Word result =
      call_in_flight(function, *thread, [&] { return function.invoke(target, words); });
  observe_latest(function, result, before, *thread);
  return result;
}

BoundLibrary& library_of(Site site, const Function& function, const void* caller) {
  return site.is_pinned ? *pinned[static_cast<size_t>(function.library)][site.source].load()
                        : route(function, site.source, caller);
}

void* target_of(Site site, const Function& function, BoundLibrary& bound) {
  void* target = bound.shortcut(site.function, !site.is_pinned);
  if (target != nullptr) return target;
  target = site.is_pinned ? bound.own_target(function) : bound.linked_target(function);
  if (!observing()) bound.open_shortcut(site.function, !site.is_pinned, target);
  return target;
}

}  // namespace

Word dispatch(Site site, const void* caller, const Word* words) {
  const Function& function = api::kFunctions[site.function];
  BoundLibrary& bound = library_of(site, function, caller);
  void* target = target_of(site, function, bound);
  if (finds_entry_points(function)) [[unlikely]] {
    return find_entry_point(bound, function, target, words, caller);
  }
  if (is_nested()) {
    const Word result = function.invoke(target, words);
    if (status_of(function, result) != 0 || function.has(Function::kIrregular) ||
        function.id == Fn::cudaConfigureCall) {
      observe_nested({function, bound.library(), words, caller}, result);
    }
    return result;
  }
  if (!function.has(Function::kCheapQueries) || !function.has(Function::kQuery) ||
      function.has(Function::kPolls)) {
    return call_and_observe(function, bound.library(), words, caller, target);
  }
  const Word result = track::as_query([&] { return function.invoke(target, words); });
  if (static_cast<int32_t>(result) != 0 || function.has(Function::kIrregular) || observing()) {
    observe_query({function, bound.library(), words, caller}, result);
  }
  return result;
}

void observe_failed_query(Site site, const void* caller, const Word* words, Word result) {
  const Function& function = api::kFunctions[site.function];
  observe_query({function, library_of(site, function, caller).library(), words, caller}, result);
}

Word observe_unusual(api::Fn id, Word result) {
  observe_latest(api::function(id), result, kNothingBefore, *track::existing_thread());
  return result;
}

}  // namespace cudnnspy::bind
