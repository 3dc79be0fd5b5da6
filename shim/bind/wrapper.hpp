// What the generated wrappers are made of.
#pragma once

#include "api_frequent.hpp"
#include "shim/bind/observe.hpp"
#include "shim/bind/routes.hpp"
#include "shim/track/frequent.hpp"

namespace cudnnspy::bind {

struct Site {
  uint16_t function;
  uint8_t source;  // A version for an exported wrapper; the number of a copy for a pinned one.
  bool is_pinned;
};

enum class Path : uint8_t { kGeneral, kFrequent, kQuery };

api::Word dispatch(Site site, const void* caller, const api::Word* words);
void observe_failed_query(Site site, const void* caller, const api::Word* words, api::Word result);
// For the frequent call that this thread has just made. Gives the result back.
[[gnu::cold]] api::Word observe_unusual(api::Fn id, api::Word result);

inline bool is_nested() { return track::here.inside_wrapper || track::here.inside_query; }

// Shared by all wrappers of one signature.
template <class... Args>
struct Signature {
  [[gnu::noinline]] static api::Word intercept(Args... args, Site site, const void* caller) {
    const api::Word words[] = {api::to_word(args)..., 0};
    return dispatch(site, caller, words);
  }

  [[gnu::noinline, gnu::cold]] static api::Word failed_query(Args... args, Site site,
                                                             const void* caller, api::Word result) {
    const api::Word words[] = {api::to_word(args)..., 0};
    observe_failed_query(site, caller, words, result);
    return result;
  }
};

// Null until the site has been through dispatch, and for good if every call must go there.
struct Shortcut {
  const cuda::Library* library = nullptr;
  void* target = nullptr;
};
[[gnu::always_inline]] inline Shortcut shortcut(api::LibraryId library, Site site,
                                                const void* caller) {
  const auto to = [&](const BoundLibrary& bound) {
    return Shortcut{&bound.library(), bound.shortcut(site.function, !site.is_pinned)};
  };
  if (site.is_pinned) return to(*pinned[static_cast<size_t>(library)][site.source].load());
  const Route* route = known_route(site.source, caller);
  return route != nullptr ? to(*route->library) : Shortcut();
}

// Most of a training step's calls are cudaGetDevice, so a query that succeeds touches no record.
template <class... Args>
[[gnu::always_inline]] inline api::Word query(api::LibraryId library, Site site, const void* caller,
                                              Args... args) {
  void* target = shortcut(library, site, caller).target;
  if (target == nullptr) [[unlikely]] {
    return Signature<Args...>::intercept(args..., site, caller);
  }
  const api::Word result =
      track::as_query([&] { return reinterpret_cast<api::Word (*)(Args...)>(target)(args...); });
  if (static_cast<int32_t>(result) == 0) return result;
  return Signature<Args...>::failed_query(args..., site, caller, result);
}

// What dispatch does, for a call that is not the first of its kind.
template <const api::Function& Row, class... Args>
api::Word frequent(Site site, const void* caller, Args... args) {
  constexpr bool kIsSketched = track::is_sketched(Row);
  const auto [library, target] = shortcut(Row.library, site, caller);
  track::ThreadState* thread = track::existing_thread();
  // No query sets a descriptor.
  if (target == nullptr || thread == nullptr ||
      (kIsSketched ? track::here.inside_wrapper : is_nested())) [[unlikely]] {
    return Signature<Args...>::intercept(args..., site, caller);
  }
  auto* real = reinterpret_cast<api::Word (*)(Args...)>(target);
  const InsideWrapper inside(*thread);
  thread->library = library;
  if constexpr (!kIsSketched) thread->caller = caller;
  api::Word* word = thread->arguments;
  ((*word++ = api::to_word(args)), ...);
  const api::Word result = call_in_flight(Row, *thread, [&] { return real(args...); });
  if (status_of(Row, result) != 0) return observe_unusual(Row.id, result);
  if constexpr (kIsSketched) {
    return track::FrequentCall<Row>::note(*thread) ? 0 : observe_unusual(Row.id, 0);
  } else {
    observe_frequent<Row>(*thread);
    return 0;
  }
}

template <uint16_t Function, Path Way, class... Args>
api::Word intercept(Site site, const void* caller, Args... args) {
  if constexpr (Way == Path::kFrequent) {
    return frequent<api::frequent::kRow<Function>>(site, caller, args...);
  } else if constexpr (Way == Path::kQuery) {
    return query(api::frequent::kLibraryOf[Function], site, caller, args...);
  } else {
    return Signature<Args...>::intercept(args..., site, caller);
  }
}

// The copies of a frequent function share their code.
template <uint16_t Function, class... Args>
[[gnu::flatten, gnu::noinline]] api::Word pinned_frequent(Args... args, uint8_t copy,
                                                          const void* caller) {
  return intercept<Function, Path::kFrequent>({Function, copy, true}, caller, args...);
}

template <uint16_t Function, Path Way, uint8_t Copy, class... Args>
api::Word pinned_entry(Args... args) {
  const void* caller = __builtin_return_address(0);
  if constexpr (Way == Path::kFrequent) {
    return pinned_frequent<Function, Args...>(args..., Copy, caller);
  } else {
    return intercept<Function, Way>({Function, Copy, true}, caller, args...);
  }
}

using PinnedWrappers = void* const[kPinnedCopies];
extern const PinnedWrappers kPinnedWrappers[api::kFunctionCount];

}  // namespace cudnnspy::bind

// The version is not the default one (a single @), so only a reference that was linked against that
// very library binds to it. Weak references and dlsym probes stay null where there is no cuDNN.
#define CUDNNSPY_EXPORT(symbol, function, version, path, parameters, ...)                    \
  extern "C" [[gnu::visibility("default"),                                                   \
               gnu::flatten]] Word cudnnspy_##function##_##version parameters {              \
    return bind::intercept<function, bind::Path::path>(                                      \
        {function, version, false}, __builtin_return_address(0) __VA_OPT__(, ) __VA_ARGS__); \
  }                                                                                          \
  asm(".symver cudnnspy_" #function "_" #version ", " symbol);

#define CUDNNSPY_PINNED_COPY(function, path, copy, ...)                                          \
  (reinterpret_cast<void*>(&cudnnspy::bind::pinned_entry<(function), cudnnspy::bind::Path::path, \
                                                         (copy)__VA_OPT__(, ) __VA_ARGS__>))

#define CUDNNSPY_PINNED(function, path, ...)                  \
  {                                                           \
    CUDNNSPY_PINNED_COPY(function, path, 0, __VA_ARGS__),     \
        CUDNNSPY_PINNED_COPY(function, path, 1, __VA_ARGS__), \
        CUDNNSPY_PINNED_COPY(function, path, 2, __VA_ARGS__), \
        CUDNNSPY_PINNED_COPY(function, path, 3, __VA_ARGS__)  \
  }
