#include "analysis/transform/extract.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "analysis/memory/counter_curves.h"
#include "analysis/select/selected_rows.h"
#include "analysis/transform/row_copier.h"

namespace tracelode {
namespace {

// Chooses the rows of a selection, and cuts those that reach out of it.
class Extractor {
 public:
  Extractor(const Trace& trace, const Selection& selection, const ExtractOptions& options,
            Trace& to)
      : from_(trace),
        selection_(selection),
        options_(options),
        scrubber_(options.scrub ? std::make_unique<Scrubber>(trace) : nullptr),
        to_(to),
        copier_(trace, selection, scrubber_.get(), options.kept_markers, to) {}

  void Run(std::vector<std::string>& notes) {
    CopyOverview();
    CopyRows();
    if (scrubber_) AddScrubbingNotes(notes);
  }

  void CopyRows() {
    for (const ProcessIndex process : from_.processes.indexes()) {
      if (selection_.Includes(process) && selection_.request().threads.empty())
        copier_.Copy(process);
    }
    for (const ThreadIndex thread : from_.threads.indexes()) {
      if (selection_.Includes(thread)) copier_.Copy(thread);
    }
    // A metric stays even if the selection has none of its events.
    for (const StackEventTypeIndex type : from_.stack_event_types.indexes()) copier_.Copy(type);
    schema::ForEachTable([&]<typename Description>(Description table) {
      if constexpr (Description::kInfo.holds_events()) {
        if (options_.has_memory || Description::kInfo.rows != schema::Rows::kMemoryEvents)
          CopyEvents(table);
      }
    });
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

  template <typename Description>
  void CopyEvents(Description /*table*/) {
    schema::ForEachRow<Description>(from_, [&](const auto& row) {
      if (IsSelected<Description>(from_, selection_, row)) copier_.Add<Description>(row);
    });
  }

  void CopyEvents(schema::Waits /*table*/) {
    schema::ForEachRow<schema::Waits>(from_, [&](Wait wait) {
      // An interrupt's stack is that of whatever happened to be running.
      const bool is_foreign =
          !wait.waker.valid() || !selection_.Includes(from_.threads[wait.waker].process);
      const bool hides_waker =
          scrubber_ && (is_foreign || !copier_.HasCopied(from_.threads[wait.waker].process));
      if (hides_waker) wait.waker = {};
      if (hides_waker || (is_foreign && !options_.has_foreign_stacks)) wait.waker_stack = {};
      const TimeNs ready = wait.ready;
      for (const TimeRange& part : selection_.PartsOf(wait.thread, {wait.begin, wait.end})) {
        wait.begin = part.begin;
        wait.ready = std::clamp(ready, part.begin, part.end);
        wait.end = part.end;
        copier_.Add<schema::Waits>(wait);
      }
    });
  }

  void CopyEvents(schema::HeapBlocks /*table*/) {
    const HeapTables& tables = from_.heap;
    for (size_t row = 0; row < tables.blocks.size(); ++row) {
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
      block.site = is_outside ? copier_.CopyAsOutside(block.site) : copier_.Copy(block.site);
      to_.heap.blocks.Add(block);
    }
  }

  // An address space needs all calls up to the end, of all its threads.
  void CopyEvents(schema::VmEvents /*table*/) {
    for (const VmSpace& space : from_.vm.spaces) {
      if (selection_.Meets(space.process)) copier_.Add<schema::VmSpaces>(space);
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
      copier_.Add<schema::VmEvents>(event);
    }
  }

  // A curve begins with the value that its counter had at the selection's start.
  void CopyEvents(schema::CounterPoints /*table*/) {
    for (const CounterCurve& curve : SelectedCurves(from_, selection_)) {
      copier_.Copy(curve.counter);
      for (const CounterPoint& point : curve.points)
        copier_.Add<schema::CounterPoints>({point.time, point.value, curve.counter});
    }
  }

  void CopyLoads() {
    for (const ModuleLoad& load : from_.module_loads) {
      if (load.process.valid() && !copier_.HasCopied(load.process)) continue;
      const bool is_foreign = load.process.valid() && !selection_.Includes(load.process);
      if ((scrubber_ || is_foreign) && !copier_.HasCopied(load.module)) continue;
      copier_.Add<schema::ModuleLoads>(load);
    }
  }

  const Trace& from_;
  const Selection& selection_;
  const ExtractOptions& options_;
  std::unique_ptr<Scrubber> scrubber_;
  Trace& to_;
  RowCopier copier_;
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
