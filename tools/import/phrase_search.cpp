// Looks for the phrases of every format.

#include "tools/import/format.hpp"

namespace cudnnspy::importer {
namespace {

// A phrase can see at least half of this after it, which is room for a large graph.
constexpr size_t kPageBytes = 1 << 20;
constexpr size_t kFollowsWithin = 48;
constexpr size_t kWidestTerminal = 400;

constexpr std::pair<std::string_view, char> kRespelt[] = {
    {"&gt;", '>'},   {"&lt;", '<'},    {"&amp;", '&'},  {"&quot;", '"'}, {"&#34;", '"'},
    {"&#39;", '\''}, {"&#x27;", '\''}, {"&nbsp;", ' '}, {"<br>", ' '},   {"“", '"'},
    {"”", '"'},      {"‘", '\''},      {"’", '\''},     {"：", ':'}};

std::string plain_text(std::string_view text) {
  std::string plain;
  plain.reserve(text.size());
  for (size_t size = 1; !text.empty(); text.remove_prefix(std::exchange(size, 1))) {
    char c = text[0];
    if (c == '*' || c == '`') continue;
    if (c == '&' || c == '<' || !is_ascii(c)) {
      const auto* known =
          first_if(kRespelt, [&](const auto& each) { return text.starts_with(each.first); });
      if (!is_ascii(c)) c = ' ';
      if (known != nullptr) std::tie(size, c) = std::pair(known->first.size(), known->second);
    }
    plain += c;
  }
  const size_t mark = run_of(plain, "> #").find_last_of(">#");
  return mark == kNowhere ? plain : plain.substr(mark + (plain[mark + 1] == ' ' ? 2 : 1));
}

size_t bucket_of(std::string_view word) {
  return word.size() < 2 ? 0 : (word[0] & 31U) << 5 | (word[1] & 31U);
}

using PhraseIndex = std::array<std::vector<const Phrase*>, 1024>;

// Of phrases that are equally long, the earlier counts.
PhraseIndex index_by_start() {
  PhraseIndex index;
  for (const Format format :
       {kXla, kTensorflowDescriptor, kCudnnFrontend, kCublas, kStatuses, kLoader, kVersionChecks,
        kPytorchMessages, kTensorflowMessages, kOnnxRuntime, kMxnet, kCollectEnv, kNvidiaTools,
        kPackages, kIssueTemplate}) {
    for (const Phrase& phrase : format) index[bucket_of(phrase.pattern)].push_back(&phrase);
  }
  return index;
}

// As in py36_cuda9 and py36cuda9, too, and in 412MiB.
bool starts_word(char previous, char c) {
  if (!is_word(c) || c == '_') return false;
  return !is_word(previous) || previous == '_' || (is_digit(previous) && is_one_of(c, "cM"));
}

void read_at(Match& match, Findings& findings) {
  static const PhraseIndex kIndex = index_by_start();
  const Phrase* best = nullptr;
  for (const Phrase* phrase : kIndex[bucket_of(match.text)]) {
    std::string_view rest = match.text;
    std::vector<Match::Capture> captures;
    if (!take_pattern(phrase->pattern, rest, &captures) || rest.size() >= match.after.size())
      continue;
    if (phrase->follows != nullptr &&
        !contains(lowered(match.lead(kFollowsWithin)), phrase->follows))
      continue;
    best = phrase;
    match.after = rest;
    match.captures = std::move(captures);
  }
  if (best == nullptr) return read_gpu_name(match, findings);
  if (best->read != nullptr) {
    best->read(match, findings);
  } else {
    if (best->value != nullptr) findings.state(match, best->fact, best->value);
    for (const auto& [name, value] : match.captures) {
      if (name.size() > 1) findings.state(match, name, value);
    }
  }
  // Other phrases can stand in a gap.
  if (contains(best->pattern, "*")) match.after = match.text.substr(1);
}

struct KeptLine {
  std::string text;  // In ASCII, without quotation marks in front and Markdown's emphasis.
  uint64_t number;
  size_t width;  // As it was pasted.
};

// Reads the phrases that start in the first lines, and drops those lines.
void search_page(std::vector<KeptLine>& lines, size_t count, Findings& findings) {
  // A terminal fills each line that it breaks. An editor breaks at spaces, but for a long word.
  size_t widest = 0;
  for (const KeptLine& line : lines) widest = std::max(widest, line.width);
  const auto next_word = [&](size_t i) { return before(lines[i + 1].text, " ").size(); };
  const auto is_followed = [&](size_t i) {
    return i + 1 < lines.size() && lines[i + 1].number == lines[i].number + 1;
  };
  size_t full = 0;
  size_t nearly_full = 0;
  for (size_t i = 0; i < lines.size(); ++i) {
    const size_t width = lines[i].width;
    if (!is_followed(i) || width + 1 + std::min(next_word(i), widest / 4) <= widest) continue;
    ++(width == widest ? full : nearly_full);
  }
  const bool is_wrapped = widest >= 40 && widest <= kWidestTerminal &&
                          (full > 1 || widest % 10 == 0 || widest % 10 == 9 || widest % 12 == 0);

  std::string page;
  std::vector<size_t> ends;
  for (size_t i = 0; i < lines.size(); ++i) {
    const std::string& text = lines[i].text;
    page += text;
    const bool goes_on =
        is_wrapped && lines[i].width == widest && is_followed(i) &&
        (full > nearly_full || text.size() - text.rfind(' ') + next_word(i) > widest);
    if (!goes_on) page += '\n';
    ends.push_back(page.size());
  }

  const std::string_view whole = page;
  Match match;
  for (size_t i = 0, at = 0; i < count; ++i) {
    for (const size_t start = i > 0 ? ends[i - 1] : 0; at < ends[i];) {
      match.after = whole.substr(at + 1);
      if (at == start || starts_word(page[at - 1], page[at])) {
        match.before = whole.substr(0, at);
        match.text = whole.substr(at);
        match.line = lines[i].number;
        read_at(match, findings);
      }
      at = whole.size() - match.after.size();
    }
  }
  lines.erase(lines.begin(), lines.begin() + static_cast<ptrdiff_t>(count));
}

}  // namespace

void search_phrases(const Lines& lines, Findings& findings, const TakeLine& take) {
  std::vector<KeptLine> kept;
  size_t bytes = 0;
  const auto keep = [&](std::string_view text, uint64_t number) {
    if (text.empty()) return;
    kept.push_back({plain_text(text), number, width_of(text)});
    bytes += sizeof(KeptLine) + kept.back().text.size();
    if (bytes < kPageBytes) return;
    size_t count = 0;
    while (bytes > kPageBytes / 2) bytes -= sizeof(KeptLine) + kept[count++].text.size();
    search_page(kept, count, findings);
  };
  std::string metadata;  // Of the last line.
  lines([&](Line line) {
    // A log is long, and has its own reader.
    const bool is_in_log =
        line.is_log() && (line.kind != Line::Kind::kMessage || line.marker < line.start);
    if (!is_in_log || line.text.size() > kWidestTerminal) {
      if (line.metadata != metadata) keep(metadata = line.metadata, line.number);
      keep(line.text, line.number);
    }
    take(std::move(line));
  });
  search_page(kept, kept.size(), findings);
}

}  // namespace cudnnspy::importer
