#include "tools/replay/context.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "core/api/status.hpp"
#include "core/cuda/facts.hpp"
#include "core/model/elements.hpp"
#include "core/model/text.hpp"
#include "tools/plan/replayability.hpp"

namespace cudnnspy::replay {
namespace {

using api::LibraryId;
using api::Role;
using api::Word;
using model::Call;
using model::Value;
using plan::Argument;

constexpr uint64_t kMostStoredBytes = uint64_t{2} << 30;

model::MaybeText last_error(const OpenLibrary& library) {
  const auto reader = api::library(library.library->id()).last_error;
  void* function = reader ? dlsym(library.handle, api::function(*reader).name) : nullptr;
  if (function == nullptr) return {};
  // After heuristics, it has a paragraph on each engine that was refused.
  static std::string text(1 << 20, '\0');
  text.front() = '\0';
  reinterpret_cast<void (*)(char*, size_t)>(function)(text.data(), text.size());
  return text.front() != '\0' ? model::MaybeText(text.c_str()) : std::nullopt;
}

}  // namespace

bool Result::succeeded() const { return api::is_success(status); }

ReplayContext::ReplayContext(const model::Recording& recording, const Options& options,
                             std::vector<std::string>& notes)
    : gpu(options.device),
      libraries(load_libraries(recording, options)),
      objects(recording.calls),
      memory(recording, objects, gpu, notes) {}

model::Environment ReplayContext::environment() {
  const cuda::Libraries loaded{
      cudnn.library.get(), cudart.library.get(),
      libraries[libraries[LibraryId::cublasLt] ? LibraryId::cublasLt : LibraryId::cublas]
          .library.get()};
  model::Environment found = cuda::query_environment(loaded, gpu.driver(), false);
  cuda::add_static_facts(found, loaded);
  if (!gpu.absence().empty()) found.no_devices_because = gpu.absence();
  if (cudnn && cudnn.library->is_started()) (void)cudnn.library->take_last_error();
  return found;
}

model::MaybeText ReplayContext::cudnn_file() const {
  return cudnn ? model::MaybeText(cuda::real_path(cudnn.library->object())) : std::nullopt;
}

bool ReplayContext::admit(const model::Recording& recording, const Options& options) const {
  plan::refuse_if_unreplayable(recording, options.trust);
  if (!cudnn && plan::uses_library(recording, LibraryId::cudnn)) {
    throw CannotRun("no cuDNN was found: name its file, its folder or a release with --cudnn");
  }
  // A failure that came from having no GPU can be met again without one.
  const bool wanted = !recording.environment.devices.empty() || gpu.absence().empty();
  if (!wanted || !plan::needs_gpu(recording)) return false;
  gpu.use(gpu.device());
  return true;
}

bool ReplayContext::can_skip(const model::Call& call) const {
  // Unlike the runtime's, the driver's function makes no context for itself.
  const bool can_make_it = call.function->library == LibraryId::driver
                               ? gpu.driver().current_device().has_value()
                               : static_cast<bool>(cudart);
  return !can_make_it && call.function->subject_is(api::Role::kCreates) &&
         call.type_of(call.function->subject).is(api::ObjectId::cudaStream_t);
}

bool ReplayContext::has(const api::Function& function) {
  const OpenLibrary& library = libraries[function.library];
  return library && library.library->address(function) != nullptr;
}

Result ReplayContext::run(const Call& call) {
  const api::Function& function = *call.function;
  const api::Library& row = api::library(function.library);
  const OpenLibrary& library = libraries[row.id];
  if (!library) throw CannotRun(fmt::format("no {} ({}) was found", row.title, row.file_stem));
  const api::VersionId version = library.library->version();
  void* target = function.exists_in(version) ? dlsym(library.handle, function.name) : nullptr;
  if (target == nullptr) {
    throw CannotRun(fmt::format("this {} {} lacks {}", row.title, api::kVersions[version].label,
                                function.name));
  }
  std::vector<Word> words;
  words.reserve(call.args.size());
  for (size_t i = 0; i < call.args.size(); ++i)
    words.push_back(word_for(plan::argument_at(call, i, objects), call, i));

  // An exception that escapes the library aborts the replay, as it did the program.
  const Word returned = [&]() noexcept { return function.invoke(target, words.data()); }();
  const auto status =
      function.returns == api::Returns::kStatus ? static_cast<int32_t>(returned) : 0;
  Result result{.status = api::status_name(status, version), .words = words, .version = version};
  // Read every time, so that no call gets an earlier one's text.
  result.reason = last_error(library);
  if (status != 0) return result;
  if (function.subject_is(Role::kCreates) && words[function.subject] != 0) {
    const Word given = words[function.subject];
    addresses_[call.args[function.subject].text()] =
        function.has(api::Function::kInPlace) ? given : *api::from_word<Word*>(given);
  }
  if (function.id == api::Fn::cudnnBackendGetAttribute && words[api::kReturnedCountAt] != 0) {
    result.element_count = *api::from_word<int64_t*>(words[api::kReturnedCountAt]);
  }
  if (function.id == api::Fn::cublasLtMatmulAlgoGetHeuristic && words.back() != 0)
    result.element_count = *api::from_word<int32_t*>(words.back());
  return result;
}

Word ReplayContext::word_for(const Argument& argument, const Call& call, size_t index) {
  const Value& value = argument.value;
  Word word = 0;
  switch (argument.kind) {
    case Argument::kNull: break;
    case Argument::kNumber:
      model::encode(call.type_of(index), value, &word,
                    libraries[call.function->library].library->version());
      break;
    case Argument::kObject: return object(value, call.type_of(index));
    case Argument::kBuffer: return memory.address(value.text());
    case Argument::kNewObject:
    case Argument::kRoom: return api::to_word(storage(argument.size));
    case Argument::kUnreadable: return unreadable_;
    case Argument::kScalar:
      return api::to_word(std::memcpy(storage(16), value.text().data(), value.text().size()));
    case Argument::kArray:
    case Argument::kBeforeGap: return array(argument, call, index);
  }
  return word;
}

Word ReplayContext::array(const Argument& argument, const Call& call, size_t index) {
  const api::Type type = call.type_of(index);
  const Value::List& elements = argument.value.list();
  char* bytes = argument.kind == Argument::kBeforeGap
                    ? before_unreadable_memory(elements.size() * type.size())
                    : storage(std::max(elements.size(), argument.size) * type.size());
  const bool opaque = plan::is_opaque_pointer(call, index);
  for (size_t i = 0; i < elements.size(); ++i) {
    const Argument element = plan::element_at(call, index, elements[i], objects);
    if (element.kind == Argument::kNumber) {
      model::encode(type, element.value, bytes + i * type.size(),
                    libraries[call.function->library].library->version());
      continue;
    }
    const bool is_missing =
        !elements[i].is_null() &&
        (element.kind == Argument::kObject ? !find_object(elements[i]) : opaque);
    const Word pointer = is_missing && plan::takes_stand_ins(call, index)
                             ? unreadable_
                             : word_for(element, call, index);
    std::memcpy(bytes + i * sizeof pointer, &pointer, sizeof pointer);
  }
  return api::to_word(bytes);
}

std::optional<Word> ReplayContext::find_object(const Value& name) const {
  const auto known = addresses_.find(name.text());
  return known != addresses_.end() ? std::optional(known->second) : std::nullopt;
}

Word ReplayContext::object(const Value& name, api::Type type) {
  if (name.get<std::string>() == nullptr) return name.unsigned_integer().value_or(0);
  if (const auto known = find_object(name)) return *known;
  if (!type.is(api::ObjectId::cudaStream_t)) {
    throw CannotRun(model::value_text(name) + " was not created here");
  }
  // A stream is all alike to cuDNN, whoever made it.
  CUstream stream = nullptr;
  gpu.use(gpu.device());
  gpu.require(CUDNNSPY_DRIVER(gpu.driver(), cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING),
              "create a stream");
  return addresses_[name.text()] = api::to_word(stream);
}

char* ReplayContext::storage(uint64_t bytes) {
  stored_bytes_ += bytes;
  if (stored_bytes_ > kMostStoredBytes) {
    throw CannotRun("its arguments need more than " + model::bytes_text(kMostStoredBytes));
  }
  return reinterpret_cast<char*>(storage_.emplace_back(bytes / sizeof(Word) + 1).data());
}

}  // namespace cudnnspy::replay
