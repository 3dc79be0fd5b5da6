// What the phrases of a text state, and which of it to believe.
#pragma once

#include <functional>
#include <map>

#include "core/model/recording.hpp"
#include "tools/import/phrase.hpp"

namespace cudnnspy::importer {

struct Context;

class Findings {
 public:
  // The status is the one nearest to the problem, or empty. Throws Lacks.
  using Make = std::function<model::Recording(const Context& context, const std::string& status)>;

  // With a wanted line, the failures before it are passed over.
  explicit Findings(std::optional<uint64_t> wanted_line) : wanted_line_(wanted_line) {}

  // The words around it tell a warning from an error, and advice from the machine that failed.
  void state(const Match& match, std::string_view fact, std::string value);
  void state(uint64_t line, std::string_view fact, std::string value);
  // Only if the text starts with a value of that fact, in any of its spellings.
  void state_spelt(const auto& where, std::string_view fact, std::string_view text) {
    if (const auto value = take_capture(fact, text)) state(where, fact, *value);
  }

  // A record of cuDNN's log that has no arguments. If it is an error, no other failure is better.
  void state_record(model::Failure failure, uint64_t line);

  // Only the first few are kept, so a reader asks before it does the work.
  [[nodiscard]] bool wants_problem(const Match& match) const;
  void add_problem(const Match& match, const char* what, Make make);

  // Null if there is none.
  [[nodiscard]] const model::Statement* first(std::string_view fact) const;
  [[nodiscard]] bool has_message(std::string_view text) const;

  // Adds the problems, and the failure by itself, to the context's candidates.
  void offer(Context& context) const;
  // Gives the recording, which is from that line, the machine and the statements.
  void complete(model::Recording& recording, uint64_t line) const;

 private:
  struct Stated : model::Statement {
    bool is_aside = false;  // It is advice, or about a machine that works.
  };
  struct Problem {
    const char* what;
    uint64_t line;
    Make make;
    model::Statement status;
  };

  void add(Stated stated);
  void add_status(const model::Statement& status);
  [[nodiscard]] const model::Statement* failure() const;
  [[nodiscard]] model::Recording failure_alone(const Context& context) const;

  std::optional<uint64_t> wanted_line_;
  std::map<std::string, std::vector<Stated>, std::less<>> by_fact_;
  std::vector<Problem> problems_;
  model::Statement last_status_;
  model::Statement last_call_;
  model::Failure record_;
};

// Fills in what the environment lacks from the statements about the machine.
void add_machine(model::Recording& recording);

}  // namespace cudnnspy::importer
