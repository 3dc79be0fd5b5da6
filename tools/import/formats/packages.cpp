// Packages, as pip and conda list them, and as wheels, builds and images are named.

#include "tools/import/format.hpp"

namespace cudnnspy::importer {
namespace {

constexpr std::pair<const char*, const char*> kFrameworkNames[] = {
    {"tensorflow", "TensorFlow"}, {"tf", "TensorFlow"}, {"jax", "JAX"},       {"mxnet", "MXNet"},
    {"onnx", "ONNX Runtime"},     {"cupy", "CuPy"},     {"paddle", "Paddle"}, {"", "PyTorch"}};

void read_framework(Match& match, Findings& findings) {
  // As in efficientnet-pytorch.
  if (is_one_of(match.previous(), "-_.")) return;
  std::string_view release = run_of(match.after.substr(0, 12), "0123456789.");
  release = release.substr(0, release.find_last_not_of('.') + 1);
  if (release.find('.') - 1 > 1) return;
  const std::string_view tag = match.after.substr(release.size());
  const size_t build = tag.starts_with("+cu") ? run_of(tag.substr(3, 3), kDigits).size() : 0;
  const auto* name = std::ranges::find_if(kFrameworkNames, [&](const auto& each) {
    std::string_view text = match.text;
    return take_pattern(each.first, text);
  });
  findings.state(match, fact::kFramework,
                 name->second + (" " + std::string(match.after.substr(
                                           0, release.size() + (build > 0 ? build + 3 : 0)))));
}

// A tag with only the major is that of NVIDIA's wheels, of which an environment can hold several.
void read_tag(Match& match, Findings& findings) {
  if (!is_one_of(match.previous(), "+-_/") && !match.text.starts_with("2B") &&
      !is_digit(match.previous())) {
    if (!match.text.starts_with("cuda") && contains(match.captures[0].value, ".")) {
      findings.state(match, fact::kPackagedCuda, match.captures[0].value);
    }
    return;
  }
  const std::string& cuda = match.captures[0].value;
  findings.state(match, contains(cuda, ".") ? fact::kBuiltForCuda : fact::kPackagedCuda, cuda);
}

constexpr Phrase package(const char* pattern) {
  return {.pattern = pattern, .read = read_framework};
}

}  // namespace

const Format kPackages = {
    package("torch~"),
    package("pytorch~"),
    package("tensorflow~"),
    package("tensorflow~gpu~"),
    package("TensorFlow version (use command below)~"),
    package("TF version~"),
    package("jaxlib~"),
    package("mxnet~"),
    package("onnx runtime~"),
    package("onnxruntime~gpu~"),
    package("cupy~"),
    package("paddlepaddle~gpu~"),
    {.pattern = "cu<built-for-cuda>", .read = read_tag},
    {.pattern = "2Bcu<built-for-cuda>", .read = read_tag},  // The plus of an address.
    {"cuda<built-for-cuda>", {}, nullptr, " py"},
    {"cuda<built-for-cuda>", {}, nullptr, "-py"},
    {"cuda<built-for-cuda>", {}, nullptr, "pytorch:"},
    {"cuda<built-for-cuda>py"},
    {"cuda<built-for-cuda>_"},
    {"cuda<built-for-cuda>_cudnn<packaged-cudnn>"},
    {"cuda<built-for-cuda>.cudnn<packaged-cudnn>"},
    {"cuda<built-for-cuda>-cudnn<packaged-cudnn>"},
    {"cuda<built-for-cuda>cudnn<packaged-cudnn>"},
    {"cupy-cuda<built-for-cuda>"},
    {"pytorch-cuda~<built-for-cuda>"},
    {"cudatoolkit~<packaged-cuda>"},
    {"cuda-cudart~<packaged-cuda>"},
    {"cuda-version~<packaged-cuda>"},
    {"nvidia-cuda-runtime-cu<n>~<packaged-cuda>"},
    {"nvidia-cuda-runtime~<packaged-cuda>"},
    {"nvidia-cudnn-cu<packaged-cuda>~<packaged-cudnn>"},
    {"libcudnn<n>~<installed-cudnn>-<n>+cuda<installed-cuda>"},
};

}  // namespace cudnnspy::importer
