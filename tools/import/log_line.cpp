// The syntax of the lines of cuDNN's API log.

#include <regex>

#include "tools/import/line.hpp"

namespace cudnnspy::importer {
namespace {

// Other programs print "NAME: type=" too.
bool has_cudnn_type(std::string_view field) {
  const std::string_view type = first_word(after(after(field, ":"), "="));
  return type.starts_with("cud") || type.starts_with("CUDNN") || type.ends_with("_t") ||
         is_listed(type, "int unsigned long float double bool char dev host INVALID_DATA_TYPE");
}

bool first_word_ends_at(std::string_view text, char end) {
  return text.substr(first_word(text).size()).starts_with(end);
}

std::pair<Kind, size_t> part_of_log(std::string_view text, size_t marker) {
  if (const size_t version = text.find("uDNN (v", 1); version != kNowhere) {
    const std::string_view name = after(text.substr(version), ") function ");
    if (name.starts_with("cudnn") && first_word_ends_at(name, '(')) {
      return {Kind::kHeader, version - 1};
    }
  }
  const size_t field = find_field(text);
  if (field != kNowhere && (marker < field || has_cudnn_type(text.substr(field)))) {
    return {Kind::kField, field};
  }
  if (const size_t colon = text.find(": CUDNN_STATUS_"); colon != kNowhere) {
    const std::string_view severity = last_word(text.substr(0, colon));
    if (is_listed(severity, "Error Warning") && first_word_ends_at(text.substr(colon + 2), ';')) {
      return {Kind::kMessage, colon - severity.size()};
    }
  }
  const size_t process = contains(text, "; Thread=") ? text.rfind("Process=") : kNowhere;
  const size_t time = contains(text, " since start)") ? text.rfind("Time: ") : kNowhere;
  if (process != kNowhere) return {Kind::kProcess, std::min(time, process)};
  return {time != kNowhere ? Kind::kTime : Kind::kOther, time};
}

}  // namespace

size_t find_marker(std::string_view text, size_t from) {
  for (size_t at = text.find('!', from + 1); at != kNowhere; at = text.find('!', at + 1)) {
    if (is_one_of(text[at - 1], "iIwWeE") && (at + 1 == text.size() || text[at + 1] == ' ') &&
        (at == 1 || !is_word(text[at - 2]))) {
      return at - 1;
    }
  }
  return kNowhere;
}

size_t find_field(std::string_view text) {
  for (size_t at = text.find(':'); at != kNowhere; at = text.find(':', at + 1)) {
    const std::string_view rest = text.substr(at);
    if (!rest.starts_with(": type=") && !rest.starts_with(": location=")) continue;
    // Names are like xDesc, Uid=3 and [9]. From [10] on, cuDNN leaves out the closing bracket.
    if (text.substr(0, at).ends_with(']')) --at;
    while (at > 0 && (is_word(text[at - 1]) || text[at - 1] == '=')) --at;
    return text.substr(0, at).ends_with('[') && is_digit(text[at]) ? at - 1 : at;
  }
  return kNowhere;
}

void recognise_log(Line& line) {
  line.marker = find_marker(line.text, 0);
  std::tie(line.kind, line.start) = part_of_log(line.text, line.marker);
}

bool is_unfinished(const Line& line) {
  if (!line.is_log()) return line.marker != kNowhere || contains(line.text, "uDNN (v");
  const std::string_view text = line.body();
  switch (line.kind) {
    case Kind::kHeader: return !contains(text, "called:");
    case Kind::kMessage: return !contains(text, "Reason:");
    case Kind::kProcess: return !contains(text, ".");
    case Kind::kField: {
      if (contains(text, ": type=json;")) return false;  // It is never read.
      const size_t end_of_type = text.find_first_of(";:", text.find(':') + 1);
      return end_of_type == kNowhere ||
             (text[end_of_type] == ';' && !contains(text.substr(end_of_type + 1), ";") &&
              !contains(text, "=NULL_PTR"));
    }
    default: return false;
  }
}

// Strict, so that a prefix or other output between the pieces is never taken for a value.
bool is_well_formed(const Line& line) {
  static const std::regex kForm(
      R"(.uDNN \(v\d{4,5}( \d+)?\) function \w+\(\) called:|(Error|Warning): \w+; Reason:|)"
      R"(Time: [-\d:.T]+ ?\([\w+]+ since start\)|Process=\d+; Thread=\d+;|\w+: type=json;|)"
      R"([\w=\[\]]*: \w+=[\w\[\] ]+(:|; \w+= ?(NULL_PTR|("[^"]*"|\(nil\)|numerator[\w:, -]+|)"
      R"(([-+\w./\[\]]|, ?)*)( ?\([-\w]+\))?;)))");
  return line.is_log() && std::regex_search(line.body().begin(), line.body().end(), kForm,
                                            std::regex_constants::match_continuous);
}

}  // namespace cudnnspy::importer
