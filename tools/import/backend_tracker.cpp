// Follows backend descriptors through the log.

#include <set>

#include "core/model/json.hpp"
#include "tools/import/backend.hpp"

namespace cudnnspy::importer {
namespace {

constexpr size_t kMostRecent = 32;
constexpr size_t kMostSettings = 512;
constexpr size_t kMostBenchBytes = 16 << 20;
// A guessed child has guessed children of its own, so nothing else would end the chain.
constexpr size_t kTallestGuess = 8;

// Whether the settings that were seen can be those of the descriptor in the summary.
bool agree(const Descriptor& seen, const Descriptor& summary) {
  return std::ranges::all_of(summary.settings, [&](const Setting& shown) {
    if (shown.type.text() != spec::CUDNN_TYPE_INT64 || seen.kind == kinds::kPack) return true;
    const Setting* setting = seen.find(shown.attribute);
    return setting == nullptr || setting->type.text() != shown.type.text() ||
           Value(setting->values).integers() == Value(shown.values).integers();
  });
}

// Leaving aside their children, which the summaries show.
std::multiset<std::string> contents(const Descriptor& descriptor) {
  std::multiset<std::string> all;
  for (const Setting& setting : descriptor.settings) {
    if (setting.values.empty()) continue;
    all.insert(setting.attribute.text() + model::json_line(setting.values));
  }
  return all;
}

void clear(Bench& bench, bool is_mixed) {
  bench.settings.clear();
  bench.cost = bench.awaited = 0;
  bench.is_mixed = is_mixed;
}

// What one record does to the descriptor that it summarises.
class Observer {
 public:
  Observer(BackendState& state, const Record& record, const Field& summary)
      : state_(state), record_(record), summary_(summary) {}

  Operands set() {
    find_children();
    Setting setting = setting_in();
    Bench& current = bench(summary_.type);
    const SharedDescriptor* found = state_.finalized.find(summary_.hash());
    const bool was_finalized =
        found != nullptr && current.created == 0 && summary_.is_group && (*found)->refusal.empty();
    auto subject = std::make_shared<Descriptor>(was_finalized ? **found : so_far(current));
    subject->is_finalized = was_finalized;

    current.is_mixed |= !setting.has(api::Enumerator::kAppends) && !subject->is_from_summary &&
                        subject->find(setting.attribute) != nullptr;
    current.cost += record_.bytes;
    if (current.settings.size() == kMostSettings || current.cost > kMostBenchBytes)
      clear(current, true);
    current.settings.push_back(setting);
    if (setting.is_guess) {
      current.awaited_kind = record_.arguments.at("[0]").type;
      current.awaited = integer_in(record_.arguments["elementCount"]).value_or(0);
      current.shown_before.clear();
      for (const Field& member : summary_.members) current.shown_before.push_back(member.hash());
    }
    return {std::move(subject), {}, std::move(setting)};
  }

  Operands finalize() {
    find_children();
    Bench& current = bench(summary_.type);
    auto made = std::make_shared<Descriptor>(so_far(current));
    current.created -= current.created > 0 ? 1 : 0;
    // If several were being built at once, the others have lost settings to this one.
    clear(current, current.created > 0 && made->is_from_summary);
    if (summary_.type == kinds::kPack) return {std::move(made)};
    current.finalized.push_back(made);
    if (current.finalized.size() > kMostRecent) current.finalized.pop_front();
    // The knobs of a config show only once it is finalized.
    if (summary_.is_group && summary_.type != kinds::kConfig) {
      const SharedDescriptor* twin = state_.finalized.find(summary_.hash());
      made->has_twin = twin != nullptr && (*twin)->refusal.empty() && !(*twin)->is_from_summary &&
                       ((*twin)->has_twin || contents(**twin) != contents(*made));
      state_.finalized.put(summary_.hash(), made, record_.bytes);
    }
    return {std::move(made)};
  }

  Operands use() {
    Operands operands;
    if (summary_.is_group) {
      operands.subject =
          std::make_shared<Descriptor>(*resolve(state_, summary_, record_.version()));
    } else if (const auto& recent = bench(summary_.type).finalized; !recent.empty()) {
      operands.subject = std::make_shared<Descriptor>(*recent.back());
    }
    const Field& pack = record_.arguments.at("variantPack");
    if (pack.type == kinds::kPack) operands.pack = resolve(state_, pack, record_.version());
    return operands;
  }

 private:
  Bench& bench(const std::string& kind) { return state_.benches[{record_.thread, kind}]; }

  // The settings that were seen are exact, so the summary only stands in for doubtful ones.
  Descriptor so_far(const Bench& current) {
    Descriptor shown = from_summary(state_, summary_, record_.version());
    if (current.created == 0 || current.is_mixed) return shown;
    Descriptor seen{summary_.type};
    for (const Setting& setting : current.settings) {
      // cuDNN prints only the first elements of a long array, and no pointer's real value.
      const bool is_vague =
          setting.is_guess || setting.is_unknown || setting.type.text() == kPointerType;
      const Setting* better = is_vague ? shown.find(setting.attribute) : nullptr;
      if (better != nullptr && better->values.size() < setting.values.size()) better = nullptr;
      if (better != nullptr && setting.has(api::Enumerator::kAppends)) return shown;
      seen.add(better != nullptr ? *better : setting);
    }
    return agree(seen, shown) ? seen : shown;
  }

