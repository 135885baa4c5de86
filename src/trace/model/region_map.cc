#include "trace/model/region_map.h"

#include <utility>

namespace tracelode {
namespace {

RegionMap::Pages Changed(RegionMap::Pages pages, const VmEvent& event) {
  if (event.action == VmAction::kDiscard) pages.is_discarded = pages.is_committed;
  if (event.action == VmAction::kCommit && !std::exchange(pages.is_committed, true))
    pages.committer = event.owner;
  if (event.action == VmAction::kDecommit) return {pages.region, pages.since, pages.reserver};
  return pages;
}

}  // namespace

// Rebuilds the pieces that overlap the event or touch it, since those may join a changed one.
void RegionMap::Apply(const VmEvent& event) {
  const AddressRange range = event.addresses;
  if (event.error != 0 || range.empty()) return;
  const bool keeps_pages = event.action != VmAction::kMap && event.action != VmAction::kUnmap;

  size_t count = 0;
  Piece tail;
  replacements_.clear();
  pieces_.VisitFrom(range.begin, [&](const Piece& piece) {
    const AddressRange own = piece.addresses;
    if (own.begin > range.end) return false;
    ++count;
    Count(piece, -1);
    Keep({own.begin, range.begin}, piece.pages);
    if (keeps_pages) {
      Keep({std::max(own.begin, range.begin), std::min(own.end, range.end)},
           Changed(piece.pages, event));
    }
    if (own.end > range.end) tail = {{range.end, own.end}, piece.pages};
    return own.end <= range.end;
  });
  if (event.action == VmAction::kMap) {
    Keep(range, {++region_count_, event.time, event.owner,
                 event.is_committed ? event.owner : VmOwner(), event.is_committed});
  }
  Keep(tail.addresses, tail.pages);
  for (const Piece& piece : replacements_) Count(piece, 1);
  pieces_.Replace(range.begin, count, replacements_);
}

const RegionMap::Pages* RegionMap::Find(uint64_t address) const {
  const Pages* found = nullptr;
  ForEachIn({address, address + 1},
            [&](AddressRange /*part*/, const Pages& pages) { found = &pages; });
  return found;
}

std::vector<AddressRange> RegionMap::GapsIn(AddressRange addresses) const {
  std::vector<AddressRange> gaps;
  uint64_t position = addresses.begin;
  ForEachIn(addresses, [&](AddressRange part, const Pages& /*pages*/) {
    if (part.begin > position) gaps.push_back({position, part.begin});
    position = part.end;
  });
  if (position < addresses.end) gaps.push_back({position, addresses.end});
  return gaps;
}

void RegionMap::Keep(AddressRange addresses, const Pages& pages) {
  if (addresses.empty()) return;
  Piece* last = replacements_.empty() ? nullptr : &replacements_.back();
  if (last != nullptr && last->addresses.end == addresses.begin && last->pages == pages) {
    last->addresses.end = addresses.end;
  } else {
    replacements_.push_back({addresses, pages});
  }
}

void RegionMap::Count(const Piece& piece, int64_t sign) {
  const Pages& pages = piece.pages;
  const uint64_t change = piece.addresses.size() * sign;
  if (pages.reserver.is_weighed()) reserved_ += change;
  if (pages.is_committed && pages.committer.is_weighed()) committed_ += change;
}

}  // namespace tracelode
