// Copies a call's arguments into a record, as the spec directs.
#pragma once

#include <algorithm>

#include "shim/process/safe_read.hpp"
#include "shim/track/blas.hpp"
#include "shim/track/encode.hpp"
#include "shim/track/host_values.hpp"
#include "shim/track/object_table.hpp"
#include "shim/track/row.hpp"

namespace cudnnspy::track {

template <class Row>
class Encoder {
 public:
  explicit Encoder(const Invocation& call)
      : call_(call), words_(call.words), status_(call.status) {}

  // With one reference, and not yet part of any history. Null if there is no memory.
  [[nodiscard]] Record* encode(Pool& pool) const {
    const size_t arity = function().parameters.size();
    Piece pieces[Row::kMostParameters];
    size_t link_count = 0;
    size_t bytes = 0;
    Row::for_each_indirect(call_, [&](size_t index) {
      const Piece& piece = pieces[index] = plan(index);
      link_count += piece.links ? piece.count : 0;
      bytes += piece.links ? 0 : piece.padded_bytes();
    });
    HostValue values[kMostHostValues];
    const size_t value_count = runs_plan(function()) ? host_values(call_, values) : 0;

    size_t offset = sizeof(Record) + link_count * sizeof(Link) + (arity + 1) * sizeof(Word);
    Record* record = pool.allocate(offset + bytes + value_count * sizeof(HostValue), link_count);
    if (record == nullptr) return nullptr;
    record->status = status_;
    record->function = &call_.function;
    record->library = &call_.library;
    Word* words = record->words();
    copy_words(words, words_, arity);
    if (takes_launch_config(function()) && words_[0] != 0) {
      record->address =
          element<Word>(api::from_word<const char*>(words_[0]), kStreamInConfig).value_or(0);
    }

    size_t next_link = 0;
    Row::for_each_indirect(call_, [&](size_t index) {
      const Piece& piece = pieces[index];
      const size_t start = piece.links ? next_link : offset;
      size_t copied = 0;
      if (piece.links) {
        copied = link(*record, next_link, function().parameters[index], piece);
        next_link += piece.count;
      } else if (piece.count > 0) [[likely]] {
        char* target = reinterpret_cast<char*>(record) + offset;
        offset += piece.padded_bytes();
        // A value of unknown width decodes the same every time.
        std::memset(target, 0, sizeof(Word));
        copied = copy(piece, target);
      }
      const Span::State state = copied == piece.count ? piece.state
                                : copied > 0          ? Span::kCutShort
                                                      : Span::kUnreadable;
      words[index] = Span::as_word(start, copied, state);
    });
    std::copy_n(values, value_count,
                reinterpret_cast<HostValue*>(reinterpret_cast<char*>(record) + offset));
    words[arity] = Span::as_word(offset, value_count, Span::kWhole);
    return record;
  }

 private:
  using Role = api::Role;

  static constexpr int64_t kLongestOutput = 64;  // Outputs only inform.
  static constexpr int64_t kLongestPlausibleAttribute = 4096;

  // What is to be copied for one parameter.
  struct Piece {
    const char* source;
    size_t count;
    size_t element_size;
    bool links;
    Span::State state;
    bool may_be_unreadable;  // Even if the call succeeded.

    [[nodiscard]] size_t padded_bytes() const { return (count * element_size + 7) / 8 * 8; }
  };

  [[nodiscard]] const api::Function& function() const { return Row::of(call_); }

  [[nodiscard]] Piece plan(size_t index) const {
    const api::Parameter& parameter = function().parameters[index];
    const api::Type type = element_type(parameter, words_);
    const auto* pointer = api::from_word<const char*>(words_[index]);
    Piece piece{pointer, 1, type.size(), holds_links(parameter, type), Span::kWhole};
    if (pointer == nullptr) [[unlikely]] {
      return {nullptr, 0, 0, piece.links, Span::kNull};
    }
    int64_t limit = parameter.limit;
    switch (parameter.role) {
      case Role::kReads:
      case Role::kFills:
      case Role::kBuffer:
        piece.source = reinterpret_cast<const char*>(&words_[index]);
        return piece;
      case Role::kScale:
        if (api::is_blas(function().library)) return blas_scale(index);
        piece.element_size =
            data_type_at(call_, parameter.typed_by) == api::CUDNN_DATA_DOUBLE ? 8 : 4;
        return piece;
      case Role::kElement: return one_element(pointer, parameter.typed_by);
      case Role::kAttribute:
        if (sets_constant(*parameter.attributes, type, words_)) [[unlikely]] {
          return one_element(api::from_word<const char*>(element<Word>(pointer, 0).value_or(0)), 0);
        }
        if (status_ != 0 && piece.element_size > 1) limit = kLongestPlausibleAttribute;
        break;
      case Role::kOutput:
      case Role::kAttributeResult:
        if (piece.links) break;
        if (status_ != 0) return {nullptr, 0, 0, false, Span::kNotWritten};
        limit = std::min(limit, kLongestOutput);
        break;
      default: break;
    }
    int64_t wanted = length(parameter.length, type);
    if (parameter.returned != api::kNoParameter && !piece.links) {
      wanted = std::min(wanted, returned_count(call_, parameter));
    }
    piece.count = std::max<int64_t>(wanted, 0);
    const bool attribute =
        parameter.role == Role::kAttribute || parameter.role == Role::kAttributeResult;
    if (attribute && piece.links && wanted > kLongestPlausibleAttribute) [[unlikely]] {
      // cuDNN may go through the elements until it refuses one, whatever the count.
      piece.count =
          std::max<size_t>(leading_objects(pointer, std::min<size_t>(wanted, parameter.limit)), 1);
      if (piece.count < static_cast<size_t>(wanted)) piece.state = Span::kCutShort;
    } else if (wanted > limit) [[unlikely]] {
      piece.state = Span::kCutShort;
      // Such a count is the mistake. An attribute with one element may be set in spite of it.
      piece.count = parameter.role == Role::kOutput || is_filled(parameter) ? limit
                    : attribute                                             ? 1
                                                                            : 0;
    }
    return piece;
  }

