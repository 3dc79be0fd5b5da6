#include "tools/search/bisect.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/model/text.hpp"
#include "core/model/version.hpp"
#include "tools/cli/trials.hpp"
#include "tools/read/bad_input.hpp"

namespace cudnnspy::cli {
namespace {

using search::Bisection;
using search::ReleaseTrial;

model::MaybeText install_line(const Bisection& found, const std::string& package) {
  if (!found.good) return {};
  return fmt::format("pip install {}=={}", package, *found.good);
}

model::Value bisection_json(const Bisection& found, const search::Releases& releases) {
  return object({{"found", found.newer.has_value()},
                 {"older", found.older},
                 {"newer", found.newer},
                 {"between", found.between},
                 {"good", found.good},
                 {"bad", found.bad},
                 {"install", install_line(found, releases.package())},
                 {"package", releases.package()},
                 {"downloads", uint64_t{releases.downloads()}},
                 {"trials", found.trials},
                 {"notes", found.notes}});
}

std::string bisection_report(const Bisection& found, const std::string& package) {
  std::vector<ReleaseTrial> trials = found.trials;
  std::ranges::sort(trials, {},
                    [](const ReleaseTrial& one) { return search::release_number(one.release); });
  std::vector<Row> rows{{"cuDNN", "Verdict", ""}};
  for (const ReleaseTrial& trial : trials) {
    rows.push_back({trial.release,
                    trial.skipped ? "skipped" : model::name_of(trial.outcome.verdict),
                    trial.outcome.message});
  }
  Page page{style_of(stdout)};
  page.table(rows);
  if (!found.older || !found.newer) {
    page.heading("The verdict is the same in every release that ran.");
    page.line("If you know of one that differs, name it with --good or --bad.");
  } else {
    const ReleaseTrial& older = *found.older;
    const ReleaseTrial& newer = *found.newer;
    page.heading(fmt::format("The verdict changes from {} in {} to {} in {}.",
                             model::name_of(older.outcome.verdict), older.release,
                             model::name_of(newer.outcome.verdict), newer.release));
    for (const ReleaseTrial* trial : {&older, &newer}) {
      if (trial->outcome.is(replay::Verdict::kPassed)) continue;
      page.paragraph("  ", fmt::format("In {}, {}", trial->release, trial->outcome.message));
      if (trial->outcome.reason)
        page.paragraph("  cuDNN's reason: ", model::value_text(*trial->outcome.reason));
    }
    if (!found.between.empty()) {
      page.paragraph("  ", fmt::format("It may also change in {}, which could not be tried.",
                                       fmt::join(found.between, " or ")));
    }
    const model::MaybeText install = install_line(found, package);
    page.line(install ? "\nTo get the nearest release that passes:\n  " + *install
                      : "\nNeither passes, so there is none to install.");
  }
  page.notes(found.notes);
  return page.text;
}

int bisect_command(Arguments& arguments) {
  std::string path;
  search::Bounds bounds;
  int cuda = 0;
  replay::Options options;
  const ReplayOptions shared{options};
  arguments.parse(
      {replay_file(path),
       {"--good", &bounds.good, "A release that passes, such as 9.10.2", {.shown_as = "V"}},
       {"--bad", &bounds.bad, "A release that fails", {.shown_as = "V"}},
       {"--cuda",
        &cuda,
        "Use the wheels for this CUDA; 12 has the most releases",
        {.shown_as = "11|12|13", .between = {{11, 13}}}},
       shared.verify,
       shared.no_verify,
       shared.repeat,
       shared.device,
       shared.timeout,
       shared.trust});
  std::vector<std::string> named{bounds.good, bounds.bad};
  std::erase(named, "");
  for (const std::string& name : named) {
    if (search::release_number(name).empty())
      throw read::BadInput("--good and --bad take a release such as 9.10.2, not " + name);
  }
  std::vector<std::string> notes;
  const model::Recording recording =
      search::fit_to_machine(one_problem(path, options), options, notes);
  search::Releases releases =
      search::releases_with(named, cuda != 0 ? std::vector{cuda} : search::cuda_builds(), say);
  Bisection found = search::bisect(recording, bounds, releases, options, say);
  found.notes = std::move(notes);
  const auto recorded = model::Version::parse(recording.environment.cudnn.built_for_cuda);
  if (recorded && recorded->major != releases.cuda() && recorded->major >= 11) {
    found.notes.push_back(fmt::format(
        "these are the wheels for CUDA {0}. The file's cuDNN was for CUDA {1}: for that program, "
        "install the release from nvidia-cudnn-cu{1}, whose wheels --cuda {1} tries",
        releases.cuda(), recorded->major));
  }
  arguments.json() ? print_json(bisection_json(found, releases))
                   : print(bisection_report(found, releases.package()));
  return found.newer ? 0 : 1;
}

const Registration kBisect({"bisect",
                            85,
                            bisect_command,
                            "Find the cuDNN release where the verdict changes",
                            {"cudnnspy bisect cudnnspy-1.json",
                             "cudnnspy bisect cudnnspy-1.json --good 9.10.2 --bad 9.19"},
                            "It downloads NVIDIA's wheels with pip, after saying how much that is. "
                            "Exit status: 0 found, 1 no change, 2 bad input, 4 cannot run"});

}  // namespace
}  // namespace cudnnspy::cli
