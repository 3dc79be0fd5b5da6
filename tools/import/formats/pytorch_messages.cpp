// PyTorch's messages that describe no problem.

#include "tools/import/format.hpp"

namespace cudnnspy::importer {
namespace {

void read_targets(Match& match, Findings& findings) {
  constexpr size_t kMostTargets = 16;
  std::vector<Match::Capture> targets;
  // With PTX, it runs on later GPUs too.
  while (targets.size() < kMostTargets && take_pattern(" sm_<gpu>", match.after, &targets)) {
    take_pattern("a", match.after);
  }
  std::string list;
  for (const auto& [name, gpu] : targets) {
    list += (list.empty() ? "" : " ") + std::string(before(after(gpu, "("), ")"));
  }
  if (!list.empty()) findings.state(match.line, fact::kMachineCode, list);
}

}  // namespace

const Format kPytorchMessages = {
    {"unable to find an engine", fact::kMessage, message::kNoEngine},
    {"Unable to find a valid cuDNN algorithm", fact::kMessage, message::kNoEngine},
    {"no deterministic convolution algorithms available", fact::kMessage, message::kNoEngine},
    {"Cannot re-initialize CUDA in forked", fact::kMessage, message::kForked},
    {"Found no NVIDIA driver", fact::kMessage, message::kNoDriver},
    {"No CUDA GPUs are available", fact::kStatus, "cudaErrorNoDevice"},
    {"block: [*thread: [*Assertion", fact::kMessage, message::kAssertion},
    {"with CUDA capability sm_<gpu> is not compatible", fact::kMessage, message::kNoCode},
    {.pattern = "install supports CUDA capabilities", .read = read_targets},
    {"which is of cuda capability <gpu>"},
    {"which is of compute capability (CC) <gpu>", fact::kMessage, message::kNoCode},
    {"no longer supports this GPU", fact::kMessage, message::kDroppedGpu},
    {"Minimum and Maximum cuda capability supported", fact::kHint, message::kNoCode},
    {"PyTorch was compiled with CUDA_VERSION <built-for-cuda>", fact::kHint, message::kNoCode},
};

}  // namespace cudnnspy::importer
