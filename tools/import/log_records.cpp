// Puts the lines of cuDNN's API log together into records.

#include <set>

#include "tools/import/format.hpp"

namespace cudnnspy::importer {
namespace {

// An attention graph takes a twentieth of this.
constexpr size_t kLargestRecord = 8 << 20;
constexpr size_t kLongestTime = 32;

// A number that nothing follows may have been cut.
std::optional<int64_t> number_after(std::string_view line, std::string_view key) {
  const std::string_view rest = after(line, key);
  return first_word(rest) != rest ? integer_in(first_word(rest)) : std::nullopt;
}

// Takes one field off the text, which starts at its name. A field that was cut gives nothing.
std::optional<Field> take_field(std::string_view& text) {
  Field field{.name = std::string(before(text, ":"))};
  text = after(after(text, ":"), "=");
  const size_t end_of_type = text.find_first_of(";:");
  if (end_of_type == kNowhere) return {};
  field.type = text.substr(0, end_of_type);
  field.is_group = text[end_of_type] == ':';
  text.remove_prefix(end_of_type + 1);
  if (field.is_group) return field;
  text = after(text, "=");
  // After a null array, cuDNN leaves out both the semicolon and the newline.
  constexpr std::string_view kNull = "NULL_PTR";
  const size_t end = text.starts_with(kNull) ? kNull.size() : text.find(';');
  if (end == kNowhere) return {};
  field.value = trimmed(text.substr(0, end));
  text.remove_prefix(end);
  return field;
}

bool repeats_an_argument(const Record& record) {
  std::set<std::string_view> names;
  return std::ranges::any_of(record.arguments.members, [&](const Field& field) {
    return !field.name.empty() && !names.insert(field.name).second;
  });
}

// The state of one stream's log.
struct LogStream {
  bool is_open = false;
  Record record;
  std::vector<Field> fields;
  std::map<std::string, std::string> reasons;  // The record's first for each status.
  uint64_t last_header = 0;
  bool has_markers = false;
  std::string suffix;         // What a logger has put after the header.
  bool lacks_suffix = false;  // By the last trailer, so what follows a header is other output.
  int64_t process = 0;        // By the last trailer too, since a record that was cut has none.
  int64_t thread = 0;
  // Before its first header. They are the end of one record, unless their prefix was misread.
  Damage strays{Fault::kMissing};
  int stray_ends = 0;
  bool strays_end = false;
  uint64_t interrupted_at = 0;  // The start of the first record that another broke into.
  uint64_t cut_at = 0;          // Which is no damage if the log ends there.

  void read_header(const Line& line) {
    const std::string_view text = line.body();
    const std::string_view lead = trimmed(std::string_view(line.text).substr(0, line.start));
    is_open = true;
    reasons.clear();
    last_header = line.number;
    has_markers = line.marker < line.start;
    suffix = lacks_suffix ? "" : after(text, "called:");
    record = {.function = std::string(first_word(after(text, ") function "))),
              .release = number_after(text, "(v").value_or(0),
              .stream = line.stream,
              .first_line = line.number,
              .is_traceback = lead.ends_with("E!") || lead.ends_with("W!"),
              .is_error = lead.ends_with("E!")};
  }

  void read_fields(const Line& line) {
    std::string_view text = line.text;
    const size_t indent = line.start - (text.substr(0, line.start).find_last_not_of(' ') + 1);
    for (size_t at = line.start; at != kNowhere; at = find_field(text)) {
      text.remove_prefix(at);
      const size_t size = text.size();
      auto field = take_field(text);
      if (!field || record.bytes >= kLargestRecord) break;
      record.bytes += sizeof(Field) + size - text.size();
      fields.emplace_back(std::move(*field)).indent = indent;
    }
  }

  void read_message(const Line& line) {
    const std::string_view status = first_word(after(line.body(), " "));
    const std::string_view reason = after(line.body(), std::string(status) + "; Reason:");
    auto bare = without_suffix(reason, suffix);
    if (!bare && !line.metadata.empty()) bare = reason;  // CSV quotes only some lines.
    if (!bare && !reason.empty()) cut_at = line.number;
    record.is_traceback = true;
    record.is_error |= line.body().starts_with("Error");
    record.status = status_in(status);
    record.reason = reasons.try_emplace(record.status, own_reason(bare.value_or(""))).first->second;
  }

