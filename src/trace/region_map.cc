#include "trace/region_map.h"

#include <utility>

namespace tracelode {

void RegionMap::Apply(const VmEvent& event) {
  const auto [begin, end] = event.addresses;
  if (event.error != 0 || event.addresses.empty()) return;
  const auto first = SplitAt(begin);

  const bool is_free = first == pieces_.end() || first->first >= end;
  const auto after = is_free ? first : SplitAt(end);
  if (event.action != VmAction::kMap && event.action != VmAction::kUnmap)
    return Change(event, first, after);

  for (auto piece = first; piece != after; ++piece) Count(*piece, -1);
  pieces_.erase(first, after);
  if (event.action == VmAction::kUnmap) return;
  const Pages pages = {++region_count_, event.time, event.owner,
                       event.is_committed ? event.owner : VmOwner(), event.is_committed};
  Count(*pieces_.emplace_hint(after, begin, Piece{end, pages}), 1);
}

const RegionMap::Pages* RegionMap::Find(uint64_t address) const {
  const auto piece = FirstEndingAfter(address);
  return piece != pieces_.end() && piece->first <= address ? &piece->second.pages : nullptr;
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

RegionMap::Pieces::const_iterator RegionMap::FirstEndingAfter(uint64_t address) const {
  const auto after = pieces_.upper_bound(address);
  return after != pieces_.begin() && std::prev(after)->second.end > address ? std::prev(after)
                                                                            : after;
}

RegionMap::Pieces::iterator RegionMap::SplitAt(uint64_t address) {
  const auto after = pieces_.lower_bound(address);
  if (after == pieces_.begin()) return after;
  Piece& before = std::prev(after)->second;
  if (before.end <= address) return after;
  const auto rest = pieces_.emplace_hint(after, address, before);
  before.end = address;
  return rest;
}

void RegionMap::Change(const VmEvent& event, Pieces::iterator first, Pieces::iterator end) {
  for (auto piece = first; piece != end; ++piece) {
    Pages& pages = piece->second.pages;
    Count(*piece, -1);
    if (event.action == VmAction::kDiscard) pages.is_discarded = pages.is_committed;
    if (event.action == VmAction::kCommit && !std::exchange(pages.is_committed, true))
      pages.committer = event.owner;
    if (event.action == VmAction::kDecommit) pages = {pages.region, pages.since, pages.reserver};
    Count(*piece, 1);
  }

  const auto stop = end == pieces_.end() ? end : std::next(end);
  for (auto piece = first; piece != stop;) {
    Piece* before = piece == pieces_.begin() ? nullptr : &std::prev(piece)->second;
    if (before != nullptr && before->end == piece->first && before->pages == piece->second.pages) {
      before->end = piece->second.end;
      piece = pieces_.erase(piece);
    } else {
      ++piece;
    }
  }
}

void RegionMap::Count(const Pieces::value_type& piece, int64_t sign) {
  const Pages& pages = piece.second.pages;
  const uint64_t change = (piece.second.end - piece.first) * sign;
  if (pages.reserver.is_weighed()) reserved_ += change;
  if (pages.is_committed && pages.committer.is_weighed()) committed_ += change;
}

}  // namespace tracelode
