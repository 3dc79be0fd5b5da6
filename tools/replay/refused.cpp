// cuDNN seldom says what it refused, so the call is made again with one thing changed at a time.
#include <fmt/format.h>

#include <algorithm>

#include "core/api/status.hpp"
#include "core/model/text.hpp"
#include "tools/replay/replay.hpp"
#include "tools/transform/edit.hpp"

namespace cudnnspy::replay {
namespace {

// Each starts a process.
constexpr int kMostProbes = 16;

enum class Kind : uint8_t { kEnum, kNumber };

// A value that every release takes: an enum's first member is its oldest. Null if there is none.
model::Value plainest(const model::Call& call, size_t index, Kind kind) {
  const api::Role role = call.function->parameters[index].role;
  const api::Type type = call.type_of(index);
  if (role != api::Role::kValue && role != api::Role::kArray && role != api::Role::kAttribute)
    return {};
  if (type.element == api::Element::kEnum)
    return kind == Kind::kEnum ? api::kEnums[type.index].members.front().name : model::Value();
  const auto is_counted_by_it = [&](const api::Parameter& other) {
    return other.length.kind == api::Length::kParameter && other.length.parameter == index;
  };
  const bool is_number = call.args[index].integer() || call.args[index].first().integer();
  return kind == Kind::kNumber && is_number &&
                 std::ranges::none_of(call.function->parameters, is_counted_by_it)
             ? model::Value(1)
             : model::Value();
}

class Prober {
 public:
  // The refused call is the recording's last.
  Prober(model::Recording recording, const Options& options)
      : recording_(std::move(recording)),
        options_{.device = options.device,
                 .cudnn = options.cudnn,
                 .libraries = options.libraries,
                 .trust = options.trust,
                 .timeout_seconds = options.timeout_seconds} {
    recording_.failure = {.kind = model::FailureKind::kRequested};
    recording_.calls.back().status = api::success_name(api::LibraryId::cudnn);
  }

  // The argument of that call without which the last one succeeds.
  model::MaybeText argument_of(size_t place, Kind kind) {
    const model::Call& call = recording_.calls[place];
    const bool is_attribute = !call.attribute_name().is_null();
    for (size_t i = is_attribute ? call.function->attribute : 0; i < call.args.size(); ++i) {
      const model::Value& given = call.args[i];
      const model::Value plain = plainest(call, i, kind);
      if (plain.is_null()) continue;
      model::Recording changed = recording_;
      changed.calls[place].args[i] =
          given.list().empty() ? plain : model::Value::List(given.list().size(), plain);
      if (model::value_text(changed.calls[place].args[i]) == model::value_text(given) ||
          !is_taken(changed))
        continue;
      return fmt::format("{} = {}",
                         is_attribute ? model::value_text(call.attribute_name())
                                      : call.function->parameters[i].name,
                         model::value_text(given.list().size() == 1 ? given.first() : given));
    }
    return {};
  }

  // For a descriptor that does not finalize.
  model::MaybeText attribute() {
    const std::string& descriptor = transform::subject_of(recording_.calls.back());
    std::vector<size_t> setters;
    for (size_t place = 0; place < recording_.calls.size(); ++place) {
      const model::Call& call = recording_.calls[place];
      if (transform::subject_of(call) == descriptor && !call.attribute_name().is_null())
        setters.push_back(place);
    }
    for (const size_t place : setters) {
      if (auto found = argument_of(place, Kind::kEnum)) return found;
    }
    for (const size_t place : setters) {
      model::Recording changed = recording_;
      changed.calls.erase(changed.calls.begin() + static_cast<ptrdiff_t>(place));
      if (is_taken(changed)) return model::value_text(recording_.calls[place].attribute_name());
    }
    return {};
  }

 private:
  bool is_taken(const model::Recording& changed) {
    return ++probes_ <= kMostProbes && replay(changed, options_).outcome.is(Verdict::kPassed);
  }

  model::Recording recording_;
  Options options_;
  int probes_ = 0;
};

}  // namespace

model::MaybeText what_was_refused(const Replayed& replayed, const Options& options) {
  const Outcome& outcome = replayed.outcome;
  if (outcome.is(Verdict::kPassed) || outcome.is(Verdict::kCannotRun) || !outcome.call_index)
    return {};
  const model::Call& call = replayed.recording.calls[*outcome.call_index];
  // A crash leaves no status.
  if (call.function->library != api::LibraryId::cudnn || call.function->needs_gpu() ||
      call.function->has(api::Function::kLaunches) ||
      api::is_success(outcome.status.value_or(""))) {
    return {};
  }
  if (outcome.status.value_or("").find("SUBLIBRARY") != std::string::npos) return {};
  if (call.function->id == api::Fn::cudnnBackendCreateDescriptor)
    return model::value_text(call.args.front());
  model::Recording recording = replayed.recording;
  transform::end_at(recording, *outcome.call_index);
  const size_t last = recording.calls.size() - 1;
  Prober prober(std::move(recording), options);
  if (call.function->id == api::Fn::cudnnBackendFinalize) {
    const std::string& kind = transform::kind_of(replayed.recording, transform::subject_of(call));
    // An engine's attributes only say which it is, and a graph's which operations it has.
    if (kind.starts_with("CUDNN_BACKEND_E") ||
        kind == spec::CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR)
      return model::printable(kind);
    return prober.attribute().value_or(model::printable(kind));
  }
  if (auto found = prober.argument_of(last, Kind::kEnum)) return found;
  if (auto found = prober.argument_of(last, Kind::kNumber)) return found;
  const model::Value& attribute = call.arg("attributeName");
  return attribute.is_null() ? std::nullopt : model::MaybeText(model::value_text(attribute));
}

}  // namespace cudnnspy::replay
