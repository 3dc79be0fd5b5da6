#include "tools/plan/replayability.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <map>

#include "core/model/arrays.hpp"
#include "core/model/text.hpp"

namespace cudnnspy::plan {
namespace {

using api::Role;
using model::Call;
using model::Value;

using Unseen = std::map<std::string_view, const model::UnseenObject*>;

Unseen unseen_in(const model::Recording& recording) {
  Unseen by_name;
  for (const model::UnseenObject& object : recording.unseen) by_name.emplace(object.name, &object);
  return by_name;
}

// What the argument refers to that the file does not hold.
model::MaybeText lack_in(const Call& call, size_t index, const Unseen& all_unseen) {
  const char* name = call.function->name;
  if (is_opaque_pointer(call, index)) {
    return fmt::format("the {} of {} points to memory that the file does not hold",
                       call.function->parameters[index].name, name);
  }
  const api::Type type = call.type_of(index);
  if (type.element != api::Element::kObject) return {};
  model::MaybeText lack;
  model::for_each_element(call.args[index], [&](const Value& object) {
    const auto found = all_unseen.find(object.text());
    if (lack || object.text().empty() || found == all_unseen.end()) return;
    const model::UnseenObject& unseen = *found->second;
    const bool any_will_do = type.is(api::ObjectId::cudaStream_t) && !unseen.destroyed;
    if (any_will_do) return;
    lack = fmt::format("{} uses {}, which {}", name, model::value_text(object),
                       unseen.destroyed   ? "had been destroyed"
                       : unseen.real_type ? "was a " + *unseen.real_type
                                          : "the shim did not see being created");
  });
  return lack;
}

void refuse_call(const Call& call, const model::Recording& recording, const Unseen& unseen,
                 bool trust) {
  const char* name = call.function->name;
  if (!trust && call.sets_attribute(api::Enumerator::kCode)) {
    throw CannotRun(
        "the file holds a serialized plan or kernel cache, which can carry GPU code: "
        "add --trust if you trust its author");
  }
  for (size_t i = 0; i < call.args.size(); ++i) {
    if (call.function->parameters[i].role == Role::kKernel && !call.args[i].is_null()) {
      throw CannotRun(
          fmt::format("the application's own kernels cannot be replayed, and {} needs {}", name,
                      model::value_text(call.args[i])));
    }
  }
  if (call.function->has(api::Function::kNoReplay)) {
    throw CannotRun(fmt::format("{} is captured, but cannot be replayed", name));
  }
  // Such a call only passes on another's error, so its success here would mean nothing.
  if (call.function->has(api::Function::kEchoes) && !call.succeeded()) {
    throw CannotRun(
        fmt::format("{} reported an error from work that the file does not hold", name));
  }
  // A stand-in that cuDNN has kept could itself cause a crash.
  const bool crashed = recording.failure.kind == model::FailureKind::kCrash;
  for (size_t i = 0; i < call.args.size(); ++i) {
    if (!crashed && takes_stand_ins(call, i)) continue;
    if (const auto lack = lack_in(call, i, unseen)) throw CannotRun(*lack);
  }
}

}  // namespace

bool uses_library(const model::Recording& recording, api::LibraryId library) {
  return std::ranges::any_of(recording.calls,
                             [&](const Call& call) { return call.function->library == library; });
}

bool needs_gpu(const model::Recording& recording) {
  return std::ranges::any_of(recording.calls, &api::Function::needs_gpu, &Call::function);
}

bool is_opaque_pointer(const Call& call, size_t index) {
  const Role role = call.function->parameters[index].role;
  if (role == Role::kAddress) return !call.args[index].is_null();
  if (role != Role::kAttribute || call.type_of(index).element != api::Element::kAddress ||
      call.sets_attribute(api::Enumerator::kBuffers) || model::sets_constant(call)) {
    return false;
  }
  return !std::ranges::all_of(model::array_of(call.args[index], call.type_of(index)).elements,
                              &Value::is_null);
}

bool takes_stand_ins(const Call& call, size_t index) {
  const Role role = call.function->parameters[index].role;
  if (call.status.empty()) return false;
  return role == Role::kAttributeResult || (role == Role::kAttribute && !call.succeeded());
}

model::MaybeText why_stand_ins(const model::Recording& recording) {
  const Unseen unseen = unseen_in(recording);
  for (const Call& call : recording.calls) {
    for (size_t i = 0; i < call.args.size(); ++i) {
      if (!takes_stand_ins(call, i)) continue;
      if (auto lack = lack_in(call, i, unseen)) return lack;
    }
  }
  return {};
}

void refuse_if_unreplayable(const Call& call, const model::Recording& recording, bool trust) {
  refuse_call(call, recording, unseen_in(recording), trust);
}

void refuse_if_unreplayable(const model::Recording& recording, bool trust) {
  if (!recording.inventory.empty())
    throw CannotRun("an inventory holds many problems: name one by its number, as in FILE:1");
  if (recording.calls.empty()) throw CannotRun("the file holds only an environment, and no call");
  const Unseen unseen = unseen_in(recording);
  const bool has_suspects = std::ranges::any_of(recording.suspects, &model::Suspect::in_calls);
  for (const Call& call :
       std::span(recording.calls).first(recording.calls.size() - (has_suspects ? 1 : 0))) {
    refuse_call(call, recording, unseen, trust);
  }
}

}  // namespace cudnnspy::plan
