// What `show` gives for an inventory.

#include <fmt/format.h>

#include "tools/compare/summary.hpp"
#include "tools/present/json.hpp"
#include "tools/present/recording.hpp"
#include "tools/read/inventory.hpp"

namespace cudnnspy::present {
namespace {

uint64_t total_of(const model::Recording& recording, uint64_t model::InventoryEntry::*field) {
  uint64_t total = 0;
  for (const model::InventoryEntry& entry : recording.inventory) total += entry.*field;
  return total;
}

}  // namespace

std::vector<Row> inventory_rows(const model::Recording& recording) {
  std::vector<Row> rows{{"", "Count", "Operation", "Type", "Shapes", "Engine", "Layer"}};
  for (const model::InventoryEntry& entry : recording.inventory) {
    const compare::Summary summary = compare::summary_of(read::calls_of(entry));
    const size_t others = entry.other_layers.size();
    rows.push_back({std::to_string(rows.size()), fmt::format("{:L}", entry.count),
                    summary.operation, summary.data_type, summary.shapes,
                    summary.engine.value_or("-"),
                    summary.layer.value_or("-") + (others > 0 ? fmt::format(" +{}", others) : "")});
  }
  return rows;
}

std::vector<std::string> inventory_notes(const model::Recording& recording) {
  std::vector<std::string> notes = recording.notes;
  if (const uint64_t trials = total_of(recording, &model::InventoryEntry::trials); trials > 0) {
    notes.push_back(fmt::format(
        "{:L} of the launches only tried another engine, and those engines were not kept", trials));
  }
  if (recording.left_out > 0) {
    notes.push_back(
        fmt::format("the inventory was full, so {:L} launches of further problems are "
                    "left out",
                    recording.left_out));
  }
  return notes;
}

std::string inventory_text(const model::Recording& recording, Style style) {
  Page page{style};
  const uint64_t launches = total_of(recording, &model::InventoryEntry::count);
  page.line(style.bold(fmt::format("An inventory of {} in {:L} launch{}\n",
                                   counted(recording.inventory.size(), "problem"), launches,
                                   launches == 1 ? "" : "es")));
  page.table(inventory_rows(recording));
  page.notes(inventory_notes(recording));
  add_section(page, {"Environment", full_environment_rows(recording.environment)});
  page.line("\nFor one problem, give any command its number after the file's name, as in FILE:1.");
  return page.text;
}

model::Value inventory_json(model::Recording recording) {
  model::Value::List entries;
  for (const model::InventoryEntry& entry : std::exchange(recording.inventory, {})) {
    const model::Recording problem = read::calls_of(entry);
    const model::Value summary = model::to_value(compare::summary_of(problem));
    model::Value::Members members = *summary.get<model::Value::Members>();
    const model::Value rest = object({{"problem", problem_in(problem)}}, model::to_value(entry));
    for (const model::Value::Member& member : *rest.get<model::Value::Members>())
      members.push_back(member);
    entries.emplace_back(std::move(members));
  }
  return object({{"problem", model::Value()}, {"inventory", entries}}, model::to_value(recording));
}

}  // namespace cudnnspy::present
