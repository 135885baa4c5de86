#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "trace/virtual_memory.h"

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

  struct Piece {
    uint64_t end = 0;
    Pages pages;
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
    for (auto piece = FirstEndingAfter(addresses.begin);
         piece != pieces_.end() && piece->first < addresses.end; ++piece) {
      visit(AddressRange{std::max(piece->first, addresses.begin),
                         std::min(piece->second.end, addresses.end)},
            piece->second.pages);
    }
  }
  template <typename Visit>
  void ForEach(const Visit& visit) const {
    ForEachIn({0, UINT64_MAX}, visit);
  }

  // Of the pages that the metrics weigh.
  uint64_t reserved() const { return reserved_; }
  uint64_t committed() const { return committed_; }

 private:
  using Pieces = std::map<uint64_t, Piece>;  // By their start. Neighbours always differ.

  Pieces::const_iterator FirstEndingAfter(uint64_t address) const;
  // Returns the first piece that starts at or after `address`.
  Pieces::iterator SplitAt(uint64_t address);
  void Change(const VmEvent& event, Pieces::iterator first, Pieces::iterator end);
  void Count(const Pieces::value_type& piece, int64_t sign);

  Pieces pieces_;
  uint64_t region_count_ = 0;
  uint64_t reserved_ = 0;
  uint64_t committed_ = 0;
};

}  // namespace tracelode
