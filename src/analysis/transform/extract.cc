#include "analysis/transform/extract.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "analysis/memory/counter_curves.h"
#include "analysis/transform/engine_names.h"
#include "analysis/transform/scrubber.h"
#include "base/containers/map_chain.h"
#include "base/text/text.h"

namespace tracelode {
namespace {

// Copies a row when it is first needed, so the result holds nothing that its events do not.
class Extractor {
 public:
  Extractor(const Trace& trace, const Selection& selection, const ExtractOptions& options,
            Trace& to)
      : from_(trace), selection_(selection), options_(options), to_(to) {
    if (options.scrub) scrubber_.emplace(trace);
  }

  void Run(std::vector<std::string>& notes) {
    CopyOverview();
    CopyRows();
    if (scrubber_) AddScrubbingNotes(notes);
  }

  void CopyRows() {
    for (const ProcessIndex process : from_.processes.indexes()) {
      if (selection_.Includes(process) && selection_.request().threads.empty()) Copy(process);
    }
    for (const ThreadIndex thread : from_.threads.indexes()) {
      if (selection_.Includes(thread)) Copy(thread);
    }
    CopySamples();
    CopyWaits();
    CopyMarkers();
    if (options_.has_memory) {
      CopyBlocks();
      CopyHeapEvents();
      CopyVirtualMemory();
      CopyCounters();
    }
    CopyLoads();
  }

 private:
  void AddScrubbingNotes(std::vector<std::string>& notes) const {
    if (selection_.request().processes.empty() && to_.processes.size() > 1) {
      notes.push_back(
          fmt::format("The names and stacks of all {} processes remain; --process chooses some.",
                      to_.processes.size()));
    }
    if (!scrubber_->replaced_words().empty()) {
      notes.push_back(fmt::format("Also replaced inside other names: {}.",
                                  fmt::join(scrubber_->replaced_words(), ", ")));
    }
  }

  void CopyOverview() {
    Recording& recording = to_.recording = from_.recording;
    const SelectionRequest& request = selection_.request();
    recording.is_excerpt |= request.time != TimeRange() || !request.during.empty();
    for (Problem problem : from_.problems) {
      if (scrubber_)
        problem = {problem.kind, problem.count, problem.cause,   problem.remedy,
                   {},           false,         problem.is_local};
      to_.problems.Add(problem);
    }
    if (!scrubber_) return;
    recording.system = scrubber_->Text(recording.system);
    recording.host.clear();
    recording.files.clear();
    recording.original_files.clear();
    recording.providers.clear();  // They tell what else is installed.
  }

  void CopySamples() {
    for (size_t row = 0; row < from_.samples.size(); ++row) {
      Sample sample = from_.samples[row];
      if (!selection_.Contains(sample.thread, sample.time)) continue;
      sample.thread = Copy(sample.thread);
      sample.stack = Copy(sample.stack);
      to_.samples.Add(sample);
    }
  }

  void CopyWaits() {
    for (size_t row = 0; row < from_.waits.size(); ++row) {
      const Wait wait = from_.waits[row];
      // An interrupt's stack is that of whatever happened to be running.
      const bool is_foreign =
          !wait.waker.valid() || !selection_.Includes(from_.threads[wait.waker].process);
      const bool hides_waker =
          scrubber_ &&
          (is_foreign || !processes_.GetOrDefault(from_.threads[wait.waker].process).valid());
      const bool hides_stack = hides_waker || (is_foreign && !options_.has_foreign_stacks);
      for (const TimeRange& part : selection_.PartsOf(wait.thread, {wait.begin, wait.end})) {
        to_.waits.Add({part.begin, std::clamp(wait.ready, part.begin, part.end), part.end,
                       Copy(wait.thread), Copy(wait.stack), CopyText(wait.reason),
                       hides_waker ? ThreadIndex() : Copy(wait.waker),
                       hides_stack ? StackIndex() : Copy(wait.waker_stack), wait.flags});
      }
    }
  }

