#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/objects/heap_growth.h"
#include "analysis/objects/makers.h"
#include "base/json/json_writer.h"
#include "report/page.h"

// What 'objects' says, 'diff' of heap snapshots, and the viewer's Objects view.
namespace tracelode {

struct ObjectQuestion {
  std::optional<std::string> retainers_of;
  const GraphSnapshot* since = nullptr;  // Count only the objects that this one lacks,
  const GraphSnapshot* until = nullptr;  // and of those only the ones that this one has.
  size_t most_classes = SIZE_MAX;
  // Every link of the engine's own between two of the program's objects retains as much as they do.
  bool lists_internal_links = true;
  size_t most_paths = SIZE_MAX;
};

struct ObjectReport {
  // Throws an Error if the question cannot be answered. The arguments must outlive it.
  ObjectReport(const Trace& whole, const Functions& names, const HeapAnalysis& analysed,
               ObjectQuestion asked);

  const Trace& trace;
  const Functions& functions;
  const HeapAnalysis& heap;
  const ObjectQuestion question;
  std::vector<ClassTotal> classes;
  std::optional<HeapGrowth> growth;
  ObjectAmount detached;
  ObjectAmount asked_for;  // With `retainers_of`: the instances, and their retained bytes.
  std::vector<Keeper> keepers;
  std::vector<Makers> makers;  // For each of those.
  size_t omitted_keepers = 0;
};

void PrintObjectReport(const ObjectReport& report, Page& page);

// The fields of one object.
void WriteObjectReport(const ObjectReport& report, JsonWriter& json);

// The key "snapshots".
void WriteSnapshotList(const Trace& trace, JsonWriter& json);
void PrintSnapshotList(const Trace& trace, Page& page);

}  // namespace tracelode
