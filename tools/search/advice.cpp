#include "tools/search/advice.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/model/json.hpp"
#include "core/model/text.hpp"
#include "tools/export/export.hpp"
#include "tools/read/bad_input.hpp"
#include "tools/read/parse_json.hpp"
#include "tools/transform/changes.hpp"
#include "tools/transform/tensors.hpp"

namespace cudnnspy::search {
namespace {

namespace change = transform::change;
using model::Value;

// The kinds of change, smallest first, each with what a program sets for it.
constexpr std::pair<const char*, const char*> kSettings[] = {
    {change::kWorkspace, ""},
    {change::kAlignment, ""},
    {change::kAlgorithm, "algo = "},
    {change::kEngine, ""},
    {change::kMathMode, "mathType = "},
    {change::kBeta, "beta = "},
    {change::kAccumulation, "computeType = "},
    {change::kLayout, ""},
    {change::kDataType, "dataType = "}};

bool is_good(const Trial& trial) { return trial.is(TrialResult::kWorks) && !trial.disagrees; }

// A framework passes over a refused engine by itself, and never meets one that is not offered.
std::set<int64_t> bad_engines(const Sweep& sweep) {
  const bool was_run = sweep.first.recording.calls.back().function->has(api::Function::kLaunches);
  std::set<int64_t> bad;
  for (const Trial& trial : sweep.trials) {
    const bool failed =
        (trial.recorded && was_run) ||
        ((trial.recorded || trial.offered) && (trial.is(TrialResult::kFails) || trial.disagrees));
    if (trial.engine && failed) bad.insert(*trial.engine);
  }
  return bad;
}

const Trial* next_engine(const Sweep& sweep) {
  const std::set<int64_t> bad = bad_engines(sweep);
  const auto next = std::ranges::find_if(sweep.trials, [&](const Trial& trial) {
    return trial.engine && trial.offered && is_good(trial) && !bad.contains(*trial.engine);
  });
  return next != sweep.trials.end() ? &*next : nullptr;
}

// What cudnn-frontend calls the graph. For any but a lone convolution, that depends on its release.
const char* errata_operation(const model::Recording& recording) {
  constexpr const char* kNames[] = {"ConvFwd", "ConvBwdData", "ConvBwdFilter"};
  const ops::Problem problem = ops::decode_last(recording);
  const auto* only = problem.operations.size() == 1 ? problem.first<ops::Convolution>() : nullptr;
  return only != nullptr && !only->is_legacy() ? kNames[only->pass] : nullptr;
}

Advice engine_advice(const Sweep& sweep, const Trial& next, const model::MaybeText& errata_path) {
  const std::set<int64_t> bad = bad_engines(sweep);
  if (bad.empty() || !next.offered) {
    return {next.change, next.to, "Choose " + next.to + ", which the application did not try.",
            fmt::format("CUDNN_ATTR_ENGINE_GLOBAL_INDEX = {}", *next.engine)};
  }
  Advice advice{next.change, next.to,
                fmt::format("Bar engine{} {}. The heuristics' next is {}, which works.",
                            bad.size() > 1 ? "s" : "", fmt::join(bad, ", "), next.to)};
  if (errata_path) {
    advice.pytorch = advice.setting =
        "export CUDNN_ERRATA_JSON_FILE=" + model::shell_quoted(*errata_path);
  } else {
    // The frontend looks for each name in a plan's tag, where any knobs follow the engine.
    std::set<std::string> tags;
    for (const Trial& trial : sweep.trials) {
      if (trial.engine && bad.contains(*trial.engine))
        tags.insert(fmt::format("\"eng{}{}\"", *trial.engine, trial.has_knobs ? "_" : ""));
    }
    advice.setting = fmt::format("graph.deselect_engines([{}])", fmt::join(tags, ", "));
  }
  return advice;
}

// PyTorch pads a layer of fewer dimensions with axes of 1, and has no channels-last form of those.
const char* channels_last_format(const model::Recording& recording) {
  for (const auto& [name, tensor] : transform::tensors_in(recording)) {
    const ops::Numbers dims = integers(tensor.dims);
    if (dims.size() < 4 || dims.size() > 5 || std::count(dims.begin() + 2, dims.end(), 1) > 0)
      continue;
    return dims.size() == 4 ? "channels_last" : "channels_last_3d";
  }
  return nullptr;
}

// Nothing if PyTorch has no way to make that change. The names layer and x stand for the user's
// own.
model::MaybeText pytorch_setting(const Trial& trial, const model::Recording& recording) {
  const ops::Problem problem = ops::decode_all(recording);
  const bool is_blas = transform::ends_in_blas(recording);
  const bool convolves = problem.first<ops::Convolution>() != nullptr;
  const bool normalises =
      !is_blas && !convolves &&
      std::ranges::count(problem.all<ops::Norm>(), true, &ops::Norm::is_oldest_api) > 0;
  if (!is_blas && !convolves && !normalises && problem.first<ops::Rnn>() == nullptr) return {};
  if (trial.change == change::kAlignment) return "x = x.clone()";
  if (trial.change == change::kMathMode &&
      transform::data_type_of(recording) == "CUDNN_DATA_FLOAT" &&
      (trial.to == kNoTensorCores || trial.to == "CUDNN_FMA_MATH")) {
    return "torch.backends.cudnn.allow_tf32 = False";
  }
  if (trial.change == change::kLayout && !is_blas && (convolves || normalises)) {
    const char* format = trial.to == transform::kChannelsLast ? channels_last_format(recording)
                                                              : "contiguous_format";
    if (format == nullptr) return {};
    return fmt::format(
        "y = layer.to(memory_format=torch.{0})(x.contiguous(memory_format=torch.{0}))", format);
  }
  if (trial.change != change::kDataType) return {};
  const char* type = exporter::torch_type(trial.to);
  // Autocast leaves batch norm alone, and its parameters stay in float.
  if (normalises) return fmt::format("y = layer(x.to({}))", type);
  return fmt::format("with torch.autocast(\"cuda\", enabled=False): y = layer.to({0})(x.to({0}))",
                     type);
}

Advice advice_for(const Trial& trial, const char* setting, const model::Recording& recording) {
  const std::string& to = trial.to;
  Advice advice{
      trial.change, to,
      fmt::format("Use the {} {}{}.", trial.change, to, trial.detail ? ", " + *trial.detail : ""),
      setting + to, pytorch_setting(trial, recording)};
  if (trial.change == change::kWorkspace) {
    advice.text = "Give it the space that cuDNN asks for.";
  } else if (trial.change == change::kAlignment) {
    advice.text = "Start each buffer at a multiple of " + to + ".";
    advice.setting = "cudaMalloc(&buffer, size)";
  } else if (trial.change == change::kBeta) {
    advice.text = "Write the result to a new buffer with beta 0, and add it yourself.";
  } else if (trial.change == change::kLayout) {
    advice.setting = to == transform::kChannelsLast ? "format = CUDNN_TENSOR_NHWC"
                                                    : "format = CUDNN_TENSOR_NCHW";
  } else if (to == kNoTensorCores) {
    advice.text = "Use no tensor cores.";
    advice.setting = "graph.deselect_numeric_notes([cudnn.numerical_note.TENSOR_CORE])";
  } else if (to.starts_with("CUDNN_BATCHNORM")) {
    advice.setting = "mode = " + to;
  }
  return advice;
}

// Among algorithms the fastest. The other kinds are tried in order of preference.
const Trial* best_of(const Sweep& sweep, std::string_view kind) {
  const Trial* best = kind == change::kEngine ? next_engine(sweep) : nullptr;
  if (best != nullptr) return best;
  for (const Trial& trial : sweep.trials) {
    if (trial.change != kind || !is_good(trial) || trial.recorded ||
        (kind == change::kEngine && trial.offered))
      continue;
    if (best == nullptr ||
        (kind == change::kAlgorithm && trial.milliseconds.real() < best->milliseconds.real()))
      best = &trial;
  }
  return best;
}

}  // namespace

std::vector<Advice> advice_from(const Sweep& sweep, const model::MaybeText& errata_path) {
  std::vector<Advice> all;
  if (!sweep.reliable) return all;
  for (const auto& [kind, setting] : kSettings) {
    const Trial* best = best_of(sweep, kind);
    if (best == nullptr) continue;
    all.push_back(best->engine ? engine_advice(sweep, *best, errata_path)
                               : advice_for(*best, setting, sweep.first.recording));
    if (best->milliseconds.is_null())
      all.back().text += " cuDNN accepted that, but it was not executed.";
    // Every other trial had that space too, so they show nothing more.
    if (best->change == change::kWorkspace) break;
  }
  return all;
}

model::MaybeText errata_for(const Sweep& sweep, const model::MaybeText& earlier) {
  const char* operation = sweep.reliable ? errata_operation(sweep.first.recording) : nullptr;
  if (operation == nullptr || next_engine(sweep) == nullptr || bad_engines(sweep).empty() ||
      best_of(sweep, change::kWorkspace) != nullptr)
    return {};
  Value file;
  try {
    file = read::parse_json(earlier.value_or(R"({"version": 1, "rules": []})"));
  } catch (const read::BadInput&) {
    throw read::BadInput("it is not JSON");
  }
  const Value* old_rules = file.member("rules");
  if (old_rules == nullptr || old_rules->get<Value::List>() == nullptr)
    throw read::BadInput("it has no list of \"rules\"");
  Value::List rules = old_rules->list();
  for (const int64_t engine : bad_engines(sweep)) {
    // No range of versions: the frontend would compare it with the cuDNN that it was compiled for.
    const Value rule = Value::Members{{"rule_id", fmt::format("{}_eng{}", operation, engine)},
                                      {"operation", operation},
                                      {"engine", engine}};
    if (std::ranges::count(rules, model::json_line(rule), model::json_line) == 0)
      rules.push_back(rule);
  }
  Value::Members members = *file.get<Value::Members>();
  std::ranges::find(members, "rules", &Value::Member::key)->value = std::move(rules);
  return model::json_document(members);
}

const char* pytorch_without_cudnn(const model::Recording& recording) {
  const ops::Problem problem = ops::decode_all(recording);
  return problem.attention && problem.first<ops::Convolution>() == nullptr
             ? "torch.backends.cuda.enable_cudnn_sdp(False)"
             : "torch.backends.cudnn.enabled = False";
}

}  // namespace cudnnspy::search
