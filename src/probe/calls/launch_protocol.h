#pragma once

#include <cstdint>

// How a program that the command starts gets its runtime's flags. The call probe connects to the
// recorder before main(), and runs the program anew with the command line that it is sent.
namespace tracelode::probe {

// "TELLTALE TELLTALE…:SOCKET". A program asks if its name starts with a telltale, or if one with a
// leading slash names a file beside it.
constexpr const char* kLaunchVariable = "TRACELODE_LAUNCHES";

// The recorder closes the connection at once if nothing is to change. Otherwise this is followed by
// the program's path, its words and its variables, each with a zero byte after it.
struct LaunchHeader {
  uint32_t word_count = 0;
  uint32_t variable_count = 0;
  uint32_t text_size = 0;
};

// The path of a socket, if the recorder wants a last look at programs that are killed. Before a
// SIGKILL, the call probe sends the victim's pid there as an int32_t, and waits for the close.
constexpr const char* kKillVariable = "TRACELODE_KILLS";

}  // namespace tracelode::probe
