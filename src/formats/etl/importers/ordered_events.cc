#include "formats/etl/importers/ordered_events.h"

namespace tracelode::etl {
namespace {

std::vector<std::span<const CpuEvent>> RunsOf(const DecodedFiles& decoded) {
  std::vector<std::span<const CpuEvent>> runs;
  for (const DecodedBuffer& buffer : decoded.buffers) runs.emplace_back(buffer.events);
  return runs;
}

}  // namespace

OrderedEvents::OrderedEvents(DecodedFiles& decoded, StackJoiner& joiner)
    : merger_(RunsOf(decoded)), joiner_(joiner), has_several_files_(decoded.tallies.size() > 1) {
  for (DecodedBuffer& buffer : decoded.buffers) {
    if (!buffer.events.empty()) owners_.emplace(buffer.events.back().time, buffer.events_owner);
    buffer.events = {};
    buffer.events_owner.reset();
  }
}

void OrderedEvents::Fill(std::vector<CpuEvent>& block) {
  constexpr size_t kBlockSize = 8192;
  block.clear();
  owners_.erase(owners_.begin(),
                merger_.empty() ? owners_.end() : owners_.lower_bound(merger_.front().time));
  for (; !merger_.empty() && block.size() < kBlockSize; merger_.Pop()) {
    CpuEvent& event = block.emplace_back(merger_.front());
    if (has_several_files_ && IsInEarlierFile(event)) {
      ++duplicates_;
      block.pop_back();
    } else if (event.kind == CpuEvent::Kind::kSample || event.kind >= CpuEvent::Kind::kHeap ||
               TrackRunningThread(event)) {
      joiner_.Complete(event);
    } else {
      block.pop_back();
    }
  }
}

bool OrderedEvents::IsInEarlierFile(const CpuEvent& event) {
  if (event.time != current_time_) {
    current_time_ = event.time;
    // Clearing costs as much as the table ever held, so a large one is dropped instead.
    constexpr size_t kSmallTable = 16;
    if (files_now_.bucket_count() > kSmallTable) decltype(files_now_)().swap(files_now_);
    files_now_.clear();
  }
  uint64_t subject = event.subject;
  if (event.kind == CpuEvent::Kind::kHeap) {
    subject = Hash()(std::pair(event.heap_payload().address, event.heap_payload().old_address));
  }
  if (event.kind == CpuEvent::Kind::kReportedHeap) {
    subject = Hash()(std::pair(event.reported_payload().address, event.reported_payload().opcode));
  }
  if (event.kind == CpuEvent::Kind::kVm) {
    subject = Hash()(std::pair(event.vm_payload().address, event.vm_payload().flags));
  }
  if (event.kind == CpuEvent::Kind::kOperation) subject = Hash()(AsText(event.operation().bytes));
  const auto first = files_now_.insert({{event.cpu, event.kind, subject}, event.file}).first;
  return first->second != event.file;
}

// Returns false for a switch that was logged in both the full and the compact form.
bool OrderedEvents::TrackRunningThread(CpuEvent& event) {
  if (event.cpu >= last_switches_.size()) last_switches_.resize(event.cpu + 1);
  LastSwitch& last = last_switches_[event.cpu];
  if (event.kind == CpuEvent::Kind::kReady) {
    if (event.tid == kNoId) event.tid = last.new_tid;
    return true;
  }
  if (last.time == event.time && last.old_tid == event.subject) return false;
  last = {event.time, event.subject, event.tid};
  return true;
}

}  // namespace tracelode::etl
