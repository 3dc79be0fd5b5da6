// What follows a call is written once, over a Row that gives the function's row of the spec. For a
// frequent function the compiler knows that row, and keeps only the steps that apply to it.
#pragma once

#include "shim/track/invocation.hpp"

namespace cudnnspy::track {

struct AnyRow {
  static constexpr size_t kMostParameters = api::kMostParameters;

  static const api::Function& of(const Invocation& call) { return call.function; }

  template <class Visit>
  static void for_each_indirect(const Invocation& call, Visit visit) {
    for (uint64_t rest = call.function.indirect; rest != 0; rest &= rest - 1) {
      visit(static_cast<size_t>(std::countr_zero(rest)));
    }
  }
};

// The row is a copy, so its address is not the one that a record holds.
template <const api::Function& Copy>
struct KnownRow {
  static constexpr size_t kMostParameters = Copy.parameters.size();

  static const api::Function& of(const Invocation& /*call*/) { return Copy; }

  template <uint64_t Rest = Copy.indirect, class Visit>
  static void for_each_indirect(const Invocation& call, Visit visit) {
    if constexpr (Rest != 0) {
      visit(static_cast<size_t>(std::countr_zero(Rest)));
      for_each_indirect<Rest&(Rest - 1)>(call, visit);
    }
  }
};

}  // namespace cudnnspy::track
