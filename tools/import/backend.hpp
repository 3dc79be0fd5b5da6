// The backend API in cuDNN's log. A record shows its descriptor's contents but not its address, and
// a child's address but not its contents, so descriptors are known by their contents.
#pragma once

#include <deque>

#include "tools/import/draft.hpp"
#include "tools/import/recent_map.hpp"

namespace cudnnspy::importer {

namespace kinds {
inline constexpr std::string_view kGraph = spec::CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR;
inline constexpr std::string_view kHeuristics = spec::CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR;
inline constexpr std::string_view kEngine = spec::CUDNN_BACKEND_ENGINE_DESCRIPTOR;
inline constexpr std::string_view kConfig = spec::CUDNN_BACKEND_ENGINECFG_DESCRIPTOR;
inline constexpr std::string_view kPlan = spec::CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR;
inline constexpr std::string_view kPack = spec::CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR;
inline constexpr std::string_view kDevice = spec::CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR;
}  // namespace kinds

inline constexpr const char* kHandleType = spec::CUDNN_TYPE_HANDLE;
inline constexpr const char* kPointerType = spec::CUDNN_TYPE_VOID_PTR;
inline constexpr const char* kResults = spec::CUDNN_ATTR_ENGINEHEUR_RESULTS;

// The descriptors that lead from a graph to its plan.
struct PlanningStep {
  std::string_view kind;
  api::Stage stage = api::Stage::kNone;
  const char* toward_graph = nullptr;  // The attribute that holds the step before it.
};
// An empty one for any other kind.
PlanningStep planning_step(std::string_view kind);

struct Descriptor;
using SharedDescriptor = std::shared_ptr<const Descriptor>;

struct Setting {
  model::Value attribute;
  model::Value type;
  // A handle is true or null. A pointer is its address, null, or true if that is not known.
  model::Value::List values;
  std::vector<SharedDescriptor> children;
  bool is_guess = false;    // The log does not show which descriptors the children are.
  bool is_unknown = false;  // Nor does it show anything to put in their place, or in the values'.

  [[nodiscard]] bool has(api::Enumerator::Trait trait) const;
};

struct Descriptor {
  std::string kind;
  std::vector<Setting> settings;
  bool is_finalized = true;
  std::string refusal;  // The status, if it failed to finalize.
  bool is_from_summary = false;
  bool has_twin = false;              // An earlier one has the same summary, but other settings.
  std::vector<std::string> left_out;  // Members of the summary that match no attribute.
  size_t height = 0;                  // Of the tree below it.

  [[nodiscard]] const Setting* find(const model::Value& attribute) const;
  void add(Setting setting);
};

// What a call acts on.
struct Operands {
  // The plan, for a call that runs one. Null if the record does not show it.
  std::shared_ptr<Descriptor> subject;
  SharedDescriptor pack;
  std::optional<Setting> setting;  // What cudnnBackendSetAttribute sets.

  [[nodiscard]] std::string kind() const { return subject ? subject->kind : ""; }
};

// The descriptor of one kind that one thread is building.
struct Bench {
  std::vector<Setting> settings;
  size_t cost = 0;
  size_t created = 0;     // Those seen created, and not yet finalized.
  bool is_mixed = false;  // The settings may be those of several descriptors.
  // The last setting names children, which are what the next summary has and this one had not.
  std::string awaited_kind;
  size_t awaited = 0;
  std::vector<uint64_t> shown_before;
  std::deque<SharedDescriptor> finalized;  // Newest last.
};

// Of one process.
struct BackendState {
  RecentMap<std::pair<int64_t, std::string>, Bench> benches{512};  // By thread and kind.
  RecentMap<uint64_t, SharedDescriptor> finalized{32 << 20};       // By hash, and in bytes of log.
};

bool is_backend(const api::Function& function);

Operands observe(BackendState& state, const api::Function& function, const Record& record);
// For a cudnnBackendSetAttribute that has failed.
void undo_setting(BackendState& state, const Record& record, const Operands& operands);

// The log prints a summary wherever a descriptor is passed, which omits some attributes.
Descriptor from_summary(BackendState& state, const Field& summary, api::VersionId version);
// The descriptor that was finalized with this summary, or else one that is made from it.
SharedDescriptor resolve(BackendState& state, const Field& summary, api::VersionId version);

// Appends the calls that build its descriptors, and then the call. Throws Lacks.
void append_backend_call(Draft& draft, const api::Function& function, const Record& record,
                         const Operands& operands);

}  // namespace cudnnspy::importer
