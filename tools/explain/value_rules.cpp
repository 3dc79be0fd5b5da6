// One argument that is wrong by itself.

#include "core/api/data_type.hpp"
#include "tools/explain/rules.hpp"

namespace cudnnspy::explain {
namespace {

using api::Role;
using model::Call;

// The failing call, then the refused setters of its descriptors: programs often ignore those.
std::vector<const Call*> refused_calls(const Case& c) {
  if (c.call == nullptr || c.is(FailureKind::kRequested) || c.failure.context_error) return {};
  std::vector<const Call*> calls;
  if (c.was_refused() || c.faulted_on_host()) calls.push_back(c.call);
  for (const model::Object* object : c.objects.named_by(*c.call)) {
    const bool ignored =
        object != c.subject() && !object->setters.empty() && !object->setters.back()->succeeded();
    if (ignored) calls.push_back(object->setters.back());
  }
  return calls;
}

// The tensors that refused calls describe, then those that the failing call was given.
std::vector<Tensor> refused_tensors(const Case& c) {
  std::vector<Tensor> tensors;
  for (const Call* call : refused_calls(c)) {
    const bool sets = call->function->subject_is(Role::kSets);
    const model::Object* subject = c.objects.find(sets ? call->args[call->function->subject] : "");
    if (subject == nullptr || call->function->id == api::Fn::cudnnBackendSetAttribute) continue;
    model::Object described = *subject;
    if (described.kind.empty()) described.setters = {call};
    if (auto tensor = model::tensor_of(&described, c.objects)) {
      tensor->name = subject->name;
      tensors.push_back(std::move(*tensor));
    }
  }
  if (c.was_refused()) {
    for (const Tensor* tensor : c.problem.tensors()) tensors.push_back(*tensor);
  }
  return tensors;
}

// Strides that overflowed an int arrive as zero or negative, and then the count says more.
uint64_t span_of(const Case& c, const Tensor& tensor) {
  const bool strided = tensor.strides.size() == tensor.dims.size() &&
                       std::ranges::all_of(tensor.strides, [](int64_t s) { return s > 0; });
  if (!strided || element_count(tensor) == 0) return element_count(tensor);
  std::optional<uint64_t> span = 1;
  for (size_t i = 0; i < tensor.dims.size(); ++i) {
    span = model::checked_sum(span, model::checked_product(tensor.dims[i] - 1, tensor.strides[i]));
  }
  uint64_t largest = span.value_or(UINT64_MAX);
  // Measured: cuDNN 7 also counts the gap after a dimension's last element.
  for (size_t i = 0; i < tensor.dims.size() && c.cudnn && c.cudnn->major == 7; ++i) {
    largest = std::max(
        largest, model::checked_product(tensor.dims[i], tensor.strides[i]).value_or(UINT64_MAX));
  }
  return largest;
}

std::string how_to_shrink(const Case& c, Tensor tensor) {
  for (size_t axis = 0; axis < tensor.dims.size(); ++axis) {
    if (axis == 1 && c.problem.first<ops::Convolution>() != nullptr && tensor.dims.size() > 2 &&
        tensor.dims[2] > 1)
      return "One sample is already too large: crop or shrink it, or run it in overlapping tiles.";
    const int64_t given = tensor.dims[axis];
    int64_t fits = 0;
    for (int64_t step = int64_t{1} << 30; step > 0; step /= 2) {
      tensor.dims[axis] = fits + step;
      if (span_of(c, tensor) <= kLargestSpan) fits += step;
    }
    tensor.dims[axis] = given;
    if (fits > 0) {
      return fmt::format("Split it along dimension {}: {:L} is the most that fits, not {:L}.", axis,
                         fits, given);
    }
  }
  return "Split it into smaller tensors.";
}

Finding too_large(const Case& c, const Tensor& tensor, Confidence confidence, const char* limit) {
  return Cause{id::kSizeLimit, confidence,
               fmt::format("{} {} spans {:L} elements. {} {:L}.", tensor.name,
                           dims_text(tensor.dims), span_of(c, tensor), limit, kLargestSpan),
               how_to_shrink(c, tensor)};
}

Finding tensor_too_large_to_describe(const Case& c) {
  if (!c.function.starts_with("cudnnSetTensor") && c.subject() != nullptr) return {};
  for (const Tensor& tensor : refused_tensors(c)) {
    const bool is_tensor = !tensor.strides.empty() || c.subject() != nullptr;
    if (!tensor.uid && is_tensor && span_of(c, tensor) > kLargestSpan) {
      return too_large(c, tensor, kHigh, "A legacy tensor, strides counted, may span at most");
    }
  }
  return {};
}

// The filter setter and the backend API accept these, and the operation fails later.
Finding tensor_too_large_to_index(const Case& c) {
  if (!c.involves_gpu() || !(c.was_refused() || c.is_execution_failure())) return {};
  for (const Tensor* tensor : c.problem.tensors()) {
    if (!tensor->is_virtual && span_of(c, *tensor) > kLargestSpan) {
      return too_large(c, *tensor, kMedium,
                       "Most of cuDNN's kernels are reported to index at most");
    }
  }
  return {};
}

Finding wrong_number_of_dimensions(const Case& c) {
  for (const Call* call : refused_calls(c)) {
    const std::string name = call->function->name;
    const ops::Problem problem = ops::decode(c.recording, c.objects, *call);
    const ops::Node& setter = *problem.operations.front();
    if (!setter.is_setter()) continue;
    const bool spatial = !setter.window_rank.is_null();
    const int64_t most = kMostDimensions - (spatial ? 2 : 0);
    const int64_t least = setter.takes({spec::tensorDesc}) && c.cudnn >= Version{9, 0} ? 2 : 3;
    const auto count = spatial ? setter.window_rank.integer() : call->arg(spec::nbDims).integer();
    if (count > most) {
      return Cause{
          id::kSizeLimit, kHigh,
          fmt::format("{} was given {} dimensions, and takes at most {}.", name, *count, most),
          fmt::format("Merge adjacent dimensions until there are {} or fewer.", most)};
    }
    if (count && *count < least && setter.takes({spec::tensorDesc, spec::filterDesc})) {
      return Cause{id::kInvalidValue, c.cudnn || *count < 2 ? kHigh : kMedium,
                   fmt::format("{} was given {} dimensions, and needs {}.", name, *count, least),
                   "Add dimensions of size 1. Most operations want 4 or 5 in all."};
    }
  }
  return {};
}

Finding empty_dimension(const Case& c) {
  for (const Tensor& tensor : refused_tensors(c)) {
    for (size_t axis = 0; axis < tensor.dims.size(); ++axis) {
      if (tensor.dims[axis] > 0) continue;
      return Cause{
          id::kInvalidValue, kHigh,
          fmt::format("Dimension {} of {} {} is {}. Every dimension must be at least 1.", axis,
                      tensor.name, dims_text(tensor.dims), tensor.dims[axis]),
          tensor.dims[axis] == 0
              ? "Skip the call for an empty tensor, or find what made it empty: often a last batch "
                "with no samples, or an image that shrank to nothing."
              : "Make it 1 or more. A negative size is usually a placeholder that was never filled "
                "in, an input smaller than its window, or an overflow of a 32-bit integer."};
    }
  }
  return {};
}

Finding zero_stride(const Case& c) {
  for (const Tensor& tensor : refused_tensors(c)) {
    if (tensor.uid || tensor.strides.size() != tensor.dims.size()) continue;
    for (size_t axis = 0; axis < tensor.dims.size(); ++axis) {
      const bool excused = tensor.dims[axis] == 1 && c.cudnn >= Version{8, 0};
      if (tensor.strides[axis] != 0 || excused || span_of(c, tensor) > kLargestSpan) continue;
      return Cause{id::kInvalidValue, tensor.dims[axis] > 1 || c.cudnn ? kHigh : kMedium,
                   fmt::format("Dimension {} of {} {} has a stride of 0 (strides {}).", axis,
                               tensor.name, dims_text(tensor.dims), dims_text(tensor.strides)),
                   "Copy the broadcast view into a tensor of its own. " + advice::copy_the_view(c)};
    }
  }
  return {};
}

Finding malformed_backend_tensor(const Case& c) {
  const model::Object* subject = c.subject();
  if (c.function != "cudnnBackendFinalize" || !c.was_refused() || subject == nullptr) return {};
  const auto tensor = model::tensor_of(subject, c.objects);
  if (!tensor) return {};
  // By their counts, since a file holds no elements of an array that is too long.
  const auto count_of = [&](const char* attribute) {
    const Call* setter = subject->setter_of(attribute);
    return setter != nullptr ? setter->args[api::kElementCountAt].integer().value_or(0) : 0;
  };
  const int64_t dimensions = count_of(spec::CUDNN_ATTR_TENSOR_DIMENSIONS);
  const int64_t strides = count_of(spec::CUDNN_ATTR_TENSOR_STRIDES);
  if (dimensions > kMostDimensions) {
    return Cause{id::kSizeLimit, kHigh,
                 fmt::format("The tensor has {} dimensions, and may have at most {}.", dimensions,
                             kMostDimensions),
                 "Give the length of the array of dimensions as its count. If it really is so "
                 "long, merge adjacent dimensions."};
  }
  for (const char* attribute : {"DATA_TYPE", "DIMENSIONS", "STRIDES", "BYTE_ALIGNMENT"}) {
    const std::string name = std::string("CUDNN_ATTR_TENSOR_") + attribute;
    if (!subject->attribute(name).is_null()) continue;
    return Cause{id::kInvalidValue, kHigh, "The tensor was finalized without " + name + ".",
                 "Set that attribute first."};
  }
  if (dimensions != strides) {
    return Cause{id::kShapeMismatch, kHigh,
                 fmt::format("The tensor has {} dimensions and {} strides.", dimensions, strides),
                 "Give one stride for each dimension."};
  }
  const api::DataType* type = api::find_data_type(tensor->data_type);
  const int64_t size = type != nullptr ? static_cast<int64_t>(type->bytes()) : 1;
  const int64_t alignment =
      subject->attribute(spec::CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT).first().integer().value_or(size);
  if (alignment > 0 && alignment % size == 0) return {};
  return Cause{id::kInvalidValue, kHigh,
               fmt::format("The tensor's byte alignment is {}, which is not a positive multiple of "
                           "its element size, {}.",
                           alignment, size),
               "Give the alignment that its buffer really has, such as 16."};
}

Finding outside(const Call& call, const ops::Range& range) {
  const model::Setting& given = *range.given;
  Finding finding;
  model::for_each_element(given.value, [&](const model::Value& element) {
    const double value = element.real().value_or(range.least);
    if (value >= range.least && value <= range.most.value_or(value)) return;
    const std::string allowed = range.most ? fmt::format("from {} to {}", range.least, *range.most)
                                           : fmt::format("at least {}", range.least);
    finding = Cause{id::kInvalidValue, kHigh,
                    fmt::format("{} was given {} = {}, which must be {}.", call.function->name,
                                given.name, model::value_text(given.value), allowed),
                    fmt::format("Change {}: the nearest value that passes is {}.", given.name,
                                range.most && value > *range.most ? *range.most : range.least)};
  });
  return finding;
}

Finding value_out_of_bounds(const Case& c) {
  for (const Call* call : refused_calls(c)) {
    for (const ops::Operation& operation : ops::decode(c.recording, c.objects, *call).operations) {
      ops::Node node = *operation;
      // This belongs to no operation.
      if (c.function == spec::cudnnBackendFinalize)
        node.add_range({spec::CUDNN_ATTR_TENSOR_STRIDES}, 0);
      for (const ops::Range& range : node.ranges) {
        if (Finding finding = outside(*call, range)) return finding;
      }
    }
  }
  return {};
}

Finding bad_sequence_lengths(const Case& c) {
  const auto* rnn = c.problem.first<ops::Rnn>();
  if (rnn == nullptr || !rnn->is_data_setter || !c.was_refused()) return {};
  const Numbers lengths = rnn->lengths.integers();
  const int64_t most = rnn->longest.value_or(0);
  const int64_t least = c.cudnn && c.cudnn->major == 7 ? 1 : 0;
  for (size_t i = 0; i < lengths.size(); ++i) {
    if (lengths[i] < least || lengths[i] > most) {
      return Cause{
          id::kInvalidValue, kHigh,
          fmt::format("Sequence {} has length {}, which must be from {} to maxSeqLength, {}.", i,
                      lengths[i], least, most),
          "Correct that length, or make maxSeqLength the longest of them."};
    }
    if (rnn->is_packed && i > 0 && lengths[i] > lengths[i - 1] && c.has_category("BAD_PARAM")) {
      return Cause{id::kInvalidValue, kHigh,
                   fmt::format("Sequence {} (length {}) is longer than the one before it ({}), and "
                               "a packed batch must be sorted.",
                               i, lengths[i], lengths[i - 1]),
                   "Sort the batch with the longest first, or use an unpacked layout."};
    }
  }
  return {};
}

// A file holds an enum as a number only where that version's header has no name for it.
Finding unknown_enum(const Case& c) {
  std::vector<const Call*> calls = refused_calls(c);
  if (!calls.empty() && c.function == "cudnnBackendFinalize" && c.subject() != nullptr) {
    calls.insert(calls.end(), c.subject()->setters.begin(), c.subject()->setters.end());
  }
  for (const Call* call : calls) {
    for (size_t i = 0; i < call->args.size(); ++i) {
      const api::Type type = call->type_of(i);
      const model::Value& value =
          call->args[i].list().empty() ? call->args[i] : call->args[i].first();
      const auto number = value.integer();
      if (type.element != api::Element::kEnum || !number) continue;
      const bool is_result = call->function->parameters[i].role == Role::kOutput ||
                             call->function->parameters[i].role == Role::kAttributeResult;
      if (is_result) continue;
      const api::Enum& names = api::kEnums[type.index];
      const auto version = api::version_by_label(call->function->library,
                                                 c.cudnn ? std::to_string(c.cudnn->major) : "");
      const auto has_it = [&](const api::Enumerator& member) {
        return member.value == *number && (!version || (member.versions >> *version & 1) != 0);
      };
      if (std::ranges::any_of(names.members, has_it)) continue;
      return Cause{
          id::kInvalidValue, kHigh,
          fmt::format("{} was given {} = {}, which is no {} in this version.", call->function->name,
                      call->function->parameters[i].name, *number, names.name),
          "Pass one of the header's names. Look for an uninitialised variable, swapped "
          "arguments, or a program built with the header of a newer version."};
    }
  }
  return {};
}

// Most buffers and a few descriptors are optional, so only those that never are count.
bool is_required(const Case& c, const api::Parameter& parameter) {
  const auto& named = c.operation().required;
  const auto parameters = c.call->function->parameters;
  const std::string_view descriptor = parameter.extent;
  switch (parameter.role) {
    case Role::kCreates:
    case Role::kSets:
    case Role::kDestroys:
    case Role::kArray:
    case Role::kScale: return true;
    case Role::kBuffer:
      // A descriptor's later buffers can be optional, as a divisive normalisation's means are.
      if (std::ranges::count(named, descriptor) > 0 &&
          &parameter == &*std::ranges::find(parameters, descriptor, &api::Parameter::extent))
        return true;
      [[fallthrough]];
    case Role::kReads:
      return std::ranges::count(named, parameter.name) > 0 ||
             parameter.type.is(api::ObjectId::cudaEvent_t) ||
             ops::is_among(parameter.name,
                           {spec::handle, spec::descriptor, spec::executionPlan, spec::variantPack,
                            spec::tensorDesc, spec::filterDesc, spec::dst, spec::src});
    default: return false;
  }
}

Finding null_pointer(const Case& c) {
  const bool fits =
      c.was_refused() || c.faulted_on_host() || c.status == spec::cudaErrorInvalidResourceHandle;
  if (c.call == nullptr || !fits) return {};
  Finding finding;
  for (size_t i = 0; i < c.call->args.size(); ++i) {
    const api::Parameter& parameter = c.call->function->parameters[i];
    const bool unreadable = c.call->args[i].text() == model::kUnreadable;
    const bool required = is_required(c, parameter);
    const bool likely = parameter.role == Role::kOutput || parameter.role == Role::kAttribute;
    if (!unreadable && !(c.call->args[i].is_null() && (required || likely))) continue;
    finding = Cause{
        unreadable ? id::kWrongMemory : id::kInvalidValue, unreadable || required ? kHigh : kMedium,
        fmt::format("{} was given {} for {}.", c.function,
                    unreadable ? "an address that the host cannot read" : "null", parameter.name),
        unreadable ? "Pass it in host memory."
                   : "Pass a valid pointer, and check the status of the call that "
                     "should have created or allocated it."};
    if (finding->confidence == kHigh) break;
  }
  return finding;
}

Finding descriptor_never_set(const Case& c) {
  if (!c.was_refused() || c.call == nullptr) return {};
  for (size_t i = 0; i < c.call->args.size(); ++i) {
    const api::Parameter& parameter = c.call->function->parameters[i];
    const model::Object* object = c.objects.find(c.call->args[i]);
    if (object == nullptr || parameter.role != Role::kReads || object->filled_by != nullptr ||
        object->spoiled_by != nullptr || !object->setters.empty() ||
        !contains(parameter.name, "Desc")) {
      continue;
    }
    return Cause{id::kInvalidValue, is_required(c, parameter) ? kHigh : kMedium,
                 fmt::format("{} ({}) was created but never set.", parameter.name, object->name),
                 "Call its setter before " + c.function + "."};
  }
  return {};
}

Finding descriptor_spoiled(const Case& c) {
  const model::Object* object = c.was_refused() ? c.spoiled_descriptor() : nullptr;
  if (object == nullptr) return {};
  const char* earlier = object->spoiled_by->function->name;
  return Cause{
      id::kInvalidValue, kMedium,
      fmt::format("An earlier {} on {} failed with {}. cuDNN often stores part of what it refuses, "
                  "so the descriptor may not hold what it was last set to.",
                  earlier, object->name, model::printable(object->spoiled_by->status)),
      fmt::format("Check the status of {}, and set the descriptor again if it fails.", earlier)};
}

}  // namespace

Rules value_rules() {
  return {null_pointer,         wrong_number_of_dimensions,   unknown_enum,
          empty_dimension,      tensor_too_large_to_describe, zero_stride,
          value_out_of_bounds,  malformed_backend_tensor,     bad_sequence_lengths,
          descriptor_never_set, tensor_too_large_to_index,    descriptor_spoiled};
}

}  // namespace cudnnspy::explain
