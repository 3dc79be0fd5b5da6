// The format of cuDNN's API log. It pairs calls with their outcomes, and keeps the few that could
// be the one to import.

#include <fmt/format.h>

#include "tools/import/format.hpp"
#include "tools/import/last_calls.hpp"
#include "tools/import/searches.hpp"

namespace cudnnspy::importer {
namespace {

using api::Stage;

constexpr size_t kMostAwaitingOutcome = 32;
constexpr size_t kMostAwaitingBytes = 1 << 20;

// Null for one of cuDNN's own functions, which the log also shows.
const Function* function_of(const Record& record) {
  std::string_view name = record.function;
  // From cuDNN 8, each CTC function is logged under one name for both of its forms.
  if (name == "cudnnCTCLossInternal") {
    name = record.arguments.at("labels").type == kOnDevice ? "cudnnCTCLoss_v8" : "cudnnCTCLoss";
  } else if (name == "cudnnGetCTCLossWorkspaceSizeInternal") {
    name = "cudnnGetCTCLossWorkspaceSize_v8";
  }
  const auto named = api::functions_named(name);
  if (named.empty()) return nullptr;
  // The release is garbled, and its enums would have no names.
  const bool too_early = is_backend(named.front()) && !named.front().exists_in(record.version());
  return too_early ? nullptr : &named.front();
}

// Public functions that cuDNN calls straight after entering another. The log shows both alike.
bool is_nested(const LoggedCall& call, const LoggedCall& outer) {
  constexpr std::pair<Fn, Fn> kNestings[] = {
      {Fn::cudnnSetTensor4dDescriptor, Fn::cudnnSetTensor4dDescriptorEx},
      {Fn::cudnnSetFilter4dDescriptor, Fn::cudnnSetFilterNdDescriptor},
      {Fn::cudnnSetPooling2dDescriptor, Fn::cudnnSetPoolingNdDescriptor},
      {Fn::cudnnSetConvolution2dDescriptor, Fn::cudnnSetConvolutionNdDescriptor},
      {Fn::cudnnGetConvolution2dForwardOutputDim, Fn::cudnnGetConvolutionNdForwardOutputDim},
      {Fn::cudnnGetPooling2dForwardOutputDim, Fn::cudnnGetPoolingNdForwardOutputDim},
      {Fn::cudnnRNNForwardTraining, Fn::cudnnGetRNNTrainingReserveSize},
  };
  const Fn id = call.function->id;
  if (id == Fn::cudnnSetConvolutionNdDescriptor && call.record.release >= 8000) return false;
  return !outer.failed() && std::ranges::count(kNestings, std::pair(outer.function->id, id)) > 0;
}

bool is_unsupported(std::string_view status) {
  return is_listed(api::status_category(status),
                   "CUDNN_STATUS_NOT_SUPPORTED CUDNN_STATUS_ARCH_MISMATCH "
                   "CUDNN_STATUS_RUNTIME_PREREQUISITE_MISSING");
}

// Clean-up and bookkeeping follow a failure, and are never it.
bool is_of_substance(const SharedCall& call) {
  const Function& function = *call->function;
  if (function.id == Fn::cudnnBackendGetAttribute) return call->stage == Stage::kSearch;
  return function.id == Fn::cudnnCreate ||
         !(function.has(Function::kQuery) || function.parameters.empty() ||
           function.subject_is(Role::kCreates) || function.subject_is(Role::kDestroys));
}

void append_with_producers(Draft& draft, const LoggedCall& call) {
  if (call.producer) append_with_producers(draft, *call.producer);
  append_legacy_call(draft, *call.function, call.record, call.record.arguments);
}

class LogReader : public Reader {
 public:
  explicit LogReader(Context& context) : context_(context), choice_(context.choice) {}

  std::string_view read(const Line& line, std::string_view text) override {
    return records_->read(line, text);
  }

  void on_named_status() override { before_status_ = last_; }

