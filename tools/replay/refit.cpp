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

struct Refitter {
  const model::Recording& recording;
  size_t place;
  const Options& options;
  ReplayContext& context;
  Outcome& outcome;

  Call run() {
    Call call = recording.calls[place];
    if (call.attribute_name().text() == kPackWorkspace) fit_pack(call);
    if (call.function->id == api::Fn::cublasLtMatmul) fit_blas_algorithm(call);
    const bool known_setup =
        recording.environment.cudnn.version && recording.environment.device() != nullptr;
    if (outcome.recorded_setup && known_setup && !options.edited) return call;
    // An imported log does not say what was needed, so the size that cuDNN refused may be the
    // fault.
    if (place + 1 == recording.calls.size() && !options.edited && !recording.notes.empty() &&
        !recording.failure.workspace_needed &&
        api::status_category(call.status) == "CUDNN_STATUS_BAD_PARAM")
      return call;
    if (fit_spaces(call)) return call;
    // A recorded refusal is to be met again, not avoided.
    const bool may_change = options.any_engine || (!outcome.recorded_setup && !options.edited);
    if (may_change && !plan::is_refusal(call.status)) take_other_algorithm(call);
    return call;
  }

  // cuBLASLt's algorithm holds only for its release and GPU. Without one, it asks its heuristics.
  void fit_blas_algorithm(Call& call) {
    model::Environment here = outcome.environment;
    here.cudnn = {};
    if (is_same_setup(recording.environment, here) || call.arg(ops::kAlgorithm).is_null()) return;
    outcome.notes.emplace_back(
        "the recorded algorithm is for another GPU or cuBLAS, so cuBLASLt picked its own");
    change(call, ops::kAlgorithm, {});
  }

  // A pack's workspace is allocated when the pack names it, which is usually after its plans are
  // built.
  void fit_pack(Call& call) {
    const Value workspace = call.args.back().first();
    std::optional<uint64_t> needed;
    bool all_built = true;
    for (const Call& user : recording.calls) {
      if (user.arg("variantPack").text() != call.args.front().text()) continue;
      const auto plan = context.find_object(user.arg("executionPlan"));
      if (plan) needed = std::max(needed, cuda::plan_workspace_size(*context.cudnn.library, *plan));
      all_built &= plan.has_value();
    }
    if (!needed) return;
    const PlannedBuffer* planned = context.memory.planned.find(workspace.text());
    const bool as_recorded = outcome.recorded_setup && !options.edited;
    // Then a plan needs what it needed, so a workspace that was null or too short is the fault.
    if (planned == nullptr && as_recorded) return;
    uint64_t size = planned != nullptr ? std::max(*needed, planned->needed) : *needed;
    if (as_recorded && !planned->is_short &&
        size > planned->recorded->allocation_left.value_or(UINT64_MAX)) {
      outcome.notes.push_back(plan::short_allocation_note(*planned->recorded));
      size = *planned->recorded->allocation_left;
    }
    const uint64_t given = context.memory.size(workspace.text());
    const bool was_unknown = planned != nullptr && planned->is_workspace_of_unknown_size();
    const bool may_shrink = all_built && (options.edited || was_unknown);
    if (size == given || (size < given && !may_shrink)) return;
    const bool stays_short = planned != nullptr && planned->is_short;
    if (planned == nullptr || (!stays_short && !context.memory.resize(workspace.text(), size))) {
      transform::set_elements(
          call, {context.memory.planned.add("workspace", size, {.use = api::Use::kWorkspace})});
    }
    // The file did not have this plan's need, so nothing has changed.
    if (as_recorded || (was_unknown && !options.edited)) return;
    if (size > given && !stays_short) {
      outcome.notes.push_back(
          fmt::format("the workspace was grown from {} to the {} that the plan needs here",
                      model::bytes_text(given), model::bytes_text(size)));
    }
    outcome.refits.push_back({place, kPackWorkspace, size});
  }

  // Nothing if it cannot be asked here.
  std::optional<Result> ask(const api::Query& query, const Call& call) {
    Call question{&api::function(query.function)};
    for (const auto& [kind, value] : query.arguments) {
      question.args.push_back(kind == QueryArgument::kParameter  ? call.args[value]
                              : kind == QueryArgument::kConstant ? Value(int64_t{value})
                                                                 : Value(model::kOutput));
    }
    // Some queries read through a null descriptor, where the call itself would refuse it.
    if (question.args.front().is_null() || !context.has(*question.function)) return {};
    return context.run(question);
  }

  // False if a size query was refused.
  bool fit_spaces(Call& call) {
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

  void fit_space(Call& call, const std::string& parameter, uint64_t needed) {
    const uint64_t given = call.arg(parameter).unsigned_integer().value_or(0);
    const bool is_last = place + 1 == recording.calls.size();
    if (is_last && workspace_was_short(recording)) outcome.workspace_needed = needed;
    if (needed == given || (needed < given && !options.edited) || outcome.workspace_needed) return;
    for (const size_t index : buffers_sized_by(call, parameter)) {
      if (!call.args[index].is_null()) {
        context.memory.resize(call.args[index].text(), needed);
      } else if (call.function->parameters[index].use != api::Use::kWorkspace) {
        return;  // Leaving it out has a meaning of its own.
      } else if (needed > 0) {
        call.args[index] =
            context.memory.planned.add("workspace", needed, {.use = api::Use::kWorkspace});
      }
    }
    if (needed > given) {
      outcome.notes.push_back(fmt::format(
          "{} of {} was raised from {:L} to the {:L} that {} asks for here", parameter,
          call.function->name, given, needed, api::library(call.function->library).title));
    }
    change(call, parameter, needed);
  }

  void take_other_algorithm(Call& call) {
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
    const size_t index = query->arguments[answers].value;
    for (api::Word i = 0; std::cmp_less(i, count); ++i) {
      const auto* candidate = api::from_word<int32_t*>(result->words[answers] + i * ranked.stride);
      Call other = call;
      other.args[index] = model::decode(call.type_of(index), candidate, result->version);
      if (candidate[1] != 0 || !fit_spaces(other)) continue;
      outcome.notes.push_back(
          fmt::format("{} is refused here, so the heuristics' pick was used: {}",
                      model::value_text(call.args[index]), model::value_text(other.args[index])));
      call = std::move(other);
      return change(call, call.function->parameters[index].name, call.args[index]);
    }
  }

  void change(Call& call, const std::string& parameter, const Value& value) {
    outcome.refits.push_back({place, parameter, value});
    if (const auto index = call.function->index_of(parameter))
      call.args[*index] = outcome.refits.back().value;
  }
};

}  // namespace

Call refitted(const model::Recording& recording, size_t place, const Options& options,
              ReplayContext& context, Outcome& outcome) {
  return Refitter{recording, place, options, context, outcome}.run();
}

bool workspace_was_short(const model::Recording& recording) {
  if (recording.calls.empty()) return false;
  const Call& call = recording.calls.back();
  return std::ranges::any_of(call.function->parameters, [&](const api::Parameter& buffer) {
    return buffer.use == api::Use::kWorkspace &&
           recording.failure.workspace_needed > call.arg(buffer.extent).unsigned_integer();
  });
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
