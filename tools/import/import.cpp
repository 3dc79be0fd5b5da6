#include "tools/import/import.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include "core/model/text.hpp"
#include "tools/import/format.hpp"
#include "tools/read/validate.hpp"

namespace cudnnspy::importer {
namespace {

constexpr size_t kMostDamage = 1024;

// A warning is about a failure that the application got over, so it gives way to an error.
bool take_named_status(Context& context, const Line& line, std::string_view text) {
  const bool is_warning = contains(text, "Warning");
  if (!context.named.status.empty() && (is_warning || !context.named.is_warning)) return false;
  const std::string status = status_in(text);
  if (!status.empty()) context.named = {status, line.number, line.stream, is_warning};
  return !status.empty();
}

std::string why_nothing(const Context& context) {
  const Choice& choice = context.choice;
  if (!context.passed_over.empty()) return context.passed_over;
  if (!choice.call.empty()) return "the text has no call that matches " + choice.call;
  if (!context.hint.empty()) return context.hint;
  if (choice.line) return fmt::format("no call starts at or before line {}", *choice.line);
  throw NoFailure("the text holds no failure of cuDNN, cuBLAS or CUDA");
}

Imported best_candidate(Context& context) {
  const Choice::Without without_call = context.choice.without_call;
  std::exception_ptr refusal;
  for (const auto& [rank, candidate] : context.candidates) {
    if (rank == Rank::kFailureAlone ? without_call == Choice::kRefuse : refusal != nullptr)
      continue;
    try {
      Imported imported{candidate.make(), candidate.line};
      context.findings.complete(imported.recording, imported.line);
      return imported;
    } catch (const Lacks& lack) {
      if (!context.passed_over.empty()) continue;
      context.passed_over =
          fmt::format("{} at line {} lacks {}", candidate.what, candidate.line, lack.what());
    } catch (const read::BadInput& damage) {
      if (without_call != Choice::kTakeFailure) throw;
      refusal = std::current_exception();
      context.passed_over = damage.what();
    }
  }
  if (refusal != nullptr) std::rethrow_exception(refusal);
  throw read::BadInput(model::printable(why_nothing(context)));
}

}  // namespace

bool Choice::matches(const api::Function& function) const {
  return call.empty() || fnmatch(call.c_str(), function.name, 0) == 0;
}

std::string Damage::message() const {
  switch (cause) {
    case Fault::kMixed:
      return fmt::format(
          "from line {} on, the lines of several processes are mixed, and no prefix tells them "
          "apart: give each process its own log, or a prefix such as its rank",
          first_line);
    case Fault::kMissing:
      return fmt::format(
          "line {} belongs to no record: lines before it are missing, or mixed with another "
          "process's",
          last_line);
    case Fault::kWrapped:
      return fmt::format(
          "the text is hard-wrapped near line {}, and cannot be joined with certainty: give it as "
          "it was written",
          first_line);
    default:
      return fmt::format(
          "line {} is cut short or hard-wrapped, or other output follows it: give the text as it "
          "was written",
          first_line);
  }
}

void Context::add_damage(Damage lines) {
  if (!damage.empty() && damage.front().spreads()) {
    if (damage.front().first_line <= lines.first_line) return;
  } else if (!damage.empty() && !lines.spreads() && damage.back().stream == lines.stream &&
             damage.back().first_line == lines.first_line) {
    damage.back().last_line = lines.last_line;
    return;
  }
  if (damage.size() >= kMostDamage) lines.cause = Fault::kMixed;
  damage.insert(lines.spreads() ? damage.begin() : damage.end(), lines);
}

void Context::refuse(Rank rank, const std::string& message) {
  const auto make = [message]() -> model::Recording { throw read::BadInput(message); };
  candidates.emplace(rank, Candidate{.make = make});
}

model::Recording Context::conclude(Draft& draft, std::string status) const {
  if (!passed_over.empty()) draft.note("It is second best: " + passed_over + ".");
  if (status.empty()) {
    status = choice.status;
    draft.note(status.empty() ? "The text does not say what the call returned."
                              : "The status was given with --status.");
  }
  model::Recording recording = draft.finish(status);
  recording.written_by = kWrittenBy;
  require_valid(recording);
  return recording;
}

// Garbled text can give values that are each readable, and that no call could have had.
void require_valid(const model::Recording& recording) {
  try {
    read::validate(recording);
  } catch (const read::BadInput& error) {
    throw Lacks(fmt::format("values that go together ({})", error.what()));
  }
}

Imported import_text(const read::Source& source, const Choice& choice) {
  Context context{choice};
  uint64_t last_line = 0;
  const Lines pasted = [&](const TakeLine& take) {
    for_each_line(source, [&](Line line) {
      if (!line.text.empty()) last_line = line.number;
      take(std::move(line));
    });
  };
  const Lines searched = [&](const TakeLine& take) {
    search_phrases(pasted, context.findings, take);
  };
  const Lines unwrapped = [&](const TakeLine& take) { unwrap(searched, take); };

  const std::unique_ptr<Reader> readers[] = {log_reader(context), pytorch_reader(context)};
  label_streams(unwrapped, [&](const Line& line) {
    const Damage damage{line.fault, line.number, line.number, line.stream};
    if (damage.spreads()) context.add_damage(damage);
    std::string_view text = line.text;
    for (const auto& reader : readers) text = reader->read(line, text);
    if (!take_named_status(context, line, text)) return;
    for (const auto& reader : readers) reader->on_named_status();
  });
  if (choice.line > last_line) {
    throw read::BadInput(fmt::format("the text ends at line {}", last_line));
  }
  for (const auto& reader : readers) reader->finish();
  context.findings.offer(context);
  return best_candidate(context);
}

}  // namespace cudnnspy::importer