  void CopyMarkers() {
    for (const Marker& marker : from_.markers.rows) {
      if (!selection_.Touches(marker.thread, marker.time)) continue;
      const bool is_named = !scrubber_ || IsKept(marker.name);
      Marker copy = {marker.time,
                     marker.is_interval,
                     Copy(marker.thread),
                     is_named ? CopyText(marker.provider) : StringIndex(),
                     CopyName("marker", marker.name, is_named),
                     Copy(marker.stack),
                     static_cast<uint32_t>(to_.markers.fields.size()),
                     scrubber_ ? 0 : marker.field_count};
      for (MarkerField field : from_.markers.FieldsOf(marker).first(copy.field_count)) {
        field.key = CopyText(field.key);
        if (auto* text = std::get_if<StringIndex>(&field.value)) *text = CopyText(*text);
        to_.markers.fields.push_back(field);
      }
      to_.markers.rows.push_back(copy);
    }
  }

  // A page chooses the names of its own markers, and nothing tells them from the browser's.
  bool IsKept(StringIndex marker_name) const {
    return std::any_of(
        options_.kept_markers.begin(), options_.kept_markers.end(),
        [&](const std::string& glob) { return MatchesGlob(from_.strings[marker_name], glob); });
  }

  // A program chooses such names, and may take them from the user's data.
  StringIndex CopyName(std::string_view noun, StringIndex name, bool is_known) {
    if (!scrubber_ || is_known || !name.valid()) return CopyText(name);
    return to_.strings.Intern(scrubber_->Numbered(noun, from_.strings[name]));
  }

  void CopyBlocks() {
    const HeapTables& tables = from_.heap;
    for (size_t row = 0; row < tables.blocks.rows(); ++row) {
      HeapBlock block = tables.blocks[row];
      const AllocationSite& site = tables.sites[block.site];
      if (!selection_.Includes(site.heap) || !selection_.Includes(site.thread)) continue;
      const TimeWindows& windows = selection_.WindowsOf(tables.heaps[site.heap].process);
      const TimeRange extent = windows.extent();
      if (block.time >= extent.end || block.freed_at < extent.begin) continue;
      const bool is_outside = !windows.Contains(block.time);
      if (block.freed_at >= extent.end) block.freed_at = kAfterTrace;
      // What happened between two windows must not make a peak.
      if (windows.ranges().size() > 1) {
        const std::vector<TimeRange> parts = windows.PartsOf({block.time, block.freed_at});
        if (parts.empty()) continue;
        block.time = parts.front().begin;
        if (block.freed_at != kAfterTrace) block.freed_at = parts.back().end;
      }
      block.site = Copy(block.site, is_outside);
      to_.heap.blocks.Add(block);
    }
  }

  void CopyHeapEvents() {
    const HeapTables& tables = from_.heap;
    for (const OlderFree& older : tables.older_frees) {
      if (!selection_.Contains(tables.sites[older.site], older.time)) continue;
      to_.heap.older_frees.push_back({older.time, Copy(older.site, /*is_outside=*/false)});
    }
    for (const auto& [time, heap] : tables.snapshots) {
      if (selection_.Includes(heap) &&
          selection_.WindowsOf(tables.heaps[heap].process).Contains(time)) {
        to_.heap.snapshots.push_back({time, Copy(heap)});
      }
    }
  }

  // An address space needs all calls up to the end, of all its threads.
  void CopyVirtualMemory() {
    for (const VmSpace& space : from_.vm.spaces) {
      if (selection_.Meets(space.process))
        to_.vm.spaces.Intern({Copy(space.process), space.source, space.limit});
    }
    for (VmEvent event : from_.vm.events) {
      VmOwner& owner = event.owner;
      const ProcessIndex process = from_.threads[owner.thread].process;
      if (!selection_.Meets(process) || event.time >= selection_.WindowsOf(process).extent().end)
        continue;
      if (!selection_.Includes(owner.thread) && owner.is_weighed())
        owner = {owner.thread, {}, VmOrigin::kLeftOut};
      // The inner label is the name of a mapped file.
      if (scrubber_ && owner.origin == VmOrigin::kUnseen && owner.stack.valid() &&
          from_.stacks.parent(owner.stack).valid()) {
        owner.stack = from_.stacks.parent(owner.stack);
      }
      owner = {Copy(owner.thread), Copy(owner.stack), owner.origin};
      to_.vm.events.push_back(event);
    }
  }

