#include "formats/v8/heapprofile_reader.h"

#include <fmt/core.h>

#include "base/error.h"
#include "formats/v8/call_frame.h"
#include "formats/v8/heap_profile.h"

namespace tracelode::v8 {

void ReadHeapProfiles(const std::vector<Input>& files, SnapshotImport& import) {
  HeapProfiles profiles(import.trace(), import.heaps());
  for (size_t number = 0; number < files.size(); ++number) {
    const Input& file = files[number];
    import.BeginFile({file.name, file.source->size()}, "heapprofile");
    const SampledHeap profile = ReadSampledHeap(file);

    const NodeFileName name = ParseNodeFileName(FileNameOf(file), "Heap");
    import.NameProcess(name.pid, name.pid == kUnknownOsId ? "v8" : "node");
    const TimeNs time = import.UntimedMoment(name.pid, number, files.size());
    const HeapOwner owner = {import.ThreadOf(import.ProcessAt(time, name.pid)), name.worker};
    if (!profiles.Add(profile, time, owner)) {
      throw Error(fmt::format("{} is JSON, but not a .heapprofile with a head", file.name));
    }
    import.trace().recording.records += profile.samples.size();
  }
}

}  // namespace tracelode::v8
