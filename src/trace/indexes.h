#pragma once

#include "base/table.h"

namespace tracelode {

using FrameIndex = Index<struct FrameTag>;
using JitFunctionIndex = Index<struct JitFunctionTag>;
using ModuleIndex = Index<struct ModuleTag>;
using PlaceIndex = Index<struct PlaceTag>;
using ProcessIndex = Index<struct ProcessTag>;
using StackIndex = Index<struct StackTag>;
using StringIndex = Index<struct StringTag>;
using ThreadIndex = Index<struct ThreadTag>;

}  // namespace tracelode
