#include "tools/replay/verifier.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "core/model/text.hpp"
#include "tools/reference/npy.hpp"
#include "tools/replay/planner.hpp"

namespace cudnnspy::replay {
namespace {

using model::FailureKind;
using reference::Contents;
using reference::Operand;
using reference::Program;

reference::Progress reporter(const process::Send& send) {
  return [&send](double part) { send(model::Value::Members{{kReferenceProgress, part}}); };
}

bool has_data(const model::Buffer& buffer) {
  return buffer.data.value_or(model::kUnavailable) != model::kUnavailable ||
         !buffer.contents.list().empty();
}

void choose_fillings(const Program& program, std::map<std::string, PlannedBuffer>& buffers) {
  for (const auto& [name, filling] : program.fillings) {
    const auto found = buffers.find(name);
    if (found == buffers.end() || !found->second.contents.list().empty()) continue;
    found->second.is_signed = true;
    if (filling == reference::Filling::kZeros) found->second.contents = model::Value::List{0};
  }
}

// Gives the buffers that it has changed.
std::vector<std::string> derive_inputs(Program& program, const model::Recording& recording,
                                       Contents& inputs, const reference::Progress& progress) {
  std::vector<std::string> changed;
  for (const reference::Output& input : program.derived) {
    const std::string& name = input.operand.buffer;
    const auto buffer = std::ranges::find(recording.buffers, name, &model::Buffer::name);
    if (buffer == recording.buffers.end() || has_data(*buffer) ||
        std::ranges::count(program.operands, name, &Operand::buffer) > 1)
      continue;
    try {
      reference::derive(input, inputs, progress);
      changed.push_back(name);
    } catch (const reference::Unchecked& why) {
      program.outputs.clear();
      program.unchecked = why.what();
    }
  }
  return changed;
}

void save(const std::string& folder, const Program& program, const Contents& contents,
          bool Operand::*which) {
  for (const Operand& each : program.operands) {
    if (folder.empty() || !(each.*which) || !contents.contains(each.buffer)) continue;
    const bool is_earlier = which == &Operand::is_input && each.is_output;
    reference::save_npy(folder, each.name + (is_earlier ? "_before" : ""), each, contents);
  }
}

// Whether the NaN or infinity that was recorded follows from its inputs.
void judge_nan(Outcome& outcome, const char* call, uint64_t at_risk) {
  for (const model::OutputSummary& output : outcome.outputs) {
    if (output.nan + output.infinite == 0) continue;
    outcome.verdict = Verdict::kReproduced;
    outcome.message = fmt::format(
        "the reference has NaN or infinity in {} too, at {:L} of its {:L} values: these inputs "
        "overflow, or leave it undefined, and {} is not at fault",
        output.name, output.nan + output.infinite, output.elements, call);
    return;
  }
  if (at_risk > 0) outcome.verdict = Verdict::kReproduced;
  outcome.message =
      at_risk > 0 ? fmt::format(
                        "the reference is finite, but on the way to {:L} of its values a sum can "
                        "overflow the type that it is computed in, so {} need not be at fault",
                        at_risk, call)
                  : fmt::format(
                        "the reference is finite on the recorded inputs, and nothing overflows, so "
                        "the NaN or infinity is a fault in {}",
                        call);
}

bool verifies(const model::Recording& recording, const Options& options) {
  const FailureKind kind = recording.failure.kind;
  return !options.skips_verification &&
         (options.verify || kind == FailureKind::kRequested || kind == FailureKind::kNan ||
          kind == FailureKind::kWrongValues);
}

}  // namespace

Verifier::Verifier(const model::Recording& recording, const Options& options,
                   ReplayContext& context, const process::Send& send)
    : recording_(recording),
      options_(options),
      context_(context),
      progress_(reporter(send)),
      verifies_(verifies(recording, options) && !recording.calls.empty()) {
  if (!verifies_) return;
  program_ = reference::compile(recording, context.objects, recording.calls.back());
  choose_fillings(program_, context.memory.planned.buffers);
}

reference::Engine Verifier::engine_of(const model::Call& call) const {
  const model::Object* engine = model::first_of_kind(context_.objects.reachable_from(call),
                                                     spec::CUDNN_BACKEND_ENGINE_DESCRIPTOR);
  const auto notes = engine != nullptr ? numerical_notes(context_, engine->name) : std::nullopt;
  if (!notes) return {};
  const auto has = [&](int32_t note) { return std::ranges::count(*notes, note) > 0; };
  return {has(api::CUDNN_NUMERICAL_NOTE_TENSOR_CORE),
          has(api::CUDNN_NUMERICAL_NOTE_WINOGRAD) || has(api::CUDNN_NUMERICAL_NOTE_FFT),
          has(api::CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS)};
}

Contents Verifier::download(bool Operand::*which) const {
  Contents contents;
  for (const Operand& each : program_.operands) {
    for (const std::string& name : {each.buffer, each.offsets}) {
      if (!(each.*which) || context_.memory.planned.find(name) == nullptr ||
          contents.contains(name))
        continue;
      if (auto bytes = context_.memory.read(name))
        contents[name] = {std::move(*bytes), context_.memory.size(name)};
    }
  }
  return contents;
}

void Verifier::take_inputs(const model::Call& call) {
  if (!verifies_ && options_.save.empty()) return;
  program_ = reference::compile(recording_, context_.objects, call, engine_of(call));
  const uint64_t room = uint64_t{1} * sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 2;
  uint64_t needed = 0;
  for (const Operand& each : program_.operands)
    needed += std::min(context_.memory.size(each.buffer), room + 1) *
              (each.is_input && each.is_output ? 2 : 1);
  if (needed > room) {
    program_ = {.unchecked =
                    fmt::format("its tensors need more than {}, half of this machine's memory",
                                model::bytes_text(room))};
    if (!options_.save.empty()) throw CannotRun(program_.unchecked);
  }
  if (program_.outputs.empty() && options_.save.empty()) return;
  Contents inputs = download(&Operand::is_input);
  if (verifies_) {
    for (const std::string& name : derive_inputs(program_, recording_, inputs, progress_))
      context_.memory.write(name, 0, inputs[name].data);
  }
  if (inputs != inputs_) verification_.reset();
  inputs_ = std::move(inputs);
  save(options_.save, program_, inputs_, &Operand::is_input);
}

std::optional<reference::Verification> Verifier::take_outputs() {
  const bool compares = verifies_ && !program_.outputs.empty();
  Contents results =
      compares || !options_.save.empty() ? download(&Operand::is_output) : Contents();
  save(options_.save, program_, results, &Operand::is_output);
  if (!verifies_ || (verification_ && results == results_)) return verification_;
  results_ = std::move(results);
  progress_(0);
  const double budget = options_.quick ? reference::kQuickBudget : reference::kUsualBudget;
  return verification_ = reference::verify(program_, inputs_, results_, budget, progress_);
}

std::optional<reference::Verification> Verifier::without_work(
    std::vector<std::string>& notes) const {
  if (!options_.save.empty()) notes.emplace_back("nothing ran on a GPU, so nothing was saved");
  if (!verifies_ || (!options_.verify && program_.outputs.empty())) return {};
  return {{.message = program_.outputs.empty() ? program_.unchecked
                                               : "the call was only recorded into a CUDA graph"}};
}

Outcome compute_on_cpu(const model::Recording& recording, const Options& options,
                       const process::Send& send) {
  if (recording.calls.empty()) throw CannotRun("the file holds no call to compute");
  const reference::Progress progress = reporter(send);
  progress(0);
  const model::Call& call = recording.calls.back();
  const model::Objects objects(recording.calls);
  Program program = reference::compile(recording, objects, call);
  if (program.outputs.empty()) throw CannotRun(program.unchecked);
  Outcome outcome{.verdict = Verdict::kPassed, .call = call.function->name};
  plan::MemoryPlan memory(recording, objects, outcome.notes);
  choose_fillings(program, memory.buffers);
  Contents inputs;
  bool is_recorded = true;
  for (const Operand& each : program.operands) {
    if (!each.is_input || !memory.buffers.contains(each.buffer)) continue;
    const PlannedBuffer& buffer = memory.buffers.at(each.buffer);
    is_recorded &= has_data(*buffer.recorded);
    auto data = buffer.data();
    const uint64_t size = data ? data->size() : buffer.size;
    inputs[each.buffer] = {data ? std::move(*data) : buffer.pattern(size), size};
  }
  derive_inputs(program, recording, inputs, progress);
  if (program.outputs.empty()) throw CannotRun(program.unchecked);

  // A sample could miss the one value that overflows.
  const bool judges = recording.failure.kind == FailureKind::kNan && is_recorded;
  const bool saves = !options.save.empty();
  bool sampled = false;
  uint64_t at_risk = 0;
  for (const reference::Output& output : program.outputs) {
    const reference::Computed computed = reference::compute(
        output, inputs, judges || saves ? HUGE_VAL : reference::kUsualBudget, saves, progress);
    if (saves)
      reference::save_npy(options.save, output.operand.name, output.expected->dims,
                          computed.values);
    outcome.outputs.push_back(computed.summary);
    sampled |= computed.sampled;
    at_risk += computed.at_risk;
  }
  save(options.save, program, inputs, &Operand::is_input);
  outcome.message = fmt::format("{} {} was computed on the CPU, from {} inputs",
                                sampled ? "a sample of the reference for" : "the reference for",
                                call.function->name, is_recorded ? "the recorded" : "made-up");
  if (!program.unchecked.empty()) outcome.notes.push_back(program.unchecked);
  if (judges) judge_nan(outcome, call.function->name, at_risk);
  if (recording.failure.kind == FailureKind::kNan && !judges) {
    outcome.notes.emplace_back(
        "the file lacks the inputs, so this cannot tell an overflow from a fault: record it again "
        "with --data");
  }
  return outcome;
}

}  // namespace cudnnspy::replay
