#include "support/heap_snapshot.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string_view>

namespace tracelode::test {
namespace {

constexpr size_t kObjectFields = 7;
constexpr auto kObjectTypes = std::to_array<std::string_view>(
    {"object", "synthetic", "closure", "native", "string", "hidden", "array", "code"});
constexpr auto kEdgeTypes = std::to_array<std::string_view>(
    {"property", "element", "context", "internal", "weak", "shortcut"});

size_t PositionIn(const auto& list, const auto& item) {
  return std::find(list.begin(), list.end(), item) - list.begin();
}

}  // namespace

SnapshotBuilder::SnapshotBuilder() {
  Add("synthetic", "", 0);
  Link(kRoot, "shortcut", "1", AddObject("global", 10));
}

size_t SnapshotBuilder::Add(const std::string& type, const std::string& name, uint64_t size,
                            uint64_t id) {
  objects_.push_back({.type = PositionIn(kObjectTypes, type),
                      .name = StringOf(name),
                      .size = size,
                      .id = id == 0 ? 2 * objects_.size() + 1 : id});
  return objects_.size() - 1;
}

void SnapshotBuilder::Link(size_t from, const std::string& type, const std::string& name,
                           size_t to) {
  const size_t label = type == "element" ? std::stoul(name) : StringOf(name);
  std::vector<size_t>& edges = objects_[from].edges;
  edges.insert(edges.end(), {to * kObjectFields, PositionIn(kEdgeTypes, type), label});
}

void SnapshotBuilder::Locate(size_t object, const std::string& url, uint32_t line) {
  const size_t script = Add("code", "system / Script / " + url, 0);
  locations_.insert(locations_.end(),
                    {object * kObjectFields, StringOf(url), script * kObjectFields, line - 1, 0});
}

void SnapshotBuilder::SetAllocator(size_t object, const std::string& function) {
  const size_t position = PositionIn(allocators_, StringOf(function));
  if (position == allocators_.size()) allocators_.push_back(StringOf(function));
  objects_[object].call = position + 3;
}

std::string SnapshotBuilder::Text() const {
  std::vector<uint64_t> nodes;
  std::vector<size_t> edges;
  for (const Object& object : objects_) {
    nodes.insert(nodes.end(), {object.id, object.name, object.type, object.edges.size() / 3,
                               object.size, static_cast<uint64_t>(object.state), object.call});
    edges.insert(edges.end(), object.edges.begin(), object.edges.end());
  }
  // The last two strings are added below.
  const size_t main = strings_.size();
  std::string functions = fmt::format("{0},{1},0,{0},{1},1", main, main + 1);
  std::vector<std::string> calls;
  for (size_t number = 0; number < allocators_.size(); ++number) {
    functions += fmt::format(",{},{},{}", allocators_[number], main + 1, number + 2);
    calls.push_back(fmt::format("{},{},[]", number + 3, number + 2));
  }
  return fmt::format(
      R"({{"snapshot":{{"meta":{{"node_fields":["id","name","type","edge_count","self_size",)"
      R"("detachedness","trace_node_id"],"node_types":["number","string",["{}"]],)"
      R"("edge_fields":["to_node","type","name_or_index"],"edge_types":["node",["{}"]],)"
      R"("trace_function_info_fields":["name","script_name","line"],)"
      R"("trace_node_fields":["id","function_info_index","children"],)"
      R"("location_fields":["object_index","script_id","script_object_index","line","column"]}},)"
      R"("node_count":{},"edge_count":{}}},"nodes":[{}],"edges":[{}],)"
      R"("trace_function_infos":[{}],"trace_tree":[1,0,[2,1,[{}]]],"locations":[{}],)"
      R"("strings":["{}","main","app.js"]}})",
      fmt::join(kObjectTypes, "\",\""), fmt::join(kEdgeTypes, "\",\""), objects_.size(),
      edges.size() / 3, fmt::join(nodes, ","), fmt::join(edges, "\n,"), functions,
      fmt::join(calls, ","), fmt::join(locations_, ","), fmt::join(strings_, "\",\""));
}

size_t SnapshotBuilder::StringOf(const std::string& text) {
  const size_t position = PositionIn(strings_, text);
  if (position == strings_.size()) strings_.push_back(text);
  return position;
}

std::string LeakyPageSnapshot() {
  SnapshotBuilder heap;
  const size_t document = heap.Add("native", "HTMLDocument", 100);
  heap.SetDomState(document, /*is_attached=*/true);
  heap.SetProperty(SnapshotBuilder::kGlobal, "document", document);
  const size_t plumbing = heap.Add("native", "InternalNode", 20);
  heap.Link(SnapshotBuilder::kGlobal, "element", "1", plumbing);
  for (int dialog = 0; dialog < 3; ++dialog) {
    const size_t listener = heap.Add("native", "V8EventListener", 10);
    const size_t closure = heap.Add("closure", "onResize", 30);
    const size_t scope = heap.AddObject("system / Context", 20);
    heap.Locate(closure, "https://intranet.example/users/app.js", 7);
    heap.Link(plumbing, "element", "1", listener);
    heap.Link(listener, "element", "1", closure);
    heap.Link(closure, "internal", "context", scope);

    const size_t tree = heap.Add("native", R"(<div title=\"secret title\">)", 1000);
    const size_t text = heap.Add("native", "Text", 4000);
    heap.SetDomState(tree, /*is_attached=*/false);
    heap.Link(scope, "context", "dialog", tree);
    heap.Link(tree, "element", "1", text);
    heap.Link(text, "element", "1", tree);
    heap.Link(text, "element", "2", document);

    size_t row = scope;
    for (int length = 0; length < 4; ++length) {
      const size_t next = heap.AddObject("Row", 500);
      heap.SetAllocator(next, "loadRows");
      heap.Link(row, length == 0 ? "context" : "property", length == 0 ? "rows" : "next", next);
      row = next;
    }
  }
  const size_t secret = heap.Add("string", R"(secret text \ud800 \ud83d\ude00)", 40);
  heap.SetProperty(SnapshotBuilder::kGlobal, "secret@mail.example", secret);
  const size_t key = heap.AddObject("Key", 10);
  const size_t table = heap.AddObject("WeakMap", 10);
  const size_t value = heap.AddObject("Value", 300);
  heap.SetProperty(SnapshotBuilder::kGlobal, "key", key);
  heap.SetProperty(SnapshotBuilder::kGlobal, "table", table);
  const std::string entry = fmt::format(
      "1 / part of key (Key @1) -> value (secret @1) pair in WeakMap (table @{})", 2 * table + 1);
  heap.Link(key, "internal", entry, value);
  heap.Link(table, "internal", entry, value);
  heap.Link(table, "weak", "2", key);
  return heap.Text();
}

}  // namespace tracelode::test
