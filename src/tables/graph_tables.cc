#include "tables/graph_tables.h"

#include <string>

#include "analysis/objects/dominator_tree.h"
#include "analysis/objects/object_kinds.h"
#include "analysis/objects/snapshot_choice.h"
#include "tables/table_cells.h"

namespace tracelode {
namespace {

template <typename Visit>
void ForEachSelectedGraph(const TableSource& source, const Visit& visit) {
  for (const GraphSnapshot& snapshot : source.trace.graphs.snapshots) {
    if (source.selection.Contains(snapshot.thread, snapshot.time))
      visit(snapshot, NumberOf(source.trace, snapshot), *snapshot.graph);
  }
}

void ListGraphs(const TableSource& source, const RowSink& sink) {
  ForEachSelectedGraph(
      source, [&](const GraphSnapshot& snapshot, size_t id, const HeapGraph& graph) {
        AddRow(sink, id, snapshot.time, snapshot.thread, source.trace.strings[snapshot.name],
               graph.size(), graph.TotalBytes());
      });
}

void ListObjects(const TableSource& source, const RowSink& sink) {
  ForEachSelectedGraph(
      source, [&](const GraphSnapshot& /*snapshot*/, size_t id, const HeapGraph& graph) {
        const ObjectKinds kinds = FindObjectKinds(graph);
        const DominatorTree tree = BuildDominatorTree(graph);
        for (uint32_t object = 0; object < graph.size(); ++object) {
          const ScriptPlace& place = graph.places[graph.place[object]];
          const std::optional<uint32_t> dominator =
              object == HeapGraph::kRoot ? std::nullopt
                                         : std::optional(graph.id[tree.dominator[object]]);
          AddRow(sink, id, graph.id[object], NameOf(graph.type[object]),
                 kinds.classes[kinds.ClassOf(object)].name, graph.NameAt(object),
                 graph.self_bytes[object], tree.retained_bytes[object], dominator,
                 graph.is_detached[object] != 0, graph.names[place.url], Unless(0U, place.line));
        }
      });
}

void ListEdges(const TableSource& source, const RowSink& sink) {
  ForEachSelectedGraph(source, [&](const GraphSnapshot& /*snapshot*/, size_t id,
                                   const HeapGraph& graph) {
    for (uint32_t object = 0; object < graph.size(); ++object) {
      for (uint32_t edge = graph.first_edge[object]; edge < graph.first_edge[object + 1]; ++edge) {
        const EdgeType type = graph.edge_type[edge];
        AddRow(sink, id, graph.id[object], graph.id[graph.edge_target[edge]], NameOf(type),
               graph.EdgeNameAt(edge),
               IsNumbered(type) ? Unless(HeapGraph::kRemovedIndex, graph.edge_label[edge])
                                : std::nullopt);
      }
    }
  });
}

}  // namespace

std::vector<TraceTable> GraphTablesForSql() {
  return {
      {"heap_graphs",
       "id INTEGER PRIMARY KEY, time_ns INTEGER, thread_id INTEGER, name TEXT, "
       "object_count INTEGER, bytes INTEGER",
       ListGraphs},
      {"heap_nodes",
       "graph_id INTEGER, node_id INTEGER, type TEXT, class TEXT, name TEXT, self_bytes INTEGER, "
       "retained_bytes INTEGER, dominator_id INTEGER, is_detached BOOLEAN, url TEXT, "
       "line_number INTEGER",
       ListObjects},
      {"heap_edges",
       "graph_id INTEGER, from_id INTEGER, to_id INTEGER, type TEXT, name TEXT, number INTEGER",
       ListEdges},
  };
}

}  // namespace tracelode
