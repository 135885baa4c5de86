#include "formats/memory_infra/heap_dump.h"

#include <algorithm>

#include "base/text/text.h"
#include "base/text/units.h"
#include "trace/code/jit_frames.h"

namespace tracelode::memory_infra {

using json::Element;
using json::Elements;
using json::Member;
using json::TextOf;
using json::WholeNumberOf;

std::optional<uint64_t> HexNumberOf(const json::Value& value) {
  return value.is_string() ? ParseHex(TextOf(value)) : WholeNumberOf(value);
}

void HeapDumps::AddRegions(const json::Value& maps) {
  std::map<uint64_t, Region> regions;
  for (const json::Value& region : Elements(Member(maps, "vm_regions"))) {
    const std::string_view path = TextOf(Member(region, "mf"));
    if (path.empty() || path.starts_with('[')) continue;
    const AddressRange addresses =
        AddressRange::OfSize(HexNumberOf(Member(region, "sa")).value_or(0),
                             HexNumberOf(Member(region, "sz")).value_or(0));
    const std::string_view debug_file = TextOf(Member(region, "df"));
    const bool is_pe = AsciiLower(debug_file).ends_with(".pdb");
    regions[addresses.begin] = {
        addresses.end,
        addresses.begin,
        {.path = trace_.strings.Intern(path),
         .size = is_pe ? addresses.end - addresses.begin : 0,
         .link_time = static_cast<uint32_t>(HexNumberOf(Member(region, "ts")).value_or(0)),
         .debug_file = trace_.strings.Intern(is_pe ? debug_file : ""),
         .debug_id = trace_.strings.Intern(AsciiUpper(TextOf(Member(region, "id"))))}};
  }
  if (regions.empty()) return;

  // On Linux a file has several regions, and offsets count from the first.
  const Region* before = nullptr;
  for (auto& [begin, region] : regions) {
    if (before != nullptr && before->module.path == region.module.path) region.base = before->base;
    before = &region;
  }
  regions_ = std::move(regions);
}

void HeapDumps::AddDump(TimeNs time, const json::Value& heaps) {
  const auto number_in = [](const json::Value& object, const char* key) {
    return WholeNumberOf(Member(object, key)).value_or(0);
  };
  const json::Value& maps = Member(heaps, "maps");
  for (const json::Value& string : Elements(Member(maps, "strings"))) {
    strings_[number_in(string, "id")] = TextOf(Member(string, "string"));
  }
  for (const json::Value& node : Elements(Member(maps, "nodes"))) {
    nodes_[number_in(node, "id")] = {number_in(node, "name_sid"),
                                     WholeNumberOf(Member(node, "parent"))};
  }
  stacks_.clear();

  const json::Value& allocators = Member(heaps, "allocators");
  if (!allocators.is_object()) return;
  for (const auto& [name, entries] : allocators.get_ref<const json::Value::object_t&>()) {
    if (heaps_.contains(name) || Elements(Member(entries, "nodes")).empty()) continue;
    heaps_[name] =
        import_.heaps().SnapshotHeap({process_, trace_.strings.Intern(name), HeapKind::kSnapshots});
  }
  for (const auto& [name, heap] : heaps_) {
    const json::Value& entries = Member(allocators, name.c_str());
    const json::Value::array_t& nodes = Elements(Member(entries, "nodes"));
    std::vector<HeapTracker::LiveBlock> blocks;
    for (size_t i = 0; i < nodes.size(); ++i) {
      const auto amount = [&](const char* key) {
        return static_cast<uint64_t>(
            std::max<int64_t>(json::ScaledNumberOf(Element(Member(entries, key), i), 1), 0));
      };
      const AllocationSite site = {
          heap, import_.ThreadOf(process_), StackOf(WholeNumberOf(nodes[i]).value_or(0)),
          static_cast<uint32_t>(std::min<uint64_t>(amount("counts"), UINT32_MAX))};
      blocks.push_back({trace_.heap.sites.Intern(site), amount("sizes")});
    }
    import_.heaps().AddSnapshot(time, heap, blocks);
  }
}

StackIndex HeapDumps::StackOf(uint64_t leaf) {
  const StackIndex truncated = trace_.TruncatedStack();
  std::vector<uint64_t> unmapped;
  StackIndex stack;
  for (std::optional<uint64_t> id = leaf; id;) {
    // Until it is mapped, a node that is missing or is its own ancestor stands for a cut.
    const auto [known, is_new] = stacks_.try_emplace(*id, truncated);
    const auto node = nodes_.find(*id);
    if (!is_new || node == nodes_.end()) {
      stack = known->second;
      break;
    }
    unmapped.push_back(*id);
    id = node->second.parent;
    // Some writers give the outermost frames a parent of 0.
    if (id == 0U && !nodes_.contains(0)) id.reset();
  }
  for (auto id = unmapped.rbegin(); id != unmapped.rend(); ++id) {
    stacks_[*id] = stack = trace_.stacks.Extend(stack, FrameOf(strings_[nodes_[*id].name]));
  }
  return stack;
}

// "pc:ADDRESS", or a name from Chromium's own symbolizer, a thread or a trace event.
FrameIndex HeapDumps::FrameOf(std::string_view name) {
  const std::optional<uint64_t> address =
      name.starts_with("pc:") ? ParseHex(name.substr(3)) : std::nullopt;
  if (!address) {
    const JitName label = {.function = name.empty() ? "[lost]" : name, .kind = CodeKind::kLabel};
    return InternJitFrame(label, trace_);
  }
  const auto after = regions_.upper_bound(*address);
  if (after == regions_.begin() || *address >= std::prev(after)->second.end) {
    return trace_.frames.Intern(Frame::Address(*address));
  }
  Region& region = std::prev(after)->second;
  if (!region.index.valid())
    region.index = FindOrAddLoad(trace_, process_, region.module, region.base).module;
  return trace_.frames.Intern(Frame::Native(region.index, *address - region.base, true));
}

}  // namespace tracelode::memory_infra
