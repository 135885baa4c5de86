#include "formats/etl/container/buffer_decoder.h"

#include <algorithm>

#include "base/containers/search.h"
#include "formats/etl/importers/clr_importer.h"
#include "formats/etl/importers/desktop_importer.h"
#include "formats/etl/importers/jit_importer.h"
#include "trace/model/stack_depth.h"

namespace tracelode::etl {
namespace {

// An event has a kernel and a user part.
constexpr size_t kDeepestPart = kDeepestStack / 2 - 1;

std::optional<Topic> KernelTopic(KernelEvent event) {
  switch (event) {
    case KernelEvent::kProcessStart:
    case KernelEvent::kProcessEnd:
    case KernelEvent::kProcessPresentAtStart:
    case KernelEvent::kProcessPresentAtEnd:
      return Topic::kProcess;
    case KernelEvent::kThreadStart:
    case KernelEvent::kThreadEnd:
    case KernelEvent::kThreadPresentAtStart:
    case KernelEvent::kThreadPresentAtEnd:
    case KernelEvent::kThreadName:
      return Topic::kThread;
    case KernelEvent::kImageLoadInProcessGroup:
    case KernelEvent::kImageLoad:
    case KernelEvent::kImageUnload:
    case KernelEvent::kImagePresentAtStart:
    case KernelEvent::kImagePresentAtEnd:
      return Topic::kImage;
    case KernelEvent::kViewMap:
    case KernelEvent::kViewUnmap:
    case KernelEvent::kViewPresentAtStart:
    case KernelEvent::kViewPresentAtEnd:
      return Topic::kMappedView;
    case KernelEvent::kProcessCounters:
    case KernelEvent::kProcessCountersAtEnd:
      return Topic::kProcessSizes;
    case KernelEvent::kFileName:
    case KernelEvent::kFileNameMade:
    case KernelEvent::kFileNameDeleted:
    case KernelEvent::kFileNameAtEnd:
      return Topic::kFileName;
    case KernelEvent::kMark:
      return Topic::kDesktop;
    case KernelEvent::kMachine:
      return Topic::kMachine;
    case KernelEvent::kSampleIntervalChanged:
    case KernelEvent::kSamplingOn:
    case KernelEvent::kSamplingOff:
      return Topic::kSampleInterval;
    default:
      return std::nullopt;
  }
}

std::optional<Topic> ProviderTopic(const Record& record) {
  if (record.provider == kImageIdentityProvider &&
      (record.opcode == kImageIdOpcode || record.opcode == kPdbIdOpcode)) {
    return Topic::kImageIdentity;
  }
  if (record.provider == kSystemPathsProvider && record.opcode == kVolumeMappingOpcode) {
    return Topic::kVolume;
  }
  if (record.source != RecordSource::kProvider) return std::nullopt;
  if (record.provider == kKernelMemoryProvider && record.id == kWorkingSetsId)
    return Topic::kProcessSizes;
  if (record.opcode == kReportedCounterOpcode && record.provider == kTracelodeProvider)
    return Topic::kReportedCounter;
  if (IsClrGcEvent(record)) return Topic::kClrGc;
  if (IsDesktopEvent(record)) return Topic::kDesktop;
  // First, because V8 gives its code events a TraceLogging schema too.
  if (const std::optional<Topic> topic = JitTopic(record)) return topic;
  if (!ParseExtendedItems(record).schema.empty()) return Topic::kMarker;
  return std::nullopt;
}

}  // namespace

DecodedBuffer BufferDecoder::Decode(const BufferJob& job) {
  job_ = job;
  position_ = {.buffer = job.number};
  events_.clear();
  ticks_without_stack_.clear();
  parts_.clear();
  key_uses_.clear();
  key_definitions_.clear();
  kept_.clear();
  compact_switches_.clear();
  stacks_.clear();
  edited_stacks_.clear();

  const EtlFile& file = files_[job.file];
  FileTally& tally = tallies_[job.file];
  const UnpackedBuffer buffer = unpacker_.Unpack(*file.source, file.header, job.extent);
  RecordWalker walker = buffer.Walk();
  TimeNs first_time = kAfterTrace;
  while (const Record* record = walker.Next()) {
    census_.Count(*record);
    ++position_.record;
    if (!DecodeRecord(*record)) ++tally.malformed_records;
    if (position_.record == 1) first_time = position_.time;
    tally.last_time = std::max(tally.last_time, position_.time);
  }
  InternStacks();
  SortBy(events_, &CpuEvent::SortKey);

  const BufferHeader& header = job.extent.header;
  const bool marks_loss =
      job.extent.state != BufferState::kBadHeader &&
      (header.Has(BufferHeader::kEventsLost) || header.Has(BufferHeader::kBufferLost));
  ++tally.buffers;
  tally.records += position_.record;
  tally.cut_buffers += job.extent.state == BufferState::kCut ? 1 : 0;
  tally.damaged_buffers += buffer.is_damaged || walker.found_damage() ? 1 : 0;
  tally.buffers_marking_loss += marks_loss ? 1 : 0;
  return {job.file,
          header.cpu,
          job.number,
          !compact_switches_.empty(),
          first_time,
          event_storage_.Copy(events_),
          storage_.parts.Copy(parts_),
          storage_.key_uses.Copy(key_uses_),
          storage_.key_definitions.Copy(key_definitions_),
          storage_.kept.Copy(kept_),
          event_storage_.LatestBlock()};
}

bool BufferDecoder::DecodeRecord(const Record& record) {
  if (!record.ticks) return true;
  const std::optional<TimeNs> time = files_[job_.file].clock.ToTime(*record.ticks);
  if (!time) return false;
  position_.time = *time;

  if (record.source == RecordSource::kKernel) return DecodeKernelRecord(record);
  if (IsReportedHeapEvent(record)) return DecodeReportedHeapEvent(record);
  if (record.provider == kClrProvider) {
    if (record.id == kClrStackId) return DecodeClrStack(record);
    ticks_without_stack_.erase(record.tid);
  }
  if (AddOperation(record)) return true;
  if (const std::optional<Topic> topic = ProviderTopic(record)) Keep(record, *topic);
  return true;
}

bool BufferDecoder::DecodeKernelRecord(const Record& record) {
  switch (record.kernel_event) {
    case KernelEvent::kSample:
      return DecodeSample(record);
    case KernelEvent::kContextSwitch:
      return DecodeContextSwitch(record);
    case KernelEvent::kCompactSwitches:
      return DecodeCompactSwitches(record);
    case KernelEvent::kReadyThread:
      return DecodeReadyThread(record);
    case KernelEvent::kHeapAllocate:
    case KernelEvent::kHeapReallocate:
    case KernelEvent::kHeapDestroy:
    case KernelEvent::kHeapFree:
      return DecodeHeapEvent(record);
    case KernelEvent::kVirtualAllocate:
    case KernelEvent::kVirtualFree:
    case KernelEvent::kVirtualReset:
    case KernelEvent::kVirtualPresentAtStart:
    case KernelEvent::kVirtualPresentAtEnd:
      return DecodeVmEvent(record);
    case KernelEvent::kStack:
      return DecodeStack(record);
    case KernelEvent::kKernelStackKey:
    case KernelEvent::kUserStackKey:
      return DecodeKeyUse(record);
    case KernelEvent::kStackKeyDeleted:
    case KernelEvent::kStackKeyRundown:
      return DecodeKeyDefinition(record);
    default:
      if (AddOperation(record)) return true;
      if (const std::optional<Topic> topic = KernelTopic(record.kernel_event)) Keep(record, *topic);
      return true;
  }
}

bool BufferDecoder::DecodeSample(const Record& record) {
  const std::optional<SamplePayload> sample = ParseSample(record);
  if (!sample) return false;
  AddEvent(CpuEvent::Kind::kSample, sample->address, sample->tid).in_interrupt =
      sample->in_interrupt;
  ++tallies_[job_.file].samples;
  tallies_[job_.file].has_32_bit_kernel |= record.pointer_size == 4;
  return true;
}

bool BufferDecoder::DecodeContextSwitch(const Record& record) {
  const std::optional<ContextSwitchPayload> payload = ParseContextSwitch(record);
  if (!payload) return false;
  CpuEvent& event = AddEvent(CpuEvent::Kind::kSwitch, payload->old_tid, payload->new_tid);
  event.old_state = payload->old_state;
  event.wait_reason = payload->wait_reason;
  tallies_[job_.file].has_32_bit_kernel |= record.pointer_size == 4;
  return true;
}

bool BufferDecoder::DecodeCompactSwitches(const Record& record) {
  const EtlFile& file = files_[job_.file];
  const size_t earlier = compact_switches_.size();
  const bool is_whole =
      ParseCompactSwitches(record.payload, file.header.os_build, compact_switches_);
  for (const CompactSwitch& packet : std::span(compact_switches_).subspan(earlier)) {
    const std::optional<TimeNs> time = file.clock.ToTime(packet.ticks);
    if (!time) return false;
    CpuEvent& event = AddEvent(CpuEvent::Kind::kCompactSwitch, packet.old_tid, kNoId);
    event.time = *time;
    event.old_state = packet.old_state;
    event.wait_reason = packet.wait_reason;
  }
  return is_whole;
}

bool BufferDecoder::DecodeReadyThread(const Record& record) {
  const std::optional<ReadyThreadPayload> ready = ParseReadyThread(record);
  if (!ready) return false;
  CpuEvent& event = AddEvent(CpuEvent::Kind::kReady, ready->tid, record.tid);
  event.pid = record.pid;
  event.in_interrupt = ready->from_interrupt;
  return true;
}

bool BufferDecoder::DecodeHeapEvent(const Record& record) {
  const std::optional<HeapPayload> payload = ParseHeapEvent(record);
  if (!payload || record.tid == kNoId) return false;
  // An allocation that failed, or a free of null.
  if (payload->address == 0 && !record.Is(KernelEvent::kHeapDestroy) &&
      (payload->old_address == 0 || record.Is(KernelEvent::kHeapReallocate))) {
    return true;
  }
  const HeapPayload* kept = storage_.heap_payloads.Copy({&*payload, 1}).data();
  AddEvent(CpuEvent::Kind::kHeap, reinterpret_cast<uint64_t>(kept), record.tid).pid = record.pid;
  return true;
}

bool BufferDecoder::DecodeVmEvent(const Record& record) {
  const std::optional<VmPayload> payload = ParseVmEvent(record);
  if (!payload) return false;
  const VmPayload* kept = storage_.vm_payloads.Copy({&*payload, 1}).data();
  AddEvent(CpuEvent::Kind::kVm, reinterpret_cast<uint64_t>(kept), record.tid).pid = record.pid;
  return true;
}

bool BufferDecoder::DecodeReportedHeapEvent(const Record& record) {
  std::optional<ReportedHeapPayload> payload = ParseReportedHeapEvent(record);
  if (!payload || record.tid == kNoId) return false;
  const RecordedStack logged = ParseExtendedItems(record).stack;
  std::vector<uint64_t>& stack = edited_stacks_.emplace_back();
  for (ByteReader reader(logged.addresses); reader.remaining() >= logged.pointer_size;) {
    stack.push_back(reader.Pointer(logged.pointer_size));
  }
  // The frames of the library and of ETW would hide its caller.
  const auto caller = std::find(stack.begin(), stack.end(), payload->caller);
  payload->has_stack = caller != stack.end();
  payload->walked_frames = stack.size();
  stack.erase(stack.begin(), caller);
  stack.resize(std::max<size_t>(stack.size(), 1));
  // An innermost address is looked up as it is, so it must be inside the call.
  stack.front() = payload->caller - 1;

  payload->name = storage_.bytes.Copy(payload->name);
  payload->parent_name = storage_.bytes.Copy(payload->parent_name);
  const ReportedHeapPayload* kept = storage_.reported_payloads.Copy({&*payload, 1}).data();
  CpuEvent& event =
      AddEvent(CpuEvent::Kind::kReportedHeap, reinterpret_cast<uint64_t>(kept), record.tid);
  event.pid = record.pid;
  event.lost_user_stack = !payload->has_stack;
  event.user_stack =
      Enqueue({{reinterpret_cast<const uint8_t*>(stack.data()), stack.size() * sizeof(uint64_t)}});
  return true;
}

bool BufferDecoder::DecodeStack(const Record& record) {
  StackPart part;
  ByteReader payload(record.payload);
  if (!ReadOwner(payload, part) || payload.remaining() > kDeepestPart * record.pointer_size)
    return false;
  part.stack = Enqueue({payload.rest(), record.pointer_size});
  if (!part.stack.valid()) return true;
  // The innermost address decides. A user part can hold kernel frames further out, from callbacks.
  part.is_kernel = payload.Pointer(record.pointer_size) >= KernelStart(record.pointer_size);
  // Events on other CPUs may lie between a late user part and its owner, and the joiner gives it
  // to those too.
  constexpr TimeNs kShortestMigration = 20'000;
  const bool is_late = !part.is_kernel && part.logged_time - part.owner_time > kShortestMigration;
  if (is_late || !AttachToLastEvent(part)) parts_.push_back(part);
  return true;
}

// The CLR walks a stack itself, and logs it as its thread's next event.
bool BufferDecoder::DecodeClrStack(const Record& record) {
  constexpr size_t kHeaderSize = 8;
  const Bytes frames = SliceOf(record.payload, kHeaderSize);
  if (frames.size() > kDeepestPart * record.pointer_size) return false;
  const auto tick = ticks_without_stack_.find(record.tid);
  if (tick == ticks_without_stack_.end()) return true;
  RawStackIndex& stack = events_[tick->second].user_stack;
  if (!stack.valid()) stack = Enqueue({frames, record.pointer_size});
  ticks_without_stack_.erase(tick);
  return true;
}

bool BufferDecoder::DecodeKeyUse(const Record& record) {
  StackPart part = {.is_kernel = record.Is(KernelEvent::kKernelStackKey), .is_keyed = true};
  ByteReader payload(record.payload);
  if (!ReadOwner(payload, part) || payload.remaining() < record.pointer_size) return false;
  key_uses_.push_back(
      {payload.Pointer(record.pointer_size), position_, static_cast<uint32_t>(parts_.size())});
  parts_.push_back(part);
  return true;
}

bool BufferDecoder::DecodeKeyDefinition(const Record& record) {
  ByteReader reader(record.payload);
  const uint64_t key = reader.Pointer(record.pointer_size);
  if (!reader.ok() || reader.remaining() / record.pointer_size > kDeepestPart) return false;
  key_definitions_.push_back({key, position_, Enqueue({reader.rest(), record.pointer_size})});
  return true;
}

CpuEvent& BufferDecoder::AddEvent(CpuEvent::Kind kind, uint64_t subject, uint32_t tid) {
  // In place: to copy a struct whose small fields were just written stalls the CPU.
  CpuEvent& event = events_.emplace_back();
  event.time = position_.time;
  event.subject = subject;
  event.tid = tid;
  event.cpu = job_.extent.header.cpu;
  event.file = job_.file;
  event.kind = kind;
  return event;
}

bool BufferDecoder::AddOperation(const Record& record) {
  std::optional<Operation> operation = AsOperation(record);
  if (!operation) return false;
  operation->bytes = storage_.bytes.Copy(record.bytes);
  const Operation* kept = storage_.operations.Copy({&*operation, 1}).data();
  if (kept->family == Operation::Family::kAllocationTick)
    ticks_without_stack_[record.tid] = events_.size();
  CpuEvent& event =
      AddEvent(CpuEvent::Kind::kOperation, reinterpret_cast<uint64_t>(kept), kept->tid);
  event.pid = kept->pid;
  if (!record.items.empty()) event.user_stack = Enqueue(ParseExtendedItems(record).stack);
  return true;
}

bool BufferDecoder::AttachToLastEvent(const StackPart& part) {
  if (events_.empty()) return false;
  CpuEvent& event = events_.back();
  // An event under a perfinfo header does not say who logged it. Its stack does.
  const bool adopts_thread =
      event.tid == kNoId &&
      (event.kind == CpuEvent::Kind::kReady || event.kind == CpuEvent::Kind::kVm ||
       (event.kind == CpuEvent::Kind::kOperation && (event.pid == kNoId || event.pid == part.pid)));
  RawStackIndex& slot = part.is_kernel ? event.kernel_stack : event.user_stack;
  if (event.time != part.owner_time || (event.tid != part.tid && !adopts_thread) || slot.valid()) {
    return false;
  }
  event.tid = part.tid;
  event.pid = part.pid;
  slot = part.stack;
  return true;
}

inline bool BufferDecoder::ReadOwner(ByteReader& payload, StackPart& part) const {
  const std::optional<TimeNs> time = files_[job_.file].clock.ToTime(payload.I64());
  part.owner_time = time.value_or(0);
  part.logged_time = position_.time;
  part.pid = payload.U32();
  part.tid = payload.U32();
  part.cpu = job_.extent.header.cpu;
  return time && payload.ok();
}

void BufferDecoder::Keep(const Record& record, Topic topic) {
  const RawStackIndex stack =
      topic == Topic::kMarker ? Enqueue(ParseExtendedItems(record).stack) : RawStackIndex();
  kept_.push_back({position_.time, storage_.bytes.Copy(record.bytes), stack, job_.file, topic});
}

RawStackIndex BufferDecoder::Enqueue(RecordedStack stack) {
  if (stack.addresses.size() < stack.pointer_size) return {};
  stacks_.push_back(stack);
  return RawStackIndex(stacks_.size() - 1);
}

void BufferDecoder::InternStacks() {
  if (stacks_.empty()) return;
  const std::vector<RawStackIndex> interned = raw_stacks_.Intern(stacks_, stack_store_);
  const auto update = [&](RawStackIndex& stack) {
    if (stack.valid()) stack = interned[stack.value()];
  };
  for (CpuEvent& event : events_) {
    update(event.kernel_stack);
    update(event.user_stack);
  }
  for (StackPart& part : parts_) update(part.stack);
  for (KeyDefinition& definition : key_definitions_) update(definition.stack);
  for (KeptRecord& record : kept_) update(record.stack);
}

}  // namespace tracelode::etl
