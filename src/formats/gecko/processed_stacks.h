#pragma once

#include <optional>
#include <vector>

#include "formats/common/named_frames.h"
#include "formats/gecko/processed_json.h"
#include "trace/code/jit_name.h"

namespace tracelode::gecko {

// Makes the trace's stacks of a processed profile's, as one thread sees its tables.
class ProcessedStacks {
 public:
  ProcessedStacks(const ProcessedJson& profile, const CodeTables& own, Trace& trace);

  // None for a null. A stack that is not in the profile is truncated, and a problem.
  StackIndex StackAt(std::optional<uint64_t> row);
  bool IsIdle(std::optional<uint64_t> row) const {
    return row && *row < nodes_.size() && nodes_[*row].is_idle;
  }
  std::string_view StringAt(std::optional<uint64_t> index) const {
    return index && *index < strings_.size() ? strings_[*index] : std::string_view();
  }

 private:
  struct KnownFrame {
    FrameIndex
        generated;  // Anything but native code. None for that, and for a frame that says nothing.
    ModuleIndex module;
    std::optional<uint64_t> offset;
    std::string_view function;
    std::string_view file;
    uint32_t line = 0;
    bool is_inlined = false;
    // samply shows a script function twice: by its name, and then as its code.
    bool announces_code = false;
    std::optional<bool> is_idle;  // Nothing if it has the category of its caller.
    SliceCategory label = SliceCategory::kNone;
  };

  // The profile has a frame for each inlined call, and the trace one for them all. So a node's own
  // frame is made only once something ends in it or is called from it.
  struct Node {
    StackIndex callers;
    std::optional<StackIndex> whole;
    const KnownFrame* frame = nullptr;
    PlaceIndex place;
    SliceCategory label = SliceCategory::kNone;
    bool is_idle = false;
  };

  void ReadFrames(const ColumnTable& table);
  void ReadNodes(const ColumnTable& table);
  KnownFrame DescribeFrame(const ColumnTable& frames, uint64_t row);
  FrameIndex GeneratedFrame(const KnownFrame& frame, std::optional<uint64_t> function,
                            std::string_view category, std::string_view subcategory);
  StackIndex WholeStackOf(Node& node);

  const ProcessedJson& profile_;
  Trace& trace_;
  NamedFrames named_;
  const TextList& strings_;
  const CodeTables& tables_;
  std::vector<ModuleIndex> modules_;
  std::vector<KnownFrame> frames_;
  std::vector<Node> nodes_;
};

}  // namespace tracelode::gecko
