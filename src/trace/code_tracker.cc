#include "trace/code_tracker.h"

#include <algorithm>
#include <array>

namespace tracelode {
namespace {

// Looks addresses up in one process at one time.
class Locator {
 public:
  static constexpr size_t kMostAtOnce = 96;

  Locator(const CodeIndex& jit, const CodeIndex& modules, const CodeIndex& kernel, TimeNs time)
      : jit_(jit), modules_(modules), kernel_(kernel), time_(time) {}

  void Locate(std::span<const uint64_t> addresses, bool starts_stack,
              std::span<CodeLocation> locations) {
    // A call can be its function's last instruction, and return into the next function.
    std::array<uint64_t, kMostAtOnce> storage;
    const std::span<uint64_t> running = std::span(storage).first(addresses.size());
    for (size_t i = 0; i < addresses.size(); ++i) running[i] = addresses[i] - 1;
    if (starts_stack) running[0] = addresses[0];

    std::array<CodeIndex::Segment, kMostAtOnce> in_jit;
    std::array<CodeIndex::Segment, kMostAtOnce> in_modules;
    jit_.SegmentsOf(running, in_jit);
    modules_.SegmentsOf(running, in_modules);
    for (size_t i = 0; i < addresses.size(); ++i) {
      const uint64_t address = addresses[i];
      const bool is_return_address = running[i] != address;
      locations[i].jit_frame = {};
      locations[i].module = {};
      locations[i].is_return_address = is_return_address;
      if (Find(address, in_jit[i], in_modules[i], locations[i]) || !is_return_address) continue;
      // No code precedes it, so it is no return address but the place of a fault or interrupt.
      locations[i].is_return_address = false;
      Find(address, jit_.SegmentOf(address), modules_.SegmentOf(address), locations[i]);
    }
  }

  TimeRange valid() const { return valid_; }

 private:
  bool Find(uint64_t address, CodeIndex::Segment in_jit, CodeIndex::Segment in_modules,
            CodeLocation& location) {
    const CodeSpan* jit = jit_.Find(in_jit, time_, valid_);
    const CodeSpan* module = modules_.Find(in_modules, time_, valid_);
    // Engines name code inside their own module, and those names win. But a module that arrives
    // later has replaced JIT code whose unload went unreported.
    if (jit != nullptr && (module == nullptr || module->lifetime.begin <= jit->last_seen)) {
      location.jit_frame = FrameIndex(jit->code);
      return true;
    }
    if (module == nullptr) {
      module = kernel_.Find(kernel_.SegmentOf(address - (location.is_return_address ? 1 : 0)),
                            time_, valid_);
    }
    if (module == nullptr) return false;
    location.module = ModuleIndex(module->code);
    location.offset = address - module->addresses.begin;
    return true;
  }

  const CodeIndex& jit_;
  const CodeIndex& modules_;
  const CodeIndex& kernel_;
  TimeNs time_;
  TimeRange valid_;
};

}  // namespace

void CodeTracker::ObserveModule(Sighting sighting, TimeNs time, ProcessIndex process, uint64_t base,
                                const Module& module) {
  CodeTimeline& timeline =
      (module.is_kernel ? kernel_modules_ : spaces_.GrowTo(process).modules).timeline;
  const AddressRange addresses = AddressRange::OfSize(base, module.size);

  // The events about one load differ in how much of the module's identity they carry.
  CodeSpan* live = sighting == Sighting::kStart ? nullptr : timeline.LiveSpanAt(base);
  if (live != nullptr && live->addresses == addresses) {
    if (!trace_.modules[ModuleIndex(live->code)].debug_id.valid() && module.debug_id.valid()) {
      live->code = trace_.modules.Intern(module).value();
    }
    timeline.Observe(sighting, time, addresses, live->code);
  } else {
    timeline.Observe(sighting, time, addresses, trace_.modules.Intern(module).value());
  }
}

bool CodeTracker::ObserveJitCode(Sighting sighting, TimeNs time, ProcessIndex process,
                                 AddressRange addresses, const JitName& name) {
  const JitFunctionIndex function = trace_.jit_functions.Intern(
      {trace_.strings.Intern(name.function), trace_.strings.Intern(name.url), name.line,
       name.column, name.kind});
  const FrameIndex frame = trace_.frames.Intern(Frame::Jit(function, name.tier));
  return spaces_.GrowTo(process).jit.timeline.Observe(sighting, time, addresses, frame.value());
}

void CodeTracker::Seal() {
  SealModules(kernel_modules_, ProcessIndex());
  for (const ProcessIndex process : spaces_.indexes()) {
    AddressSpace& space = spaces_[process];
    SealModules(space.modules, process);
    space.jit.index = CodeIndex(space.jit.timeline.spans());
  }
}

TimeRange CodeTracker::Locate(ProcessIndex process, TimeNs time, std::span<const uint64_t> stack,
                              std::span<CodeLocation> locations) const {
  const AddressSpace& space = process.value() < spaces_.size() ? spaces_[process] : empty_space_;
  Locator locator(space.jit.index, space.modules.index, kernel_modules_.index, time);
  for (size_t first = 0; first < stack.size(); first += Locator::kMostAtOnce) {
    const size_t count = std::min(Locator::kMostAtOnce, stack.size() - first);
    locator.Locate(stack.subspan(first, count), first == 0, locations.subspan(first, count));
  }
  return locator.valid();
}

void CodeTracker::SealModules(CodeMap& modules, ProcessIndex process) {
  modules.index = CodeIndex(modules.timeline.spans());
  for (const CodeSpan& span : modules.timeline.spans()) {
    if (span.lifetime.empty()) continue;
    trace_.module_loads.push_back(
        {ModuleIndex(span.code), process, span.addresses.begin, span.lifetime});
  }
}

}  // namespace tracelode
