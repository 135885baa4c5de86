#pragma once

#include <cstdint>
#include <memory>

#include "formats/tlode/rows.h"
#include "formats/tlode/table_writer.h"
#include "trace/model/heap_graph.h"

// A heap graph's rows come just before the row of its snapshot. They refer to each other by their
// positions in that graph.
namespace tracelode::tlode {

// Its snapshot's row must follow, and then a Flush().
void AddGraphRows(const HeapGraph& graph, TableWriter& tables);

// The count of those rows, by which a reader knows that it has them all.
uint64_t CountGraphRows(const HeapGraph& graph);

class GraphAssembler {
 public:
  void Add(const ObjectRow& row);
  void Add(const EdgeRow& row);
  void Add(const GraphNameRow& row) { graph_.names.Add(row.text); }
  void Add(const ScriptPlaceRow& row);
  void Add(const OriginRow& row);

  // Null if rows are missing or wrong. The next row begins another graph.
  std::shared_ptr<const HeapGraph> Take(uint64_t row_count);

 private:
  HeapGraph graph_;
  bool has_unknown_type_ = false;
};

}  // namespace tracelode::tlode
