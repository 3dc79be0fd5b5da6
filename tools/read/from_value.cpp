#include "tools/read/from_value.hpp"

#include <fmt/format.h>

#include "core/model/json.hpp"
#include "core/model/text.hpp"
#include "tools/read/bad_input.hpp"
#include "tools/read/lookup.hpp"

namespace cudnnspy::read {
namespace {

// The names of the arguments tell which of a function's signatures was called.
const api::Function& signature_for(std::span<const api::Function> signatures, const Value& args) {
  for (const api::Function& function : signatures) {
    const auto given = [&](const api::Parameter& p) { return args.member(p.name) != nullptr; };
    if (args.get<Value::Members>()->size() == function.parameters.size() &&
        std::ranges::all_of(function.parameters, given)) {
      return function;
    }
  }
  return signatures.back();
}

}  // namespace

void reject(const std::string& place, std::string_view expected, const Value& found) {
  constexpr size_t kLongest = 80;
  const std::string text = model::json_line(found);
  throw BadInput(place + ": expected " + std::string(expected) + ", found " +
                 model::printable(text.substr(0, kLongest)) +
                 (text.size() > kLongest ? "..." : ""));
}

void require_at_most(const std::string& place, size_t most, size_t elements) {
  if (elements <= most) return;
  throw BadInput(
      fmt::format("{}: expected at most {:L} elements, found {:L}", place, most, elements));
}

size_t index_among(std::span<const char* const> names, const Value& value,
                   const std::string& place) {
  const size_t index = std::ranges::find(names, value.text()) - names.begin();
  if (index < names.size()) return index;
  reject(place,
         fmt::format("{} or {}", fmt::join(names.first(names.size() - 1), ", "), names.back()),
         value);
}

void from_value(const Value& value, const std::string& /*place*/, Value& out) { out = value; }

void from_value(const Value& value, const std::string& place, bool& out) {
  if (value.get<bool>() == nullptr) reject(place, "true or false", value);
  out = *value.get<bool>();
}

void from_value(const Value& value, const std::string& place, int64_t& out) {
  if (!value.integer()) reject(place, "a whole number", value);
  out = *value.integer();
}

void from_value(const Value& value, const std::string& place, uint64_t& out) {
  if (!value.unsigned_integer()) reject(place, "a whole number, not below 0", value);
  out = *value.unsigned_integer();
}

void from_value(const Value& value, const std::string& place, std::string& out) {
  if (value.get<std::string>() == nullptr) reject(place, "a string", value);
  out = value.text();
}

void from_value(const Value& value, const std::string& place, model::Call& out) {
  if (value.get<Value::Members>() == nullptr) reject(place, "an object", value);
  const Value& name = member_of(value, "fn");
  const Value& args = member_of(value, "args");
  const auto signatures = api::functions_named(name.text());
  if (signatures.empty()) reject(place + ".fn", "a function that this cudnnspy knows", name);
  if (args.get<Value::Members>() == nullptr) reject(place + ".args", "an object", args);

  out.function = &signature_for(signatures, args);
  for (const auto& [key, given] : *args.get<Value::Members>()) {
    if (!out.function->index_of(key)) reject(place + ".args", "a parameter of " + name.text(), key);
  }
  out.args.reserve(out.function->parameters.size());
  for (const api::Parameter& parameter : out.function->parameters) {
    const Value* given = args.member(parameter.name);
    if (given == nullptr) throw BadInput(place + ".args: " + parameter.name + " is missing");
    out.args.push_back(*given);
  }
  const Value& status = member_of(value, "status");
  if (!status.is_null()) from_value(status, place + ".status", out.status);
}

}  // namespace cudnnspy::read
