// Several replays in a row, as `replay` and `run --verify` make them.
#pragma once

#include "tools/cli/trials.hpp"
#include "tools/run/channel.hpp"

namespace cudnnspy::cli {

struct Run {
  std::string file;
  const model::Recording* recording;
  int device;
  std::string cudnn;
  const model::InventoryEntry* entry = nullptr;  // If the recording is an inventory.
  replay::Outcome outcome;
};

// Fills in the outcomes. After an interrupt it drops the runs that have none, and gives false.
bool replay_all(std::vector<Run>& runs, replay::Options options);

int exit_status_of(const std::vector<Run>& runs);

// A run for each problem of an inventory.
std::vector<Run> runs_of_inventory(const Run& whole);

// How many are right, and a row for each that is not.
std::string inventory_verdicts(const std::vector<Run>& runs, present::Style style);

// The end of `run`, on standard error. It takes and gives a status as waitpid does: that of a
// command that failed, and otherwise that of verifying.
int after_inventories(run::Events events, int status, bool verify);

}  // namespace cudnnspy::cli
