#include "shim/track/host_values.hpp"

#include <algorithm>

#include "core/api/data_type.hpp"
#include "shim/process/safe_read.hpp"
#include "shim/track/history.hpp"
#include "shim/track/object_table.hpp"
#include "shim/track/thread_state.hpp"

namespace cudnnspy::track {
namespace {

using api::Word;

constexpr size_t kPackAt = 2;

template <class T>
std::span<const T> attribute(const Record* history, int32_t name, int32_t type) {
  const Record* setter = attribute_setter(history, name, type);
  return setter != nullptr ? setter->elements<T>(api::kElementsAt) : std::span<const T>();
}

template <class Visit>
void for_each_by_value_tensor(const Record* record, Visit& visit) {
  if (record == nullptr || !record->has_by_value_tensor) return;
  if (record->kind == api::CUDNN_BACKEND_TENSOR_DESCRIPTOR) return visit(*record);
  for (; record != nullptr; record = record->previous) {
    if (record->was_refused()) continue;
    for (uint32_t i = 0; i < record->link_count; ++i) {
      for_each_by_value_tensor(record->links()[i].history, visit);
    }
  }
}

// Searching an attention's graph takes ten microseconds, so the latest answers are kept.
const PlanScalars& scalars_of(const Ref& plan, ThreadState& thread) {
  PlanScalars& known = thread.scalars[api::to_word(plan.get()) / 16 % thread.scalars.size()];
  if (known.plan.get() == plan.get()) return known;
  known.plan = {};
  known.tensors.clear();
  auto add = [&](const Record& tensor) {
    const auto uid =
        attribute<int64_t>(&tensor, api::CUDNN_ATTR_TENSOR_UNIQUE_ID, api::CUDNN_TYPE_INT64);
    const api::DataType* type = api::find_data_type(tensor.data_type);
    if (uid.empty() || type == nullptr) return;
    const std::pair<int64_t, size_t> scalar(uid.front(), type->bytes());
    if (std::ranges::count(known.tensors, scalar) == 0) known.tensors.push_back(scalar);
  };
  for_each_by_value_tensor(plan.get(), add);
  known.plan = plan;
  return known;
}

}  // namespace

[[gnu::hot]] size_t host_values(const Invocation& call,
                                std::span<HostValue, kMostHostValues> values) {
  const Ref plan = Ref::adopt(find_history(call.words[kPlanAt]));
  if (!plan || !plan->has_by_value_tensor) return 0;
  const Ref pack = Ref::adopt(find_history(call.words[kPackAt]));
  const auto uids = attribute<int64_t>(pack.get(), api::CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS,
                                       api::CUDNN_TYPE_INT64);
  const auto pointers = attribute<Word>(pack.get(), api::CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS,
                                        api::CUDNN_TYPE_VOID_PTR);

  size_t count = 0;
  for (const auto& [uid, bytes] : scalars_of(plan, *existing_thread()).tensors) {
    const size_t place = std::find(uids.begin(), uids.end(), uid) - uids.begin();
    if (place >= std::min(uids.size(), pointers.size()) || count == values.size()) continue;
    // Even a successful call may not have read it, if its engine has no use for the value.
    values[count] = {pointers[place]};
    const auto* source = api::from_word<const void*>(pointers[place]);
    if (process::safe_read(values[count].bytes, source, bytes) == bytes) ++count;
  }
  return count;
}

}  // namespace cudnnspy::track
