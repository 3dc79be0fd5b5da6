#include "tools/present/diagnosis.hpp"

#include <fmt/format.h>

#include "core/model/brief.hpp"
#include "core/model/text.hpp"
#include "tools/present/json.hpp"
#include "tools/present/sections.hpp"

namespace cudnnspy::present {
namespace {

using explain::Causes;
using model::printable;

// So that the answer fits a screen. --all has the rest.
constexpr size_t kMostGroups = 5;
constexpr size_t kMostSkipped = 3;
constexpr size_t kMostRanks = 8;
constexpr size_t kLongestRow = 300;

void add_first(Page& page, const auto& all, size_t most, const char* others, auto add) {
  if (page.style.all) most = all.size();
  for (size_t i = 0; i < std::min(all.size(), most); ++i) add(all[i]);
  if (all.size() > most)
    page.line(fmt::format("  and {:L} more {}; --all lists them", all.size() - most, others));
}

void add_row(Page& page, const char* label, const std::string& text) {
  const std::string plain = fmt::format("  {:7}", label);
  std::vector<std::string> lines = wrapped(plain, text, page.style.width());
  if (!lines.empty() && *label != '\0') lines[0].replace(0, plain.size(), page.style.bold(plain));
  page.lines(lines);
}

void add_cause_rows(Page& page, const char* label, const explain::Cause& cause,
                    size_t evidence_bytes) {
  const size_t start = page.text.size();
  add_row(page, label, cause_name(cause) + ". " + model::shortened(cause.evidence, evidence_bytes));
  page.text.replace(
      page.text.find(cause.id, start), cause.id.size(),
      cause.confidence == explain::kHigh ? page.style.red(cause.id) : page.style.yellow(cause.id));
  add_row(page, "Fix", cause.fix);
}

// The first causes in full, and the others by name.
Page with_causes(Page page, const Causes& causes, size_t in_full, size_t evidence_bytes) {
  std::vector<std::string> names;
  for (size_t i = 0; i < causes.size(); ++i) {
    // After a guess, it would only repeat the advice.
    if (i > 0 && causes[i].id == explain::id::kUnknown && !page.style.all) continue;
    if (i < in_full) add_cause_rows(page, i == 0 ? "Why" : "Or", causes[i], evidence_bytes);
    if (i >= in_full) names.push_back(causes[i].id);
  }
  if (!names.empty())
    add_row(page, "Or", fmt::format("{}; explain --all says why", fmt::join(names, ", ")));
  return page;
}

struct Extent {
  uint64_t files;
  uint64_t ranks;
  uint64_t hosts;

