#include "formats/tlode/tlode_writer.h"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "base/containers/map_chain.h"
#include "formats/tlode/chunks.h"
#include "formats/tlode/table_writer.h"

namespace tracelode::tlode {
namespace {

// For the tables whose rows keep their numbers.
template <typename Tag>
Ref SameRow(Index<Tag> index) {
  return index.valid() ? index.value() + Ref{1} : 0;
}

// Also counts them as written.
template <typename Row>
std::span<const Row> Unwritten(const Column<Row>& rows, size_t& written) {
  return std::span(rows).subspan(std::exchange(written, rows.size()));
}

std::vector<FileRow> FileRows(const Recording& recording) {
  std::vector<FileRow> rows;
  for (const SourceFile& file :
       recording.original_format.empty() ? recording.files : recording.original_files) {
    rows.push_back({file.name, file.size});
  }
  return rows;
}

RecordingRow RowOf(const Recording& recording) {
  const WallTime start = recording.start.value_or(WallTime());
  return {recording.original_format.empty() ? recording.format : recording.original_format,
          recording.system,
          recording.host,
          recording.cpu_count,
          recording.start.has_value(),
          start.unix_seconds,
          start.nanoseconds,
          recording.duration,
          recording.records,
          static_cast<uint64_t>(recording.command_end.kind),
          recording.command_end.code,
          recording.is_excerpt};
}

uint64_t BitsOf(SampleFlags flags) {
  return flags.is_idle * kIsIdle | flags.has_stack * kHasStack | flags.is_inferred * kIsInferred;
}

uint64_t BitsOf(WaitFlags flags) {
  return flags.is_open * kIsOpen | flags.woken_by_interrupt * kWokenByInterrupt |
         (flags.is_open && !flags.predates_recording) * kBeganInRecording;
}

std::vector<EventTypeRow> EventTypeRows(const Recording& recording) {
  std::vector<EventTypeRow> rows;
  for (const EventProvider& provider : recording.providers) {
    for (const EventCount& event : provider.events) {
      rows.push_back(
          {provider.id, provider.name, event.id ? *event.id + 1U : 0, event.opcode, event.count});
    }
  }
  return rows;
}

std::vector<ProblemRow> ProblemRows(const ProblemList& problems) {
  std::vector<ProblemRow> rows;
  for (const Problem& problem : problems) {
    if (problem.is_local) continue;
    rows.push_back({problem.kind, problem.count, problem.cause, problem.remedy, problem.places,
                    problem.has_more_places});
  }
  return rows;
}

}  // namespace

// Writes each text, stack and name just before its first use, so that any start of the file is a
// start of the trace.
class Writer::Segment {
 public:
  Segment(const Trace& trace, Output& out, DeflateEffort effort, uint32_t number)
      : trace_(trace), tables_(out, effort, number), stacks_(trace, trace.stacks) {
    tables_.BeginAt<BlockRow>(trace.heap.blocks.first_number);
  }

  void Append(std::span<const StackCorrection> corrections) {
    tables_.Update({RowOf(trace_.recording)}, recording_);
    if (const std::optional<uint64_t>& origin = trace_.recording.clock_origin) {
      tables_.Update({ClockRow{*origin}}, clock_);
    }
    tables_.Update(FileRows(trace_.recording), files_);
    tables_.Update(EventTypeRows(trace_.recording), event_types_);
    std::vector<ProblemRow> problems = ProblemRows(trace_.problems);
    // An empty row takes the place of a problem that has gone.
    problems.resize(std::max(problems.size(), problems_.size()));
    tables_.Update(std::move(problems), problems_);
    UpdateProcessesAndThreads();
    AddModules();
    for (const StackCorrection& correction : corrections) CpuStacks().used.Add(correction.stack);
    AddFrames();
    AddSymbols();
    AddSamples();
    AddWaits();
    AddMarkers();
    for (const StackCorrection& correction : corrections) {
      tables_.Add(
          CorrectionRow{correction.is_wait, correction.event + 1, CpuRefOf(correction.stack)});
    }
    AddHeaps();
    AddHeapEvents();
    AddVirtualMemory();
    AddCounters();
    UpdateLoads();
    for (const JitFunctionIndex function : trace_.jit_functions.indexes()) RefOf(function);
    tables_.Flush();
  }

