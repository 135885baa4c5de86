#pragma once

#include "record/runtimes/runtime.h"

namespace tracelode::record {

extern const Runtime kDenoRuntime;

}  // namespace tracelode::record
