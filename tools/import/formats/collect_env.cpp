// The report of PyTorch's collect_env, and what torch.version and torch.__config__ print.

#include "tools/import/format.hpp"

namespace cudnnspy::importer {

const Format kCollectEnv = {
    {"CUDA used to build PyTorch~<built-for-cuda>"},
    {"CUDA runtime version~<installed-cuda>"},  // It is nvcc's.
    {"torch.version.cuda~<built-for-cuda>"},
    {"torch.backends.cudnn.version()~<loaded-cudnn>"},
    {"CUDA Runtime\t<built-for-cuda>", {}, nullptr, "- "},
    {"CuDNN\t<loaded-cudnn> (built against CUDA <built-for-cuda>"},
    {"CUDA_VERSION=<built-for-cuda>, CUDNN_VERSION=<packaged-cudnn>"},
};

}  // namespace cudnnspy::importer
