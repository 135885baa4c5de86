#include "analysis/objects/heap_growth.h"

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>

#include "base/containers/probing_map.h"
#include "base/containers/search.h"
#include "base/error.h"

namespace tracelode {
namespace {

// Only their ids are sure to last.
bool IsScriptObject(const HeapGraph& graph, uint32_t object) {
  return graph.type[object] == ObjectType::kObject || graph.type[object] == ObjectType::kClosure;
}

// For each object of `later`, whether `earlier` has it. None if their ids name different objects,
// or `later` is in fact the earlier.
std::optional<std::vector<bool>> FindSurvivors(const HeapGraph& earlier, const HeapGraph& later) {
  // An object is renamed only if its prototype is changed.
  constexpr uint64_t kMostRenamed = 200;  // One in so many.
  ProbingMap<uint64_t, uint32_t> by_id;
  by_id.Reserve(earlier.size());
  uint32_t newest_id = 0;
  for (uint32_t object = 0; object < earlier.size(); ++object) {
    by_id[earlier.id[object] + uint64_t{1}] = object;
    if (IsScriptObject(earlier, object)) newest_id = std::max(newest_id, earlier.id[object]);
  }
  std::vector<bool> survives(later.size());
  uint64_t compared = 0;
  uint64_t renamed = 0;
  uint64_t backdated = 0;  // Ids only grow, so a new object cannot have an old one.
  for (uint32_t object = 0; object < later.size(); ++object) {
    const uint32_t* same = by_id.Find(later.id[object] + uint64_t{1});
    survives[object] = same != nullptr;
    if (!IsScriptObject(later, object)) continue;
    if (same == nullptr) {
      backdated += later.id[object] < newest_id ? 1 : 0;
    } else {
      ++compared;
      renamed += earlier.NameAt(*same) == later.NameAt(object) ? 0 : 1;
    }
  }
  if (compared == 0 || renamed * kMostRenamed > compared || backdated > 0) return std::nullopt;
  return survives;
}

// The classes of several snapshots, matched by name and place.
class GrowthTable {
 public:
  Table<ClassIndex, ClassGrowth*> RowsOf(const HeapGraph& graph, const ObjectKinds& kinds) {
    Table<ClassIndex, ClassGrowth*> rows;
    for (const ObjectClass& known : kinds.classes) {
      const ScriptPlace& place = graph.places[known.place];
      const ClassGrowth row = {known.name, std::string(graph.names[place.url]), place.line};
      rows.Add(&rows_.try_emplace({row.name, row.url, row.line}, row).first->second);
    }
    return rows;
  }

  void MoveTo(HeapGrowth& growth) {
    for (auto& [key, row] : rows_) {
      if (!growth.is_one_heap && row.after.bytes > row.before.bytes)
        row.added = {std::max<int64_t>(row.after.count - row.before.count, 0),
                     row.after.bytes - row.before.bytes};
      growth.total.before += row.before;
      growth.total.after += row.after;
      growth.total.added += row.added;
      if (row.added.bytes > 0 || row.after.bytes != row.before.bytes) growth.classes.push_back(row);
    }
  }

 private:
  std::map<std::tuple<std::string, std::string, uint32_t>, ClassGrowth> rows_;
};

// Without ids, each object of a class has its part of the class's growth.
ObjectWeight ShareOfGrowth(const HeapAnalysis& last, const Table<ClassIndex, ClassGrowth*>& rows) {
  Table<ClassIndex, double> shares;
  for (const ClassGrowth* row : rows) {
    shares.Add(static_cast<double>(row->added.bytes) /
               static_cast<double>(std::max<int64_t>(row->after.bytes, 1)));
  }
  return [&last, shares](uint32_t object) {
    return static_cast<uint64_t>(static_cast<double>(last.graph.self_bytes[object]) *
                                 shares[last.kinds.ClassOf(object)]);
  };
}

}  // namespace

HeapGrowth FindGrowth(const HeapGraph& first, const HeapGraph* middle, const HeapAnalysis& last) {
  const HeapGraph& graph = last.graph;
  const std::optional<std::vector<bool>> is_old = FindSurvivors(first, graph);
  const std::optional<std::vector<bool>> was_made =
      middle == nullptr ? std::vector<bool>(graph.size(), true) : FindSurvivors(*middle, graph);
  if (middle != nullptr && (!is_old || !was_made))
    throw Error(
        "the three snapshots are not of one heap in this order, so their objects cannot be "
        "followed");
  HeapGrowth growth = {.is_one_heap = is_old.has_value()};
  std::vector<bool> is_new(graph.size());
  for (uint32_t object = 0; is_old && was_made && object < graph.size(); ++object)
    is_new[object] = !(*is_old)[object] && (*was_made)[object];

  GrowthTable table;
  const ObjectKinds first_kinds = FindObjectKinds(first);
  const Table<ClassIndex, ClassGrowth*> first_rows = table.RowsOf(first, first_kinds);
  for (uint32_t object = 0; object < first.size(); ++object) {
    if (first.self_bytes[object] > 0)
      first_rows[first_kinds.ClassOf(object)]->before.AddObject(first.self_bytes[object]);
  }
  const Table<ClassIndex, ClassGrowth*> rows = table.RowsOf(graph, last.kinds);
  for (uint32_t object = 0; object < graph.size(); ++object) {
    if (graph.self_bytes[object] == 0) continue;
    ClassGrowth& row = *rows[last.kinds.ClassOf(object)];
    row.after.AddObject(graph.self_bytes[object]);
    if (is_new[object]) row.added.AddObject(graph.self_bytes[object]);
  }
  table.MoveTo(growth);

  if (middle != nullptr)
    std::erase_if(growth.classes, [](const ClassGrowth& row) { return row.added.count == 0; });
  SortBy(growth.classes, [&](const ClassGrowth& row) {
    return middle != nullptr ? -row.added.bytes : row.before.bytes - row.after.bytes;
  });
  if (growth.is_one_heap) {
    growth.new_bytes_of = [&graph, is_new](uint32_t object) {
      return is_new[object] ? graph.self_bytes[object] : 0;
    };
  } else {
    growth.new_bytes_of = ShareOfGrowth(last, rows);
  }
  return growth;
}

}  // namespace tracelode
