#pragma once

#include <vector>

#include "tables/trace_tables.h"

namespace tracelode {

// The heap snapshots, with their objects and edges.
std::vector<TraceTable> GraphTablesForSql();

}  // namespace tracelode
