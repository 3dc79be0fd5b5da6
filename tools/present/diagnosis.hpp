// A diagnosis as `explain`, `doctor` and `run` give it.
#pragma once

#include "tools/explain/job.hpp"
#include "tools/present/page.hpp"

namespace cudnnspy::present {

// The rows of a terminal that an answer may take.
inline constexpr size_t kScreenRows = 19;

// The rows What, Where, Why and Fix, below a heading that the page already has. Unless the style
// asks for all, the lesser causes and then the end of the evidence give way, so that the page fits
// the screen.
void add_diagnosis(Page& page, const explain::Diagnosis& diagnosis);
void add_cause(Page& page, const explain::Cause& cause);

// For a job, with the diagnosis of each distinct failure, or only of the first.
std::string answer_text(const explain::Answer& answer, Style style, bool diagnose_each);
model::Value answer_json(const explain::Answer& answer);
std::string machine_text(const model::Environment& environment, const explain::Causes& causes,
                         Style style);

// The failure, with the rank and whether the program recovered.
std::string heading_of(const explain::Single& single);
// As in "out-of-memory: 2 files from 2 ranks (ranks 0, 3)".
std::string group_text(const explain::Group& group);
std::string job_summary(const explain::Job& job);
// As in "gpu-too-new (high confidence)".
std::string cause_name(const explain::Cause& cause);
// As in "rank 2 on node7, GPU 0 (H100)". Empty if the file names neither a rank nor a host.
std::string origin_text(const explain::Origin& origin);

}  // namespace cudnnspy::present
