// Stands in for the part of macOS's header that the library uses.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <string_view>

using os_log_t = const char*;
using os_signpost_id_t = uint64_t;

#define OS_SIGNPOST_ID_EXCLUSIVE \
  os_signpost_id_t {             \
    0xEEEEB0B5B2B2EEEE           \
  }

inline os_log_t os_log_create(const char* subsystem, const char* category) {
  std::printf("log %s %s\n", subsystem, category);
  return subsystem;
}

inline bool os_signpost_enabled(os_log_t log) {
  return log != nullptr && std::getenv("SIGNPOSTS") == nullptr;
}

inline void PrintSignpost(const char* type, os_signpost_id_t id, const char* name,
                          std::string_view format, const char* text) {
  static std::map<os_signpost_id_t, size_t> numbers;
  // The system drops these two ids, and hides texts that are not public.
  if (id == 0 || id == ~os_signpost_id_t{0}) return;
  const std::string number =
      id == OS_SIGNPOST_ID_EXCLUSIVE
          ? "exclusive"
          : std::to_string(numbers.emplace(id, numbers.size() + 1).first->second);
  std::printf("%s %s %s: %s\n", type, number.c_str(), name,
              format == "%{public}s" ? text : "<private>");
}

// As on macOS, the name and the format must be literals.
#define os_signpost_interval_begin(log, id, name, ...) \
  PrintSignpost("begin", id, "" name, "" __VA_ARGS__)
#define os_signpost_interval_end(log, id, name, ...) \
  PrintSignpost("end", id, "" name, "" __VA_ARGS__)
#define os_signpost_event_emit(log, id, name, ...) \
  PrintSignpost("event", id, "" name, "" __VA_ARGS__)
