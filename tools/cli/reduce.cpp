#include "tools/search/reduce.hpp"

#include <fmt/format.h>

#include "core/model/json.hpp"
#include "core/model/text.hpp"
#include "tools/cli/output_file.hpp"
#include "tools/cli/trials.hpp"
#include "tools/present/recording.hpp"
#include "tools/read/bad_input.hpp"
#include "tools/transform/sizes.hpp"

namespace cudnnspy::cli {
namespace {

constexpr int kNotReproduced = 1;

model::Value case_json(const model::Recording& recording, const model::Value& base = {}) {
  return object({{"elements", transform::most_elements(recording)},
                 {"problem", present::problem_in(recording)}},
                base);
}

model::Value reduction_json(const search::Reduction& reduction, const std::string& output) {
  model::Value::List passing;
  for (const search::Neighbour& each : reduction.passing)
    passing.push_back(case_json(each.recording, object({{"change", each.change}})));
  return object({{"file", output},
                 {"trials", reduction.trials},
                 {"steps", reduction.steps},
                 {"smallest", case_json(reduction.smallest)},
                 {"passing", passing},
                 {"confirmed", reduction.confirmed},
                 {"interrupted", reduction.interrupted}});
}

void add_case(Page& page, const char* heading, const model::Recording& recording) {
  const uint64_t elements = transform::most_elements(recording);
  const std::string size = " (" + present::counted(elements, "element") + " in its largest tensor)";
  page.line("\n" + page.style.bold(heading) + (elements > 0 ? size : ""));
  for (const std::string& line : problem_lines(*present::problem_in(recording)))
    page.line("  " + line);
}

std::string reduction_report(const search::Reduction& reduction, const std::string& output) {
  Page page{style_of(stdout)};
  page.paragraph(
      "", fmt::format("{}: {}", model::name_of(reduction.first.verdict), reduction.first.message));
  for (const std::string& step : reduction.steps) page.paragraph("  and with ", step);
  add_case(page, "Smallest case that fails", reduction.smallest);
  if (!reduction.passing.empty()) {
    add_case(page, "Nearest case that passes", reduction.passing.front().recording);
    page.line("\nIt passes with any one of these");
    for (const search::Neighbour& each : reduction.passing) page.paragraph("  ", each.change);
  } else if (!reduction.interrupted) {
    page.line("\nNo smaller or plainer case passes.");
  }
  page.line(fmt::format("\nWrote {} after {} trials.", model::printable(output), reduction.trials));
  if (reduction.interrupted) {
    page.notes({"interrupted, so a smaller case may fail too"});
  } else if (!reduction.confirmed) {
    page.notes(
        {"a last replay of it did not fail, so the failure may come and go; try replay --repeat"});
  }
  return page.text;
}

int reduce_command(Arguments& arguments) {
  std::string path;
  std::string output;
  replay::Options options;
  const ReplayOptions shared{options};
  arguments.parse({replay_file(path), output_option(output, "The replay file to write"),
                   shared.device, shared.verify, shared.no_verify, shared.cudnn, shared.timeout,
                   shared.trust});
  const model::Recording recording = one_problem(path, options);
  if (output == "-")
    throw read::BadInput("-o needs a file, since the report goes to standard output");
  check_output(output, path);
  const search::Reduction reduction = run_search(search::reduce, recording, options);
  const replay::Outcome& first = reduction.first;
  if (first.is(replay::Verdict::kCannotRun)) return arguments.give_up(first.message, kCannotRun);
  if (!first.shows_failure()) {
    return arguments.give_up(
        "the failure does not reproduce here, so there is nothing to reduce: " + first.message,
        kNotReproduced);
  }
  write_output(output, model::json_document(model::to_value(reduction.smallest)), path);
  arguments.json() ? print_json(reduction_json(reduction, output))
                   : print(reduction_report(reduction, output));
  return reduction.interrupted ? kInterrupted : 0;
}

const Registration kReduce({"reduce",
                            80,
                            reduce_command,
                            "Shrink to the smallest case that still fails",
                            {"cudnnspy reduce cudnnspy-1.json -o small.json"},
                            "Exit status: 0 written, 1 it does not reproduce, 2 bad input, "
                            "4 cannot run, 130 interrupted"});

}  // namespace
}  // namespace cudnnspy::cli
