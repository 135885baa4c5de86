// For systems on which nothing can record.

#include "instrument/hosts.h"

namespace tracelode::instrument {

bool StartBackEnd() {
  return false;
}

void StopBackEnd() {}

extern "C" void tracelode_marker(tracelode_phase /*phase*/, const char* /*name*/,
                                 uint64_t /*track*/, const tracelode_field* /*fields*/,
                                 size_t /*field_count*/) {}

}  // namespace tracelode::instrument
