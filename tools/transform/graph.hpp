// Passes over a recording on the backend API.
#pragma once

#include "core/model/descriptor_calls.hpp"
#include "core/model/engine_calls.hpp"
#include "tools/transform/edit.hpp"

namespace cudnnspy::transform {

// The operation graph that a call builds on, or else nothing.
std::optional<std::string> graph_of(const Recording& recording, size_t call);
// The engine that the last call builds on, or else nothing.
std::optional<model::Engine> engine_in(const Recording& recording);

// Gives a new plan its config and any handle, and finalizes it. Gives its name.
Value finish_plan(model::DescriptorCalls plan, const Value& handle, const Value& config);

// Only the calls that build that graph. The last finalizes it.
Recording graph_alone(const Recording& recording, const std::string& graph);

// With every plan for that graph built on another engine.
Recording with_engine(Recording recording, const std::string& graph,
                      const model::EngineChoice& choice);

// For a recording that stops short of running its graph: the graph, a plan whose engine is yet to
// be chosen, and, if it has a handle and `execute` is set, the calls that run it.
Recording with_plan(const Recording& recording, const std::string& graph, bool execute);

// The graph that means the same as a legacy convolution with a whole window and an output. Its last
// call finalizes it.
Recording convolution_as_graph(const Recording& recording, const ops::Convolution& convolution);

// The recording without each operation that can be taken off the start or the end of its graph.
std::vector<std::pair<std::string, Recording>> without_one_operation(const Recording& recording);

}  // namespace cudnnspy::transform
