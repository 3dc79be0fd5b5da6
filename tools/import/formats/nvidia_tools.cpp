// What nvidia-smi, deviceQuery and nvcc print, and the frameworks' like descriptions of a GPU.

#include <fmt/format.h>
#include "tools/import/format.hpp"

namespace cudnnspy::importer {
namespace {

void read_memory_use(Match& match, Findings& findings) {
  constexpr int64_t kMostMib = 1 << 24;
  const auto used = integer_in(last_word(match.lead(10)));
  if (!used || match.number(0) > kMostMib || *used > match.number(0)) return;
  findings.state(match, fact::kFreeMemory, std::to_string((match.number(0) - *used) << 20));
}

void read_major_and_minor(Match& match, Findings& findings) {
  findings.state_spelt(match, fact::kGpu, fmt::format("{}.{}", match.number(0), match.number(1)));
}

}  // namespace

const Format kNvidiaTools = {
    // The banner gives the newest CUDA that the driver serves, and not one that is installed.
    {"NVIDIA-SMI <driver>"},
    {"Driver Version~<driver>\t~CUDA Version~<driver-cuda>"},
    {"CUDA UMD Version~<driver-cuda>"},
    {"CUDA Version~<driver-cuda>\t|", {}, nullptr, "   "},
    {"CUDA Version~<driver-cuda> Attached GPUs"},
    {.pattern = "MiB / <n>MiB |", .read = read_memory_use},
    {"CUDA Driver Version / Runtime Version~<driver-cuda> / <installed-cuda>"},
    {"CUDA Driver Version~<driver-cuda>"},
    {"CUDA Capability Major/Minor version number~<gpu>"},
    {"Cuda compilation tools, release <installed-cuda>"},
    {"Kernel Module <driver>"},
    {"compute capability~<gpu>"},
    {.pattern = "major~<n>~minor~<n>", .read = read_major_and_minor},
    {.pattern = "major=<n>, minor=<n>", .read = read_major_and_minor},
};

}  // namespace cudnnspy::importer
