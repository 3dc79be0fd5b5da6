#include "shim/report/replay_file.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>

#include "core/cuda/variables.hpp"
#include "core/model/json.hpp"
#include "core/model/text.hpp"
#include "core/model/to_value.hpp"
#include "shim/process/output.hpp"
#include "shim/process/settings.hpp"
#include "shim/process/whole_file.hpp"
#include "shim/report/notice.hpp"
#include "shim/report/run_events.hpp"

namespace cudnnspy::report {
namespace {

void make_folders(const std::string& folder) {
  for (size_t end = 0; end != std::string::npos;) {
    end = folder.find('/', end + 1);
    mkdir(folder.substr(0, end).c_str(), 0777);
  }
}

std::string size_warning(const std::string& path) {
  constexpr off_t kLargestAttachment = 25'000'000;
  struct stat file {};
  if (stat(path.c_str(), &file) != 0 || file.st_size <= kLargestAttachment) return "";
  return fmt::format("\nat {}, it is beyond the 25 MB that GitHub takes as an attachment",
                     model::bytes_text(file.st_size));
}

}  // namespace

std::string file_name(const model::Recording& recording) {
  std::string stamp = recording.failure.time.substr(0, recording.failure.time.find('.'));
  std::erase_if(stamp, [](char c) { return c == '-' || c == ':'; });
  return fmt::format("cudnnspy-{}-{}-{:08x}.json", stamp, recording.process.id,
                     process::random_bits());
}

std::string chosen_folder() {
  const std::string folder = process::expand_path(process::settings().folder);
  std::string here(PATH_MAX, '\0');
  if (folder.starts_with('/') || getcwd(here.data(), here.size()) == nullptr) {
    return folder.empty() ? "." : folder;
  }
  here.resize(here.find('\0'));
  return folder.empty() ? here : here + "/" + folder;
}

bool write_recording(const model::Recording& recording, const std::string& path) {
  return process::write_whole_file(path, model::json_document(model::to_value(recording)));
}

std::string publish(const model::Recording& recording) {
  const std::string chosen = chosen_folder();
  const char* temporary = cuda::variable("TMPDIR");
  const std::string fallback = temporary != nullptr && *temporary == '/' ? temporary : "/tmp";
  const std::string name = file_name(recording);
  if (process::settings().print) print_for_log(recording, name);
  std::string notice = failure_notice(recording);
  make_folders(chosen);
  for (const std::string& folder : {chosen, fallback}) {
    std::string path = fmt::format("{}{}{}", folder, folder.ends_with('/') ? "" : "/", name);
    if (write_recording(recording, path)) {
      process::say(fmt::format("{}wrote {}{}{}\nnext: cudnnspy explain {}", notice,
                               model::printable(path),
                               folder == chosen ? "" : ", in the temporary folder instead",
                               size_warning(path), model::shell_quoted(path)));
      send_run_event(model::run_channel::kFile, path);
      return path;
    }
    const std::string why = process::error_text(errno);
    notice += fmt::format("cannot write to {}: {}\n", model::printable(folder), why);
  }
  process::say(notice + "the replay file is lost");
  return "";
}

}  // namespace cudnnspy::report
