// From the statements about a machine to a recording's environment.

#include "tools/import/findings.hpp"
#include "tools/import/values.hpp"
#include "tools/read/lookup.hpp"

namespace cudnnspy::importer {
namespace {

// Of the first of these facts that is stated.
model::MaybeText stated_value(const model::Recording& recording,
                              std::initializer_list<std::string_view> facts) {
  const model::Statement* found = stated(recording, facts);
  return found != nullptr ? found->value : model::MaybeText();
}

void add_gpu(model::Recording& recording) {
  model::Environment& environment = recording.environment;
  const auto number = [&](std::string_view name) {
    return integer_in(stated_value(recording, {name}).value_or(""));
  };
  if (!environment.current_device) environment.current_device = number(fact::kDevice);
  if (const auto bytes = number(fact::kFreeMemory)) environment.free_memory = *bytes;
  const auto gpu = stated_value(recording, {fact::kGpu});
  if (!gpu || !environment.devices.empty()) return;
  environment.current_device = environment.current_device.value_or(0);
  environment.devices.push_back({*environment.current_device, std::string(before(*gpu, " (")),
                                 std::string(before(after(*gpu, " ("), ")"))});
}

void add_frameworks(model::Recording& recording) {
  std::vector<model::Framework>& frameworks = recording.environment.frameworks;
  const auto named = [&](std::string_view name) -> model::Framework& {
    model::Framework* found = first_with(frameworks, &model::Framework::name, name);
    return found != nullptr ? *found : frameworks.emplace_back(model::Framework{std::string(name)});
  };
  for (const auto& [name, value, line] : recording.stated) {
    if (name != fact::kFramework) continue;
    const size_t release = value.find_first_of(kDigits);
    model::Framework& framework = named(trimmed(std::string_view(value).substr(0, release)));
    if (release != kNowhere) framework.version = value.substr(release);
  }
  const std::string targets = stated_value(recording, {fact::kMachineCode}).value_or("");
  for (const std::string_view target : parts_of(targets, " "))
    named("PyTorch").machine_code_for.emplace_back(target);
  if (const auto release = stated_value(recording, {fact::kBuiltForCudnn})) {
    (frameworks.size() == 1 ? frameworks.front() : named("")).built_for_cudnn = release;
  }
}

}  // namespace

void add_machine(model::Recording& recording) {
  model::Environment& environment = recording.environment;
  const auto fill = [&](model::MaybeText& field, std::initializer_list<std::string_view> facts) {
    if (!field) field = stated_value(recording, facts);
  };
  fill(environment.cudnn.version,
       {fact::kLoadedCudnn, fact::kPackagedCudnn, fact::kInstalledCudnn});
  fill(environment.cudnn.built_for_cuda, {fact::kBuiltForCuda});
  fill(environment.runtime.version,
       {fact::kBuiltForCuda, fact::kPackagedCuda, fact::kInstalledCuda});
  fill(environment.driver.release, {fact::kDriver});
  fill(environment.driver.version, {fact::kDriverCuda});
  add_gpu(recording);
  add_frameworks(recording);
}

}  // namespace cudnnspy::importer
