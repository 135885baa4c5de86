#pragma once

#include <cstddef>

#include "instrument/url_filters.h"
#include "tracelode/tracelode.h"

// What all systems share: the list of hosts, and the state that they are told of.
namespace tracelode::instrument {

struct Wishes {
  unsigned enabled = 0;
  size_t heap_interval = 0;
  UrlFilters url_filters;

  bool operator==(const Wishes&) const = default;
};

// Makes the macros follow `wishes`, and tells the hosts if that is news.
void Publish(const Wishes& wishes);

// The macros alone, which needs no lock.
void SetEnabledBits(unsigned bits);

enum class Rundown { kNone, kAtStart, kAtEnd, kOnRequest };

// Has every host list its code.
void RunDown(Rundown rundown);
Rundown CurrentRundown();

// For a forked child, in which other threads may have held the locks.
void ResetLocks();

// Each system defines these two. Starting may be repeated.
bool StartBackEnd();
void StopBackEnd();

}  // namespace tracelode::instrument
