#include "core/api/api.hpp"

#include <algorithm>

namespace cudnnspy::api {
namespace {

template <class Predicate>
std::optional<VersionId> find_version(Predicate matches) {
  for (size_t id = 0; id < kVersionCount; ++id) {
    if (matches(kVersions[id])) return static_cast<VersionId>(id);
  }
  return {};
}

// Without measuring the row's name. Its array is longer than the wanted one, and padded with zeros.
bool is_named(const char* row, std::string_view wanted) {
  return row[wanted.size()] == '\0' && std::string_view(row, wanted.size()) == wanted &&
         !wanted.ends_with('\0');
}

}  // namespace

const Enumerator* Enum::find(int64_t value, VersionId version) const {
  for (const Enumerator& member : members) {
    if (member.value == value && (member.versions >> version & 1) != 0) return &member;
  }
  return nullptr;
}

const Enumerator* Enum::find(std::string_view member, std::optional<VersionId> version) const {
  if (member.size() >= kEnumeratorNameSize) return nullptr;
  const Enumerator* found = nullptr;
  for (const Enumerator& candidate : members) {
    if (!is_named(candidate.name, member)) continue;
    if (!version || (candidate.versions >> *version & 1) != 0) return &candidate;
    if (found == nullptr) found = &candidate;
  }
  return found;
}

bool Enum::has_trait(std::string_view member, uint16_t trait) const {
  const Enumerator* found = find(member);
  return found != nullptr && (found->traits & trait) != 0;
}

std::optional<size_t> Function::index_of(std::string_view parameter) const {
  if (parameter.size() >= kParameterNameSize) return {};
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (is_named(parameters[i].name, parameter)) return i;
  }
  return {};
}

std::span<const Function> functions_named(std::string_view name) {
  // This is asked of each of a framework's million imports, and nearly all end here.
  const auto begins_name = [&](std::string_view prefix) { return name.starts_with(prefix); };
  if (std::ranges::none_of(kFunctionPrefixes, begins_name)) return {};
  const Function* end = kFunctions + kFunctionCount;
  const Function* first = std::partition_point(
      kFunctions, end, [&](const Function& function) { return function.name < name; });
  const Function* last = first;
  while (last != end && last->name == name) ++last;
  return {first, last};
}

const Function* find_function(std::string_view name, VersionId version) {
  for (const Function& function : functions_named(name)) {
    if (function.exists_in(version)) return &function;
  }
  return nullptr;
}

std::optional<VersionId> version_by_tag(std::string_view tag) {
  return find_version([&](const Version& v) { return !tag.empty() && tag == v.tag; });
}

std::optional<VersionId> version_by_label(LibraryId library, std::string_view label) {
  return find_version([&](const Version& v) { return v.library == library && label == v.label; });
}

const Query* find_query(const Function& about, Query::Kind kind) {
  for (const Query& query : kQueries) {
    if (query.about == about.id && query.kind == kind) return &query;
  }
  return nullptr;
}

}  // namespace cudnnspy::api
