#pragma once

#include <span>
#include <string>
#include <vector>

#include "formats/etl/container/decode_files.h"

namespace tracelode::etl {

// Turns the kernel's "\Device\HarddiskVolume2\x" into "C:\x".
class VolumeNames {
 public:
  explicit VolumeNames(std::span<const KeptRecord> records);

  std::string Translate(const std::string& path) const;

 private:
  HashMap<std::string, std::string> drives_;
};

// The files that the kernel's keys have stood for over time.
class FileNames {
 public:
  FileNames(const DecodedFiles& decoded, StringPool& strings);

  // None if the trace does not say.
  StringIndex At(uint64_t key, TimeNs time);
  StringIndex OfPath(const std::string& kernel_path) {
    return strings_.Intern(volumes_.Translate(kernel_path));
  }

 private:
  struct Naming {
    TimeNs time = 0;
    KernelEvent event = KernelEvent::kFileName;
    Bytes path;
    StringIndex name;  // Made on first use, since a rundown lists every open file.
  };

  StringPool& strings_;
  VolumeNames volumes_;
  HashMap<uint64_t, std::vector<Naming>> by_key_;
};

}  // namespace tracelode::etl
