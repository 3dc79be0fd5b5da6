#include "tools/explain/case.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>

#include "core/api/data_type.hpp"
#include "core/model/brief.hpp"

namespace cudnnspy::explain {
namespace {

// With no current device, the first stands in only if all are alike.
const model::Device* gpu_of(const model::Environment& environment) {
  if (const model::Device* current = environment.device()) return current;
  const auto& devices = environment.devices;
  const bool alike = std::ranges::all_of(devices, [&](const model::Device& device) {
    return device.compute_capability == devices.front().compute_capability;
  });
  return alike && !devices.empty() ? &devices.front() : nullptr;
}

// Empty buffers and host scalars are never touched.
std::vector<Operand> operands_of(const Case& c) {
  if (c.is(FailureKind::kRequested) || c.failure.blame == model::blame::kUnseenWork) return {};
  std::map<std::string_view, const model::Buffer*> buffers;
  for (const model::Buffer& buffer : c.recording.buffers) buffers[buffer.name] = &buffer;
  std::vector<Operand> found;
  for (const model::Call* call : c.launches()) {
    const api::Function& function = *call->function;
    if (!function.has(api::Function::kComputes) || !function.has(api::Function::kLaunches))
      continue;
    for (model::BufferUse& use : model::buffer_uses(*call, c.objects)) {
      const auto buffer = buffers.find(use.buffer);
      if (buffer == buffers.end() || use.by_value || use.size == 0 || buffer->second->size == 0)
        continue;
      found.push_back({call, std::move(use), buffer->second});
    }
  }
  return found;
}

std::vector<LaunchedProblem> problems_of(const Case& c) {
  std::vector<LaunchedProblem> found;
  for (const model::Call* call : c.launches())
    found.push_back(
        {call, call == c.call ? c.problem : ops::decode(c.recording, c.objects, *call)});
  return found;
}

}  // namespace

Case::Case(const model::Recording& source, std::span<const LoadError> errors)
    : recording(source),
      failure(source.failure),
      environment(source.environment),
      load_errors(errors),
      objects(source.calls),
      call(source.calls.empty() ? nullptr : &source.calls.back()),
      function(call != nullptr ? call->function->name : failure.call.value_or("")),
      status(api::as_runtime_status(failure.status.value_or(call != nullptr ? call->status : ""))),
      inner_status(api::as_runtime_status(LoggedCall(failure.inner_call.value_or("")).status)),
      problem(call != nullptr ? ops::decode(source, objects, *call) : ops::Problem()),
      gpu(gpu_of(environment)),
      capability(gpu != nullptr ? Version::parse(gpu->compute_capability) : std::nullopt),
      cudnn(Version::parse(environment.cudnn.version)),
      operands(operands_of(*this)),
      problems(problems_of(*this)) {}

bool Case::is_cudnn() const {
  return function.starts_with("cudnn") || status.starts_with("CUDNN_") ||
         (function.empty() && is(FailureKind::kNoEngine));
}

bool Case::has_no_symptom() const {
  return function.empty() && status.empty() && !is(FailureKind::kNoEngine);
}

bool Case::has_category(std::string_view categories) const {
  return is_listed(after(api::status_category(status), "CUDNN_STATUS_"), categories);
}

bool Case::was_refused() const {
  return is(FailureKind::kNoEngine) || has_category("BAD_PARAM NOT_SUPPORTED INVALID_VALUE") ||
         is_listed(status, "cudaErrorInvalidValue cudaErrorInvalidConfiguration");
}

bool Case::is_unsupported() const {
  return involves_gpu() &&
         (is(FailureKind::kNoEngine) || has_category("NOT_SUPPORTED ARCH_MISMATCH"));
}

bool Case::is_execution_failure() const {
  return !failure.context_error && involves_gpu() &&
         has_category(
             "EXECUTION_FAILED INTERNAL_ERROR MAPPING_ERROR NOT_INITIALIZED ARCH_MISMATCH");
}

bool Case::faulted_on_host() const {
  return is(FailureKind::kCrash) && failure.signal != "SIGABRT";
}

bool Case::failed_to_start() const {
  if (failure.context_error || !is(FailureKind::kStatus)) return false;
  return (function == "cudnnCreate" && !has_category("BAD_PARAM")) ||
         has_category("NOT_INITIALIZED") || api::status_has(status, api::Enumerator::kGeneral);
}

bool Case::involves_gpu() const {
  if (call == nullptr) {
    const api::Function* named = LoggedCall(function).function;
    return !has_no_symptom() && (named == nullptr || !is_cudnn() || named->index_of("handle") ||
                                 function == spec::cudnnBackendFinalize);
  }
  if (!(is_cudnn() || is_blas()) || call->function->index_of("handle")) return true;
  const model::Object* first = call->args.empty() ? nullptr : objects.find(call->args.front());
  return first != nullptr && call->function->id != api::Fn::cudnnBackendSetAttribute &&
         contains_any(first->kind,
                      {"_ENGINE", "_EXECUTION_PLAN", "_OPERATIONGRAPH", "_DEVICEPROP"});
}

// It shows when a kernel runs, so it is a weak reason for a refusal or a failed assertion.
Confidence Case::fit_of_a_bad_buffer() const {
  if (failure.context_error == "cudaErrorAssert") return kLow;
  if (was_refused()) return has_category("BAD_PARAM") ? kMedium : kLow;
  return kHigh;
}

std::vector<const model::Call*> Case::launches() const {
  if (call == nullptr) return {};
  std::vector<const model::Call*> found{call};
  const bool is_graph =
      contains(function, "GraphLaunch") && failure.blame == model::blame::kThisCall;
  if (!failure.context_error || (failure.blame && !is_graph)) return found;
  const auto is_suspect = [&](const model::Call& earlier) {
    return std::ranges::any_of(recording.suspects, [&](const model::Suspect& suspect) {
      const auto is_it = [&](const std::string& line) {
        return LoggedCall(line).name == earlier.function->name;
      };
      return suspect.in_calls &&
             (is_it(suspect.call) || std::ranges::any_of(suspect.captured, is_it));
    });
  };
  for (auto earlier = recording.calls.rbegin() + 1; earlier != recording.calls.rend(); ++earlier) {
    if (earlier->function->has(api::Function::kLaunches) && is_suspect(*earlier)) {
      found.push_back(&*earlier);
    }
  }
  return found;
}

const model::Product* Case::blas_product() const {
  const auto* product = problem.first<ops::Matmul>();
  if (product == nullptr || !product->blas) return nullptr;
  const auto is_missing = [](const model::Matrix& matrix) { return matrix.tensor.dims.empty(); };
  return std::ranges::any_of(product->blas->matrices, is_missing) ? nullptr : &*product->blas;
}

const model::Object* Case::subject() const {
  const bool sets = call != nullptr && call->function->subject_is(api::Role::kSets);
  return sets ? objects.find(call->args[call->function->subject]) : nullptr;
}

const model::Object* Case::spoiled_descriptor() const {
  for (size_t i = 0; call != nullptr && i < call->args.size(); ++i) {
    const model::Object* object = objects.find(call->args[i]);
    if (object != nullptr && object->spoiled_by != nullptr &&
        !api::kObjectTypes[static_cast<size_t>(object->type)].live &&
        call->function->parameters[i].role == api::Role::kReads) {
      return object;
    }
  }
  return nullptr;
}

bool Case::lists_libraries() const {
  return !environment.libraries.empty() && recording.stated.empty();
}

// The shim leaves the key out when there were none, but then has the calls that came before.
bool Case::lists_launches() const {
  return !recording.suspects.empty() || (!recording.recent.empty() && recording.notes.empty());
}

bool Case::has_loaded(std::string_view file_prefix) const {
  return std::ranges::any_of(environment.libraries, [&](const model::LibraryFile& file) {
    return file.name.starts_with(file_prefix);
  });
}

std::string Case::messages() const {
  std::string text = status + " " + failure.reason.value_or("");
  for (const model::Attempt& attempt : failure.attempts) {
    text += " " + attempt.status + " " + attempt.reason.value_or("");
  }
  return lowered(text);
}

std::string Case::gpu_text() const {
  if (!capability) return "The GPU was not recorded";
  return fmt::format("The GPU{} has compute capability {}",
                     gpu->name.empty() ? "" : " (" + gpu->name + ")", gpu->compute_capability);
}

std::string Case::reason_text() const {
  const auto own = failure.own_reason();
  return (failure.inner_call ? " Inside it, " + *failure.inner_call + "." : "") +
         (own ? (is_cudnn() ? " cuDNN's reason: " : " The reason: ") + model::brief_reason(*own)
              : "");
}

LoggedCall::LoggedCall(std::string_view its_line)
    : line(its_line),
      name(line.substr(0, line.find('('))),
      status(line.substr(line.rfind(' ') + 1)),
      function(api::functions_named(name).empty() ? nullptr : &api::functions_named(name).back()),
      is_cudnn(name.starts_with("cudnn")) {}

std::string_view LoggedCall::argument(std::string_view parameter) const {
  const std::string_view rest = after(line, fmt::format(" {}=", parameter));
  return rest.substr(0, rest.find_first_of(",)"));
}

bool runs_cudnn(const model::Suspect& suspect) {
  const auto is_cudnn = [](const std::string& line) { return LoggedCall(line).is_cudnn; };
  return is_cudnn(suspect.call) || std::ranges::any_of(suspect.captured, is_cudnn);
}

uint64_t element_count(const model::Tensor& tensor) {
  uint64_t count = 1;
  for (const int64_t size : tensor.dims) {
    count = model::checked_product(count, std::max<int64_t>(size, 0)).value_or(UINT64_MAX);
  }
  return count;
}

bool matches(const char* glob, const std::string& text) {
  return fnmatch(glob, text.c_str(), 0) == 0;
}

std::string dims_text(const Numbers& dims) { return fmt::format("[{}]", fmt::join(dims, ", ")); }

std::string type_text(const std::string& data_type) {
  const api::DataType* type = api::find_data_type(data_type);
  return type != nullptr ? type->short_name : data_type;
}

}  // namespace cudnnspy::explain
