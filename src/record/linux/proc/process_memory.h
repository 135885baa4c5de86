#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/io/byte_reader.h"
#include "record/linux/proc/proc_files.h"

namespace tracelode::record {

// The memory of a process that goes on running.
class ProcessMemory {
 public:
  virtual ~ProcessMemory() = default;
  // Returns the part of the buffer that it filled.
  virtual Bytes Read(uint64_t address, std::span<uint8_t> buffer) = 0;
  // One word from each address. Empty unless all could be read.
  virtual std::vector<uint64_t> ReadWords(std::span<const uint64_t> addresses) = 0;
};

class LiveMemory : public ProcessMemory {
 public:
  explicit LiveMemory(OsId pid) : pid_(pid) {}

  Bytes Read(uint64_t address, std::span<uint8_t> buffer) override {
    return ReadProcessMemory(pid_, address, buffer);
  }
  std::vector<uint64_t> ReadWords(std::span<const uint64_t> addresses) override {
    return ReadProcessWords(pid_, addresses);
  }

 private:
  OsId pid_;
};

// Words of a process's memory that together stay the same for as long as one thing stays in place.
class Fingerprint {
 public:
  void Add(uint64_t address, uint64_t word) {
    addresses_.push_back(address);
    words_.push_back(word);
  }
  bool IsUnchangedIn(ProcessMemory& memory) const { return memory.ReadWords(addresses_) == words_; }
  // The same, but also if the words cannot be read, as when the process has ended.
  bool IsUnchangedOrGone(ProcessMemory& memory) const {
    const std::vector<uint64_t> now = memory.ReadWords(addresses_);
    return now.empty() || now == words_;
  }

 private:
  std::vector<uint64_t> addresses_;
  std::vector<uint64_t> words_;
};

}  // namespace tracelode::record
