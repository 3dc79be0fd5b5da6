#include "tools/plan/memory_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "core/model/elements.hpp"
#include "core/model/text.hpp"
#include "tools/ops/rnn.hpp"
#include "tools/plan/cannot_run.hpp"
#include "tools/read/unpack.hpp"

namespace cudnnspy::plan {
namespace {

using api::Use;
using model::MemoryKind;

constexpr uint64_t kSizeIfUnknown = 64 << 20;
// An allocation can be a framework's whole pool.
constexpr uint64_t kMostIfUnknown = 1 << 30;
// Of made-up values. A prime, so that the repeat lines up with no dimension.
constexpr uint64_t kPeriod = 262139;

model::Value made_up(const api::DataType& type, Use use, bool is_signed, std::minstd_rand& random) {
  switch (type.kind) {
    // Any other integer could be an index out of bounds.
    case api::DataType::kSigned:
    case api::DataType::kUnsigned: return use == Use::kIndices || type.bits == 8 ? 1 : 0;
    // A small positive number in each of the 8-bit and 4-bit formats.
    case api::DataType::kPacked:
      return type.is_complex() ? model::Value(model::Value::List{0.25, 0.125}) : 0x22;
    default: break;
  }
  // Exact in every type, and as a rule positive, since the tensor may be a variance.
  const auto number = random();
  return static_cast<double>(1 + number % 64) / (is_signed && number / 64 % 2 == 1 ? -128 : 128);
}

// Sizes are worked out again, so that they follow descriptors that were edited.
void add_use(PlannedBuffer& buffer, const model::BufferUse& use, std::vector<std::string>& notes) {
  buffer.is_shared = buffer.is_used;
  if (!buffer.is_used && (use.use == Use::kConsumes || use.use == Use::kUpdates))
    notes.push_back(fmt::format("no recorded call produces {}, so it holds zeros", use.label));
  if (buffer.use.use != Use::kProduces) buffer.use = use;
  buffer.is_used = true;
  buffer.needed = std::max(buffer.needed, use.size.value_or(0));
  buffer.size = std::max(buffer.size, buffer.needed);
  const bool follows_descriptor = use.label == ops::Rnn::kDeviceLengths;
  if (buffer.contents.list().empty() && (use.use == Use::kLengths || use.by_value) &&
      !follows_descriptor) {
    const std::string note =
        fmt::format("the values in {} were not captured, and are made up", use.label);
    if (std::ranges::count(notes, note) == 0) notes.push_back(note);
  }
}

// Sequences may have gaps between them, and so reach further than their shape does.
void cover_offsets(PlannedBuffer& ragged, const model::BufferUse& use,
                   const PlannedBuffer& offsets) {
  model::Value::List values = offsets.recorded->contents.list();
  const auto data = offsets.data();
  const api::DataType* type = api::find_data_type(offsets.use.data_type);
  for (size_t at = 0; data && type != nullptr && at + type->bytes() <= data->size();
       at += type->bytes()) {
    values.push_back(model::decode(*type, data->data() + at));
  }
  const uint64_t most = ragged.recorded->allocation_left.value_or(kMostIfUnknown);
  for (const model::Value& offset : values) {
    const auto end = model::checked_product(offset.unsigned_integer(), use.offset_unit);
    ragged.size = std::max(ragged.size, std::min(end.value_or(0), most));
  }
}

}  // namespace

std::string PlannedBuffer::data_type() const {
  return recorded->contents.list().empty() ? use.data_type
                                           : recorded->data_type.value_or(use.data_type);
}

std::optional<std::string> PlannedBuffer::data() const {
  return read::unpacked(recorded->data.value_or(""), model::kMostDataMb << 20);
}

std::string PlannedBuffer::pattern(uint64_t bytes) const {
  const api::DataType* type = api::find_data_type(data_type());
  const model::Value::List& given = contents.list();
  const size_t width = type != nullptr ? type->bytes() : 16;
  const size_t count = given.empty() ? std::min(bytes / width + 1, kPeriod) : given.size();
  std::string block(count * width, '\0');
  std::seed_seq seed(recorded->name.begin(), recorded->name.end());
  std::minstd_rand random(seed);
  for (size_t i = 0; type != nullptr && i < count; ++i)
    model::encode(*type, given.empty() ? made_up(*type, use.use, is_signed, random) : given[i],
                  &block[i * width]);
  return block;
}

MemoryPlan::MemoryPlan(const model::Recording& recording, const model::Objects& objects,
                       std::vector<std::string>& notes)
    : recording_(recording), objects_(objects) {
  for (const model::Buffer& buffer : recording.buffers) {
    buffers[buffer.name] = {&buffer, {}, buffer.contents, buffer.size.value_or(0)};
  }
  for (const model::Call& call : recording.calls) {
    for (const model::BufferUse& use : model::buffer_uses(call, objects)) {
      if (buffers.contains(use.buffer)) add_use(buffers.at(use.buffer), use, notes);
    }
  }
  for (auto& [name, buffer] : buffers) {
    const auto& left = buffer.recorded->allocation_left;
    if (!buffer.recorded->size && !buffer.use.size) {
      buffer.size = std::max(buffer.size, std::min(left.value_or(kSizeIfUnknown), kMostIfUnknown));
    }
    // An allocation that was too short may be the very fault, unless a size has been edited.
    const bool plans_own = buffer.use.use == Use::kWorkspace && !buffer.use.size;
    if (left && *left < buffer.size && (plans_own || buffer.needed == buffer.recorded->size)) {
      buffer.is_short = true;
      notes.push_back(short_allocation_note(*buffer.recorded));
      buffer.size = *left;
    }
  }
  for (auto& [name, buffer] : buffers) {
    if (!buffer.use.pointees) continue;
    const auto& [bytes, data_type] = *buffer.use.pointees;
    buffer.step =
        (std::min(bytes, UINT64_MAX / 2) / model::kBufferAlignment + 1) * model::kBufferAlignment;
    const auto size = model::checked_product(buffer.size / sizeof(api::Word), buffer.step);
    buffer.points_into = add(name + " matrices", size.value_or(UINT64_MAX),
                             {.label = buffer.use.label + "'s matrices", .data_type = data_type});
    notes.push_back(fmt::format(
        "the addresses in {} were not captured, so each leads to an aligned matrix of its own",
        buffer.use.label));
  }
  for (const model::Call& call : recording.calls) {
    for (const model::BufferUse& use : model::buffer_uses(call, objects)) {
      if (buffers.contains(use.buffer) && buffers.contains(use.offsets))
        cover_offsets(buffers.at(use.buffer), use, buffers.at(use.offsets));
    }
    for (PlannedBuffer& steering : steering_for(call)) {
      PlannedBuffer& buffer = buffers.at(steering.recorded->name);
      if (buffer.use.use == Use::kLengths) buffer.contents = std::move(steering.contents);
    }
  }
}

const PlannedBuffer* MemoryPlan::find(const std::string& buffer) const {
  return buffers.contains(buffer) ? &buffers.at(buffer) : nullptr;
}

std::string MemoryPlan::add(std::string name, uint64_t size, model::BufferUse use) {
  while (buffers.contains(name)) name += "_";
  added_.push_back({name, size, 0, MemoryKind::kDevice});
  buffers[name] = {
      .recorded = &added_.back(), .use = std::move(use), .size = size, .is_used = true};
  return name;
}

std::vector<PlannedBuffer> MemoryPlan::refills_for(const model::Call& call) const {
  std::vector<PlannedBuffer> refills = steering_for(call);
  std::erase_if(refills, [](const PlannedBuffer& buffer) { return !buffer.is_shared; });
  return refills;
}

Allocation MemoryPlan::allocation_of(const std::string& buffer) const {
  const PlannedBuffer& base = buffers.at(buffers.at(buffer).base());
  Allocation allocation{base.recorded};
  for (const auto& [name, member] : buffers) {
    if (member.base() != base.recorded->name) continue;
    const auto offset = model::checked_sum(base.recorded->address_mod_256,
                                           &member == &base ? 0 : member.recorded->overlap_offset);
    const auto end = model::checked_sum(offset, member.size);
    if (!offset || !end) throw CannotRun("no memory is large enough for " + model::printable(name));
    allocation.size = std::max(allocation.size, *end);
    allocation.readable |= member.is_used && base.recorded->memory != MemoryKind::kInvalid;
    allocation.members.push_back({&member, *offset});
  }
  allocation.from_driver =
      allocation.readable && base.recorded->memory != MemoryKind::kHost && !base.use.by_value;
  std::stable_partition(allocation.members.begin(), allocation.members.end(),
                        [](const auto& member) { return member.buffer->contents.list().empty(); });
  return allocation;
}

bool is_on_other_gpu(const model::Buffer& buffer, const model::Recording& recording) {
  const auto& current = recording.environment.current_device;
  return buffer.device && current && buffer.device != current;
}

std::string short_allocation_note(const model::Buffer& buffer) {
  return fmt::format("{} has only the {} that its recorded allocation had", buffer.name,
                     model::bytes_text(buffer.allocation_left.value_or(0)));
}

}  // namespace cudnnspy::plan