  void finish() override {
    records_->finish();
    searches_.append_unsolved(failures_);
    for (const SharedCall& call : failures_) offer(Rank::kFailure, call, false);

    std::vector<SharedCall> last = before_status_.latest(context_.named.stream);
    if (last.empty()) last = at_line_ ? std::vector{at_line_} : last_.latest(0);
    if (!last.empty() && is_beside_the_failure(*last.front())) last.clear();
    if (choice_.is_default() && before_status_.is_in_doubt(context_.named.stream)) {
      last.clear();
      const std::string doubt = fmt::format(
          "line {} names {}, but not which of the log's processes met it: choose the call with "
          "--line",
          context_.named.line, context_.named.status);
      if (context_.damage.empty()) context_.refuse(Rank::kLastCall, doubt);
    }
    for (const SharedCall& call : last) {
      const bool is_problem = last.front()->stage != Stage::kNone && !choice_.line;
      offer(is_problem ? Rank::kLastProblem : Rank::kLastCall, call, call == last.front());
    }
    if (!context_.damage.empty()) context_.refuse(Rank::kDamage, context_.damage.front().message());
    if (has_records_ && !choice_.line)
      context_.hint = "the log has no call with arguments to replay";
    if (bare_failure_ && last.empty()) state_bare_failure();
    if (bare_failure_) context_.hint = fmt::format("line {}: {}", bare_failure_text(), kHowToLog);
  }

 private:
  struct Thread {
    std::deque<SharedCall> calls;  // That may still get an outcome, newest first.
    size_t bytes = 0;
    uint64_t last_graph = 0;
    SharedCall just_failed;  // With no call since.
  };
  struct Process {
    BackendState backend;
    RecentMap<int64_t, Thread> threads{256};
    RecentMap<uint64_t, SharedCall> producers{8 << 20};  // By address, and in bytes of log.
    std::string compute_capability;                      // As cudnnCreate logged it.
  };

  Process& process(const Record& record) { return processes_[process_of(record)]; }
  Thread& thread(const Record& record) { return process(record).threads[record.thread]; }

  void add(Record record) {
    has_records_ = true;
    if (record.release > 0) context_.release = record.release;
    if (record.is_traceback) return add_outcome(record);
    const Function* function = function_of(record);
    if (function == nullptr) return;
    const Field& arguments = record.arguments;
    if (arguments.member("status") == nullptr) return add_call(*function, std::move(record));

    const auto status = enum_in(arguments["status"], api::EnumId::cudnnStatus_t, record.version());
    record.status = status ? status->text() : "";
    if (function->id == Fn::cudnnGetErrorString) return add_named_error(record);
    if (const auto major = integer_in(arguments["compute_capability_major"]); major > 0) {
      const int64_t minor = integer_in(arguments["compute_capability_minor"]).value_or(0);
      process(record).compute_capability = fmt::format("{}.{}", *major, minor);
    }
    add_outcome(record);
  }

  void add_call(const Function& function, Record logged) {
    const auto call = std::make_shared<LoggedCall>(LoggedCall{&function, std::move(logged)});
    const Record& record = call->record;
    call->last_line = record.last_line;
    if (is_backend(function)) call->operands = observe(process(record).backend, function, record);
    if (function.has(Function::kLaunches)) link_reserve_space(call);

    Thread& current = thread(record);
    searches_.add(*call, current.last_graph);
    current.just_failed = nullptr;
    auto& calls = current.calls;
    if (!calls.empty() && is_nested(*call, *calls.front())) call->caller = calls.front();
    calls.push_front(call);
    current.bytes += record.bytes;
    while (calls.size() > (current.bytes > kMostAwaitingBytes ? 2 : kMostAwaitingOutcome)) {
      current.bytes -= calls.back()->record.bytes;
      calls.pop_back();
    }

    if (choice_.line) return keep_if_at_line(call, record);
    const bool is_wanted =
        choice_.is_default() ? !call->caller && is_of_substance(call) : choice_.matches(function);
    if (is_wanted) last_.add(call);
    // A record is whole only some lines after it starts.
    if (is_wanted && record.first_line <= context_.named.line) before_status_.add(call);
  }

  void keep_if_at_line(const SharedCall& call, const Record& record) {
    if (record.first_line > choice_.line) return;
    if (record.holds_wanted_line || !found_line_) at_line_ = call;
    found_line_ |= record.holds_wanted_line;
  }

  void link_reserve_space(const SharedCall& call) {
    const auto parameters = call->function->parameters;
    const auto space = std::ranges::find_if(parameters, [](const api::Parameter& parameter) {
      return parameter.use == api::Use::kProduces || parameter.needs_producer();
    });
    if (space == parameters.end()) return;
    const Field* field = match(*call->function, call->record.arguments)[space - parameters.begin()];
    const uint64_t address = field != nullptr ? address_in(field->value).value_or(0) : 0;
    if (address == 0) return;
    auto& producers = process(call->record).producers;
    if (const SharedCall* producer = space->needs_producer() ? producers.find(address) : nullptr) {
      // Of several updates, only the last is kept.
      const bool skips = space->use == api::Use::kUpdates && (*producer)->producer;
      call->producer = skips ? (*producer)->producer : *producer;
    }
    if (space->use != api::Use::kConsumes) producers.put(address, call, call->record.bytes);
  }

