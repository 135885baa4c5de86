#pragma once

#include <string>
#include <vector>

#include "record/etw/conversion.h"

namespace tracelode::record {

// Turns \Device\HarddiskVolume3\x and the kernel's other forms into C:\x.
PathTranslation DrivePaths();

}  // namespace tracelode::record
