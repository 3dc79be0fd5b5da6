// A recording, with the views of it that several rules need.
#pragma once

#include "core/model/buffer_use.hpp"
#include "core/model/version.hpp"
#include "tools/explain/cause.hpp"
#include "tools/ops/operation.hpp"
#include "tools/read/words.hpp"

namespace cudnnspy::explain {

using model::kLatest, model::MaybeVersion, model::Version;

using model::FailureKind, model::Tensor, ops::Numbers;

// A library that the loader refused, with the loader's words.
struct LoadError {
  std::string library;
  std::string message;

  void fields(auto& visit) {
    visit("library", library);
    visit("message", message);
  }
};

// A buffer that cuDNN's kernels were given.
struct Operand {
  const model::Call* call;
  model::BufferUse use;
  const model::Buffer* buffer;

  [[nodiscard]] std::string text() const { return use.label + " of " + call->function->name; }
};

struct LaunchedProblem {
  const model::Call* call;
  ops::Problem problem;
};

// Points into the recording, which must outlive it.
class Case {
 public:
  Case(const model::Recording& source, std::span<const LoadError> errors);
  Case(const Case&) = delete;
  Case& operator=(const Case&) = delete;

  const model::Recording& recording;
  const model::Failure& failure;
  const model::Environment& environment;
  const std::span<const LoadError> load_errors;
  const model::Objects objects;
  const model::Call* const call;  // The one that failed. A text or a survey may have none.
  const std::string function;
  // A status of the driver's has the runtime's name in these two.
  const std::string status;
  const std::string inner_status;  // Of what failed inside the call, if anything.
  const ops::Problem problem;
  const model::Device* const gpu;
  const MaybeVersion capability;
  const MaybeVersion cudnn;
  const std::vector<Operand> operands;          // Of all its launches().
  const std::vector<LaunchedProblem> problems;  // Likewise.

  [[nodiscard]] bool is_cudnn() const;
  [[nodiscard]] bool is_blas() const { return function.starts_with("cublas"); }
  // No call or status is known, so whatever is wrong with the machine is worth saying.
  [[nodiscard]] bool has_no_symptom() const;
  [[nodiscard]] bool is(model::FailureKind kind) const { return failure.kind == kind; }
  // Any of a list such as "BAD_PARAM NOT_SUPPORTED". Each covers cuDNN 9's finer statuses under it.
  [[nodiscard]] bool has_category(std::string_view categories) const;

  // The library looked at the arguments and said no.
  [[nodiscard]] bool was_refused() const;
  // It had no implementation for a problem that may be sound.
  [[nodiscard]] bool is_unsupported() const;
  // The library tried and could not, with the context still alive.
  [[nodiscard]] bool is_execution_failure() const;
  // It died of a bad address or instruction, not by its own choice.
  [[nodiscard]] bool faulted_on_host() const;
  // CUDA or cuDNN could not start.
  [[nodiscard]] bool failed_to_start() const;
  // False for calls that only fill in or read a descriptor, which no GPU can make fail.
  [[nodiscard]] bool involves_gpu() const;

  // How well a buffer in the wrong place would explain the symptom.
  [[nodiscard]] Confidence fit_of_a_bad_buffer() const;

  // The failing call, then the unfinished cuDNN launches if one of them may have ended the context.
  [[nodiscard]] std::vector<const model::Call*> launches() const;
  // The first of the failing call's problem, so there must be a call.
  [[nodiscard]] const ops::Node& operation() const { return *problem.operations.front(); }
  // Only with all its matrices.
  [[nodiscard]] const model::Product* blas_product() const;
  // The backend descriptor or legacy object that the failing call was setting, if any.
  [[nodiscard]] const model::Object* subject() const;

  // A descriptor that the failing call reads, and whose contents a failed call has left in doubt.
  [[nodiscard]] const model::Object* spoiled_descriptor() const;

  // Whether the file lists all that was loaded, so that a library's absence means something.
  [[nodiscard]] bool lists_libraries() const;
  // Likewise for the launches that were unfinished.
  [[nodiscard]] bool lists_launches() const;
  [[nodiscard]] bool has_loaded(std::string_view file_prefix) const;
  [[nodiscard]] const model::Variable* variable(std::string_view name) const {
    return first_with(environment.variables, &model::Variable::name, name);
  }
  // The status, cuDNN's reasons and those of every attempt, in lower case.
  [[nodiscard]] std::string messages() const;
  // A sentence to append to the evidence; empty if cuDNN gave none.
  [[nodiscard]] std::string reason_text() const;
  // As in "the GPU is a GeForce RTX 2070 (7.5)".
  [[nodiscard]] std::string gpu_text() const;
};

// A file keeps recent and unfinished calls as lines of the log: "function(arguments) = status".
struct LoggedCall {
  explicit LoggedCall(std::string_view its_line);
  [[nodiscard]] std::string_view argument(std::string_view parameter) const;

  std::string_view line;
  std::string_view name;
  std::string_view status;
  const api::Function* function;  // Null if the spec lacks it.
  bool is_cudnn;
};

// Whether it is a call of cuDNN's, or the launch of a graph that holds one.
bool runs_cudnn(const model::Suspect& suspect);

// Stops growing at the largest number that fits.
uint64_t element_count(const model::Tensor& tensor);

bool matches(const char* glob, const std::string& text);
std::string dims_text(const Numbers& dims);
std::string type_text(const std::string& data_type);

}  // namespace cudnnspy::explain
