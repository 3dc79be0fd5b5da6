#include "tools/export/source_text.hpp"

#include "core/model/text.hpp"

namespace cudnnspy::exporter {
namespace {

constexpr size_t kLineWidth = 100;
constexpr size_t kMostLinesInSection = 40;
constexpr size_t kLongestComment = 1000;

bool is_plain(char c) { return c >= ' ' && c <= '~'; }

// Nothing is left that could end the line, or join the next to it: no backslash and no trigraph.
std::string harmless(std::string_view text) {
  std::string out;
  for (const char c : text.substr(0, kLongestComment)) {
    if (c == '?' && out.ends_with('?')) out += ' ';
    out += c == '\\' ? '/' : is_plain(c) ? c : '_';
  }
  return out;
}

// The lines are indented, so that none is a directive such as "# /// script" or "# type:".
std::string section(std::string_view marker, const char* title, std::vector<std::string> lines) {
  constexpr size_t kRoom = kLineWidth - 10;
  if (const size_t count = lines.size(); count > kMostLinesInSection) {
    lines.resize(kMostLinesInSection);
    lines.push_back(fmt::format("({} more lines)", count - kMostLinesInSection));
  }
  std::string text = lines.empty() ? "" : fmt::format("{0}\n{0} {1}\n", marker, title);
  for (const std::string& raw : lines) {
    const std::string safe = harmless(raw);
    const char* lead = " | ";
    for (std::string_view rest = safe; !rest.empty(); lead = " |     ") {
      const size_t space = rest.size() > kRoom ? rest.rfind(' ', kRoom) : rest.size();
      const std::string_view line = rest.substr(0, space > 0 ? std::min(space, kRoom) : kRoom);
      text += fmt::format("{}{}{}\n", marker, lead, line);
      rest.remove_prefix(std::min(rest.find_first_not_of(' ', line.size()), rest.size()));
    }
  }
  return text;
}

std::vector<std::string> failure_lines(const model::Recording& recording) {
  const model::Environment& environment = recording.environment;
  std::vector<std::string> lines{model::failure_text(recording.failure)};
  const auto add = [&](const char* label, const model::MaybeText& text) {
    if (text) lines.push_back(label + *text);
  };
  add("Reason: ", recording.failure.reason);
  if (const model::Device* gpu = environment.device()) {
    add("GPU: ", fmt::format("{} ({})", gpu->name, gpu->compute_capability));
  }
  add("cuDNN: ", environment.cudnn.version);
  add("cuBLAS: ", environment.cublas);
  add("CUDA runtime: ", environment.runtime.version);
  add("Driver: ", environment.driver.release);
  for (const model::Framework& framework : environment.frameworks) {
    add("Framework: ", framework.name + " " + framework.version.value_or(""));
  }
  lines.insert(lines.end(), recording.notes.begin(), recording.notes.end());
  return lines;
}

}  // namespace

std::string heading(const model::Recording& recording, const std::vector<std::string>& notes,
                    std::string_view marker) {
  const model::Objects objects(recording.calls);
  return fmt::format("{} Exported from a replay file by cudnnspy {}.\n", marker, CUDNNSPY_VERSION) +
         section(marker, "Recorded:", failure_lines(recording)) +
         section(marker, "Problem:", problem_lines(problem_of(recording.calls.back(), objects))) +
         section(marker, "Not carried over:", notes);
}

std::string string_literal(std::string_view bytes) {
  constexpr size_t kRoom = kLineWidth - 16;
  std::string out = "\"";
  size_t line_start = 0;
  for (const char c : bytes) {
    if (out.size() - line_start >= kRoom) line_start = out.append("\"\n      \"").size();
    // Three octal digits, unlike hexadecimal ones, cannot run on into the next character.
    if (!is_plain(c)) {
      out += fmt::format("\\{:03o}", static_cast<uint8_t>(c));
      continue;
    }
    if (c == '"' || c == '\\' || c == '?') out += '\\';
    out += c;
  }
  return out + '"';
}

std::string wrapped_list(std::string opening, const std::vector<std::string>& items,
                         std::string_view closing, size_t indent) {
  std::string out = std::move(opening);
  for (const std::string& item : items) {
    const size_t column = out.size() - (out.rfind('\n') + 1);
    const size_t width = std::min(item.find('\n'), item.size());
    const bool breaks = column + 2 + width + closing.size() > kLineWidth && column > indent + 4;
    if (&item != items.data()) out += breaks ? "," : ", ";
    if (breaks) out += "\n" + std::string(indent, ' ');
    out += item;
  }
  return out.append(closing);
}

}  // namespace cudnnspy::exporter
