#include "tools/read/validate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/model/arrays.hpp"
#include "core/model/buffer_use.hpp"
#include "core/model/elements.hpp"
#include "core/model/json.hpp"
#include "core/model/tensor.hpp"
#include "core/model/to_value.hpp"
#include "tools/read/bad_input.hpp"
#include "tools/read/from_value.hpp"
#include "tools/read/inventory.hpp"
#include "tools/read/unpack.hpp"

namespace cudnnspy::read {
namespace {

using api::Element;
using api::Role;
using model::Call;

std::string type_text(api::Type type) {
  switch (type.element) {
    case Element::kInt32: return "a 32-bit integer";
    case Element::kUint32: return "an unsigned 32-bit integer";
    case Element::kInt64: return "a 64-bit integer";
    case Element::kUint64: return "an unsigned 64-bit integer";
    case Element::kBool: return "true or false";
    case Element::kChar: return "a byte";
    case Element::kFraction: return "[numerator, denominator]";
    case Element::kEnum: return fmt::format("a {}", api::kEnums[type.index].name);
    case Element::kAddress: return "an address or null";
    default: return "a number";
  }
}

bool is_complex(const Value& value) {
  return value.list().size() == 2 && value.list()[0].real() && value.list()[1].real();
}

class Checker {
 public:
  explicit Checker(const model::Recording& recording)
      : recording_(recording), built_(recording.calls) {}

  void run(uint64_t& expanded) {
    require_at_most("stated", kMostStatements, recording_.stated.size());
    for (const auto& [fact, value, line] : recording_.stated) {
      require_at_most("a statement's text", kLongestStatement, fact.size() + value.size());
    }
    if (recording_.calls.empty() && recording_.stated.empty() &&
        recording_.failure.kind != model::FailureKind::kRequested) {
      reject("calls", "at least the call that failed", Value::List());
    }
    check_expansion(recording_, expanded);
    check_buffers();
    for (const model::UnseenObject& object : recording_.unseen) unseen_.insert(object.name);
    for (number_ = 0; number_ < recording_.calls.size(); ++number_) {
      const Call& call = recording_.calls[number_];
      for (index_ = 0; index_ < call.args.size(); ++index_) check_argument(call, index_);
      if (call.function->subject_is(Role::kDestroys)) {
        objects_.erase(call.args[call.function->subject].text());
      }
    }
  }

 private:
  [[nodiscard]] std::string place() const {
    const api::Function& function = *recording_.calls[number_].function;
    return fmt::format("calls[{}] ({}), {}", number_, function.name,
                       function.parameters[index_].name);
  }

  void check_buffers() {
    require_at_most("buffers", kMostBuffers, recording_.buffers.size());
    size_t data_left = model::kMostDataMb << 20;
    std::set<std::string> bases;
    for (const model::Buffer& buffer : recording_.buffers) {
      if (!buffer.overlaps) bases.insert(buffer.name);
    }
    for (size_t i = 0; i < recording_.buffers.size(); ++i) {
      const model::Buffer& buffer = recording_.buffers[i];
      const auto at = [&](const char* key) { return fmt::format("buffers[{}].{}", i, key); };
      if (buffer.name.empty() || !buffers_.insert(buffer.name).second) {
        reject(at("name"), "a new name", buffer.name);
      }
      if (buffer.address_mod_256 >= model::kBufferAlignment) {
        reject(at("address_mod_256"), "0 to 255", buffer.address_mod_256);
      }
      if (buffer.overlaps && !bases.contains(*buffer.overlaps)) {
        reject(at("overlaps"), "a buffer that itself overlaps none", *buffer.overlaps);
      }
      if (buffer.data && buffer.data != model::kUnavailable) {
        const auto bytes = unpacked(*buffer.data, data_left);
        if (!bytes)
          reject(at("data"), fmt::format("packed bytes, at most {} MiB in all", model::kMostDataMb),
                 *buffer.data);
        data_left -= bytes->size();
      }
      if (buffer.contents.is_null() || buffer.contents.text() == model::kUnavailable) continue;
      const api::DataType* type = api::find_data_type(buffer.data_type.value_or(""));
      if (type == nullptr)
        reject(at("data_type"), "a cudnnDataType_t", buffer.data_type.value_or(""));
      if (buffer.contents.list().empty()) reject(at("contents"), "a list", buffer.contents);
      for (const Value& element : buffer.contents.list()) {
        char bytes[16];
        if (!model::encode(*type, element, bytes)) reject(at("contents"), "numbers", element);
      }
    }
  }

  void check_argument(const Call& call, size_t index) {
    const api::Parameter& parameter = call.function->parameters[index];
    const api::Type type = call.type_of(index);
    const Value& value = call.args[index];
    const bool no_target = value.is_null() || value.text() == model::kUnreadable;
    switch (parameter.role) {
      case Role::kCreates: return define(value, type);
      case Role::kBuffer: return check_buffer(value);
      case Role::kOutput:
      case Role::kScratch: return;
      case Role::kScale:
      case Role::kElement:
        if (call.scale_is_buffer(index)) return check_buffer(value);
        // Only cuDNN's alpha and beta are real whatever the tensor's type.
        if (is_complex(value) &&
            (parameter.role == Role::kElement || api::is_blas(call.function->library)))
          return;
        if (!no_target && !value.real()) reject(place(), "a number", value);
        return;
      case Role::kAttributeResult:
        if (!parameter.fills_objects_of(type)) return;
        [[fallthrough]];
      case Role::kArray:
      case Role::kAttribute:
        if (no_target) return;
        [[fallthrough]];
      case Role::kStruct: return check_array(call, index);
      default: return check_element(value, type);
    }
  }

