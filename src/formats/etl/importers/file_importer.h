#pragma once

#include <optional>

#include "formats/etl/importers/file_names.h"
#include "formats/etl/importers/system_events.h"

namespace tracelode::etl {

// What programs ask of the file system, whether or not it reaches a disk.
class FileImporter {
 public:
  FileImporter(FileNames& names, SystemEvents& events) : names_(names), events_(events) {}

  void Import(const ReplayedOperation& operation);
  // Those whose end was not logged become instants.
  void Finish();

 private:
  struct Started {
    TimeNs time = 0;
    std::string_view name;
    SystemEvents::Owner owner;
    StringIndex file;
    std::optional<uint64_t> bytes;  // That a read or write asks for.
    uint64_t offset = 0;
  };

  struct Outcome {
    TimeNs time = 0;
    uint64_t bytes = 0;
    uint32_t status = 0;
  };

  void Begin(const ReplayedOperation& operation);
  void End(const ReplayedOperation& operation);
  void Add(const Started& started, std::optional<Outcome> outcome);

  FileNames& names_;
  SystemEvents& events_;
  HashMap<uint64_t, Started> started_;         // By IRP.
  HashMap<uint64_t, StringIndex> open_files_;  // By file object.
  bool has_kernel_creates_ = false;
};

}  // namespace tracelode::etl
