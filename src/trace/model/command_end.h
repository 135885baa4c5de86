#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tracelode {

// How the command of a recording ended.
struct CommandEnd {
  // .tlode files hold these values.
  enum class Kind : uint8_t {
    kUnknown,  // Also where no command was launched.
    kExited,
    kSignalled,
    kStopped,  // It was still running when the recording was stopped.
  };

  Kind kind = Kind::kUnknown;
  uint32_t code = 0;  // The exit status, or Linux's number of the signal.

  bool is_known() const { return kind != Kind::kUnknown; }
  // By a signal, or on Windows by an unhandled exception.
  bool is_crash() const;
  bool is_failure() const { return code != 0; }
  // "exited with status 1", "was killed by signal 11 (SIGSEGV)"
  std::string Describe() const;
  bool operator==(const CommandEnd&) const = default;
};

// The word in JSON and SQL. Empty if it is unknown.
std::string_view NameOf(CommandEnd::Kind kind);

}  // namespace tracelode
