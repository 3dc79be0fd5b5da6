#include "shim/report/run_events.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "core/cuda/library_files.hpp"
#include "core/cuda/variables.hpp"
#include "shim/process/output.hpp"
#include "shim/report/process_facts.hpp"
#include "shim/report/replay_file.hpp"
#include "shim/report/snapshot.hpp"

namespace cudnnspy::report {
namespace {

namespace channel = model::run_channel;

// Even the smallest static cuDNN is larger.
constexpr uintptr_t kLargeObject = 32 << 20;

// Not from the settings: this also runs in processes that never use CUDA.
std::string channel_file(const char* name) {
  const char* folder = cuda::variable(channel::kVariable);
  return folder != nullptr && *folder != '\0' ? folder + std::string("/") + name : "";
}

}  // namespace

void send_run_event(channel::Event event, std::string_view text) {
  const std::string path = channel_file(channel::kEvents);
  const int file = path.empty() ? -1 : process::open_own(path.c_str(), O_WRONLY | O_APPEND);
  if (file < 0) return;
  process::write_all(file, static_cast<char>(event) + std::string(text) + '\0');
  close(file);
}

void send_final_report() {
  const std::string path = channel_file(channel::kEnvironment);
  if (path.empty()) return;
  bool has_cuda = false;
  cuda::for_each_object([&](const cuda::LoadedObject& object) {
    if (cuda::is_cuda_library(object.file_name())) {
      has_cuda = true;
      send_run_event(channel::kLoaded, object.file_name());
    } else if (object.end() - object.begin() > kLargeObject) {
      send_run_event(channel::kLarge, cuda::real_path(object));
    }
  });
  track::ThreadState* thread = has_cuda ? track::this_thread() : nullptr;
  if (thread == nullptr) return;
  Snapshot snapshot(nullptr, {.kind = model::kind::kRequested}, {}, Reach::kNothing, *thread);
  // A launcher that only imported the framework knows less than its worker did.
  if (!snapshot.recording().environment.devices.empty() || access(path.c_str(), F_OK) != 0) {
    if (!write_recording(snapshot.recording(), path)) return;
    send_run_event(channel::kEnvironmentTarget,
                   chosen_folder() + "/" + file_name(snapshot.recording()));
  }
}

}  // namespace cudnnspy::report
