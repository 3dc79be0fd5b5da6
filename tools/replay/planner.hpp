// Asks cuDNN about engines for a graph that an executor has built.
#pragma once

#include "core/model/engine_calls.hpp"
#include "tools/replay/executor.hpp"
#include "tools/replay/refusals.hpp"

namespace cudnnspy::replay {

class Planner {
 public:
  struct Config {
    model::Value name;
    model::EngineChoice choice;
    std::string text;  // As failure.attempts names candidates.
  };
  struct Built {
    model::Value name;
    Result result;
  };

  // The handle and the device's profile are names, or null.
  Planner(Executor& executor, model::Value graph, model::Value handle, model::Value profile)
      : executor_(executor),
        graph_(std::move(graph)),
        handle_(std::move(handle)),
        profile_(std::move(profile)) {}

  // What the heuristics offer, each once, best first.
  std::vector<Config> offers();
  [[nodiscard]] int64_t engine_count() const;
  // With the knobs left at their defaults.
  Built config(int64_t engine);
  Built plan(const model::Value& config);

  [[nodiscard]] bool uses_tensor_cores(int64_t engine);

  [[nodiscard]] const Refusals& refusals() const { return refusals_; }
  [[nodiscard]] api::Word address(const model::Value& name) const {
    return executor_.find_object(name).value_or(0);
  }

 private:
  std::string new_name();
  Result run_all(const std::vector<model::Call>& calls);
  model::Value::List heuristics(const char* mode);
  void note_refusals(const Result& result);

  Executor& executor_;
  model::Value graph_;
  model::Value handle_;
  model::Value profile_;
  int names_ = 0;
  Refusals refusals_;
};

}  // namespace cudnnspy::replay
