// The statements that give an exported program its buffers.
#pragma once

#include "tools/plan/memory_plan.hpp"

namespace cudnnspy::exporter {

// As cudnnGetVersion gives it.
std::optional<int64_t> cudnn_version_number(const model::Environment& environment);

// Each function appends the statements that it needs to the code.
class CppBuffers {
 public:
  CppBuffers(const model::Recording& recording, const model::Objects& objects, std::string& code,
             std::vector<std::string>& notes)
      : recording_(recording), code_(code), plan_(recording, objects, notes) {}

  // Its variable. It is allocated and filled at its first use, as the workspace of a plan if the
  // plan's variable is given.
  std::string variable(const std::string& buffer, const std::string& plan = "");
  // Nothing can be allocated or copied during a stream capture.
  void allocate_all();

  void refill_for(const model::Call& call);
  // Puts the recorded inputs in place. Gives the definitions of their bytes.
  std::string restore_data();
  void check_outputs(const std::vector<model::BufferUse>& uses);

 private:
  struct Place {
    const char* side = nullptr;  // Null where there is no memory.
    std::string variable;
  };

  void allocate(const plan::Allocation& allocation, const std::string& plan);
  std::string own_workspace(const plan::PlannedBuffer& buffer, const std::string& plan);
  std::string variable_name(const model::Buffer& buffer);
  void fill(const plan::PlannedBuffer& buffer);

  const model::Recording& recording_;
  std::string& code_;
  plan::MemoryPlan plan_;
  std::map<std::string, Place> places_;
  size_t allocations_ = 0;
  bool allocated_all_ = false;
};

}  // namespace cudnnspy::exporter
