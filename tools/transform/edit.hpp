// The means by which a pass changes a recording.
#pragma once

#include <functional>
#include <set>

#include "core/model/recording.hpp"
#include "tools/ops/operation.hpp"

namespace cudnnspy::transform {

using model::Call;
using model::Recording;
using model::Value;
using ops::Field;
using ops::Fields;
using ops::Numbers;
using ops::Order;
using ops::Place;

void put(Recording& recording, const Place& place, Value value);

// Each element of the argument, or of the backend attribute, that has this name.
Fields fields_in(const Recording& recording, const Call& call, std::string_view name);
// The same, over all calls or in the latest that gives it to one object.
Fields fields_named(const Recording& recording, std::string_view name);
Fields fields_of(const Recording& recording, const std::string& object, std::string_view name);
// The first of those. Null if there is none.
Field field_of(const Recording& recording, const std::string& object, std::string_view name);

// The object that the call creates, sets or destroys; empty if there is none.
const std::string& subject_of(const Call& call);
// A backend descriptor's type; empty for other objects.
const std::string& kind_of(const Recording& recording, const std::string& object);
// Calls visit for each object and buffer that the arguments name.
void for_each_name(const Call& call,
                   const std::function<void(size_t argument, const std::string&)>& visit);

Call make_call(api::Fn id, Value::List args);
// For cudnnBackendSetAttribute.
void set_elements(Call& call, Value::List elements);

// Gives names that the recording does not have.
class NewNames {
 public:
  explicit NewNames(const Recording& recording);
  std::string operator()(const std::string& noun);

 private:
  std::set<std::string> taken_;
};

// Removes the objects and buffers that no remaining call depends on.
void drop_unused(Recording& recording);

// Makes this call the last, and the one under study.
void end_at(Recording& recording, size_t call);

// After descriptors have changed, gives each buffer the size that they now ask for.
void fit_buffers(Recording& recording, const Recording& before);

}  // namespace cudnnspy::transform
