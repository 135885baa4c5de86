#pragma once

#include <string>
#include <vector>

#include "record/runtimes/node/node_etw.h"
#include "record/windows/etw/conversion.h"

namespace tracelode::record {

// Turns \Device\HarddiskVolume3\x and the kernel's other forms into C:\x.
PathTranslation DrivePaths();

// In nanoseconds. ETW's timestamps and Node's process.hrtime come from it too.
uint64_t ReadPerformanceCounter();

// It tries the command if that is Node, and the Node on the PATH.
NodeSupport FindNodeSupport(const Launch& launch);

}  // namespace tracelode::record
