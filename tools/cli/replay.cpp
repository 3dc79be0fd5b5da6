#include "tools/replay/replay.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <numeric>

#include "core/model/brief.hpp"
#include "core/model/text.hpp"
#include "tools/cli/runs.hpp"
#include "tools/compare/summary.hpp"
#include "tools/import/open.hpp"
#include "tools/present/sections.hpp"
#include "tools/read/bad_input.hpp"
#include "tools/read/inventory.hpp"

namespace cudnnspy::cli {
namespace {

using replay::Verdict;

// An inventory also holds calls that no machine can replay, and they are merely unchecked.
bool is_only_counted(const Run& run) {
  return run.entry != nullptr && run.entry->calls.back().function->has(api::Function::kNoReplay);
}

Verdict overall(const std::vector<Run>& runs) {
  // Of several, the earliest here stands for all.
  for (const Verdict verdict : {Verdict::kReproduced, Verdict::kDifferent, Verdict::kCannotRun}) {
    for (const Run& run : runs) {
      if (run.outcome.is(verdict) && !is_only_counted(run)) return verdict;
    }
  }
  return Verdict::kPassed;
}

std::string message_of(const replay::Outcome& outcome, int64_t repeat) {
  if (repeat == 1 || outcome.is(Verdict::kCannotRun)) return outcome.message;
  return outcome.message + (outcome.is(Verdict::kPassed)
                                ? fmt::format(", in each of {:L} runs", outcome.runs)
                                : fmt::format(", in run {:L} of {:L}", outcome.runs, repeat));
}

model::Value json_of(const Run& run) {
  if (run.entry != nullptr) {
    return object({{"file", run.file},
                   {"device", run.device},
                   {"problem", compare::summary_of(read::calls_of(*run.entry))}},
                  model::to_value(run.outcome));
  }
  return object({{"file", run.file},
                 {"device", run.device},
                 {"recorded_failure", run.recording->failure},
                 {"recorded_environment", run.recording->environment}},
                model::to_value(run.outcome));
}

model::Value json_of(const std::vector<Run>& runs, bool finished) {
  model::Value::List each;
  for (const Run& run : runs) each.push_back(json_of(run));
  return object(
      {{"verdict", finished ? std::optional(overall(runs)) : std::nullopt}, {"replays", each}});
}

// Unless its message says so already.
model::MaybeText values_of(const replay::Outcome& outcome) {
  const auto& values = outcome.verification;
  if (!values || outcome.message.ends_with(values->message)) return {};
  return fmt::format("{}: {}", model::name_of(values->result), values->message);
}

std::string replay_report(const Run& run, const replay::Options& options) {
  const model::Recording& recording = *run.recording;
  const replay::Outcome& outcome = run.outcome;
  std::vector<Row> rows = present::environment_rows(recording.environment);
  const std::vector<Row> here = present::environment_rows(outcome.environment);
  for (Row& row : rows) {
    const auto same = std::ranges::find(here, row[0], [](const Row& each) { return each[0]; });
    row.push_back(same != here.end() ? same->back() : "-");
  }
  rows.insert(rows.begin(), {"", "Recorded", "Here"});
  rows.push_back({"cuDNN file", recording.environment.cudnn.path.value_or("-"),
                  outcome.cudnn_file.value_or("-")});
  Page page{style_of(stdout)};
  page.line("Recorded: " + model::failure_text(recording.failure));
  if (!options.on_cpu) {
    page.line();
    page.table(rows);
  }
  if (!outcome.outputs.empty()) page.line();
  page.table(present::output_rows(outcome.outputs));
  page.line(fmt::format("\n{}: {}", model::name_of(outcome.verdict),
                        model::printable(message_of(outcome, options.repeat))));
  if (const auto values = values_of(outcome)) page.paragraph("  Values: ", *values);
  if (outcome.reason && !outcome.is(Verdict::kPassed)) {
    page.paragraph("  cuDNN's reason: ", model::brief_reason(*outcome.reason));
  }
  page.notes(outcome.notes);
  return page.text;
}

std::string replay_report(const std::vector<Run>& runs, int64_t repeat) {
  std::vector<Row> rows{{"", "File", "GPU", "cuDNN", "Verdict", ""}};
  std::vector<std::string> notes;
  for (const Run& run : runs) {
    const std::string number = std::to_string(rows.size());
    const model::Environment& here = run.outcome.environment;
    const auto device = std::ranges::find(here.devices, run.device, &model::Device::index);
    rows.push_back(
        {number, run.file,
         device != here.devices.end() ? fmt::format("{}: {}", run.device, device->name) : "none",
         here.cudnn.version.value_or("none"), model::name_of(run.outcome.verdict),
         message_of(run.outcome, repeat)});
    if (const auto values = values_of(run.outcome))
      notes.push_back(fmt::format("({}) values {}", number, *values));
    for (const std::string& note : run.outcome.notes)
      notes.push_back(fmt::format("({}) {}", number, note));
  }
  Page page{style_of(stdout)};
  page.table(rows);
  if (!notes.empty()) page.line();
  page.notes(notes);
  return page.text;
}

std::vector<int> devices_named(const std::string& name, const replay::Options& options) {
  std::vector<int> gpus(name == "all" ? std::max(replay::count_gpus(options), 1) : 1);
  std::iota(gpus.begin(), gpus.end(), 0);
  if (name == "all") return gpus;
  const char* end = name.data() + name.size();
  const auto [rest, error] = std::from_chars(name.data(), end, gpus.front());
  if (error != std::errc() || rest != end || gpus.front() < 0 || gpus.front() > kLastDevice) {
    throw read::BadInput(
        fmt::format("--device takes a number from 0 to {}, or all, not {}", kLastDevice, name));
  }
  return gpus;
}

void make_folder(const std::string& folder, size_t replays) {
  if (replays > 1)
    throw read::BadInput("--save takes one replay, since the next would overwrite it");
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error)
    throw read::BadInput(fmt::format("--save cannot make {}: {}", folder, error.message()));
}

int replay_command(Arguments& arguments) {
  std::vector<std::string> paths;
  std::string device = "0";
  replay::Options options;
  std::vector<std::string> cudnns;
  const ReplayOptions shared{options};
  arguments.parse({{"FILE", &paths, "Replay files, or - for standard input", {.required = true}},
                   {"--device", &device, "The GPU to use, or all", {.shown_as = "N|all"}},
                   shared.verify,
                   shared.no_verify,
                   {"--cpu",
                    &options.on_cpu,
                    "Compute only the reference, with no GPU and no cuDNN",
                    {.excludes = "--verify"}},
                   {"--save",
                    &options.save,
                    "Write each input and output there, as NAME.npy",
                    {.shown_as = "DIR"}},
                   shared.repeat,
                   {"--cudnn",
                    &cudnns,
                    "A file, a folder or a release to download; repeat it to compare",
                    {.shown_as = "CUDNN", .keeps_commas = true}},
                   shared.timeout,
                   shared.trust});
  const std::vector<int> gpus = devices_named(device, options);
  // Nothing is downloaded until all else is known to be good.
  for (const std::string& cudnn : cudnns) {
    if (search::release_number(cudnn).empty()) search::cudnn_file_for(cudnn, say);
  }
  std::vector<model::Recording> recordings(paths.size());
  for (size_t i = 0; i < paths.size(); ++i) recordings[i] = importer::load(paths[i]);
  for (std::string& cudnn : cudnns) cudnn = search::cudnn_file_for(cudnn, say);
  if (cudnns.empty()) cudnns.emplace_back();
  std::vector<Run> runs;
  for (size_t i = 0; i < paths.size(); ++i) {
    for (const std::string& cudnn : cudnns) {
      for (const int gpu : gpus) {
        const Run run{paths[i], &recordings[i], gpu, cudnn};
        if (recordings[i].inventory.empty()) runs.push_back(run);
        std::ranges::move(runs_of_inventory(run), std::back_inserter(runs));
      }
    }
  }
  if (!options.save.empty()) make_folder(options.save, runs.size());
  const bool only_inventories = std::ranges::all_of(runs, &Run::entry);
  const bool several = runs.size() > 1 || device == "all" || only_inventories;
  const bool finished = replay_all(runs, options);
  if (only_inventories && !arguments.json()) {
    print(inventory_verdicts(runs, style_of(stdout)));
  } else if (several) {
    arguments.json() ? print_json(json_of(runs, finished))
                     : print(replay_report(runs, options.repeat));
  } else if (finished) {
    arguments.json() ? print_json(json_of(runs[0])) : print(replay_report(runs[0], options));
  }
  return finished ? exit_status_of(runs) : kInterrupted;
}

const Registration kReplay(
    {"replay",
     50,
     replay_command,
     "Make a file's calls again",
     {"cudnnspy replay cudnnspy-1.json",
      "cudnnspy replay cudnnspy-1.json --cudnn 9.10.2 --cudnn ~/envs/new",
      "cudnnspy replay --verify --save tensors cudnnspy-1.json",
      "cudnnspy replay --device all --repeat 1000 failures/*.json"},
     "Exit status: 0 passed, 1 reproduced, 2 bad input, 3 different, 4 cannot-run"});

}  // namespace

