// A kernel's grid, block and shared memory, against the limits in CUDA's programming guide.

#include "tools/explain/rules.hpp"

namespace cudnnspy::explain {
namespace {

// The grid's three sizes and then the block's, however the function takes them.
Numbers launch_shape(const model::Call& call) {
  Numbers shape = call.arg(spec::config).integers();
  for (const char* name : {"gridDim", "blockDim"}) {
    for (const int64_t size : call.arg(name).integers()) shape.push_back(size);
    for (const char* axis : {"X", "Y", "Z"}) {
      if (const auto size = call.arg(std::string(name) + axis).integer()) shape.push_back(*size);
    }
  }
  return shape;
}

Finding impossible_shape(const Case& c) {
  const Numbers shape = c.call != nullptr && c.was_refused() ? launch_shape(*c.call) : Numbers();
  if (shape.size() != 6) return {};
  const std::string facts =
      fmt::format("The grid is {}, and each block {}.", fmt::join(std::span(shape).first(3), " x "),
                  fmt::join(std::span(shape).last(3), " x "));
  if (std::ranges::min(shape) <= 0) {
    return Cause{id::kInvalidValue, kHigh, facts + " None of these may be 0.",
                 "An empty tensor usually does this: skip the operation for it."};
  }
  if (std::max(shape[3], shape[4]) > 1024 || shape[5] > 64 ||
      shape[3] * shape[4] * shape[5] > 1024) {
    return Cause{id::kSizeLimit, kHigh, facts,
                 "Keep a block to 1,024 threads, and its third size to 64."};
  }
  if (shape[0] <= INT32_MAX && std::max(shape[1], shape[2]) <= 65535) return {};
  return Cause{id::kSizeLimit, kHigh,
               facts + " A grid's second and third sizes may be 65,535, and its first 2^31 - 1.",
               "These follow a tensor's sizes, often the batch: run it in smaller pieces."};
}

Finding too_much_shared_memory(const Case& c) {
  constexpr int64_t kUnasked = 48 << 10;
  if (c.call == nullptr || !c.was_refused()) return {};
  // Attribute 8 is the most dynamic shared memory, for the runtime and the driver alike.
  const model::Value& attribute = c.call->args.size() > 2 ? c.call->args[1] : model::Value::null();
  const bool opts_in = c.function.ends_with("FuncSetAttribute") &&
                       (attribute.integer() == 8 || contains(attribute.text(), "MaxDynamicShared"));
  auto bytes = c.call->arg(opts_in ? "value" : "sharedMem").integer();
  if (!bytes) bytes = c.call->arg("sharedMemBytes").integer();
  if (!bytes || *bytes <= kUnasked) return {};
  return Cause{id::kSizeLimit, kMedium,
               fmt::format("The kernel asks for {:L} bytes of shared memory. Past {:L} it must opt "
                           "in, and each GPU has a limit, which is lower on consumer models.",
                           *bytes, kUnasked),
               opts_in ? "Use smaller tiles, or a GPU with more shared memory."
                       : "Use smaller tiles, or first raise MaxDynamicSharedMemorySize with "
                         "cudaFuncSetAttribute."};
}

}  // namespace

Rules launch_rules() { return {impossible_shape, too_much_shared_memory}; }

}  // namespace cudnnspy::explain
