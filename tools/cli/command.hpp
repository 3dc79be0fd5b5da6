// How a command declares itself. Each lives in one file, as a function with a Registration.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace cudnnspy::cli {

// An environment variable that an option sets to its value, or a flag to 1.
struct Variable {
  const char* name;
  bool is_flag = false;
};

// An option, or an operand if its name has no dashes. As plain data it keeps CLI11, which is slow
// to compile, inside one source file.
struct Option {
  const char* name;
  // A bool makes a flag. An operand's list takes all that remain. An option with a list may be
  // repeated, and commas separate its values.
  std::variant<bool*, int*, int64_t*, double*, std::string*, std::vector<std::string>*, Variable>
      value;
  const char* help;
  struct {
    const char* shown_as = nullptr;  // What stands for the value in --help.
    bool required = false;
    bool keeps_commas = false;
    std::optional<std::pair<double, double>> between;
    std::vector<std::string> one_of;
    const char* excludes = nullptr;
  } rules;

  [[nodiscard]] bool is_operand() const { return *name != '-'; }
  [[nodiscard]] bool is_flag() const {
    const auto* variable = std::get_if<Variable>(&value);
    return variable != nullptr ? variable->is_flag : std::holds_alternative<bool*>(value);
  }
};

Option replay_file(std::string& path);
Option output_option(std::string& path, const char* help);

class Arguments;

struct Command {
  const char* name;
  int position;  // In --help.
  // Gives the exit status, and throws read::BadInput for a bad file.
  int (*run)(Arguments& arguments);
  const char* summary;
  std::vector<const char*> examples;
  const char* details = nullptr;
};

// The text of --help. `rest` is what the usage line ends with.
std::string general_help(const std::vector<Command>& commands);
std::string command_help(const Command& command, const std::vector<Option>& options,
                         const char* rest);

struct Registration {
  // Its failure would be for lack of memory before main, where nothing could be done.
  explicit Registration(const Command& command) noexcept;
};

// It throws read::BadInput for bad usage, and exits once it has answered --help.
class Arguments {
 public:
  Arguments(int argc, char** argv);

  [[nodiscard]] const Command& command() const;
  // Takes --json besides.
  void parse(std::vector<Option> options);
  // Takes no --json. Gives what follows the options or --, untouched, and requires it.
  [[nodiscard]] std::vector<std::string> parse_with_command_line(
      const std::vector<Option>& options) const;

  [[nodiscard]] bool json() const { return json_; }
  // Says why the command could not do its job, as text and as JSON. Gives the status.
  [[nodiscard]] int give_up(const std::string& why, int status) const;
  // If that is standard output.
  void refuse_json_with(const std::string& output) const;

 private:
  std::vector<std::string> words_;
  bool json_ = false;
};

}  // namespace cudnnspy::cli
