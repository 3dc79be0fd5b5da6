// What a diagnosis consists of. docs/causes.md describes each id.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace cudnnspy::explain {

namespace id {
inline constexpr const char* kGpuTooNew = "gpu-too-new";
inline constexpr const char* kGpuTooOld = "gpu-too-old";
inline constexpr const char* kNoDriver = "no-driver";
inline constexpr const char* kDriverTooOld = "driver-too-old";
inline constexpr const char* kCudnnTooOld = "cudnn-too-old";
inline constexpr const char* kMixedLibraries = "mixed-libraries";
inline constexpr const char* kMissingLibrary = "missing-library";
inline constexpr const char* kOutOfMemory = "out-of-memory";
inline constexpr const char* kEarlierFault = "earlier-fault";
inline constexpr const char* kForked = "forked";
inline constexpr const char* kWrongDevice = "wrong-device";
inline constexpr const char* kWrongMemory = "wrong-memory";
inline constexpr const char* kSizeLimit = "size-limit";
inline constexpr const char* kShapeMismatch = "shape-mismatch";
inline constexpr const char* kInvalidValue = "invalid-value";
inline constexpr const char* kDataType = "data-type";
inline constexpr const char* kLayout = "layout";
inline constexpr const char* kWorkspace = "workspace";
inline constexpr const char* kStreamCapture = "stream-capture";
inline constexpr const char* kDestroyedObject = "destroyed-object";
inline constexpr const char* kUnsupportedGraph = "unsupported-graph";
inline constexpr const char* kCudnnBug = "cudnn-bug";
inline constexpr const char* kCublasBug = "cublas-bug";
inline constexpr const char* kHardwareFault = "hardware-fault";
inline constexpr const char* kUnknown = "unknown";
}  // namespace id

enum Confidence { kLow, kMedium, kHigh };
constexpr std::array<const char*, 3> names_of(Confidence /*any*/) {
  return {"low", "medium", "high"};
}

// The facts that a cause's evidence gives. Where they come from a text, they are weighed by it.
namespace on {
enum Basis : uint16_t {
  kGpu = 1 << 0,
  kCuda = 1 << 1,
  kMinorOfCuda = 1 << 2,  // Another minor of the same major would change the answer.
  kCudnn = 1 << 3,
  kWantedCudnn = 1 << 4,  // That the framework was built for.
  kPytorch = 1 << 5,      // Its release.
  kFreeMemory = 1 << 6,
  kStatus = 1 << 7,
};
}  // namespace on

// The evidence and the fix quote the file, so whoever prints them must escape them.
struct Cause {
  std::string id;
  Confidence confidence = kLow;
  std::string evidence;
  std::string fix;
  unsigned basis = 0;
  std::vector<uint64_t> lines;  // Of the imported text that it rests on.

  [[nodiscard]] bool rests_on(on::Basis fact) const { return (basis & fact) != 0; }

  void fields(auto& visit) {
    visit("id", id);
    visit("confidence", confidence);
    visit("evidence", evidence);
    visit("fix", fix);
    visit.optional("lines", lines);
  }
};

using Causes = std::vector<Cause>;

}  // namespace cudnnspy::explain