  // An application asks for the name of the status that it has just been given.
  void add_named_error(const Record& record) {
    const auto& calls = thread(record).calls;
    const auto last = std::ranges::find_if(calls, is_of_substance);
    if (last == calls.end() || status_in(record.status).empty()) return;
    if (!(*last)->status.empty() || (*last)->stage == Stage::kSearch) return;
    (*last)->last_line = record.last_line;
    fail(*last, record.status);
  }

  void add_outcome(const Record& record) {
    if (record.status.empty()) return;
    const auto& calls = thread(record).calls;
    const auto found = std::ranges::find_if(calls, [&](const SharedCall& call) {
      return call->record.function == record.function &&
             (record.is_traceback || call->status.empty());
    });
    // Inside a legacy call, cuDNN reports failures of backend calls that it does not log.
    const bool is_stale = found != calls.end() && is_backend(*(*found)->function) &&
                          std::any_of(calls.begin(), found, [](const SharedCall& later) {
                            return is_of_substance(later) && !is_backend(*later->function);
                          });
    if (found == calls.end() || is_stale) {
      const bool is_first_error = !bare_failure_ || (record.is_error && !bare_failure_->is_error);
      if (is_first_error && !api::is_success(record.status)) bare_failure_ = record;
      return;
    }
    const SharedCall& call = *found;
    keep_if_at_line(call, record);
    if (call->reason.empty()) call->last_line = record.last_line;
    if (api::is_success(record.status)) call->status = record.status;
    // A search warns of each candidate that it passes over.
    const bool is_aside = record.is_traceback && !record.is_error && call->stage == Stage::kSearch;
    if (call->status.empty() && !is_aside) fail(call, record.status);
    if (!call->failed() || !call->reason.empty()) return;
    call->reason = record.reason;
    if (!call->caller || !call->caller->reason.empty()) return;
    call->caller->reason = record.reason;
    call->caller->last_line = record.last_line;
  }

  void fail(const SharedCall& call, const std::string& status) {
    call->status = status;
    if (call->caller && choice_.is_default()) {
      if (call->caller->status.empty()) fail(call->caller, status);
      return;
    }
    const Fn id = call->function->id;
    if (call->operands.setting)
      undo_setting(process(call->record).backend, call->record, call->operands);
    if (id == Fn::cudnnBackendFinalize && call->operands.subject)
      call->operands.subject->refusal = status;
    searches_.add_failure(*call);
    if (choice_.line || !choice_.matches(*call->function)) return;
    if (api::status_has(status, api::Enumerator::kInforms)) return;
    if (call->stage != Stage::kNone && (id == Fn::cudnnBackendFinalize || is_unsupported(status))) {
      return searches_.add_refusal(call);
    }
    // Clients ask for attributes that only some engines have, and do without.
    if (id == Fn::cudnnBackendGetAttribute && is_unsupported(status)) return;

    // A call that fails because one inside it did is reported after that one.
    const SharedCall inner = std::exchange(thread(call->record).just_failed, call);
    if (inner && inner->record.first_line > call->record.first_line) {
      std::erase(failures_, inner);
    } else {
      ++failure_count_;
    }
    if (failures_.size() < kMostKept) failures_.push_back(call);
  }

  void offer(Rank rank, const SharedCall& call, bool is_last) {
    const auto make = [=, this] {
      model::Recording recording = recording_of(*call, is_last);
      // A refusal that is not among the failures was followed by a candidate that worked.
      recording.failure.recovered = rank != Rank::kFailure && call->failed() &&
                                    call->stage != Stage::kNone && !choice_.line &&
                                    context_.passed_over.empty();
      return recording;
    };
    const std::string what = fmt::format("the record of {}", call->function->name);
    context_.candidates.emplace(rank, Candidate{what, call->record.first_line, make});
  }

  // Only a failure with its reason, or a chosen call, is settled whatever follows it.
  void reject_damage_to(const LoggedCall& call) const {
    const bool is_settled = choice_.line || (!call.reason.empty() && call.attempts.empty());
    uint64_t end = call.last_line;
    if (!call.failed() && !choice_.line) {
      end = context_.named.line > 0 ? std::max(end, context_.named.line) : UINT64_MAX;
    }
    for (const Damage& damage : context_.damage) {
      const bool touches = (damage.stream == 0 || damage.stream == call.record.stream) &&
                           damage.last_line >= call.record.first_line;
      const bool harms =
          damage.first_line <= end ? damage.spreads() || touches : damage.spreads() && !is_settled;
      if (harms) throw read::BadInput(damage.message());
    }
  }

