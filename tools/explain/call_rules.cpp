// What a call was handed besides its problem: buffers, a workspace, objects and a stream.

#include "core/api/data_type.hpp"
#include "tools/explain/rules.hpp"

namespace cudnnspy::explain {
namespace {

Finding not_device_memory(const Case& c) {
  // With no GPU every buffer is in host memory, which is then the lesser fault.
  if (c.environment.devices.empty()) return {};
  const bool reads_host_memory = c.gpu != nullptr && c.gpu->pageable_access;
  for (const Operand& operand : c.operands) {
    if (operand.buffer->memory == model::MemoryKind::kHost && !reads_host_memory) {
      return Cause{id::kWrongMemory, c.fit_of_a_bad_buffer(),
                   operand.text() + " is in ordinary host memory, and the GPU must read it.",
                   "Copy it to the GPU, and pass that address."};
    }
    if (operand.buffer->memory == model::MemoryKind::kInvalid) {
      // What the driver says of a pointer is less sure once the context has ended.
      return Cause{id::kWrongMemory,
                   std::min(c.fit_of_a_bad_buffer(), c.failure.context_error ? kMedium : kHigh),
                   operand.text() + " points into no allocation: it was freed, or never valid.",
                   "Keep the buffer alive until the GPU has finished with it, and as long as a "
                   "CUDA graph holds it."};
    }
  }
  return {};
}

Finding buffer_too_short(const Case& c) {
  for (const Operand& operand : c.operands) {
    const auto needed = operand.use.size ? operand.use.size : operand.buffer->size;
    const auto left = operand.buffer->allocation_left;
    if (!needed || !left || *left >= *needed) continue;
    const bool workspace = operand.use.use == api::Use::kWorkspace;
    // Ragged tensors and memory that is mapped in pieces look short without being so.
    const bool ran_off = c.failure.context_error == "cudaErrorIllegalAddress";
    return Cause{workspace ? id::kWorkspace : id::kWrongMemory, ran_off ? kMedium : kLow,
                 fmt::format("{} needs {:L} bytes, and its allocation ends after {:L}.",
                             operand.text(), *needed, *left),
                 fmt::format("Allocate {:L} bytes for it.", *needed)};
  }
  return {};
}

// By buffer, what the tensors of the graphs that were launched say of their addresses.
std::map<std::string, uint64_t> promised_alignments(const Case& c) {
  std::map<std::string, uint64_t> promised;
  for (const model::Call* call : c.launches()) {
    const model::Object* pack = c.objects.find(call->arg(spec::variantPack));
    for (const model::Object* object : c.objects.reachable_from(*call)) {
      const auto tensor = model::tensor_of(object, c.objects);
      if (pack == nullptr || !tensor) continue;
      const auto bytes =
          object->attribute(spec::CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT).first().integer();
      promised.emplace(buffer_in_pack(*pack, *tensor),
                       std::clamp<int64_t>(bytes.value_or(1), 1, model::kBufferAlignment));
    }
  }
  return promised;
}

uint64_t alignment_needed(const Operand& operand, const std::map<std::string, uint64_t>& promised) {
  if (operand.use.use == api::Use::kWorkspace) return kWorkspaceAlignment;
  if (promised.contains(operand.use.buffer)) return promised.at(operand.use.buffer);
  const api::DataType* type = api::find_data_type(operand.use.data_type);
  return type != nullptr ? type->bytes() : 1;
}

std::string how_to_align(uint64_t bytes) {
  return fmt::format(
      "Align it to {0} bytes. Where one buffer is cut into slices, round the size of each up to a "
      "multiple of {0}.",
      bytes);
}

Finding misaligned_buffer(const Case& c) {
  const bool reported = c.failure.context_error == "cudaErrorMisalignedAddress" ||
                        c.status == "CUDNN_STATUS_BAD_PARAM_MISALIGNED_POINTER";
  Finding finding;
  std::optional<std::map<std::string, uint64_t>> promised;
  for (const Operand& operand : c.operands) {
    const uint64_t offset = operand.buffer->address_mod_256;
    // Lengths are read one at a time: cudnn-frontend packs them end to end, whatever it promises.
    if (offset == 0 || (operand.use.use == api::Use::kLengths && offset % 4 == 0)) continue;
    if (!promised) promised = promised_alignments(c);
    const uint64_t needed = alignment_needed(operand, *promised);
    const bool breaks_rule = offset % needed != 0;
    // Vectorised kernels want more than an element's alignment.
    if (!breaks_rule && (!reported || offset % kWorkspaceAlignment == 0)) continue;
    const uint64_t wanted = std::max(needed, kWorkspaceAlignment);
    finding = Cause{id::kLayout, reported && breaks_rule ? kHigh : kMedium,
                    fmt::format("{} starts {} bytes past a multiple of {}.", operand.text(),
                                offset % wanted, wanted),
                    how_to_align(wanted)};
    if (breaks_rule) break;
  }
  return finding;
}

// Of launches that repeat one problem the calls hold only the last, but every line has its address.
Finding misaligned_earlier_workspace(const Case& c) {
  if (c.failure.context_error != "cudaErrorMisalignedAddress" || c.failure.blame) return {};
  for (const model::Suspect& suspect : c.recording.suspects) {
    const LoggedCall launch(suspect.call);
    for (const char* parameter : {spec::workSpace, spec::workspace}) {
      const std::string_view address = launch.argument(parameter);
      if (!launch.is_cudnn || !address.starts_with("0x") || address.ends_with('0')) continue;
      return Cause{id::kLayout, kHigh,
                   fmt::format("An unfinished {} was given {}={}, which is not a multiple of {}.",
                               launch.name, parameter, address, kWorkspaceAlignment),
                   how_to_align(kWorkspaceAlignment)};
    }
  }
  return {};
}

Finding workspace_too_small(const Case& c) {
  if (!c.was_refused() || c.call == nullptr) return {};
  for (const api::Parameter& parameter : c.call->function->parameters) {
    if (parameter.role != api::Role::kBuffer || parameter.use != api::Use::kWorkspace) continue;
    const auto given = c.call->arg(parameter.extent).unsigned_integer();
    if (!given) continue;
    const auto needed = c.failure.workspace_needed;
    if (needed > given) {
      return Cause{id::kWorkspace, kHigh,
                   fmt::format("The workspace has {:L} bytes, and cuDNN's size query asks for {:L} "
                               "for {}.",
                               *given, *needed, model::value_text(c.operation().algorithm)),
                   fmt::format("Pass {:L} bytes. Take the size from the size query for the chosen "
                               "algorithm, not from the heuristic's result.",
                               *needed)};
    }
    if (*given > 0 && c.call->arg(parameter.name).is_null()) {
      return Cause{id::kWorkspace, kHigh,
                   fmt::format("The workspace is null, though its size is given as {}.",
                               model::bytes_text(*given)),
                   "Allocate it, and check that the allocation succeeded."};
    }
  }
  return {};
}

Finding destroyed_object(const Case& c) {
  if (c.is(FailureKind::kRequested) || c.failure.context_error) return {};
  if (const auto* object = first_with(c.recording.unseen, &model::UnseenObject::destroyed, true)) {
    return Cause{
        id::kDestroyedObject, kHigh,
        fmt::format("{} uses {}, which the program had destroyed.", c.function, object->name),
        "Destroy it only after its last use. The recent calls in `cudnnspy show --all FILE` "
        "include the one that destroyed it."};
  }
  const bool fits = c.has_category("BAD_PARAM") || c.faulted_on_host() ||
                    c.status == "cudaErrorInvalidResourceHandle";
  // An imported text may simply start too late.
  if (c.recording.unseen.empty() || !fits || !c.recording.notes.empty()) return {};
  return Cause{
      id::kDestroyedObject, kLow,
      fmt::format("{} uses {}, which was not seen to be created, or was destroyed long ago.",
                  c.function, c.recording.unseen.front().name),
      "Run again with CUDNNSPY_LOG=stderr, and follow that object's address."};
}

Finding broken_stream_capture(const Case& c) {
  const bool named =
      c.status.starts_with("cudaErrorStreamCapture") || c.status == "cudaErrorCapturedEvent";
  if (!named && !(c.failure.during_capture && c.is_execution_failure())) return {};
  const bool afterwards = c.status == "cudaErrorStreamCaptureInvalidated";
  return Cause{id::kStreamCapture, named ? kHigh : kMedium,
               afterwards
                   ? fmt::format("{} found that an earlier call had invalidated the capture of a "
                                 "CUDA graph.",
                                 c.function)
                   : fmt::format("{} gave {} while a stream was being captured into a CUDA graph.",
                                 c.function, c.failure.status.value_or(c.status)),
               "Keep waits, allocations, algorithm searches and the default stream out of the "
               "capture, and run the step once before it so that first-use work is done."};
}

}  // namespace

Rules call_rules() {
  return {destroyed_object,  broken_stream_capture,        not_device_memory,
          misaligned_buffer, misaligned_earlier_workspace, workspace_too_small,
          buffer_too_short};
}

}  // namespace cudnnspy::explain
