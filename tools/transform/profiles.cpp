#include "tools/transform/profiles.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/model/arrays.hpp"
#include "core/model/descriptor_calls.hpp"
#include "core/model/json.hpp"
#include "tools/read/bad_input.hpp"
#include "tools/read/parse_json.hpp"
#include "tools/transform/gpu_table.hpp"

namespace cudnnspy::transform {
namespace {

constexpr const char* kJsonAttribute = "CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION";

std::string capability_text(int64_t capability) {
  return fmt::format("{}.{}", capability / 10, capability % 10);
}

Profile profile_of(const GpuFigures& gpu) {
  const Value::Members members{{"deviceName", gpu.device},
                               {"deviceVer", gpu.capability * 10},
                               {"multiProcessorCount", gpu.multiprocessors},
                               {"maxThreadsPerSM", gpu.threads_per_multiprocessor},
                               {"maxCtasPerSM", gpu.blocks_per_multiprocessor},
                               {"maxSharedMemoryPerBlockOptin", gpu.shared_kib_per_block * 1024},
                               {"reservedSharedMemoryPerBlock", gpu.capability >= 80 ? 1024 : 0},
                               {"l2CacheSize", gpu.l2_kib * 1024},
                               {"totalGlobalMem", int64_t{gpu.memory_gib} << 30},
                               {"memoryBusWidth", gpu.bus_bits},
                               {"smClockRateKHz", gpu.core_mhz * 1000},
                               {"memClockRateKHz", gpu.memory_mhz * 1000},
                               {"maxGridSize", Value::List{INT32_MAX, 65535, 65535}},
                               {"maxBlockSize", Value::List{1024, 1024, 64}},
                               {"maxThreadsPerBlock", 1024},
                               {"maxSharedMemoryPerBlock", 49152},
                               {"regsPerBlock", 65536},
                               {"maxRegistersPerSM", 65536},
                               {"warpSize", 32},
                               {"supportCoopLaunch", 1},
                               {"isTccDriver", 0},
                               {"pciDeviceId", 0},
                               {"cudaDeviceId", 0},
                               {"driverVer", 13000}};
  return {gpu.name, gpu.device, capability_text(gpu.capability), model::json_line(members)};
}

std::optional<Profile> built_in_like(const std::string& compute_capability) {
  const auto found =
      std::ranges::find(built_in_profiles(), compute_capability, &Profile::compute_capability);
  return found != built_in_profiles().end() ? std::optional(*found) : std::nullopt;
}

std::optional<Profile> parsed_profile(const std::string& json) {
  Value described;
  try {
    described = read::parse_json(json);
  } catch (const read::BadInput&) {
    return {};
  }
  const Value* name = described.member("deviceName");
  const Value* version = described.member("deviceVer");
  if (name == nullptr || version == nullptr || !version->integer()) return {};
  // A newer cuDNN requires keys that an older one did not write.
  Value::Members members = *described.get<Value::Members>();
  const std::string capability = capability_text(*version->integer() / 10);
  const Value usual =
      read::parse_json(built_in_like(capability).value_or(built_in_profiles().front()).json);
  for (const Value::Member& member : *usual.get<Value::Members>()) {
    if (described.member(member.key) == nullptr) members.push_back(member);
  }
  return Profile{kRecordedProfile, name->text(), capability, model::json_line(members)};
}

bool names_gpu(const Call& call) {
  return call.attribute_name().text().ends_with("_DEVICEPROP") ||
         (call.function->id == api::Fn::cudnnBackendSetAttribute &&
          call.arg("attributeType").text() == "CUDNN_TYPE_HANDLE");
}

}  // namespace

const std::vector<Profile>& built_in_profiles() {
  static const std::vector<Profile> profiles = [] {
    std::vector<Profile> all;
    for (const GpuFigures& gpu : kGpus) all.push_back(profile_of(gpu));
    return all;
  }();
  return profiles;
}

std::optional<Profile> recorded_profile(const Recording& recording) {
  std::string json = recording.environment.device_profile.value_or("");
  for (const Call& call : recording.calls) {
    if (call.attribute_name().text() != kJsonAttribute) continue;
    json.clear();
    for (const Value& byte :
         model::array_of(call.args.back(), call.type_of(api::kElementsAt)).elements) {
      if (byte.integer().value_or(0) != 0) json += static_cast<char>(*byte.integer());
    }
  }
  if (auto profile = parsed_profile(json)) return profile;
  const model::Device* device = recording.environment.device();
  return device != nullptr ? built_in_like(device->compute_capability) : std::nullopt;
}

std::optional<Profile> described_profile(const Recording& recording) {
  if (fields_named(recording, kJsonAttribute).empty()) return {};
  return recorded_profile(recording);
}

const char* profile_attribute(std::string_view kind) {
  if (kind == "CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR") return "CUDNN_ATTR_ENGINEHEUR_DEVICEPROP";
  if (kind == "CUDNN_BACKEND_ENGINE_DESCRIPTOR") return "CUDNN_ATTR_ENGINE_DEVICEPROP";
  return kind == "CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR" ? "CUDNN_ATTR_EXECUTION_PLAN_DEVICEPROP"
                                                           : nullptr;
}

Value append_profile(std::vector<Call>& calls, const Profile& profile, const std::string& name) {
  model::DescriptorCalls described(calls, "CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR", name);
  described.set(kJsonAttribute, "CUDNN_TYPE_CHAR", {profile.json});
  calls.back().args[api::kElementCountAt] = uint64_t{profile.json.size()};
  return described.finalize();
}

Recording on_profile(Recording recording, const Profile& profile) {
  std::vector<Call> calls;
  std::set<std::string> left_out;
  Value device;
  for (const Call& call : recording.calls) {
    const std::string& kind = call.arg("descriptorType").text();
    if (kind == "CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR" ||
        kind == "CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR")
      left_out.insert(subject_of(call));
    bool needs_gpu = !std::string_view(call.function->name).starts_with("cudnnBackend") ||
                     call.function->index_of("handle") || names_gpu(call);
    for_each_name(call,
                  [&](size_t, const std::string& name) { needs_gpu |= left_out.contains(name); });
    if (needs_gpu) continue;
    const char* attribute = profile_attribute(kind);
    if (attribute != nullptr && device.is_null())
      device = append_profile(calls, profile, NewNames(recording)("profile"));
    calls.push_back(call);
    if (attribute == nullptr) continue;
    calls.push_back(
        make_call(api::Fn::cudnnBackendSetAttribute,
                  {subject_of(call), attribute, model::kDescriptorType, 1, Value::List{device}}));
  }
  recording.calls = std::move(calls);
  // Only a mistake names a buffer outside a variant pack.
  const auto names_buffers = [](const Call& call) {
    return call.sets_attribute(api::Enumerator::kBuffers);
  };
  if (std::ranges::none_of(recording.calls, names_buffers)) recording.buffers.clear();
  recording.suspects.clear();
  return recording;
}

}  // namespace cudnnspy::transform
