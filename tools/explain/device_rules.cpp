// Buffers, handles, streams and events that belong to another GPU than the one that uses them.

#include "tools/explain/rules.hpp"

namespace cudnnspy::explain {
namespace {

std::optional<int64_t> device_of(const Operand& operand) {
  return operand.buffer->memory == model::MemoryKind::kDevice ? operand.buffer->device
                                                              : std::nullopt;
}

Finding buffers_on_two_devices(const Case& c) {
  const Operand* first = nullptr;
  for (const Operand& operand : c.operands) {
    const auto device = device_of(operand);
    if (!device) continue;
    if (first == nullptr || first->call != operand.call) first = &operand;
    if (device == device_of(*first)) continue;
    return Cause{id::kWrongDevice, c.fit_of_a_bad_buffer(),
                 fmt::format("{} is on GPU {}, and {} is on GPU {}.", first->text(),
                             device_of(*first).value_or(0), operand.use.label, *device),
                 "Move the inputs and the weights to the same GPU, and make it the current one. " +
                     advice::use_one_gpu(c)};
  }
  return {};
}

Finding handle_elsewhere(const Case& c) {
  const auto current = c.environment.current_device;
  const auto own = c.failure.handle_device;
  if (!current || !own || own == current || c.is(FailureKind::kRequested)) return {};
  return Cause{
      id::kWrongDevice, c.is_execution_failure() ? kHigh : kMedium,
      fmt::format("The handle was created on GPU {}, but GPU {} is current.", *own, *current),
      "Make the handle's GPU current for the call, or keep one handle for each GPU. " +
          advice::use_one_gpu(c)};
}

Finding buffer_elsewhere(const Case& c) {
  for (const Operand& operand : c.operands) {
    // The current GPU may have changed since an earlier launch, but its handle's has not.
    const auto handles = c.recording.device_of(operand.call->arg(spec::handle));
    const auto used = handles ? handles : c.environment.current_device;
    const auto device = device_of(operand);
    if (!used || !device || device == used) continue;
    return Cause{
        id::kWrongDevice,
        std::min(c.fit_of_a_bad_buffer(), handles || operand.call == c.call ? kHigh : kMedium),
        fmt::format("{} is on GPU {}, but GPU {} {}.", operand.text(), *device, *used,
                    handles ? "has the handle" : "is current"),
        fmt::format("Make GPU {} current, with a handle that was created on it, or move the data "
                    "to GPU {}. {}",
                    *device, *used, advice::use_one_gpu(c))};
  }
  return {};
}

// By CUDA's programming guide, a launch needs a stream of the current GPU, and recording or timing
// an event needs both objects on one GPU. Copies and waits may cross.
Finding stream_or_event_elsewhere(const Case& c) {
  const bool is_named = is_listed(c.status,
                                  "cudaErrorInvalidResourceHandle cudaErrorDeviceUninitialized "
                                  "CUDNN_STATUS_BAD_PARAM_STREAM_MISMATCH") ||
                        c.inner_status == spec::cudaErrorInvalidResourceHandle;
  if (c.call == nullptr || c.failure.context_error || !(is_named || c.is_execution_failure()))
    return {};
  struct Owner {
    std::string text;
    std::optional<int64_t> device;
  };
  const auto handle = c.failure.handle_device ? c.failure.handle_device
                                              : c.recording.device_of(c.call->arg(spec::handle));
  Owner stream;
  std::vector<Owner> events;
  for (const model::Object* object : c.objects.reachable_from(*c.call)) {
    const bool is_named_by_call = std::ranges::count(c.objects.named_by(*c.call), object) > 0;
    const auto device = c.recording.device_of(object->name);
    if (object->type == api::ObjectId::cudaEvent_t && is_named_by_call)
      events.push_back({events.empty() ? "the event" : "the other event", device});
    // Nearest first, so it is the call's own or else its handle's, and not an event's last.
    if (object->type == api::ObjectId::cudaStream_t && stream.text.empty() &&
        (is_named_by_call || handle))
      stream = {"the stream", device};
  }
  if (stream.text.empty()) stream = {"the stream", c.recording.device_of(spec::config)};
  const Owner current{"", c.environment.current_device};
  const auto differ = [&](const Owner& one, const Owner& other) -> Finding {
    if (!one.device || !other.device || one.device == other.device) return {};
    return Cause{id::kWrongDevice, kHigh,
                 fmt::format("{} was given {} of GPU {}, {}.", c.function, one.text, *one.device,
                             other.text.empty()
                                 ? fmt::format("but GPU {} is current", *other.device)
                                 : fmt::format("with {} of GPU {}", other.text, *other.device)),
                 "Keep streams, events and handles for each GPU apart, and make their GPU current "
                 "both to create and to use them. " +
                     advice::use_one_gpu(c)};
  };
  if (handle) return differ(stream, {"the handle", handle});
  if (events.size() == 2) return differ(events[0], events[1]);
  if (contains(c.function, "EventRecord") && !events.empty()) {
    const bool is_default = c.call->args.size() > 1 && c.call->args[1].text().empty();
    return differ(events[0], is_default ? current : stream);
  }
  const bool launches =
      c.call->function->has(api::Function::kLaunches) && !contains(c.function, "Mem");
  return launches ? differ(stream, current) : Finding();
}

}  // namespace

Rules device_rules() {
  return {buffers_on_two_devices, stream_or_event_elsewhere, handle_elsewhere, buffer_elsewhere};
}

}  // namespace cudnnspy::explain
