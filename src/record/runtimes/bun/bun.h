#pragma once

#include "record/runtimes/runtime.h"

namespace tracelode::record {

extern const Runtime kBunRuntime;

}  // namespace tracelode::record
