// What the commands that make a file's calls again have in common.
#pragma once

#include "tools/cli/command.hpp"
#include "tools/cli/terminal.hpp"
#include "tools/process/isolate.hpp"
#include "tools/replay/outcome.hpp"
#include "tools/search/releases.hpp"

namespace cudnnspy::cli {

inline constexpr int kCannotRun = 4;
inline constexpr int kInterrupted = 130;
inline constexpr int kLastDevice = 1023;

// The options that set how the calls are made.
struct ReplayOptions {
  replay::Options& values;
  Option device{"--device",
                &values.device,
                "The GPU to use",
                {.shown_as = "N", .between = {{0, kLastDevice}}}};
  Option verify{"--verify", &values.verify, "Compare the outputs with a reference on the CPU"};
  Option no_verify{"--no-verify", &values.skips_verification,
                   "Do not compare the outputs with the reference"};
  Option repeat{"--repeat",
                &values.repeat,
                "Run it until it fails, at most this often",
                {.shown_as = "N", .between = {{1, 1'000'000}}}};
  Option cudnn{"--cudnn",
               &values.cudnn,
               "The cuDNN to use: a file, a folder, or a release to download",
               {.shown_as = "CUDNN"}};
  Option timeout{"--timeout",
                 &values.timeout_seconds,
                 "Seconds before a call that hangs is ended",
                 {.shown_as = "SECONDS", .between = {{0.001, 1e6}}}};
  Option trust{"--trust", &values.trust, "Load serialized plans, which can carry GPU code"};
};

// Loads the file, and then finds or downloads the options' cuDNN. Of an inventory, it gives the
// first problem that does not pass, and throws read::BadInput if all do.
model::Recording one_problem(const std::string& path, replay::Options& options);

// With a line of progress. An interrupt ends the search with what it has found.
auto run_search(auto search, const model::Recording& recording, const replay::Options& replays) {
  process::catch_interrupts();
  ProgressLine progress;
  return search(recording, replays, std::ref(progress));
}

}  // namespace cudnnspy::cli
