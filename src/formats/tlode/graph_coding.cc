#include "formats/tlode/graph_coding.h"

#include <algorithm>
#include <utility>

#include "base/containers/saturate.h"

namespace tracelode::tlode {

void AddGraphRows(const HeapGraph& graph, TableWriter& tables) {
  for (size_t name = 0; name < graph.names.size(); ++name)
    tables.Add(GraphNameRow{std::string(graph.names[name])});
  for (const ScriptPlace& place : graph.places)
    tables.Add(ScriptPlaceRow{place.url, place.line, place.column});
  for (uint32_t object = 0; object < graph.size(); ++object) {
    tables.Add(ObjectRow{.type = static_cast<uint64_t>(graph.type[object]),
                         .name = graph.name[object],
                         .id = graph.id[object],
                         .self_bytes = graph.self_bytes[object],
                         .is_detached = graph.is_detached[object],
                         .place = graph.place[object],
                         .edge_count = graph.first_edge[object + 1] - graph.first_edge[object]});
  }
  for (size_t edge = 0; edge < graph.edge_type.size(); ++edge) {
    tables.Add(EdgeRow{static_cast<uint64_t>(graph.edge_type[edge]), graph.edge_label[edge],
                       graph.edge_target[edge]});
  }
  for (const ObjectOrigin& origin : graph.origins) tables.Add(OriginRow{origin.object, origin.key});
}

uint64_t CountGraphRows(const HeapGraph& graph) {
  return graph.names.size() + graph.places.size() + graph.type.size() + graph.edge_type.size() +
         graph.origins.size();
}

void GraphAssembler::Add(const ObjectRow& row) {
  has_unknown_type_ |= row.type >= kObjectTypeCount;
  graph_.type.push_back(static_cast<ObjectType>(row.type));
  graph_.name.push_back(SaturateTo32(row.name));
  graph_.id.push_back(SaturateTo32(row.id));
  graph_.self_bytes.push_back(row.self_bytes);
  graph_.is_detached.push_back(row.is_detached != 0);
  graph_.place.push_back(SaturateTo32(row.place));
  graph_.first_edge.push_back(SaturateTo32(graph_.first_edge.back() + row.edge_count));
}

void GraphAssembler::Add(const EdgeRow& row) {
  has_unknown_type_ |= row.type >= kEdgeTypeCount;
  graph_.edge_type.push_back(static_cast<EdgeType>(row.type));
  graph_.edge_label.push_back(SaturateTo32(row.label));
  graph_.edge_target.push_back(SaturateTo32(row.target));
}

void GraphAssembler::Add(const ScriptPlaceRow& row) {
  graph_.places.push_back(
      {SaturateTo32(row.url), SaturateTo32(row.line), SaturateTo32(row.column)});
}

void GraphAssembler::Add(const OriginRow& row) {
  graph_.origins.push_back({SaturateTo32(row.object), SaturateTo32(row.key)});
}

std::shared_ptr<const HeapGraph> GraphAssembler::Take(uint64_t row_count) {
  HeapGraph graph = std::exchange(graph_, {});
  if (std::exchange(has_unknown_type_, false) || CountGraphRows(graph) != row_count ||
      graph.type.size() > HeapGraph::kMostObjects || !graph.FindDefect().empty())
    return nullptr;
  return std::make_shared<const HeapGraph>(std::move(graph));
}

}  // namespace tracelode::tlode
