// Joins the lines that a terminal or a mail program has wrapped, and parts those that a web page
// has joined. A line that it cannot restore gets a fault.

#include <deque>
#include <regex>

#include "tools/import/line.hpp"
#include "tools/import/values.hpp"

namespace cudnnspy::importer {
namespace {

constexpr size_t kMostPieces = 32;
constexpr size_t kMostTextPieces = 8;
// No terminal or mail program wraps at more.
constexpr size_t kWidest = 400;
// It also bounds the recursion of std::regex.
constexpr size_t kLongestJoined = 2000;

// Whether it is well formed, and needs what stands from that place on.
bool ends_pytorch_line(const Line& line, size_t place) {
  static const std::regex kForm(
      R"((data = torch\.randn|net = torch\.nn\.Conv\dd)\([\w\[\], =.':]+\)(\.to\([\w=.]+\))?|)"
      R"(You can try to repro|(torch\.backends\.cudnn\.)?allow_tf32 = ([tT]rue|[fF]alse)|)"
      R"(ConvolutionParams|(Additional p|P)ointer addresses:|\w+: (\w+Descriptor )?0x[0-9a-f]+|)"
      R"((groups|nbDims) = \d+|(type|tensor_format) = CUDNN_[A-Z]+_[A-Z0-9x]+|)"
      R"((dim|stride)A = (\d+, ?)+|(padding|stride|dilation) = \[[\d, ]+\]|)"
      R"((Forward|Backward \w+) algorithm: \d)");
  std::match_results<std::string_view::const_iterator> match;
  const std::string_view rest = trimmed(line.body());
  return std::regex_search(rest.begin(), rest.end(), match, kForm,
                           std::regex_constants::match_continuous) &&
         (match[0].second == rest.end() || rest.starts_with("You")) &&
         line.start + match.length() > place;
}

// Wrapping drops the space that it breaks at. Outside free text, the words around it tell.
bool lost_space(std::string_view left, std::string_view right) {
  constexpr std::string_view kPhrases[] = {
      "CuDNN (",           ") function",        "function cudnn",
      ") called",          "s since",           "since start",
      "You can",           "can try",           "try to",
      "to repro",          "Pointer addresses", "Additional pointer",
      "pointer addresses", "Forward algorithm", "Backward data",
      "Backward filter",   "data algorithm",    "filter algorithm",
      "Descriptor 0x"};
  if (left.ends_with(' ') || right.starts_with(' ')) return false;
  if (contains_any(left, {"val=", "streamId="})) {
    return right.starts_with('(') ? !left.ends_with('=') : left.ends_with(',') && right[0] == 'd';
  }
  if (left.ends_with(':')) return left.size() < 2 || !is_digit(left[left.size() - 2]);
  if (is_one_of(left.back(), ";,!") || left.ends_with(" =")) return true;
  if (right.starts_with("= ") || right == "=") return true;
  return std::ranges::any_of(kPhrases, [&](std::string_view phrase) {
    return left.ends_with(before(phrase, " ")) && right.starts_with(after(phrase, " "));
  });
}

// In cuDNN's code, a space follows each comma and surrounds each binary operator.
bool lost_space_in_code(std::string_view left, std::string_view right) {
  constexpr std::string_view kOperators = "== != <= >= < > && || & | + - * / % << >> ? :";
  const bool follows_operator = is_listed(left.substr(left.rfind(' ') + 1), kOperators);
  const std::string next(before(right, " "));
  if (is_one_of(left.back(), "=!<>&|") && is_one_of(right[0], "=!<>&|")) {
    return follows_operator && !is_listed(left.back() + next, kOperators);
  }
  return follows_operator || (is_listed(next, kOperators) && left.back() != '-') ||
         left.ends_with(',') || left.ends_with(" at:") || right.starts_with("at: ");
}

// How much of the text has the prefix's punctuation and first word; 0 if it has not.
size_t size_of_like_prefix(std::string_view text, std::string_view prefix) {
  const size_t size = text.size();
  for (bool is_first = true; !(prefix = trimmed(prefix)).empty(); is_first = false) {
    text.remove_prefix(run_of(text, " ").size());
    const std::string_view ours = first_word(prefix);
    const std::string_view theirs = first_word(text);
    if (ours.empty() ? !text.starts_with(prefix[0]) : theirs.empty()) return 0;
    if (is_first && prefix[0] != text[0] && !(is_digit(prefix[0]) && is_digit(text[0]))) return 0;
    prefix.remove_prefix(std::max<size_t>(ours.size(), 1));
    text.remove_prefix(std::max<size_t>(theirs.size(), 1));
  }
  return size - text.size();
}

// What a reply or a launcher puts in front of each piece is no part of it.
std::string_view continuation_of(const Line& first, const Line& line) {
  if (line.marker != kNowhere || (line.is_log() && (first.is_log() || first.marker == kNowhere))) {
    return {};
  }
  std::string_view text = line.text;
  const std::string_view prefix = first.is_known() ? first.prefix() : run_of(first.text, "> ");
  size_t size = size_of_like_prefix(text, prefix);
  if (size == 0) size = size_of_like_prefix(text, run_of(prefix, "> "));
  if (size > 0) text.remove_prefix(std::min(size + (prefix.ends_with(' ') ? 1 : 0), text.size()));
  return trimmed(text).empty() ? "" : text;
}

bool is_whole_expression(std::string_view code) {
  const auto count = [&](char c) { return std::ranges::count(code, c); };
  return !code.empty() && count('(') == count(')') && count('[') == count(']') &&
         (is_word(code.back()) || is_one_of(code.back(), ")]"));
}

class Unwrapper {
 public:
  explicit Unwrapper(const TakeLine& take) : take_(take) {}

