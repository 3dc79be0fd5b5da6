// Sentences of advice, in the terms of the framework that the file shows. Each ends with a space,
// or is empty if there is nothing that its reader could follow.
#pragma once

#include "tools/explain/case.hpp"

namespace cudnnspy::explain::advice {

// The framework that made the failing call, or else the first that is loaded. Empty if none is.
std::string_view framework_name(const Case& c);
// By its GPU, or else by its driver's file. It may have no nvidia-smi, and its driver is JetPack's.
bool is_on_jetson(const Case& c);

// How to run the failing operation, attention included, on other code than cuDNN's.
std::string without_cudnn(const Case& c);
std::string free_memory(const Case& c);
std::string use_one_gpu(const Case& c);
std::string copy_the_view(const Case& c);
std::string spawn_workers(const Case& c);
std::string without_accumulating(const Case& c);
std::string install_cudnn(const Case& c, const std::string& at_least);

std::string try_other_settings(const Case& c);
std::string try_other_releases(const Case& c);
std::string try_another_gpu(const Case& c);

// Where a fix is for whoever calls cuDNN, the user of a framework gets one that is in their reach.
void fit_to_framework(const Case& c, Cause& cause);

}  // namespace cudnnspy::explain::advice
