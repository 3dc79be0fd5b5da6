#include "tools/explain/explain.hpp"

#include "tools/explain/stated.hpp"

namespace cudnnspy::explain {
namespace {

void apply(const Rules& rules, const Case& c, Causes& causes) {
  for (const Rule rule : rules) {
    if (Finding finding = rule(c)) causes.push_back(std::move(*finding));
  }
}

// Among equals the earlier rule wins, so the most specific come first. Each id is given once.
Causes ranked(Causes all) {
  std::ranges::stable_sort(all, std::greater(), &Cause::confidence);
  Causes causes;
  for (Cause& cause : all) {
    if (first_with(causes, &Cause::id, cause.id) == nullptr) causes.push_back(std::move(cause));
  }
  return causes;
}

void doubt(std::span<Cause> causes) {
  for (Cause& cause : causes) cause.confidence = std::min(cause.confidence, kMedium);
}

// As in a file that was imported from a log of cuDNN 7.
bool lacks_status(const model::Recording& recording) {
  const model::Failure& failure = recording.failure;
  return failure.kind == FailureKind::kRequested && !recording.calls.empty() && !failure.status &&
         !failure.signal;
}

// What would surely explain a refusal, and does not rest on its status, is worth saying even so.
void suppose_refusal(model::Recording recording, Causes& causes) {
  for (const char* status : {"CUDNN_STATUS_BAD_PARAM", "CUDNN_STATUS_NOT_SUPPORTED"}) {
    recording.failure.kind = FailureKind::kStatus;
    recording.failure.status = recording.calls.back().status = status;
    for (Cause& cause : by_rules(recording)) {
      if (cause.confidence != kHigh || cause.rests_on(on::kStatus)) continue;
      cause.confidence = kMedium;
      causes.push_back(std::move(cause));
    }
  }
}

Cause unknown(const Case& c) {
  if (!c.recording.inventory.empty()) {
    return {id::kUnknown, kLow, "No call failed, and the environment shows no fault.",
            "`cudnnspy replay FILE` checks the values of each problem."};
  }
  if (lacks_status(c.recording)) {
    return {id::kUnknown, kLow, "The file does not say what the call returned.",
            "If you know, import the log again with --status. `cudnnspy replay FILE` shows what "
            "the call returns here."};
  }
  if (c.is(FailureKind::kRequested) && c.failure.signal) {
    return {id::kUnknown, kLow, "The file was written on a signal; no call had failed.",
            "If the program hung, `cudnnspy show FILE` says where. Run again with CUDNNSPY_SYNC=1, "
            "so that it waits in the launch that does not end."};
  }
  if (c.has_no_symptom()) {
    return {id::kUnknown, kLow, "No call was seen to fail, and the environment shows no fault.",
            "Run again with CUDNNSPY_SYNC=1, which blames a GPU fault on the launch that made it."};
  }
  if (c.call == nullptr) {
    return {id::kUnknown, kLow, "Nothing that the text says settles why." + c.reason_text(),
            "Put `cudnnspy run` before the command, which captures the call and the machine."};
  }
  if (c.is(FailureKind::kRequested)) {
    return {id::kUnknown, kLow, "The call was captured on request; it did not fail.",
            "If its results are in doubt, `cudnnspy replay FILE --verify` checks them."};
  }
  if (c.call->function->has(api::Function::kNoReplay)) {
    return {id::kUnknown, kLow, "No recorded fact settles why." + c.reason_text(),
            "Run again with CUDNNSPY_SYNC=1. `cudnnspy show FILE` gives the call's arguments."};
  }
  return {
      id::kUnknown, kLow, "No recorded fact settles why." + c.reason_text(),
      "Run `cudnnspy replay FILE`. If it passes, the cause is elsewhere in the program: run "
      "that with CUDNNSPY_SYNC=1. " +
          (c.is_cudnn() ? "If it reproduces, try `cudnnspy sweep FILE`. " + advice::without_cudnn(c)
                        : "")};
}

// Rules write FILE for it, inside `cudnnspy ...`.
void name_the_file(std::string& advice, const std::string& argument) {
  constexpr std::string_view kPlaceholder = " FILE";
  for (size_t at = 0; (at = advice.find("`cudnnspy ", at)) != std::string::npos; ++at) {
    const size_t word = advice.find(kPlaceholder, at);
    if (word >= advice.find('`', at + 1)) continue;
    advice.replace(word, kPlaceholder.size(), " " + argument);
    at = word + argument.size();
  }
}

}  // namespace

Causes by_rules(const model::Recording& recording) {
  const Case c(recording, {});
  Causes causes;
  apply(c.is_blas() ? blas_rules() : value_rules(), c, causes);
  const size_t of_values = causes.size();
  if (!c.is_blas()) apply(problem_rules(), c, causes);
  // Those go by what each descriptor was last set to.
  if (c.spoiled_descriptor() != nullptr) doubt(std::span(causes).subspan(of_values));
  for (const auto rules : {launch_rules, device_rules, call_rules, machine_rules, driver_rules,
                           library_rules, attention_rules, fault_rules, status_rules}) {
    if (!c.is_blas() || rules != library_rules) apply(rules(), c, causes);
  }
  if (lacks_status(recording)) suppose_refusal(recording, causes);
  // A call that was surely wrong says nothing against cuDNN.
  if (std::ranges::count(causes, kHigh, &Cause::confidence) > 0)
    std::erase_if(causes, [](const Cause& cause) { return cause.id == id::kCudnnBug; });
  if (!has_likely(causes))
    apply(c.is_blas() ? blas_last_resort_rules() : last_resort_rules(), c, causes);
  if (!has_likely(causes)) causes.push_back(unknown(c));
  for (Cause& cause : causes) advice::fit_to_framework(c, cause);
  return ranked(std::move(causes));
}

Causes explain(const model::Recording& recording) {
  return recording.stated.empty() ? by_rules(recording) : ranked(explain_text(recording));
}

Causes examine(const model::Environment& environment, std::span<const LoadError> load_errors) {
  model::Recording recording{.failure = {.kind = FailureKind::kRequested},
                             .environment = environment};
  Causes causes;
  const auto examine_each_gpu = [&] {
    apply(machine_rules(), Case(recording, {}), causes);
    for (const model::Device& device : environment.devices) {
      recording.environment.current_device = device.index;
      apply(machine_rules(), Case(recording, {}), causes);
    }
  };
  examine_each_gpu();

  // Again for the runtime alone. That is less sure, since a program may bring its own.
  const size_t sure = causes.size();
  recording.environment.cudnn = {};
  examine_each_gpu();
  doubt(std::span(causes).subspan(sure));

  recording.environment.cudnn = environment.cudnn;
  const Case c(recording, load_errors);
  apply(library_rules(), c, causes);
  for (Cause& cause : causes) advice::fit_to_framework(c, cause);
  return ranked(std::move(causes));
}

Diagnosis diagnose(const model::Recording& recording, const std::string& path) {
  Diagnosis diagnosis{
      .failure = model::failure_text(recording.failure),
      .operation = recording.calls.empty() ? "" : describe(ops::decode_last(recording)),
      .where = locate(recording),
      .causes = explain(recording)};
  for (Cause& cause : diagnosis.causes) name_the_file(cause.fix, path_argument(path));
  return diagnosis;
}

std::string path_argument(const std::string& path) {
  return model::shell_quoted(path.size() > 1 && path.starts_with('-') ? "./" + path : path);
}

}  // namespace cudnnspy::explain
