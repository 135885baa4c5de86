#include "record/windows/etw/conversion.h"

#include <map>
#include <set>

#include "analysis/transform/extract.h"
#include "base/error.h"
#include "binary/pe_file.h"
#include "formats/load_trace.h"

namespace tracelode::record {
namespace {

constexpr ProblemKind kUnidentifiedImages = {
    "unidentified_images",
    "Modules whose file was gone, changed or unreadable when the recording stopped",
    "The trace lacks their PDB's identity, so no symbol server can name their frames. Keep a "
    "program in place until the recording has been written."};

// The kernel rounds a size up to pages, and sometimes adds a few.
bool FitsEvent(uint64_t size_in_file, uint64_t size_in_event) {
  return size_in_event >= size_in_file && size_in_event - size_in_file < kWindowsGranularity;
}

class ImageIdentities {
 public:
  explicit ImageIdentities(const PathTranslation& translate) : translate_(translate) {}

  void Complete(Module& module, StringPool& strings) {
    const auto [known, is_new] =
        known_.try_emplace({module.path, module.size, module.checksum, module.link_time});
    if (is_new) known->second = Identified(module, strings);
    module = known->second;
  }

  bool HasFailed(const Module& module) const { return failed_.contains(module.path); }

 private:
  Module Identified(Module module, StringPool& strings) {
    const std::string path = translate_(std::string(strings[module.path]));
    module.path = strings.Intern(path);
    try {
      if (const SharedSource file = TryOpenFile(path)) {
        const PeFile image(file);
        // A rundown has no link times. Another build's identity would give wrong names.
        if (FitsEvent(image.image_size(), module.size) && image.checksum() == module.checksum &&
            (module.link_time == 0 || module.link_time == image.link_time())) {
          const PdbReference pdb = image.Pdb();
          module.size = image.image_size();
          module.link_time = image.link_time();
          module.debug_file = strings.Intern(pdb.path);
          module.debug_id = strings.Intern(pdb.debug_id);
          return module;
        }
      }
    } catch (const Error&) {
      // It is no image any more.
    }
    failed_.insert(module.path);
    return module;
  }

  const PathTranslation& translate_;
  std::map<std::tuple<StringIndex, uint64_t, uint32_t, uint32_t>, Module> known_;
  std::set<StringIndex> failed_;
};

bool IsParentOf(const Process& parent, const Process& child) {
  return parent.pid == child.parent_pid && parent.lifetime.begin <= child.lifetime.begin &&
         child.lifetime.begin <= parent.lifetime.end;
}

}  // namespace

Trace ReadOwnEtl(const std::vector<std::string>& files, const PathTranslation& translate,
                 etl::Supplements supplements, Progress& progress) {
  ImageIdentities identities(translate);
  supplements.complete_image = [&](Module& module, StringPool& strings) {
    identities.Complete(module, strings);
  };
  Trace trace = LoadTrace(files, progress, {}, supplements);
  // Many drivers have no file, and no frame either.
  std::set<ModuleIndex> unidentified;
  for (const Frame& frame : trace.frames) {
    if (frame.type() != Frame::Type::kNative) continue;
    const Module& module = trace.modules[frame.module()];
    if (!module.debug_id.valid() && identities.HasFailed(module))
      unidentified.insert(frame.module());
  }
  for (const ModuleIndex module : unidentified)
    trace.problems.Add(kUnidentifiedImages, 1, trace.ModuleName(module));
  return trace;
}

std::optional<Trace> FamilyIn(const Trace& trace, OsId pid, bool was_launched) {
  std::vector<ProcessIndex> family;
  for (const ProcessIndex index : trace.processes.indexes()) {
    const Process& process = trace.processes[index];
    // While we hold a process open its pid is not used again, but it may have been before.
    if (process.pid == pid && (family.empty() || was_launched)) family = {index};
  }
  if (family.empty()) return std::nullopt;

  Table<ProcessIndex, bool> is_member(trace.processes.size());
  is_member[family.front()] = true;
  for (size_t next = 0; next < family.size(); ++next) {
    const Process& parent = trace.processes[family[next]];
    for (const ProcessIndex index : trace.processes.indexes()) {
      if (is_member[index] || !IsParentOf(parent, trace.processes[index])) continue;
      is_member[index] = true;
      family.push_back(index);
    }
  }
  const SelectionRequest request = {
      .picked_processes = family, .include_idle = true, .include_open_waits = true};
  std::vector<std::string> notes;
  return Extract(trace, Selection(trace, request), {.has_foreign_stacks = false}, notes);
}

}  // namespace tracelode::record
