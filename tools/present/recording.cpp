#include "tools/present/recording.hpp"

#include <fmt/format.h>

#include "core/model/text.hpp"
#include "tools/explain/explain.hpp"
#include "tools/present/json.hpp"

namespace cudnnspy::present {

std::optional<model::Problem> problem_in(const model::Recording& recording) {
  if (recording.calls.empty()) return {};
  return problem_of(recording.calls.back(), model::Objects(recording.calls));
}

model::Problem outline(model::Problem problem, const ops::Problem& decoded) {
  const auto& attention = decoded.attention;
  if (!attention || problem.operations.size() < 2) return problem;
  model::Operation whole{
      fmt::format("attention, as a graph of {} steps", problem.operations.size())};
  std::set<std::optional<int64_t>> seen;
  for (const auto& [name, tensor] : {std::pair{"query", attention->q},
                                     {"key", attention->k},
                                     {"value", attention->v},
                                     {"mask", attention->bias},
                                     {"output's gradient", attention->output_gradient}}) {
    if (!tensor || !seen.insert(tensor->uid).second) continue;
    whole.tensors.emplace_back(*tensor).name = name;
  }
  for (const model::Operation& operation : problem.operations) {
    for (const model::Tensor& tensor : operation.tensors) {
      if (tensor.is_virtual || tensor.by_value || !seen.insert(tensor.uid).second) continue;
      whole.tensors.emplace_back(tensor).name = operation.name + " " + tensor.name;
    }
  }
  return {{whole}, problem.engine};
}

std::string recording_text(const model::Recording& recording, Style style) {
  if (!recording.inventory.empty()) return inventory_text(recording, style);
  Page page{style};
  page.line(style.bold(model::failure_text(recording.failure)));
  page.table(failure_rows(recording, style.all));
  add_section(page, code_section(recording));
  if (const auto problem = problem_in(recording)) {
    page.heading("Problem");
    const ops::Problem decoded = ops::decode_last(recording);
    page.paragraph("  ", explain::describe(decoded));
    page.table(rows_of(problem_lines(style.all ? *problem : outline(*problem, decoded))));
  }
  add_section(page, suspect_section(recording, style.all));
  add_section(page, {"Notes", rows_of(recording.notes)});
  for (const Section& section : problem_details(recording, style.all)) add_section(page, section);
  add_section(page, {"Environment", full_environment_rows(recording.environment)});
  for (const Section& section : process_details(recording, style.all)) add_section(page, section);
  return page.text;
}

model::Value recording_json(const model::Recording& recording) {
  if (!recording.inventory.empty()) return inventory_json(recording);
  return object({{"problem", problem_in(recording)}}, model::to_value(recording));
}

}  // namespace cudnnspy::present