  void CopyCounters() {
    for (const CounterCurve& curve : SelectedCurves(from_, selection_)) {
      const Counter& counter = from_.counters.counters[curve.counter];
      const CounterIndex copy = to_.counters.counters.Intern(
          {Copy(counter.process),
           CopyName("counter", counter.name, IsOwnCounterName(from_.strings[counter.name])),
           counter.is_relative, counter.is_count});
      for (const CounterPoint& point : curve.points) {
        to_.counters.points.push_back({point.time, point.value, copy});
      }
    }
  }

  void CopyLoads() {
    for (const ModuleLoad& load : from_.module_loads) {
      const ProcessIndex process = processes_.GetOrDefault(load.process);
      if (load.process.valid() && !process.valid()) continue;
      const bool is_foreign = load.process.valid() && !selection_.Includes(load.process);
      if ((scrubber_ || is_foreign) && !modules_.GetOrDefault(load.module).valid()) continue;
      to_.module_loads.push_back({Copy(load.module), process, load.base, load.lifetime});
    }
  }

  ProcessIndex Copy(ProcessIndex index) {
    return CopyOnce(index, processes_, [&] {
      Process process = from_.processes[index];
      process.name = CopyText(process.name);
      process.command_line =
          scrubber_ || !selection_.Includes(index) ? StringIndex() : CopyText(process.command_line);
      return to_.processes.Add(process);
    });
  }

  ThreadIndex Copy(ThreadIndex index) {
    return CopyOnce(index, threads_, [&] {
      const Thread& thread = from_.threads[index];
      const bool is_known = thread.name == from_.processes[thread.process].name ||
                            IsEngineThreadName(from_.strings[thread.name]);
      return to_.threads.Add({thread.tid, Copy(thread.process),
                              CopyName("thread", thread.name, is_known), thread.lifetime});
    });
  }

  HeapIndex Copy(HeapIndex index) {
    return CopyOnce(index, heaps_, [&] {
      Heap heap = from_.heap.heaps[index];
      heap.process = Copy(heap.process);
      heap.name = CopyName("heap", heap.name, IsEngineHeapName(from_.strings[heap.name]));
      return to_.heap.heaps.Intern(heap);
    });
  }

  SiteIndex Copy(SiteIndex index, bool is_outside) {
    const AllocationSite& site = from_.heap.sites[index];
    return to_.heap.sites.Intern({Copy(site.heap), Copy(site.thread), Copy(site.stack), site.count,
                                  site.is_outside || is_outside,
                                  selection_.IsCarvedUp(site) ? Copy(site.pool_of) : HeapIndex()});
  }

  ModuleIndex Copy(ModuleIndex index) {
    return CopyOnce(index, modules_, [&] {
      Module module = from_.modules[index];
      module.path = CopyText(module.path, &Scrubber::FileName);
      module.debug_file = CopyText(module.debug_file, &Scrubber::FileName);
      module.debug_id = CopyText(module.debug_id);
      module.build_id = CopyText(module.build_id);
      const ModuleIndex copy = to_.modules.Intern(module);
      const ModuleSymbols symbols = from_.symbols.of_module.GetOrDefault(index);
      to_.symbols.of_module.GrowTo(copy) = {symbols.detail,
                                            scrubber_ ? StringIndex() : CopyText(symbols.source)};
      return copy;
    });
  }

