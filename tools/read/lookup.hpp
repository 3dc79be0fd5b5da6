// Finding one of many. Each gives the first that fits, or else null.
#pragma once

#include <algorithm>

#include "core/model/recording.hpp"

namespace cudnnspy {

auto* first_if(auto&& all, const auto& fits) {
  const auto found = std::ranges::find_if(all, fits);
  return found != std::ranges::end(all) ? &*found : nullptr;
}

auto* first_with(auto&& all, auto member, const auto& value) {
  return first_if(all, [&](const auto& each) { return each.*member == value; });
}

inline const model::Value& member_of(const model::Value& object, std::string_view key) {
  const model::Value* member = object.member(key);
  return member != nullptr ? *member : model::Value::null();
}

inline const model::Buffer* buffer_named(const model::Recording& recording, std::string_view name) {
  return first_with(recording.buffers, &model::Buffer::name, name);
}

// The facts are tried in turn.
inline const model::Statement* stated(const model::Recording& recording,
                                      std::initializer_list<std::string_view> facts) {
  for (const std::string_view fact : facts) {
    if (const auto* found = first_with(recording.stated, &model::Statement::fact, fact))
      return found;
  }
  return nullptr;
}

}  // namespace cudnnspy
