// A graph of the backend API as an error text describes it, and the calls that build and try it.
#pragma once

#include "core/model/engine_calls.hpp"
#include "tools/import/convolution.hpp"
#include "tools/import/format.hpp"

namespace cudnnspy::importer {

class Graph {
 public:
  explicit Graph(Draft& draft) : draft_(draft) {}

  model::Value add_tensor(const ShownTensor& tensor);
  model::DescriptorCalls describe(const char* kind, const char* noun);
  void add_operation(model::DescriptorCalls& operation) {
    operations_.push_back(operation.finalize());
  }
  void add_convolution(ops::Convolution::Pass pass, const std::array<model::Value, 3>& xwy,
                       const ops::Convolution::Settings& settings);

  // With a status, it goes on to run the graph on that engine. Without one, it asks the heuristics
  // if the text says that they found nothing. Throws Lacks.
  model::Recording conclude(const Context& context, const std::string& status,
                            const std::optional<model::EngineChoice>& engine = {});

 private:
  model::Recording conclude_with_heuristics(const Context& context, const model::Value& graph);

  Draft& draft_;
  int64_t last_uid_ = 0;
  model::Value::List operations_;
};

}  // namespace cudnnspy::importer
