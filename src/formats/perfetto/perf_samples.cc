// The messages are those of Perfetto's profile_packet.proto and profile_common.proto.
#include "formats/perfetto/perf_samples.h"

#include <algorithm>

#include "base/text/text.h"
#include "binary/elf_file.h"
#include "formats/perfetto/annotations.h"
#include "formats/perfetto/packet_fields.h"

namespace tracelode::perfetto {
namespace {

constexpr ProblemKind kLostPerfSamples = {
    "lost_events",
    "Samples that the kernel dropped, because the buffer of Perfetto's sampler was full",
    "Sample at a lower rate, or raise ring_buffer_pages."};

constexpr ProblemKind kSkippedStacks = {
    "samples_without_stack", "Samples that Perfetto's sampler did not unwind",
    "They show as [no stack]. The sampler skips processes that it is not allowed to read, and "
    "falls behind at high rates."};

constexpr ProblemKind kFailedUnwinding = {
    "truncated_stacks", "Stacks that Perfetto's sampler could not unwind to their start",
    "They start with [truncated], and are missing from the totals of their outer callers."};

}  // namespace

void PerfSamples::Read(const Message& packet, uint64_t timestamp) {
  enum Field : uint32_t { kSampleDefaults = 12, kTimebase = 1 };
  const uint64_t id = packet.Number(kPacketSequence);
  const Message defaults = packet.Part(kDefaults);
  if (!defaults.Has(kSampleDefaults) && !packet.Has(kPerfSample) && !sequences_.contains(id))
    return;
  if (!import_.is_alone())
    return trace_.problems.Add(kUnreadData, packet.Has(kPerfSample) ? 1 : 0,
                               "stack samples beside a recording");

  Sequence& sequence = sequences_[id];
  if (defaults.Has(kSampleDefaults))
    ReadTimebase(defaults.Part(kSampleDefaults).Part(kTimebase), sequence);
  for (const Message& interned : packet.Parts(kInterned)) Intern(interned, sequence);
  if (packet.Has(kPerfSample)) ReadSample(packet.Part(kPerfSample), timestamp, sequence);
}

void PerfSamples::ReadTimebase(const Message& timebase, Sequence& sequence) {
  enum Field : uint32_t {
    kPeriod = 1,
    kFrequency = 2,
    kTracepoint = 3,
    kCounter = 4,
    kRawEvent = 7,
    kName = 10
  };
  enum Counter : uint64_t { kCpuClock = 1, kPageFault = 2, kTaskClock = 3, kCycles = 10 };
  const uint64_t counter = timebase.Has(kCounter) ? timebase.Number(kCounter) : kCpuClock;
  const bool is_clock = counter == kCpuClock || counter == kTaskClock;
  if (timebase.Has(kTracepoint) || timebase.Has(kRawEvent) || (!is_clock && counter != kCycles)) {
    std::string name(timebase.Has(kName) ? timebase.Text(kName)
                                         : timebase.Part(kTracepoint).Text(1));
    if (name.empty())
      name = counter == kPageFault ? kPageFaults : "event-" + std::to_string(counter);
    sequence.event = trace_.stack_event_types.Intern({trace_.strings.InternNarrow(AsBytes(name))});
  } else if (timebase.Number(kFrequency) != 0) {
    sequence.period_ns = static_cast<TimeNs>(kSecond / timebase.Number(kFrequency));
  } else if (is_clock) {
    sequence.period_ns =
        static_cast<TimeNs>(std::min<uint64_t>(timebase.Number(kPeriod), UINT32_MAX));
  }
}

void PerfSamples::Intern(const Message& interned, Sequence& sequence) {
  enum Table : uint32_t {
    kFunctionNames = 5,
    kFrames = 6,
    kStacks = 7,
    kBuildIds = 16,
    kPaths = 17,
    kMappings = 19
  };
  enum Field : uint32_t { kId = 1, kFrameIds = 2 };
  InternTexts(interned, kBuildIds, sequence.build_ids);
  InternTexts(interned, kPaths, sequence.path_parts);
  InternTexts(interned, kFunctionNames, sequence.function_names);
  for (const Message& mapping : interned.Parts(kMappings))
    sequence.modules[mapping.Number(kId)] = ModuleOf(mapping, sequence);
  for (const Message& frame : interned.Parts(kFrames))
    sequence.frames[frame.Number(kId)] = FrameOf(frame, sequence);
  for (const Message& described : interned.Parts(kStacks)) {
    StackIndex stack;
    for (const uint64_t id : described.Numbers(kFrameIds)) {
      const auto frame = sequence.frames.find(id);
      stack = frame == sequence.frames.end() ? trace_.TruncatedStack()
                                             : frames_.Extend(stack, frame->second);
    }
    sequence.stacks[described.Number(kId)] = stack;
  }
}

ModuleIndex PerfSamples::ModuleOf(const Message& mapping, const Sequence& sequence) {
  enum Field : uint32_t { kBuildId = 2, kPathParts = 7 };
  std::string path;
  for (const uint64_t part : mapping.Numbers(kPathParts))
    path.append("/").append(InternedText(sequence.path_parts, part));
  if (path.size() <= 1) return {};
  const std::string build_id =
      HexOf(AsBytes(InternedText(sequence.build_ids, mapping.Number(kBuildId))));
  if (build_id.empty()) return frames_.ModuleNamed(path);
  return trace_.modules.Intern({.path = trace_.strings.InternNarrow(AsBytes(path)),
                                .debug_id = trace_.strings.Intern(DebugIdOfBuildId(build_id)),
                                .is_kernel = IsKernelPath(path),
                                .build_id = trace_.strings.Intern(build_id)});
}

FrameIndex PerfSamples::FrameOf(const Message& frame, const Sequence& sequence) {
  enum Field : uint32_t { kFunction = 2, kMapping = 3, kOffset = 4 };
  const std::string_view name = InternedText(sequence.function_names, frame.Number(kFunction));
  const uint64_t offset = frame.Number(kOffset);
  // The unwinder says with such a frame why it stopped.
  if (name.starts_with("ERROR ")) return trace_.frames.Intern(Frame::Truncated());
  const auto module = sequence.modules.find(frame.Number(kMapping));
  if (module == sequence.modules.end() || !module->second.valid())
    return name.empty() ? trace_.frames.Intern(Frame::Address(offset)) : frames_.OfLabel(name);
  // The kernel's frames have names and no offsets.
  return frames_.Native(module->second, offset == 0 ? std::nullopt : std::optional(offset),
                        name.empty() ? PlaceIndex() : frames_.Place(name));
}

void PerfSamples::ReadSample(const Message& sample, uint64_t timestamp, Sequence& sequence) {
  enum Field : uint32_t {
    kCpu = 1,
    kPid = 2,
    kTid = 3,
    kStack = 4,
    kCount = 6,
    kUnwindError = 16,
    kLost = 17
  };
  trace_.problems.Add(kLostPerfSamples, sample.Number(kLost));
  if (!sample.Has(kPid)) return;
  has_samples_ = true;
  const TimeNs time = import_.TimeOf(timestamp);
  const ThreadIndex thread =
      import_.ThreadOf(import_.ProcessAt(time, static_cast<int32_t>(sample.Number(kPid))),
                       static_cast<int32_t>(sample.Number(kTid)));
  const auto known = sequence.stacks.find(sample.Number(kStack));
  const StackIndex stack = known == sequence.stacks.end() ? StackIndex() : known->second;
  trace_.problems.Add(kSkippedStacks, stack.valid() ? 0 : 1);
  trace_.problems.Add(kFailedUnwinding, sample.Has(kUnwindError) ? 1 : 0);
  if (!sequence.event.valid()) {
    return trace_.samples.Add(
        {.time = time,
         .thread = thread,
         .stack = stack,
         .period_ns = sequence.period_ns,
         .cpu = static_cast<uint16_t>(sample.Number(kCpu)),
         .flags = {.is_idle = sample.Number(kPid) == 0, .has_stack = stack.valid()}});
  }
  const uint64_t count = sample.Number(kCount);
  const uint64_t before = std::exchange(sequence.counts[sample.Number(kCpu)], count);
  trace_.stack_events.push_back({.time = time,
                                 .type = sequence.event,
                                 .thread = thread,
                                 .stack = stack,
                                 .value = std::max<int64_t>(TimeSince(before, count), 1)});
}

}  // namespace tracelode::perfetto
