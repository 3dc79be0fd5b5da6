#include "tools/transform/edit.hpp"

#include <algorithm>
#include <map>

#include "core/api/status.hpp"
#include "core/model/buffer_use.hpp"

namespace cudnnspy::transform {
namespace {

using api::Role;

bool builds(const api::Parameter& parameter) {
  return parameter.role == Role::kCreates || parameter.role == Role::kSets ||
         parameter.role == Role::kFills;
}

// Whether its only effect is on the objects that it creates, sets or fills.
bool only_builds(const api::Function& function) {
  return std::ranges::any_of(function.parameters, builds) &&
         std::ranges::count(function.parameters, api::Use::kProduces, &api::Parameter::use) == 0 &&
         !function.has(api::Function::kBeginsCapture);
}

std::map<std::string, model::BufferUse> largest_uses(const Recording& recording) {
  const model::Objects objects(recording.calls);
  std::map<std::string, model::BufferUse> largest;
  for (const Call& call : recording.calls) {
    for (const model::BufferUse& use : model::buffer_uses(call, objects)) {
      if (use.size >= largest[use.buffer].size) largest[use.buffer] = use;
    }
  }
  return largest;
}

}  // namespace

void put(Recording& recording, const Place& place, Value value) {
  Value& argument = recording.calls[place.call].args[place.argument];
  if (!place.element) {
    argument = std::move(value);
    return;
  }
  Value::List elements = argument.list();
  elements[*place.element] = std::move(value);
  argument = std::move(elements);
}

Fields fields_in(const Recording& recording, const Call& call, std::string_view name) {
  const auto index = call.attribute_name().text() == name ? call.function->attribute
                                                          : call.function->index_of(name);
  return index ? ops::elements_at(recording, call, *index) : Fields();
}

Fields fields_named(const Recording& recording, std::string_view name) {
  Fields all;
  for (const Call& call : recording.calls)
    std::ranges::move(fields_in(recording, call, name), std::back_inserter(all));
  return all;
}

Fields fields_of(const Recording& recording, const std::string& object, std::string_view name) {
  for (size_t call = recording.calls.size(); call-- > 0 && !object.empty();) {
    if (subject_of(recording.calls[call]) != object) continue;
    if (Fields found = fields_in(recording, recording.calls[call], name); !found.empty())
      return found;
  }
  return {};
}

Field field_of(const Recording& recording, const std::string& object, std::string_view name) {
  const Fields all = fields_of(recording, object, name);
  return all.empty() ? Field() : all.front();
}

const std::string& subject_of(const Call& call) {
  const size_t subject = call.function->subject;
  return (subject != api::kNoParameter ? call.args[subject] : Value::null()).text();
}

const std::string& kind_of(const Recording& recording, const std::string& object) {
  for (const Call& call : recording.calls) {
    if (call.function->subject_is(Role::kCreates) && subject_of(call) == object)
      return call.arg("descriptorType").text();
  }
  return Value::null().text();
}

void for_each_name(const Call& call, const std::function<void(size_t, const std::string&)>& visit) {
  for (size_t i = 0; i < call.args.size(); ++i) {
    const bool buffers =
        call.function->parameters[i].role == Role::kBuffer || call.scale_is_buffer(i) ||
        (i == call.function->attribute && call.sets_attribute(api::Enumerator::kBuffers));
    if (!buffers && call.type_of(i).element != api::Element::kObject) continue;
    model::for_each_element(call.args[i], [&](const Value& name) {
      if (!name.text().empty()) visit(i, name.text());
    });
  }
}

Call make_call(api::Fn id, Value::List args) {
  return {&api::function(id), std::move(args), api::success_name(api::LibraryId::cudnn)};
}

void set_elements(Call& call, Value::List elements) {
  call.args[api::kElementCountAt] = uint64_t{elements.size()};
  call.args[api::kElementsAt] = std::move(elements);
}

NewNames::NewNames(const Recording& recording) {
  for (const Call& call : recording.calls) {
    for_each_name(call, [&](size_t, const std::string& name) { taken_.insert(name); });
  }
  for (const model::Buffer& buffer : recording.buffers) taken_.insert(buffer.name);
  for (const model::UnseenObject& object : recording.unseen) taken_.insert(object.name);
}

std::string NewNames::operator()(const std::string& noun) {
  for (size_t number = 1;; ++number) {
    const auto [name, is_new] = taken_.insert(noun + std::to_string(number));
    if (is_new) return *name;
  }
}

void drop_unused(Recording& recording) {
  std::vector<Call>& calls = recording.calls;
  std::set<std::string> needed;
  std::vector<Call> kept;
  for (size_t number = calls.size(); number-- > 0;) {
    const Call& call = calls[number];
    bool keep = number + 1 == calls.size() || !only_builds(*call.function);
    for_each_name(call, [&](size_t argument, const std::string& name) {
      keep |= builds(call.function->parameters[argument]) && needed.contains(name);
    });
    if (!keep) continue;
    for_each_name(call, [&](size_t, const std::string& name) { needed.insert(name); });
    kept.push_back(call);
  }
  calls.assign(kept.rbegin(), kept.rend());
  for (const model::Buffer& buffer : recording.buffers) {
    if (buffer.overlaps && needed.contains(buffer.name)) needed.insert(*buffer.overlaps);
  }
  const auto unused = [&](const auto& thing) { return !needed.contains(thing.name); };
  std::erase_if(recording.buffers, unused);
  std::erase_if(recording.unseen, unused);
}

void end_at(Recording& recording, size_t call) {
  recording.calls.resize(call + 1);
  recording.suspects.clear();
  recording.failure.call = recording.calls.back().function->name;
  drop_unused(recording);
}

void fit_buffers(Recording& recording, const Recording& before) {
  auto old_uses = largest_uses(before);
  auto uses = largest_uses(recording);
  for (model::Buffer& buffer : recording.buffers) {
    const model::BufferUse& use = uses[buffer.name];
    const model::BufferUse& old_use = old_uses[buffer.name];
    if (use.data_type != old_use.data_type) buffer.data.reset();
    if (!use.size || use.size == old_use.size) continue;
    // An allocation that was too short stays so, since that may be the fault.
    std::optional<uint64_t>& left = buffer.allocation_left;
    if (left && left < buffer.size) {
      const double share = static_cast<double>(*left) / static_cast<double>(*buffer.size);
      left = static_cast<uint64_t>(share * static_cast<double>(*use.size));
    } else {
      left.reset();
    }
    buffer.size = use.size;
    if (!use.by_value) buffer.contents = {};
    if (buffer.overlap_offset != 0) buffer.overlaps.reset();
    buffer.overlap_offset = 0;
  }
}

}  // namespace cudnnspy::transform
