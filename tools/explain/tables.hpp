// What NVIDIA's software supports, as data. Every row names its source.
#pragma once

#include "tools/explain/cause.hpp"
#include "tools/explain/gpu_support.hpp"

namespace cudnnspy::explain {

inline Confidence at_most(Confidence confidence, Source source) {
  return source == kSecondHand ? std::min(confidence, kMedium) : confidence;
}

// For the end of a sentence of evidence.
inline const char* caveat(Source source) {
  return source == kSecondHand ? " (a second-hand figure)" : "";
}

// For a cause that would be sure if its figure were. The evidence lacks its full stop.
inline Cause second_hand(const char* which, const std::string& evidence, std::string fix,
                         unsigned basis = 0) {
  return {which, kMedium, evidence + caveat(kSecondHand) + ".", std::move(fix), basis};
}

// From CUDA 11.1 a floor holds for the rest of its major.
struct DriverFloor {
  Version cuda;
  const char* release;
  Source source;
};

// [guide] NVIDIA's "CUDA Compatibility". [matrix] Its support matrices of cuDNN 7.6.0 and 9.10.2.
// [notes] The table in CUDA's release notes, as others have copied it.
inline constexpr DriverFloor kDriverFloors[] = {
    {{9, 0}, "384.81", kSecondHand},      // [notes]
    {{9, 1}, "390.46", kSecondHand},      // [notes]
    {{9, 2}, "396.26", kNvidia},          // [matrix]
    {{10, 0}, "410.48", kNvidia},         // [guide]
    {{10, 1}, "418.39", kNvidia},         // [guide]
    {{10, 2}, "440.33", kNvidia},         // [guide]
    {{11, 0}, "450.36.06", kSecondHand},  // [notes]
    {{11, 1}, "450.80.02", kNvidia},      // [guide]
    {{12, 0}, "525.60.13", kNvidia},      // [matrix]
    {{13, 0}, "580", kNvidia},            // [guide]
};

// Measured on the legacy tensor setters of cuDNN 7, 8 and 9.
inline constexpr uint64_t kLargestSpan = INT32_MAX;
inline constexpr int64_t kMostDimensions = 8;
// The checks in cudnn-frontend's attention nodes.
inline constexpr Version kOldestGpuForAttention{8, 0};
inline constexpr int64_t kLargestOldAttentionHead = 128;
inline constexpr int64_t kAttentionHeadMultiple = 8;
// PyTorch's guard, for the batch and for the heads.
inline constexpr int64_t kMostAttentionBatch = 65535;
// Second-hand, and checked against no source.
inline constexpr Version kFirstCudnnWithLargeHeads{9, 5};
inline constexpr Version kOldestGpuForBfloat16{8, 0};
inline constexpr Version kOldestGpuForFp8{8, 9};
inline constexpr uint64_t kWorkspaceAlignment = 16;

}  // namespace cudnnspy::explain
