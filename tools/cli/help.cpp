// The text of --help.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tools/cli/command.hpp"
#include "tools/cli/terminal.hpp"

namespace cudnnspy::cli {
namespace {

std::string option_label(const Option& option) {
  std::string label = option.name;
  if (const size_t comma = label.find(','); comma != std::string::npos)
    label.insert(comma + 1, " ");
  if (option.is_operand() || option.is_flag()) return label;
  const auto& rules = option.rules;
  if (rules.shown_as != nullptr) return label + " " + rules.shown_as;
  if (!rules.one_of.empty()) return fmt::format("{} {}", label, fmt::join(rules.one_of, "|"));
  return label + (rules.between ? " N" : " VALUE");
}

}  // namespace

std::string general_help(const std::vector<Command>& commands) {
  Page page{style_of(stdout)};
  page.line("cudnnspy captures cuDNN and CUDA failures, explains them and replays them.");
  page.heading("Commands:");
  for (const Command& command : commands) {
    page.paragraph(fmt::format("  {:9}", command.name), command.summary);
    page.line(fmt::format("{:13}{}", "", command.examples.front()));
  }
  page.line("\nFor a command's options: cudnnspy help run\nFor the version: cudnnspy --version");
  return page.text;
}

std::string command_help(const Command& command, const std::vector<Option>& options,
                         const char* rest) {
  std::string usage = fmt::format("\nUsage: cudnnspy {} [options]", command.name);
  size_t widest = 0;
  for (const Option& option : options) {
    const std::string label = option_label(option);
    widest = std::max(widest, label.size());
    const bool is_list = std::holds_alternative<std::vector<std::string>*>(option.value);
    const std::string word = label.substr(label.starts_with("-o, ") ? 4 : 0) +
                             (is_list && option.is_operand() ? "..." : "");
    if (option.rules.required) usage += " " + word;
    if (!option.rules.required && option.is_operand()) usage += " [" + word + "]";
  }
  Page page{style_of(stdout)};
  page.paragraph("", command.summary);
  page.line(usage + rest);
  page.heading("Examples:");
  for (const char* example : command.examples) page.line(std::string("  ") + example);
  page.heading("Options:");
  for (const Option& option : options)
    page.paragraph(fmt::format("  {:{}}  ", option_label(option), widest), option.help);
  if (command.details != nullptr) {
    page.line();
    page.paragraph("", command.details);
  }
  return page.text;
}

}  // namespace cudnnspy::cli
