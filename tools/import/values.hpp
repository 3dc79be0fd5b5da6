// From the log's spelling of a value to a replay file's.
#pragma once

#include "core/api/api.hpp"
#include "core/model/value.hpp"

namespace cudnnspy::importer {

using api::Element, api::EnumId, api::Fn, api::Function, api::Role, model::Value;

// Each gives nothing for text that is no such value.
std::optional<int64_t> integer_in(std::string_view text);
// With 0x, or as Windows prints one, without.
std::optional<uint64_t> address_in(std::string_view text);
std::optional<model::Value> value_in(std::string_view text, api::Type type, api::VersionId version);
std::optional<model::Value> enum_in(std::string_view text, api::EnumId type,
                                    api::VersionId version);
std::optional<model::Value> real_in(std::string_view text);
std::optional<model::Value::List> list_in(std::string_view text, api::Type type,
                                          api::VersionId version);
std::vector<int64_t> integers_in(std::string_view text);

std::string list_text(const std::vector<int64_t>& numbers);

// For a number as cudnnGetVersion gives it: the nearest major that the spec has.
api::VersionId version_of(int64_t release);

// The first failing cuDNN status that the text names; empty if there is none.
std::string status_in(std::string_view text);

}  // namespace cudnnspy::importer
