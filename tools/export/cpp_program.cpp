// The calls as the statements of main(), with the verdicts that a replay would give.

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "tools/export/cpp_arguments.hpp"
#include "tools/export/cpp_helpers.hpp"
#include "tools/export/export.hpp"
#include "tools/export/source_text.hpp"
#include "tools/ops/node.hpp"
#include "tools/plan/reasons.hpp"
#include "tools/plan/replayability.hpp"

namespace cudnnspy::exporter {
namespace {

using api::Fn;
using api::Function;
using api::LibraryId;
using api::Role;
using model::Call;
using plan::CannotRun;

constexpr std::string_view kHowToRun = R"(//
// Build it with the headers of those releases, or later ones that still declare its calls:
//   g++ -std=c++17 FILE.cpp -I"$CUDA_HOME/include" -L"$CUDA_HOME/lib64" {}-lcudart
// It exits with 1 if it fails as recorded, 0 if it passes, 3 if it fails in another way, and 4 if
// it cannot get as far as the call.
)";

constexpr const char* kIncludes = R"(#include <sys/mman.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
)";

// The header offers these twins only in place of the plain functions, and a file can have both.
std::string twin_declarations(const model::Recording& recording) {
  std::set<std::string_view> twins;
  for (const Call& call : recording.calls) {
    const std::string_view name = call.function->name;
    if (name.ends_with("_ptsz") || name.ends_with("_ptds")) twins.insert(name);
  }
  std::string text;
  for (const std::string_view twin : twins) {
    text += fmt::format("extern \"C\" decltype({}) {};\n", twin.substr(0, twin.rfind('_')), twin);
  }
  return text;
}

// A stream that the driver made or captured is as good when the runtime does.
std::string_view runtime_form(const Call& call) {
  constexpr std::pair<std::string_view, std::string_view> kSame[] = {
      {"cuStreamCreate", "cudaStreamCreateWithFlags"},
      {"cuStreamCreateWithPriority", "cudaStreamCreateWithPriority"},
      {"cuStreamBeginCapture_v2", "cudaStreamBeginCapture"},
      {"cuStreamBeginCapture_v2_ptsz", "cudaStreamBeginCapture"},
      {"cuStreamEndCapture", "cudaStreamEndCapture"},
      {"cuStreamEndCapture_ptsz", "cudaStreamEndCapture"},
  };
  for (const auto& [of_driver, of_runtime] : kSame) {
    if (call.succeeded() && call.function->name == of_driver) return of_runtime;
  }
  return call.function->name;
}

class Program {
 public:
  Program(const model::Recording& recording, bool trust)
      : recording_(recording),
        failure_(recording.failure),
        trust_(trust),
        objects_(recording.calls),
        buffers_(recording, objects_, code_, notes_),
        arguments_(recording, objects_, buffers_, code_) {}

  Export write() {
    // A failure that came from having no GPU can be met again without one.
    if (!recording_.environment.devices.empty() && plan::needs_gpu(recording_))
      code_ += "  SET_UP(cudaSetDevice(0));\n";
    for (const Call& call : std::span(recording_.calls).first(recording_.calls.size() - 1)) {
      add_earlier(call);
    }
    add_last(recording_.calls.back());
    note_what_is_missing();
    const std::string main =
        "\nint main() {" + std::string(code_.starts_with('\n') ? "" : "\n") + code_ + "}\n";
    const std::string links =
        std::string(uses_cudnn_ ? "-lcudnn " : "") + (uses_blas_ ? "-lcublas -lcublasLt " : "");
    return {heading(recording_, notes_, "//") + fmt::format(kHowToRun, links) + preamble(main) +
                main + data_,
            notes_};
  }

