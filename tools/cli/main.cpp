#include "tools/cli/trials.hpp"

int main(int argc, char** argv) {
  using namespace cudnnspy;
  constexpr int kBadInput = 2;
  cli::Arguments arguments(argc, argv);
  try {
    return arguments.command().run(arguments);
  } catch (const replay::CannotRun& lack) {
    return arguments.give_up(lack.what(), cli::kCannotRun);
  } catch (const process::Interrupted&) {
    return arguments.give_up("interrupted before the first result", cli::kInterrupted);
  } catch (const std::exception& error) {
    cli::say(error.what());
    return kBadInput;
  }
}
