// The views of a recording go through a descriptor wherever it is named, so a small file that names
// a large one often could take hours.

#include <fmt/format.h>

#include <unordered_map>

#include "api_constants.hpp"
#include "tools/read/bad_input.hpp"
#include "tools/read/limits.hpp"
#include "tools/read/validate.hpp"

namespace cudnnspy::read {
namespace {

using model::Call;
using model::Value;
using Weights = std::unordered_map<std::string_view, uint64_t>;

// In values. A long text counts as many as take its room.
uint64_t weight_of(const Value& value) {
  uint64_t weight = 1 + value.text().size() / sizeof(Value);
  for (const Value& element : value.list()) weight += weight_of(element);
  if (const auto* members = value.get<Value::Members>()) {
    for (const auto& [key, member] : *members) weight += weight_of(member) + key.size();
  }
  return weight;
}

uint64_t weight_of(const Call& call) {
  uint64_t weight = 0;
  for (const Value& argument : call.args) weight += weight_of(argument);
  return weight;
}

// Of the objects that a call takes, other than the one that it sets.
uint64_t weight_of_named(const Call& call, const Weights& weights) {
  uint64_t sum = 0;
  for (size_t i = 0; i < call.args.size(); ++i) {
    if (call.type_of(i).element != api::Element::kObject || i == call.function->subject) continue;
    model::for_each_element(call.args[i], [&](const Value& name) {
      const auto found = weights.find(name.text());
      if (found != weights.end()) sum += std::min<uint64_t>(found->second, kMostExpandedValues);
    });
  }
  return sum;
}

}  // namespace

void check_expansion(const model::Recording& recording, uint64_t& total) {
  const auto set_by = [](const Call& call) -> std::string_view {
    const uint8_t subject = call.function->subject;
    return subject != api::kNoParameter ? call.args[subject].text() : std::string_view();
  };
  Weights own;
  uint64_t whole = 0;
  for (const Call& call : recording.calls) {
    const uint64_t weight = weight_of(call);
    if (!set_by(call).empty()) own[set_by(call)] += weight;
    whole += weight;
  }
  // An operation is shown with the descriptors inside it, and with their tensors.
  Weights with_children = own;
  for (const Call& call : recording.calls) {
    if (!set_by(call).empty()) with_children[set_by(call)] += weight_of_named(call, own);
  }
  for (const Call& call : recording.calls) {
    // A variant pack is resolved against all that its plan refers to.
    total +=
        weight_of_named(call, with_children) + (call.arg(spec::variantPack).is_null() ? 0 : whole);
    if (total <= kMostExpandedValues) continue;
    throw BadInput(fmt::format(
        "calls[{}] ({}): with each descriptor counted wherever it is used, the calls hold more "
        "than {:L} values",
        &call - recording.calls.data(), call.function->name, kMostExpandedValues));
  }
}

}  // namespace cudnnspy::read
