// Signals that would end the process with no handler of its own. The shim handles them only from
// when there is something to lose until its timer has stopped.
#pragma once

#include <csignal>

namespace cudnnspy::process {

// With null, the default actions are put back. Calls may not overlap.
void before_default_signals(void (*last_words)());

// A handler as the application must see it. One that was shown the shim's would call it, where it
// would have skipped SIG_DFL or raised the signal again.
sighandler_t as_seen(sighandler_t handler);

// Whether the signal, if it came now, would end the process.
bool would_end_process(int signal);

}  // namespace cudnnspy::process
