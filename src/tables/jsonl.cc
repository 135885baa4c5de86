#include "tables/jsonl.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/containers/fingerprint.h"
#include "base/io/byte_source.h"
#include "base/io/folders.h"

namespace tracelode {
namespace {

template <typename Value>
uint64_t DigestOf(const Column<Value>& column) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(column.data());
  return FingerprintOf({bytes, column.size() * sizeof(Value)}).low;
}

std::string JsonlPath(const TraceTable& table, std::string_view trace_id,
                      const std::string& folder) {
  return fmt::format("{}/{}/{}.jsonl", folder, table.name, trace_id);
}

class RowWriter {
 public:
  RowWriter(const TraceTable& table, std::string_view trace_id, bool names_table)
      : table_(table),
        names_(table.ColumnNames()),
        trace_id_(trace_id),
        names_table_(names_table) {}

  void Write(std::span<const TableCell> row, Output& out) const {
    JsonWriter json(out);
    json.BeginObject();
    if (names_table_) json.Field("table_name", table_.name);
    json.Field("trace_id", trace_id_);
    for (size_t column = 0; column < row.size(); ++column) {
      WriteCell(row[column], json.Key(names_[column]));
    }
    json.EndObject();
    json.Finish();
  }

 private:
  const TraceTable& table_;
  std::vector<std::string_view> names_;
  std::string_view trace_id_;
  bool names_table_;
};

}  // namespace

std::string TraceIdOf(const Trace& trace) {
  const Recording& recording = trace.recording;
  const WallTime start = recording.start.value_or(WallTime());
  std::string facts = fmt::format(
      "{} {} {} {} {} {} {} {} {} {}", start.unix_seconds, start.nanoseconds, recording.duration,
      DigestOf(trace.samples.time), DigestOf(trace.samples.stack), DigestOf(trace.waits.begin),
      DigestOf(trace.heap.blocks.time), DigestOf(trace.heap.blocks.bytes), trace.vm.events.size(),
      trace.markers.rows.size());
  // Last and only if there are any, so that the ids of other traces stay what they were.
  if (!trace.stack_events.empty())
    facts += fmt::format(" {} {}", trace.stack_events.size(), trace.stack_events.back().time);
  return fmt::format("{:016x}", FingerprintOf(AsBytes(facts)).low);
}

void WriteCell(const TableCell& cell, JsonWriter& json) {
  std::visit(
      [&]<typename Value>(Value value) {
        if constexpr (std::is_same_v<Value, std::monostate>) {
          json.Value(std::nullopt);
        } else if constexpr (std::is_same_v<Value, double>) {
          json.Real(value);
        } else {
          json.Value(value);
        }
      },
      cell);
}

void WriteJsonl(const TableSource& source, std::string_view trace_id, Output& out) {
  // DuckDB learns the columns from a file's first 20,480 lines, so every table starts there.
  constexpr size_t kLeadingRows = 1000;
  for (const bool writes_leading_rows : {true, false}) {
    for (const TraceTable& table : AllTables()) {
      const RowWriter writer(table, trace_id, /*names_table=*/true);
      size_t count = 0;
      table.list_rows(source, [&](std::span<const TableCell> row) {
        if ((count++ < kLeadingRows) == writes_leading_rows) writer.Write(row, out);
      });
    }
  }
}

void WriteJsonlFolder(const TableSource& source, std::string_view trace_id,
                      const std::string& folder, bool is_private) {
  for (const TraceTable& table : AllTables()) {
    MakeFolders(fmt::format("{}/{}", folder, table.name));
    FileOutput file(JsonlPath(table, trace_id, folder), is_private);
    const RowWriter writer(table, trace_id, /*names_table=*/false);
    table.list_rows(source, [&](std::span<const TableCell> row) { writer.Write(row, file); });
    file.Commit();
  }
}

bool HasJsonlTables(std::string_view trace_id, const std::string& folder) {
  return std::all_of(AllTables().begin(), AllTables().end(), [&](const TraceTable& table) {
    return IsRegularFile(JsonlPath(table, trace_id, folder));
  });
}

}  // namespace tracelode
