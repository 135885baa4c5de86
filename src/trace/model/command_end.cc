#include "trace/model/command_end.h"

#include <fmt/core.h>

#include <array>

namespace tracelode {
namespace {

constexpr uint32_t kFirstWindowsException = 0xC0000000;

// Linux's numbers, whichever system reads the trace.
std::string DescribeSignal(uint32_t number) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE",
                                       "KILL", "USR1", "SEGV", "USR2", "PIPE", "ALRM", "TERM"});
  if (number == 0 || number > kNames.size()) return std::to_string(number);
  return fmt::format("{} (SIG{})", number, kNames[number - 1]);
}

}  // namespace

bool CommandEnd::is_crash() const {
  return kind == Kind::kSignalled || code >= kFirstWindowsException;
}

std::string CommandEnd::Describe() const {
  switch (kind) {
    case Kind::kExited:
      return is_crash() ? fmt::format("crashed with status 0x{:X}", code)
                        : fmt::format("exited with status {}", code);
    case Kind::kSignalled:
      return "was killed by signal " + DescribeSignal(code);
    case Kind::kStopped:
      return "was still running when the recording was stopped";
    case Kind::kUnknown:
      break;
  }
  return "ended in an unknown way";
}

std::string_view NameOf(CommandEnd::Kind kind) {
  constexpr auto kNames = std::to_array<std::string_view>({"", "exited", "signalled", "stopped"});
  return kNames[static_cast<size_t>(kind)];
}

}  // namespace tracelode
