#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "core/model/json.hpp"
#include "core/model/signal_name.hpp"
#include "tools/cli/last_screen.hpp"
#include "tools/cli/output_file.hpp"
#include "tools/cli/path.hpp"
#include "tools/cli/runs.hpp"
#include "tools/explain/explain.hpp"
#include "tools/present/diagnosis.hpp"
#include "tools/read/load.hpp"
#include "tools/run/blind_spots.hpp"
#include "tools/run/command.hpp"
#include "tools/run/cudnn_log.hpp"

namespace cudnnspy::cli {
namespace {

// As the shim takes them.
std::vector<std::string> signal_names() {
  std::vector<std::string> names;
  for (const auto& [number, name] : model::kDumpSignals)
    names.insert(names.end(), {std::string(name).substr(3), name, std::to_string(number)});
  return names;
}

namespace channel = model::run_channel;
namespace fs = std::filesystem;

// Puts a value in front of a variable's, or behind it.
void extend_variable(const char* name, const std::string& before, const std::string& after) {
  const char* others = std::getenv(name);
  std::string value = before;
  for (const std::string& part : {std::string(others != nullptr ? others : ""), after}) {
    value += (value.empty() || part.empty() ? "" : ":") + part;
  }
  setenv(name, value.c_str(), 1);
}

void preload_shim(run::ScratchFolder& scratch) {
  fs::path shim = find_shim();
  if (!can_be_preloaded(shim)) {
    fs::create_symlink(shim, scratch.path() / shim.filename());
    shim = scratch.path() / shim.filename();
  }
  // Last, because a sanitizer's runtime must come first.
  extend_variable("LD_PRELOAD", "", shim);
  // For one that is linked. The shim has the same default, but a program's own would replace it.
  extend_variable("ASAN_OPTIONS", "verify_asan_link_order=0", "");
}

// A shim cannot know whether the command will fail, so it only says where such a file would go.
struct Offer {
  fs::path target;
  model::Recording recording;
};

// The latest. A launcher that only imported the framework knows less than its worker did.
std::optional<Offer> best_offer(const std::vector<std::string>& events) {
  std::optional<Offer> best;
  for (const std::string& event : events) {
    const auto [target, text] = run::both_texts(event);
    Offer offer{target, read::parse_recording(text)};
    if (!best || !offer.recording.environment.devices.empty()) best = std::move(offer);
  }
  return best;
}

// A framework that finds cuDNN too old has asked it for its version, and for nothing else.
std::optional<Offer> refusal_of_cudnn(run::Events& events, int status) {
  std::optional<Offer> found;
  if (status == 0 || run::was_interrupted(status)) return {};
  for (const std::string& event : events[channel::kEnvironment]) {
    std::optional<Offer> offer = best_offer({event});
    if (!offer || !offer->recording.environment.cudnn.version) continue;
    if (!offer->recording.environment.cudnn.only_queried) return {};
    found = std::move(offer);
  }
  return found;
}

std::string write_file(const fs::path& target, const model::Recording& recording) {
  std::error_code ignored;
  fs::create_directories(target.parent_path(), ignored);
  write_output(target, model::json_document(model::to_value(recording)), "");
  return target;
}

// The log has the calls and cuDNN's version. The shim knows the rest of the machine.
void add_environment(model::Recording& imported, model::Environment environment) {
  environment.cudnn = {.version = imported.environment.cudnn.version};
  if (environment.devices.empty() && !imported.environment.devices.empty()) return;
  imported.environment = std::move(environment);
}

// For when no shim was there to say what the folder's %j and %r stand for.
fs::path place_for_import(int64_t process) {
  const char* folder = std::getenv("CUDNNSPY_DIR");
  return fs::absolute(folder != nullptr && *folder != '\0' ? folder : ".").lexically_normal() /
         fmt::format("cudnnspy-log-{}-{}.json", std::time(nullptr), process);
}

void import_log(const run::CudnnLog& log, run::Events& events, bool command_failed,
                std::vector<std::string>& files) {
  try {
    model::Recording recording = log.finish();
    if (!command_failed && recording.failure.kind == model::FailureKind::kRequested) return;
    // The shim's own capture holds more.
    for (const std::string& path : files) {
      if (read::load(path).failure.call.value_or("").starts_with("cudnn")) return;
    }
    const std::optional<Offer> machine = best_offer(events[channel::kEnvironment]);
    if (machine) add_environment(recording, machine->recording.environment);
    files.push_back(
        write_file(machine ? machine->target : place_for_import(recording.process.id), recording));
    if (recording.failure.kind == model::FailureKind::kRequested) {
      say("cuDNN's log shows no failure, as before cuDNN 8.3 it cannot, so its last call was "
          "taken");
    }
  } catch (const std::exception& error) {
    if (command_failed) say(std::string("no file from cuDNN's log: ") + error.what());
  }
}

// The files that the command leaves, in the light of how it ended as a whole.
std::vector<std::string> settle_files(run::Events& events, int status) {
  // A worker that is terminated when its work is done cannot remove its drafts.
  for (const std::string& draft : events[channel::kSurvived]) {
    if (status == 0 && std::ranges::count(events[channel::kAnnounced], draft) == 0) {
      unlink(draft.c_str());
    }
  }
  std::vector<std::string> files = events[channel::kFile];
  for (const std::string& inventory : events[channel::kInventory]) std::erase(files, inventory);
  std::erase_if(files, [](const std::string& path) { return access(path.c_str(), F_OK) != 0; });
  if (status == 0 || run::was_interrupted(status) || !files.empty()) return files;
  const std::optional<Offer> withheld = best_offer(events[channel::kWithheld]);
  if (withheld) files.push_back(write_file(withheld->target, withheld->recording));
  return files;
}

void report(run::Events events, int status, const std::optional<run::CudnnLog>& log) {
  std::vector<std::string> files = settle_files(events, status);
  std::ranges::transform(files, files.begin(), short_path);
  explain::Job job = explain::explain_job(files);
  const size_t captured = files.size();
  const run::BlindSpots blind = run::find_blind_spots(
      events, status, !std::ranges::all_of(job.groups, &explain::Group::harmless));
  for (const std::string& message : blind.messages) say(message);
  if (log) {
    import_log(*log, events, status != 0, files);
  } else if (blind.log_would_help) {
    say("to get its calls from cuDNN's own log, run again with: cudnnspy run --cudnn-log -- ...");
  }
  if (files.empty() && blind.has_hidden_cudnn) {
    const std::optional<Offer> machine = best_offer(events[channel::kEnvironment]);
    if (machine) files.push_back(write_file(machine->target, machine->recording));
  }
  explain::Causes guesses;
  if (const auto refusal = files.empty() ? refusal_of_cudnn(events, status) : std::nullopt) {
    const explain::Cause cause = explain::explain(refusal->recording).front();
    if (cause.confidence == explain::kHigh) {
      files.push_back(write_file(refusal->target, refusal->recording));
    } else if (cause.id == std::string_view(explain::id::kCudnnTooOld)) {
      guesses = {cause};
    }
  }
  std::ranges::transform(files, files.begin(), short_path);
  if (files.size() > captured) job = explain::explain_job(files);
  print_last_screen(job, files, status != 0);
  if (blind.absent_cudnn && files.empty())
    guesses = explain::examine({}, {&*blind.absent_cudnn, 1});
  if (guesses.empty()) return;
  Page page{style_of(stderr)};
  page.title("cudnnspy: diagnosis, if the command needs cuDNN:");
  for (const explain::Cause& cause : guesses) present::add_cause(page, cause);
  say_page(page);
}

// Gives the status as waitpid does.
int run_with_shim(const std::vector<std::string>& command, bool with_cudnn_log, bool verify) {
  run::ScratchFolder scratch;
  run::Channel reports;
  preload_shim(scratch);
  std::error_code deleted;
  if (const fs::path here = fs::current_path(deleted); !deleted) {
    setenv(channel::kStartFolder, here.c_str(), 1);
  }
  std::optional<run::CudnnLog> log;
  if (with_cudnn_log) log.emplace(scratch.path());
  const int status = run::run_command(command, reports, scratch);
  run::Events events = reports.finish();
  if (events.empty() && run::could_not_start(status)) return status;
  try {
    report(events, status, log);
  } catch (const std::exception& error) {
    // The command's own status must still get through.
    say(std::string("no diagnosis: ") + error.what());
  }
  return after_inventories(std::move(events), status, verify);
}

int run_command(Arguments& arguments) {
  const auto flag = [](const char* name) { return Variable{name, true}; };
  bool with_cudnn_log = false;
  bool verify = false;
  const std::vector<std::string> command = arguments.parse_with_command_line({
      {"--dir", Variable{"CUDNNSPY_DIR"}, "Where to write replay files", {.shown_as = "FOLDER"}},
      {"--log",
       Variable{"CUDNNSPY_LOG"},
       "Log every call, to that file or to standard error",
       {.shown_as = "PATH|stderr"}},
      {"--capture",
       Variable{"CUDNNSPY_CAPTURE"},
       "Also capture successful calls of such functions, as 'cudnnConv*'",
       {.shown_as = "PATTERN"}},
      {"--max-files",
       Variable{"CUDNNSPY_MAX_FILES"},
       "Most files that a process keeps",
       {.between = {{0, 1'000'000}}}},
      {"--check",
       Variable{"CUDNNSPY_CHECK"},
       "Treat a call that makes NaN or infinity as a failure",
       {.one_of = {"nan"}}},
      {"--signal",
       Variable{"CUDNNSPY_SIGNAL"},
       "The signal that makes a process write a file, as USR1",
       {.shown_as = "NAME", .one_of = signal_names()}},
      {"--data-limit",
       Variable{"CUDNNSPY_DATA_LIMIT"},
       "Most MiB of contents that --data keeps",
       {.between = {{0, model::kMostDataMb}}}},
      {"--identify", flag("CUDNNSPY_IDENTIFY"), "Include the host name, job id and GPU UUIDs"},
      {"--sync", flag("CUDNNSPY_SYNC"),
       "Wait before and after each launch, to blame the right one"},
      {"--data", flag("CUDNNSPY_DATA"), "Include the contents of the inputs"},
      {"--print", flag("CUDNNSPY_PRINT"), "Also print each replay file to standard error"},
      {"--no-layers", flag("CUDNNSPY_NO_LAYERS"), "Do not ask PyTorch which layer a call is for"},
      {"--inventory", flag("CUDNNSPY_INVENTORY"),
       "Also record each distinct problem that succeeds"},
      {"--verify", &verify, "Take the inventory, then check each problem's values on the CPU"},
      {"--no-patch", flag("CUDNNSPY_NO_PATCH"),
       "Leave a cuDNN that is linked in untouched, and unseen"},
      {"--cudnn-log", &with_cudnn_log,
       "Turn on cuDNN's own log and import it, for a cuDNN that cannot be seen"},
  });
  if (verify) setenv("CUDNNSPY_INVENTORY", "1", 1);
  return run::end_as(run_with_shim(command, with_cudnn_log, verify));
}

const Registration kRun(
    {"run",
     10,
     run_command,
     "Run your program, and explain it if the GPU fails",
     {"cudnnspy run python train.py",
      "cudnnspy run --sync --dir failures torchrun --nproc-per-node 8 train.py"}});

}  // namespace
}  // namespace cudnnspy::cli
