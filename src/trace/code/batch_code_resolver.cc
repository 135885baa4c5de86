#include "trace/code/batch_code_resolver.h"

#include <algorithm>
#include <array>

#include "base/os/parallel.h"
#include "trace/code/jit_frames.h"

namespace tracelode {
namespace {

// JIT code cannot have outlived the load or unload of a module at its address, nor predated one.
// Unreported unloads and backdated rundowns would let it.
std::vector<CodeSpan> LimitByModules(std::vector<CodeSpan> spans, const CodeIndex& modules) {
  for (CodeSpan& span : spans) {
    std::array<CodeIndex::Query, 2> ends = {
        {{span.addresses.begin, span.last_seen}, {span.addresses.end - 1, span.last_seen}}};
    std::array<const CodeIndex::Entry*, 2> found{};
    modules.Find(ends, found);
    span.lifetime = span.lifetime.Intersect(ends[0].valid).Intersect(ends[1].valid);
  }
  return spans;
}

}  // namespace

void BatchCodeResolver::ObserveModule(Observation observation, TimeNs time, ProcessIndex process,
                                      uint64_t base, const Module& module) {
  CodeTimeline& timeline =
      (module.is_kernel ? kernel_modules_ : spaces_.GrowTo(process).modules).timeline;
  const AddressRange addresses = AddressRange::OfSize(base, module.size);

  // The events about one load differ in how much of the module's identity they carry.
  CodeSpan* live = observation == Observation::kStart ? nullptr : timeline.LiveSpanAt(base);
  if (live != nullptr && live->addresses == addresses) {
    if (!trace_.modules[ModuleIndex(live->code)].debug_id.valid() && module.debug_id.valid()) {
      live->code = trace_.modules.Intern(module).value();
    }
    timeline.Observe(observation, time, addresses, live->code);
  } else {
    timeline.Observe(observation, time, addresses, trace_.modules.Intern(module).value());
  }
}

bool BatchCodeResolver::ObserveJitCode(Observation observation, TimeNs time, ProcessIndex process,
                                       AddressRange addresses, const JitName& name) {
  CodeTimeline& timeline = spaces_.GrowTo(process).jit.timeline;
  // A rundown has poorer names than a load for an engine's own code, such as "Regular expression
  // code" for a pattern. For a script's function, another name means that code has moved.
  const bool keeps_name =
      observation == Observation::kPresent && name.kind != CodeKind::kJavaScript;
  const CodeSpan* live = keeps_name ? timeline.LiveSpanAt(addresses.begin) : nullptr;
  const uint32_t frame = live != nullptr && live->addresses == addresses
                             ? live->code
                             : InternJitFrame(name, trace_).value();
  return timeline.Observe(observation, time, addresses, frame);
}

void BatchCodeResolver::Seal() {
  SealModules(kernel_modules_, ProcessIndex());
  for (const ProcessIndex process : spaces_.indexes())
    SealModules(spaces_[process].modules, process);
  ParallelFor(spaces_.size(), [&](size_t process) {
    AddressSpace& space = spaces_[ProcessIndex(process)];
    space.jit.index = CodeIndex(LimitByModules(space.jit.timeline.spans(), space.modules.index));
  });
}

void BatchCodeResolver::Locate(ProcessIndex process, std::span<CodeLocation> locations) const {
  const AddressSpace& space = process.value() < spaces_.size() ? spaces_[process] : empty_space_;
  if (Search(space, locations)) return;

  // Where no code precedes an address, it is no return address but the place of a fault.
  for (CodeLocation& location : locations) {
    if (location.jit_frame.valid() || location.module.valid() || !location.is_return_address)
      continue;
    const TimeRange unpreceded = location.valid;
    location.is_return_address = false;
    Search(space, {&location, 1});
    location.valid = location.valid.Intersect(unpreceded);
  }
}

bool BatchCodeResolver::Search(const AddressSpace& space, std::span<CodeLocation> locations) const {
  // Kept between calls: initialising it would cost more than a search for a few addresses.
  thread_local std::array<CodeIndex::Query, CodeIndex::kMostAtOnce> storage;
  const std::span<CodeIndex::Query> queries = std::span(storage).first(locations.size());
  for (size_t i = 0; i < queries.size(); ++i) {
    // A call can be its function's last instruction, and return into the next function.
    queries[i] = {locations[i].address - (locations[i].is_return_address ? 1 : 0),
                  locations[i].time};
  }
  std::array<const CodeIndex::Entry*, CodeIndex::kMostAtOnce> in_jit;
  std::array<const CodeIndex::Entry*, CodeIndex::kMostAtOnce> in_modules;
  space.jit.index.Find(queries, in_jit);
  space.modules.index.Find(queries, in_modules);

  bool found_all = true;
  for (size_t i = 0; i < queries.size(); ++i) {
    const CodeIndex::Entry* jit = in_jit[i];
    const CodeIndex::Entry* module = in_modules[i];
    // Engines name code inside their own module, and those names win.
    const bool is_jit = jit != nullptr;
    if (!is_jit && module == nullptr)
      kernel_modules_.index.Find(queries.subspan(i, 1), {&module, 1});

    CodeLocation& location = locations[i];
    location.valid = queries[i].valid;
    location.jit_frame = is_jit ? FrameIndex(jit->code) : FrameIndex();
    location.module = {};
    if (is_jit) continue;
    if (module == nullptr) {
      found_all = false;
    } else {
      location.module = ModuleIndex(module->code);
      location.offset = location.address - module->base;
    }
  }
  return found_all;
}

void BatchCodeResolver::SealModules(CodeMap& modules, ProcessIndex process) {
  modules.index = CodeIndex(modules.timeline.spans());
  for (const CodeSpan& span : modules.timeline.spans()) {
    if (span.lifetime.empty()) continue;
    trace_.module_loads.push_back(
        {ModuleIndex(span.code), process, span.addresses.begin, span.lifetime});
  }
}

}  // namespace tracelode