  JitFunctionIndex Copy(JitFunctionIndex index) {
    const auto copy_texts = [&](JitFunction function) {
      // A regular expression is named by its text.
      function.name = CopyName("regexp", function.name, function.kind != CodeKind::kRegExp);
      function.url = CopyText(function.url, &Scrubber::Location);
      return function;
    };
    const JitFunctionIndex copy = to_.jit_functions.Intern(copy_texts(from_.jit_functions[index]));
    if (const auto original = from_.symbols.originals.find(index);
        original != from_.symbols.originals.end()) {
      to_.symbols.originals[copy] = copy_texts(original->second);
    }
    return copy;
  }

  FrameIndex Copy(FrameIndex index) {
    return CopyOnce(index, frames_, [&] {
      Frame frame = from_.frames[index];
      if (frame.type() == Frame::Type::kNative) {
        frame = Frame::Native(Copy(frame.module()), frame.position(), frame.is_return_address());
      } else if (frame.type() == Frame::Type::kJit) {
        frame = Frame::Jit(Copy(frame.jit_function()), frame.tier(), frame.jit_line(),
                           frame.jit_column());
      }
      const FrameIndex copy = to_.frames.Intern(frame);
      const PlaceIndex place = Copy(from_.symbols.of_frame.GetOrDefault(index));
      if (place.valid()) to_.symbols.of_frame.GrowTo(copy) = place;
      if (const auto line = from_.symbols.original_lines.find(index);
          line != from_.symbols.original_lines.end())
        to_.symbols.original_lines[copy] = line->second;
      return copy;
    });
  }

  PlaceIndex Copy(PlaceIndex innermost) {
    const PlaceTable& places = from_.symbols.places;
    return MapChain(
        innermost, places_, [&](PlaceIndex index) { return places[index].inlined_at; },
        [&](PlaceIndex index, PlaceIndex inlined_at) {
          const SourcePlace& place = places[index];
          return to_.symbols.places.Intern(
              {CopyText(place.function), CopyText(place.file, &Scrubber::Location), place.line,
               inlined_at, place.start, CopyText(place.definition, &Scrubber::Location),
               place.is_folded});
        });
  }

  StackIndex Copy(StackIndex stack) {
    return MapChain(
        stack, stacks_, [&](StackIndex node) { return from_.stacks.parent(node); },
        [&](StackIndex node, StackIndex parent) {
          return to_.stacks.Extend(parent, Copy(from_.stacks.last(node)));
        });
  }

  StringIndex CopyText(StringIndex index,
                       std::string (Scrubber::*scrub)(std::string_view) = &Scrubber::Text) {
    const std::string_view text = from_.strings[index];
    return scrubber_ ? to_.strings.Intern((*scrubber_.*scrub)(text)) : to_.strings.Intern(text);
  }

  template <typename IndexType, typename Make>
  static IndexType CopyOnce(IndexType index, Table<IndexType, IndexType>& copies,
                            const Make& make) {
    if (!index.valid() || copies.GetOrDefault(index).valid()) return copies.GetOrDefault(index);
    const IndexType copy = make();
    return copies.GrowTo(index) = copy;
  }

  const Trace& from_;
  const Selection& selection_;
  const ExtractOptions& options_;
  std::optional<Scrubber> scrubber_;
  Trace& to_;
  Table<ProcessIndex, ProcessIndex> processes_;
  Table<ThreadIndex, ThreadIndex> threads_;
  Table<HeapIndex, HeapIndex> heaps_;
  Table<ModuleIndex, ModuleIndex> modules_;
  Table<FrameIndex, FrameIndex> frames_;
  Table<PlaceIndex, PlaceIndex> places_;
  Table<StackIndex, StackIndex> stacks_;
};

}  // namespace

Trace Extract(const Trace& trace, const Selection& selection, const ExtractOptions& options,
              std::vector<std::string>& notes) {
  Trace part;
  Extractor(trace, selection, options, part).Run(notes);
  return part;
}

void CopyEvents(const Trace& from, Trace& to) {
  Extractor(from, Selection(from, {}), {}, to).CopyRows();
}

}  // namespace tracelode
