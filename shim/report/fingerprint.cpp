#include "shim/report/fingerprint.hpp"

#include "core/api/status.hpp"
#include "shim/process/signal_context.hpp"
#include "shim/track/blas.hpp"
#include "shim/track/decode.hpp"
#include "shim/track/encode.hpp"
#include "shim/track/engine_choice.hpp"
#include "shim/track/history.hpp"
#include "shim/track/thread_state.hpp"

namespace cudnnspy::report {
namespace {

using api::Element, api::Fn, api::ObjectId, api::Parameter, api::Role, api::Stage, api::Type,
    api::Word;
using track::Record;

uint64_t mixed_bytes(uint64_t hash, const void* bytes, size_t count) {
  return mixed(hash, std::hash<std::string_view>()({static_cast<const char*>(bytes), count}));
}

uint64_t object_hash(const Record* history);

uint64_t argument_hash(const Record& call, size_t index) {
  const Parameter& parameter = call.function->parameters[index];
  const Type type = track::element_type(parameter, call.words());
  switch (parameter.role) {
    case Role::kValue: return type.size() == 4 ? call.int32(index) : call.words()[index];
    case Role::kKernel: return call.words()[index];
    case Role::kScale:
    case Role::kElement:
      if (call.span(index).state == track::Span::kOnDevice) return 0;
      return mixed_bytes(0, call.bytes(call.span(index)), call.span(index).count * sizeof(Word));
    case Role::kReads:
    case Role::kArray:
    case Role::kStruct:
    case Role::kAttribute: break;
    default: return 0;
  }
  const track::Span span = call.span(index);
  if (type.element == Element::kAddress) return span.count;
  if (type.element != Element::kObject) {
    return mixed_bytes(0, call.bytes(span), span.count * type.size());
  }
  uint64_t hash = 0;
  const bool where_it_runs = type.is_handle() || type.is(ObjectId::cudaStream_t);
  for (const track::Link& link : call.links_of(index)) {
    hash = mixed(hash, where_it_runs ? 0 : object_hash(link.history));
  }
  return hash;
}

uint64_t record_hash(const Record& record) {
  if (record.form == Record::Form::kTrace) {
    const Record* getter = record.links()[0].history;
    return mixed(getter != nullptr ? record_hash(*getter) : 0, record.status);
  }
  if (record.form == Record::Form::kEngineChoice) {
    const auto choice = track::stored_choice(record);
    uint64_t hash = mixed(object_hash(record.links()[0].history), choice.engine.index);
    for (const auto& knob : choice.knobs) hash = mixed(mixed(hash, knob.type), knob.value);
    return hash;
  }
  auto hash = static_cast<uint64_t>(record.function->id);
  for (size_t i = 0; i < record.function->parameters.size(); ++i) {
    hash = mixed(hash, argument_hash(record, i));
  }
  return hash;
}

// Refused setters are left out, or a failure would differ from its own repeat.
uint64_t history_hash(const Record* history) {
  uint64_t hash = 0;
  for (const Record* record : track::effective_records(history)) {
    if (!record->was_refused()) hash = mixed(hash, record_hash(*record));
  }
  return hash;
}

// Every candidate of a search leads to the same graph, which is most of what there is to hash.
uint64_t object_hash(const Record* history) {
  if (history == nullptr) return 0;
  track::ThreadState* thread = track::existing_thread();
  if (history->kind != api::CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR || thread == nullptr ||
      process::in_signal_context()) {
    return history_hash(history);
  }
  if (thread->hashed_graph.get() != history) {
    thread->graph_hash = history_hash(history);
    thread->hashed_graph = track::Ref::share(history);
  }
  return thread->graph_hash;
}

// The math type goes with the algorithm, not with the problem.
uint64_t geometry_hash(const Record* convolution) {
  uint64_t sum = 0;
  for (const Record* setter : convolution != nullptr ? track::effective_records(convolution)
                                                     : std::vector<const Record*>()) {
    if (!setter->is(Fn::cudnnSetConvolutionMathType)) sum += record_hash(*setter);
  }
  return sum;
}

// Such as the math mode of a cuBLAS handle, but not where its work runs.
uint64_t modes_hash(const Record* handle) {
  uint64_t sum = 0;
  for (const Record* setter :
       handle != nullptr ? track::effective_records(handle) : std::vector<const Record*>()) {
    const api::Function& function = *setter->function;
    // A mode that is set to its default is as if it had never been set.
    if (function.subject_is(Role::kSets) && !setter->was_refused() &&
        function.parameters.size() == 2 && function.parameters[1].role == Role::kValue &&
        setter->int32(1) != 0) {
      sum += record_hash(*setter);
    }
  }
  return sum;
}

// That is a mistake, whatever the candidate. What a getter has filled is final from the start.
bool was_final_already(const Record& finalize) {
  if (finalize.status == 0 ||
      api::status_category(track::status_text(finalize)) != "CUDNN_STATUS_BAD_PARAM")
    return false;
  for (const Record* past = finalize.previous; past != nullptr; past = past->previous) {
    if (past->form != Record::Form::kCall ||
        (past->is(Fn::cudnnBackendFinalize) && past->status == 0))
      return true;
  }
  return false;
}

}  // namespace

uint64_t mixed(uint64_t hash, uint64_t value) {
  hash = (std::rotl(hash, 23) ^ value) * 0x9e3779b97f4a7c15U;
  return (hash ^ hash >> 32) | 1;
}

Stage stage_of(const Record& call) {
  if (call.function->id == Fn::cudnnBackendGetAttribute) {
    return call.int32(api::kAttributeNameAt) == api::CUDNN_ATTR_ENGINEHEUR_RESULTS ? Stage::kSearch
                                                                                   : Stage::kNone;
  }
  if (call.function->id != Fn::cudnnBackendFinalize) return call.function->stage;
  if (was_final_already(call)) return Stage::kNone;
  switch (call.kind) {
    case api::CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR:
      // A graph that is sound but not supported is a search that ends at once.
      return call.status != 0 &&
                     api::status_category(track::status_text(call)) == "CUDNN_STATUS_NOT_SUPPORTED"
                 ? Stage::kSearch
                 : Stage::kNone;
    case api::CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR: return Stage::kSearch;
    case api::CUDNN_BACKEND_ENGINE_DESCRIPTOR:
    case api::CUDNN_BACKEND_ENGINECFG_DESCRIPTOR: return Stage::kEngine;
    case api::CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR: return Stage::kPlan;
    default: return Stage::kNone;
  }
}

uint64_t problem_key(const Record& call) {
  if (api::is_about_product(*call.function)) {
    const auto outline = track::product_outline(call);
    return mixed_bytes(5, outline.data(), sizeof outline);
  }
  const auto library = reinterpret_cast<uint64_t>(call.library);
  if (const Record* graph =
          track::find_descriptor(call, api::CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR)) {
    return mixed(library, object_hash(graph));
  }
  // A sum, since the queries and the call itself take the same descriptors in different orders.
  uint64_t sum = 0;
  for (size_t i = 0; i < call.function->parameters.size(); ++i) {
    const Type type = call.function->parameters[i].type;
    if (type.is(ObjectId::cudnnTensorDescriptor_t) || type.is(ObjectId::cudnnFilterDescriptor_t)) {
      sum += argument_hash(call, i);
    } else if (type.is(ObjectId::cudnnConvolutionDescriptor_t) && !call.links_of(i).empty()) {
      sum += geometry_hash(call.links_of(i).front().history);
    }
  }
  if (sum == 0) return call_key(call);
  return mixed(mixed(library, sum), call.function->problem_group);
}

uint64_t call_key(const Record& call) {
  // Only finalizing depends on what its subject already held.
  const uint64_t subject =
      call.function->id == Fn::cudnnBackendFinalize ? object_hash(call.previous) : call.kind;
  return mixed(mixed(record_hash(call), subject), reinterpret_cast<uint64_t>(call.library));
}

WorkKeys work_keys(const Record& call) {
  const api::Function& function = *call.function;
  const uint64_t start =
      mixed(reinterpret_cast<uint64_t>(call.library), static_cast<uint64_t>(function.id));
  if (function.id == Fn::cudnnBackendExecute) {
    const uint64_t plan = argument_hash(call, function.index_of("executionPlan").value_or(0));
    return {problem_key(call), mixed(start, plan)};
  }
  // A softmax's algorithm changes its result.
  const bool has_engines =
      function.stage == Stage::kRun || function.library != api::LibraryId::cudnn;
  WorkKeys keys{start, start};
  for (size_t i = 0; i < function.parameters.size(); ++i) {
    const std::string_view name = function.parameters[i].name;
    if (name == "exponentialAverageFactor" || name.starts_with("workspace") ||
        name.starts_with("workSpace")) {
      continue;
    }
    const bool is_handle = function.parameters[i].type.is_handle() && !call.links_of(i).empty();
    uint64_t hash =
        is_handle ? modes_hash(call.links_of(i).front().history) : argument_hash(call, i);
    keys.with_engine = mixed(keys.with_engine, hash);
    if (function.parameters[i].type.is(ObjectId::cudnnConvolutionDescriptor_t) &&
        !call.links_of(i).empty()) {
      hash = geometry_hash(call.links_of(i).front().history);
    }
    if (name != "algo" || !has_engines) keys.problem = mixed(keys.problem, hash);
  }
  return keys;
}

bool is_same_memory(const Record& one, const Record& other) {
  const auto is_on_host = [](const Record& call) {
    return std::string_view(call.function->name).find("Host") != std::string_view::npos;
  };
  return is_on_host(one) == is_on_host(other);
}

std::optional<uint64_t> allocation_size(const Record& call) {
  auto size = call.function->index_of("size");
  if (!size) size = call.function->index_of("bytesize");
  return size ? std::optional(call.words()[*size]) : std::nullopt;
}

}  // namespace cudnnspy::report
