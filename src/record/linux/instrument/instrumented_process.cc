#include "record/linux/instrument/instrumented_process.h"

#include <bit>

#include "base/containers/search.h"
#include "base/text/utf8.h"
#include "record/linux/instrument/library_problems.h"

namespace tracelode::record {

using probe::MessageType;

InstrumentedProcess::InstrumentedProcess(LibraryContext& context,
                                         std::shared_ptr<perf::ProcessState> process)
    : context_(context),
      process_(std::move(process)),
      stacks_(context.trace, context.session, process_),
      replaced_modules_(process_->replaced_modules),
      marker_{.provider = context.trace.strings.Intern(kReportedProvider)} {
  process_->is_instrumented = true;
}

void InstrumentedProcess::Advance(TimeNs time) {
  if (std::exchange(replaced_modules_, process_->replaced_modules) != process_->replaced_modules) {
    Release(kAfterTrace);
    stacks_.LookUpAgain();
  }
  const size_t earlier = held_.size();
  for (Source& source : sources_) TakeSlots(source, time);
  if (sources_.size() > 1) {
    std::stable_sort(held_.begin() + static_cast<ptrdiff_t>(earlier), held_.end(),
                     [](const HeldEvent& a, const HeldEvent& b) { return a.time < b.time; });
  }
}

void InstrumentedProcess::Release(TimeNs time) {
  for (; !held_.empty() && held_.front().time < time; held_.pop_front()) {
    const HeldEvent& held = held_.front();
    context_.release_probe(process_->index, held.time + 1);
    context_.heaps.Apply(held.time, process_->index, held.event, [&](HeapIndex heap) {
      // The stack of a free is not worth a walk.
      if (held.event.action != ReportedHeapEvent::Action::kAllocate)
        return context_.trace.heap.sites.Intern({heap, held.thread});
      return stacks_.SiteOf(held.time, held.stack_key, heap, held.thread);
    });
  }
}

void InstrumentedProcess::Finish(TimeNs time, ProblemList& problems) {
  Advance(time);
  for (Source& source : sources_) {
    ProbeRing& ring = source.channel.ring();
    const uint64_t end = ring.position() + ring.Backlog();
    while (TakeSlots(source, time) && ring.position() < end) ring.Skip(1);
    if (!source.channel.is_answered()) {
      problems.Add(kLibraryUnreached, 1, context_.trace.ProcessLabel(process_->index));
    }
  }
  Release(kAfterTrace);
  ReportProblems(problems);
  context_.heaps.Forget(process_->index);
}

void InstrumentedProcess::ReportProblems(ProblemList& problems) {
  stacks_.ReportProblems(problems);
  uint64_t lost = std::exchange(invalid_messages_, 0);
  uint64_t children = 0;
  for (Source& source : sources_) {
    lost += source.channel.TakeLossCount();
    children += source.channel.ring().header().unconnected_children.exchange(0);
  }
  if (lost + children == 0) return;
  const std::string place = context_.trace.ProcessLabel(process_->index);
  problems.Add(kLostReports, lost, place);
  problems.Add(kLibraryUnreached, children, "forks of " + place);
}

// No more than one lap, however fast the process writes.
bool InstrumentedProcess::TakeSlots(Source& source, TimeNs time) {
  using probe::SlotKind;
  stacks_.ForgetLatestThread();
  ProbeRing& ring = source.channel.ring();
  const uint64_t start = ring.position();
  bool is_at_unwritten_slot = true;
  ProbeSlot slot;
  for (; ring.position() < start + ring.slot_count() && ring.Peek(0, slot); ring.Skip(1)) {
    if (slot.kind == SlotKind::kMore) continue;
    const std::optional<TimeNs> own_time =
        TimeOfSlot(slot, context_.origin, {process_->begin, time});
    if (!own_time) {
      is_at_unwritten_slot = false;
      break;
    }
    if (slot.kind == SlotKind::kStack) {
      stacks_.Take(ring, slot);
      continue;
    }
    std::optional<Message> message = ReadMessage(ring, slot, *own_time);
    if (message) Take(*message, source);
    invalid_messages_ += message && message->content.ok() ? 0 : 1;
    ++context_.unsaved_messages;
  }
  ring.GiveBack();
  context_.pace.NoteTaken(ring, start);
  return is_at_unwritten_slot;
}

std::optional<InstrumentedProcess::Message> InstrumentedProcess::ReadMessage(const ProbeRing& ring,
                                                                             const ProbeSlot& head,
                                                                             TimeNs time) {
  if (head.kind != probe::SlotKind::kMessage) return std::nullopt;
  const auto size = static_cast<uint16_t>(head.words[1] >> 16);
  words_.assign(head.words.begin(), head.words.end());
  ProbeSlot slot;
  for (uint64_t ahead = 1; ahead < probe::SlotsOfMessage(size); ++ahead) {
    if (!ring.Peek(ahead, slot) || slot.kind != probe::SlotKind::kMore) return std::nullopt;
    words_.insert(words_.end(), slot.words.begin(), slot.words.end());
  }
  const Bytes bytes(reinterpret_cast<const uint8_t*>(words_.data()),
                    words_.size() * sizeof(uint64_t));
  return Message{std::max<TimeNs>(time, 0), head.tid,
                 static_cast<MessageType>(head.words[1] & 0xFF),
                 ByteReader(SliceOf(bytes, probe::kMessageOffset, size))};
}

void InstrumentedProcess::Take(Message& message, Source& source) {
  switch (message.type) {
    case MessageType::kTurnedOn:
      source.on_since = message.time;
      return;
    case MessageType::kInstant:
    case MessageType::kBegin:
    case MessageType::kEnd:
      return TakeMarker(message);
    case MessageType::kCount:
    case MessageType::kByteCount:
      return TakeCounter(message);
    case MessageType::kCodeLoad:
    case MessageType::kCodeListed:
    case MessageType::kCodeUnload:
      return TakeCode(message, source);
    case MessageType::kAllocate:
    case MessageType::kFree:
    case MessageType::kReset:
    case MessageType::kPool:
      return TakeHeapEvent(message);
  }
  message.content.Fail();
}

void InstrumentedProcess::TakeMarker(Message& message) {
  enum FieldType : uint8_t { kInteger, kReal, kTruth, kText };
  ByteReader& content = message.content;
  const uint64_t track = message.type == MessageType::kInstant ? 0 : content.U64();
  marker_.thread = stacks_.ThreadOf(message.tid);
  marker_.name = TakeText(content);
  marker_.fields.clear();
  while (!content.empty()) {
    const uint8_t type = content.U8();
    MarkerField& field = marker_.fields.emplace_back(MarkerField{TakeText(content)});
    if (type == kInteger) field.value = content.I64();
    if (type == kReal) field.value = content.Read<double>();
    if (type == kTruth) field.value = content.U32() != 0;
    if (type == kText) field.value = TakeText(content);
    if (type > kText) content.Fail();
  }
  if (!content.ok()) return;
  if (message.type == MessageType::kInstant)
    return context_.markers.AddInstant(message.time, marker_);

  const MarkerPairing pairing = {process_->index, track == 0 ? marker_.thread : ThreadIndex(),
                                 marker_.provider, track, marker_.name};
  if (message.type == MessageType::kBegin) {
    context_.markers.Begin(message.time, marker_, pairing, IfUnpaired::kExtend);
  } else {
    context_.markers.End(message.time, marker_, pairing, IfUnpaired::kExtend);
  }
}

void InstrumentedProcess::TakeCounter(Message& message) {
  const int64_t value = message.content.I64();
  const std::string name = NarrowToUtf8(message.content.TakeZeroTerminated<char>());
  if (!message.content.ok()) return;
  context_.counters.SetChange(
      ReportedCounter(process_->index, name, message.type == MessageType::kByteCount,
                      context_.trace),
      message.time, value);
}

void InstrumentedProcess::TakeCode(Message& message, const Source& source) {
  const auto piece = message.content.Read<probe::CodeMessage>();
  const std::string function = NarrowToUtf8(message.content.TakeZeroTerminated<char>());
  const std::string url = NarrowToUtf8(message.content.TakeZeroTerminated<char>());
  if (!message.content.ok()) return;
  JitName name = {function, url, piece.line, piece.column};
  SetReportedKindAndTier(piece.kind, piece.tier, name);
  const Observation observation = message.type == MessageType::kCodeLoad     ? Observation::kStart
                                  : message.type == MessageType::kCodeListed ? Observation::kPresent
                                                                             : Observation::kEnd;
  if (!process_->jit_names->AddExact(observation,
                                     {std::min(source.on_since, message.time), message.time},
                                     AddressRange::OfSize(piece.start, piece.size), name)) {
    message.content.Fail();
  }
}

void InstrumentedProcess::TakeHeapEvent(Message& message) {
  constexpr uint64_t kLargestSize = uint64_t{1} << 48;
  const auto block = message.content.Read<probe::HeapMessage>();
  const auto action = static_cast<ReportedHeapEvent::Action>(
      static_cast<int>(message.type) - static_cast<int>(MessageType::kAllocate));
  const ReportedHeapEvent event = {action,
                                   block.heap,
                                   block.parent,
                                   block.interval,
                                   block.address,
                                   block.size,
                                   TakeText(message.content),
                                   TakeText(message.content)};
  if (block.size > kLargestSize || block.interval > kLargestSize) message.content.Fail();
  if (!message.content.ok()) return;
  held_.push_back({message.time, stacks_.ThreadOf(message.tid), block.stack_key, event});
}

StringIndex InstrumentedProcess::TakeText(ByteReader& content) {
  return context_.trace.strings.InternNarrow(content.TakeZeroTerminated<char>());
}

}  // namespace tracelode::record
