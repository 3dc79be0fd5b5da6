// The messages of TensorFlow and XLA that describe no problem.

#include "tools/import/format.hpp"

namespace cudnnspy::importer {
namespace {

// These two come before their status, and alone if that is in words that we do not know.
void read_no_handle(Match& match, Findings& findings) {
  findings.state(match, fact::kMessage, message::kNoStart);
  findings.state(match, fact::kCall,
                 lower(match.captures[0].value[0]) == 'd' ? "cudnnCreate" : "cublasCreate");
}

}  // namespace

const Format kTensorflowMessages = {
    {.pattern = "create cu<w> handle:", .read = read_no_handle},
    {"Failed to get convolution algorithm", fact::kMessage, message::kNoStart},
    {"Fail to find the dnn implementation", fact::kMessage, message::kNoStart},
    {"DNN library initialization failed", fact::kMessage, message::kNoStart},
    {"DNN library is not found", fact::kMessage, message::kNoCudnn},
    {"No DNN in stream executor", fact::kMessage, message::kNoCudnn},
    {"No DNN support for stream", fact::kMessage, message::kNoCudnn},
    {"StreamExecutor without BLAS support", fact::kMessage, message::kNoStart},
    {"No reference output found", fact::kMessage, message::kNoEngine},
    {"Autotuner could not find any supported configs", fact::kMessage, message::kNoEngine},
    {"No algorithm worked", fact::kMessage, message::kNoEngine},
    {"Failed to determine best cudnn convolution", fact::kMessage, message::kNoEngine},
    {"All algorithms tried for", fact::kMessage, message::kNoEngine},
    {"cuDNN launch failure", fact::kMessage, message::kFailedLaunch},
    {"function launch failure", fact::kMessage, message::kFailedLaunch, "cudnn"},
    {"Failed to call <w> with model config", fact::kMessage, message::kFailedLaunch},
    {"mismatch between different convolution algorithms", fact::kMessage, message::kWrongResults},
    {"OOM when allocating tensor*GPU", fact::kMessage, message::kOutOfMemory},
    {"Out of memory while trying to allocate", fact::kMessage, message::kOutOfMemory},
    {"ran out of memory trying to allocate", fact::kHint, message::kOutOfMemory, "gpu"},
    {"not built with CUDA kernel binaries compatible with compute capability <gpu>", fact::kHint,
     message::kNoCode},
    {"The minimum required Cuda capability is", fact::kMessage, message::kDroppedGpu},
    {"Memory usage: <free-memory> bytes free"},
};

}  // namespace cudnnspy::importer
