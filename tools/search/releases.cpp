#include "tools/search/releases.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <fstream>
#include <set>
#include <sstream>

#include "core/cuda/facts.hpp"
#include "core/model/version.hpp"
#include "tools/plan/cannot_run.hpp"
#include "tools/process/child.hpp"
#include "tools/process/isolate.hpp"
#include "tools/read/bad_input.hpp"
#include "tools/replay/gpu.hpp"
#include "tools/replay/libraries.hpp"

namespace cudnnspy::search {
namespace {

namespace fs = std::filesystem;

// The most that NVIDIA's wheels of 8.5 to 9.29 take.
constexpr double kWheelGb = 0.75;
constexpr double kUnpackedGb = 1.2;

struct PipResult {
  bool succeeded;
  std::string output;

  [[nodiscard]] std::string last_line() const {
    const size_t end = output.find_last_not_of('\n') + 1;
    const size_t start = end == 0 ? 0 : output.rfind('\n', end - 1) + 1;
    return output.substr(start, end - start);
  }
};

// With the user's own index and proxy. Only wheels are taken, since a source package runs code.
PipResult pip_install(const std::string& requirement, const fs::path& target) {
  const process::Child child(process::Child::Kind::kWorker, [&](int socket) {
    dup2(socket, STDOUT_FILENO);
    dup2(socket, STDERR_FILENO);
    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    // pip unpacks in the temporary folder first, which is often too small.
    setenv("TMPDIR", target.parent_path().c_str(), 1);
    for (const char* off : {"PIP_REQUIRE_VIRTUALENV", "PIP_USER"}) setenv(off, "0", 1);
    for (const char* on : {"PIP_DISABLE_PIP_VERSION_CHECK", "PIP_NO_INPUT", "PYTHONSAFEPATH"})
      setenv(on, "1", 1);
    for (std::vector<const char*> words :
         {std::vector{"pip3"}, std::vector{"pip"}, std::vector{"python3", "-m", "pip"}}) {
      words.insert(words.end(),
                   {"install", "--no-deps", "--only-binary=:all:", "--no-compile", "--no-cache-dir",
                    "--target", target.c_str(), requirement.c_str(), nullptr});
      execvp(words.front(), const_cast<char* const*>(words.data()));
    }
    dprintf(socket, "there is no pip on PATH\n");
    _exit(EXIT_FAILURE);
  });
  std::string output;
  while (child.receive(output)) {
  }
  return {child.wait(false) == 0, output};
}

fs::path cache_folder() {
  for (const auto& [name, below] :
       {std::pair("CUDNNSPY_CACHE", "releases"), std::pair("XDG_CACHE_HOME", "cudnnspy/releases"),
        std::pair("HOME", ".cache/cudnnspy/releases")}) {
    const char* value = std::getenv(name);
    if (value != nullptr && *value != '\0') return fs::absolute(value) / below;
  }
  throw plan::CannotRun("there is no folder for downloads: set CUDNNSPY_CACHE");
}

// Holds off other commands that fetch, and gives an empty folder, which it removes afterwards.
class Workplace {
 public:
  explicit Workplace(const fs::path& folder) : path_(folder / "partial") {
    std::error_code error;
    fs::create_directories(folder, error);
    lock_ = open((folder / "lock").c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0666);
    flock(lock_, LOCK_EX);
    fs::remove_all(path_, error);
    if (fs::create_directory(path_, error)) return;
    close(lock_);
    throw plan::CannotRun(
        fmt::format("cannot write to {}; CUDNNSPY_CACHE names another folder", folder.string()));
  }
  ~Workplace() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
    close(lock_);
  }
  Workplace(const Workplace&) = delete;
  Workplace& operator=(const Workplace&) = delete;

  [[nodiscard]] fs::path target() const { return path_ / "packages"; }

