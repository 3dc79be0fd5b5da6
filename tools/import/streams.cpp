// Tells the lines of one process from another's. Launchers and loggers all have their own prefixes,
// so it tries each word of the prefix, and uses those by which the lines fall into order.

#include <map>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "tools/import/line.hpp"

namespace cudnnspy::importer {
namespace {

using Labels = std::vector<uint64_t>;  // One for each line of the window.
// The hashes of a column, which is the nth word of the prefix or the nth after a key, and its word.
using Words = std::vector<std::pair<uint64_t, uint64_t>>;

constexpr size_t kWindowLines = 1 << 13;
constexpr size_t kWindowBytes = 2 << 20;
constexpr size_t kLongestPrefix = 512;
constexpr size_t kMostColumns = 256;

// Of a time of day, or of seconds since 1970 or since the start; 0 for other text.
size_t size_of_time(std::string_view text) {
  const std::string_view run = run_of(text, "0123456789:.,");
  const size_t digits = first_word(run).size();
  const size_t colon = run.find(':');
  const bool is_clock = colon != kNowhere && colon + 5 < run.size() && run[colon + 3] == ':';
  const bool is_seconds = std::ranges::count(run, '.') == 1 && run.size() - run.find('.') > 3;
  return digits > 0 && (is_clock || is_seconds || digits >= 10) ? run.size() : 0;
}

void add_words(std::string_view text, uint64_t key, Words& words) {
  uint64_t place = 0;
  for (size_t at = 0; at < text.size();) {
    const bool goes_on = at > 0 && text[at - 1] == '.';
    const size_t time = goes_on ? 0 : size_of_time(text.substr(at, 40));
    const std::string_view word = first_word(text.substr(at));
    // The T of ISO 8601 stands between the date and the time.
    const bool is_day = word.size() == 5 && word[2] == 'T' && is_digit(word[3]);
    at += time > 0 ? time : is_day ? 3 : std::max<size_t>(word.size(), 1);
    // One process writes to both.
    if (time > 0 || is_day || word.empty() || word == "stdout" || word == "stderr") continue;
    if (text.substr(at).starts_with('=') || text.substr(at).starts_with("\":")) {
      key = hash_of(word);
      place = 0;
    } else {
      words.emplace_back(mixed(key, ++place), hash_of(word));
    }
  }
}

// How many lines cannot follow the one before them that has their label.
size_t disorder(const std::vector<Line>& lines, const Labels& labels) {
  struct Last {
    Kind kind = Kind::kProcess;
    bool had_call = false;
    size_t order = kNowhere;
  };
  std::unordered_map<uint64_t, Last> lasts;
  size_t count = 0;
  for (size_t i = 0; i < lines.size(); ++i) {
    const Line& line = lines[i];
    Last& last = lasts[labels[i]];
    if (line.kind == Kind::kErrorText) {
      count += line.starts_section || last.order < line.order ? 0 : 1;
      last.order = line.order;
    } else if (line.is_log()) {
      const Kind end = line.kind == Kind::kProcess ? Kind::kProcess : Kind::kTime;
      count += (line.kind == Kind::kHeader ? last.kind >= Kind::kTime : last.kind < end) ? 0 : 1;
      // A logger's level must not part an error from its call.
      count += line.kind == Kind::kMessage && !last.had_call ? 1 : 0;
      last.had_call |= line.kind == Kind::kField;
      last.kind = line.kind;
    }
  }
  return count;
}

// Processes may take turns by whole records. Unlike a counter, a rank then comes back.
bool takes_turns(const std::vector<Line>& lines, const Labels& column) {
  std::unordered_set<uint64_t> seen;
  std::unordered_set<uint64_t> starters;
  bool comes_back = false;
  for (size_t i = 0; i < lines.size(); ++i) {
    if (i == 0 || column[i] != column[i - 1]) comes_back |= !seen.insert(column[i]).second;
    if (lines[i].kind == Kind::kHeader || lines[i].starts_section) starters.insert(column[i]);
  }
  return comes_back && starters.size() > 1;
}

Labels combined(Labels labels, const Labels& column) {
  std::ranges::transform(labels, column, labels.begin(), mixed);
  return labels;
}

class StreamLabeller {
 public:
  void label(std::vector<Line>& window) {
    std::vector<Words> words(window.size());
    for (size_t i = 0; i < window.size(); ++i) {
      add_words(window[i].metadata, 1, words[i]);
      add_words(window[i].prefix().substr(0, kLongestPrefix), 0, words[i]);
    }
    const size_t known = columns_.size();
    choose_columns(window, words);
    if (streams_.size() > kMostStreams) streams_.clear();
    if (columns_.size() > known) {
      for (auto& [label, stream] : std::exchange(streams_, {})) {
        streams_[label_of(stream.words)] = stream;
      }
    }
    for (size_t i = 0; i < window.size(); ++i) {
      Stream& stream = streams_[label_of(words[i])];
      stream = {stream.id != 0 ? stream.id : ++last_id_, std::move(words[i])};
      window[i].stream = stream.id;
    }
  }

 private:
  struct Stream {
    uint64_t id = 0;
    Words words;  // Of its last line.
  };

  [[nodiscard]] uint64_t label_of(const Words& words) const {
    uint64_t label = 0;
    for (const auto& [column, value] : words) {
      if (columns_.contains(column)) label += mixed(column, value);
    }
    return label;
  }

  void choose_columns(const std::vector<Line>& window, const std::vector<Words>& words) {
    Labels labels(words.size());
    std::map<uint64_t, Labels> columns;
    for (size_t i = 0; i < words.size(); ++i) {
      labels[i] = label_of(words[i]);
      for (const auto& [column, value] : words[i]) {
        if (columns.size() == kMostColumns && !columns.contains(column)) continue;
        columns.try_emplace(column, words.size()).first->second[i] += value;
      }
    }
    std::multimap<size_t, uint64_t> best_first;
    for (const auto& [column, values] : columns) {
      const bool varies = std::ranges::adjacent_find(values, std::not_equal_to()) != values.end();
      if (!varies || columns_.contains(column)) continue;
      best_first.emplace(disorder(window, combined(labels, values)), column);
    }
    size_t least = disorder(window, labels);
    for (const auto& [alone, column] : best_first) {
      if ((least == 0 && alone > 0) || columns_.size() == kMostColumns) break;
      Labels finer = combined(labels, columns[column]);
      const size_t count = disorder(window, finer);
      if (count > least || (count == least && !takes_turns(window, columns[column]))) continue;
      columns_.insert(column);
      labels = std::move(finer);
      least = count;
    }
  }

  std::unordered_set<uint64_t> columns_;
  std::unordered_map<uint64_t, Stream> streams_;  // By label.
  uint64_t last_id_ = 0;
};

}  // namespace

void label_streams(const Lines& lines, const TakeLine& take) {
  StreamLabeller labeller;
  std::vector<Line> window;
  size_t bytes = 0;
  const auto flush = [&] {
    labeller.label(window);
    for (Line& line : window) take(std::move(line));
    window.clear();
    bytes = 0;
  };
  lines([&](Line line) {
    bytes += line.text.size() + line.metadata.size();
    window.push_back(std::move(line));
    if (window.size() == kWindowLines || bytes > kWindowBytes) flush();
  });
  flush();
}

}  // namespace cudnnspy::importer
