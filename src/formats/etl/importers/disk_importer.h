#pragma once

#include "formats/etl/importers/file_names.h"
#include "formats/etl/importers/system_events.h"

namespace tracelode::etl {

// Reads, writes and flushes of disks, and the page faults that wait for one.
class DiskImporter {
 public:
  DiskImporter(FileNames& names, SystemEvents& events) : names_(names), events_(events) {}

  void Import(const ReplayedOperation& operation);
  void ImportHardFault(const ReplayedOperation& operation);

 private:
  FileNames& names_;
  SystemEvents& events_;
  // Only a request's start has its stack, and only its completion the rest. By the request's IRP.
  HashMap<uint64_t, SystemEvents::Owner> issuers_;
};

}  // namespace tracelode::etl
