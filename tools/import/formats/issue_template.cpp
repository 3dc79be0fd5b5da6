// The lines of an issue's template, and the same words in prose.

#include <fmt/format.h>

#include "tools/import/format.hpp"

namespace cudnnspy::importer {
namespace {

// Templates ask for these lines of cudnn.h.
void read_header_release(Match& match, Findings& findings) {
  findings.state_spelt(match, fact::kInstalledCudnn,
                       fmt::format("{}.{}.{}", match.number(0), match.number(1), match.number(2)));
}

}  // namespace

const Format kIssueTemplate = {
    {"CUDA~<installed-cuda>"},
    {"cuDNN~<installed-cudnn>"},
    {"driver~<driver>"},
    {.pattern = "CUDNN_MAJOR <n>*CUDNN_MINOR <n>*CUDNN_PATCHLEVEL <n>",
     .read = read_header_release},
    // The second name would otherwise take the first number.
    {"CUDA\t/\tcuDNN~<installed-cuda>"},
    {"CUDA\t/\tcuDNN~<installed-cuda>\t/~<installed-cudnn>"},
    {"CUDA\t/\tcuDNN~<installed-cuda>\t,~<installed-cudnn>"},
};

}  // namespace cudnnspy::importer
