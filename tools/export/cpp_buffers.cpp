#include "tools/export/cpp_buffers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "core/model/packed_bytes.hpp"
#include "core/model/statistics.hpp"
#include "tools/export/cpp_literals.hpp"
#include "tools/export/source_text.hpp"

namespace cudnnspy::exporter {
namespace {

using api::DataType;
using model::MemoryKind;

// A prime, so that the repeat lines up with few dimensions.
constexpr size_t kMadeUpElements = 7;

constexpr const char* kOnHost = "kHost";
constexpr const char* kOnDevice = "kDevice";

std::string size_literal(uint64_t size) { return literal({api::Element::kUint64}, size); }

std::string allocating_call(const plan::Allocation& allocation, const std::string& size) {
  const MemoryKind kind = allocation.base->memory;
  if (!allocation.readable) return fmt::format("host_memory({}, PROT_NONE)", size);
  const char* function = !allocation.from_driver        ? "host_memory"
                         : kind == MemoryKind::kManaged ? "managed_memory"
                         : kind == MemoryKind::kPinned  ? "pinned_memory"
                                                        : "device_memory";
  return fmt::format("{}({})", function, size);
}

uint64_t exponent_bits(const DataType& type) {
  switch (type.kind) {
    case DataType::kHalf: return 0x7c00;
    case DataType::kBfloat16: return 0x7f80;
    case DataType::kFloat: return 0x7f800000;
    default: return uint64_t{0x7ff} << 52;
  }
}

}  // namespace

std::optional<int64_t> cudnn_version_number(const model::Environment& environment) {
  int major = 0;
  int minor = 0;
  int patch = 0;
  char dot = 0;
  std::istringstream release(environment.cudnn.version.value_or(""));
  if (!(release >> major >> dot >> minor >> dot >> patch)) return {};
  return int64_t{major} * (major < 9 ? 1000 : 10000) + int64_t{minor} * 100 + patch;
}

std::string CppBuffers::variable(const std::string& buffer, const std::string& plan) {
  const plan::PlannedBuffer& planned = plan_.buffers.at(buffer);
  if (!plan.empty() && !planned.is_short && !allocated_all_ &&
      (planned.is_shared || planned.is_workspace_of_unknown_size())) {
    return own_workspace(planned, plan);
  }
  if (!places_.contains(buffer)) allocate(plan_.allocation_of(buffer), plan);
  return places_.at(buffer).variable;
}

// The file does not have this plan's need, so the program asks for it.
std::string CppBuffers::own_workspace(const plan::PlannedBuffer& buffer, const std::string& plan) {
  const model::Buffer& recorded = *buffer.recorded;
  std::string size = fmt::format("workspace_size({}, 1)", plan);
  const model::Device* gpu = recording_.environment.device();
  const auto release = cudnn_version_number(recording_.environment);
  if (recorded.allocation_left && gpu != nullptr && release) {
    size =
        fmt::format("as_allocated({}, {}, {}, {})", size, size_literal(*recorded.allocation_left),
                    string_literal(gpu->name), *release);
  }
  const std::string name = fmt::format("workspace{}", ++allocations_);
  code_ += fmt::format("  const Pointer {} =\n      {}.at({});\n", name,
                       allocating_call(plan_.allocation_of(recorded.name),
                                       fmt::format("{} + {}", recorded.address_mod_256, size)),
                       recorded.address_mod_256);
  return name;
}

void CppBuffers::allocate_all() {
  for (const model::Buffer& buffer : recording_.buffers) variable(buffer.name);
  allocated_all_ = true;
}

void CppBuffers::allocate(const plan::Allocation& allocation, const std::string& plan) {
  const uint64_t first_offset = allocation.members.front().offset;
  const bool alone = allocation.members.size() == 1;
  std::string size = size_literal(allocation.size);
  if (alone && !plan.empty() && !allocation.members.front().buffer->is_short) {
    size = fmt::format("{}workspace_size({}, {})",
                       first_offset > 0 ? std::to_string(first_offset) + " + " : "", plan,
                       size_literal(allocation.size - first_offset));
  }
  const bool elsewhere =
      allocation.from_driver && plan::is_on_other_gpu(*allocation.base, recording_);
  if (elsewhere) code_ += "  SET_UP(cudaSetDevice(1));\n";
  std::string start = allocating_call(allocation, size);
  if (!alone) {
    code_ += fmt::format("  const Pointer shared{} = {};\n", ++allocations_, start);
    start = fmt::format("shared{}", allocations_);
  }
  for (const auto& [buffer, offset] : allocation.members) {
    const Place& place = places_[buffer->recorded->name] = {!allocation.readable     ? nullptr
                                                            : allocation.on_device() ? kOnDevice
                                                                                     : kOnHost,
                                                            variable_name(*buffer->recorded)};
    // A label is a parameter's name in the spec, or a number.
    code_ +=
        fmt::format("  {}const Pointer {} = {}{};{}\n", buffer->is_used ? "" : "[[maybe_unused]] ",
                    place.variable, start, offset > 0 ? ".at(" + size_literal(offset) + ")" : "",
                    buffer->is_used ? "  // " + buffer->use.label : "");
  }
  if (elsewhere) code_ += "  SET_UP(cudaSetDevice(0));\n";
  for (const auto& member : allocation.members) fill(*member.buffer);
}

// A buffer that the plan has added is not among the file's.
std::string CppBuffers::variable_name(const model::Buffer& buffer) {
  const auto& all = recording_.buffers;
  const auto found = std::ranges::find(all, buffer.name, &model::Buffer::name);
  return found != all.end() ? fmt::format("buffer{}", found - all.begin() + 1)
                            : fmt::format("matrices{}", ++allocations_);
}

void CppBuffers::fill(const plan::PlannedBuffer& buffer) {
  const Place& place = places_.at(buffer.recorded->name);
  if (place.side == nullptr || buffer.use.use == api::Use::kWorkspace || buffer.size == 0) return;
  if (!buffer.points_into.empty()) {
    const std::string first = variable(buffer.points_into);
    code_ += fmt::format("  point_to({}, {}, {}, {}, {});\n", place.side, place.variable,
                         buffer.size / sizeof(api::Word), first, size_literal(buffer.step));
    return;
  }
  const DataType* type = api::find_data_type(buffer.data_type());
  const size_t pattern_size = kMadeUpElements * (type != nullptr ? type->bytes() : 1);
  std::string pattern = buffer.pattern(pattern_size);
  if (buffer.contents.list().empty()) pattern.resize(pattern_size);
  Literals elements = element_literals(type, pattern);
  if (std::equal(elements.items.begin() + 1, elements.items.end(), elements.items.begin())) {
    elements.items.resize(1);
  }
  const uint64_t size =
      place.side == kOnDevice ? buffer.size : std::min(buffer.size, plan::kMostHostBytesFilled);
  code_ += wrapped_list(fmt::format("  fill<{}>({}, {}, {}, {{", elements.type, place.side,
                                    place.variable, size_literal(size)),
                        elements.items, "});\n", 6);
}

void CppBuffers::refill_for(const model::Call& call) {
  for (const plan::PlannedBuffer& buffer : plan_.refills_for(call)) {
    variable(buffer.recorded->name);
    fill(buffer);
  }
}

std::string CppBuffers::restore_data() {
  std::string definitions;
  for (const auto& [name, buffer] : plan_.buffers) {
    const auto bytes = buffer.data();
    if (!bytes) continue;
    const std::string target = variable(name);
    const char* side = places_.at(name).side;
    if (side == nullptr) continue;
    code_ += fmt::format("  extern const char {0}_data[];\n  restore({1}, {0}, {0}_data);\n",
                         target, side);
    definitions += fmt::format(
        "\nextern const char {}_data[] =\n      {};\n", target,
        string_literal(model::to_base64(std::string_view(*bytes).substr(0, buffer.size))));
  }
  return definitions;
}

void CppBuffers::check_outputs(const std::vector<model::BufferUse>& uses) {
  for (const model::BufferUse& use : uses) {
    const auto place = places_.find(use.buffer);
    if (!use.is_output() || !model::holds_reals(use) || place == places_.end() ||
        place->second.side != kOnDevice) {
      continue;
    }
    const DataType& type = *api::find_data_type(use.data_type);
    const uint64_t size = std::min(use.size.value_or(0), plan_.buffers.at(use.buffer).size);
    code_ += fmt::format("  check_finite<uint{}_t>({}, {}, {}, {:#x});\n", type.bits,
                         string_literal(use.label), place->second.variable, size_literal(size),
                         exponent_bits(type));
  }
}

}  // namespace cudnnspy::exporter