  void add(Line line) {
    line.width = width_of(line.text);
    const bool is_own = line.kind >= Kind::kErrorText || line.marker != kNowhere;
    if (is_own) widest_ = std::max(widest_, line.width);
    if (!lines_.empty()) {
      const Line& last = lines_.back();
      has_other_output_ |= (last.kind == Kind::kHeader || last.kind == Kind::kField) &&
                           !continuation_of(last, line).empty() && !is_unfinished(last) &&
                           !contains(last.text, "type=json");
    }
    lines_.push_back(std::move(line));
    if (lines_.back().width > kWidest) flush();
    if (lines_.size() > kMostPieces) step();
  }

  void flush() {
    while (!lines_.empty()) step();
  }

 private:
  // Joins what it can to the first line, and passes that on.
  void step() {
    used_ = 1;
    Line& line = lines_.front();
    if (line.is_cut_entry && lines_.size() > 1 && lines_[1].number > line.number &&
        lines_[1].metadata.empty() && !lines_[1].text.empty() &&
        (line.is_known() || lines_[1].kind != Kind::kOther)) {
      line.fault = Fault::kWrapped;
    } else if (is_unfinished(line)) {
      join_log_line(line);
    } else if (!line.is_log()) {
      join_error_text(line);
    }
    if (line.kind == Kind::kMessage && !is_unfinished(line) && !contains(line.text, "_SUCCESS; ")) {
      join_reason(line);
    }
    pass_on(std::move(line));
    lines_.erase(lines_.begin(), lines_.begin() + static_cast<ptrdiff_t>(used_));
  }

  // The text of that line, if it can go on from the one before it; empty if not.
  [[nodiscard]] std::string_view continuation(size_t index) const {
    return index < lines_.size() ? continuation_of(lines_.front(), lines_[index]) : "";
  }

  [[nodiscard]] bool is_from_same_writer(size_t index) const {
    const std::string_view text = lines_[index].text;
    return lines_[0].text.starts_with(text.substr(0, text.size() - continuation(index).size()));
  }

  // Whether the line before had no room for its first word, and the space that some want after it.
  [[nodiscard]] bool overflows(size_t index) const {
    const size_t word = before(trimmed(continuation(index)), " ").size();
    return word > 0 && lines_[index - 1].width + word + 2 > widest_;
  }

  // Between words of free text. Null if the text does not show how it was wrapped.
  [[nodiscard]] const char* gap_before(size_t index) const {
    if (lines_[index - 1].text.ends_with(' ') || continuation(index).starts_with(' ')) return "";
    if (lines_[index - 1].width < widest_) return " ";
    return breaks_words_ == breaks_at_spaces_ ? nullptr : breaks_words_ ? "" : " ";
  }

