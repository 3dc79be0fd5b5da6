#include "tools/explain/job.hpp"

#include <fmt/format.h>

#include <atomic>
#include <functional>
#include <thread>

#include "core/model/text.hpp"
#include "tools/import/open.hpp"
#include "tools/read/bad_input.hpp"

namespace cudnnspy::explain {
namespace {

constexpr size_t kMostThreads = 8;

// A group of one file. Only this is kept, so that memory does not grow with the files' sizes.
struct Reading {
  Group group;
  std::string error;
  std::string process;
  bool is_candidate = false;     // An engine or algorithm failed, which no later call depends on.
  bool is_bad_argument = false;  // Which an earlier failure that went unchecked can cause.
  bool is_new_work = false;      // Unlike cleaning up after a failure.
  bool ends_context = false;
  bool is_end_of_job = false;
};

Standing standing_of(const model::Recording& recording) {
  const model::Failure& failure = recording.failure;
  if (failure.kind != model::FailureKind::kRequested) {
    return failure.recovered ? Standing::kHarmless : Standing::kFailed;
  }
  if (!failure.signal || recording.calls.empty()) return Standing::kHarmless;
  const api::Function& function = *recording.calls.back().function;
  if (function.has(api::Function::kComputes)) return Standing::kStuckInCudnn;
  const bool waits = contains_any(function.name, {"Synchronize", "Memcpy"});
  return waits ? Standing::kWaitingForGpu : Standing::kStuckInCall;
}

Reading reading_of(const std::string& name, const std::string& path,
                   const model::Recording& recording) {
  const model::Failure& failure = recording.failure;
  const model::Process& process = recording.process;
  const model::Device* gpu = recording.environment.device();
  const api::Function* function =
      recording.calls.empty() ? nullptr : recording.calls.back().function;
  Diagnosis diagnosis = diagnose(recording, path);
  if (failure.recovered) diagnosis.failure += " (recovered)";
  return {.group = {.harmless = failure.recovered || failure.kind == model::FailureKind::kRequested,
                    .first = {name, failure.time, process.rank, process.host, process.job,
                              gpu != nullptr ? std::optional(*gpu) : std::nullopt},
                    .diagnosis = std::move(diagnosis),
                    .standing = standing_of(recording),
                    .latest = failure.time},
          .process = fmt::format("{} {} {}", process.id, process.rank.value_or(""),
                                 process.host.value_or("")),
          .is_candidate = !failure.attempts.empty(),
          .is_bad_argument =
              api::status_category(failure.status.value_or("")) == "CUDNN_STATUS_BAD_PARAM",
          .is_new_work = failure.context_error ||
                         (function != nullptr &&
                          function->has(api::Function::kComputes | api::Function::kAllocates |
                                        api::Function::kLaunches)),
          .ends_context = failure.context_error.has_value(),
          .is_end_of_job = failure.kind == model::FailureKind::kRequested && failure.signal &&
                           !failure.signal->starts_with("SIGUSR")};
}

std::vector<Reading> read_all(size_t files, const std::function<Reading(size_t)>& read_one) {
  std::vector<Reading> readings(files);
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t i = next++; i < files; i = next++) {
      try {
        readings[i] = read_one(i);
      } catch (const std::exception& error) {
        readings[i].error = error.what();
      }
    }
  };
  const size_t count = std::min({size_t{std::thread::hardware_concurrency()}, kMostThreads, files});
  std::vector<std::thread> threads;
  try {
    while (threads.size() + 1 < count) threads.emplace_back(work);
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
    // Under a limit on processes, fewer threads do the same work.
  }
  work();
  for (std::thread& thread : threads) thread.join();
  return readings;
}

// The latest times at which a process did each of these.
struct Later {
  std::string failed_at_work;
  std::string failed_at_sound_work;
  std::string was_ended;
};

