#include "tools/compare/diff.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tools/cli/command.hpp"
#include "tools/cli/terminal.hpp"
#include "tools/doctor/doctor.hpp"
#include "tools/import/open.hpp"

namespace cudnnspy::cli {
namespace {

using compare::Difference;

// Two models can differ in hundreds of problems, which would bury the other topics.
constexpr size_t kMostRowsOfTopic = 12;

void add_differences(Page& page, const char* title, const compare::Differences& all, bool matters) {
  std::vector<Row> rows{{"", "A", "B"}};
  std::map<compare::Topic, size_t> counts;
  for (const Difference& one : all) {
    if (one.matters != matters || ++counts[one.topic] > kMostRowsOfTopic) continue;
    rows.push_back({one.name, one.first.value_or("not recorded"),
                    one.second.value_or("not recorded"),
                    one.explains ? "can explain " + *one.explains : ""});
  }
  if (counts.empty()) return;
  page.heading(title);
  page.table(rows);
  for (const auto& [topic, count] : counts) {
    if (count <= kMostRowsOfTopic) continue;
    page.line(fmt::format("  and {:L} more under \"{}\" in --json", count - kMostRowsOfTopic,
                          model::name_of(topic)));
  }
}

int diff_command(Arguments& arguments) {
  std::string first;
  std::string second;
  arguments.parse(
      {{"A", &first, "A replay file, an inventory or an error text", {.required = true}},
       {"B", &second, "Another; without it, this machine"}});
  const model::Recording recording = importer::load(first);
  const compare::Differences all =
      second.empty() ? compare::differences(recording, doctor::survey().environment)
                     : compare::differences(recording, importer::load(second));
  const bool differ = std::ranges::any_of(all, &Difference::matters);
  if (arguments.json()) {
    print_json(object({{"differ", differ}, {"differences", all}}));
    return differ ? 1 : 0;
  }
  Page page{style_of(stdout)};
  page.table({{"A", first}, {"B", second.empty() ? "this machine" : second}});
  if (!differ) page.heading("Nothing that matters differs.");
  add_differences(page, "What differs, likeliest cause first", all, true);
  add_differences(page, "Unlikely to matter, or known on one side only", all, false);
  print(page.text);
  return differ ? 1 : 0;
}

const Registration kDiff({"diff",
                          45,
                          diff_command,
                          "List what differs between two files, or a file and this machine",
                          {"cudnnspy diff bad.json good.json", "cudnnspy diff cudnnspy-1.json"},
                          "Exit status: 0 nothing that matters differs, 1 something does, 2 bad "
                          "input"});

}  // namespace
}  // namespace cudnnspy::cli
