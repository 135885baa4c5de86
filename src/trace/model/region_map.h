#pragma once

#include <cstdint>
#include <vector>

#include "base/containers/chunked_list.h"
#include "trace/model/virtual_memory.h"

namespace tracelode {

// One address space at one moment.
class RegionMap {
 public:
  // Pages that are alike in all of these.
  struct Pages {
    uint64_t region = 0;  // Counts the maps, from 1.
    TimeNs since = 0;
    VmOwner reserver;
    VmOwner committer;
    bool is_committed = false;
    bool is_discarded = false;

    bool operator==(const Pages&) const = default;
  };

  // Only kMap changes addresses that are free.
  void Apply(const VmEvent& event);
  // For a map that serves as a set of addresses.
  void Cover(AddressRange addresses) { Apply({.addresses = addresses}); }

  // Null if the address is free.
  const Pages* Find(uint64_t address) const;
  std::vector<AddressRange> GapsIn(AddressRange addresses) const;
  // Calls `visit` with the part of each piece that lies in `addresses`.
  template <typename Visit>
  void ForEachIn(AddressRange addresses, const Visit& visit) const {
    if (addresses.empty()) return;
    pieces_.VisitFrom(addresses.begin + 1, [&](const Piece& piece) {
      if (piece.addresses.begin >= addresses.end) return false;
      visit(AddressRange{std::max(piece.addresses.begin, addresses.begin),
                         std::min(piece.addresses.end, addresses.end)},
            piece.pages);
      return true;
    });
  }
  template <typename Visit>
  void ForEach(const Visit& visit) const {
    ForEachIn({0, UINT64_MAX}, visit);
  }

  // Of the pages that the metrics weigh.
  uint64_t reserved() const { return reserved_; }
  uint64_t committed() const { return committed_; }

 private:
  struct Piece {
    AddressRange addresses;
    Pages pages;

    uint64_t key() const { return addresses.end; }
  };

  // Adds to `replacements_`.
  void Keep(AddressRange addresses, const Pages& pages);
  void Count(const Piece& piece, int64_t sign);

  ChunkedList<Piece> pieces_;        // Neighbours always differ.
  std::vector<Piece> replacements_;  // Only for Apply, which it spares an allocation.
  uint64_t region_count_ = 0;
  uint64_t reserved_ = 0;
  uint64_t committed_ = 0;
};

}  // namespace tracelode
