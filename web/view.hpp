// What the page shows of one recording, as JSON.
#pragma once

#include "tools/explain/job.hpp"

namespace cudnnspy::web {

model::Value view_of(const explain::Single& single);

}  // namespace cudnnspy::web
