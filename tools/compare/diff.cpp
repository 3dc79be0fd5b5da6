#include "tools/compare/diff.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/model/text.hpp"
#include "tools/explain/explain.hpp"

namespace cudnnspy::compare {
namespace {

using model::Environment;
using model::MaybeText;
using model::Recording;

// With less free than this, cuDNN can lack room for its kernels or a workspace.
constexpr uint64_t kLittleMemory = uint64_t{1} << 30;

constexpr const char* kNotLoaded = "not loaded";

struct Fact {
  Topic topic;
  std::string text;
  bool matters = true;
  bool is_version = false;
  const char* absent = nullptr;  // What it means if a process was seen, and lacks this fact.
};

// What one side says about itself, by name.
struct Facts {
  std::map<std::string, Fact> known;
  std::vector<std::string> order;
  bool saw_process = false;

  void add(const std::string& name, Fact fact) {
    if (known.emplace(name, std::move(fact)).second) order.push_back(name);
  }
  void version(Topic topic, const std::string& name, const MaybeText& text) {
    if (text) add(name, {topic, *text, true, true});
  }
};

void add_gpu(Facts& facts, const Environment& environment) {
  const model::Device* gpu = environment.device();
  if (gpu == nullptr && !environment.devices.empty()) gpu = &environment.devices.front();
  if (gpu == nullptr) {
    // A process that never started CUDA does not know.
    const model::absence::Reason& why = environment.no_devices_because;
    if (model::absence::is_drivers_answer(why) || why == model::absence::kDriverNotFound)
      facts.add("GPU", {Topic::kGpu, "none"});
    return;
  }
  facts.add("GPU", {Topic::kGpu, fmt::format("{} ({})", gpu->name, gpu->compute_capability)});
  if (gpu->memory > 0) facts.add("GPU memory", {Topic::kGpu, model::bytes_text(gpu->memory)});
  if (environment.free_memory) {
    const char* how_much = environment.free_memory < kLittleMemory ? "less than" : "at least";
    facts.add("Free memory",
              {Topic::kGpu, fmt::format("{} {}", how_much, model::bytes_text(kLittleMemory))});
  }
  // Older files do not name the processor, and were silent about this too.
  if (environment.processor)
    facts.add("GPU can use ordinary host memory",
              {Topic::kGpu, gpu->pageable_access ? "yes" : "no", false});
  facts.add("Memory errors",
            {Topic::kGpu, gpu->uncorrected_ecc_errors > 0U ? "uncorrected" : "none seen"});
  facts.add("Number of GPUs", {Topic::kGpu, std::to_string(environment.devices.size()), false});
}

// A folder's number means nothing in another file, so a library is its file's name and its origin.
void add_libraries(Facts& facts, const Environment& environment) {
  std::map<std::string, std::set<std::string>> copies;
  for (const model::LibraryFile& file : environment.libraries) {
    copies[file.name.substr(0, file.name.find(".so"))].insert(
        fmt::format("{} ({})", file.name, file.origin));
  }
  for (const auto& [stem, files] : copies) {
    const Topic topic = stem == "libcuda" ? Topic::kDriver : Topic::kLibrary;
    facts.add(stem, {topic, fmt::to_string(fmt::join(files, ", ")), true, false, kNotLoaded});
  }
  for (const model::Framework& framework : environment.frameworks) {
    facts.version(Topic::kLibrary, framework.name, framework.version);
    if (framework.machine_code_for.empty()) continue;
    facts.add(framework.name + " has code for",
              {Topic::kLibrary, fmt::to_string(fmt::join(framework.machine_code_for, " "))});
  }
}

Facts facts_of(const Recording& recording) {
  const Environment& environment = recording.environment;
  // An imported file knows neither the libraries nor the variables.
  Facts facts{.saw_process = !environment.libraries.empty() || !environment.variables.empty()};
  facts.version(Topic::kCudnn, "cuDNN", environment.cudnn.version);
  facts.version(Topic::kCudnn, "cuDNN built for CUDA", environment.cudnn.built_for_cuda);
  if (const auto& missing = environment.cudnn.missing_parts; environment.cudnn.path) {
    facts.add(
        "Missing parts of cuDNN",
        {Topic::kCudnn, missing.empty() ? "none seen" : fmt::to_string(fmt::join(missing, ", "))});
  }
  add_gpu(facts, environment);
  facts.version(Topic::kDriver, "Driver", environment.driver.release);
  facts.version(Topic::kDriver, "Driver's CUDA", environment.driver.version);
  facts.version(Topic::kLibrary, "CUDA runtime", environment.runtime.version);
  facts.version(Topic::kLibrary, "cuBLAS", environment.cublas);
  if (environment.processor) facts.add("Processor", {Topic::kLibrary, *environment.processor});
  add_libraries(facts, environment);
  for (const auto& [name, value] : environment.variables) {
    // Each rank has its own, and the GPU that it led to is compared.
    const bool picks_gpu =
        name == "CUDA_VISIBLE_DEVICES" && !value.empty() && !value.starts_with('-');
    facts.add(name, {Topic::kSetting, value.empty() ? "empty" : value, !picks_gpu, false, "unset"});
  }
  if (recording.calls.empty()) return facts;
  const model::Failure& failure = recording.failure;
  const auto yes_or_no = [](bool yes) { return Fact{Topic::kSetting, yes ? "yes" : "no"}; };
  facts.add("Forked after CUDA started", yes_or_no(recording.process.forked_after_cuda));
  facts.add("In a stream capture", yes_or_no(failure.during_capture));
  const bool succeeded =
      failure.kind == model::FailureKind::kRequested && recording.calls.back().succeeded();
  facts.add("Result", {Topic::kResult, succeeded ? "success" : model::failure_text(failure)});
  return facts;
}

// A process that has not started a library knows only its major version.
bool agree(const Fact& a, const Fact& b) {
  const auto is_major_of = [](const std::string& major, const std::string& whole) {
    return major.find('.') == std::string::npos && whole.starts_with(major + ".");
  };
  return a.text == b.text ||
         (a.is_version && (is_major_of(a.text, b.text) || is_major_of(b.text, a.text)));
}

Differences fact_differences(const Facts& first, const Facts& second) {
  Differences found;
  for (const std::string& name : first.order) {
    const Fact& mine = first.known.at(name);
    const auto other = second.known.find(name);
    if (other == second.known.end() || agree(mine, other->second)) continue;
    found.push_back(
        {mine.topic, name, mine.text, other->second.text, mine.matters || other->second.matters});
  }
  for (const auto& [one, other] : {std::pair(&first, &second), std::pair(&second, &first)}) {
    for (const std::string& name : one->order) {
      const Fact& fact = one->known.at(name);
      const bool is_absent = fact.absent != nullptr && other->saw_process;
      if (other->known.contains(name) || (!is_absent && !fact.is_version)) continue;
      // A library is loaded when it is first needed, so the lack of one shows little.
      Difference& lone = found.emplace_back(
          Difference{fact.topic, name, fact.text, is_absent ? MaybeText(fact.absent) : std::nullopt,
                     is_absent && fact.matters && fact.topic == Topic::kSetting});
      if (one == &second) std::swap(lone.first, lone.second);
    }
  }
  return found;
}

void take_facts(Topic topic, const Environment& from, Environment& to) {
  if (topic == Topic::kCudnn) to.cudnn = from.cudnn;
  if (topic == Topic::kDriver) to.driver = from.driver;
  if (topic == Topic::kSetting) to.variables = from.variables;
  if (topic == Topic::kGpu) {
    std::tie(to.devices, to.current_device, to.free_memory, to.no_devices_because) =
        std::tie(from.devices, from.current_device, from.free_memory, from.no_devices_because);
    to.available_memory = from.available_memory;
  }
  if (topic == Topic::kLibrary) {
    std::tie(to.libraries, to.frameworks, to.runtime, to.cublas) =
        std::tie(from.libraries, from.frameworks, from.runtime, from.cublas);
  }
}

void mark_explanations(Differences& all, const Recording& failed, const Environment& other) {
  if (failed.failure.kind == model::FailureKind::kRequested) return;
  const explain::Cause cause = explain::explain(failed).front();
  if (cause.confidence == explain::kLow) return;
  for (const Topic topic :
       {Topic::kCudnn, Topic::kGpu, Topic::kDriver, Topic::kLibrary, Topic::kSetting}) {
    const auto is_of_topic = [&](const Difference& one) {
      return one.topic == topic && one.matters;
    };
    if (std::ranges::none_of(all, is_of_topic)) continue;
    Recording moved = failed;
    take_facts(topic, other, moved.environment);
    if (explain::explain(moved).front().evidence == cause.evidence) continue;
    for (Difference& one : all) {
      if (is_of_topic(one) && !one.explains) one.explains = cause.id;
    }
  }
}

}  // namespace

Differences differences(const Recording& first, const Recording& second) {
  Differences all = fact_differences(facts_of(first), facts_of(second));
  std::ranges::move(problem_differences(first, second), std::back_inserter(all));
  mark_explanations(all, first, second.environment);
  mark_explanations(all, second, first.environment);
  std::ranges::stable_sort(all, {}, [](const Difference& one) {
    return std::tuple(!one.matters, !one.explains, one.topic);
  });
  return all;
}

Differences differences(const Recording& recording, Environment machine) {
  // Of several GPUs, one like the recorded is the fair one to compare.
  if (const model::Device* recorded = recording.environment.device()) {
    if (const auto* like = first_with(machine.devices, &model::Device::name, recorded->name))
      machine.current_device = like->index;
  }
  const bool lacks_cudnn = recording.environment.cudnn.version && !machine.cudnn.version;
  if (lacks_cudnn) machine.cudnn.version = "none found";
  Recording here;
  here.failure.kind = model::FailureKind::kRequested;
  here.environment = std::move(machine);
  // It has no list of libraries if it has none, and its variables are known all the same.
  if (here.environment.libraries.empty()) {
    for (const model::Variable& variable : recording.environment.variables) {
      if (first_with(here.environment.variables, &model::Variable::name, variable.name) == nullptr)
        here.environment.variables.push_back({variable.name, "unset"});
    }
  }
  Differences all = differences(recording, here);
  // No program is running here, so what one would load is not known.
  std::erase_if(all, [](const Difference& one) {
    return !one.first || !one.second || one.first == kNotLoaded || one.second == kNotLoaded;
  });
  return all;
}

}  // namespace cudnnspy::compare
