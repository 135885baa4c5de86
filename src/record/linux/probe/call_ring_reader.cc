#include "record/linux/probe/call_ring_reader.h"

#include <fcntl.h>
#include <sys/resource.h>

#include <algorithm>
#include <bit>

#include "base/containers/search.h"
#include "probe/calls/timed_functions.h"
#include "probe/ring.h"
#include "record/linux/os/clock.h"

namespace tracelode::record {

std::optional<CallRingReader> CallRingReader::Create() {
  // A CPU that does nothing but calls fills its share in about 100 ms.
  constexpr uint64_t kWordsForEachCpu = uint64_t{1} << 15;
  constexpr uint64_t kMostWords = uint64_t{1} << 19;
  const uint64_t word_count =
      std::min(std::bit_ceil(kWordsForEachCpu * sysconf(_SC_NPROCESSORS_ONLN)), kMostWords);
  const size_t size = sizeof(probe::CallRingHeader) + word_count * sizeof(uint64_t);

  rlimit file_limit = {};
  if (getrlimit(RLIMIT_FSIZE, &file_limit) != 0 || file_limit.rlim_cur < size) return std::nullopt;
  Descriptor file(memfd_create(probe::kCallRingName, MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (ftruncate(file.get(), static_cast<off_t>(size)) != 0 ||
      fcntl(file.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
    return std::nullopt;
  }
  SharedMemory memory(file, size);
  if (memory.bytes().empty()) return std::nullopt;
  return CallRingReader(std::move(file), std::move(memory), word_count);
}

std::string CallRingReader::path() const {
  return fmt::format("/proc/{}/fd/{}", getpid(), file_.get());
}

void CallRingReader::Close() {
  if (!memory_.bytes().empty()) header().is_closed = 1;
}

void CallRingReader::Read(uint64_t origin) {
  const ClockPair now = ClockPair::Now();
  nanoseconds_per_cycle_ = static_cast<double>(now.time - start_.time) /
                           static_cast<double>(std::max<uint64_t>(now.cycles - start_.cycles, 1));
  const uint64_t end = header().reserved;
  if (end - position_ > word_count_) {
    ++overflows_;
    position_ = end - word_count_;
  }
  while (position_ != end) {
    std::optional<Entry> entry = EntryAt(position_);
    position_ +=
        std::min(entry ? probe::kCallFramesOffset + entry->record.depth : 1, end - position_);
    if (!entry) continue;
    entry->time = TimeSince(origin, entry->record.time);
    // Any other is from a process with a clock of its own, as in a time namespace.
    if (entry->time >= advanced_to_ && entry->time < TimeSince(origin, now.time) + kSecond)
      entries_.push_back(std::move(*entry));
  }
  SortBy(entries_, &Entry::time);
}

void CallRingReader::Advance(TimeNs time, perf::Session& session) {
  advanced_to_ = time;
  for (; !entries_.empty() && entries_.front().time < time; entries_.pop_front()) {
    const auto& [reported_at, record, return_addresses] = entries_.front();
    const TimeRange call = {reported_at - TimeOf(record.cycles_since_entry),
                            reported_at - TimeOf(record.cycles_since_return)};
    const TimeNs stands_for = std::max(call.end - call.begin, TimeOf(probe::kCallGridCycles));
    session.AddTimedCall({.time = call,
                          .cpu = record.cpu,
                          .stands_for = record.passed_grid != 0 ? stands_for : 0,
                          .function = probe::kTimedFunctions[record.function],
                          .function_address = record.function_address,
                          .return_addresses = return_addresses,
                          .is_whole = record.is_whole != 0});
  }
}

// The quickest of a few tries, since one may be interrupted.
CallRingReader::ClockPair CallRingReader::ClockPair::Now() {
  ClockPair best;
  uint64_t shortest = UINT64_MAX;
  for (int attempt = 0; attempt < 3; ++attempt) {
    const uint64_t before = __builtin_ia32_rdtsc();
    const uint64_t time = ReadClock(CLOCK_MONOTONIC);
    const uint64_t length = __builtin_ia32_rdtsc() - before;
    if (length < shortest) best = {before + length / 2, time};
    shortest = std::min(shortest, length);
  }
  return best;
}

probe::CallRingHeader& CallRingReader::header() const {
  return *reinterpret_cast<probe::CallRingHeader*>(memory_.bytes().data());
}

uint64_t CallRingReader::WordAt(uint64_t position) const {
  const auto* words = reinterpret_cast<const std::atomic<uint64_t>*>(&header() + 1);
  return words[position & (word_count_ - 1)].load(std::memory_order_acquire);
}

std::optional<CallRingReader::Entry> CallRingReader::EntryAt(uint64_t position) const {
  uint64_t checksum = probe::CallStampOf(position);
  if (WordAt(position) != checksum) return std::nullopt;
  std::array<uint64_t, probe::kCallRecordWords> words{};
  for (size_t i = 0; i < words.size(); ++i)
    words[i] = WordAt(position + probe::kCallRecordOffset + i);
  Entry entry = {.record = std::bit_cast<probe::CallRecord>(words)};
  const probe::CallRecord& record = entry.record;
  if (record.depth > probe::kMostFrames || record.function >= probe::kTimedFunctions.size())
    return std::nullopt;

  entry.return_addresses.resize(record.depth);
  for (size_t i = 0; i < record.depth; ++i) {
    entry.return_addresses[i] = WordAt(position + probe::kCallFramesOffset + i);
    checksum = probe::AddToChecksum(checksum, entry.return_addresses[i]);
  }
  for (const uint64_t word : words) checksum = probe::AddToChecksum(checksum, word);
  if (WordAt(position + 1) != checksum) return std::nullopt;
  return entry;
}

TimeNs CallRingReader::TimeOf(uint64_t cycles) const {
  constexpr double kLongest = 1e15;
  return static_cast<TimeNs>(
      std::min(static_cast<double>(cycles) * nanoseconds_per_cycle_, kLongest));
}

}  // namespace tracelode::record
