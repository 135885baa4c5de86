#pragma once

#include <cstdint>
#include <string>

#include "base/containers/hash.h"
#include "base/io/protobuf.h"
#include "base/json/json_stream.h"

namespace tracelode::perfetto {

// One sequence's debug annotations. They are what a JSON trace has as an event's arguments, so they
// are passed through the same pattern.
class Annotations {
 public:
  void Intern(const Message& interned);
  // `object` is the pattern of what the annotation is a member of.
  void Follow(const Message& annotation, const json::Pattern& object, int depth = 0) const;

 private:
  void FollowValue(const Message& annotation, const json::Pattern& pattern, int depth) const;

  HashMap<uint64_t, std::string> names_;
  HashMap<uint64_t, std::string> strings_;
};

// Adds the entries of one of InternedData's tables that hold an id and a text.
void InternTexts(const Message& interned, uint32_t table, HashMap<uint64_t, std::string>& texts);
// Empty for an unknown id.
std::string_view InternedText(const HashMap<uint64_t, std::string>& texts, uint64_t id);

}  // namespace tracelode::perfetto
