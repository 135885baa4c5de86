#pragma once

#include <string>
#include <utility>
#include <vector>

#include "base/json/json_stream.h"
#include "formats/v8/call_tree.h"
#include "trace/model/trace.h"

namespace tracelode::trace_events {

// What is of use in one event's arguments. They may come before the event's name, so they are read
// the same way for all events.
struct EventArgs {
  struct Page {
    OsId pid = kUnknownOsId;
    std::string url;
  };

  // The plain values, and those of the inner ones that say what ran.
  std::vector<MarkerField> fields;
  std::vector<Page> pages;
  std::string memory_dump;  // As JSON text.
  // A CPU profile, or a piece of one.
  std::vector<v8::ProfileNode> nodes;
  v8::ProfileSamples samples;

  void Clear();
};

// Has `pattern` add to `args`.
void FollowArgs(json::Pattern& pattern, EventArgs& args, StringPool& strings);

// Null if there is none with that key.
const MarkerField* FindField(const EventArgs& args, std::string_view key,
                             const StringPool& strings);
// Nothing if the field is missing or no number.
std::optional<int64_t> RoundedNumberOf(const MarkerField* field);
// None if the field is missing or no text.
StringIndex TextOf(const MarkerField* field);

}  // namespace tracelode::trace_events
