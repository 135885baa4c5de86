#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "trace/model/trace.h"

namespace tracelode {

struct NameAndId {
  std::string_view name;
  OsId id = kUnknownOsId;
};

// Takes apart the "NAME (ID)" by which our exports name processes and threads.
std::optional<NameAndId> ParseNameAndId(std::string_view label);

// The processes and threads of a file that knows them only by a text, or not at all.
class NamedThreads {
 public:
  explicit NamedThreads(Trace& trace) : trace_(trace) {}

  // Either may be empty.
  ThreadIndex Of(std::string_view process_label, std::string_view thread_label);

 private:
  struct KnownProcess {
    ProcessIndex index;
    std::map<std::string, ThreadIndex, std::less<>> threads;
  };

  Trace& trace_;
  std::map<std::string, KnownProcess, std::less<>> processes_;
};

}  // namespace tracelode
