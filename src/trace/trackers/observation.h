#pragma once

namespace tracelode {

// What an event says about a process, thread or piece of code.
enum class Observation {
  kStart,
  kPresent,  // It exists now and is older than this event, as in a rundown.
  kEnd,
};

}  // namespace tracelode
