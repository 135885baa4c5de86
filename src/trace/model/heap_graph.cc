#include "trace/model/heap_graph.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace tracelode {

std::string_view NameOf(ObjectType type) {
  constexpr std::array<std::string_view, kObjectTypeCount> kNames = {"hidden",
                                                                     "array",
                                                                     "string",
                                                                     "object",
                                                                     "code",
                                                                     "closure",
                                                                     "regexp",
                                                                     "number",
                                                                     "native",
                                                                     "synthetic",
                                                                     "concatenated string",
                                                                     "sliced string",
                                                                     "symbol",
                                                                     "bigint",
                                                                     "object shape",
                                                                     "wasm object"};
  return kNames[static_cast<size_t>(type)];
}

std::string_view NameOf(EdgeType type) {
  constexpr std::array<std::string_view, kEdgeTypeCount> kNames = {
      "context",  "element", "property",     "internal",       "hidden",
      "shortcut", "weak",    "weak map key", "weak map table", "listener"};
  return kNames[static_cast<size_t>(type)];
}

uint64_t HeapGraph::TotalBytes() const {
  return std::accumulate(self_bytes.begin(), self_bytes.end(), uint64_t{0});
}

std::string HeapGraph::FindDefect() const {
  if (type.empty() || names.size() == 0 || places.empty()) return "it has no objects";
  if (first_edge.back() != edge_type.size() ||
      !std::is_sorted(first_edge.begin(), first_edge.end()))
    return "its objects claim another number of edges than it has";
  uint64_t bytes = 0;
  for (uint32_t object = 0; object < size(); ++object) {
    if (name[object] >= names.size() || place[object] >= places.size())
      return "an object has a name that it lacks";
    if (self_bytes[object] > kMostBytes || (bytes += self_bytes[object]) > kMostBytes)
      return "its objects are larger than any memory";
  }
  for (size_t edge = 0; edge < edge_type.size(); ++edge) {
    if (edge_target[edge] >= size()) return "an edge leads to no object";
    if (edge_label[edge] >= names.size() && !IsNumbered(edge_type[edge]))
      return "an edge has a name that it lacks";
  }
  const auto lacks_url = [&](const ScriptPlace& known) { return known.url >= names.size(); };
  const auto lacks_object = [&](const ObjectOrigin& origin) { return origin.object >= size(); };
  if (std::any_of(places.begin(), places.end(), lacks_url) ||
      std::any_of(origins.begin(), origins.end(), lacks_object))
    return "it refers to a script or an object that it lacks";
  return {};
}

}  // namespace tracelode
