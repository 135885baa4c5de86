#include "formats/etl/importers/marker_importer.h"

#include <string>
#include <string_view>

#include "base/containers/hash.h"
#include "base/text/utf8.h"
#include "formats/etl/etl_problems.h"
#include "formats/etl/importers/marker_dialects.h"
#include "formats/etl/records/tracelogging.h"

namespace tracelode::etl {
namespace {

std::string ProviderName(const Record& record, const ExtendedItems& items,
                         const EventCensus& census) {
  if (!items.provider_name.empty()) return NarrowToUtf8(items.provider_name);
  const std::string name = census.NameOf(record.provider);
  return name.empty() ? record.provider.ToString() : name;
}

}  // namespace

void ImportMarkers(std::span<const EtlFile> files, const DecodedFiles& decoded,
                   ProcessTracker& processes, StackAssembler& stacks, Trace& trace) {
  MarkerTracker markers(trace);
  // Every record repeats its schema.
  HashMap<std::string_view, TraceLoggingSchema> schemas;
  std::vector<ResolvedStack> stack;

  for (const KeptRecord& kept : decoded.About(Topic::kMarker)) {
    if (kept.time > trace.recording.duration) break;
    const Record record = kept.Parse();
    const ExtendedItems items = ParseExtendedItems(record);
    auto [entry, is_new] = schemas.try_emplace(AsText(items.schema));
    if (is_new) entry.value() = ParseTraceLoggingSchema(items.schema);
    const TraceLoggingSchema& schema = entry->second;

    const ThreadIndex thread =
        processes.ThreadAt(kept.time, ToOsId(record.pid), ToOsId(record.tid));
    const ProcessIndex process = trace.threads[thread].process;
    const StackPieces pieces = {.time = kept.time, .process = process, .user = kept.stack};
    stacks.Assemble({&pieces, 1}, stack);
    MarkerEvent marker = {thread, trace.strings.Intern(ProviderName(record, items, decoded.census)),
                          trace.strings.Intern(schema.event_name), stack.front().stack};
    if (!ReadTraceLoggingValues(schema, record, trace.strings, marker.fields)) {
      trace.problems.Add(kUnreadMarkerFields, 1, trace.strings[marker.provider]);
    }
    AddMarker({record, files[kept.file].clock, kept.time, process, std::move(marker)},
              trace.strings, markers);
  }
  markers.Finish();
  trace.problems.Add(kUnpairedMarkers, markers.extended_count());
}

}  // namespace tracelode::etl
