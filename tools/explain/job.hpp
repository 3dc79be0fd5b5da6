// The answer to one or more files. Those of a job of many processes are grouped by failure.
#pragma once

#include "tools/explain/explain.hpp"

namespace cudnnspy::explain {

// Where and when one file's failure happened.
struct Origin {
  std::string file;
  std::string time;
  model::MaybeText rank;
  model::MaybeText host;
  model::MaybeText job;
  std::optional<model::Device> gpu;

  void fields(auto& visit) {
    visit("file", file);
    visit("time", time);
    visit("rank", rank);
    visit("host", host);
    visit("job", job);
    visit("gpu", gpu);
  }
};

// How likely a file is to show what went wrong first, likeliest first.
enum class Standing : uint8_t {
  kFailed,
  kStuckInCudnn,  // When a signal asked for the file.
  kStuckInCall,
  kHandled,        // Its process went on, to fail at other work or to be ended with the job.
  kWaitingForGpu,  // As every rank does when one of them is stuck.
  kAfterHang,      // It failed while the job was being ended.
  kHarmless,
};

// Files with the same call, status and likeliest cause. Shapes may differ, as ranks' batches do.
struct Group {
  bool harmless = false;  // It was recovered from, or captured on request.
  uint64_t files = 0;
  std::vector<std::string> ranks;
  std::vector<std::string> hosts;
  Origin first;
  Diagnosis diagnosis;  // Of the first.
  Standing standing;    // Of the first.
  std::string latest;   // The time of the last.

  void fields(auto& visit) {
    diagnosis.fields(visit);
    visit("harmless", harmless);
    visit("files", files);
    visit("ranks", ranks);
    visit("hosts", hosts);
    visit("first", first);
  }
};

struct Job {
  std::vector<Group> groups;         // By the standing and then the time of their first file.
  std::vector<std::string> skipped;  // For each damaged file, its path and what is wrong.
};

Job explain_job(const std::vector<std::string>& paths);

struct Single {
  model::Recording recording;
  Diagnosis diagnosis;
};
using Answer = std::variant<Single, Job>;

// A job if there are several files, or one log that holds several. Throws read::BadInput if none
// can be read.
Answer answer_to(const std::vector<std::string>& paths);

}  // namespace cudnnspy::explain
