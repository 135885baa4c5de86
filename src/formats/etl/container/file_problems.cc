#include "formats/etl/container/file_problems.h"

#include <algorithm>

#include "base/containers/hash.h"
#include "formats/etl/etl_problems.h"

namespace tracelode::etl {
namespace {

// A CPU fills its buffers in time order, so one that lies before its predecessor in the file
// has overwritten an older one.
bool BuffersAreOutOfOrder(uint16_t file, const DecodedFiles& decoded) {
  HashMap<uint16_t, uint32_t> last_number_by_cpu;
  for (const DecodedBuffer& buffer : decoded.buffers) {
    if (buffer.file != file || buffer.first_time == kAfterTrace) continue;
    if (std::exchange(last_number_by_cpu[buffer.cpu], buffer.number) > buffer.number) return true;
  }
  return false;
}

}  // namespace

bool ReportFileProblems(std::span<const EtlFile> files, const DecodedFiles& decoded,
                        ProblemList& problems) {
  bool records_were_lost = false;
  for (size_t index = 0; index < files.size(); ++index) {
    const EtlFile& file = files[index];
    const LogfileHeader& header = file.header;
    const FileTally& tally = decoded.tallies[index];
    const auto report = [&](const ProblemKind& kind, uint64_t count) {
      problems.Add(kind, count, file.name);
    };
    const auto report_loss = [&](const ProblemKind& kind, uint64_t count) {
      report(kind, count);
      records_were_lost |= count > 0;
    };

    // Neighbouring damaged buffers can be taken for one, so they spoil the count.
    const bool lacks_buffers = tally.damaged_buffers == 0 && tally.buffers < header.buffers_written;
    const bool has_wrapped =
        header.IsCircular() && BuffersAreOutOfOrder(static_cast<uint16_t>(index), decoded);
    const bool is_full = header.IsCircular() && header.maximum_size_mb != 0 &&
                         file.source->size() + header.buffer_size > uint64_t{header.maximum_size_mb}
                                                                        << 20;
    const bool was_never_closed =
        !header.is_guessed && header.end_filetime == 0 && header.buffers_written == 0;
    const bool overwrote = has_wrapped || (lacks_buffers && is_full);
    const bool is_cut = tally.cut_buffers > 0 || was_never_closed || (lacks_buffers && !overwrote);

    report_loss(kTruncatedFile, is_cut ? 1 : 0);
    report_loss(kWrappedFile, overwrote ? 1 : 0);
    report_loss(kDamagedBuffers, tally.damaged_buffers);
    report_loss(kLostEvents, header.events_lost);
    const bool header_counts_loss = header.events_lost > 0 || header.buffers_lost > 0;
    report_loss(kLostBuffers,
                header_counts_loss ? header.buffers_lost : tally.buffers_marking_loss);
    report_loss(kMalformedRecords, tally.malformed_records);
    report(kDamagedHeader, header.is_guessed || !ClockFrequency(header) ? 1 : 0);
    report(kUnrelatedFiles, AreFromOneBoot(header, files.front().header) ? 0 : 1);
  }
  problems.Add(kDuplicateEvents, decoded.duplicate_records);
  return records_were_lost;
}

}  // namespace tracelode::etl