 private:
  [[nodiscard]] std::string preamble(const std::string& main) const {
    std::string helpers;
    for (auto helper = std::rbegin(kCppHelpers); helper != std::rend(kCppHelpers); ++helper) {
      const auto uses = [&](const std::string& code) {
        return code.find(helper->word) != std::string::npos;
      };
      const bool is_cudnns = std::string_view(helper->code).find("cudnn") != std::string::npos;
      if ((uses(helpers) || uses(main)) && (uses_cudnn_ || !is_cudnns))
        helpers.insert(0, helper->code);
    }
    return fmt::format("\n#include <cuda_runtime_api.h>\n{}{}{}{}{}", twin_declarations(recording_),
                       uses_cudnn_ ? "#include <cudnn.h>\n" : "",
                       uses_blas_ ? "#include <cublasLt.h>\n#include <cublas_v2.h>\n" : "",
                       kIncludes, helpers);
  }

  // The opening is a macro, up to where the call goes.
  void add_call(const Call& call, std::string opening, const char* count_variable = nullptr) {
    const Function& function = *call.function;
    const std::string_view name = runtime_form(call);
    const bool has_header = name != function.name || function.library == LibraryId::cudnn ||
                            function.library == LibraryId::cudart || api::is_blas(function.library);
    if (!has_header || name.starts_with("__")) {
      throw CannotRun(
          fmt::format("{} is not a function of cuDNN, cuBLAS or the CUDA runtime's API", name));
    }
    if (function.has(Function::kBeginsCapture)) {
      buffers_.allocate_all();
      capturing_ = true;
    }
    std::vector<std::string> items;
    items.reserve(call.args.size());
    for (size_t i = 0; i < call.args.size(); ++i) {
      const bool counts = count_variable != nullptr && function.parameters[i].role == Role::kOutput;
      items.push_back(counts ? count_variable : arguments_.at(call, i));
    }
    if (function.returns != api::Returns::kStatus) opening = "static_cast<void>(";
    const bool elsewhere = recording_.created_elsewhere(call);
    if (elsewhere) code_ += "  SET_UP(cudaSetDevice(1));\n";
    code_ += wrapped_list(fmt::format("  {}{}(", opening, name), items, "));\n", 6);
    if (elsewhere) code_ += "  SET_UP(cudaSetDevice(0));\n";
  }

  // Nothing for a call that succeeded or never returned.
  static std::optional<std::string> recorded_failure(const Call& call) {
    return call.succeeded() ? std::nullopt : status_literal(call.function->library, call.status);
  }

  // Waiting after each launch shows which one an asynchronous error belongs to.
  void wait_for(const Call& call) {
    if (capturing_ || !call.function->has(Function::kLaunches)) return;
    const auto error = status_literal(LibraryId::cudart, failure_.context_error.value_or(""));
    code_ += fmt::format("  wait_for(\"{}\", {});\n", call.function->name,
                         error.value_or("cudaSuccess"));
  }

  void add_earlier(const Call& call) {
    const auto status = recorded_failure(call);
    if (!capturing_) buffers_.refill_for(call);
    add_call(call, status ? "REFUSED(" + *status + ", " : "CHECK(");
    if (!status) wait_for(call);
  }

  // Up to anything that can differ between runs. An imported log words its reasons otherwise.
  void name_recorded_check() {
    std::string check = plan::recorded_check(recording_);
    check.resize(std::min({check.size(), check.find('\n'), check.find("0x")}));
    const auto release = cudnn_version_number(recording_.environment);
    if (check.empty() || !recording_.notes.empty() || !release || !uses_cudnn_) return;
    code_ += fmt::format("  if (cudnnGetVersion() == {}) recorded_check = {};\n", *release,
                         string_literal(check));
  }