 private:
  fs::path path_;
  int lock_ = -1;
};

// The newest CUDA that the driver supports. Nothing if there is no driver.
model::MaybeVersion cuda_of_driver() {
  constexpr double kPatienceSeconds = 60;
  model::MaybeVersion version;
  const auto ask = [](const process::Send& send) {
    const auto facts = cuda::query_environment({}, replay::Gpu(0).driver(), false);
    send(facts.driver.version.value_or(""));
  };
  process::isolate(kPatienceSeconds, ask, [&](const model::Value& message) {
    version = model::Version::parse(message.text());
  });
  return version;
}

bool needs_cublas(const fs::path& release) {
  for (const fs::directory_entry& entry : fs::directory_iterator(release)) {
    std::ifstream metadata(entry.path() / "METADATA");
    for (std::string line; std::getline(metadata, line);) {
      if (line.starts_with("Requires-Dist: nvidia-cublas")) return true;
    }
  }
  return false;
}

std::string fetch_named(const std::string& value, const Say& say) {
  const ReleaseNumber wanted = release_number(value);
  const std::vector<int> builds = cuda_builds();
  // Fewer numbers mean the newest of several, which only the index knows.
  for (const int cuda : wanted.size() >= 3 ? builds : std::vector<int>()) {
    Releases releases(cuda, say);
    const std::vector<ReleaseNumber> cached = releases.cached();
    if (const auto found = newest_match(cached, wanted)) return releases.fetch(cached[*found]);
  }
  Releases releases = releases_with({value}, builds, say);
  const ReleaseNumber release =
      releases.available()[newest_match(releases.available(), wanted).value_or(0)];
  if (std::ranges::count(releases.cached(), release) == 0) releases.announce(1);
  return releases.fetch(release);
}

}  // namespace

ReleaseNumber release_number(std::string_view text) {
  ReleaseNumber numbers;
  for (const char* at = text.data();; ++at) {
    const char* end = text.data() + text.size();
    const auto [rest, error] = std::from_chars(at, end, numbers.emplace_back());
    if (error != std::errc() || (rest != end && *rest != '.')) return {};
    if (at = rest; at == end) return numbers;
  }
}

std::string release_text(const ReleaseNumber& release) {
  return fmt::to_string(fmt::join(release, "."));
}

std::optional<size_t> newest_match(const std::vector<ReleaseNumber>& releases,
                                   const ReleaseNumber& start) {
  for (size_t i = releases.size(); i-- > 0 && !start.empty();) {
    if (releases[i].size() >= start.size() &&
        std::equal(start.begin(), start.end(), releases[i].begin())) {
      return i;
    }
  }
  return {};
}

Releases::Releases(int cuda, Say say)
    : cuda_(cuda), say_(std::move(say)), folder_(cache_folder() / package()) {}

std::string Releases::package() const { return fmt::format("nvidia-cudnn-cu{}", cuda_); }

std::vector<ReleaseNumber> Releases::cached() const {
  std::vector<ReleaseNumber> found;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_, absent)) {
    if (ReleaseNumber number = release_number(entry.path().filename().string()); !number.empty())
      found.push_back(std::move(number));
  }
  std::ranges::sort(found);
  return found;
}

// Every pip lists the versions when it is asked for one that is not there.
const std::vector<ReleaseNumber>& Releases::available() {
  if (!available_.empty()) return available_;
  constexpr std::string_view kLead = "(from versions: ";
  const PipResult answer = pip_install(package() + "==0", Workplace(folder_).target());
  std::set<ReleaseNumber> found;
  if (const size_t start = answer.output.find(kLead); start != std::string::npos) {
    const std::string rest = answer.output.substr(start + kLead.size());
    std::istringstream list(rest.substr(0, rest.find(')')));
    for (std::string version; std::getline(list >> std::ws, version, ',');) {
      if (ReleaseNumber number = release_number(version); !number.empty() && number.front() > 0)
        found.insert(std::move(number));
    }
  }
  const std::vector<ReleaseNumber> kept = cached();
  if (found.empty()) {
    const std::string why = fmt::format("pip finds no {} ({})", package(), answer.last_line());
    if (kept.empty()) throw plan::CannotRun(why);
    say_(why + ", so only the releases in " + folder_.string() + " are used");
  }
  found.insert(kept.begin(), kept.end());
  return available_ = {found.begin(), found.end()};
}