  void find_children() {
    Bench& current = bench(summary_.type);
    const size_t awaited = std::exchange(current.awaited, 0);
    if (awaited == 0) return;
    std::vector<SharedDescriptor> children;
    std::vector<uint64_t>& known = current.shown_before;
    for (const Field& member : summary_.members) {
      // A graph's operations are of many kinds.
      const bool may_be_child =
          member.type == current.awaited_kind || summary_.type == kinds::kGraph;
      if (!may_be_child || !member.is_group) continue;
      if (const auto old = std::ranges::find(known, member.hash()); old != known.end()) {
        known.erase(old);
      } else if (member["nbDims"] != "-1") {
        children.push_back(resolve(state_, member, record_.version()));
      }
    }
    if (children.size() != awaited) return;
    Setting& setting = current.settings.back();
    setting.children = std::move(children);
    setting.is_guess = setting.is_unknown = false;
  }

  Setting setting_in() {
    const Field& arguments = record_.arguments;
    const api::VersionId version = record_.version();
    constexpr EnumId kTypes = EnumId::cudnnBackendAttributeType_t;
    const auto name =
        enum_in(arguments["attributeName"], EnumId::cudnnBackendAttributeName_t, version);
    const auto type_name = enum_in(arguments["attributeType"], kTypes, version);
    if (!name || !type_name) return {.is_unknown = true};
    const api::Type type =
        api::attribute_type(model::enum_value(*type_name, api::enumeration(kTypes)).value_or(-1));
    std::vector<const Field*> elements;
    for (const Field& field : arguments.members) {
      if (field.name.starts_with('[')) elements.push_back(&field);
    }
    Setting setting{*name, *type_name};
    setting.is_unknown = integer_in(arguments["elementCount"]) != elements.size();
    if (type.is(api::ObjectId::cudnnBackendDescriptor_t) && !elements.empty()) {
      // Until the next summary tells better: those of that kind that were finalized last.
      const auto& recent = bench(elements.front()->type).finalized;
      const auto count = static_cast<ptrdiff_t>(std::min(recent.size(), elements.size()));
      std::copy_if(recent.end() - count, recent.end(), std::back_inserter(setting.children),
                   [](const SharedDescriptor& child) { return child->height < kTallestGuess; });
      setting.is_guess = true;
      setting.is_unknown |= setting.children.size() != elements.size();
      return setting;
    }
    for (const Field* element : elements) {
      // cuDNN prints the address of an array of pointers in place of each of them.
      const auto value = type.element == Element::kAddress || type.element == Element::kObject
                             ? element->value == "NULL_PTR" ? Value() : Value(true)
                             : value_in(element->value, type, version);
      setting.values.push_back(value.value_or(Value()));
      setting.is_unknown |= !value;
    }
    return setting;
  }

  BackendState& state_;
  const Record& record_;
  const Field& summary_;
};

}  // namespace

bool Setting::has(api::Enumerator::Trait trait) const {
  return api::enumeration(EnumId::cudnnBackendAttributeName_t).has_trait(attribute.text(), trait);
}

const Setting* Descriptor::find(const Value& attribute) const {
  return first_if(settings, [&](const Setting& each) {
    return each.attribute.text() == attribute.text() &&
           each.attribute.integer() == attribute.integer();
  });
}

void Descriptor::add(Setting setting) {
  for (const SharedDescriptor& child : setting.children)
    height = std::max(height, child->height + 1);
  settings.push_back(std::move(setting));
}

bool is_backend(const api::Function& function) {
  return std::ranges::any_of(function.parameters, [](const api::Parameter& parameter) {
    return parameter.type.is(api::ObjectId::cudnnBackendDescriptor_t);
  });
}

Operands observe(BackendState& state, const api::Function& function, const Record& record) {
  constexpr EnumId kKinds = EnumId::cudnnBackendDescriptorType_t;
  if (function.id == Fn::cudnnBackendCreateDescriptor) {
    const auto kind = enum_in(record.arguments["descriptorType"], kKinds, record.version());
    if (!kind) return {};
    Bench& current = state.benches[{record.thread, kind->text()}];
    // One that was never finalized has been abandoned, or is still being built beside this one.
    current.created = (current.settings.empty() && !current.is_mixed ? current.created : 0) + 1;
    clear(current, false);
    return {};
  }
  const Field& summary =
      record.arguments.at(function.index_of("executionPlan") ? "executionPlan" : "descriptor");
  if (api::enumeration(kKinds).find(summary.type) == nullptr) return {};
  Observer observer(state, record, summary);
  switch (function.id) {
    case Fn::cudnnBackendDestroyDescriptor: return {};
    case Fn::cudnnBackendSetAttribute: return observer.set();
    case Fn::cudnnBackendFinalize: return observer.finalize();
    default: return observer.use();
  }
}

void undo_setting(BackendState& state, const Record& record, const Operands& operands) {
  Bench& current = state.benches[{record.thread, operands.kind()}];
  if (!current.settings.empty()) current.settings.pop_back();
  current.awaited = 0;
}

}  // namespace cudnnspy::importer