  FrameSet Frames() const {
    FrameSet written(frames_.size());
    for (const FrameIndex frame : frames_.indexes()) written[frame] = frames_[frame] != 0;
    return written;
  }

  void BeginCpuStacks(const StackTree& stacks) { cpu_stacks_.emplace(trace_, stacks); }
  void ForgetCpuEvents() { sample_count_ = wait_count_ = marker_count_ = 0; }
  void ForgetMemoryEvents() { memory_counts_ = {}; }

 private:
  // What has been written of one tree.
  struct WrittenStacks {
    WrittenStacks(const Trace& trace, const StackTree& stacks)
        : tree(stacks), used(trace, stacks) {}

    const StackTree& tree;
    UsedFrames used;
    Table<StackIndex, uint32_t> refs;
  };

  void UpdateProcessesAndThreads() {
    std::vector<ProcessRow> processes;
    for (const Process& process : trace_.processes) {
      processes.push_back({process.pid, process.parent_pid, RefOf(process.name),
                           RefOf(process.command_line), process.lifetime.begin,
                           process.lifetime.end});
    }
    tables_.Update(std::move(processes), processes_);
    std::vector<ThreadRow> threads;
    for (const Thread& thread : trace_.threads) {
      threads.push_back({thread.tid, SameRow(thread.process), RefOf(thread.name),
                         thread.lifetime.begin, thread.lifetime.end});
    }
    tables_.Update(std::move(threads), threads_);
  }

  void AddModules() {
    for (; module_count_ < trace_.modules.size(); ++module_count_) {
      const Module& module = trace_.modules[ModuleIndex(module_count_)];
      tables_.Add(ModuleRow{RefOf(module.path), module.size, module.link_time, module.checksum,
                            RefOf(module.debug_file), RefOf(module.debug_id),
                            RefOf(module.build_id), module.is_kernel});
    }
  }

  void UpdateLoads() {
    std::vector<LoadRow> loads;
    for (const ModuleLoad& load : trace_.module_loads) {
      loads.push_back({SameRow(load.module), SameRow(load.process), load.base, load.lifetime.begin,
                       load.lifetime.end});
    }
    tables_.Update(std::move(loads), loads_);
  }

  // In the trace's order, by which reports break ties.
  void AddFrames() {
    const auto add_all = [&](std::span<const StackIndex> stacks, size_t written) {
      for (const StackIndex stack : stacks.subspan(written)) CpuStacks().used.Add(stack);
    };
    add_all(trace_.samples.stack, sample_count_);
    add_all(trace_.waits.stack, wait_count_);
    add_all(trace_.waits.waker_stack, wait_count_);
    for (const Marker& marker : std::span(trace_.markers.rows).subspan(marker_count_)) {
      stacks_.used.Add(marker.stack);
    }

    for (const VmEvent& event : std::span(trace_.vm.events).subspan(memory_counts_.vm_events)) {
      stacks_.used.Add(event.owner.stack);
    }
    for (size_t row = site_count_; row < trace_.heap.sites.size(); ++row) {
      stacks_.used.Add(trace_.heap.sites[SiteIndex(row)].stack);
    }

    AddFrames(stacks_.used.frames());
    if (cpu_stacks_) AddFrames(cpu_stacks_->used.frames());
  }

  void AddFrames(const FrameSet& used) {
    for (const FrameIndex index : used.indexes()) {
      if (!used[index] || frames_.GrowTo(index) != 0) continue;
      const Frame& frame = trace_.frames[index];
      FrameRow row = {static_cast<uint64_t>(frame.type()), 0, frame.position(),
                      static_cast<uint64_t>(frame.tier()), frame.is_return_address()};
      if (frame.type() == Frame::Type::kNative) row.owner = SameRow(frame.module());
      if (frame.type() == Frame::Type::kJit) row.owner = RefOf(frame.jit_function());
      frames_[index] = tables_.Add(row);
    }
  }

