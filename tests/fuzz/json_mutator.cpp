// Keeps inputs JSON: a change replaces, copies or removes values, since few changes of bytes would
// get past the file check.

#include <algorithm>
#include <map>
#include <random>

#include "core/api/api.hpp"
#include "core/model/json.hpp"
#include "tests/fuzz/input.hpp"
#include "tools/read/bad_input.hpp"
#include "tools/read/parse_json.hpp"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

namespace cudnnspy::fuzz {
namespace {

using model::Value;

class Mutator {
 public:
  explicit Mutator(unsigned seed) : random_(seed) {}

  // Takes one value from the donor, which may be the root itself.
  void change(Value& root, Value& donor) {
    const Place place = any_place(root);
    Value& target = *place.value;
    if (below(4) == 0) {
      // Under the same key, a value is likely to be of the right kind.
      std::vector<Place> others = places(donor);
      std::erase_if(others, [&](const Place& other) { return other.key != place.key; });
      if (!others.empty()) target = Value(*others[below(others.size())].value);
    } else if (below(12) == 0) {
      target = below(2) == 0 ? Value() : Value(*any_place(donor).value);
    } else if (target.get<std::string>() != nullptr) {
      target = other_text(target.text());
    } else if (const auto* flag = target.get<bool>()) {
      target = !*flag;
    } else if (auto* list = const_cast<Value::List*>(target.get<Value::List>())) {
      resize(*list);
    } else if (auto* members = const_cast<Value::Members*>(target.get<Value::Members>())) {
      resize(*members);
    } else {
      target = other_number(target.integer().value_or(0));
    }
  }

 private:
  struct Place {
    std::string_view key;
    Value* value;
  };

  size_t below(size_t count) { return random_() % count; }

  static std::vector<Place> places(Value& root) {
    std::vector<Place> all{{"", &root}};
    for (size_t next = 0; next < all.size(); ++next) {
      const auto [key, value] = all[next];
      for (const Value& element : value->list()) all.push_back({key, const_cast<Value*>(&element)});
      if (const auto* members = value->get<Value::Members>()) {
        for (const auto& member : *members)
          all.push_back({member.key, const_cast<Value*>(&member.value)});
      }
    }
    return all;
  }

  // Each key is as likely as another, or the calls' many names would get all the changes.
  Place any_place(Value& root) {
    std::vector<Place> all = places(root);
    std::map<std::string_view, std::vector<Place>> by_key;
    for (const Place& place : all) by_key[place.key].push_back(place);
    if (below(2) == 0) all = std::next(by_key.begin(), below(by_key.size()))->second;
    return all[below(all.size())];
  }

  template <class Elements>
  void resize(Elements& elements) {
    if (elements.empty()) return;
    const auto any = [&] { return elements.begin() + below(elements.size()); };
    switch (below(4)) {
      case 0: elements.erase(any()); break;
      case 1: elements.erase(any(), elements.end()); break;
      case 2: std::iter_swap(any(), any()); break;
      default: elements.insert(any(), typename Elements::value_type(*any()));
    }
  }

  Value other_number(int64_t number) {
    const uint64_t edge = (uint64_t{1} << below(64)) + below(3) - 1;
    const Value numbers[] = {static_cast<int64_t>(number + below(3) - 1),
                             static_cast<int64_t>(below(9)) - 2,
                             edge,
                             static_cast<int64_t>(0 - edge),
                             INT32_MAX,
                             INT32_MIN,
                             INT64_MAX,
                             INT64_MIN,
                             UINT64_MAX,
                             below(2) == 0 ? 1e300 : -0.5};
    return numbers[below(std::size(numbers))];
  }

  std::string other_text(std::string text) {
    for (const api::Enum& type : api::kEnums) {
      if (type.find(text) != nullptr && below(8) != 0)
        return type.members[below(type.members.size())].name;
    }
    const char* const words[] = {"",          "...",           "unreadable",   "unavailable",
                                 "nan",       "crash",         "status",       "no-engine",
                                 "requested", "host",          "invalid",      "pinned",
                                 "7.0.3",     "99999999999.0", "\x1b[2J\n\"\\"};
    if (below(2) == 0) return words[below(std::size(words))];
    const size_t size = text.size();
    text.resize(size + 16);
    text.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(text.data()), size, text.size()));
    return text;
  }

  std::minstd_rand random_;
};

// 0 if there is no result.
size_t mutate(std::string_view text, std::string_view donor_text, uint8_t* out, size_t most,
              unsigned seed) try {
  Value root = read::parse_json(text);
  Value donor = read::parse_json(donor_text);
  Mutator(seed).change(root, donor);
  const std::string changed = model::json_line(root);
  if (changed.size() > most) return 0;
  std::copy(changed.begin(), changed.end(), out);
  return changed.size();
} catch (const read::BadInput&) {
  return 0;
}

}  // namespace
}  // namespace cudnnspy::fuzz

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
  using namespace cudnnspy::fuzz;
  const size_t changed = mutate(text_at(data, size), text_at(data, size), data, most, seed);
  return changed != 0 ? changed : size;
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* data, size_t size, const uint8_t* other,
                                            size_t other_size, uint8_t* out, size_t most,
                                            unsigned seed) {
  using namespace cudnnspy::fuzz;
  return mutate(text_at(data, size), text_at(other, other_size), out, most, seed);
}
