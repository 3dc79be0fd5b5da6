// The machine and libraries that a recording comes from.
#pragma once

#include "core/model/absence.hpp"
#include "core/model/value.hpp"

namespace cudnnspy::model {

using MaybeText = std::optional<std::string>;

// Each part of a file names its JSON keys once, in fields(), for both the writer and the reader.
// Keys given to visit.optional() are left out when they hold nothing.

struct CudnnFacts {
  MaybeText version;
  MaybeText built_for_cuda;
  MaybeText newest_gpu;  // Of those that it has machine code for.
  MaybeText path;
  std::vector<std::string> missing_parts;
  bool only_queried = false;  // The process ended having asked it only for its version.

  void fields(auto& visit) {
    visit("version", version);
    visit("built_for_cuda", built_for_cuda);
    visit("newest_gpu", newest_gpu);
    visit("path", path);
    visit.optional("missing_parts", missing_parts);
    visit.optional("only_queried", only_queried);
  }
};

struct RuntimeFacts {
  MaybeText version;
  MaybeText path;

  void fields(auto& visit) {
    visit("version", version);
    visit("path", path);
  }
};

struct DriverFacts {
  MaybeText version;  // The newest CUDA that it supports.
  MaybeText release;

  void fields(auto& visit) {
    visit("version", version);
    visit("release", release);
  }
};

struct Device {
  int64_t index = 0;
  std::string name;
  std::string compute_capability;
  uint64_t memory = 0;
  MaybeText uuid;
  std::optional<uint64_t> uncorrected_ecc_errors;
  bool integrated = false;       // Its memory is the host's, as on Jetson and GB10.
  bool numa_node = false;        // Linux manages its memory, as on GH200 and GB200.
  bool pageable_access = false;  // Its kernels can use ordinary host memory.

  void fields(auto& visit) {
    visit("index", index);
    visit("name", name);
    visit("compute_capability", compute_capability);
    visit("memory", memory);
    visit.optional("uuid", uuid);
    visit.optional("uncorrected_ecc_errors", uncorrected_ecc_errors);
    visit.optional("integrated", integrated);
    visit.optional("numa_node", numa_node);
    visit.optional("pageable_access", pageable_access);
  }
};

struct LibraryFile {
  std::string name;
  std::string origin;
  std::string path;

  void fields(auto& visit) {
    visit("name", name);
    visit("origin", origin);
    visit("path", path);
  }
};

struct Framework {
  std::string name;
  MaybeText version;
  // Compute capabilities, such as "8.6". Empty if they are not known.
  std::vector<std::string> machine_code_for;
  std::vector<std::string> ptx_for;
  MaybeText built_for_cudnn;  // As its message says, or the oldest that its package accepts.

  void fields(auto& visit) {
    visit("name", name);
    visit("version", version);
    visit("machine_code_for", machine_code_for);
    visit("ptx_for", ptx_for);
    visit.optional("built_for_cudnn", built_for_cudnn);
  }
};

struct Variable {
  std::string name;
  std::string value;

  void fields(auto& visit) {
    visit("name", name);
    visit("value", value);
  }
};

struct Environment {
  CudnnFacts cudnn;
  MaybeText cublas;  // Its version, if it was called.
  RuntimeFacts runtime;
  DriverFacts driver;
  std::vector<Device> devices;
  absence::Reason no_devices_because;
  std::optional<int64_t> current_device;
  std::optional<uint64_t> free_memory;
  // With an integrated GPU: what Linux could hand out, which includes its file cache.
  std::optional<uint64_t> available_memory;
  MaybeText device_profile;  // cuDNN's own JSON, kept as the text that it accepts back.
  std::vector<LibraryFile> libraries;
  std::vector<Framework> frameworks;
  std::vector<Variable> variables;
  MaybeText processor;  // As `uname -m` names it.

  void fields(auto& visit) {
    visit("cudnn", cudnn);
    visit.optional("cublas", cublas);
    visit("runtime", runtime);
    visit("driver", driver);
    visit("devices", devices);
    visit.optional("no_devices_because", no_devices_because);
    visit("current_device", current_device);
    visit("free_memory", free_memory);
    visit.optional("available_memory", available_memory);
    visit("device_profile", device_profile);
    visit("libraries", libraries);
    visit("frameworks", frameworks);
    visit("variables", variables);
    visit.optional("processor", processor);
  }

  [[nodiscard]] const Device* device() const {
    for (const Device& candidate : devices) {
      if (candidate.index == current_device) return &candidate;
    }
    return nullptr;
  }
};

}  // namespace cudnnspy::model