  void AddSymbols() {
    const Symbols& symbols = trace_.symbols;
    for (const FrameIndex frame : symbols.of_frame.indexes()) {
      const PlaceIndex place = symbols.of_frame[frame];
      if (frames_.GetOrDefault(frame) == 0) continue;
      if (std::exchange(frame_places_.GrowTo(frame), place) == place) continue;
      tables_.Add(FrameNameRow{frames_[frame], RefOf(place)});
    }
    for (const ModuleIndex module : symbols.of_module.indexes()) {
      const ModuleSymbols& found = symbols.of_module[module];
      if (std::exchange(module_symbols_.GrowTo(module), found) == found) continue;
      tables_.Add(ModuleSymbolsRow{SameRow(module), static_cast<uint64_t>(found.detail),
                                   RefOf(found.source)});
    }
    const std::map<JitFunctionIndex, JitFunction> in_order(symbols.originals.begin(),
                                                           symbols.originals.end());
    for (const auto& [function, original] : in_order) {
      if (std::exchange(originals_.GrowTo(function), original) == original) continue;
      tables_.Add(OriginalRow{RefOf(function), RefOf(original.name), RefOf(original.url),
                              original.line, original.column});
    }
    for (const auto& [frame, line] : std::map<FrameIndex, uint32_t>(symbols.original_lines.begin(),
                                                                    symbols.original_lines.end())) {
      if (frames_.GetOrDefault(frame) == 0) continue;
      if (std::exchange(original_lines_.GrowTo(frame), line) != line)
        tables_.Add(OriginalLineRow{frames_[frame], line});
    }
  }

  void AddSamples() {
    const SampleTable& samples = trace_.samples;
    for (size_t& row = sample_count_; row < samples.size(); ++row) {
      tables_.Add(SampleRow{samples.time[row], SameRow(samples.thread[row]),
                            CpuRefOf(samples.stack[row]), samples.period_ns[row], samples.cpu[row],
                            BitsOf(samples.flags[row])});
    }
  }

  void AddWaits() {
    const WaitTable& waits = trace_.waits;
    for (size_t& row = wait_count_; row < waits.size(); ++row) {
      tables_.Add(WaitRow{
          waits.begin[row], static_cast<uint64_t>(waits.ready[row] - waits.begin[row]),
          static_cast<uint64_t>(waits.end[row] - waits.ready[row]), SameRow(waits.thread[row]),
          CpuRefOf(waits.stack[row]), RefOf(waits.reason[row]), SameRow(waits.waker[row]),
          CpuRefOf(waits.waker_stack[row]), BitsOf(waits.flags[row])});
    }
  }

  void AddMarkers() {
    for (; marker_count_ < trace_.markers.rows.size(); ++marker_count_) {
      const Marker& marker = trace_.markers.rows[marker_count_];
      const Ref first_field = last_field_ + 1;
      for (const MarkerField& field : trace_.markers.FieldsOf(marker))
        last_field_ = tables_.Add(FieldRowOf(field));
      tables_.Add(
          MarkerRow{marker.time.begin, static_cast<uint64_t>(marker.time.end - marker.time.begin),
                    marker.is_interval, SameRow(marker.thread), RefOf(marker.provider),
                    RefOf(marker.name), RefOf(marker.stack), first_field, marker.field_count});
    }
  }

  void AddHeaps() {
    for (; heap_count_ < trace_.heap.heaps.size(); ++heap_count_) {
      const Heap& heap = trace_.heap.heaps[HeapIndex(heap_count_)];
      tables_.Add(HeapRow{SameRow(heap.process), RefOf(heap.name), static_cast<uint64_t>(heap.kind),
                          static_cast<uint64_t>(heap.sampling), heap.interval, heap.instance});
    }
    for (; site_count_ < trace_.heap.sites.size(); ++site_count_) {
      const AllocationSite& site = trace_.heap.sites[SiteIndex(site_count_)];
      tables_.Add(SiteRow{SameRow(site.heap), SameRow(site.thread), RefOf(site.stack), site.count,
                          site.is_outside, SameRow(site.pool_of)});
    }
  }

