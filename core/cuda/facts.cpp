#include "core/cuda/facts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "core/api/status.hpp"
#include "core/cuda/backend.hpp"
#include "core/cuda/cudnn_parts.hpp"
#include "core/cuda/frameworks.hpp"
#include "core/cuda/raw_file.hpp"
#include "core/cuda/variables.hpp"
#include "core/processor/processor.hpp"

namespace cudnnspy::cuda {
namespace {

using api::Fn;
using model::MaybeText;

MaybeText cuda_version_text(uint64_t version) {
  if (version == 0) return {};
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

model::CudnnFacts cudnn_facts(const Library& cudnn) {
  model::CudnnFacts facts;
  facts.built_for_cuda = cuda_version_text(cudnn.result(Fn::cudnnGetCudartVersion).value_or(0));
  if (const auto newest = cudnn.result(Fn::cudnnGetMaxDeviceVersion)) {
    facts.newest_gpu = fmt::format("{}.{}", *newest / 100, *newest % 100 / 10);
  }
  return facts;
}

MaybeText runtime_version(const Library& cudart, bool has_context) {
  // Before 12 the query starts the runtime, and can leave an error for the application to find.
  const bool harmless =
      has_context || cudart.version() >= api::version_by_label(api::LibraryId::cudart, "12");
  int version = 0;
  if (harmless && cudart.call(Fn::cudaRuntimeGetVersion, &version) == 0) {
    return cuda_version_text(version);
  }
  return {};
}

MaybeText blas_version(const Library& blas) {
  const Fn query =
      blas.id() == api::LibraryId::cublas ? Fn::cublasGetProperty : Fn::cublasLtGetProperty;
  int parts[3] = {};
  for (const int32_t part : {api::MAJOR_VERSION, api::MINOR_VERSION, api::PATCH_LEVEL})
    blas.call(query, part, &parts[part]);
  if (parts[0] == 0) return {};
  return fmt::format("{}.{}.{}", parts[0], parts[1], parts[2]);
}

model::DriverFacts driver_facts(const Driver& driver) {
  int version = 0;
  CUDNNSPY_DRIVER(driver, cuDriverGetVersion, &version);
  model::DriverFacts facts{cuda_version_text(version)};
  // libcuda.so.1 is a link to a file such as libcuda.so.580.65.06.
  const std::string path = driver.object() ? real_path(*driver.object()) : "";
  const size_t suffix = path.rfind(".so.");
  const std::string release = suffix != std::string::npos ? path.substr(suffix + 4) : "";
  if (release.find('.') != std::string::npos && release.size() > 3) facts.release = release;
  return facts;
}

std::string device_name(const Driver& driver, CUdevice device) {
  char name[256] = "";
  CUDNNSPY_DRIVER(driver, cuDeviceGetName, name, static_cast<int>(sizeof name) - 1, device);
  return name;
}

// Zero if the driver does not know the attribute.
int device_attribute(const Driver& driver, int index, CUdevice_attribute attribute) {
  CUdevice device = 0;
  int value = 0;
  CUDNNSPY_DRIVER(driver, cuDeviceGet, &device, index);
  CUDNNSPY_DRIVER(driver, cuDeviceGetAttribute, &value, attribute, device);
  return value;
}

model::Device device_facts(const Driver& driver, int index, bool with_uuid) {
  const auto ask = [&](CUdevice_attribute what) { return device_attribute(driver, index, what); };
  CUdevice device = 0;
  size_t memory = 0;
  int version = 0;
  CUDNNSPY_DRIVER(driver, cuDeviceGet, &device, index);
  CUDNNSPY_DRIVER(driver, cuDeviceTotalMem, &memory, device);
  CUDNNSPY_DRIVER(driver, cuDriverGetVersion, &version);
  return {
      .index = index,
      .name = device_name(driver, device),
      .compute_capability = fmt::format("{}.{}", ask(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                                        ask(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)),
      .memory = memory,
      .uuid = with_uuid ? device_uuid(driver, index) : std::nullopt,
      .integrated = ask(CU_DEVICE_ATTRIBUTE_INTEGRATED) != 0,
      // An older driver would refuse the question.
      .numa_node = version >= 12020 &&
                   ask(CU_DEVICE_ATTRIBUTE_NUMA_CONFIG) == CU_DEVICE_NUMA_CONFIG_NUMA_NODE,
      .pageable_access = has_pageable_access(driver, index)};
}

std::optional<uint64_t> available_host_memory() {
  constexpr std::string_view kLabel = "MemAvailable:";
  const std::string text = RawFile("/proc/meminfo").text();
  const size_t at = text.find(kLabel);
  if (at == std::string::npos) return {};
  return uint64_t{std::strtoul(&text[at + kLabel.size()], nullptr, 10)} << 10;
}

void add_devices(model::Environment& environment, const Driver& driver, bool with_uuids) {
  int count = 0;
  const CUresult result = CUDNNSPY_DRIVER(driver, cuDeviceGetCount, &count);
  for (int index = 0; result == CUDA_SUCCESS && index < count; ++index) {
    environment.devices.push_back(device_facts(driver, index, with_uuids));
  }
  if (!environment.devices.empty()) return;
  environment.no_devices_because = !driver.object()         ? model::absence::kDriverNotLoaded
                                   : result == CUDA_SUCCESS ? model::absence::kNoneFound
                                   : result == CUDA_ERROR_NOT_INITIALIZED
                                       ? model::absence::kNotInitialised
                                       : model::absence::kDriverSaid + driver.error_name(result);
}

// Needs the context but waits for nothing, so it also shows whether the context still works.
CUresult ask_free_memory(const Driver& driver, size_t& free) {
  const RelaxedCapture relaxed(driver);
  size_t total = 0;
  return CUDNNSPY_DRIVER(driver, cuMemGetInfo, &free, &total);
}

}  // namespace

model::Environment query_environment(const Libraries& libraries, const Driver& driver,
                                     bool with_uuids) {
  const RelaxedCapture relaxed(driver);
  model::Environment environment{.driver = driver_facts(driver)};
  add_devices(environment, driver, with_uuids);
  const auto device = driver.current_device();
  environment.current_device = device;
  add_free_memory(environment, driver);
  if (libraries.cudart != nullptr) {
    environment.runtime.version = runtime_version(*libraries.cudart, device.has_value());
  }
  if (libraries.blas != nullptr) environment.cublas = blas_version(*libraries.blas);
  if (libraries.cudnn != nullptr && libraries.cudnn->is_started()) {
    environment.cudnn = cudnn_facts(*libraries.cudnn);
    if (device) environment.device_profile = device_profile(*libraries.cudnn, *device);
  }
  return environment;
}

void add_static_facts(model::Environment& environment, const Libraries& libraries,
                      PathShortener paths) {
  environment.libraries = cuda_library_files(paths);
  environment.processor = processor::kName;
  environment.frameworks = loaded_frameworks();
  const auto path_of = [&](const Library* library) -> MaybeText {
    if (library == nullptr) return {};
    return paths.describe(real_path(library->object())).path;
  };
  environment.cudnn.path = path_of(libraries.cudnn);
  environment.runtime.path = path_of(libraries.cudart);
  if (libraries.cudnn != nullptr) {
    const uint64_t release = libraries.cudnn->cudnn_release();
    environment.cudnn.version =
        release == 0 ? api::kVersions[libraries.cudnn->version()].label
                     : fmt::format("{}.{}.{}", release / 10000, release / 100 % 100, release % 100);
  }
  if (libraries.blas != nullptr && !environment.cublas)
    environment.cublas = api::kVersions[libraries.blas->version()].label;
  if (libraries.cudart != nullptr && !environment.runtime.version) {
    environment.runtime.version = api::kVersions[libraries.cudart->version()].label;
  }

  // None of these holds a path or a name.
  for (const char* name :
       {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "CUDA_LAUNCH_BLOCKING", "CUDA_MODULE_LOADING",
        "CUDA_FORCE_PTX_JIT", "CUDA_DISABLE_PTX_JIT", "NVIDIA_TF32_OVERRIDE",
        "CUBLAS_WORKSPACE_CONFIG", "CUDNN_CONV_WSCAP_DBG", "CUDNN_FORWARD_COMPAT_DISABLE",
        "CUDNN_LIB_CONFIG", "PYTORCH_CUDA_ALLOC_CONF", "PYTORCH_ALLOC_CONF",
        "TORCH_CUDNN_V8_API_DISABLED", "TF_FORCE_GPU_ALLOW_GROWTH", "XLA_PYTHON_CLIENT_PREALLOCATE",
        "XLA_PYTHON_CLIENT_MEM_FRACTION"}) {
    const char* value = variable(name);
    if (value == nullptr) continue;
    const bool has_uuid = std::string_view(value).find("GPU-") != std::string_view::npos ||
                          std::string_view(value).find("MIG-") != std::string_view::npos;
    environment.variables.push_back({name, has_uuid ? "<UUIDs>" : value});
  }
}

void add_missing_parts(model::Environment& environment, const model::Failure& failure) {
  const std::string status = failure.status.value_or("");
  // All that 9.1 says of a missing part. But it may also have failed before it tried to load any.
  const bool vague = status == "CUDNN_STATUS_NOT_INITIALIZED";
  if (vague || failure.kind == model::FailureKind::kNoEngine ||
      status.find("SUBLIBRARY") != std::string::npos) {
    environment.cudnn.missing_parts = missing_parts(vague);
  }
}

MaybeText device_uuid(const Driver& driver, int index) {
  CUdevice device = 0;
  CUuuid board{};
  // Only the second version, from CUDA 11.4, gives a MIG instance a UUID of its own.
  if (CUDNNSPY_DRIVER(driver, cuDeviceGet, &device, index) != CUDA_SUCCESS ||
      driver.call<decltype(cuDeviceGetUuid)>("cuDeviceGetUuid", &board, device) != CUDA_SUCCESS) {
    return {};
  }
  CUuuid uuid = board;
  const bool is_mig = CUDNNSPY_DRIVER(driver, cuDeviceGetUuid, &uuid, device) == CUDA_SUCCESS &&
                      (!std::ranges::equal(uuid.bytes, board.bytes) ||
                       device_name(driver, device).find(" MIG ") != std::string::npos);
  std::string text = is_mig ? "MIG" : "GPU";
  for (int i = 0; i < 16; ++i) {
    const bool starts_group = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
    text += fmt::format("{}{:02x}", starts_group ? "-" : "", static_cast<uint8_t>(uuid.bytes[i]));
  }
  return text;
}

bool has_pageable_access(const Driver& driver, int index) {
  return device_attribute(driver, index, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS) != 0;
}

void add_free_memory(model::Environment& environment, const Driver& driver) {
  size_t free = 0;
  environment.free_memory =
      ask_free_memory(driver, free) == CUDA_SUCCESS ? std::optional(free) : std::nullopt;
  const model::Device* device = environment.device();
  if (device != nullptr && device->integrated)
    environment.available_memory = available_host_memory();
}

MaybeText context_error(const Driver& driver) {
  size_t free = 0;
  const std::string name = runtime_name(ask_free_memory(driver, free));
  return api::status_has(name, api::Enumerator::kSticky) ? MaybeText(name) : std::nullopt;
}

}  // namespace cudnnspy::cuda
