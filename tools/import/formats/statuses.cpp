// A status of cuDNN, cuBLAS or CUDA, by its name, its number or its own words, and the function
// that returned it.

#include "core/api/status.hpp"
#include "tools/import/format.hpp"

namespace cudnnspy::importer {
namespace {

using api::LibraryId;

// The longest that the text starts with, since other output can follow without a space.
const char* status_starting(std::string_view text) {
  std::string name(text.substr(0, 100));
  std::erase(name, '\n');
  const char* longest = "";
  for (const api::Library& library : api::kLibraries) {
    for (const api::Enumerator& status : api::statuses(library.id).members) {
      if (name.starts_with(status.name) && std::string_view(status.name) > longest)
        longest = status.name;
    }
  }
  return longest;
}

bool is_failing(std::string_view status) {
  return !status.empty() && !api::is_success(status) &&
         !api::status_has(status, api::Enumerator::kInforms);
}

void read_name(Match& match, Findings& findings) {
  const std::string_view word = first_word(match.text.substr(0, 100));
  if (contains_any(word, {"_STATUS", "cudaError", "CUDA_ERROR"})) {
    const std::string_view code = trimmed(match.line_lead(16));
    const bool is_code = code.ends_with("==") || code.ends_with("!=") || code.ends_with("case") ||
                         code.ends_with("return");
    const char* status = status_starting(match.text);
    if (!is_code && is_failing(status)) findings.state(match, fact::kStatus, status);
    return;
  }
  std::string_view rest = match.text.substr(word.size());
  const bool was_called = take_pattern("(", rest) || take_pattern(" failed", rest) ||
                          take_pattern(" returned", rest) || match.lead(8) == "call to " ||
                          match.lead(8) == "calling " || match.lead(7) == "symbol ";
  const std::string name(word);
  if (was_called &&
      (!api::functions_named(name).empty() || !api::functions_named(name + "_v2").empty())) {
    findings.state(match, fact::kCall, name);
  }
}

// Empty unless the number is that of a failure.
std::string failure_numbered(int64_t number, LibraryId library, const char* release) {
  const api::Enumerator* status =
      api::statuses(library).find(number, api::version_by_label(library, release).value_or(0));
  return status != nullptr && is_failing(status->name) ? status->name : "";
}

template <LibraryId Library>
void read_number(Match& match, Findings& findings) {
  const int64_t number = match.number(0);
  const char* release = "12";
  // cuDNN 9 has no failing status below 1000.
  if (Library == LibraryId::cudnn) release = number < 1000 ? "8" : "9";
  // CUDA 10.1 gave new numbers to many. What it has put in their places is hardly ever returned.
  if (Library == LibraryId::cudart &&
      ((number > 1 && number <= 11) || failure_numbered(number, Library, release).empty()))
    release = "10.0";
  const std::string status = failure_numbered(number, Library, release);
  if (!status.empty()) findings.state(match, fact::kStatus, status);
}

constexpr Phrase says(const char* words, const char* status, const char* follows = nullptr) {
  return {words, fact::kStatus, status, follows};
}

}  // namespace

const Format kStatuses = {
    {.pattern = "cu", .read = read_name},

    {.pattern = "cudnn status~<n>", .read = read_number<LibraryId::cudnn>},
    {.pattern = "cudnn error~<n>", .read = read_number<LibraryId::cudnn>},
    {.pattern = "cudnn error code~<n>", .read = read_number<LibraryId::cudnn>},
    {.pattern = "cudnn failure <n>", .read = read_number<LibraryId::cudnn>},
    {.pattern = "cudnn_status~<n>", .read = read_number<LibraryId::cudnn>},
    {.pattern = "cudnnStatus_t~<n>", .read = read_number<LibraryId::cudnn>},
    {.pattern = "CUDNN_STATUS_SUCCESS (<n> vs", .read = read_number<LibraryId::cudnn>},
    {.pattern = "cublas status~<n>", .read = read_number<LibraryId::cublas>},
    {.pattern = "cublas error~<n>", .read = read_number<LibraryId::cublas>},
    {.pattern = "cublas error code~<n>", .read = read_number<LibraryId::cublas>},
    {.pattern = "cublas failure <n>", .read = read_number<LibraryId::cublas>},
    {.pattern = "cublas API failed with status <n>", .read = read_number<LibraryId::cublas>},
    {.pattern = "CUBLAS_STATUS_SUCCESS (<n> vs", .read = read_number<LibraryId::cublas>},
    {.pattern = "cuda error~<n>", .read = read_number<LibraryId::cudart>},
    {.pattern = "cuda error code~<n>", .read = read_number<LibraryId::cudart>},
    {.pattern = "cuda failure~<n>", .read = read_number<LibraryId::cudart>},
    {.pattern = "cuda runtime error~<n>", .read = read_number<LibraryId::cudart>},
    {.pattern = "cuda runtime~<n>)", .read = read_number<LibraryId::cudart>},
    {.pattern = "cudaError_t~<n>", .read = read_number<LibraryId::cudart>},
    {.pattern = "cudaSuccess (<n> vs", .read = read_number<LibraryId::cudart>},
    {.pattern = "cudaGetDeviceCount returned <n>", .read = read_number<LibraryId::cudart>},
    {.pattern = "cudaGetDeviceCount()*Error <n>:", .read = read_number<LibraryId::cudart>},
    {.pattern = "THCudaCheck FAIL*error=<n>", .read = read_number<LibraryId::cudart>},

    {"Check failed*CUDNN_STATUS_SUCCESS", fact::kError, message::kUnknownStatus},
    {"Check failed*CUBLAS_STATUS_SUCCESS", fact::kError, message::kUnknownStatus},
    {"Check failed*cudaSuccess", fact::kError, message::kUnknownStatus},
    {"cuDNN error:", fact::kError, message::kUnknownStatus},
    {"cuBLAS error:", fact::kError, message::kUnknownStatus},
    {"CUDA error:", fact::kError, message::kUnknownStatus},

    // What cudaGetErrorString gives. Other programs say some of these too.
    says("invalid argument", "cudaErrorInvalidValue", "cuda error"),
    says("out of memory", "cudaErrorMemoryAllocation", "cuda"),
    says("initialization error", "cudaErrorInitializationError", "cuda"),
    says("invalid configuration argument", "cudaErrorInvalidConfiguration"),
    says("CUDA driver is a stub library", "cudaErrorStubLibrary"),
    says("CUDA driver version is insufficient", "cudaErrorInsufficientDriver"),
    says("API call is not supported in the installed CUDA", "cudaErrorCallRequiresNewerDriver"),
    says("busy or unavailable", "cudaErrorDevicesUnavailable", "cuda"),
    says("invalid device function", "cudaErrorInvalidDeviceFunction"),
    says("no CUDA-capable device is detected", "cudaErrorNoDevice"),
    says("invalid device ordinal", "cudaErrorInvalidDevice"),
    says("device kernel image is invalid", "cudaErrorInvalidKernelImage"),
    says("no kernel image is available", "cudaErrorNoKernelImageForDevice"),
    says("uncorrectable ECC error encountered", "cudaErrorECCUncorrectable"),
    says("PTX JIT compilation failed", "cudaErrorInvalidPtx"),
    says("uncorrectable NVLink error detected", "cudaErrorNvlinkUncorrectable"),
    says("PTX JIT compiler library not found", "cudaErrorJitCompilerNotFound"),
    says("provided PTX was compiled with an unsupported", "cudaErrorUnsupportedPtxVersion"),
    says("Invalid access of peer GPU memory", "cudaErrorContained"),
    says("invalid resource handle", "cudaErrorInvalidResourceHandle"),
    says("illegal memory access was encountered", "cudaErrorIllegalAddress"),
    says("too many resources requested for launch", "cudaErrorLaunchOutOfResources"),
    says("launch timed out and was terminated", "cudaErrorLaunchTimeout"),
    says("context is destroyed", "cudaErrorContextIsDestroyed", "cuda"),
    says("device-side assert triggered", "cudaErrorAssert"),
    says("illegal instruction was encountered", "cudaErrorIllegalInstruction"),
    says("misaligned address", "cudaErrorMisalignedAddress", "cuda"),
    says("unspecified launch failure", "cudaErrorLaunchFailure"),
    says("operation not supported", "cudaErrorNotSupported", "cuda error"),
    says("system not yet initialized", "cudaErrorSystemNotReady"),
    says("system has unsupported display driver", "cudaErrorSystemDriverMismatch"),
    says("forward compatibility was attempted", "cudaErrorCompatNotSupportedOnDevice"),
    says("not permitted when stream is capturing", "cudaErrorStreamCaptureUnsupported"),
    says("previous error during capture", "cudaErrorStreamCaptureInvalidated"),
    says("legacy stream depend on a capturing", "cudaErrorStreamCaptureImplicit"),
    says("unknown error", "cudaErrorUnknown", "cuda"),

    // And what cublasGetStatusString gives.
    says("library was not initialized", "CUBLAS_STATUS_NOT_INITIALIZED", "cu"),
    says("resource allocation failed", "CUBLAS_STATUS_ALLOC_FAILED", "cu"),
    says("unsupported value or parameter was passed", "CUBLAS_STATUS_INVALID_VALUE"),
    says("architectural feature absent from the device", "CUBLAS_STATUS_ARCH_MISMATCH"),
    says("access to GPU memory space failed", "CUBLAS_STATUS_MAPPING_ERROR"),
    says("function failed to launch on the GPU", "CUBLAS_STATUS_EXECUTION_FAILED"),
    says("internal operation failed", "CUBLAS_STATUS_INTERNAL_ERROR", "cu"),
    says("requested functionality is not supported", "CUBLAS_STATUS_NOT_SUPPORTED", "cu"),
};

}  // namespace cudnnspy::importer
