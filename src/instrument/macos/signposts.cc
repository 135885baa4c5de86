// Markers as signposts, for Instruments. It has run only against a mock of this header.
#include <os/signpost.h>
#include <pthread.h>

#include <array>
#include <cerrno>
#include <cinttypes>
#include <cstdio>
#include <cstring>

#include "base/containers/mix_bits.h"
#include "instrument/hosts.h"
#include "instrument/packer.h"

namespace tracelode::instrument {
namespace {

constinit os_log_t signpost_log = nullptr;

using SignpostText = std::array<char, kLongestText>;

// "name key=value key=value"
SignpostText Describe(const char* name, const tracelode_field* fields, size_t count) {
  SignpostText text;
  std::snprintf(text.data(), text.size(), "%s", name);
  for (const tracelode_field* field = fields; field != fields + count; ++field) {
    char* const end = text.data() + std::strlen(text.data());
    const size_t room = text.data() + text.size() - end;
    if (field->type == TRACELODE_TEXT) {
      std::snprintf(end, room, " %s=%s", field->key,
                    field->value.text != nullptr ? field->value.text : "");
    } else if (field->type == TRACELODE_DOUBLE) {
      std::snprintf(end, room, " %s=%g", field->key, field->value.real);
    } else {
      std::snprintf(end, room, " %s=%" PRId64, field->key, field->value.integer);
    }
  }
  return text;
}

// A signpost's own name must be a literal, so only the id can pair a begin with its end.
os_signpost_id_t IdOf(const char* name, uint64_t track) {
  uint64_t id = track != 0 ? track : reinterpret_cast<uintptr_t>(pthread_self());
  for (; *name != 0; ++name) id = MixBits(id) + static_cast<uint8_t>(*name);
  return MixBits(id) >> 2 | 1;  // None of the reserved values.
}

}  // namespace

// The system does not announce recordings.
bool StartBackEnd() {
  if (signpost_log == nullptr) signpost_log = os_log_create("tracelode", "PointsOfInterest");
  Publish({os_signpost_enabled(signpost_log) ? unsigned{TRACELODE_MARKERS} : 0});
  return true;
}

void StopBackEnd() {}

extern "C" void tracelode_marker(tracelode_phase phase, const char* name, uint64_t track,
                                 const tracelode_field* fields, size_t field_count) {
  if (!TRACELODE_IS_ON(TRACELODE_MARKERS) || !os_signpost_enabled(signpost_log)) return;
  const int error_before = errno;
  if (name == nullptr) name = "";
  const SignpostText text = Describe(name, fields, field_count);
  if (phase == TRACELODE_PHASE_BEGIN) {
    os_signpost_interval_begin(signpost_log, IdOf(name, track), "Interval", "%{public}s",
                               text.data());
  } else if (phase == TRACELODE_PHASE_END) {
    os_signpost_interval_end(signpost_log, IdOf(name, track), "Interval", "%{public}s",
                             text.data());
  } else {
    os_signpost_event_emit(signpost_log, OS_SIGNPOST_ID_EXCLUSIVE, "Mark", "%{public}s",
                           text.data());
  }
  errno = error_before;
}

}  // namespace tracelode::instrument
