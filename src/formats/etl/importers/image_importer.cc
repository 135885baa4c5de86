#include "formats/etl/importers/image_importer.h"

#include <string>
#include <tuple>

#include "base/containers/hash.h"
#include "base/text/debug_id.h"
#include "base/text/text.h"
#include "formats/etl/etl_problems.h"
#include "formats/etl/importers/file_names.h"
#include "formats/etl/importers/process_importer.h"
#include "formats/etl/records/payloads.h"

namespace tracelode::etl {
namespace {

struct ImageIdentity {
  uint32_t link_time = 0;
  StringIndex pdb_name;
  StringIndex pdb_key;
};

// Identity events repeat the time, pid and base of the image event that they describe.
using ImageIdentities = HashMap<std::tuple<TimeNs, uint32_t, uint64_t>, ImageIdentity>;

ImageIdentities ReadIdentities(std::span<const KeptRecord> records, Trace& trace) {
  ImageIdentities identities;
  for (const KeptRecord& kept : records) {
    const Record record = kept.Parse();
    ByteReader reader(record.payload);
    const uint64_t base = reader.Pointer(record.pointer_size);
    if (record.opcode == kImageIdOpcode) reader.Skip(record.pointer_size);  // Size.
    ImageIdentity& identity = identities[{kept.time, reader.U32(), base}];
    if (record.opcode == kImageIdOpcode) {
      identity.link_time = reader.U32();
    } else {
      const Bytes guid = reader.Take(sizeof(Guid));
      const uint32_t age = reader.U32();
      identity.pdb_name = trace.strings.Intern(ReadNarrowText(reader));
      if (reader.ok()) identity.pdb_key = trace.strings.Intern(DebugIdOf(guid, age));
    }
    if (!reader.ok()) trace.problems.Add(kMalformedRecords, 1, "image identities");
  }
  return identities;
}

}  // namespace

void ImportImages(const DecodedFiles& decoded, const Supplements& supplements,
                  ProcessTracker& processes, BatchCodeResolver& code, Trace& trace) {
  const ImageIdentities identities = ReadIdentities(decoded.About(Topic::kImageIdentity), trace);
  const VolumeNames volumes(decoded.About(Topic::kVolume));

  for (const KeptRecord& kept : decoded.About(Topic::kImage)) {
    const Record record = kept.Parse();
    const std::optional<ImagePayload> image = ParseImage(record);
    if (!image) {
      trace.problems.Add(kMalformedRecords, 1, "image events");
      continue;
    }
    const auto found = identities.find({kept.time, image->pid, image->base});
    const ImageIdentity identity = found == identities.end() ? ImageIdentity() : found->second;
    // Drivers loaded during the trace are logged for the System process.
    const bool is_kernel =
        image->pid == kIdleId ||
        (image->pid == kSystemPid && image->base >= KernelStart(record.pointer_size));
    Module module = {trace.strings.Intern(volumes.Translate(image->path)),
                     image->size,
                     identity.link_time != 0 ? identity.link_time : image->link_time,
                     image->checksum,
                     identity.pdb_name,
                     identity.pdb_key,
                     is_kernel};
    if (supplements.complete_image && !module.debug_id.valid())
      supplements.complete_image(module, trace.strings);
    const ProcessIndex process =
        is_kernel ? ProcessIndex() : processes.ProcessAt(kept.time, ToOsId(image->pid));
    code.ObserveModule(ObservationOf(record), kept.time, process, image->base, module);
  }

  if (identities.empty() && !supplements.complete_image)
    trace.problems.Add(kUnmergedTrace, trace.modules.size());
}

}  // namespace tracelode::etl
