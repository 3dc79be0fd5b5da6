// The checks that frameworks make of cuDNN, CUDA and the driver.

#include "tools/import/format.hpp"

namespace cudnnspy::importer {
namespace {

constexpr Phrase other_cudnn(const char* pattern, const char* follows = nullptr) {
  return {pattern, fact::kMessage, message::kOtherCudnn, follows};
}

}  // namespace

const Format kVersionChecks = {
    // TensorFlow and XLA.
    other_cudnn("Loaded runtime CuDNN library~<loaded-cudnn>*compiled with ~ <built-for-cudnn>"),
    {"Loaded cuDNN version <loaded-cudnn>"},
    {"Possibly insufficient driver version: <driver>", fact::kHint, message::kOldDriver},
    {"does not match DSO version", fact::kMessage, message::kTwoDrivers},
    {"kernel reported version is: <driver>"},
    {"kernel driver does not appear to be running", fact::kHint, message::kNoDriver},
    // PyTorch.
    other_cudnn("compiled against ~<built-for-cudnn>*found runtime version ~<loaded-cudnn>"),
    other_cudnn("compiled against <built-for-cudnn> but linked against <loaded-cudnn>"),
    other_cudnn("cuDNN version mismatch"),
    {"driver on your system is too old (found version <driver-cuda>", fact::kMessage,
     message::kOldDriver},
    {"driver on your system is too old", fact::kMessage, message::kOldDriver},
    {"were compiled with different CUDA", fact::kMessage, message::kOtherCuda},
    {"mismatches the version that was used to compile PyTorch (<built-for-cuda>", fact::kMessage,
     message::kOtherCuda},
    {"is not compatible with devices with SM", fact::kMessage, message::kDroppedGpu},
    // JAX.
    other_cudnn("Outdated cuDNN installation*against~<built-for-cudnn>*Installed~<loaded-cudnn>"),
    other_cudnn(
        "Found cuDNN version <loaded-cudnn>, but JAX was built against version <built-for-cudnn>"),
    {"Outdated cu<w> installation found", fact::kHint, message::kOtherCuda},
    {"Found cu<w> version <n>, but JAX was built against", fact::kMessage, message::kOtherCuda},
    // MXNet and Paddle warn, and go on.
    {"linked-against version <loaded-cudnn> != compiled-against version <built-for-cudnn>",
     fact::kHint, message::kOtherCudnn, "cudnn"},
    {"compiled with CUDNN <built-for-cudnn>, but CUDNN version in your machine is <loaded-cudnn>",
     fact::kHint, message::kOtherCudnn},
    // Theano.
    other_cudnn("header is version <built-for-cudnn> while the library is version <loaded-cudnn>"),
    // NVIDIA's tools.
    {"unsatisfied condition: cuda", fact::kMessage, message::kOldDriver},
    {"Driver/library version mismatch", fact::kMessage, message::kTwoDrivers},
    {"communicate with the NVIDIA driver", fact::kMessage, message::kNoDriver},
};

}  // namespace cudnnspy::importer
