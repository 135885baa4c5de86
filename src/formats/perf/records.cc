#include "formats/perf/records.h"

#include <algorithm>
#include <array>
#include <bit>

#include "base/text/text.h"
#include "base/text/utf8.h"

namespace tracelode::perf {
namespace {

enum SampleField : uint64_t {
  kAddressField = 1 << 0,
  kTaskField = 1 << 1,
  kTimeField = 1 << 2,
  kDataAddressField = 1 << 3,
  kCountersField = 1 << 4,
  kChainField = 1 << 5,
  kIdField = 1 << 6,
  kCpuField = 1 << 7,
  kPeriodField = 1 << 8,
  kStreamField = 1 << 9,
  kRawField = 1 << 10,
  kBranchesField = 1 << 11,
  kRegistersField = 1 << 12,
  kStackField = 1 << 13,
  kIdentifierField = 1 << 16,
};

enum ReadFormat : uint64_t { kReadTimes = 1 | 2, kReadId = 4, kReadGroup = 8, kReadLosses = 16 };

constexpr uint64_t kBranchesAreCalls = 1 << 11;

OsId ReadId(ByteReader& reader) {
  return reader.Read<int32_t>();
}

// Fails where count × 8 would wrap around.
Bytes TakeWords(ByteReader& reader, uint64_t count) {
  return reader.Take(std::min<uint64_t>(count, UINT32_MAX) * sizeof(uint64_t));
}

TimeNs IfCredible(uint64_t period) {
  constexpr uint64_t kLongest = uint64_t{1} << 40;
  return period <= kLongest ? static_cast<TimeNs>(period) : 0;
}

}  // namespace

bool SampleRecord::HasUserContext() const {
  if (!is_in_kernel || !registers.empty()) return true;
  for (ByteReader reader(chain); !reader.empty();) {
    const uint64_t entry = reader.U64();
    if (entry == kUserChainMark || entry == kDeferredChainMark) return reader.U64() != 0;
  }
  return false;
}

bool MappingRecord::is_anonymous() const {
  constexpr auto kPrefixes = std::to_array<std::string_view>(
      {"//anon", "/dev/zero", "/anon_hugepage", "/memfd:", "/SYSV", "[anon", "[heap", "[stack"});
  return path.empty() ||
         std::any_of(kPrefixes.begin(), kPrefixes.end(),
                     [&](std::string_view prefix) { return path.starts_with(prefix); });
}

EventLayout::EventLayout(Bytes attributes)
    : period_or_frequency_(LoadOrZero<uint64_t>(attributes, 16)),
      fields_(LoadOrZero<uint64_t>(attributes, 24)),
      read_format_(LoadOrZero<uint64_t>(attributes, 32)),
      branch_fields_(LoadOrZero<uint64_t>(attributes, 72)),
      register_mask_(LoadOrZero<uint64_t>(attributes, 80)),
      longest_chain_(LoadOrZero<uint16_t>(attributes, 108)) {
  enum Type : uint32_t { kHardware = 0, kSoftware = 1 };
  enum Counter : uint32_t { kCycles = 0, kTaskClock = 1, kSwitches = 3, kReferenceCycles = 9 };
  constexpr int32_t kMonotonicClock = 1;
  constexpr size_t kUsualLongestChain = 127;

  const auto type = LoadOrZero<uint32_t>(attributes, 0);
  const auto counter = LoadOrZero<uint32_t>(attributes, 8);
  core_kind_ = LoadOrZero<uint32_t>(attributes, 12);
  is_clock_ = type == kSoftware && counter <= kTaskClock;
  if (is_clock_ || (type == kHardware && (counter == kCycles || counter == kReferenceCycles))) {
    role_ = EventRole::kTime;
  }
  if (type == kSoftware && counter == kSwitches) role_ = EventRole::kSwitchStack;

  const auto flags = LoadOrZero<uint64_t>(attributes, 40);
  is_inherited_ = (flags >> 1 & 1) != 0;
  defers_chains_ = (flags >> 38 & 1) != 0;
  has_frequency_ = (flags >> 10 & 1) != 0;
  has_origin_everywhere_ = (flags >> 18 & 1) != 0;
  uses_monotonic_clock_ =
      (flags >> 25 & 1) != 0 && LoadOrZero<int32_t>(attributes, 92) == kMonotonicClock;
  if (longest_chain_ == 0) longest_chain_ = kUsualLongestChain;
}

bool EventLayout::has_plain_branches() const {
  return Has(kBranchesField) && (branch_fields_ & kBranchesAreCalls) == 0;
}

TimeNs EventLayout::PeriodOf(const SampleRecord& sample) const {
  if ((is_clock_ && Has(kPeriodField)) || VariesItsCycles()) return IfCredible(sample.period);
  return NominalPeriod();
}

int64_t EventLayout::CountOf(const SampleRecord& sample) const {
  if (Has(kPeriodField)) return IfCredible(sample.period);
  return has_frequency_ ? 1 : IfCredible(period_or_frequency_);
}

bool EventLayout::VariesItsCycles() const {
  return !is_clock_ && Has(kPeriodField) && NominalPeriod() != 0;
}

TimeNs EventLayout::NominalPeriod() const {
  if (has_frequency_ && period_or_frequency_ != 0)
    return IfCredible(kSecond / period_or_frequency_);
  return is_clock_ ? IfCredible(period_or_frequency_) : 0;
}

RecordOrigin EventLayout::OriginOf(Bytes record) const {
  if (LoadOrZero<RecordHeader>(record, 0).type == kSample) {
    ByteReader reader(SliceOf(record, sizeof(RecordHeader)));
    uint64_t address = 0;
    return ReadSampleStart(reader, address);
  }
  // Other records end with some of a sample's fields, in another order.
  constexpr uint64_t kFinalFields =
      kTaskField | kTimeField | kIdField | kStreamField | kCpuField | kIdentifierField;
  const size_t size = std::popcount(fields_ & kFinalFields) * sizeof(uint64_t);
  if (!has_origin_everywhere_ || record.size() < sizeof(RecordHeader) + size) return {};
  ByteReader reader(record.last(size));
  RecordOrigin origin;
  if (Has(kTaskField)) origin = {ReadId(reader), ReadId(reader)};
  if (Has(kTimeField)) origin.time = reader.U64();
  if (Has(kIdField)) origin.event_id = reader.U64();
  if (Has(kStreamField)) reader.Skip(8);
  if (Has(kCpuField)) origin.cpu = static_cast<uint32_t>(reader.U64());
  if (Has(kIdentifierField)) origin.event_id = reader.U64();
  return origin;
}

RecordOrigin EventLayout::ReadSampleStart(ByteReader& reader, uint64_t& address) const {
  RecordOrigin origin;
  if (Has(kIdentifierField)) origin.event_id = reader.U64();
  if (Has(kAddressField)) address = reader.U64();
  if (Has(kTaskField)) {
    origin.pid = ReadId(reader);
    origin.tid = ReadId(reader);
  }
  if (Has(kTimeField)) origin.time = reader.U64();
  if (Has(kDataAddressField)) reader.Skip(8);
  if (Has(kIdField)) origin.event_id = reader.U64();
  if (Has(kStreamField)) reader.Skip(8);
  if (Has(kCpuField)) origin.cpu = static_cast<uint32_t>(reader.U64());
  return origin;
}

std::optional<SampleRecord> EventLayout::ParseSample(Bytes record) const {
  ByteReader reader(record);
  SampleRecord sample = {.is_in_kernel = reader.Read<RecordHeader>().is_in_kernel()};
  ReadSampleStart(reader, sample.address);
  if (Has(kPeriodField)) sample.period = reader.U64();
  if (Has(kCountersField)) {
    const Bytes rest = reader.rest();
    SkipCounterValues(reader);
    sample.counters = SliceOf(rest, 0, rest.size() - reader.remaining());
  }
  if (Has(kChainField)) sample.chain = TakeWords(reader, reader.U64());
  if (Has(kRawField)) sample.raw = reader.Take(reader.U32());
  if (Has(kBranchesField)) {
    const uint64_t count = std::min<uint64_t>(reader.U64(), UINT32_MAX);
    const uint64_t has_index = branch_fields_ >> 17 & 1;
    const uint64_t has_counters = branch_fields_ >> 19 & 1;
    TakeWords(reader, has_index);
    const Bytes branches = TakeWords(reader, count * 3);
    if (!has_plain_branches()) sample.calls = branches;
    TakeWords(reader, count * has_counters);
  }
  if (Has(kRegistersField)) {
    const uint64_t abi = reader.U64();  // None for a thread of the kernel.
    sample.is_32_bit = abi == 1;
    if (abi != 0) sample.registers = TakeWords(reader, std::popcount(register_mask_));
  }
  if (Has(kStackField)) {
    const Bytes room = reader.Take(reader.U64());
    if (!room.empty()) sample.stack = SliceOf(room, 0, reader.U64());
  }
  return reader.ok() ? std::optional(sample) : std::nullopt;
}

void EventLayout::ForEachGroupMember(const SampleRecord& sample,
                                     const std::function<void(uint64_t, uint64_t)>& visit) const {
  if ((read_format_ & kReadGroup) == 0 || (read_format_ & kReadId) == 0) return;
  ByteReader reader(sample.counters);
  TakeWords(reader, 1 + std::popcount(read_format_ & kReadTimes));
  for (bool is_first = true; !reader.empty(); is_first = false) {
    const uint64_t total = reader.U64();
    const uint64_t id = reader.U64();
    TakeWords(reader, std::popcount(read_format_ & kReadLosses));
    if (!is_first && reader.ok()) visit(id, total);
  }
}

void EventLayout::SkipCounterValues(ByteReader& reader) const {
  const uint64_t count =
      (read_format_ & kReadGroup) != 0 ? std::min<uint64_t>(reader.U64(), UINT32_MAX) : 1;
  TakeWords(reader, std::popcount(read_format_ & kReadTimes) +
                        count * (1 + std::popcount(read_format_ & (kReadId | kReadLosses))));
}

std::optional<MappingRecord> ParseMapping(Bytes record) {
  ByteReader reader(record);
  const auto header = reader.Read<RecordHeader>();
  MappingRecord mapping = {.pid = ReadId(reader)};
  reader.Skip(4);  // The thread.
  const uint64_t start = reader.U64();
  mapping.addresses = AddressRange::OfSize(start, reader.U64());
  mapping.file_offset = reader.U64();
  if (header.type == kMmap2) {
    const Bytes identity = reader.Take(24);
    if (header.has_build_id()) {
      mapping.build_id = HexOf(SliceOf(identity, 4, LoadOrZero<uint8_t>(identity, 0)));
    } else {
      mapping.inode = LoadOrZero<uint64_t>(identity, 8);
      mapping.inode_generation = LoadOrZero<uint32_t>(identity, 16);
    }
    reader.Skip(8);  // Protection and flags.
  }
  mapping.path = reader.CString();
  return reader.ok() ? std::optional(mapping) : std::nullopt;
}

std::optional<TaskRecord> ParseTask(Bytes record) {
  ByteReader reader(record);
  const bool is_name = reader.Read<RecordHeader>().type == kComm;
  TaskRecord task = {.pid = ReadId(reader)};
  if (is_name) {
    task.tid = ReadId(reader);
    task.name = NarrowToUtf8(AsBytes(reader.CString()));
  } else {
    task.parent_pid = ReadId(reader);
    task.tid = ReadId(reader);
    task.parent_tid = ReadId(reader);
  }
  return reader.ok() ? std::optional(task) : std::nullopt;
}

}  // namespace tracelode::perf