  void add_last(const Call& call) {
    const char* name = call.function->name;
    try {
      plan::refuse_if_unreplayable(call, recording_, trust_);
    } catch (const CannotRun& obstacle) {
      // One of the earlier launches may still meet the fault.
      notes_.push_back(std::string("the last call: ") + obstacle.what());
      code_ += fmt::format(
          "  finish(kCannotRun, \"the earlier calls succeeded, and {} is left out\");\n", name);
      return;
    }
    if (!capturing_) buffers_.refill_for(call);
    if (!capturing_) data_ = buffers_.restore_data();
    const bool empty_heuristics = failure_.kind == model::FailureKind::kNoEngine &&
                                  call.succeeded() &&
                                  (call.function->id == Fn::cudnnBackendGetAttribute ||
                                   call.function->id == Fn::cublasLtMatmulAlgoGetHeuristic);
    const auto status = recorded_failure(call);
    if (!call.function->subject_is(Role::kCreates)) code_ += "\n";
    if (status) name_recorded_check();
    if (empty_heuristics)
      code_ += api::is_blas(call.function->library) ? "  int engines = -1;\n"
                                                    : "  int64_t engines = -1;\n";
    if (call.status.empty()) code_ += "  // When it was recorded, the last call never returned.\n";
    add_call(call, status ? "FAILED(" + *status + ", " : "CHECK(",
             empty_heuristics ? "&engines" : nullptr);
    if (empty_heuristics) {
      code_ += "  if (engines == 0) finish(kReproduced, \"the heuristics offered no engine\");\n";
    }
    wait_for(call);
    if (failure_.kind == model::FailureKind::kNan && !capturing_) {
      buffers_.check_outputs(model::buffer_uses(call, objects_));
    }
    code_ +=
        failure_.kind == model::FailureKind::kWrongValues
            ? fmt::format("  finish(kCannotRun, \"{} ran, but its values are unchecked\");\n", name)
            : fmt::format("  finish(kPassed, \"{} succeeded\");\n", name);
  }

  void note_what_is_missing() {
    const auto note_if = [&](bool applies, const char* note) {
      if (applies) notes_.emplace_back(note);
    };
    const auto& buffers = recording_.buffers;
    const bool lacks_data = std::ranges::any_of(
        buffers, [](const auto& buffer) { return buffer.data == model::kUnavailable; });
    note_if(!buffers.empty() && (data_.empty() || lacks_data),
            "the inputs: their values are made up");
    note_if(failure_.kind == model::FailureKind::kWrongValues,
            "the check of the values: cudnnspy replay makes it");
    note_if(failure_.kind == model::FailureKind::kNoEngine && !recording_.calls.back().succeeded(),
            "the search for an engine: only one of the refused candidates is tried");
    note_if(std::ranges::any_of(recording_.calls,
                                [](const Call& call) {
                                  return call.function->id == Fn::cublasLtMatmul &&
                                         !call.arg(ops::kAlgorithm).is_null();
                                }),
            "the choice of an algorithm: on another GPU or cuBLAS, pass nullptr for "
            "cublasLtMatmul's 16 numbers");
    note_if(failure_.during_capture && !capturing_, "the stream capture that the call was made in");
    note_if(recording_.process.forked_after_cuda, "the fork that came after CUDA had started");
    note_if(failure_.blame == model::blame::kUnseenWork ||
                (failure_.context_error &&
                 !std::ranges::all_of(recording_.suspects, &model::Suspect::in_calls)),
            "the application's own kernels, one of which may have caused the error");
  }

  const model::Recording& recording_;
  const model::Failure& failure_;
  bool trust_;
  bool uses_cudnn_ = plan::uses_library(recording_, LibraryId::cudnn);
  bool uses_blas_ = plan::uses_library(recording_, LibraryId::cublas) ||
                    plan::uses_library(recording_, LibraryId::cublasLt);
  model::Objects objects_;
  std::string code_;
  std::string data_;
  std::vector<std::string> notes_;
  CppBuffers buffers_;
  CppArguments arguments_;
  bool capturing_ = false;
};

}  // namespace

Export to_cpp(const model::Recording& recording, bool trust) {
  plan::refuse_if_unreplayable(recording, trust);
  if (const auto lack = plan::why_stand_ins(recording)) throw CannotRun(*lack);
  return Program(recording, trust).write();
}

}  // namespace cudnnspy::exporter
