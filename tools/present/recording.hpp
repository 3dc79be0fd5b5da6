// A replay file as `show` gives it.
#pragma once

#include "tools/ops/operation.hpp"
#include "tools/present/sections.hpp"

namespace cudnnspy::present {

std::string recording_text(const model::Recording& recording, Style style);
model::Value recording_json(const model::Recording& recording);
// The text of an issue.
std::string markdown(const model::Recording& recording, const std::string& file_name);

// Of an inventory: a heading and a row for each problem, and what that table leaves out.
std::vector<Row> inventory_rows(const model::Recording& recording);
std::vector<std::string> inventory_notes(const model::Recording& recording);
std::string inventory_text(const model::Recording& recording, Style style);
model::Value inventory_json(model::Recording recording);

// That of the last call, if there is one.
std::optional<model::Problem> problem_in(const model::Recording& recording);
// Attention is a graph of dozens of steps. This makes it one, of what goes in and comes out.
model::Problem outline(model::Problem problem, const ops::Problem& decoded);

}  // namespace cudnnspy::present
