#include "shim/track/graphs.hpp"

#include <map>
#include <mutex>

#include "core/cuda/driver.hpp"
#include "shim/process/no_destructor.hpp"
#include "shim/process/spin_lock.hpp"
#include "shim/track/history.hpp"

namespace cudnnspy::track {
namespace {

using api::Function;
using api::ObjectId;

struct Graphs {
  process::SpinLock lock;
  // By the address of the stream being captured, of the graph, or of its executable form.
  std::map<Word, std::vector<Ref>> captures;
  std::map<Word, std::vector<Ref>> graphs;
};
constinit process::NoDestructor<Graphs> all_graphs;
std::atomic<bool> capture_active;

// What the call reads of this type.
Word named_object(const Record& call, ObjectId type) {
  for (size_t i = 0; i < call.function->parameters.size(); ++i) {
    const api::Parameter& parameter = call.function->parameters[i];
    if (parameter.role == api::Role::kReads && parameter.type.is(type) &&
        !call.links_of(i).empty()) {
      return call.links_of(i).front().address;
    }
  }
  return 0;
}

void end_capture(const Record& call, Graphs& known) {
  auto capture = known.captures.extract(call.address);
  const auto graph = call.elements<Word>(call.function->parameters.size() - 1);
  if (capture && !graph.empty()) known.graphs[graph.front()] = std::move(capture.mapped());
}

}  // namespace

void note_graph_call(const Record& call) {
  const Function& function = *call.function;
  if (function.subject == api::kNoParameter) return;
  const api::Type subject = function.parameters[function.subject].type;
  const bool on_graph = subject.is(ObjectId::cudaGraph_t) || subject.is(ObjectId::cudaGraphExec_t);
  if (!function.has(Function::kResets) &&
      (call.status != 0 || (!on_graph && !function.has(Function::kBeginsCapture)))) {
    return;
  }
  Graphs& known = all_graphs.get();
  const std::lock_guard hold(known.lock);
  if (function.has(Function::kBeginsCapture)) {
    known.captures[call.address].clear();
  } else if (function.has(Function::kResets)) {
    end_capture(call, known);
  } else if (const auto source = known.graphs.find(named_object(call, ObjectId::cudaGraph_t));
             source != known.graphs.end()) {
    known.graphs[call.address] = source->second;
  } else if (!function.subject_is(api::Role::kSets)) {
    known.graphs.erase(call.address);
  }
  capture_active = !known.captures.empty();
}

bool any_capture_active() { return capture_active.load(std::memory_order_relaxed); }

[[gnu::hot]] bool note_if_captured(const Record& launch) {
  if (!any_capture_active()) return false;
  const Word stream = stream_of(launch);
  if (!cuda::Driver().is_capturing(api::from_word<CUstream>(stream))) return false;
  Graphs& known = all_graphs.get();
  const std::lock_guard hold(known.lock);
  // A stream that joined through an event is known to belong only where there is one capture.
  const auto capture =
      known.captures.size() == 1 ? known.captures.begin() : known.captures.find(stream);
  if (capture != known.captures.end() && launch.function->has(api::Function::kComputes)) {
    capture->second.push_back(Ref::share(&launch));
  }
  return true;
}

std::vector<Ref> calls_in_graph(const Record& launch) {
  const Word graph = named_object(launch, ObjectId::cudaGraphExec_t);
  if (graph == 0) return {};
  Graphs& known = all_graphs.get();
  const std::lock_guard hold(known.lock);
  const auto found = known.graphs.find(graph);
  return found != known.graphs.end() ? found->second : std::vector<Ref>();
}

void forget_graphs_after_fork() {
  all_graphs.abandon();
  capture_active = false;
}

}  // namespace cudnnspy::track
