#include "cli/object_output.h"

#include "report/json_parts.h"

namespace tracelode::cli {

void WriteObjects(const Trace& trace, const GraphSnapshot& snapshot, const ObjectQuestion& question,
                  bool as_json, const Console& console) {
  const Functions functions(trace);
  const HeapAnalysis heap(snapshot);
  const ObjectReport report(trace, functions, heap, question);
  if (!as_json) {
    Page page = Page::For(console.out);
    return PrintObjectReport(report, page);
  }
  JsonWriter json(console.out);
  json.BeginObject();
  WriteObjectReport(report, json);
  WriteSnapshotList(trace, json);
  WriteProblems(trace.problems, json);
  json.EndObject();
  json.Finish();
}

}  // namespace tracelode::cli
