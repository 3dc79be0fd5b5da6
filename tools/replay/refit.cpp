#include "tools/replay/refit.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/api/status.hpp"
#include "core/cuda/backend.hpp"
#include "core/model/elements.hpp"
#include "core/model/text.hpp"
#include "tools/plan/reasons.hpp"
#include "tools/replay/setup.hpp"
#include "tools/transform/edit.hpp"

namespace cudnnspy::replay {
namespace {

using api::QueryArgument;
using model::Call;
using model::Value;

constexpr const char* kPackWorkspace = "CUDNN_ATTR_VARIANT_PACK_WORKSPACE";

// The buffers whose size that parameter states.
std::vector<size_t> buffers_sized_by(const Call& call, const std::string& parameter) {
  std::vector<size_t> buffers;
  for (size_t i = 0; i < call.args.size(); ++i) {
    const api::Parameter& candidate = call.function->parameters[i];
    if (candidate.role == api::Role::kBuffer &&
        std::string_view(candidate.extent).starts_with(parameter))
      buffers.push_back(i);
  }
  return buffers;
}

}  // namespace

bool workspace_was_short(const model::Recording& recording) {
  if (recording.calls.empty()) return false;
  const Call& call = recording.calls.back();
  return std::ranges::any_of(call.function->parameters, [&](const api::Parameter& buffer) {
    return buffer.use == api::Use::kWorkspace &&
           recording.failure.workspace_needed > call.arg(buffer.extent).unsigned_integer();
  });
}

Call Refitter::refitted(size_t place) {
  place_ = place;
  Call call = recording_.calls[place];
  if (call.attribute_name().text() == kPackWorkspace) fit_pack(call);
  if (call.function->id == api::Fn::cublasLtMatmul) fit_blas_algorithm(call);
  const bool known_setup =
      recording_.environment.cudnn.version && recording_.environment.device() != nullptr;
  if (outcome_.recorded_setup && known_setup && !options_.edited) return call;
  // An imported log does not say what was needed, so the size that cuDNN refused may be the fault.
  if (place + 1 == recording_.calls.size() && !options_.edited && !recording_.notes.empty() &&
      !recording_.failure.workspace_needed &&
      api::status_category(call.status) == "CUDNN_STATUS_BAD_PARAM")
    return call;
  if (fit_spaces(call)) return call;
  // A recorded refusal is to be met again, not avoided.
  const bool may_change = options_.any_engine || (!outcome_.recorded_setup && !options_.edited);
  if (may_change && !plan::is_refusal(call.status)) take_other_algorithm(call);
  return call;
}

// cuBLASLt's algorithm holds only for its release and GPU. Without one, it asks its heuristics.
void Refitter::fit_blas_algorithm(Call& call) {
  model::Environment here = outcome_.environment;
  here.cudnn = {};
  if (is_same_setup(recording_.environment, here) || call.arg(ops::kAlgorithm).is_null()) return;
  outcome_.notes.emplace_back(
      "the recorded algorithm is for another GPU or cuBLAS, so cuBLASLt picked its own");
  change(call, ops::kAlgorithm, {});
}

// A pack's workspace is allocated when the pack names it, which is usually after its plans are
// built.
void Refitter::fit_pack(Call& call) {
  const Value workspace = call.args.back().first();
  std::optional<uint64_t> needed;
  bool all_built = true;
  for (const Call& user : recording_.calls) {
    if (user.arg("variantPack").text() != call.args.front().text()) continue;
    const auto plan = context_.find_object(user.arg("executionPlan"));
    if (plan) needed = std::max(needed, cuda::plan_workspace_size(*context_.cudnn.library, *plan));
    all_built &= plan.has_value();
  }
  if (!needed) return;
  const PlannedBuffer* planned = context_.memory.planned.find(workspace.text());
  const bool as_recorded = outcome_.recorded_setup && !options_.edited;
  // Then a plan needs what it needed, so a workspace that was null or too short is the fault.
  if (planned == nullptr && as_recorded) return;
  uint64_t size = planned != nullptr ? std::max(*needed, planned->needed) : *needed;
  if (as_recorded && !planned->is_short &&
      size > planned->recorded->allocation_left.value_or(UINT64_MAX)) {
    outcome_.notes.push_back(plan::short_allocation_note(*planned->recorded));
    size = *planned->recorded->allocation_left;
  }
  const uint64_t given = context_.memory.size(workspace.text());
  const bool was_unknown = planned != nullptr && planned->is_workspace_of_unknown_size();
  const bool may_shrink = all_built && (options_.edited || was_unknown);
  if (size == given || (size < given && !may_shrink)) return;
  const bool stays_short = planned != nullptr && planned->is_short;
  if (planned == nullptr || (!stays_short && !context_.memory.resize(workspace.text(), size))) {
    transform::set_elements(
        call, {context_.memory.planned.add("workspace", size, {.use = api::Use::kWorkspace})});
  }
  // The file did not have this plan's need, so nothing has changed.
  if (as_recorded || (was_unknown && !options_.edited)) return;
  if (size > given && !stays_short) {
    outcome_.notes.push_back(
        fmt::format("the workspace was grown from {} to the {} that the plan needs here",
                    model::bytes_text(given), model::bytes_text(size)));
  }
  outcome_.refits.push_back({place_, kPackWorkspace, size});
}

std::optional<Result> Refitter::ask(const api::Query& query, const Call& call) {
  Call question{&api::function(query.function)};
  for (const auto& [kind, value] : query.arguments) {
    question.args.push_back(kind == QueryArgument::kParameter  ? call.args[value]
                            : kind == QueryArgument::kConstant ? Value(int64_t{value})
                                                               : Value(model::kOutput));
  }
  // Some queries read through a null descriptor, where the call itself would refuse it.
  if (question.args.front().is_null() || !context_.has(*question.function)) return {};
  return context_.run(question);
}

bool Refitter::fit_spaces(Call& call) {
  bool none_refused = true;
  for (const api::Query& query : api::kQueries) {
    if (query.about != call.function->id || query.kind != api::Query::kSizes) continue;
    const auto result = ask(query, call);
    if (!result) continue;
    none_refused &= result->succeeded();
    for (size_t i = 0; i < query.arguments.size() && result->succeeded(); ++i) {
      if (query.arguments[i].kind != QueryArgument::kAnswer) continue;
      fit_space(call, call.function->parameters[query.arguments[i].value].name,
                *api::from_word<size_t*>(result->words[i]));
    }
  }
  return none_refused;
}

void Refitter::fit_space(Call& call, const std::string& parameter, uint64_t needed) {
  const uint64_t given = call.arg(parameter).unsigned_integer().value_or(0);
  const bool is_last = place_ + 1 == recording_.calls.size();
  if (is_last && workspace_was_short(recording_)) outcome_.workspace_needed = needed;
  if (needed == given || (needed < given && !options_.edited) || outcome_.workspace_needed) return;
  for (const size_t index : buffers_sized_by(call, parameter)) {
    if (!call.args[index].is_null()) {
      context_.memory.resize(call.args[index].text(), needed);
    } else if (call.function->parameters[index].use != api::Use::kWorkspace) {
      return;  // Leaving it out has a meaning of its own.
    } else if (needed > 0) {
      call.args[index] =
          context_.memory.planned.add("workspace", needed, {.use = api::Use::kWorkspace});
    }
  }
  if (needed > given) {
    outcome_.notes.push_back(fmt::format(
        "{} of {} was raised from {:L} to the {:L} that {} asks for here", parameter,
        call.function->name, given, needed, api::library(call.function->library).title));
  }
  change(call, parameter, needed);
}

void Refitter::take_other_algorithm(Call& call) {
  const api::Query* query = api::find_query(*call.function, api::Query::kHeuristics);
  const auto result = query != nullptr ? ask(*query, call) : std::nullopt;
  if (!result || !result->succeeded()) return;
  const auto index_of = [&](QueryArgument::Kind kind) {
    return std::ranges::find(query->arguments, kind, &QueryArgument::kind) -
           query->arguments.begin();
  };
  const auto answers = index_of(QueryArgument::kAnswer);
  const api::Parameter& ranked = api::function(query->function).parameters[answers];
  const int32_t count =
      std::min(*api::from_word<int32_t*>(result->words[index_of(QueryArgument::kCount)]),
               query->arguments[ranked.length.parameter].value);
  const size_t place = query->arguments[answers].value;
  for (api::Word i = 0; std::cmp_less(i, count); ++i) {
    const auto* candidate = api::from_word<int32_t*>(result->words[answers] + i * ranked.stride);
    Call other = call;
    other.args[place] = model::decode(call.type_of(place), candidate, result->version);
    if (candidate[1] != 0 || !fit_spaces(other)) continue;
    outcome_.notes.push_back(fmt::format("{} is refused here, so the heuristics' pick was used: {}",
                                         model::value_text(call.args[place]),
                                         model::value_text(other.args[place])));
    call = std::move(other);
    return change(call, call.function->parameters[place].name, call.args[place]);
  }
}

void Refitter::change(Call& call, const std::string& parameter, const Value& value) {
  outcome_.refits.push_back({place_, parameter, value});
  if (const auto index = call.function->index_of(parameter))
    call.args[*index] = outcome_.refits.back().value;
}

model::Recording with_refits(model::Recording recording, const std::vector<Refit>& refits) {
  transform::NewNames new_name(recording);
  const auto fitted = [&](Value name, uint64_t size) {
    if (name.is_null() && size > 0) {
      name = new_name("buffer");
      recording.buffers.push_back({name.text(), size, 0, model::MemoryKind::kDevice});
    }
    for (model::Buffer& buffer : recording.buffers) {
      if (buffer.name != name.text()) continue;
      if (buffer.allocation_left >= buffer.size) buffer.allocation_left.reset();
      buffer.size = size;
    }
    return name;
  };
  for (const Refit& refit : refits) {
    Call& call = recording.calls[refit.call];
    const uint64_t size = refit.value.unsigned_integer().value_or(0);
    if (const auto index = call.function->index_of(refit.parameter)) {
      call.args[*index] = refit.value;
      for (const size_t buffer : buffers_sized_by(call, refit.parameter))
        call.args[buffer] = fitted(call.args[buffer], size);
    } else {
      transform::set_elements(call, {fitted(call.args.back().first(), size)});
    }
  }
  return recording;
}

}  // namespace cudnnspy::replay
