#pragma once

#include <optional>
#include <string>
#include <vector>

#include "record/machine.h"
#include "speedometer/cycle_result.h"
#include "speedometer/settings.h"

namespace tracelode::speedometer {

struct Failure {
  std::string browser;
  uint64_t cycle = 0;
  std::string reason;
};

struct Manifest {
  std::string written_by;  // Tracelode's version.
  std::string started_at;
  record::Machine machine;
  Settings settings;
  uint64_t cycles = 0;
  uint16_t port = 0;  // Scripts are known by their URLs, so a resumed run tries it again.
  std::vector<Failure> failures;
};

// The folder that docs/reference/comparing.md describes. Every later release must read what this
// writes.
class Archive {
 public:
  // Both throw an Error: this if the folder holds anything, and the next if it is no archive.
  static Archive Create(const std::string& folder, const Settings& settings);
  static Archive Open(const std::string& folder);
  static bool IsAt(const std::string& folder);

  Manifest& manifest() { return manifest_; }
  const Manifest& manifest() const { return manifest_; }
  void SaveManifest() const;
  // If no cycle has finished or failed, so that the same folder can be named again.
  void RemoveIfUnused() const;
  // Throws a UsageError that names one which differs.
  void CheckSameSettings(const Settings& settings) const;

  std::string PathOf(std::string_view name) const;
  std::string TracePath(const Browser& browser, uint64_t cycle) const;
  // Where a cycle's files are until it has finished, so that no half run is taken for a whole one.
  std::string UnfinishedPath(const Browser& browser, uint64_t cycle, std::string_view ending) const;

  bool Has(const Browser& browser, uint64_t cycle) const;
  void AddCycle(const Browser& browser, const CycleResult& result) const;
  std::vector<CycleResult> ReadCycles(const Browser& browser) const;

 private:
  explicit Archive(std::string folder) : folder_(std::move(folder)) {}

  std::string CyclePath(const Browser& browser, uint64_t cycle, std::string_view ending) const;

  std::string folder_;
  Manifest manifest_;
};

constexpr uint64_t kMostCycles = 9999;

}  // namespace tracelode::speedometer