  void restore(Line& first, std::string text, size_t pieces) {
    Line whole(std::move(text), first.number);
    whole.metadata = std::move(first.metadata);
    whole.width = first.width;
    first = std::move(whole);
    for (; used_ < pieces; ++used_) breaks_at_spaces_ |= lines_[used_ - 1].width + 1 < widest_;
    is_wrapped_ = true;
  }

  void join_log_line(Line& first) {
    std::string text = first.text;
    bool is_certain = true;
    bool lost_indentation = false;  // Which says what descriptor a field belongs to.
    bool breaks_word = false;
    bool goes_on = false;
    for (size_t i = 1; !continuation(i).empty() && text.size() < kLongestJoined; ++i) {
      std::string_view next = continuation(i);
      is_certain &= is_from_same_writer(i);
      const bool is_indentation = trimmed(text).ends_with('!');
      // Some programs indent each further piece.
      if (!is_indentation && next.starts_with("  "))
        next.remove_prefix(next.find_first_not_of(' '));
      const char* gap = std::ranges::count(text, '"') % 2 == 1 ? gap_before(i)
                        : lost_space(text, next)               ? " "
                                                               : "";
      is_certain &= gap != nullptr;
      lost_indentation |=
          text.ends_with('!') && (lines_[i - 1].width < widest_ || !next.starts_with(' '));
      if (gap == nullptr) gap = "";
      breaks_word |= *gap == '\0' && is_word(text.back()) && is_word(next[0]);
      goes_on |= contains_any(next, {";", "called:"}) || next.ends_with("_t:");
      text.append(gap).append(next);
      const Line joined(text);
      if (is_unfinished(joined)) continue;
      is_certain &= !lost_indentation || joined.kind != Kind::kField;
      if (!is_certain || !is_well_formed(joined)) break;
      breaks_words_ |= breaks_word;
      return restore(first, std::move(text), i + 1);
    }
    // The end of a header or trailer holds nothing that is needed.
    if (first.kind == Kind::kField || first.kind == Kind::kMessage) first.fault = Fault::kCut;
    if (goes_on && (first.fault == Fault::kCut || !first.is_log())) first.fault = Fault::kWrapped;
  }

  void join_reason(Line& line) {
    const size_t start = line.text.find("Reason:", line.start) + sizeof "Reason:" - 1;
    const std::string first(trimmed(std::string_view(line.text).substr(start)));
    std::string reason = line.text.substr(start);
    std::string own = own_reason(first);
    bool is_certain = true;
    bool has_code = false;
    size_t end = used_;
    for (; overflows(end) && reason.size() < kLongestJoined; ++end) {
      std::string_view next = continuation(end);
      while (next.starts_with("  ")) next.remove_prefix(1);
      const char* gap = reason.empty() ? " " : gap_before(end);
      const bool is_code = !expression_in(trimmed(reason)).empty() || next.starts_with("at: ");
      const bool is_known = gap != nullptr || is_code;
      if (gap == nullptr) gap = lost_space_in_code(reason, next) ? " " : "";
      const std::string longer = reason + gap + std::string(next);
      std::string longer_own = own_reason(longer);
      if (longer_own.size() <= own.size()) break;  // It is other output.
      is_certain &= is_known && is_from_same_writer(end) && longer_own == trimmed(longer);
      has_code |= contains_any(next, {"->", "()", "== ", "!= ", "&& ", "|| ", "at: ", "CUDNN_"});
      reason = longer;
      own = std::move(longer_own);
    }
    const std::string_view code = expression_in(first);
    const bool looks_cut = !code.empty() && !first.ends_with('.') && !is_whole_expression(code);
    if (end == used_) {
      if (looks_cut && !continuation(end).empty()) line.fault = Fault::kCut;
      return;
    }
    const bool log_goes_on =
        end < lines_.size() && (lines_[end].is_log() || lines_[end].marker != kNowhere ||
                                (own.ends_with('.') && continuation(end).empty()));
    const bool ends_well =
        own.ends_with('.') || is_whole_expression(expression_in(own)) ||
        (breaks_words_ && !breaks_at_spaces_ && lines_[end - 2].width == widest_);
    const bool is_likely = looks_cut || (!has_other_output_ && (has_code || is_wrapped_));
    if (is_likely && is_certain && ends_well && log_goes_on) {
      return restore(line, line.text.substr(0, start) + reason, end);
    }
    // To join other output would leak it, and to drop a piece would change the reason.
    const bool is_sentence = first.ends_with('.');
    const bool reads_on =
        is_from_same_writer(used_) && (has_code || (code.empty() && !is_sentence));
    if (is_likely || is_wrapped_ || reads_on || !(has_other_output_ || is_sentence)) {
      line.fault = Fault::kCut;
    }
  }

