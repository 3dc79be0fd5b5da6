#include "core/cuda/frameworks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/cuda/fatbin.hpp"
#include "core/cuda/library_files.hpp"
#include "core/cuda/package_name.hpp"
#include "core/cuda/raw_file.hpp"

namespace cudnnspy::cuda {
namespace {

using model::MaybeText;

constexpr size_t kNowhere = std::string_view::npos;

struct KnownFramework {
  const char* name;
  std::string_view folder;  // The one that its wheel installs.
  // Its names in pip and conda, less any ending that gives the CUDA version.
  std::array<std::string_view, 4> packages;
  // Parts of paths. The first library with GPU code speaks for the framework.
  std::array<std::string_view, 4> libraries;
};

constexpr KnownFramework kFrameworks[] = {
    {"PyTorch",
     "/torch/",
     {"torch", "pytorch", "libtorch"},
     {"/libtorch_cuda_cu.so", "/libtorch_cuda.so", "/libcaffe2_gpu.so", "/libtorch.so"}},
    {"TensorFlow",
     "/tensorflow/",
     {"tensorflow", "tensorflow_gpu", "tf_nightly", "libtensorflow_cc"},
     {"/libtensorflow_cc.so", "/libtensorflow.so", "/_pywrap_tensorflow_internal.so",
      "/libtensorflow_framework.so"}},
    {"JAX",
     "/jaxlib/",
     {"jaxlib"},
     {"/xla_cuda_plugin.so", "/jaxlib/xla_extension.", "/jaxlib/_jax.", "/jaxlib/libjax_common."}},
    {"MXNet", "/mxnet/", {"mxnet", "libmxnet"}, {"/libmxnet.so"}},
    {"CuPy",
     "/cupy/",
     {"cupy"},
     {"/cupy/cuda/cub.", "/cupy/cuda/thrust.", "/cupy/_core/core.", "/cupy/core/core."}},
    {"ONNX Runtime",
     "/onnxruntime/",
     {"onnxruntime", "onnxruntime_gpu"},
     {"/libonnxruntime_providers_cuda.so", "/onnxruntime_pybind11_state.", "/libonnxruntime.so"}},
    {"Paddle",
     "/paddle/",
     {"paddlepaddle", "paddlepaddle_gpu"},
     {"/libphi_gpu.so", "/libphi.so", "/libpaddle.so", "/paddle/fluid/core_avx.so"}},
};

// Nothing if the installers' records disagree.
MaybeText version_listed_in(const std::string& folder, const KnownFramework& known) {
  std::set<std::string> versions;
  RawFile(folder.c_str()).for_each_name([&](std::string_view name) {
    const auto package = package_listed_as(name);
    if (package && std::ranges::count(known.packages, package->name) > 0)
      versions.emplace(package->version);
  });
  return versions.size() == 1 ? MaybeText(*versions.begin()) : std::nullopt;
}

MaybeText installed_version(const std::string& library, const KnownFramework& known) {
  if (const size_t wheel = library.rfind(known.folder); wheel != kNowhere) {
    if (auto version = version_listed_in(library.substr(0, wheel + 1), known)) return version;
  }
  const std::string folder = library.substr(0, library.rfind('/'));
  return folder.ends_with("/lib") ? version_listed_in(folder + "/../conda-meta", known)
                                  : std::nullopt;
}

std::vector<std::string> compute_capabilities(const std::set<uint32_t>& architectures) {
  std::vector<std::string> texts;
  texts.reserve(architectures.size());
  for (const uint32_t number : architectures) {
    texts.push_back(fmt::format("{}.{}", number / 10, number % 10));
  }
  return texts;
}

void add_facts(model::Framework& facts, const LoadedObject& library, const KnownFramework& known) {
  const bool has_architectures = !facts.machine_code_for.empty() || !facts.ptx_for.empty();
  if (facts.version && has_architectures) return;
  const auto architectures = built_for(library);
  // After an upgrade under a running process, the files describe another version.
  if (!architectures) return;
  if (!facts.version) facts.version = installed_version(real_path(library), known);
  if (has_architectures) return;
  facts.machine_code_for = compute_capabilities(architectures->machine_code);
  facts.ptx_for = compute_capabilities(architectures->ptx);
}

}  // namespace

std::vector<model::Framework> loaded_frameworks() {
  std::vector<model::Framework> frameworks;
  for (const KnownFramework& known : kFrameworks) {
    model::Framework facts{known.name};
    bool loaded = false;
    for (const std::string_view part : known.libraries) {
      if (part.empty()) break;
      // Inside the search, the library cannot be unloaded.
      find_object([&](const LoadedObject& object) {
        if (std::string_view(object.path()).find(part) == kNowhere) return false;
        add_facts(facts, object, known);
        loaded = true;
        return true;
      });
    }
    if (loaded) frameworks.push_back(std::move(facts));
  }
  return frameworks;
}

}  // namespace cudnnspy::cuda
