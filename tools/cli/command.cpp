#include "tools/cli/command.hpp"

#include <CLI/CLI.hpp>
#include <span>

#include "tools/cli/terminal.hpp"
#include "tools/read/bad_input.hpp"

namespace cudnnspy::cli {
namespace {

std::vector<Command>& commands() {
  static std::vector<Command> by_position;
  return by_position;
}

CLI::Option* add_option(CLI::App& app, const Option& option, auto* value) {
  return app.add_option(option.name, *value, option.help);
}

CLI::Option* add_option(CLI::App& app, const Option& option, bool* value) {
  return app.add_flag(option.name, *value, option.help);
}

CLI::Option* add_option(CLI::App& app, const Option& option, Variable variable) {
  const auto set = [variable](const std::string& value = "1") {
    setenv(variable.name, value.c_str(), 1);
  };
  return variable.is_flag ? app.add_flag_callback(option.name, set, option.help)
                          : app.add_option_function<std::string>(option.name, set, option.help);
}

void declare(CLI::App& app, const Option& option) {
  CLI::Option* added =
      std::visit([&](auto value) { return add_option(app, option, value); }, option.value);
  if (std::holds_alternative<std::vector<std::string>*>(option.value) && added->nonpositional())
    added->delimiter(option.rules.keeps_commas ? '\0' : ',')->allow_extra_args(false);
  const auto& rules = option.rules;
  added->required(rules.required);
  if (rules.between) {
    const auto [least, most] = *rules.between;
    added->check(std::holds_alternative<double*>(option.value)
                     ? CLI::Range(least, most)
                     : CLI::Range(static_cast<int64_t>(least), static_cast<int64_t>(most)));
  }
  if (!rules.one_of.empty()) added->check(CLI::IsMember(rules.one_of));
  if (rules.excludes != nullptr) added->excludes(rules.excludes);
}

void parse_options(const Command& command, const std::vector<Option>& options,
                   std::span<const std::string> words, const char* rest = "") {
  CLI::App app;
  for (const Option& option : options) declare(app, option);
  try {
    app.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    print(command_help(command, options, rest));
    std::exit(0);
  } catch (const CLI::ParseError& error) {
    throw read::BadInput(error.what() + std::string("; see cudnnspy help ") + command.name);
  }
}

}  // namespace

Option replay_file(std::string& path) {
  return {"FILE",
          &path,
          "A replay file, a log or an error text; - is standard input",
          {.required = true}};
}

Option output_option(std::string& path, const char* help) {
  return {"-o,--output", &path, help, {.shown_as = "OUT", .required = true}};
}

Registration::Registration(const Command& command) noexcept {
  commands().insert(std::ranges::upper_bound(commands(), command.position, {}, &Command::position),
                    command);
}

Arguments::Arguments(int argc, char** argv) : words_(argv + 1, argv + argc) {
  const auto asks_for_help = [&] {
    return words_[0] == "help" || words_[0] == "--help" || words_[0] == "-h";
  };
  if (!words_.empty() && asks_for_help()) words_[0] = "--help";
  if (words_.size() > 1 && asks_for_help()) words_ = {words_[1], "--help"};
}

const Command& Arguments::command() const {
  for (const Command& command : commands()) {
    if (!words_.empty() && words_.front() == command.name) return command;
  }
  const std::string first = words_.empty() ? "" : words_.front();
  if (first == "--version") {
    print("cudnnspy " CUDNNSPY_VERSION "\n");
    std::exit(0);
  }
  if (words_.empty() || first == "--help" || first == "help") {
    print(general_help(commands()));
    if (words_.empty()) throw read::BadInput("it needs one of these commands");
    std::exit(0);
  }
  throw read::BadInput(
      (first.starts_with('-') ? "the command must come first" : "there is no command " + first) +
      "; see cudnnspy --help");
}

void Arguments::parse(std::vector<Option> options) {
  options.insert(options.begin(), {"--json", &json_, "Print JSON"});
  parse_options(command(), options, std::span(words_).subspan(1));
}

std::vector<std::string> Arguments::parse_with_command_line(
    const std::vector<Option>& options) const {
  // What follows is the user's own, down to the brackets that CLI11 would take for a list.
  auto end = words_.begin() + 1;
  while (end != words_.end() && *end != "--" && end->starts_with('-')) {
    const bool takes_value = std::ranges::any_of(
        options, [&](const Option& option) { return option.name == *end && !option.is_flag(); });
    end += takes_value && end + 1 != words_.end() ? 2 : 1;
  }
  parse_options(command(), options, {words_.begin() + 1, end}, " [--] COMMAND...");
  if (end != words_.end() && *end == "--") ++end;
  if (end != words_.end()) return {end, words_.end()};
  throw read::BadInput(words_.front() + " needs a command, as in: " + command().examples.front());
}

int Arguments::give_up(const std::string& why, int status) const {
  if (json_) print_json(object({{"error", why}}));
  say(why);
  return status;
}

void Arguments::refuse_json_with(const std::string& output) const {
  if (json_ && output == "-") throw read::BadInput("--json and -o - both need standard output");
}

}  // namespace cudnnspy::cli
