#pragma once

#include "record/runtimes/runtime.h"

namespace tracelode::record {

extern const Runtime kJavaRuntime;

}  // namespace tracelode::record
