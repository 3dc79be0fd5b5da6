// Lengths, offsets and indexes steer a kernel through memory, so made-up ones must fit the shapes.
#include <algorithm>

#include "core/api/data_type.hpp"
#include "tools/ops/operation.hpp"
#include "tools/plan/memory_plan.hpp"

namespace cudnnspy::plan {
namespace {

using model::Object;
using model::Tensor;
using model::Value;

constexpr int64_t kMostSequences = 1 << 20;

// The tensors are batch, head, step and width, but attention spelt out takes K transposed.
size_t step_axis(const Tensor& tensor) {
  return tensor.dims[3] > 1 && tensor.strides[3] > tensor.strides[2] ? 3 : 2;
}

class Steering {
 public:
  Steering(const model::Call& call, const model::Objects& objects, const ops::Problem& problem,
           const MemoryPlan& memory)
      : problem_(problem),
        objects_(objects),
        memory_(memory),
        pack_(*objects.find(call.arg("variantPack"))) {
    for (const Object* object : objects.reachable_from(call)) {
      for (const model::Call* setter : object->setters) {
        if (setter->sets_attribute(api::Enumerator::kSteers)) add(*object, *setter);
      }
    }
  }

  [[nodiscard]] std::map<std::string, Value> values() const {
    std::map<std::string, Value> by_buffer;
    for (const auto& [buffer, role] : roles_) {
      const int64_t length = length_for(role.steps);
      Value::List list;
      if (!role.counts_up) list.emplace_back(role.fixed.value_or(length));
      for (int64_t i = 0; role.counts_up && i < std::min(role.count, kMostSequences); ++i) {
        const auto offset =
            model::checked_product(model::checked_product(i, length), role.per_step);
        list.emplace_back(offset.value_or(0) / role.unit);
      }
      by_buffer[buffer] = std::move(list);
    }
    return by_buffer;
  }

 private:
  struct Role {
    int64_t steps = 0;  // Of its tensors' shape; 0 if that is not known.
    int64_t count = 0;
    bool counts_up = false;
    uint64_t per_step = 1;
    uint64_t unit = 1;
    std::optional<int64_t> fixed;
  };

  [[nodiscard]] std::optional<Tensor> tensor_named(const Value& name) const {
    auto tensor = model::tensor_of(objects_.find(name), objects_);
    return tensor && tensor->bytes && !tensor->strides.empty() ? tensor : std::nullopt;
  }

  void add(const Object& owner, const model::Call& setter) {
    const auto given = tensor_named(setter.args.back().first());
    if (!given) return;
    // The first page, token or expert always exists.
    Role role{.count = given->dims.front(), .fixed = 0};
    if (setter.attribute_name().text() == spec::CUDNN_ATTR_TENSOR_RAGGED_OFFSET_DESC)
      describe_offsets(owner, role);
    for (const ops::Operation& operation : problem_.operations) {
      for (const auto& [tensor, kind, steps] : operation->steering) {
        if (operation->source().descriptor != owner.name ||
            tensor->parameter != setter.attribute_name().text())
          continue;
        role = kind == ops::Steering::kBandWidth
                   ? Role{.fixed = 1}
                   : Role{steps, role.count, kind == ops::Steering::kRunningSums};
      }
    }
    // One buffer may serve several tensors, and must fit the smallest.
    Role& known = roles_.try_emplace(model::buffer_in_pack(pack_, *given), role).first->second;
    if (role.steps != 0 && (known.steps == 0 || role.steps < known.steps)) known.steps = role.steps;
    known.per_step = std::min(known.per_step, role.per_step);
  }

  void describe_offsets(const Object& ragged, Role& role) {
    const auto tensor = tensor_named(ragged.name);
    if (!tensor || tensor->dims.size() != 4) return;
    const size_t axis = step_axis(*tensor);
    const Value& unit = ragged.attribute("CUDNN_ATTR_TENSOR_RAGGED_OFFSET_MULTIPLIER").first();
    role.counts_up = true;
    role.steps = tensor->dims[axis];
    role.per_step = std::max<int64_t>(tensor->strides[axis], 1);
    role.unit = std::max<uint64_t>(unit.unsigned_integer().value_or(1), 1);

    // Its buffer holds only the steps that were in use, which may be far fewer than the shape's.
    const PlannedBuffer* buffer = memory_.find(model::buffer_in_pack(pack_, *tensor));
    const api::DataType* type = api::find_data_type(tensor->data_type);
    if (buffer == nullptr || type == nullptr) return;
    const uint64_t room = buffer->size / type->bytes() / role.per_step / tensor->dims.front();
    int64_t& longest = longest_.try_emplace(role.steps, role.steps).first->second;
    longest = static_cast<int64_t>(std::min<uint64_t>(longest, room));
  }

  // Tensors with as many steps are taken to share their lengths.
  [[nodiscard]] int64_t length_for(int64_t steps) const {
    if (const auto found = longest_.find(steps); found != longest_.end()) return found->second;
    if (steps != 0) return steps;
    return std::ranges::any_of(longest_, [](const auto& each) { return each.second == 0; }) ? 0 : 1;
  }

  const ops::Problem& problem_;
  const model::Objects& objects_;
  const MemoryPlan& memory_;
  const Object& pack_;
  std::map<std::string, Role> roles_;
  std::map<int64_t, int64_t> longest_;  // By steps, where a ragged tensor has so many.
};

}  // namespace

std::vector<PlannedBuffer> MemoryPlan::steering_for(const model::Call& call) const {
  std::vector<PlannedBuffer> steering;
  for (const model::BufferUse& use : model::buffer_uses(call, objects_)) {
    const PlannedBuffer* buffer = find(use.buffer);
    if (buffer == nullptr || use.use != api::Use::kLengths ||
        !buffer->recorded->contents.list().empty())
      continue;
    steering.push_back(*buffer);
    steering.back().use = use;
    steering.back().size = std::min(buffer->size, use.size.value_or(buffer->size));
  }
  if (steering.empty()) return {};
  const ops::Problem problem = ops::decode(recording_, objects_, call);
  std::map<std::string, Value> values;
  if (objects_.find(call.arg("variantPack")) != nullptr)
    values = Steering(call, objects_, problem, *this).values();
  // An RNN's lengths on the device must repeat those in its descriptor.
  const auto* rnn = problem.first<ops::Rnn>();
  const Value lengths =
      rnn != nullptr && !rnn->lengths.list().empty() ? rnn->lengths : Value(Value::List{1});
  for (PlannedBuffer& buffer : steering)
    buffer.contents = values.try_emplace(buffer.use.buffer, lengths).first->second;
  return steering;
}

}  // namespace cudnnspy::plan
