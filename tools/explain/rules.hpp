// A rule reads a case, and names one cause or none. It checks that its cause can give the recorded
// symptom: an old driver does not explain a zero dimension.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/api/status.hpp"
#include "core/model/text.hpp"
#include "tools/explain/advice.hpp"
#include "tools/explain/tables.hpp"

namespace cudnnspy::explain {

using Finding = std::optional<Cause>;
using Rule = Finding (*)(const Case&);
using Rules = std::vector<Rule>;

Rules value_rules();      // One argument that is wrong by itself.
Rules problem_rules();    // Shapes, types and layouts that do not go together, or exceed a limit.
Rules attention_rules();  // Its limits, masks and sequence lengths.
Rules device_rules();     // What belongs to another GPU.
Rules launch_rules();     // Grids, blocks and shared memory.
Rules call_rules();       // Buffers, workspaces, objects and streams.
Rules machine_rules();    // The GPU, its memory, the driver and the process.
Rules library_rules();    // Libraries that are missing or mixed.
Rules fault_rules();      // An ended context.
Rules status_rules();     // Types that the GPU lacks, and what only the status says.
Rules driver_rules();     // The driver's own calls, and what failed inside a library's call.

// Causes that are reached by elimination, so they are asked for only if no other is likely.
Rules last_resort_rules();

// For a call of cuBLAS, in place of those about cuDNN's arguments, parts and last resorts.
Rules blas_rules();
Rules blas_last_resort_rules();

// Those that a list in another file has. From support_rules.cpp:
Finding gpu_against_cuda(const Case& c);
Finding gpu_against_cudnn(const Case& c);
Finding gpu_against_framework(const Case& c);
Finding no_kernel_for_gpu(const Case& c);
Finding driver_too_old(const Case& c);
// From memory_rules.cpp:
Finding allocation_failed(const Case& c);
Finding gpu_is_full(const Case& c);
Finding no_room_for_handle(const Case& c);
// From library_rules.cpp:
Finding blas_from_two_folders(const Case& c);

// Of a defect in cuDNN. Both are empty if there are none.
struct Signs {
  std::string evidence;  // Sentences, each with a space before it.
  std::string way_out;   // As in advice.hpp.
  unsigned basis = 0;
};
// One that fits this release, this problem and the case's symptom.
Signs known_defect(const Case& c, const ops::Problem& problem);
// That, and a tensor whose byte offsets overflow a 32-bit integer.
Signs signs_of_a_defect(const Case& c, const ops::Problem& problem);

}  // namespace cudnnspy::explain
