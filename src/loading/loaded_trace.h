#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "analysis/select/selected_frames.h"
#include "analysis/transform/extract.h"
#include "base/io/progress.h"
#include "labels/label_rules.h"
#include "loading/run_folder.h"
#include "symbols/search/symbol_path.h"

namespace tracelode {

struct LoadRequest {
  std::vector<RunFiles> runs;  // Several are joined, one after another.
  SelectionRequest selection;
  SymbolRequest symbols;
  bool finds_symbols = true;
  StackOwners owners = StackOwners::kWeighedEvents;  // Whose frames get names.
  bool is_compact = false;
  bool keeps_strings = false;  // Of the heap snapshots that it reads from V8's files.
  // Whether a question will need the metric heap-graph, which takes time to prepare.
  std::function<bool(const Trace&)> needs_dominator_stacks;
  const LabelRules* labels = nullptr;
  // Sees the trace as it was read, before it is compacted or labelled.
  std::function<void(const Trace&)> inspect;
};

// A trace that is ready for questions, with the places where its binaries and symbols are found.
class LoadedTrace {
 public:
  // Progress is shown on `messages`, which must outlive this. Throws an Error.
  LoadedTrace(const LoadRequest& request, Output& messages);

  const Trace& trace() const { return trace_; }
  const Selection& selection() const { return selection_; }
  // It has no server if the request was for no symbols.
  const SymbolPath& symbol_path() const { return symbol_path_; }

  // Leaves only the selected part in the trace, scrubbed if the options say so. Returns sentences
  // on what the user should check.
  std::vector<std::string> DropUnselected(const ExtractOptions& options);

 private:
  Trace Read(const LoadRequest& request) const;

  std::unique_ptr<Progress> progress_;  // The symbol path refers to it.
  SymbolPath symbol_path_;
  Trace trace_;
  Selection selection_;
};

}  // namespace tracelode
