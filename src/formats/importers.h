#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/io/inputs.h"
#include "formats/common/snapshot_import.h"
#include "formats/etl/supplements.h"
#include "formats/perf/binaries.h"

// The list of input formats. A new one needs a folder with its reader, and an entry in
// importers.cc.
namespace tracelode {

// What a format is recognised by.
struct FileHead {
  std::string_view path;
  Bytes bytes;
  std::set<std::string> json_keys;  // See json::OuterKeysOf.
};

struct Importer;
// In the order of the list.
using FilesByFormat = std::map<const Importer*, std::vector<Input>>;

struct ImportContext {
  const FilesByFormat& files;  // Of all formats.
  const perf::BinarySearch& find_binary;
  const etl::Supplements& etl_supplements;
  Trace& trace;
  Progress& progress;
  bool keeps_strings = false;           // Of heap snapshots.
  SnapshotImport* snapshots = nullptr;  // Once the recording has been read.
};

// How the files of a format combine with each other, and with those of other formats.
enum class ImportRole {
  kWholeRecording,
  kPartOfRecording,
  kSideFile,        // Of perf.data, whose importer reads it.
  kSnapshots,       // Of memory. They can go with any recording, and each file stands alone.
  kSnapshotSeries,  // The same, but the files are read together.
};

// Of formats that hold little more than stacks and their sums.
constexpr int kRankOfSums = 3;

struct Importer {
  std::string_view name;
  std::string_view description;  // As in "a .tlode file".
  ImportRole role = ImportRole::kWholeRecording;
  // An archive may hold a recording beside what was made from it. Only the lowest rank is read.
  int rank = 0;
  bool limits_stack_depth = false;  // Itself, so that no pass over the stacks is needed.
  bool (*recognises)(const FileHead&) = nullptr;
  void (*read)(const std::vector<Input>&, const ImportContext&) = nullptr;

  bool reads_recording() const { return role <= ImportRole::kPartOfRecording; }
  bool reads_snapshots() const { return role >= ImportRole::kSnapshots; }
};

// The first that recognises a file reads it.
std::span<const Importer> Importers();
const Importer& ImporterNamed(std::string_view name);

}  // namespace tracelode
