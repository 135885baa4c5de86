#include "formats/perf/deferred_chains.h"

#include <cstring>

namespace tracelode::perf {

DeferredChains::DeferredChains(const Input& recording, std::span<RecordStream> streams) {
  PerfHeader header(recording);
  const auto visit = [&](Bytes record, const Block& /*block*/) {
    ByteReader reader(record);
    const uint32_t type = reader.Read<RecordHeader>().type;
    if (type >= kFirstToolRecord) header.AddToolRecord(record);
    const EventLayout* event = type == kDeferredChain ? header.EventOf(record) : nullptr;
    if (event == nullptr) return;
    const uint64_t cookie = reader.U64();
    const Bytes chain =
        reader.Take(std::min<uint64_t>(reader.U64(), UINT16_MAX) * sizeof(uint64_t));
    chains_[{event->OriginOf(record).tid, cookie}] = {chain.begin(), chain.end()};
  };
  for (RecordStream& stream : streams) {
    while (stream.ReadSome(visit) > 0) {
    }
  }
}

Block DeferredChains::Complete(Bytes record, const EventLayout& layout) const {
  constexpr size_t kWord = sizeof(uint64_t);
  const std::optional<SampleRecord> sample = layout.ParseSample(record);
  if (!sample || sample->chain.size() < 2 * kWord) return nullptr;
  const Bytes own = sample->chain;
  if (LoadOrZero<uint64_t>(own, own.size() - 2 * kWord) != kDeferredChainMark) return nullptr;
  const auto chain =
      chains_.find({layout.OriginOf(record).tid, LoadOrZero<uint64_t>(own, own.size() - kWord)});
  if (chain == chains_.end()) return nullptr;

  const size_t start = own.data() - record.data();
  const Bytes before = record.first(start + own.size() - kWord);
  const Bytes after = record.subspan(start + own.size());
  Block whole = std::make_shared<std::vector<uint8_t>>(before.begin(), before.end());
  whole->insert(whole->end(), chain->second.begin(), chain->second.end());
  whole->insert(whole->end(), after.begin(), after.end());
  const uint64_t count = (own.size() + chain->second.size()) / kWord - 1;
  std::memcpy(&(*whole)[start - kWord], &count, kWord);
  std::memcpy(&(*whole)[before.size() - kWord], &kUserChainMark, kWord);
  return whole;
}

}  // namespace tracelode::perf
