// Whatever comes from the file goes inside a code span or a fenced block. Escaping with backslashes
// would not do: GitHub still makes links of addresses, @names and #numbers.

#include <fmt/format.h>

#include "core/model/brief.hpp"
#include "core/model/text.hpp"
#include "tools/present/diagnosis.hpp"
#include "tools/present/recording.hpp"

namespace cudnnspy::present {
namespace {

constexpr size_t kWidth = 90;
constexpr size_t kLongestLine = 300;

// Longer than any run of backticks in the text.
std::string backticks_around(std::string_view text, size_t least) {
  size_t run = 0;
  for (const char c : text) {
    run = c == '`' ? run + 1 : 0;
    least = std::max(least, run + 1);
  }
  std::string ticks(least, '`');
  return ticks;
}

std::string code(std::string_view raw) {
  // Renderers give up on very long runs of backticks.
  constexpr size_t kLongestRun = 16;
  std::string text = model::printable(raw);
  if (text.find_first_not_of(' ') == std::string::npos) return "";
  if (backticks_around(text, 1).size() > kLongestRun)
    std::replace(text.begin(), text.end(), '`', '\'');
  const std::string ticks = backticks_around(text, 1);
  return fmt::format("{0}{1}{2}{1}{0}", ticks, ticks.size() > 1 ? " " : "", text);
}

// A bar ends a cell even inside a code span, and renderers differ on one that follows a backslash.
std::string cell(std::string_view raw) {
  std::string text;
  for (const char c : code(raw)) {
    text += c != '|' ? std::string(1, c) : text.ends_with('\\') ? "\\x7c" : "\\|";
  }
  return text;
}

std::string fenced(const std::vector<std::string>& lines, const char* language = "text") {
  std::string text;
  for (const std::string& line : lines) {
    text += model::shortened(line, kLongestLine) + "\n";
  }
  return fmt::format("{0}{1}\n{2}{0}\n\n", backticks_around(text, 3), language, text);
}

// The labels are this program's own.
std::string fact_table(const std::vector<Row>& rows) {
  if (rows.empty()) return "";
  std::string text = "| | |\n|---|---|\n";
  for (const Row& row : rows) text += fmt::format("| {} | {} |\n", row.front(), cell(row.back()));
  return text + "\n";
}

std::string problem_table(const model::Problem& problem) {
  std::string tensors;
  std::string settings;
  for (size_t i = 0; i < problem.operations.size(); ++i) {
    const model::Operation& operation = problem.operations[i];
    const std::string number = problem.operations.size() > 1 ? fmt::format("{}. ", i + 1) : "";
    std::string name = number + cell(operation.name);
    if (!operation.settings.empty() || operation.tensors.empty()) {
      settings +=
          fmt::format("| {} | {} |\n", name, cell(model::settings_text(operation.settings)));
    }
    for (const model::Tensor& tensor : operation.tensors) {
      const std::string uid = tensor.uid ? fmt::format(" uid {}", *tensor.uid) : "";
      tensors += fmt::format(
          "| {} | {}{}{} | {} | {} | {} |\n", std::exchange(name, ""), cell(tensor.name), uid,
          tensor.is_virtual ? ", virtual" : "", cell(explain::type_text(tensor.data_type)),
          cell(explain::dims_text(tensor.dims)),
          cell(tensor.strides.empty() ? tensor.layout : explain::dims_text(tensor.strides)));
    }
  }
  std::string text;
  if (!tensors.empty()) {
    text +=
        "| Operation | Tensor | Type | Dimensions | Strides or layout |\n|---|---|---|---|---|\n" +
        tensors + "\n";
  }
  if (!settings.empty()) text += "| Operation | Settings |\n|---|---|\n" + settings + "\n";
  return problem.engine ? text + "On " + code(model::engine_text(*problem.engine)) + ".\n\n" : text;
}

std::string diagnosis_block(const explain::Diagnosis& diagnosis) {
  Page page{{.columns = kWidth, .all = true}};
  add_diagnosis(page, diagnosis);
  return fmt::format("{0}text\n{1}{0}\n\n", backticks_around(page.text, 3), page.text);
}

std::string folded(const std::vector<Section>& sections) {
  std::string text;
  for (const Section& section : sections) {
    if (section.rows.empty()) continue;
    text += fmt::format("<details><summary>{}</summary>\n\n{}</details>\n\n", section.title,
                        fenced(table_lines(section.rows)));
  }
  return text;
}

}  // namespace

std::string markdown(const model::Recording& recording, const std::string& file_name) {
  std::string text =
      "## Summary\n\nWhat happened: " + code(model::failure_text(recording.failure)) + "\n\n";
  text += fact_table(failure_rows(recording, false));
  text += "## Environment\n\n" + fact_table(full_environment_rows(recording.environment));
  if (const auto problem = problem_in(recording))
    text += "## Problem\n\n" + problem_table(*problem) + folded(problem_details(recording, false));
  text += folded({suspect_section(recording, false)});
  if (!recording.inventory.empty()) {
    text += "## Problems\n\n" + fenced(table_lines(inventory_rows(recording))) +
            folded({{"Notes", rows_of(inventory_notes(recording))}});
  }
  text += "## Diagnosis\n\n" + diagnosis_block(explain::diagnose(recording, file_name));
  text += "## How to replay\n\nWith the attached replay file:\n\n";
  text += fenced({"cudnnspy replay " + explain::path_argument(file_name)}, "sh");
  text += folded(process_details(recording, false));
  text.pop_back();
  return text;
}

}  // namespace cudnnspy::present
