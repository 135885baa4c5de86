#pragma once

#include <cstdint>

// The call probe's side of kKillVariable.
namespace tracelode::probe {

// Returns once the recorder has what it needs from process `pid`, which is about to be killed.
void GiveKillNotice(int32_t pid);

// A sandbox may end the process for making a socket.
void StopKillNotices();

}  // namespace tracelode::probe
