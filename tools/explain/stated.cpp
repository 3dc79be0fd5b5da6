#include "tools/explain/stated.hpp"

#include "tools/explain/explain.hpp"
#include "tools/explain/symptoms.hpp"

namespace cudnnspy::explain {
namespace {

using model::Recording;

// What a thread says this long after the failure may be about another run.
constexpr uint64_t kOneReport = 60;
constexpr size_t kMostSymptoms = 16;

constexpr const char* kSettle =
    "To settle it, run the program again with `cudnnspy run --` before it.";

bool is_about_gpu(const Cause& cause) {
  return cause.id == id::kGpuTooNew || cause.id == id::kGpuTooOld;
}

const KnownSymptom* symptom_of(const std::string& value) {
  const std::string name = api::as_runtime_status(value);
  return first_if(kSymptoms, [&](const KnownSymptom& each) {
    return std::ranges::any_of(
        each.signs, [&](const char* sign) { return sign != nullptr && contains(name, sign); });
  });
}

// The file's own failure, and then the others that the text tells of.
std::vector<Statement> failures_in(const Recording& recording) {
  const model::Failure& failure = recording.failure;
  std::vector<Statement> failures;
  const Statement* problem = stated(recording, {fact::kProblem});
  const bool has_status = failure.status && !api::is_success(*failure.status);
  if (has_status)
    failures.push_back(
        {std::string(fact::kStatus), *failure.status, problem != nullptr ? problem->line : 0});
  for (const Statement& each : recording.stated) {
    if (has_status && each.value == failure.status) {
      failures.front().line = each.line;
    } else if ((each.fact == fact::kStatus || each.fact == fact::kMessage ||
                each.fact == fact::kError) &&
               failures.size() < kMostSymptoms) {
      failures.push_back(each);
    }
  }
  return failures;
}

// PyTorch brings its own cuDNN, so the one that is installed says nothing against its build.
Recording as_evidence(Recording recording) {
  model::Environment& environment = recording.environment;
  const Statement* installed = stated(recording, {fact::kInstalledCudnn});
  if (installed != nullptr && environment.cudnn.built_for_cuda &&
      stated(recording, {fact::kLoadedCudnn}) == nullptr &&
      stated(recording, {fact::kPackagedCudnn}) == nullptr &&
      environment.cudnn.version == installed->value) {
    environment.cudnn.version.reset();
  }
  if (!environment.cudnn.version) environment.cudnn.built_for_cuda.reset();
  return recording;
}

// Drops a fault of the machine that could not give that failure.
void keep_what_fits(Causes& causes, const KnownSymptom* symptom) {
  std::erase_if(causes, [&](const Cause& cause) {
    if (is_about_gpu(cause)) return symptom == nullptr || !symptom->wrong_gpu;
    return cause.id == id::kUnknown;
  });
  for (Cause& cause : causes) {
    if (is_about_gpu(cause))
      cause.confidence = std::min(cause.confidence, symptom->wrong_gpu.value_or(kLow));
  }
}

// What the machine, and the status by itself, say of one failure.
Causes causes_of(const Recording& recording, const Statement& failure) {
  Recording bare{.notes = recording.notes, .environment = recording.environment};
  // cuDNN may run on a GPU for which the framework has no kernels.
  const bool is_status = failure.fact == fact::kStatus;
  if (is_status ? !failure.value.starts_with("CUDNN_") : failure.value == message::kNoCode)
    bare.environment.cudnn = {};
  const KnownSymptom* symptom = symptom_of(failure.value);
  Causes causes = examine(bare.environment, {});
  std::erase_if(causes, [&](const Cause& cause) {
    if (cause.id == id::kDriverTooOld) return symptom == nullptr || !symptom->is_at_start;
    return !is_about_gpu(cause) && failure.value != message::kOtherCudnn && symptom == nullptr;
  });
  if (is_status) {
    bare.stated = {failure};
    bare.failure.status = failure.value;
    if (failure.value == recording.failure.status) bare.failure = recording.failure;
    for (Cause& cause : by_rules(bare)) {
      if (cause.confidence > kLow && cause.id != id::kEarlierFault)
        causes.push_back(std::move(cause));
    }
  }
  keep_what_fits(causes, symptom);
  const uint64_t free = recording.environment.free_memory.value_or(UINT64_MAX);
  if (free < model::kLittleFreeMemory && symptom != nullptr &&
      symptom->guesses[0] == std::string_view(id::kOutOfMemory)) {
    causes.push_back(
        {id::kOutOfMemory, kMedium,
         fmt::format("The GPU had {} free, and cuDNN needs a few hundred MiB of its own.",
                     model::bytes_text(free)),
         "Use a smaller batch, and end other processes on this GPU. For TensorFlow, set "
         "TF_FORCE_GPU_ALLOW_GROWTH=true.",
         on::kFreeMemory});
  }
  for (Cause& cause : causes) {
    if (recording.calls.empty() && contains(cause.fix, " FILE")) cause.fix = kSettle;
    cause.lines = {failure.line};
  }
  return causes;
}

// The statements that gave the environment those of its facts that the cause rests on.
std::vector<const Statement*> facts_behind(const Cause& cause, const Recording& recording) {
  std::vector<const Statement*> facts;
  const auto add = [&](bool counts, std::initializer_list<std::string_view> best_first) {
    if (const Statement* found = stated(recording, best_first); counts && found != nullptr)
      facts.push_back(found);
  };
  // A log's own header outranks what the text around it states.
  const model::Device* gpu = recording.environment.device();
  const Statement* named = stated(recording, {fact::kGpu});
  const Statement* cudnn =
      stated(recording, {fact::kLoadedCudnn, fact::kPackagedCudnn, fact::kInstalledCudnn});
  if (cause.rests_on(on::kGpu) && named != nullptr && gpu != nullptr &&
      named->value == fmt::format("{} ({})", gpu->name, gpu->compute_capability))
    facts.push_back(named);
  add(cause.rests_on(on::kCuda), {fact::kBuiltForCuda, fact::kPackagedCuda, fact::kInstalledCuda});
  if (cause.rests_on(on::kCudnn) && cudnn != nullptr &&
      cudnn->value == recording.environment.cudnn.version)
    facts.push_back(cudnn);
  add(cause.rests_on(on::kWantedCudnn), {fact::kBuiltForCudnn});
  add(cause.id == id::kDriverTooOld, {fact::kDriverCuda, fact::kDriver});
  add(is_about_gpu(cause), {fact::kMachineCode});
  add(cause.rests_on(on::kFreeMemory), {fact::kFreeMemory});
  for (const Statement& each : recording.stated) {
    // The rules know the releases of no other.
    if (cause.rests_on(on::kPytorch) && each.fact == fact::kFramework &&
        each.value.starts_with("PyTorch "))
      facts.push_back(&each);
  }
  return facts;
}

// Lowers it where its facts are weak or in conflict, and says which lines it rests on.
void weigh(Cause& cause, const Recording& recording, uint64_t failure_line) {
  std::string doubts;
  bool is_doubted = !cause.lines.empty() && cause.lines.front() > failure_line + kOneReport;
  if (is_doubted) doubts = " That is far below the first failure, so it may be of another run.";
  for (const Statement* each : facts_behind(cause, recording)) {
    cause.lines.push_back(each->line);
    if (each->fact == fact::kInstalledCuda) {
      cause.confidence = std::min(cause.confidence, kMedium);
      doubts += " That CUDA is the installed one, and the program may bring its own.";
    }
    if (each->fact == fact::kInstalledCudnn) cause.confidence = std::min(cause.confidence, kMedium);
    if (cause.rests_on(on::kMinorOfCuda) && each->fact.ends_with("cuda") &&
        !contains(each->value, ".")) {
      cause.confidence = kLow;
      doubts += " The text does not give CUDA's minor version.";
    }
    const Statement* other = first_if(recording.stated, [&](const Statement& rival) {
      return rival.fact == std::string(fact::kOther) + each->fact &&
             (each->fact != fact::kFramework ||
              rival.value.substr(0, 2) == each->value.substr(0, 2));
    });
    if (other == nullptr) continue;
    is_doubted = true;
    doubts +=
        fmt::format(" Line {} has {} instead of {}, so the text may be about several machines.",
                    other->line, other->value, each->value);
  }
  if (is_doubted && cause.confidence > kLow)
    cause.confidence = static_cast<Confidence>(cause.confidence - 1);
  std::vector<uint64_t>& lines = cause.lines;
  std::ranges::sort(lines);
  lines.erase(std::unique(lines.begin(), lines.end()), lines.end());
  cause.evidence +=
      fmt::format(" (Line{} {}.){}", lines.size() == 1 ? "" : "s", fmt::join(lines, ", "), doubts);
}

Causes guesses_for(const Recording& recording, const Statement& failure) {
  const KnownSymptom* symptom = symptom_of(failure.value);
  if (symptom == nullptr) return {};
  const model::Environment& environment = recording.environment;
  const auto is_settled = [&](std::string_view name) {
    return stated(recording, {name}) != nullptr &&
           stated(recording, {std::string(fact::kOther).append(name)}) == nullptr;
  };
  const bool knows_build = is_settled(fact::kBuiltForCuda);
  const auto is_ruled_out = [&](std::string_view guess) {
    if (guess == id::kGpuTooNew)
      return knows_build && is_settled(fact::kGpu) && symptom != kSymptoms;
    if (guess == id::kDriverTooOld)
      return knows_build && (environment.driver.release || environment.driver.version);
    // The rules have looked at a problem's shapes, and a setter has only one.
    return guess == id::kShapeMismatch &&
           (!recording.calls.empty() ||
            recording.failure.call.value_or("").starts_with("cudnnSet"));
  };
  Causes causes;
  for (const char* name : symptom->guesses) {
    if (name == nullptr || is_ruled_out(name)) continue;
    const Guess& guess = *first_with(kGuesses, &Guess::id, std::string_view(name));
    causes.push_back({name, kLow, fmt::format("A guess: {}.", guess.evidence), guess.fix});
    causes.back().lines = {failure.line};
  }
  return causes;
}

}  // namespace

Causes explain_text(const Recording& source) {
  const Recording recording = as_evidence(source);
  const std::vector<Statement> failures = failures_in(recording);
  const Statement* problem = stated(recording, {fact::kProblem});
  const uint64_t first_line = !failures.empty()    ? failures.front().line
                              : problem != nullptr ? problem->line
                                                   : recording.stated.front().line;
  // What the text says outright comes first among equals, and what the rules only guess, last.
  Causes causes = stated_causes(recording);
  const KnownSymptom* symptom = failures.empty() ? nullptr : symptom_of(failures.front().value);
  if (const Finding too_new = pytorch_before_gpu(recording);
      too_new && symptom != nullptr && symptom->wrong_gpu >= kMedium)
    causes.emplace_back(*too_new).lines = {first_line};
  Causes unsure;
  for (Cause& cause : recording.calls.empty() ? Causes() : by_rules(recording)) {
    cause.lines = {first_line, problem != nullptr ? problem->line : first_line};
    (cause.confidence > kLow ? causes : unsure).push_back(std::move(cause));
  }
  for (const Statement& failure : failures) {
    if (!recording.calls.empty() && failure.value == recording.failure.status) continue;
    for (Cause& cause : causes_of(recording, failure)) causes.push_back(std::move(cause));
  }
  for (Cause& cause : causes)
    weigh(cause, recording, std::max(first_line, problem != nullptr ? problem->line : 0));

  const bool is_open = !has_likely(causes);
  if (is_open && !failures.empty()) {
    Causes guesses =
        recording.failure.recovered ? Causes() : guesses_for(recording, failures.front());
    unsure.insert(unsure.begin(), guesses.begin(), guesses.end());
  }
  for (Cause& cause : unsure) {
    if (cause.id == id::kUnknown && !is_open) continue;
    if (cause.id != id::kUnknown) weigh(cause, recording, UINT64_MAX - kOneReport);
    causes.push_back(std::move(cause));
  }
  if (!is_open) return causes;
  if (!causes.empty() && causes.front().id != id::kUnknown)
    causes.front().fix += std::string(" ") + kSettle;
  if (!recording.calls.empty()) return causes;
  Cause unknown{id::kUnknown, kLow, "The text does not say enough to settle the cause.", kSettle};
  if (recording.failure.recovered) {
    unknown.evidence = "It is only a warning: the framework goes on to its next plan.";
    unknown.fix = "If the program runs on, there is nothing to do.";
  }
  causes.emplace_back(std::move(unknown)).lines = {first_line};
  return causes;
}

}  // namespace cudnnspy::explain