  void check_array(const Call& call, size_t index) {
    const api::Type type = call.type_of(index);
    if (call.args[index].get<Value::List>() == nullptr) reject(place(), "a list", call.args[index]);
    // Each character of a text becomes a value.
    require_at_most(place(), kMostValues, call.args[index].first().text().size());
    const model::Array array = model::array_of(call.args[index], type);
    const api::Length rule = call.function->parameters[index].length;
    const auto count = model::stated_length(call, rule);
    const bool constant = model::sets_constant(call);
    if (count && !array.cut_short && !constant && array.elements.size() != *count) {
      reject(place(), fmt::format("{} element{}", *count, *count == 1 ? "" : "s"),
             call.args[index]);
    }
    if (const auto least = implied_length(call, rule);
        !array.cut_short && array.elements.size() < least) {
      reject(place(),
             fmt::format("{} elements, to agree with {}", least,
                         call.function->parameters[rule.parameter].name),
             call.args[index]);
    }
    const bool buffers =
        type.element == Element::kAddress && call.sets_attribute(api::Enumerator::kBuffers);
    for (const Value& element : array.elements) {
      if (buffers) {
        check_buffer(element);
      } else if (!constant || !is_complex(element)) {
        check_element(element, constant ? api::Type{Element::kDouble, 0} : type);
      }
    }
  }

  // What a descriptor or another array calls for. 0 if the file does not settle it.
  [[nodiscard]] uint64_t implied_length(const Call& call, api::Length rule) const {
    uint64_t length = 0;
    if (rule.kind == api::Length::kSum) {
      for (const int64_t term : call.args[rule.parameter].integers()) {
        length += std::clamp<int64_t>(term, 0, INT32_MAX);
      }
    } else if (rule.kind == api::Length::kDimension) {
      const model::Object* source = built_.find(call.args[rule.parameter]);
      const auto tensor = model::tensor_of(source, built_);
      const bool settled = tensor && tensor->bytes && rule.number < tensor->dims.size() &&
                           !source->setters.empty() && source->setters.back()->succeeded() &&
                           source->setters.back() < &call;
      if (settled) length = tensor->dims[rule.number];
    }
    return length;
  }

  void check_element(const Value& value, api::Type type) const {
    if (type.element == Element::kObject) return check_object(value, type);
    char bytes[16];
    const bool address = type.element == Element::kAddress && value.get<std::string>() != nullptr;
    if (!address && !model::encode(type, value, bytes, {})) reject(place(), type_text(type), value);
  }

  void check_object(const Value& name, api::Type type) const {
    const bool special = type.is(api::ObjectId::cudaStream_t) &&
                         name.unsigned_integer().value_or(UINT64_MAX) <= api::kLastSpecialStream;
    if (name.is_null() || special || (!name.text().empty() && unseen_.contains(name.text())))
      return;
    const auto known = objects_.find(name.text());
    if (known == objects_.end() || known->second != type.index) {
      reject(place(),
             fmt::format("a {} that an earlier call created", api::kObjectTypes[type.index].name),
             name);
    }
  }

  void check_buffer(const Value& name) const {
    if (!name.is_null() && (name.text().empty() || !buffers_.contains(name.text()))) {
      reject(place(), "a name from \"buffers\"", name);
    }
  }

  void define(const Value& name, api::Type type) {
    if (name.is_null()) return;
    if (name.text().empty() || unseen_.contains(name.text()) ||
        !defined_.insert(name.text()).second) {
      reject(place(), "a new name", name);
    }
    objects_[name.text()] = type.index;
  }

  const model::Recording& recording_;
  const model::Objects built_;
  size_t number_ = 0;  // Of the call being checked, and of its parameter.
  size_t index_ = 0;
  std::set<std::string> buffers_;
  std::set<std::string> unseen_;
  std::set<std::string> defined_;
  std::map<std::string, uint16_t> objects_;  // Those not destroyed, with their types.
};

void check_inventory(const model::Recording& recording, uint64_t& expanded) {
  require_at_most("inventory", model::kMostProblems, recording.inventory.size());
  if (!recording.calls.empty()) throw BadInput("an inventory has calls only in its entries");
  // Each problem gets a copy.
  if (model::json_line(model::to_value(recording.environment)).size() > kLargestSharedEnvironment)
    throw BadInput("environment: it is too large for an inventory");
  for (const model::InventoryEntry& entry : recording.inventory) {
    try {
      if (entry.calls.empty()) reject("calls", "at least the call that was made", Value::List());
      for (const model::Buffer& buffer : entry.buffers) {
        if (buffer.data) reject("buffers", "no data", *buffer.data);
      }
      Checker(calls_of(entry)).run(expanded);
    } catch (const BadInput& error) {
      throw BadInput(
          fmt::format("inventory[{}].{}", &entry - recording.inventory.data(), error.what()));
    }
  }
}

}  // namespace

void validate(const model::Recording& recording) {
  uint64_t expanded = 0;
  Checker(recording).run(expanded);
  if (!recording.inventory.empty()) check_inventory(recording, expanded);
}

}  // namespace cudnnspy::read
