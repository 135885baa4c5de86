#pragma once

#include "probe/node/node_api.h"

namespace tracelode::probe {

// Writes a heap snapshot just before the main thread runs out of memory, in node_graph.cjs's files.
// Node's own flag for that would write into the user's folder. `settings` has "folder" and "task".
void WatchHeapLimit(Handle environment, Handle settings);

}  // namespace tracelode::probe
