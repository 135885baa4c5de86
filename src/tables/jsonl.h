#pragma once

#include <string>
#include <string_view>

#include "base/io/output.h"
#include "base/json/json_writer.h"
#include "tables/trace_tables.h"

namespace tracelode {

// 16 hexadecimal digits that follow from the recording's events, and not from its file's name.
std::string TraceIdOf(const Trace& trace);

void WriteCell(const TableCell& cell, JsonWriter& json);

// A line for each row of each table, with "table_name" and "trace_id" before its columns.
void WriteJsonl(const TableSource& source, std::string_view trace_id, Output& out);

// FOLDER/TABLE/ID.jsonl for each table, without "table_name".
void WriteJsonlFolder(const TableSource& source, std::string_view trace_id,
                      const std::string& folder, bool is_private);
// Whether all those files exist.
bool HasJsonlTables(std::string_view trace_id, const std::string& folder);

}  // namespace tracelode
