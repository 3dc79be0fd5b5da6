#include "tools/present/sections.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <sstream>

#include "core/model/brief.hpp"
#include "core/model/buffer_use.hpp"
#include "core/model/text.hpp"
#include "tools/explain/where.hpp"
#include "tools/read/lookup.hpp"

namespace cudnnspy::present {
namespace {

using model::Recording;

constexpr size_t kMostRows = 12;

enum class Keep { kFirst, kLast };

Section shortened(const char* title, std::vector<Row> rows, Keep keep, bool all) {
  if (!all && rows.size() > kMostRows) {
    const auto more = std::ssize(rows) - kMostRows;
    const auto gap = keep == Keep::kLast ? rows.erase(rows.begin(), rows.end() - kMostRows)
                                         : rows.erase(rows.begin() + kMostRows, rows.end());
    rows.insert(gap, {fmt::format("({} more with --all)", more)});
  }
  return {title, std::move(rows), true};
}

std::vector<Row> buffer_rows(const Recording& recording) {
  if (recording.calls.empty()) return {};
  std::vector<Row> rows;
  const model::Objects objects(recording.calls);
  for (const model::BufferUse& use : model::buffer_uses(recording.calls.back(), objects)) {
    const model::Buffer* buffer = buffer_named(recording, use.buffer);
    if (buffer == nullptr) continue;
    std::string remarks;
    if (buffer->address_mod_256 != 0)
      remarks += fmt::format("at 256n + {}  ", buffer->address_mod_256);
    if (buffer->overlaps) remarks += "overlaps " + *buffer->overlaps + "  ";
    if (buffer->allocation_left && buffer->allocation_left < buffer->size) {
      remarks += "its allocation ends after " + model::bytes_text(*buffer->allocation_left) + "  ";
    }
    if (!buffer->contents.is_null()) remarks += model::value_text(buffer->contents);
    rows.push_back({use.label, buffer->name, buffer->size ? model::bytes_text(*buffer->size) : "?",
                    model::name_of(buffer->memory) +
                        (buffer->device ? fmt::format(" {}", *buffer->device) : ""),
                    remarks});
  }
  return rows;
}

std::string reason_cell(const model::MaybeText& reason, bool all) {
  return all ? reason.value_or("") : model::brief_reason(reason.value_or(""));
}

std::vector<Row> attempt_rows(const model::Failure& failure, bool all) {
  if (failure.attempts.size() < 2) return {};
  std::vector<Row> rows;
  rows.reserve(failure.attempts.size());
  for (const model::Attempt& attempt : failure.attempts) {
    rows.push_back({attempt.candidate.value_or(attempt.call), attempt.status,
                    reason_cell(attempt.reason, all)});
  }
  return rows;
}

std::vector<Row> suspect_rows(const Recording& recording) {
  if (!recording.failure.context_error) return {};
  std::vector<Row> rows;
  for (const model::Suspect& suspect : recording.suspects) {
    const size_t bracket = suspect.call.find('(');
    rows.push_back({suspect.library.value_or(suspect.call.substr(0, bracket)),
                    (suspect.place ? explain::place_text(*suspect.place) + ": " : "") +
                        suspect.kernel.value_or(suspect.call.substr(bracket + 1))});
    for (const std::string& call : suspect.captured) rows.push_back({"  in its graph", call});
  }
  return rows;
}

// The problem already shows what these built, as operations on tensors.
bool only_builds_a_graph(const std::string& line) {
  if (line.starts_with("cublasLt"))
    return line.find("(handle=") == std::string::npos && line.ends_with("= CUBLAS_STATUS_SUCCESS");
  return line.starts_with("cudnnBackend") && !line.starts_with("cudnnBackendExecute") &&
         line.ends_with("= CUDNN_STATUS_SUCCESS");
}

std::string blame_text(const std::string& blame) {
  if (blame == model::blame::kThisCall) return "this call: the GPU was healthy just before it";
  if (blame == model::blame::kUnseenWork) return "earlier work that did not pass through cudnnspy";
  return blame;
}

std::string framework_text(const model::Framework& framework) {
  std::string text = framework.name + (framework.version ? " " + *framework.version : "");
  if (!framework.machine_code_for.empty()) {
    text += fmt::format(", with code for {}", fmt::join(framework.machine_code_for, " "));
  }
  if (!framework.ptx_for.empty())
    text += fmt::format(", PTX for {}", fmt::join(framework.ptx_for, " "));
  return text;
}

}  // namespace

void add_section(Page& page, const Section& section) {
  if (section.rows.empty()) return;
  page.heading(section.title);
  for (const std::string& line : table_lines(section.rows))
    page.line(section.is_long ? page.style.cut(line) : line);
}

std::vector<Row> rows_of(const std::vector<std::string>& lines) {
  std::vector<Row> rows;
  rows.reserve(lines.size());
  for (const std::string& line : lines) rows.push_back({line});
  return rows;
}

std::vector<Row> failure_rows(const Recording& recording, bool all) {
  const model::Failure& failure = recording.failure;
  std::vector<Row> rows;
  const auto add = [&](const char* label, const model::MaybeText& text) {
    if (text && !text->empty()) rows.push_back({label, *text});
  };
  if (!all) add("Reason", reason_cell(failure.reason, all));
  std::istringstream reason(all ? failure.reason.value_or("") : "");
  for (std::string line; std::getline(reason, line);) add(rows.empty() ? "Reason" : "", line);
  if (failure.own_reason()) add("Inside it", failure.inner_call);
  add("Driver log", failure.driver_log);
  add("Time", failure.time);
  if (failure.count > 1) add("Count", std::to_string(failure.count));
  if (failure.recovered) add("Recovered", "the application went on with another candidate");
  if (failure.context_error) {
    add("Context", fmt::format("ended by {}; {} later failures", *failure.context_error,
                               failure.later_failures));
  }
  if (failure.blame) add("Blame", blame_text(*failure.blame));
  if (failure.during_capture) add("Stream", "was being captured into a CUDA graph");
  if (failure.handle_device)
    add("Handle", fmt::format("created on GPU {}", *failure.handle_device));
  if (recording.process.forked_after_cuda) add("Process", "forked after its parent had used CUDA");
  add("Rank", recording.process.rank);
  add("Host", recording.process.host);
  add("Job", recording.process.job);
  for (const model::UnseenObject& object : recording.unseen) {
    add(object.destroyed ? "Destroyed" : "Not seen built", object.name);
  }
  return rows;
}

std::vector<Row> environment_rows(const model::Environment& environment) {
  const auto& [cudnn, runtime, driver] =
      std::tie(environment.cudnn, environment.runtime, environment.driver);
  const model::Device* device = environment.device();
  if (device == nullptr && !environment.devices.empty()) device = &environment.devices.front();
  std::string gpu =
      environment.no_devices_because ? "none: " + *environment.no_devices_because : "not recorded";
  std::string memory = "-";
  if (device != nullptr) {
    gpu = fmt::format("{} ({})", device->name, device->compute_capability);
    if (environment.devices.size() > 1) {
      gpu += fmt::format(", number {} of {}", device->index, environment.devices.size());
    }
    if (device->memory > 0) memory = model::bytes_text(device->memory);
    if (environment.free_memory)
      memory += ", " + model::bytes_text(*environment.free_memory) + " free";
    if (device->integrated) memory += "; shared with the host";
    if (environment.available_memory)
      memory += ", which has " + model::bytes_text(*environment.available_memory) + " available";
  }
  const std::string built = cudnn.built_for_cuda ? ", built for CUDA " + *cudnn.built_for_cuda : "";
  const std::string release = driver.release ? *driver.release + ", " : "";
  std::vector<Row> rows{
      {"GPU", gpu},
      {"Memory", memory},
      {"cuDNN", cudnn.version.value_or("-") + built},
      {"CUDA runtime", runtime.version.value_or("-")},
      {"Driver", driver.version ? release + "for CUDA " + *driver.version : "-"},
  };
  if (environment.cublas) rows.insert(rows.begin() + 3, {"cuBLAS", *environment.cublas});
  return rows;
}

std::vector<Row> full_environment_rows(const model::Environment& environment) {
  std::vector<Row> rows = environment_rows(environment);
  for (const model::Device& device : environment.devices) {
    if (!device.uncorrected_ecc_errors) continue;
    rows.push_back({"ECC errors", fmt::format("{} uncorrected on GPU {}",
                                              *device.uncorrected_ecc_errors, device.index)});
  }
  for (const model::Framework& framework : environment.frameworks) {
    rows.push_back({"Framework", framework_text(framework)});
  }
  for (const auto& [name, value] : environment.variables) {
    rows.push_back({"Variable", fmt::format("{}={}", name, value)});
  }
  return rows;
}

Section library_section(const model::Environment& environment) {
  Section section{"Libraries"};
  for (const model::LibraryFile& file : environment.libraries)
    section.rows.push_back({file.origin, file.path});
  return section;
}

std::vector<Row> output_rows(const std::vector<model::OutputSummary>& outputs) {
  if (outputs.empty()) return {};
  const auto figure = [](const model::Value& value) {
    const auto number = value.real();
    return number ? fmt::format("{:.6g}", *number) : "-";
  };
  std::vector<Row> rows{{"Output", "Elements", "NaN", "Infinite", "Min", "Max", "Mean"}};
  for (const model::OutputSummary& output : outputs) {
    rows.push_back({output.name, std::to_string(output.elements), std::to_string(output.nan),
                    std::to_string(output.infinite), figure(output.min), figure(output.max),
                    figure(output.mean)});
  }
  return rows;
}

std::vector<Section> problem_details(const Recording& recording, bool all) {
  return {shortened("Buffers", buffer_rows(recording), Keep::kFirst, all),
          shortened("Outputs", output_rows(recording.failure.outputs), Keep::kFirst, all),
          shortened("Attempts", attempt_rows(recording.failure, all), Keep::kFirst, all)};
}

Section code_section(const Recording& recording) {
  std::vector<std::string> code = explain::user_frames(recording.stack);
  if (const auto& place = recording.place; place && (place->backward || place->layer_type))
    code.insert(code.begin(), explain::place_text(*place));
  return {"Your code", rows_of(code)};
}

Section suspect_section(const Recording& recording, bool all) {
  return shortened("Launches that may have caused it", suspect_rows(recording), Keep::kLast, all);
}

std::vector<Section> process_details(const Recording& recording, bool all) {
  std::vector<std::string> recent = recording.recent;
  if (!all) std::erase_if(recent, only_builds_a_graph);
  return {shortened("Python stack", rows_of(recording.stack.python), Keep::kFirst, all),
          shortened("Native stack", rows_of(recording.stack.native), Keep::kFirst, all),
          shortened("Recent calls", rows_of(recent), Keep::kLast, all),
          library_section(recording.environment)};
}

}  // namespace cudnnspy::present
