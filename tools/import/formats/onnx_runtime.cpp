// ONNX Runtime's messages. Their statuses are by name, and their graphs are cudnn-frontend's.

#include "tools/import/format.hpp"

namespace cudnnspy::importer {

const Format kOnnxRuntime = {
    {"GPU=<device> ; hostname=", fact::kFramework, "ONNX Runtime"},
    {"CUDNN error executing", fact::kMessage, message::kFailedLaunch},
    {"CUBLAS error executing", fact::kMessage, message::kFailedLaunch},
    {"CUDA error executing", fact::kError, message::kUnknownStatus},
    {"Failed to allocate memory for requested buffer", fact::kMessage, message::kOutOfMemory},
    {"is smaller than requested bytes of", fact::kMessage, message::kOutOfMemory},
};

}  // namespace cudnnspy::importer
