// MXNet's messages. Its failed checks have a status's number, as Caffe's do.

#include "tools/import/format.hpp"

namespace cudnnspy::importer {

const Format kMxnet = {
    {"Failed to find any <w>*convolution algorithm", fact::kMessage, message::kNoEngine},
    {"Failed to find a <w> convolution algorithm that", fact::kMessage, message::kNoEngine},
    {"with workspace size of <n> bytes", fact::kHint, message::kSmallWorkspace, "algorithm"},
    {"cudaMalloc failed", fact::kCall, "cudaMalloc"},
    {"cudaMalloc retry failed", fact::kCall, "cudaMalloc"},
    {"MXNetError", fact::kFramework, "MXNet"},
};

}  // namespace cudnnspy::importer