// What one file means can depend on the others.
void weigh_together(std::vector<Reading>& readings) {
  std::map<std::string, Later> processes;
  model::MaybeText end_of_job;
  for (const Reading& reading : readings) {
    const std::string& time = reading.group.first.time;
    const auto note_if = [&](bool applies, std::string& latest) {
      if (applies) latest = std::max(latest, time);
    };
    Later& later = processes[reading.process];
    const bool is_work = reading.is_new_work && reading.group.standing == Standing::kFailed;
    note_if(is_work, later.failed_at_work);
    note_if(is_work && !reading.is_bad_argument, later.failed_at_sound_work);
    note_if(reading.is_end_of_job, later.was_ended);
    if (reading.is_end_of_job && (!end_of_job || time < end_of_job)) end_of_job = time;
  }
  for (Reading& reading : readings) {
    const std::string& time = reading.group.first.time;
    const Later& later = processes[reading.process];
    Standing& standing = reading.group.standing;
    if (standing != Standing::kFailed) continue;
    const bool went_on = time < later.was_ended ||
                         (reading.is_candidate && time < later.failed_at_work) ||
                         (reading.is_bad_argument && time < later.failed_at_sound_work);
    if (went_on && !reading.ends_context) standing = Standing::kHandled;
    if (end_of_job && time > end_of_job) standing = Standing::kAfterHang;
  }
}

// Times are in UTC and of fixed width, so their text sorts. A file without one comes last. So
// does one without a rank: among ranks it is the launcher's, which went on to start them.
bool is_earlier(const Group& a, const Group& b) {
  const auto key = [](const Group& group) {
    return std::tuple(group.standing == Standing::kHarmless, !group.first.rank, group.standing,
                      group.first.time.empty(), std::string_view(group.first.time),
                      std::string_view(group.first.file));
  };
  return key(a) < key(b);
}

// Shorter first, which puts numbers in order.
void sort_distinct(std::vector<std::string>& texts) {
  std::ranges::sort(texts, [](const std::string& a, const std::string& b) {
    return a.size() != b.size() ? a.size() < b.size() : a < b;
  });
  texts.erase(std::unique(texts.begin(), texts.end()), texts.end());
}

Job grouped(std::vector<Reading> readings) {
  weigh_together(readings);
  Job job;
  std::map<std::string, size_t> places;
  for (Reading& reading : readings) {
    if (!reading.error.empty()) {
      job.skipped.push_back(std::move(reading.error));
      continue;
    }
    const Group& one = reading.group;
    const auto [place, is_new] = places.try_emplace(
        one.diagnosis.causes.front().id + one.diagnosis.failure, job.groups.size());
    Group& group = is_new ? job.groups.emplace_back(one) : job.groups[place->second];
    ++group.files;
    if (one.first.rank) group.ranks.push_back(*one.first.rank);
    if (one.first.host) group.hosts.push_back(*one.first.host);
    group.latest = std::max(group.latest, one.latest);
    if (is_earlier(one, group)) {
      std::tie(group.first, group.diagnosis, group.standing) =
          std::tie(one.first, one.diagnosis, one.standing);
    }
  }
  for (Group& group : job.groups) {
    sort_distinct(group.ranks);
    sort_distinct(group.hosts);
  }
  std::ranges::sort(job.groups, is_earlier);
  return job;
}

// Those that were printed into one log.
Job explain_printed(const std::vector<read::PrintedFile>& files, const std::string& log) {
  return grouped(read_all(files.size(), [&](size_t i) {
    try {
      return reading_of(files[i].name, log, read::parse_printed(files[i]));
    } catch (const read::BadInput& error) {
      throw read::BadInput(model::printable(files[i].name) + ": " + error.what());
    }
  }));
}

}  // namespace

Job explain_job(const std::vector<std::string>& paths) {
  return grouped(read_all(paths.size(), [&](size_t i) {
    return reading_of(paths[i], paths[i], importer::load(paths[i]));
  }));
}

Answer answer_to(const std::vector<std::string>& paths) {
  const auto readable = [](Job job, const std::string& context) {
    if (job.groups.empty()) throw read::BadInput(context + job.skipped.front());
    return job;
  };
  if (paths.size() > 1) return readable(explain_job(paths), "");
  const std::string& path = paths.front();
  read::Found found = importer::open_file(path);
  if (const auto* printed = std::get_if<std::vector<read::PrintedFile>>(&found))
    return readable(explain_printed(*printed, path), path + ": ");
  Single single{std::get<model::Recording>(std::move(found))};
  single.diagnosis = diagnose(single.recording, path);
  return single;
}

}  // namespace cudnnspy::explain
