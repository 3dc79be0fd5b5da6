#include "shim/track/log_line.hpp"

#include <charconv>

#include "core/api/data_type.hpp"
#include "core/api/status.hpp"
#include "core/model/elements.hpp"
#include "core/model/names.hpp"
#include "core/model/text.hpp"
#include "shim/track/array_bounds.hpp"
#include "shim/track/decode.hpp"
#include "shim/track/encode.hpp"
#include "shim/track/history.hpp"
#include "shim/track/slice.hpp"

namespace cudnnspy::track {
namespace {

using api::Element;
using api::Fn;
using api::ObjectId;
using api::Role;

std::atomic<uint64_t> generation = 1;

uint8_t place_of(Word key) { return key * 0x9e3779b97f4a7c15U >> 56; }

template <class T>
T load(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

// The eight characters for 32 bits, all at once: addresses make up much of a log.
uint64_t hex_digits(uint64_t bits) {
  constexpr uint64_t kEachByte = 0x0101010101010101;
  bits = (bits | bits << 16) & 0x0000ffff0000ffff;
  bits = (bits | bits << 8) & 0x00ff00ff00ff00ff;
  bits = (bits | bits << 4) & 0x0f * kEachByte;
  const uint64_t letters = (bits + 6 * kEachByte) >> 4 & kEachByte;
  return __builtin_bswap64(bits + '0' * kEachByte + letters * ('a' - '0' - 10));
}

std::string result_text(const api::Function& function, Word result) {
  if (function.returns == api::Returns::kNumber) return std::to_string(result);
  if (function.returns != api::Returns::kText || result == 0) return "";
  return api::from_word<const char*>(result);
}

bool is_single(const api::Parameter& parameter) {
  return parameter.length.kind == api::Length::kFixed && parameter.length.number == 1;
}

// Whether each element prints as its type alone directs.
bool has_plain_elements(const Record& call, size_t index, api::Type type, Span own) {
  const api::Parameter& parameter = call.function->parameters[index];
  if (own.state != Span::kWhole) return false;
  if (parameter.role == Role::kAttribute) {
    return type.element != Element::kChar &&
           call.int32(parameter.attributes->name_at) != parameter.attributes->constant;
  }
  return parameter.role != Role::kScale && parameter.role != Role::kElement &&
         parameter.length.kind != api::Length::kSum && type.element != Element::kChar &&
         (!is_single(parameter) ||
          (call.span(index).count == 1 && type.element < Element::kAddress));
}

// Built by successful setters of plain values, each attribute once.
bool is_simple_pack(const Record* history) {
  uint64_t seen = 0;
  for (; history->previous != nullptr; history = history->previous) {
    if (history->status != 0 || history->link_count != 0) return false;
    if (history->is(Fn::cudnnBackendFinalize)) continue;
    if (!history->is(Fn::cudnnBackendSetAttribute)) return false;
    const uint64_t bit = uint64_t{1} << (history->int32(api::kAttributeNameAt) & 63);
    const api::Type type =
        element_type(history->function->parameters[api::kElementsAt], history->words());
    const Span own = own_elements(*history, api::kElementsAt);
    if ((seen & bit) != 0 || !has_plain_elements(*history, api::kElementsAt, type, own))
      return false;
    seen |= bit;
  }
  return seen != 0 && history->form == Record::Form::kCall;
}

}  // namespace

void LineWriter::forget_texts() { generation.fetch_add(1, std::memory_order_relaxed); }

inline char* LineWriter::room(size_t bytes) {
  if (size_ + bytes > buffer_.size()) [[unlikely]] {
    buffer_.resize(2 * (size_ + bytes));
  }
  return buffer_.data() + size_;
}

inline void LineWriter::put(std::string_view text) {
  std::memcpy(room(text.size()), text.data(), text.size());
  size_ += text.size();
}

void LineWriter::put_address(Word address) {
  if (address == 0) return put("null");
  const int zeros = std::countl_zero(address) / 4;
  address <<= 4 * zeros;
  const uint64_t digits[] = {hex_digits(address >> 32), hex_digits(address & UINT32_MAX)};
  char* start = room(2 + sizeof digits);
  start[0] = '0';
  start[1] = 'x';
  std::memcpy(start + 2, digits, sizeof digits[0]);
  std::memcpy(start + 10, digits + 1, sizeof digits[1]);
  size_ += 2 + sizeof digits - zeros;
}

template <class Make>
void LineWriter::put_cached(Word key, const Record* history, Make make) {
  CachedText& cached = texts_[place_of(key)];
  const uint64_t now = generation.load(std::memory_order_relaxed);
  if (cached.key != key || cached.history.get() != history || cached.generation != now) {
    std::string text = make();
    cached = {key, now, Ref::share(history), std::move(text)};
  }
  put(cached.text);
}

void LineWriter::put_element(api::Type type, const char* bytes) {
  const auto put_number = [&](auto number) {
    char* start = room(20);
    size_ += std::to_chars(start, start + 20, number).ptr - start;
  };
  switch (type.element) {
    case Element::kInt32: return put_number(load<int32_t>(bytes));
    case Element::kUint32: return put_number(load<uint32_t>(bytes));
    case Element::kInt64: return put_number(load<int64_t>(bytes));
    case Element::kUint64: return put_number(load<uint64_t>(bytes));
    case Element::kAddress:
    case Element::kObject: return put_address(load<Word>(bytes));
    case Element::kEnum: break;
    default: return put(model::value_text(model::decode(type, bytes, version_)));
  }
  const Word key = Word{version_} << 48 | Word{type.index} << 32 | load<uint32_t>(bytes);
  auto& [known, name] = enum_names_[place_of(key)];
  if (known != key || name.empty()) {
    const api::Enumerator* member = api::kEnums[type.index].find(load<int32_t>(bytes), version_);
    if (member == nullptr) return put_number(load<int32_t>(bytes));
    known = key;
    name = member->name;
  }
  put(name);
}

void LineWriter::put_elements(const Record& call, size_t index, api::Type type, bool bare) {
  const Span span = call.span(index);
  if (!bare) put("[");
  for (size_t i = 0; i < span.count; ++i) {
    if (i > 0) put(", ");
    put_element(type, call.bytes(span) + i * type.size());
  }
  if (!bare) put("]");
}

void LineWriter::put_variant_pack(const Record& history) {
  if (history.previous == nullptr) return;
  const size_t start = size_;
  put_variant_pack(*history.previous);
  if (history.is(Fn::cudnnBackendFinalize)) return;
  if (size_ > start) put(", ");
  // No kernel has such an address.
  const Word key = ~Word{static_cast<uint32_t>(history.int32(api::kAttributeNameAt))};
  put_cached(key, nullptr, [&] {
    return model::attribute_label(direct_argument(history, api::kAttributeNameAt),
                                  "CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR");
  });
  put("=");
  put_elements(history, api::kElementsAt,
               element_type(history.function->parameters[api::kElementsAt], history.words()),
               history.span(api::kElementsAt).count == 1);
}

// These are new for every operator of a framework, so a cache would not help.
bool LineWriter::put_simple_object(const Link& link, api::Type type) {
  constexpr size_t kStreamAt = 1;
  constexpr size_t kDimsAt = 3;
  constexpr size_t kStridesAt = 4;
  constexpr api::Type kInt32{Element::kInt32, 0};
  const Record& history = *link.history;
  const api::DataType* data_type =
      history.is(Fn::cudnnSetTensorNdDescriptor) ? api::find_data_type(history.data_type) : nullptr;
  if (history.status != 0 || !is_object_of(&history, type)) return false;
  const size_t start = size_;
  put_address(link.address);
  put("{");
  if (history.kind == api::CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR && is_simple_pack(&history)) {
    put_variant_pack(history);
  } else if (history.is(Fn::cudnnSetStream) && type.is(ObjectId::cudnnHandle_t)) {
    put("stream=");
    const auto stream = history.links_of(kStreamAt);
    put_object(history, stream.empty() ? Link{} : stream.front(),
               history.function->parameters[kStreamAt].type, false);
  } else if (data_type != nullptr && history.span(kDimsAt).count > 0 &&
             history.span(kStridesAt).count > 0) {
    put(data_type->short_name);
    put(" ");
    put_elements(history, kDimsAt, kInt32, false);
    put(" strides ");
    put_elements(history, kStridesAt, kInt32, false);
  } else {
    size_ = start;
    return false;
  }
  put("}");
  return true;
}

void LineWriter::put_object(const Record& call, const Link& link, api::Type type, bool decoded) {
  if (link.address != 0 && link.address <= api::kLastSpecialStream &&
      type.is(ObjectId::cudaStream_t)) {
    return put(std::to_string(link.address));
  }
  if (!decoded || link.history == nullptr) return put_address(link.address);
  if (put_simple_object(link, type)) return;
  put_cached(api::to_word(link.history) + type.index, link.history,
             [&] { return Slice::object_text(call, link, type); });
}

void LineWriter::put_argument(const Record& call, size_t index) {
  const api::Function& function = *call.function;
  const api::Parameter& parameter = function.parameters[index];
  const Word& word = call.words()[index];
  if (index == function.subject) {
    if (word != 0 && call.address == 0) return put(model::kOutput);
    if (parameter.role == Role::kCreates) return put_address(call.address);
    return put_object(call, {call.previous, call.address}, parameter.type,
                      function.id == Fn::cudnnBackendFinalize);
  }
  if ((function.indirect >> index & 1) == 0) {
    if (word != 0 && parameter.role == Role::kScratch) return put(model::kOutput);
    if (word == 0 || parameter.role != Role::kKernel) {
      return put_element(parameter.type, reinterpret_cast<const char*>(&word));
    }
    return put_cached(word, nullptr,
                      [&] { return model::value_text(direct_argument(call, index)); });
  }

  const Span span = own_elements(call, index);
  const api::Type type = element_type(parameter, call.words());
  if (span.state == Span::kNull) return put("null");
  if (span.state == Span::kUnreadable) return put(model::kUnreadable);
  if (span.state == Span::kNotWritten) return put(model::kOutput);
  if (span.state == Span::kOnDevice) return put_address(call.elements<Word>(index).front());
  if (!holds_links(parameter, type)) {
    if (has_plain_elements(call, index, type, span)) {
      return put_elements(call, index, type, is_single(parameter));
    }
    return put(model::value_text(shaped(parameter, span, copied_elements(call, index, span))));
  }
  const std::span<const Link> links = call.links_of(index).first(span.count);
  if (!is_single(parameter)) put("[");
  for (const Link& link : links) {
    if (&link != links.data()) put(", ");
    put_object(call, link, type, parameter.role != Role::kBuffer && !is_filled(parameter));
  }
  if (span.state == Span::kCutShort) put(links.empty() ? "..." : ", ...");
  if (!is_single(parameter)) put("]");
}

std::string_view LineWriter::line(const Record& call, Word result) {
  const api::Function& function = *call.function;
  // Other descriptors show a dropout descriptor as it is now, not as it was when they were set.
  if (function.subject != api::kNoParameter &&
      function.parameters[function.subject].type.is(ObjectId::cudnnDropoutDescriptor_t)) {
    forget_texts();
  }
  size_ = 0;
  version_ = call.library->version();
  put(function.name);
  put("(");
  for (size_t i = 0; i < function.parameters.size(); ++i) {
    if (i > 0) put(", ");
    put(function.parameters[i].name);
    put("=");
    put_argument(call, i);
  }
  put(")");
  if (function.returns != api::Returns::kStatus) {
    const std::string text = result_text(function, result);
    if (!text.empty()) put(" = " + model::printable(text));
  } else {
    put(" = ");
    put(call.status == 0 ? api::success_name(function.library)
                         : std::string_view(status_text(call)));
  }
  put("\n");
  return {buffer_.data(), size_};
}

}  // namespace cudnnspy::track