  void AddHeapEvents() {
    const HeapTables& heap = trace_.heap;
    for (size_t& row = memory_counts_.blocks; row < heap.blocks.rows(); ++row) {
      const HeapBlock block = heap.blocks[row];
      const TimeNs lifetime = block.freed_at == kAfterTrace ? -1 : block.freed_at - block.time;
      tables_.Add(BlockRow{block.time, SameRow(block.site), block.size,
                           static_cast<uint64_t>(lifetime + 1)});
    }
    for (const LateFree& late : Unwritten(heap.late_frees, memory_counts_.late_frees)) {
      tables_.Add(FreeRow{late.time, late.block + 1});
    }
    for (const LatePool& late : Unwritten(heap.late_pools, memory_counts_.late_pools)) {
      tables_.Add(PoolRow{late.block + 1, SameRow(late.heap)});
    }
    for (const OlderFree& older : Unwritten(heap.older_frees, memory_counts_.older_frees)) {
      tables_.Add(OlderFreeRow{older.time, SameRow(older.site)});
    }
    for (const HeapSnapshot& snapshot : Unwritten(heap.snapshots, memory_counts_.snapshots)) {
      tables_.Add(SnapshotRow{snapshot.time, SameRow(snapshot.heap)});
    }
  }

  void AddVirtualMemory() {
    for (; space_count_ < trace_.vm.spaces.size(); ++space_count_) {
      const VmSpace& space = trace_.vm.spaces[VmSpaceIndex(space_count_)];
      tables_.Add(
          VmSpaceRow{SameRow(space.process), static_cast<uint64_t>(space.source), space.limit});
    }
    for (const VmEvent& event : Unwritten(trace_.vm.events, memory_counts_.vm_events)) {
      tables_.Add(VmEventRow{event.time, event.addresses.begin, event.addresses.size(),
                             SameRow(event.owner.thread), RefOf(event.owner.stack),
                             static_cast<uint64_t>(event.owner.origin),
                             static_cast<uint64_t>(event.action), event.is_committed, event.error});
    }
  }

  void AddCounters() {
    for (; counter_count_ < trace_.counters.counters.size(); ++counter_count_) {
      const Counter& counter = trace_.counters.counters[CounterIndex(counter_count_)];
      tables_.Add(CounterRow{SameRow(counter.process), RefOf(counter.name), counter.is_relative,
                             counter.is_count});
    }
    for (const CounterPoint& point : Unwritten(trace_.counters.points, memory_counts_.points)) {
      tables_.Add(CounterPointRow{point.time, SameRow(point.counter), point.value});
    }
  }

  FieldRow FieldRowOf(const MarkerField& field) {
    const Ref key = RefOf(field.key);
    if (const auto* text = std::get_if<StringIndex>(&field.value))
      return {key, kTextField, RefOf(*text)};
    if (const auto* number = std::get_if<int64_t>(&field.value))
      return {key, kSignedField, std::bit_cast<uint64_t>(*number)};
    if (const auto* number = std::get_if<uint64_t>(&field.value))
      return {key, kUnsignedField, *number};
    if (const auto* number = std::get_if<double>(&field.value))
      return {key, kRealField, std::bit_cast<uint64_t>(*number)};
    return {key, kTruthField, std::get<bool>(field.value)};
  }

  Ref RefOf(StringIndex text) {
    if (!text.valid()) return 0;
    uint32_t& ref = texts_.GrowTo(text);
    if (ref == 0) ref = tables_.Add(TextRow{std::string(trace_.strings[text])});
    return ref;
  }

  Ref RefOf(JitFunctionIndex index) {
    uint32_t& ref = jit_functions_.GrowTo(index);
    const JitFunction& function = trace_.jit_functions[index];
    if (ref == 0) {
      ref = tables_.Add(JitFunctionRow{RefOf(function.name), RefOf(function.url), function.line,
                                       function.column, static_cast<uint64_t>(function.kind)});
    }
    return ref;
  }

  Ref RefOf(PlaceIndex innermost) {
    const PlaceTable& places = trace_.symbols.places;
    return MapChain(
        innermost, places_, [&](PlaceIndex index) { return places[index].inlined_at; },
        [&](PlaceIndex index, uint32_t inlined_at) {
          const SourcePlace& place = places[index];
          return tables_.Add(PlaceRow{RefOf(place.function), RefOf(place.file), place.line,
                                      inlined_at, place.start, RefOf(place.definition),
                                      place.is_folded});
        });
  }

