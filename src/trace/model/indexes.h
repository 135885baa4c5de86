#pragma once

#include "base/containers/table.h"

namespace tracelode {

using CodePieceIndex = Index<struct CodePieceTag>;
using CounterIndex = Index<struct CounterTag>;
using FrameIndex = Index<struct FrameTag>;
using HeapIndex = Index<struct HeapTag>;
using JitFunctionIndex = Index<struct JitFunctionTag>;
using ModuleIndex = Index<struct ModuleTag>;
using PlaceIndex = Index<struct PlaceTag>;
using ProcessIndex = Index<struct ProcessTag>;
using SiteIndex = Index<struct SiteTag>;
using StackEventTypeIndex = Index<struct StackEventTypeTag>;
using StackIndex = Index<struct StackTag>;
using StringIndex = Index<struct StringTag>;
using ThreadIndex = Index<struct ThreadTag>;
using VmSpaceIndex = Index<struct VmSpaceTag>;

}  // namespace tracelode
