#include "tools/search/check.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tools/compare/summary.hpp"
#include "tools/explain/gpu_support.hpp"
#include "tools/read/inventory.hpp"
#include "tools/read/validate.hpp"
#include "tools/replay/engines.hpp"
#include "tools/transform/graph.hpp"

namespace cudnnspy::search {
namespace {

// No cuDNN could be asked about it.
struct NoGraph : plan::CannotRun {
  using CannotRun::CannotRun;
};

Support support_of(const transform::Profile& profile, const replay::Engines& engines,
                   std::optional<int64_t> recorded_engine) {
  Support support{.name = profile.name,
                  .device = profile.device,
                  .compute_capability = profile.compute_capability};
  if (const auto left_out = explain::why_left_out(profile.compute_capability, engines.cudnn)) {
    support.supported = false;
    support.reason = left_out;
  } else if (engines.obstacle) {
    support.reason = engines.obstacle;
  } else if (!engines.candidates.empty()) {
    support.supported = true;
    support.engines = engines.candidates.size();
    if (recorded_engine) {
      const bool found =
          std::ranges::count(engines.candidates, *recorded_engine, &replay::Candidate::engine) > 0;
      if (found || !engines.lacked_compiler) support.has_recorded_engine = found;
    }
  } else if (engines.lacked_compiler) {
    support.reason = "its engines are compiled at run time, which needs an NVIDIA driver and NVRTC";
  } else {
    support.supported = false;
    support.reason =
        engines.refusal.value_or("the heuristics offered no engine, and gave no reason");
  }
  return support;
}

model::Recording graph_in(const model::Recording& recording, Check& result) {
  if (recording.calls.empty())
    throw replay::CannotRun("the file holds only an environment, and no call");
  if (const auto graph = transform::graph_of(recording, recording.calls.size() - 1)) {
    if (const auto engine = transform::engine_in(recording)) result.recorded_engine = engine->index;
    return transform::graph_alone(recording, *graph);
  }
  const ops::Problem problem = ops::decode_last(recording);
  const auto* convolution = problem.first<ops::Convolution>();
  if (convolution == nullptr || !convolution->is_legacy() || !convolution->has_whole_window() ||
      convolution->y == nullptr) {
    throw NoGraph(
        fmt::format("without a GPU, cuDNN can only be asked about a backend graph or a "
                    "convolution, and {} names neither; try cudnnspy replay",
                    recording.calls.back().function->name));
  }
  // A graph has no count of groups: it takes the ratio of the channels for that.
  if (const bool vectorised = std::ranges::count(convolution->data, spec::CUDNN_TENSOR_NCHW_VECT_C,
                                                 &model::Tensor::layout) > 0;
      vectorised || !convolution->channels_agree()) {
    throw NoGraph(fmt::format(
        "no graph means the same as this convolution, since {}; try cudnnspy explain",
        vectorised ? "its layout is vectorised"
                   : "its input's channels are not the filter's times the number of groups"));
  }
  model::Recording graph = transform::convolution_as_graph(recording, *convolution);
  read::validate(graph);
  result.notes.push_back(
      fmt::format("this legacy convolution was checked as the equivalent graph{}, which has no "
                  "algorithm or math mode",
                  convolution->is_fused ? ", without its bias and activation" : ""));
  return graph;
}

// One "no" settles it, and one "unknown" leaves it open.
void add_answer(Support& whole, const Support& one, size_t number,
                const model::Recording& problem) {
  if (!whole.problems) whole = {one.name, true, one.engines, one.device, one.compute_capability};
  Support::Problems& counts = whole.problems ? *whole.problems : whole.problems.emplace();
  whole.engines = std::min(whole.engines, one.engines);
  if (one.supported == true) {
    ++counts.supported;
    return;
  }
  (one.supported ? counts.unsupported : counts.unknown).push_back(number);
  if (whole.supported == false || whole.supported == one.supported) return;
  whole.supported = one.supported;
  const compare::Summary summary = compare::summary_of(problem);
  whole.reason = fmt::format("problem {} ({}{}): {}", number, summary.text(),
                             summary.layer ? " in " + *summary.layer : "", one.reason.value_or(""));
}

}  // namespace

Check check(const model::Recording& recording, const std::vector<transform::Profile>& profiles,
            const replay::Options& options) {
  Check result{.notes = recording.notes};
  if (std::ranges::count(recording.suspects, true, &model::Suspect::in_calls) > 1) {
    result.notes.emplace_back(
        "the file holds several launches, and this is about the last; cudnnspy reduce leaves the "
        "one that fails");
  }
  const model::Recording graph = graph_in(up_to_cudnn(recording), result);
  const std::vector<replay::Engines> answers = list_engines_for(
      graph, {profiles.begin(), profiles.end()}, replay::Wanted::kPlanForEach, options);
  if (std::ranges::count(answers, model::MaybeText(), &replay::Engines::obstacle) == 0)
    throw replay::CannotRun(*answers.front().obstacle);
  bool has_uncounted = false;
  bool has_jetson = false;
  for (size_t i = 0; i < profiles.size(); ++i) {
    result.gpus.push_back(support_of(profiles[i], answers[i], result.recorded_engine));
    if (answers[i].cudnn.version) result.cudnn = answers[i].cudnn;
    has_uncounted |= answers[i].lacked_compiler && !answers[i].candidates.empty();
    has_jetson |= explain::is_jetson(model::Version::parse(profiles[i].compute_capability));
  }
  const model::MaybeText& recorded = recording.environment.cudnn.version;
  if (recorded && recorded != result.cudnn.version) {
    result.notes.push_back(
        fmt::format("cuDNN {} was asked, and the file was recorded with {}, which may answer "
                    "otherwise; --cudnn names another",
                    result.cudnn.version.value_or("?"), *recorded));
  }
  if (has_uncounted) {
    result.notes.emplace_back(
        "engines that are compiled at run time need an NVIDIA driver, and are not counted");
  }
  if (has_jetson) {
    result.notes.emplace_back(
        "JetPack has its own build of cuDNN, so ask on the Jetson to be sure");
  }
  result.notes.emplace_back(
      "nothing was executed: an engine that cuDNN can plan may still fail when it runs");
  return result;
}

Check check_inventory(const model::Recording& inventory,
                      const std::vector<transform::Profile>& profiles,
                      const replay::Options& options, const Progress& progress) {
  Check whole{.gpus = std::vector<Support>(profiles.size()), .notes = inventory.notes};
  std::string first_obstacle;
  size_t number = 0;
  for (const model::InventoryEntry& entry : inventory.inventory) {
    progress(fmt::format("problem {:L} of {:L}", ++number, inventory.inventory.size()));
    const model::Recording problem = read::problem_of(inventory, entry);
    Check one;
    try {
      one = check(problem, profiles, options);
    } catch (const NoGraph& lack) {
      if (whole.unasked.empty()) first_obstacle = lack.what();
      whole.unasked.push_back(number);
      continue;
    } catch (const plan::CannotRun& lack) {
      for (const transform::Profile& gpu : profiles)
        one.gpus.push_back({gpu.name, {}, 0, gpu.device, gpu.compute_capability, {}, lack.what()});
      first_obstacle = lack.what();
    }
    for (size_t i = 0; i < profiles.size(); ++i)
      add_answer(whole.gpus[i], one.gpus[i], number, problem);
    if (one.cudnn.version) whole.cudnn = one.cudnn;
    for (const std::string& note : one.notes) {
      if (std::ranges::count(whole.notes, note) == 0) whole.notes.push_back(note);
    }
  }
  if (!whole.cudnn.version) throw plan::CannotRun(first_obstacle);
  if (!whole.unasked.empty()) {
    const model::InventoryEntry& example = inventory.inventory[whole.unasked.front() - 1];
    whole.notes.insert(
        whole.notes.begin(),
        fmt::format("the answer leaves out {:L} of the {:L} problems, such as {}: "
                    "without a GPU, only graphs and convolutions can be asked about",
                    whole.unasked.size(), number, example.calls.back().function->name));
  }
  if (inventory.left_out > 0)
    whole.notes.emplace_back("the inventory was full, so the program has further problems");
  return whole;
}

}  // namespace cudnnspy::search