bool replay_all(std::vector<Run>& runs, replay::Options options) {
  // A lone run has nothing to keep, and ends at once like any program.
  if (runs.size() > 1 || options.repeat > 1) process::catch_interrupts();
  auto run = runs.begin();
  uint64_t begun = 0;  // Of its repeats.
  try {
    ProgressLine progress;
    options.on_run = [&] {
      ++begun;
      progress(run->entry != nullptr
                   ? fmt::format("problem {:L} of {:L}", run - runs.begin() + 1, runs.size())
                   : fmt::format("{} on GPU {}: run {:L} of {:L}", run->file, run->device, begun,
                                 options.repeat));
    };
    options.on_reference = [&](double part) {
      if (part > 0 && run->entry == nullptr)
        progress(fmt::format("{}: computing the reference, {:.0f}%", run->file, 100 * part));
    };
    for (; run != runs.end(); ++run, begun = 0) {
      options.device = run->device;
      options.cudnn = run->cudnn;
      options.quick = run->entry != nullptr;
      run->outcome = replay::replay_repeatedly(
          run->entry != nullptr ? read::problem_of(*run->recording, *run->entry) : *run->recording,
          options);
    }
    return true;
  } catch (const process::Interrupted&) {
    if (options.repeat > 1)
      say(fmt::format("interrupted after {:L} runs that passed", std::max<uint64_t>(begun, 1) - 1));
    runs.erase(run, runs.end());
    return false;
  }
}

int exit_status_of(const std::vector<Run>& runs) {
  constexpr int kByVerdict[] = {0, 1, 3, kCannotRun};
  return kByVerdict[static_cast<size_t>(overall(runs))];
}

}  // namespace cudnnspy::cli