  model::Recording recording_of(const LoggedCall& call, bool is_last) {
    reject_damage_to(call);
    const Record& record = call.record;
    Draft draft(record.release);
    draft.note(
        fmt::format("Imported from line {} of a cuDNN API log{}.", record.first_line,
                    record.time.empty() ? "" : ", written at " + record.time + " local time"));
    if (is_backend(*call.function)) {
      append_backend_call(draft, *call.function, record, call.operands);
    } else {
      append_with_producers(draft, call);
    }
    if (failure_count_ > 1 && call.failed()) {
      draft.note(fmt::format("The log has {} failures in all.", failure_count_));
    }
    if (bare_failure_ && bare_failure_->is_error && !call.failed()) {
      draft.note("Line " + bare_failure_text() + ".");
    }
    std::string status = call.status;
    const auto& named = context_.named;
    const bool may_be_named = status.empty() && choice_.status.empty() && named.line > 0;
    if (may_be_named && is_last && choice_.is_default()) {
      status = named.status;
      draft.note(fmt::format(
          "The log has no status for the call, so it is the one that line {} names.", named.line));
    } else if (may_be_named) {
      draft.note(fmt::format("Line {} names {}; if that is this call's, give it with --status.",
                             named.line, named.status));
    }
    model::Recording recording = context_.conclude(draft, status);
    if (!call.reason.empty()) recording.failure.reason = call.reason;
    recording.failure.attempts = call.attempts;
    if (call.attempts.size() > 1) recording.failure.kind = model::FailureKind::kNoEngine;
    recording.process.id = record.process;
    if (call.reason.starts_with("cudaGetDeviceCount")) {
      recording.environment.no_devices_because = model::absence::kNotCounted;
    }
    add_device(recording, record, process(record).compute_capability, draft.was_described);
    return recording;
  }

  // Whether the text has a failure that this call, which has no status, could not have made.
  [[nodiscard]] bool is_beside_the_failure(const LoggedCall& call) const {
    if (!choice_.is_default() || choice_.without_call == Choice::kRefuse) return false;
    if (bare_failure_ && bare_failure_->is_error)
      return !call.function->has(Function::kLaunches) && call.stage == Stage::kNone;
    return call.function->id == Fn::cudnnCreate && context_.named.line == 0 &&
           context_.findings.first(fact::kStatus) != nullptr;
  }

  void state_bare_failure() {
    const Record& bare = *bare_failure_;
    Findings& findings = context_.findings;
    findings.state_spelt(bare.first_line, fact::kLoadedCudnn, std::to_string(bare.release));
    findings.state_record(
        {.call = function_of(bare) != nullptr ? std::optional(bare.function) : std::nullopt,
         .status = bare.status,
         .reason = bare.reason.empty() || !context_.damage.empty() ? std::nullopt
                                                                   : std::optional(bare.reason),
         .recovered = !bare.is_error},
        bare.first_line);
  }

  // It reads on from "line".
  [[nodiscard]] std::string bare_failure_text() const {
    const Record& bare = *bare_failure_;
    return fmt::format("{} says that {:.100} failed with {}{}, but not with which arguments",
                       bare.first_line, bare.function, bare.status,
                       bare.reason.empty() ? "" : " (" + bare.reason + ")");
  }

  Context& context_;
  const Choice& choice_;
  std::unique_ptr<Reader> records_ =
      record_reader(context_, [this](Record record) { add(std::move(record)); });
  bool has_records_ = false;
  RecentMap<ProcessKey, Process> processes_{kMostProcesses};
  std::vector<SharedCall> failures_;  // The first few.
  uint64_t failure_count_ = 0;
  std::optional<Record> bare_failure_;  // It has no call, as when only errors are logged.
  Searches searches_;
  LastCalls last_;
  LastCalls before_status_;  // As they were at the line that names a status.
  SharedCall at_line_;       // The call that holds the wanted line, or else the last before it.
  bool found_line_ = false;
};

}  // namespace

std::unique_ptr<Reader> log_reader(Context& context) {
  return std::make_unique<LogReader>(context);
}

}  // namespace cudnnspy::importer
