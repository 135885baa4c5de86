#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "analysis/stacks/functions.h"
#include "analysis/stacks/stack_paths.h"
#include "base/json/json_writer.h"
#include "trace/model/trace.h"

namespace tracelode::viewer {

// The trace's functions under one choice of grouping and frames, with all that is worth keeping
// between questions. A function's index depends only on the trace, its symbols and the grouping.
class FunctionView {
 public:
  FunctionView(const Trace& trace, Grouping grouping, ShownFrames shown);

  bool Is(Grouping grouping, ShownFrames shown) const {
    return grouping == grouping_ && shown == shown_;
  }
  const Functions& functions() const { return functions_; }
  StackPaths& paths() { return paths_; }

  bool IsScript(FunctionIndex function) const { return is_script_[function]; }

  // Those whose label holds the text, in any case. None for no text.
  const Table<FunctionIndex, bool>& Matching(const std::string& text);

  // The fields that the page has for every function.
  void WriteFields(FunctionIndex function, JsonWriter& json) const;
  // The same, without what the latest search has marked.
  void WriteOwnFields(FunctionIndex function, JsonWriter& json) const;

 private:
  struct Uses {
    bool is_inlined = false;
    bool is_called = false;
  };

  Grouping grouping_;
  ShownFrames shown_;
  Functions functions_;
  StackPaths paths_;
  Table<FunctionIndex, bool> is_script_;
  Table<FunctionIndex, Uses> uses_;  // Empty if nothing is inlined.
  Table<FunctionIndex, std::string> lower_case_labels_;
  std::string searched_;
  Table<FunctionIndex, bool> matching_;
};

}  // namespace tracelode::viewer
