// Environment variables. An application cannot keep its setenv apart from a getenv on a thread
// that it does not know of, so such a thread reads a copy.
#pragma once

#include <string>
#include <vector>

namespace cudnnspy::cuda {

// Null if it is not set.
const char* variable(const char* name);

using Variables = std::vector<std::string>;  // Each is NAME=VALUE.

Variables copy_variables();

// For this thread, until it is given null.
void read_variables_from(const Variables* copy);

}  // namespace cudnnspy::cuda