  [[nodiscard]] std::string text() const {
    return counted(files, "file") + (ranks > 0 ? " from " + counted(ranks, "rank") : "") +
           (hosts > 0 ? " on " + counted(hosts, "node") : "");
  }
};

Extent extent_of(std::span<const explain::Group> groups) {
  uint64_t files = 0;
  std::set<std::string> ranks;
  std::set<std::string> hosts;
  for (const explain::Group& group : groups) {
    files += group.files;
    ranks.insert(group.ranks.begin(), group.ranks.end());
    hosts.insert(group.hosts.begin(), group.hosts.end());
  }
  return {files, ranks.size(), hosts.size()};
}

void add_group(Page& page, const explain::Group& group) {
  page.line(page.style.cut("  " + group.diagnosis.failure));
  page.line(page.style.cut("    " + group_text(group)));
}

void add_failure(Page& page, const explain::Group& group, bool is_first) {
  const std::string who = origin_text(group.first);
  const std::string heading =
      !is_first ? group.diagnosis.failure
      : group.standing == explain::Standing::kHarmless
          ? "Nothing failed for good, or was stuck in a call. The first file"
          : "First to fail";
  page.heading(heading + (who.empty() ? "" : ": " + who));
  Page own{page.style};
  std::vector<Row> rows{{"Time ", group.first.time}, {"File", group.first.file}};
  if (group.first.gpu && group.first.gpu->uuid) rows.push_back({"GPU", *group.first.gpu->uuid});
  if (group.first.rank && !group.first.host)
    rows.push_back({"Host", "not recorded; CUDNNSPY_IDENTIFY=1 records it"});
  own.table(rows);
  add_diagnosis(own, group.diagnosis);
  page.text += own.text;
}

}  // namespace

void add_diagnosis(Page& page, const explain::Diagnosis& diagnosis) {
  constexpr size_t kShortestEvidence = 160;
  constexpr size_t kStep = 40;
  const size_t longest = page.style.all ? SIZE_MAX : kLongestRow;
  add_row(page, "What", model::shortened(diagnosis.operation, longest));
  constexpr size_t kMostPlaceRows = 6;
  std::vector<std::string> places = diagnosis.where.lines();
  const auto place_rows = [&] {
    Page trial{page.style};
    for (const std::string& line : places) add_row(trial, "", model::shortened(line, longest));
    return trial.rows();
  };
  // The last says where the error was noticed, and those before it are the least likely.
  const size_t listed = places.size();
  while (!page.style.all && places.size() > 2 && place_rows() > kMostPlaceRows)
    places.erase(places.end() - 2);
  if (places.size() < listed) places[places.size() - 2] += "; and others";
  for (const std::string& line : places)
    add_row(page, &line == places.data() ? "Where" : "", model::shortened(line, longest));
  const Causes& causes = diagnosis.causes;
  size_t in_full = causes.size();
  size_t evidence_bytes = page.style.all ? SIZE_MAX : kScreenRows * page.style.width();
  while (!page.style.all && evidence_bytes > kShortestEvidence &&
         with_causes(page, causes, in_full, evidence_bytes).rows() > kScreenRows) {
    in_full > 1 ? --in_full : evidence_bytes -= kStep;
  }
  page = with_causes(page, causes, in_full, evidence_bytes);
}

void add_cause(Page& page, const explain::Cause& cause) {
  add_cause_rows(page, "Why", cause, SIZE_MAX);
}

std::string heading_of(const explain::Single& single) {
  const auto& [recording, diagnosis] = single;
  return diagnosis.failure +
         (recording.process.rank ? " on rank " + printable(*recording.process.rank) : "") +
         (recording.failure.recovered ? ", and the program recovered" : "");
}

std::string answer_text(const explain::Answer& answer, Style style, bool diagnose_each) {
  Page page{style};
  if (const auto* single = std::get_if<explain::Single>(&answer)) {
    page.title(heading_of(*single));
    add_diagnosis(page, single->diagnosis);
    return page.text;
  }
  const auto& job = std::get<explain::Job>(answer);
  page.line(style.bold(job_summary(job)));
  add_first(page, job.groups, kMostGroups, "failures",
            [&](const explain::Group& group) { add_group(page, group); });
  if (!job.skipped.empty())
    page.line("\nSkipped " + counted(job.skipped.size(), "damaged file") + ":");
  add_first(page, job.skipped, kMostSkipped, "files",
            [&](const std::string& file) { page.line("  " + printable(file)); });
  const size_t most = style.all ? job.groups.size() : diagnose_each ? kMostGroups : 1;
  for (size_t i = 0; i < std::min(job.groups.size(), most); ++i)
    add_failure(page, job.groups[i], i == 0);
  return page.text;
}

model::Value answer_json(const explain::Answer& answer) {
  if (const auto* single = std::get_if<explain::Single>(&answer))
    return model::to_value(single->diagnosis);
  const auto& job = std::get<explain::Job>(answer);
  const Extent extent = extent_of(job.groups);
  const bool any = !job.groups.empty();
  return object({{"files", extent.files},
                 {"ranks", extent.ranks},
                 {"nodes", extent.hosts},
                 {"first", any ? model::to_value(job.groups.front().first) : model::Value()},
                 {"causes", any ? job.groups.front().diagnosis.causes : Causes()},
                 {"groups", job.groups},
                 {"skipped", job.skipped}});
}

std::string machine_text(const model::Environment& environment, const Causes& causes, Style style) {
  Page page{style};
  page.line(style.bold("Environment"));
  page.table(full_environment_rows(environment));
  add_section(page, library_section(environment));
  if (causes.empty()) page.line("\nNo fault was found in these versions and libraries.");
  for (const explain::Cause& cause : causes) {
    page.line();
    add_cause(page, cause);
  }
  return page.text;
}

std::string group_text(const explain::Group& group) {
  std::string text = group.diagnosis.causes.front().id + ": " + extent_of({&group, 1}).text();
  if (!group.ranks.empty()) {
    const auto shown = std::span(group.ranks).first(std::min(group.ranks.size(), kMostRanks));
    text += fmt::format(" (rank{} {}{})", shown.size() == 1 ? "" : "s", fmt::join(shown, ", "),
                        shown.size() < group.ranks.size() ? ", ..." : "");
  }
  return printable(text);
}

std::string job_summary(const explain::Job& job) {
  return extent_of(job.groups).text() + ": " + counted(job.groups.size(), "distinct failure");
}

std::string cause_name(const explain::Cause& cause) {
  if (cause.id == explain::id::kUnknown) return cause.id;
  return fmt::format("{} ({} confidence)", cause.id, model::name_of(cause.confidence));
}

std::string origin_text(const explain::Origin& origin) {
  std::string text = origin.rank ? "rank " + *origin.rank : "";
  if (origin.host) text += (text.empty() ? "a process on " : " on ") + *origin.host;
  if (origin.gpu && !text.empty())
    text += fmt::format(", GPU {} ({})", origin.gpu->index, origin.gpu->name);
  return printable(text);
}

}  // namespace cudnnspy::present
