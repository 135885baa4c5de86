#pragma once

#include <span>

#include "formats/etl/importers/system_events.h"

// What .NET's garbage collector reports.
namespace tracelode::etl {

// Whether ImportClrCollections() wants it.
bool IsClrGcEvent(const Record& record);

void ImportClrCollections(std::span<const KeptRecord> records, SystemEvents& events);

// A tick comes about every 100 KB. It weighs all bytes since the last, and has the type and stack
// of the object that crossed the line.
void ImportAllocationTick(const ReplayedOperation& operation, SystemEvents& events);

}  // namespace tracelode::etl