  void read_trailer(const Line& line) {
    const std::string_view text = line.body();
    record.is_whole = record.bytes < kLargestRecord;
    if (text.starts_with("Time: ")) {
      lacks_suffix = trimmed(text).ends_with(" since start)");
      record.time = run_of(after(text, " "), "0123456789-:.T").substr(0, kLongestTime);
    }
    record.gpu = number_after(text, "GPU=").value_or(0);
    if (!number_after(text, "Process=") || !number_after(text, "Thread=")) return;
    process = *number_after(text, "Process=");
    thread = *number_after(text, "Thread=");
  }
};

class RecordReader : public Reader {
 public:
  RecordReader(Context& context, std::function<void(Record)> take)
      : context_(context), take_(std::move(take)) {}

  std::string_view read(const Line& line, std::string_view text) override {
    if (!line.is_log()) return text;
    if (streams_.size() == kMostStreams) finish();
    LogStream& stream = streams_[line.stream];
    // Applications print cuDNN's last error in the same words.
    const bool is_marked =
        line.marker < line.start && line.text.find_first_not_of(' ', line.marker + 2) == line.start;
    if (line.kind == Kind::kMessage && (!stream.is_open || (stream.has_markers && !is_marked))) {
      return text;
    }
    if (const uint64_t cut = stream.cut_at)
      context_.add_damage({Fault::kCut, cut, cut, line.stream});
    stream.cut_at = line.fault == Fault::kCut ? line.number : 0;
    if (line.kind == Kind::kHeader) {
      if (stream.is_open && stream.interrupted_at == 0) stream.interrupted_at = stream.last_header;
      close(stream);
      stream.read_header(line);
    } else if (!stream.is_open || (stream.record.is_whole && line.kind != Kind::kProcess)) {
      read_stray(line, stream);
      return {};
    }
    stream.record.last_line = line.number;
    stream.record.holds_wanted_line |= line.number == context_.choice.line;
    if (line.kind == Kind::kField) stream.read_fields(line);
    if (line.kind == Kind::kMessage) stream.read_message(line);
    if (line.kind >= Kind::kTime) stream.read_trailer(line);
    if (line.kind != Kind::kProcess) return line.kind == Kind::kHeader ? line.prefix() : "";
    close(stream);
    return after(line.body(), ". ");
  }

  void finish() override {
    std::multimap<uint64_t, LogStream*> oldest_first;
    for (auto& [id, stream] : streams_) oldest_first.emplace(stream.last_header, &stream);
    for (const auto& [header, stream] : oldest_first) {
      close(*stream);
      const bool is_one_end = stream->strays_end && stream->stray_ends == 1;
      if (header == 0 && stream->strays.first_line != 0 && !is_one_end && streams_.size() > 1) {
        context_.add_damage(stream->strays);
      }
    }
    streams_.clear();
  }

 private:
  // After an interruption, it shows that the first record was not cut: it went on inside others.
  void read_stray(const Line& line, LogStream& stream) {
    if (line.kind == Kind::kField && !context_.choice.line) {
      context_.hint =
          "the text starts inside a record of cuDNN's log: it needs the line that names the "
          "function";
    }
    if (stream.interrupted_at != 0) {
      context_.add_damage({Fault::kMixed, stream.interrupted_at, line.number, line.stream});
    } else if (stream.last_header != 0) {
      context_.add_damage({Fault::kMissing, stream.last_header, line.number, line.stream});
    } else {
      if (stream.strays.first_line == 0) stream.strays.first_line = line.number;
      stream.strays.last_line = line.number;
      stream.strays_end = line.kind == Kind::kProcess;
      stream.stray_ends += stream.strays_end ? 1 : 0;
    }
  }

  void close(LogStream& stream) {
    if (!std::exchange(stream.is_open, false)) return;
    Record& record = stream.record;
    record.arguments = nested(std::exchange(stream.fields, {}));
    record.process = stream.process;
    record.thread = stream.thread;
    // The text may end before any trailer shows it.
    if (stream.interrupted_at != 0 && !record.is_whole && repeats_an_argument(record)) {
      context_.add_damage({Fault::kMixed, stream.interrupted_at, record.last_line, record.stream});
    }
    take_(std::move(record));
  }

  Context& context_;
  std::function<void(Record)> take_;
  std::map<uint64_t, LogStream> streams_;
};

}  // namespace

std::unique_ptr<Reader> record_reader(Context& context, std::function<void(Record)> take) {
  return std::make_unique<RecordReader>(context, std::move(take));
}

}  // namespace cudnnspy::importer