  Ref RefOf(StackIndex stack) { return RefIn(stacks_, stack); }
  Ref CpuRefOf(StackIndex stack) { return RefIn(CpuStacks(), stack); }
  WrittenStacks& CpuStacks() { return cpu_stacks_ ? *cpu_stacks_ : stacks_; }

  Ref RefIn(WrittenStacks& stacks, StackIndex stack) {
    return MapChain(
        stack, stacks.refs, [&](StackIndex node) { return stacks.tree.parent(node); },
        [&](StackIndex node, uint32_t parent) {
          return tables_.Add(StackRow{parent, frames_[stacks.tree.last(node)]});
        });
  }

  const Trace& trace_;
  TableWriter tables_;
  WrittenStacks stacks_;
  std::optional<WrittenStacks> cpu_stacks_;

  // How far the tables that only grow are written.
  size_t module_count_ = 0;
  size_t sample_count_ = 0;
  size_t wait_count_ = 0;
  size_t marker_count_ = 0;
  Ref last_field_ = 0;
  size_t heap_count_ = 0;
  size_t site_count_ = 0;
  size_t space_count_ = 0;
  size_t counter_count_ = 0;
  struct {
    size_t blocks = 0;
    size_t late_frees = 0;
    size_t late_pools = 0;
    size_t older_frees = 0;
    size_t snapshots = 0;
    size_t vm_events = 0;
    size_t points = 0;
  } memory_counts_;

  // The references of the rows that are written when first used.
  Table<StringIndex, uint32_t> texts_;
  Table<JitFunctionIndex, uint32_t> jit_functions_;
  Table<FrameIndex, uint32_t> frames_;
  Table<PlaceIndex, uint32_t> places_;

  // What the file says about the things that can change.
  std::vector<RecordingRow> recording_;
  std::vector<ClockRow> clock_;
  std::vector<FileRow> files_;
  std::vector<EventTypeRow> event_types_;
  std::vector<ProblemRow> problems_;
  std::vector<ProcessRow> processes_;
  std::vector<ThreadRow> threads_;
  std::vector<LoadRow> loads_;
  Table<FrameIndex, PlaceIndex> frame_places_;
  Table<ModuleIndex, ModuleSymbols> module_symbols_;
  Table<JitFunctionIndex, JitFunction> originals_;
  Table<FrameIndex, uint32_t> original_lines_;
};

Writer::Writer(Output& out, DeflateEffort effort) : out_(out), effort_(effort) {
  WriteFileHeader(out_);
}

Writer::~Writer() = default;

void Writer::Append(const Trace& trace, std::span<const StackCorrection> corrections) {
  if (!segment_) {
    segment_ = std::make_unique<Segment>(trace, out_, effort_, segment_number_);
    if (cpu_stacks_ != nullptr) segment_->BeginCpuStacks(*cpu_stacks_);
  }
  segment_->Append(corrections);
  out_.Flush();
}

void Writer::ReleaseEvents(Trace& trace) {
  trace.samples = {};
  trace.waits = {};
  trace.markers = {};
  if (segment_) segment_->ForgetCpuEvents();
  ReleaseMemoryEvents(trace);
}

void Writer::ReleaseMemoryEvents(Trace& trace) {
  trace.heap.blocks.Release();
  trace.heap.late_frees.clear();
  trace.heap.late_pools.clear();
  trace.heap.older_frees.clear();
  trace.heap.snapshots.clear();
  trace.vm.events.clear();
  trace.counters.points.clear();
  if (segment_) segment_->ForgetMemoryEvents();
}

void Writer::BeginCpuStacks(const StackTree& stacks) {
  cpu_stacks_ = &stacks;
  if (segment_) segment_->BeginCpuStacks(stacks);
}

void Writer::Checkpoint() {
  segment_.reset();
  ++segment_number_;
}

FrameSet Writer::WrittenFrames() const {
  return segment_ ? segment_->Frames() : FrameSet();
}

void Writer::Finish() {
  WriteChunk({std::string(kEndKind), segment_number_}, out_);
  out_.Flush();
}

void WriteTlode(const Trace& trace, Output& out) {
  Writer writer(out);
  writer.Append(trace);
  writer.Finish();
}

}  // namespace tracelode::tlode
