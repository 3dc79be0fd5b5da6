// A GPU that is out of memory.

#include "tools/explain/rules.hpp"

namespace cudnnspy::explain {
namespace {

using model::bytes_text;

// As " The GPU has 2 GiB free of 80 GiB.", or empty if that is not known.
std::string memory_text(const Case& c) {
  if (!c.environment.free_memory) return "";
  const std::string total =
      c.gpu != nullptr && c.gpu->memory > 0 ? " of " + bytes_text(c.gpu->memory) : "";
  std::string text =
      fmt::format(" The GPU has {} free{}.", bytes_text(*c.environment.free_memory), total);
  if (c.gpu != nullptr && c.gpu->integrated) text += " It shares that memory with the host.";
  if (const auto available = c.environment.available_memory)
    text += fmt::format(" With its file cache, Linux has {} available.", bytes_text(*available));
  if (c.gpu != nullptr && c.gpu->numa_node)
    text += " Linux's file cache can hold part of the rest.";
  return text;
}

// How sure it can be that the GPU was full, given that the driver called less than `enough` free.
// Where Linux manages a GPU's memory, its file cache counts as used, though it can be given back
// (NVIDIA's "DGX Spark Porting Guide", and NVML's nvmlDeviceGetMemoryInfo).
Confidence trust_in_free_memory(const Case& c, uint64_t enough) {
  if (const auto available = c.environment.available_memory)
    return *available < enough ? kHigh : kLow;
  return c.gpu != nullptr && (c.gpu->integrated || c.gpu->numa_node) ? kMedium : kHigh;
}

}  // namespace

Finding allocation_failed(const Case& c) {
  const bool is_own = api::status_has(c.status, api::Enumerator::kExhausted);
  if (c.failure.context_error ||
      !(is_own ||
        (!c.was_refused() && api::status_has(c.inner_status, api::Enumerator::kExhausted))))
    return {};
  const std::string inner = c.failure.inner_call.value_or("");
  auto size = c.call != nullptr ? c.call->arg(spec::size).unsigned_integer() : std::nullopt;
  if (c.call != nullptr && !size) size = c.call->arg(spec::bytesize).unsigned_integer();
  const std::string failed =
      fmt::format("{} could not allocate {}", c.function.empty() ? "The program" : c.function,
                  size ? bytes_text(*size) : "memory") +
      (is_own ? "" : " in " + std::string(LoggedCall(inner).name));
  if (contains(c.status, "HOST_ALLOC") || contains(c.function, "Host") ||
      contains(LoggedCall(inner).name, "Host")) {
    return Cause{id::kOutOfMemory, kHigh, failed + " on the host.",
                 "Free host memory, pin less of it, or raise the process's memory limits."};
  }
  return Cause{id::kOutOfMemory, kHigh, failed + "." + memory_text(c), advice::free_memory(c),
               on::kFreeMemory};
}

// cuDNN allocates for itself, to load kernels, and reports a failure to do so by other statuses.
// The thresholds are estimates from bug reports: a handle takes a few hundred MiB.
Finding gpu_is_full(const Case& c) {
  constexpr uint64_t kMiB = 1 << 20;
  const bool no_engine = c.is(FailureKind::kNoEngine) && !c.failure.context_error;
  if (!c.environment.free_memory || !(c.is_execution_failure() || no_engine)) return {};
  const uint64_t free = *c.environment.free_memory;
  const bool mostly_taken = c.gpu != nullptr && free <= c.gpu->memory / 8;
  const bool starting = c.function == "cudnnCreate";
  const bool all_failed = c.failure.attempts.size() > 1;
  const bool was_refused_memory = std::ranges::any_of(c.recording.recent, [](const auto& line) {
    return api::as_runtime_status(LoggedCall(line).status) == spec::cudaErrorMemoryAllocation;
  });
  const uint64_t enough =
      mostly_taken && (starting || all_failed || was_refused_memory) ? 1024 : 512;
  if (free >= enough * kMiB) return {};
  return Cause{
      id::kOutOfMemory,
      std::min(free < 64 * kMiB && mostly_taken && !no_engine ? kHigh : kMedium,
               trust_in_free_memory(c, enough * kMiB)),
      fmt::format(
          "{}{} {} needs memory of its own, by reports a few hundred MiB.{}",
          all_failed ? fmt::format("All {} candidates failed. ", c.failure.attempts.size()) : "",
          memory_text(c).substr(1), c.is_blas() ? "cuBLAS" : "cuDNN",
          was_refused_memory ? " An allocation failed just before." : ""),
      advice::free_memory(c), on::kFreeMemory};
}

// The threshold is an estimate. cuBLAS reports its lack of memory by several statuses.
Finding no_room_for_handle(const Case& c) {
  constexpr uint64_t kEnough = 512 << 20;
  const auto free = c.environment.free_memory;
  if (c.call == nullptr || !c.call->function->has(api::Function::kCreatesHandle) ||
      !c.is(FailureKind::kStatus) || c.failure.context_error || !free || *free >= kEnough)
    return {};
  return Cause{id::kOutOfMemory,
               c.has_category("ALLOC_FAILED") ? kHigh
                                              : std::min(*free < kEnough / 8 ? kHigh : kMedium,
                                                         trust_in_free_memory(c, kEnough)),
               fmt::format("The GPU has {} free, and a cuBLAS handle needs memory of its own, "
                           "outside any framework's pool.",
                           model::bytes_text(*free)),
               advice::free_memory(c) +
                   "A small matrix product at the start of the program creates the handle while "
                   "there is room.",
               on::kFreeMemory};
}

}  // namespace cudnnspy::explain
