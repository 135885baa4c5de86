#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/containers/hash.h"
#include "base/json/json_stream.h"
#include "formats/v8/call_frame.h"
#include "formats/v8/line_ticks.h"
#include "trace/model/trace.h"

// V8's CPU profiles, as a .cpuprofile holds one and as a trace does.
namespace tracelode::v8 {

// Profiler.ProfileNode of the DevTools protocol.
struct ProfileNode {
  uint64_t id = 0;
  std::optional<uint64_t> parent;
  std::vector<uint64_t> children;
  OwnedCallFrame call;
  uint64_t hit_count = 0;
  std::vector<LineTicks::Count> counts;
};

// Has `pattern`, which is that of one node, fill the node that `current` gives.
void FollowNode(json::Pattern& pattern, const std::function<ProfileNode&()>& current);

// The profile's nodes. Those that a sample reaches become stacks of the trace.
class CallTree {
 public:
  explicit CallTree(Trace& trace) : trace_(trace) {}

  // In any order.
  void Add(const ProfileNode& added);
  // For the next sample of that node, which may know its `line`. Nothing if the node is missing, or
  // its ancestors form a circle.
  std::optional<StackIndex> NextStackOf(uint64_t leaf, uint32_t line = 0);
  bool IsIdle(uint64_t id) const { return nodes_[positions_.at(id)].is_idle; }

 private:
  static constexpr uint32_t kNoParent = UINT32_MAX;

  struct Node {
    FrameIndex frame;  // None if only other nodes mention it.
    uint32_t parent = kNoParent;
    StackIndex stack;
    LineTicks::Cursor ticks;
    bool has_lines = false;
    bool is_root = false;
    bool is_idle = false;
    bool is_visited = false;
  };

  // The script functions that each one calls, and so may have inlined.
  using Callees = HashMap<JitFunctionIndex, HashSet<JitFunctionIndex>>;

  uint32_t PositionOf(uint64_t id);
  Callees FindCallees() const;
  bool IsOwnLine(FrameIndex frame);

  Trace& trace_;
  LineTicks line_ticks_;
  HashMap<uint64_t, uint32_t> positions_;  // In nodes_, by id.
  std::vector<Node> nodes_;
  std::optional<Callees> callees_;
  Table<FrameIndex, std::optional<bool>> is_own_line_;
  std::vector<Node*> unmapped_;  // Only for NextStackOf, which it spares an allocation.
};

// A profile's samples, as the file has them.
struct ProfileSamples {
  TimeRange edges = {0, 0};
  Column<uint64_t> node_ids;
  Column<TimeNs> deltas;
  Column<uint32_t> lines;  // It may end early.
};

// Each sample lasts until the next. Returns the profile's edges, which cover them all.
TimeRange AddSamples(ProfileSamples samples, CallTree& tree, ThreadIndex thread,
                     std::string_view file_name, Trace& trace);

}  // namespace tracelode::v8
