#pragma once

#include "cli/command.h"
#include "report/object_report.h"

namespace tracelode::cli {

// The answer of 'objects', and of 'diff' for heap snapshots.
void WriteObjects(const Trace& trace, const GraphSnapshot& snapshot, const ObjectQuestion& question,
                  bool as_json, const Console& console);

}  // namespace tracelode::cli
