#include "formats/v8/heapsnapshot_reader.h"

#include <map>
#include <optional>

#include "base/containers/hash.h"
#include "base/containers/intern_table.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "base/text/url.h"
#include "formats/v8/call_frame.h"
#include "formats/v8/heapsnapshot_parser.h"
#include "formats/v8/object_origins.h"
#include "trace/engines/graph_texts.h"

namespace tracelode::v8 {
namespace {

// V8 names both edges "N / part of key (… @1) -> value (… @2) pair in WeakMap (table @3)".
std::optional<uint64_t> WeakMapTableIn(std::string_view edge_name) {
  constexpr std::string_view kBeforeId = " pair in WeakMap (table @";
  if (!edge_name.ends_with(')')) return std::nullopt;
  const size_t position = edge_name.rfind(kBeforeId);
  if (position == std::string_view::npos) return std::nullopt;
  edge_name.remove_suffix(1);
  return ParseDecimal(edge_name.substr(position + kBeforeId.size()));
}

void MarkWeakMapEdges(HeapGraph& graph) {
  std::vector<bool> names_entry(graph.names.size());
  for (size_t name = 0; name < graph.names.size(); ++name)
    names_entry[name] = WeakMapTableIn(graph.names[name]).has_value();
  for (uint32_t object = 0; object < graph.size(); ++object) {
    for (uint32_t edge = graph.first_edge[object]; edge < graph.first_edge[object + 1]; ++edge) {
      if (graph.edge_type[edge] != EdgeType::kInternal || !names_entry[graph.edge_label[edge]])
        continue;
      const bool is_table = WeakMapTableIn(graph.EdgeNameAt(edge)) == graph.id[object];
      graph.edge_type[edge] = is_table ? EdgeType::kFromWeakMapTable : EdgeType::kFromWeakMapKey;
      graph.edge_label[edge] = 0;  // It quotes the value.
    }
  }
}

// Blink tells the state only of the nodes that scripts have touched. It spreads from those to the
// native objects that they reach, and what an attached one reaches is attached.
void MarkDetachedObjects(Column<DomState>& states, HeapGraph& graph) {
  for (const DomState state : {DomState::kAttached, DomState::kDetached}) {
    std::vector<uint32_t> pending;
    for (uint32_t object = 0; object < graph.size(); ++object) {
      // Node calls its own objects detached while it holds them weakly.
      if (states[object] == state && graph.type[object] == ObjectType::kNative &&
          !graph.NameAt(object).starts_with("Node / "))
        pending.push_back(object);
    }
    while (!pending.empty()) {
      const uint32_t object = pending.back();
      pending.pop_back();
      graph.is_detached[object] = state == DomState::kDetached;
      for (uint32_t edge = graph.first_edge[object]; edge < graph.first_edge[object + 1]; ++edge) {
        const uint32_t target = graph.edge_target[edge];
        if (graph.edge_type[edge] == EdgeType::kWeak ||
            graph.edge_type[edge] == EdgeType::kHidden ||
            graph.type[target] != ObjectType::kNative || states[target] != DomState::kUnknown ||
            graph.NameAt(target).starts_with("system / "))
          continue;
        states[target] = state;
        pending.push_back(target);
      }
    }
  }
  // Older versions say it in the name.
  for (uint32_t object = 0; object < graph.size(); ++object) {
    if (graph.type[object] == ObjectType::kNative && graph.NameAt(object).starts_with("Detached "))
      graph.is_detached[object] = true;
  }
}

// 0 if it has no such edge.
uint32_t InternalTarget(const HeapGraph& graph, uint32_t object, std::string_view name_prefix) {
  for (uint32_t edge = graph.first_edge[object]; edge < graph.first_edge[object + 1]; ++edge) {
    if (graph.edge_type[edge] == EdgeType::kInternal &&
        graph.EdgeNameAt(edge).starts_with(name_prefix))
      return graph.edge_target[edge];
  }
  return 0;
}

uint32_t ScriptObjectOf(const HeapGraph& graph, const ObjectLocation& location) {
  if (location.script_object != 0 || graph.type[location.object] != ObjectType::kClosure)
    return location.script_object;
  const uint32_t shared = InternalTarget(graph, location.object, "shared");
  return shared == 0 ? 0 : InternalTarget(graph, shared, "script");
}

void AddPlaces(const Column<ObjectLocation>& locations, HeapGraph& graph) {
  HashMap<uint32_t, uint32_t> urls;  // By script id.
  for (const ObjectLocation& location : locations) {
    if (urls.contains(location.script_id)) continue;
    const uint32_t script = ScriptObjectOf(graph, location);
    if (script == 0) continue;
    std::string_view url = graph.NameAt(script);
    if (TakePrefix(url, "system / Script")) TakePrefix(url, " / ");
    urls[location.script_id] = graph.names.Add(std::string(url));
  }
  InternTable<Index<ScriptPlace>, ScriptPlace> places;
  places.Intern({});
  for (const ObjectLocation& location : locations) {
    graph.place[location.object] =
        places.Intern({urls[location.script_id], location.line + 1, location.column + 1}).value();
  }
  graph.places.assign(places.begin(), places.end());
}

// The protocol's list covers only the window and the document's nodes. So a function gets a type
// only if the list accounts for all its uses as a listener, and they agree.
void MarkListeners(const ParsedSnapshot& parsed, const std::vector<KnownListener>& known,
                   HeapGraph& graph) {
  HashMap<uint32_t, std::vector<uint32_t>> edges_by_place;
  for (uint32_t object = 0; object < graph.size(); ++object) {
    if (graph.type[object] != ObjectType::kNative) continue;
    const std::string_view name = graph.NameAt(object);
    if (name != "V8EventListener" && name != "V8EventHandlerNonNull") continue;
    for (uint32_t edge = graph.first_edge[object]; edge < graph.first_edge[object + 1]; ++edge) {
      const uint32_t target = graph.edge_target[edge];
      if (graph.type[target] != ObjectType::kClosure || graph.edge_type[edge] == EdgeType::kWeak)
        continue;
      graph.edge_type[edge] = EdgeType::kListener;
      graph.edge_label[edge] = 0;
      edges_by_place[graph.place[target]].push_back(edge);
    }
  }
  std::map<std::tuple<uint32_t, uint32_t, uint32_t>, std::vector<std::string_view>> types;
  for (const KnownListener& listener : known)
    types[{listener.script_id, listener.line, listener.column}].push_back(listener.type);
  for (const ObjectLocation& location : parsed.locations) {
    const auto listed = types.extract({location.script_id, location.line, location.column});
    if (!listed) continue;
    const std::vector<std::string_view>& names = listed.mapped();
    const std::vector<uint32_t>& edges = edges_by_place[graph.place[location.object]];
    const bool is_one_type =
        std::adjacent_find(names.begin(), names.end(), std::not_equal_to()) == names.end();
    if (!is_one_type || edges.size() > names.size()) continue;
    const uint32_t name = graph.names.Add(names.front());
    for (const uint32_t edge : edges) graph.edge_label[edge] = name;
  }
}

std::string WithoutPassword(std::string_view text) {
  return WithoutCredentials(text).value_or(std::string(text));
}

}  // namespace

void AddHeapSnapshot(const Input& file, GraphSnapshot snapshot, const SnapshotContext& context,
                     Trace& trace) {
  ParsedSnapshot parsed = ParseHeapSnapshot(file);
  HeapGraph& graph = parsed.graph;
  MarkWeakMapEdges(graph);
  MarkDetachedObjects(parsed.dom_states, graph);
  AddPlaces(parsed.locations, graph);
  MarkListeners(parsed, context.listeners, graph);
  if (!graph.origins.empty()) {
    AddTrackedAllocations(parsed, snapshot, trace);
  } else if (!context.sampling_profile.empty()) {
    AddSampledAllocations(context.sampling_profile, context.sampling_interval, snapshot, graph,
                          trace);
  }
  if (!context.keeps_strings)
    RemoveProgramData(graph, {.code = WithoutPassword, .url = WithoutPassword});
  snapshot.graph = std::make_shared<const HeapGraph>(std::move(graph));
  trace.graphs.snapshots.push_back(std::move(snapshot));
}

void ReadHeapSnapshots(const std::vector<Input>& files, bool keeps_strings,
                       SnapshotImport& import) {
  Trace& trace = import.trace();
  for (size_t number = 0; number < files.size(); ++number) {
    const Input& file = files[number];
    import.BeginFile({file.name, file.source->size()}, "heapsnapshot");
    const NodeFileName name = ParseNodeFileName(FileNameOf(file), "Heap");
    import.NameProcess(name.pid, name.pid == kUnknownOsId ? "v8" : "node");
    const TimeNs time = import.UntimedMoment(name.pid, number, files.size());
    const GraphSnapshot snapshot = {.time = time,
                                    .thread = import.ThreadOf(import.ProcessAt(time, name.pid)),
                                    .name = trace.strings.Intern(FileNameOf(file))};
    AddHeapSnapshot(file, snapshot, {.keeps_strings = keeps_strings}, trace);
    trace.recording.records += trace.graphs.snapshots.back().graph->size();
  }
}

}  // namespace tracelode::v8