  // The shim can have missed a change of pointer mode, and a direct read of device memory would
  // crash. So it is kept for the usual case: a variable in a nearby frame of the caller.
  [[nodiscard]] Piece blas_scale(size_t index) const {
    constexpr Word kNearby = 64 << 10;
    const api::Parameter& parameter = function().parameters[index];
    const TableEntry owner(words_[parameter.typed_by]);
    const ScaleForm form = scale_form(function(), words_, parameter, owner.history());
    if (!form.on_host)
      return {reinterpret_cast<const char*>(&words_[index]), 1, sizeof(Word), false,
              Span::kOnDevice};
    const bool is_nearby = words_[index] - api::to_word(__builtin_frame_address(0)) < kNearby;
    return {api::from_word<const char*>(words_[index]), 1, form.type->bytes(), false, Span::kWhole,
            !is_nearby || owner.history() == nullptr};
  }

  [[nodiscard]] Piece one_element(const char* source, size_t typed_by) const {
    const size_t size = element_size_at(call_, typed_by);
    if (source == nullptr || size == 0) return {nullptr, 0, 0, false, Span::kUnreadable};
    return {source, 1, size, false, Span::kWhole};
  }

  [[nodiscard]] int64_t length(api::Length rule, api::Type type) const {
    const Word word = words_[rule.parameter];
    switch (rule.kind) {
      case api::Length::kFixed: return rule.number;
      case api::Length::kParameter:
        if (function().parameters[rule.parameter].type.element == api::Element::kUint32) {
          return int64_t{static_cast<uint32_t>(word)} - rule.number;
        }
        return function().parameters[rule.parameter].type.size() == 4
                   ? int64_t{static_cast<int32_t>(word)} - rule.number
                   : static_cast<int64_t>(word - rule.number);
      case api::Length::kDimension: return dimension_of(word, rule.number);
      case api::Length::kBytes:
        return static_cast<int64_t>(std::min<Word>(word / type.size(), INT64_MAX));
      case api::Length::kSum: break;
    }
    return sum_of(rule.parameter);
  }

  [[nodiscard, gnu::noinline]] int64_t sum_of(size_t index) const {
    const Piece terms = plan(index);
    int64_t sum = 0;
    for (size_t i = 0; i < terms.count; ++i) {
      sum += std::max(0, element<int32_t>(terms.source, i).value_or(0));
    }
    return sum;
  }

  // Success shows that the first element is readable, but cuDNN ignores or truncates some counts.
  [[nodiscard]] bool surely_readable(const char* source, size_t bytes) const {
    if (status_ == 0) return is_within_one_page(source, bytes);
    // The arguments themselves are ours. A poll that is not ready has nothing else.
    return api::to_word(source) - api::to_word(&words_[0]) <
           function().parameters.size() * sizeof(Word);
  }

  // Gives the number of elements that could be read.
  size_t copy(const Piece& piece, char* target) const {
    const size_t bytes = piece.count * piece.element_size;
    if (piece.may_be_unreadable || !surely_readable(piece.source, bytes)) [[unlikely]] {
      return process::safe_read(target, piece.source, bytes) / piece.element_size;
    }
    copy_bytes(target, piece.source, bytes);
    return piece.count;
  }

  template <class T>
  [[nodiscard]] std::optional<T> element(const char* array, size_t index) const {
    T value{};
    if (surely_readable(array, (index + 1) * sizeof value)) [[likely]] {
      std::memcpy(&value, array + index * sizeof value, sizeof value);
    } else if (process::safe_read(&value, array + index * sizeof value, sizeof value) <
               sizeof value) {
      return {};
    }
    return value;
  }

  // Gives the number of objects whose addresses could be read.
  size_t link(Record& record, size_t first, const api::Parameter& parameter,
              const Piece& piece) const {
    size_t readable = piece.count;
    for (size_t i = 0; i < piece.count; ++i) {
      const auto found = i < readable ? element<Word>(piece.source, i) : std::nullopt;
      if (!found) readable = std::min(readable, i);
      const Word address = found.value_or(0);
      Record* history = address == 0                      ? nullptr
                        : parameter.role == Role::kBuffer ? find_history(buffer_key(address))
                        : is_filled(parameter)            ? creation_of(address)
                                                          : find_history(address);
      record.set_link(first + i, history, address);
    }
    return readable;
  }

  const Invocation& call_;
  const Word* words_;
  int32_t status_;
};

}  // namespace cudnnspy::track