  void join_error_text(Line& line) {
    const size_t size = line.text.size();
    std::string text = line.text;
    std::string whole;
    size_t pieces = 0;
    for (size_t i = 1; i < kMostTextPieces && size > 0; ++i) {
      const std::string_view next = continuation(i);
      const bool may_go_on = overflows(i) || (line.kind == Kind::kStatus && !next.empty());
      if (!may_go_on || !is_from_same_writer(i)) break;
      const size_t word = text.size() - last_word(text).size();
      text.append(lost_space(text, next) ? " " : "").append(next);
      if (text.size() > kLongestJoined) break;
      const std::string_view name = first_word(std::string_view(text).substr(word));
      const bool is_status = word < size && word + name.size() > size && status_in(name) == name;
      const Line joined(text);
      if (!is_status && (joined.kind != Kind::kErrorText || joined.start >= size)) break;
      if (!is_status && !ends_pytorch_line(joined, size)) continue;
      whole = text;
      pieces = i + 1;
      if (is_status || contains(text, "You can try")) break;
    }
    if (pieces > 0) restore(line, std::move(whole), pieces);
    if (line.kind != Kind::kErrorText || continuation(used_).empty()) return;
    if (std::ranges::count(line.body(), '(') > std::ranges::count(line.body(), ')'))
      line.fault = Fault::kCut;
    // A paragraph that was filled again breaks anywhere.
    if (line.is_paragraph && lines_[used_].kind == Kind::kErrorText) line.fault = Fault::kWrapped;
  }

  void pass_on(Line line) {
    const bool is_fragment =
        line.kind == Kind::kOther && contains_any(line.text, {"; val=", "type=cudnn"});
    if (is_fragment && has_log_) line.fault = Fault::kWrapped;
    const size_t end_of_header = line.text.find("() called:");
    if (line.kind != Kind::kHeader && line.marker < end_of_header && end_of_header != kNowhere) {
      line.fault = Fault::kMixed;
    }
    has_log_ |= line.is_log();
    line.may_be_wrapped = is_wrapped_ || line.fault != Fault::kNone;
    // Buffered output breaks off in the middle of a line, and another process's starts there.
    if (line.kind == Kind::kHeader && line.start > 3 && line.marker < line.start - 3 &&
        is_unfinished(Line(line.text.substr(0, line.start - 3)))) {
      line.fault = Fault::kMixed;
      return take_(std::move(line));
    }
    size_t end = line.marker == kNowhere ? kNowhere : find_marker(line.text, line.marker + 2);
    if (end == kNowhere) {
      if (line.kind != Kind::kOther || line.fault != Fault::kNone) take_(std::move(line));
      return;
    }
    for (size_t start = 0; start != kNowhere;) {
      Line piece(line.text.substr(start, end - start), line.number);
      piece.metadata = line.metadata;
      const bool is_last = end == kNowhere;
      // A paragraph that was filled again breaks anywhere.
      if (is_last && !piece.text.empty() && line.width <= kWidest && lines_.size() > used_ &&
          (is_unfinished(piece) || piece.kind == Kind::kMessage)) {
        piece.fault = Fault::kWrapped;
      }
      if (piece.kind != Kind::kOther || piece.fault == Fault::kWrapped) take_(std::move(piece));
      start = std::exchange(end, is_last ? kNowhere : find_marker(line.text, end + 2));
    }
  }

  const TakeLine& take_;
  std::deque<Line> lines_;  // None but the last is wider than kWidest.
  size_t used_ = 1;         // How many of them the first now holds.
  size_t widest_ = 0;       // Of the lines of a known format.
  bool breaks_words_ = false;
  bool breaks_at_spaces_ = false;
  bool is_wrapped_ = false;
  bool has_log_ = false;
  bool has_other_output_ = false;  // Inside a record.
};

}  // namespace

void unwrap(const Lines& lines, const TakeLine& take) {
  Unwrapper unwrapper(take);
  lines([&](Line line) { unwrapper.add(std::move(line)); });
  unwrapper.flush();
}

}  // namespace cudnnspy::importer
