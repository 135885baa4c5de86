#include "record/runtimes/java/java_frames.h"

#include <algorithm>

#include "base/text/utf8.h"
#include "trace/code/jit_frames.h"

namespace tracelode::record {

JavaFrameNamer::JavaFrameNamer(HotSpotTables::Variables variables,
                               std::unique_ptr<ProcessMemory> memory, Trace& trace,
                               std::function<TimeNs()> now)
    : variables_(std::move(variables)),
      memory_(std::move(memory)),
      trace_(trace),
      now_(std::move(now)) {}

void JavaFrameNamer::Name(TimeNs time, const perf::WalkedStack& stack,
                          std::vector<perf::PendingStack::Entry>& entries) {
  constexpr uint64_t kMethodSlot = 24;  // Below an interpreted frame's frame pointer.
  const std::vector<perf::PendingStack::Entry> walked = stack.TakeEntries(entries);
  for (size_t depth = 0; depth < walked.size(); ++depth) {
    const uint64_t instruction = stack.frames[depth].instruction();
    Blob* blob = walked[depth].frame.valid() ? nullptr : BlobAt(instruction, time);
    if (blob == nullptr) {
      entries.push_back(walked[depth]);
      continue;
    }
    const uint64_t address = blob->is_interpreter ? stack.Local(depth, kMethodSlot) : 0;
    if (const auto method = address != 0 ? methods_->At(address, time, now_()) : nullptr) {
      entries.push_back(
          {.frame = trace_.frames.Intern(Frame::Jit(method->function, Tier::kInterpreter))});
      continue;
    }
    for (const FrameIndex frame : FramesIn(*blob, instruction, time))
      entries.push_back({.frame = frame});
  }
}

JavaFrameNamer::Blob* JavaFrameNamer::BlobAt(uint64_t instruction, TimeNs time) {
  if (!tables_) methods_.emplace(tables_.emplace(variables_, *memory_), trace_);
  const TimeNs now = now_();
  if (auto after = blobs_.upper_bound(instruction); after != blobs_.begin()) {
    Blob& known = (--after)->second;
    if (instruction < known.end && time <= known.seen_at) return &known;
    if (instruction < known.end && known.fingerprint.IsUnchangedOrGone(*memory_)) {
      known.seen_at = now;
      return &known;
    }
  }
  const uint64_t start = FindBlobStart(instruction);
  std::optional<Blob> blob = start != 0 ? ReadBlob(start, time) : std::nullopt;
  if (!blob || instruction >= blob->end) return nullptr;
  blob->seen_at = now;
  blobs_.erase(blobs_.lower_bound(start), blobs_.lower_bound(blob->end));
  return &blobs_.emplace(start, std::move(*blob)).first->second;
}

// A code heap has a byte for each segment, which says how far to step back towards its block's
// first.
uint64_t JavaFrameNamer::FindBlobStart(uint64_t instruction) const {
  constexpr uint8_t kFreeSegment = 0xFF;
  constexpr uint32_t kMostHeaps = 8;
  const HotSpotTables& tables = *tables_;
  std::vector<uint64_t> heaps = {tables.Field(0, "CodeCache::_heap")};
  if (const uint64_t list = tables.Field(0, "CodeCache::_heaps"); list != 0) {
    const auto count = tables.At<uint32_t>(
        list + tables.Place({"GrowableArrayBase::_len", "GenericGrowableArray::_len"}));
    const uint64_t first = tables.Field(list, "GrowableArray<int>::_data");
    for (uint64_t i = 0; i < std::min(count, kMostHeaps); ++i)
      heaps.push_back(tables.At<uint64_t>(first + 8 * i));
  }
  for (const uint64_t heap : heaps) {
    const uint64_t space = heap + tables.Place({"CodeHeap::_memory"});
    const uint64_t low = tables.Field(space, "VirtualSpace::_low");
    if (instruction < low || instruction >= tables.Field(space, "VirtualSpace::_high")) continue;
    const uint64_t map =
        tables.Field(heap + tables.Place({"CodeHeap::_segmap"}), "VirtualSpace::_low");
    const uint32_t shift = tables.Field<uint32_t>(heap, "CodeHeap::_log2_segment_size") % 64;
    for (uint64_t segment = (instruction - low) >> shift;;) {
      const auto step = tables.At<uint8_t>(map + segment);
      if (step == kFreeSegment || step > segment) return 0;
      if (step == 0) return low + (segment << shift) + tables.SizeOf("HeapBlock");
      segment -= step;
    }
  }
  return 0;
}

std::optional<JavaFrameNamer::Blob> JavaFrameNamer::ReadBlob(uint64_t start, TimeNs time) {
  constexpr uint8_t kC2Level = 4;
  const HotSpotTables& tables = *tables_;
  Blob blob = {.end = start + tables.Field<uint32_t>(start, "CodeBlob::_size")};
  const auto remember = [&](uint64_t offset) {
    const auto word = tables.At<uint64_t>(start + offset);
    blob.fingerprint.Add(start + offset, word);
    return word;
  };
  const std::string name = tables.CStringAt(remember(tables.Place({"CodeBlob::_name"})));
  if (name.empty()) return std::nullopt;
  if (name != "nmethod" && name != "native nmethod") {
    blob.is_interpreter = name == "Interpreter";
    blob.frame =
        InternJitFrame({.function = NarrowToUtf8(AsBytes(name)), .kind = CodeKind::kStub}, trace_);
    return blob;
  }

  remember(tables.Place({"nmethod::_compile_id"}));
  const auto method = methods_->At(
      remember(tables.Place({"nmethod::_method", "CompiledMethod::_method"})), time, now_());
  if (!method) return std::nullopt;
  if (name == "nmethod") {
    blob.tier =
        tables.Field<uint8_t>(start, "nmethod::_comp_level") == kC2Level ? Tier::kC2 : Tier::kC1;
    ReadScopes(start, blob);
  }
  blob.frame = trace_.frames.Intern(Frame::Jit(method->function, blob.tier));
  if (!blob.fingerprint.IsUnchangedIn(*memory_)) return std::nullopt;
  return blob;
}

// JDK 23 moved the scopes out of the blob, and JDK 25 the methods.
void JavaFrameNamer::ReadScopes(uint64_t start, Blob& blob) const {
  const HotSpotTables& tables = *tables_;
  const auto offset = [&](std::string_view field) { return tables.Field<uint32_t>(start, field); };
  blob.code = tables.Has("CodeBlob::_code_begin") ? tables.Field(start, "CodeBlob::_code_begin")
                                                  : start + offset("CodeBlob::_code_offset");
  AddressRange descriptions;
  AddressRange scopes;
  if (tables.Has("nmethod::_immutable_data")) {
    const uint64_t data = tables.Field(start, "nmethod::_immutable_data");
    scopes = {data + offset("nmethod::_scopes_data_offset"),
              data + offset("nmethod::_immutable_data_size")};
    descriptions = {data + offset("nmethod::_scopes_pcs_offset"), scopes.begin};
    blob.methods =
        tables.Has("CodeBlob::_mutable_data")
            ? tables.Field(start, "CodeBlob::_mutable_data") + offset("CodeBlob::_relocation_size")
            : start + offset("CodeBlob::_data_offset") +
                  tables.Field<uint16_t>(start, "nmethod::_metadata_offset");
  } else {
    descriptions = {start + offset("nmethod::_scopes_pcs_offset"),
                    start + offset("nmethod::_dependencies_offset")};
    scopes = {tables.Has("CompiledMethod::_scopes_data_begin")
                  ? tables.Field(start, "CompiledMethod::_scopes_data_begin")
                  : start + offset("nmethod::_scopes_data_offset"),
              descriptions.begin};
    blob.methods = start + offset("nmethod::_metadata_offset");
  }

  blob.scopes = tables.BytesAt(scopes.begin, scopes.size());
  const std::vector<uint8_t> rows = tables.BytesAt(descriptions.begin, descriptions.size());
  const uint64_t row_size = std::max<uint64_t>(tables.SizeOf("PcDesc"), 1);
  const uint64_t end_field = tables.Place({"PcDesc::_pc_offset"});
  const uint64_t scope_field = tables.Place({"PcDesc::_scope_decode_offset"});
  for (size_t at = 0; at < rows.size(); at += row_size) {
    blob.scope_starts.emplace_back(LoadOrZero<int32_t>(rows, at + end_field),
                                   LoadOrZero<uint32_t>(rows, at + scope_field));
  }
  std::sort(blob.scope_starts.begin(), blob.scope_starts.end());
}

// Each scope has its caller's offset, its method's number from 1, and its bytecode index plus 1.
std::span<const FrameIndex> JavaFrameNamer::FramesIn(Blob& blob, uint64_t instruction,
                                                     TimeNs time) {
  const std::span<const FrameIndex> outermost(&blob.frame, 1);
  const auto row = std::partition_point(
      blob.scope_starts.begin(), blob.scope_starts.end(), [&](const auto& other) {
        return other.first <= static_cast<int64_t>(instruction - blob.code);
      });
  if (row == blob.scope_starts.end() || row->second == 0) return outermost;
  std::vector<FrameIndex>& frames = blob.frames_by_scope[row->second];
  if (!frames.empty()) return frames;

  const bool excludes_zero = methods_->excludes_zero_bytes();
  // A caller's scope comes before its callee's, so this ends.
  for (uint32_t scope = row->second; scope != 0;) {
    ByteReader reader(SliceOf(blob.scopes, scope));
    const uint32_t caller = ReadUnsigned5(reader, excludes_zero);
    const uint64_t number = ReadUnsigned5(reader, excludes_zero);
    const uint32_t bytecode_index = std::max(ReadUnsigned5(reader, excludes_zero), 1U) - 1;
    const auto method =
        methods_->At(tables_->At<uint64_t>(blob.methods + 8 * (number - 1)), time, now_());
    if (!reader.ok() || !method || caller >= scope) break;
    frames.push_back(trace_.frames.Intern(
        Frame::Jit(method->function, blob.tier, method->LineOf(bytecode_index))));
    if (caller == 0 && method->function == trace_.frames[blob.frame].jit_function()) return frames;
    scope = caller;
  }
  frames.clear();
  return outermost;
}

}  // namespace tracelode::record