void Releases::announce(size_t releases) const {
  const auto count = static_cast<double>(releases);
  say_(fmt::format("pip will download {} of {}: up to {:.1f} GB, and {:.1f} GB once unpacked in {}",
                   releases == 1 ? "one release" : fmt::format("about {} releases", releases),
                   package(), count * kWheelGb, count * kUnpackedGb, folder_.string()));
}

// A folder is in the cache whole or not at all.
void Releases::install(const std::string& requirement, const fs::path& target) const {
  const Workplace workplace(folder_);
  if (fs::exists(target)) return;
  const PipResult result = pip_install(requirement, workplace.target());
  if (!result.succeeded)
    throw plan::CannotRun(
        fmt::format("pip could not fetch {}: {}", requirement, result.last_line()));
  fs::rename(workplace.target(), target);
}

// cuDNN looks for these beside its own package, so one copy is linked into every release. NVRTC is
// of no use without a driver.
void Releases::add_companions(const fs::path& release) const {
  if (!needs_cublas(release)) return;
  for (const auto& [name, size] : {std::pair("cublas", "0.6"), std::pair("cuda-nvrtc", "0.1")}) {
    const fs::path shared = folder_ / name;
    if (!fs::exists(shared)) {
      if (name != std::string_view("cublas") && !cuda_of_driver()) continue;
      // From CUDA 13, the version alone tells the builds apart.
      const std::string requirement = cuda_ < 13 ? fmt::format("nvidia-{}-cu{}", name, cuda_)
                                                 : fmt::format("nvidia-{}=={}.*", name, cuda_);
      say_(fmt::format("downloading {}, which all releases share: up to {} GB", requirement, size));
      install(requirement, shared);
    }
    std::error_code already;
    fs::copy(shared / "nvidia", release / "nvidia",
             fs::copy_options::recursive | fs::copy_options::create_hard_links |
                 fs::copy_options::skip_existing,
             already);
  }
}

std::string Releases::fetch(const ReleaseNumber& release) {
  const fs::path target = folder_ / release_text(release);
  if (!fs::exists(target)) {
    const std::string requirement = package() + "==" + release_text(release);
    say_("downloading " + requirement);
    install(requirement, target);
    ++downloads_;
  }
  add_companions(target);
  // A wheel without it is a release that cannot run.
  return replay::cudnn_in(target).value_or(target / "libcudnn.so");
}

std::vector<int> cuda_builds() {
  const int newest = cuda_of_driver().value_or(model::kLatest).major;
  std::vector<int> builds{12, 13, 11};
  std::erase_if(builds, [&](int cuda) { return cuda > std::max(newest, 11); });
  return builds;
}

Releases releases_with(const std::vector<std::string>& named, const std::vector<int>& builds,
                       const Say& say) {
  std::vector<std::string> ranges;
  std::string obstacle;
  for (const int cuda : builds) {
    Releases releases(cuda, say);
    try {
      const std::vector<ReleaseNumber>& all = releases.available();
      const auto is_there = [&](const std::string& name) {
        return newest_match(all, release_number(name)).has_value();
      };
      if (std::ranges::all_of(named, is_there)) return releases;
      ranges.push_back(fmt::format("{} has {} to {}", releases.package(), release_text(all.front()),
                                   release_text(all.back())));
    } catch (const plan::CannotRun& lack) {
      if (obstacle.empty()) obstacle = lack.what();
    }
  }
  if (ranges.empty()) throw plan::CannotRun(obstacle);
  throw read::BadInput(fmt::format("no package has cuDNN {}: {}", fmt::join(named, " and "),
                                   fmt::join(ranges, ", ")));
}

std::string cudnn_file_for(const std::string& value, const Say& say) {
  std::error_code absent;
  if (fs::is_directory(value, absent)) {
    if (const auto file = replay::cudnn_in(value)) return *file;
    if (release_number(value).empty())
      throw read::BadInput(fmt::format("--cudnn {}: that folder holds no libcudnn.so", value));
  } else if (value.empty() || fs::exists(value, absent)) {
    return value;
  }
  if (!release_number(value).empty()) return fetch_named(value, say);
  throw read::BadInput(fmt::format(
      "--cudnn {}: there is no such file or folder, and it is no release such as 9.10.2", value));
}

}  // namespace cudnnspy::search
