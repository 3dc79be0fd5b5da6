// Most text formats are a few phrases, in a file of formats/. One of many lines has a reader, which
// sees those that the front end has restored. Either offers the failures that it finds, and the
// best one is imported.
#pragma once

#include <memory>

#include "tools/import/draft.hpp"
#include "tools/import/findings.hpp"
#include "tools/import/import.hpp"
#include "tools/import/line.hpp"

namespace cudnnspy::importer {

// Lines that cannot be trusted.
struct Damage {
  Fault cause;
  uint64_t first_line = 0;
  uint64_t last_line = 0;
  uint64_t stream = 0;  // 0 if it may be any.

  // Whole records may be lost, so nothing after it is known either.
  [[nodiscard]] bool spreads() const { return cause >= Fault::kWrapped; }
  [[nodiscard]] std::string message() const;
};

// Best first.
enum class Rank : uint8_t {
  kFailure,      // The log shows that it failed.
  kLastProblem,  // The log's last call is a convolution or a graph, of which it has the most.
  kErrorText,
  kLastCall,
  kDamage,        // Only for refusals.
  kFailureAlone,  // With no call to replay.
};

struct Candidate {
  std::string what;  // Such as "the record of cudnnCreate".
  uint64_t line = 0;
  // Throws Lacks to give way to the next best, or read::BadInput to refuse the text.
  std::function<model::Recording()> make;
};

// What the readers share.
struct Context {
  const Choice& choice;
  Findings findings{choice.line};
  // The first status that the text names outside the log, as an application's exception does.
  struct {
    std::string status;
    uint64_t line = 0;
    uint64_t stream = 0;
    bool is_warning = false;
  } named;
  int64_t release = 0;         // The last that the text shows, as cudnnGetVersion gives it.
  std::vector<Damage> damage;  // If any spreads, the earliest of that is in front.
  std::multimap<Rank, Candidate> candidates;
  std::string passed_over;  // Why the best candidate could not be taken.
  std::string hint;         // Why there is none.

  void add_damage(Damage lines);
  // Refuses the text, unless a better candidate is taken.
  void refuse(Rank rank, const std::string& message);
  // The status is the last call's, or empty. Throws Lacks.
  model::Recording conclude(Draft& draft, std::string status) const;
};

// Throws Lacks.
void require_valid(const model::Recording& recording);

class Reader {
 public:
  virtual ~Reader() = default;
  // The text is the part of the line that earlier formats have left. Gives what this one leaves.
  virtual std::string_view read(const Line& line, std::string_view text) = 0;
  virtual void on_named_status() {}
  // Adds its candidates to the context.
  virtual void finish() = 0;
};

std::unique_ptr<Reader> log_reader(Context& context);
std::unique_ptr<Reader> pytorch_reader(Context& context);

// phrase_search.cpp lists each of these.
using Format = std::initializer_list<Phrase>;
// Problems.
extern const Format kXla, kTensorflowDescriptor, kCudnnFrontend, kCublas;
// Failures without a problem.
extern const Format kStatuses, kLoader, kVersionChecks, kPytorchMessages, kTensorflowMessages,
    kOnnxRuntime, kMxnet;
// The machine.
extern const Format kCollectEnv, kNvidiaTools, kPackages, kIssueTemplate;
// For each word at which no phrase starts.
void read_gpu_name(Match& match, Findings& findings);

// A stage that passes each line on as it is, in bounded memory.
void search_phrases(const Lines& lines, Findings& findings, const TakeLine& take);

inline constexpr const char* kWrittenBy = "cudnnspy " CUDNNSPY_VERSION;
inline constexpr const char* kHowToLog =
    "set CUDNN_LOGDEST_DBG to a file, and CUDNN_LOGLEVEL_DBG=3 (cuDNN 9) or CUDNN_LOGINFO_DBG=1 (7 "
    "and 8)";

}  // namespace cudnnspy::importer
