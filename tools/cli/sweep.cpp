#include "tools/search/sweep.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "core/model/text.hpp"
#include "tools/cli/output_file.hpp"
#include "tools/cli/trials.hpp"
#include "tools/read/bad_input.hpp"
#include "tools/search/advice.hpp"
#include "tools/transform/changes.hpp"

namespace cudnnspy::cli {
namespace {

using search::Trial;

constexpr int kNoWayFound = 1;

std::string remark_on(const Trial& trial) {
  if (trial.is(search::TrialResult::kWorks) && trial.disagrees)
    return "its output disagrees with the rest";
  if (!trial.is_unchecked()) return trial.detail.value_or("");
  return trial.detail ? *trial.detail + "; unchecked" : "unchecked";
}

// An engine's configs share a line for each result, with the best time.
std::vector<Row> trial_rows(const std::vector<Trial>& trials) {
  std::vector<Row> rows{{"Change", "To", "Result", "Time", ""}};
  const auto alike = [](const Trial& a, const Trial& b) {
    return &a == &b ||
           (a.engine && a.engine == b.engine && a.result == b.result && a.disagrees == b.disagrees);
  };
  for (const Trial& trial : trials) {
    std::vector<const Trial*> group;
    for (const Trial& other : trials) {
      if (alike(trial, other)) group.push_back(&other);
    }
    if (group.front() != &trial) continue;
    const auto best = (*std::ranges::min_element(group, {}, [](const Trial* each) {
                        return each->milliseconds.real();
                      }))->milliseconds.real();
    std::string to = trial.engine ? std::to_string(*trial.engine) : trial.to;
    if (group.size() > 1) to += fmt::format(", {} configs", group.size());
    if (trial.recorded) to += " (recorded)";
    if (!trial.offered) to += " (not offered)";
    rows.push_back({trial.change, to, model::name_of(trial.result),
                    best ? fmt::format("{:.3f} ms", *best) : "", remark_on(trial)});
  }
  return rows;
}

void add_advice(Page& page, const std::vector<search::Advice>& advice,
                const model::Recording& recording) {
  const auto add = [&](const char* heading, const std::string& text, const std::string& setting) {
    page.heading(heading);
    page.paragraph("  ", text);
    page.line("    " + model::printable(setting));
  };
  const bool is_blas = transform::ends_in_blas(recording);
  const bool pytorch =
      std::ranges::count(recording.environment.frameworks, "PyTorch", &model::Framework::name) > 0;
  const auto usable = std::ranges::find_if(
      advice, [](const search::Advice& each) { return each.pytorch.has_value(); });
  if (advice.empty()) {
    page.line(fmt::format("\nNo change that was tried avoids the failure. {}",
                          is_blas ? "Try another cuBLAS." : "Try another cuDNN with --cudnn."));
  } else {
    const search::Advice& smallest = advice.front();
    add("Smallest change", smallest.text,
        pytorch ? smallest.pytorch.value_or(smallest.setting) : smallest.setting);
  }
  if (!pytorch || (usable == advice.begin() && !advice.empty())) return;
  if (usable != advice.end())
    return add("Smallest that PyTorch has a setting for", usable->text, *usable->pytorch);
  if (is_blas) return;
  add("In PyTorch", "Do without cuDNN for this. That was not tried.",
      search::pytorch_without_cudnn(recording));
}

std::string sweep_report(const search::Sweep& sweep, const std::vector<search::Advice>& advice,
                         const model::Recording& recording) {
  const replay::Outcome& first = sweep.first.outcome;
  Page page{style_of(stdout)};
  page.paragraph("", fmt::format("{}: {}", model::name_of(first.verdict), first.message));
  page.notes(first.notes);
  page.line();
  sweep.trials.empty() ? page.line("This call has no algorithm, layout or type to change.")
                       : page.table(trial_rows(sweep.trials));
  page.notes(sweep.notes);
  if (sweep.reliable) add_advice(page, advice, recording);
  return page.text;
}

model::Value sweep_json(const search::Sweep& sweep, const std::vector<search::Advice>& advice,
                        const model::MaybeText& errata_file) {
  const replay::Outcome& first = sweep.first.outcome;
  return object({{"verdict", first.verdict},
                 {"message", first.message},
                 {"trials", sweep.trials},
                 {"advice", advice},
                 {"errata_file", errata_file},
                 {"interrupted", sweep.interrupted},
                 {"notes", sweep.notes},
                 {"environment", first.environment}});
}

// Gives the path, if the sweep found something to write there.
model::MaybeText write_errata(const search::Sweep& sweep, const std::string& path,
                              const std::string& input_path) {
  model::MaybeText earlier;
  if (const std::ifstream file(path);
      file && std::filesystem::is_regular_file(path) && !std::filesystem::is_empty(path)) {
    earlier = (std::ostringstream() << file.rdbuf()).str();
  }
  const model::MaybeText text = search::errata_for(sweep, earlier);
  if (!text) return {};
  write_output(path, *text, input_path);
  return path;
}

int sweep_command(Arguments& arguments) {
  std::string path;
  std::string errata_path = "cudnn-errata.json";
  replay::Options options;
  const ReplayOptions shared{options};
  const Option errata{"--errata",
                      &errata_path,
                      "The errata file to write, or add to, for a bad engine",
                      {.shown_as = "PATH"}};
  arguments.parse({replay_file(path), errata, shared.device, shared.no_verify, shared.cudnn,
                   shared.timeout, shared.trust});
  const model::Recording recording = one_problem(path, options);
  search::Sweep sweep = run_search(search::sweep, recording, options);
  if (sweep.interrupted) sweep.notes.emplace_back("interrupted, so not everything was tried");
  if (!sweep.first.outcome.shows_failure()) {
    sweep.notes.emplace_back(
        "the recorded failure does not come here, so these results cannot show what avoids it");
  }
  // The results are printed even if the file cannot be written.
  errata_path = std::filesystem::absolute(errata_path);
  model::MaybeText written;
  model::MaybeText why_not;
  try {
    written = write_errata(sweep, errata_path, path);
  } catch (const read::BadInput& error) {
    why_not = error.what();
  }
  const std::vector<search::Advice> advice = search::advice_from(sweep, written);
  arguments.json() ? print_json(sweep_json(sweep, advice, written))
                   : print(sweep_report(sweep, advice, recording));
  if (why_not)
    throw read::BadInput("cannot add to the errata file " + errata_path + ": " + *why_not);
  if (sweep.interrupted) return kInterrupted;
  const bool has_way =
      sweep.reliable
          ? !advice.empty()
          : std::ranges::count(sweep.trials, search::TrialResult::kWorks, &Trial::result) > 0;
  return has_way ? 0 : kNoWayFound;
}

const Registration kSweep({"sweep",
                           70,
                           sweep_command,
                           "Find the algorithms, engines and settings that work",
                           {"cudnnspy sweep cudnnspy-1.json",
                            "cudnnspy sweep cudnnspy-1.json --errata ~/cudnn-errata.json"},
                           "Exit status: 0 done, 1 nothing avoids the failure, 2 bad input, "
                           "4 cannot run, 130 interrupted"});

}  // namespace
}  // namespace cudnnspy::cli
