// What the commands do with an inventory: a file of many problems.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/wait.h>

#include <algorithm>
#include <list>
#include <sstream>

#include "core/model/json.hpp"
#include "core/model/text.hpp"
#include "tools/cli/output_file.hpp"
#include "tools/cli/runs.hpp"
#include "tools/compare/summary.hpp"
#include "tools/import/open.hpp"
#include "tools/read/bad_input.hpp"
#include "tools/read/inventory.hpp"
#include "tools/read/load.hpp"
#include "tools/replay/replay.hpp"
#include "tools/run/command.hpp"

namespace cudnnspy::cli {
namespace {

constexpr size_t kMostProblemsListed = 10;

bool has_failed(const Run& run) {
  return run.outcome.is(replay::Verdict::kDifferent) ||
         run.outcome.is(replay::Verdict::kReproduced);
}

// Nothing if its values were compared with the reference, or it failed.
model::MaybeText why_unchecked(const Run& run) {
  const auto& values = run.outcome.verification;
  if (run.outcome.is(replay::Verdict::kCannotRun)) return run.outcome.message;
  if (has_failed(run) || (values && values->result == reference::Result::kRight)) return {};
  return values ? values->message : "its values were not compared";
}

void add_failure(Page& page, const Run& run) {
  const compare::Summary summary = compare::summary_of(read::calls_of(*run.entry));
  const model::Environment& here = run.outcome.environment;
  page.heading(
      model::printable(summary.text() + (summary.engine ? ", on " + *summary.engine : "")));
  std::vector<std::string> layers = run.entry->other_layers;
  if (summary.layer) layers.insert(layers.begin(), *summary.layer);
  if (!layers.empty())
    page.paragraph("  Where  ", fmt::format("layer{} {}", layers.size() > 1 ? "s" : "",
                                            fmt::join(layers, ", ")));
  const bool is_blas = api::is_blas(run.entry->calls.back().function->library);
  page.paragraph("  What   ",
                 fmt::format("{} (GPU {}, {} {})", run.outcome.message, run.device,
                             is_blas ? "cuBLAS" : "cuDNN",
                             (is_blas ? here.cublas : here.cudnn.version).value_or("none")));
  page.line("  Next   cudnnspy sweep " + model::shell_quoted(run.file));
}

// The application may have set these for itself.
void take_variables(const model::Environment& recorded) {
  for (const char* name : {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "NVIDIA_TF32_OVERRIDE"}) {
    const auto found = std::ranges::find(recorded.variables, name, &model::Variable::name);
    if (found == recorded.variables.end()) {
      unsetenv(name);
    } else if (!found->value.starts_with('<')) {  // UUIDs are not recorded.
      setenv(name, found->value.c_str(), 1);
    }
  }
}

// A small file of its own is what a bug report needs.
void save_failures(std::vector<Run>& runs, const std::string& inventory) {
  size_t saved = 0;
  for (Run& run : runs) {
    if (!has_failed(run) || ++saved > kMostProblemsListed) continue;
    const std::string path =
        fmt::format("{}-problem{}.json", inventory.substr(0, inventory.rfind('.')),
                    run.entry - run.recording->inventory.data() + 1);
    model::Recording problem = read::problem_of(*run.recording, *run.entry);
    if (const auto& values = run.outcome.verification; values && run.outcome.is_wrong()) {
      problem.failure.kind = model::FailureKind::kWrongValues;
      problem.failure.reason = values->message;
    }
    write_output(path, model::json_document(model::to_value(problem)), "");
    run.file = path;
  }
}

int verify_inventories(run::Events& events) {
  replay::Options options;
  options.libraries = events[model::run_channel::kComputedBy];
  std::list<model::Recording> inventories;
  std::vector<Run> all;
  bool finished = true;
  for (const std::string& path : events[model::run_channel::kInventory]) {
    if (path.empty() || !finished) continue;
    const model::Recording& inventory = inventories.emplace_back(read::load(path));
    say(fmt::format("verifying {} of {}", present::counted(inventory.inventory.size(), "problem"),
                    path));
    take_variables(inventory.environment);
    std::vector<Run> runs = runs_of_inventory({path, &inventory});
    for (Run& run : runs) run.device = static_cast<int>(run.entry->device.value_or(0));
    finished = replay_all(runs, options);
    save_failures(runs, path);
    std::ranges::move(runs, std::back_inserter(all));
  }
  if (all.empty()) {
    say("nothing was verified");
    return finished ? kCannotRun : kInterrupted;
  }
  std::istringstream lines(inventory_verdicts(all, {style_of(stderr).columns - 10}));
  for (std::string line; std::getline(lines, line);) {
    if (!line.empty()) say(line);
  }
  if (!finished) say("interrupted, so the other problems were not verified");
  return finished ? exit_status_of(all) : kInterrupted;
}

}  // namespace

std::vector<Run> runs_of_inventory(const Run& whole) {
  std::vector<Run> runs;
  for (const model::InventoryEntry& entry : whole.recording->inventory) {
    Run& run = runs.emplace_back(whole);
    run.file = fmt::format("{}:{}", whole.file, runs.size());
    run.entry = &entry;
  }
  return runs;
}

std::string inventory_verdicts(const std::vector<Run>& runs, present::Style style) {
  Page page{style};
  size_t failed = 0;
  size_t unchecked = 0;
  std::map<std::string, size_t> reasons;
  std::map<const model::Recording*, uint64_t> left_out;
  for (const Run& run : runs) {
    if (has_failed(run) && ++failed <= kMostProblemsListed) add_failure(page, run);
    if (const auto why = why_unchecked(run)) ++reasons[*why], ++unchecked;
    left_out[run.recording] = run.recording->left_out;
  }
  if (failed > kMostProblemsListed)
    page.line(
        fmt::format("\nand {:L} more, which replay --json lists", failed - kMostProblemsListed));
  page.heading(fmt::format("Of {}, {:L} right, {:L} wrong or failing, {:L} unchecked.",
                           present::counted(runs.size(), "problem"),
                           runs.size() - failed - unchecked, failed, unchecked));
  size_t listed = 0;
  for (const auto& [why, count] : reasons) {
    if (++listed <= kMostProblemsListed)
      page.paragraph(fmt::format("  {:L} unchecked: ", count), why);
  }
  for (const auto& [recording, launches] : left_out) {
    if (launches > 0)
      page.notes({fmt::format("the inventory was full, and lacks {:L} launches", launches)});
  }
  return page.text.substr(1);
}

model::Recording one_problem(const std::string& path, replay::Options& options) {
  model::Recording recording = importer::load(path);
  options.cudnn = search::cudnn_file_for(options.cudnn, say);
  if (recording.inventory.empty()) return recording;
  replay::Options quick = options;
  quick.quick = true;
  ProgressLine progress;
  size_t number = 0;
  for (const model::InventoryEntry& entry : recording.inventory) {
    progress(fmt::format("problem {:L} of {:L}", ++number, recording.inventory.size()));
    model::Recording problem = read::problem_of(recording, entry);
    if (!has_failed({.outcome = replay::replay(problem, quick).outcome})) continue;
    say(fmt::format("taking problem {}, the first of the inventory that does not pass: {}", number,
                    compare::summary_of(problem).text()));
    return problem;
  }
  throw read::BadInput(
      "no problem of this inventory fails here; name one by its number in `show`, as in FILE:1");
}

int after_inventories(run::Events events, int status, bool verify) {
  const char* wanted = std::getenv("CUDNNSPY_INVENTORY");
  if (wanted == nullptr || wanted != std::string_view("1") || run::was_interrupted(status))
    return status;
  if (events[model::run_channel::kInventory].empty())
    say("no work of cuDNN or cuBLAS was seen to succeed, so there is no inventory");
  if (!verify) return status;
  int verified = kCannotRun;
  try {
    verified = verify_inventories(events);
  } catch (const std::exception& error) {
    say(std::string("cannot verify: ") + error.what());
  }
  return status != 0 ? status : W_EXITCODE(verified, 0);
}

}  // namespace cudnnspy::cli
