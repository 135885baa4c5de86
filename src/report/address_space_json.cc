#include "analysis/stacks/functions.h"
#include "base/json/json_writer.h"
#include "report/address_space_report.h"
#include "report/json_parts.h"

namespace tracelode {
namespace {

class SpaceWriter {
 public:
  SpaceWriter(const Trace& trace, size_t limit, JsonWriter& json)
      : trace_(trace), functions_(trace), limit_(limit), json_(json) {}

  void Write(const SpaceView& view) {
    json_.BeginObject();
    WriteTotals(view);
    WriteList("holes", view.hole_classes, SIZE_MAX, [&](const HoleClass& holes) {
      json_.Field("at_least", holes.least);
      json_.Field("count", holes.count);
      json_.Field("bytes", holes.bytes);
    });
    WriteList("blame", view.blame, limit_, [&](const Blame& blame) {
      json_.Field("split_bytes", blame.split_bytes);
      json_.Field("regions", blame.regions);
      json_.Field("bytes", blame.bytes);
      json_.Field("since_ns", blame.since);
      WriteStack(functions_, blame.owner.stack, json_);
    });
    WriteList("failed_calls", view.failed_calls, limit_, [&](const FailedCall& failed) {
      json_.Field("time_ns", failed.call.time);
      json_.Field("call", NameOf(failed.call.action));
      json_.Field("error", NameOfVmError(failed.call.error));
      json_.Field("size", failed.call.addresses.size());
      json_.Field("largest_free", failed.largest_hole);
      json_.Field("free", failed.free);
      WriteStack(functions_, failed.call.owner.stack, json_);
    });
    WriteList("regions", LargestRegions(view, limit_), limit_, [&](const Region& region) {
      json_.Field("address", region.addresses.begin);
      json_.Field("size", region.addresses.size());
      json_.Field("committed", region.committed);
      json_.Field("discarded", region.discarded);
      json_.Field("since_ns", region.since);
      json_.Field("origin", NameOf(region.owner.origin));
      WriteStack(functions_, region.owner.stack, json_);
    });
    json_.EndObject();
  }

 private:
  void WriteTotals(const SpaceView& view) {
    json_.Field("pid", trace_.processes[view.space.process].pid);
    json_.Field("name", trace_.ProcessName(view.space.process));
    json_.Field("time_ns", view.time);
    json_.Field("source", NameOf(view.space.source));
    json_.Field("checked_ns", view.checked_at);
    json_.Field("lowest_address", view.limits.begin);
    json_.Field("address_limit", view.limits.end);
    json_.Field("granularity", view.granularity);
    json_.Field("reserved", view.reserved);
    json_.Field("committed", view.committed);
    json_.Field("discarded", view.discarded);
    json_.Field("unseen", view.unseen);
    json_.Field("images", view.images);
    json_.Field("beyond_limit", view.beyond);
    json_.Field("free", view.free);
    json_.Field("unusable", view.unusable);
    json_.Field("largest_free", view.largest_hole.size());
    json_.Field("largest_free_address", view.largest_hole.begin);
    json_.Field("region_count", view.regions.size());
    json_.Field("hole_count", view.holes.size());
    json_.Field("failed_call_count", view.failed_call_count);
    json_.Field("failed_calls_known", view.knows_failed_calls());
  }

  template <typename Row, typename WriteFields>
  void WriteList(std::string_view key, const std::vector<Row>& rows, size_t limit,
                 const WriteFields& write_fields) {
    json_.Objects(key, std::span(rows).first(std::min(limit, rows.size())), write_fields);
  }

  const Trace& trace_;
  Functions functions_;
  size_t limit_;
  JsonWriter& json_;
};

}  // namespace

void WriteAddressSpaceJson(const Trace& trace, std::span<const SpaceView> views, size_t limit,
                           Output& out) {
  JsonWriter json(out);
  SpaceWriter writer(trace, limit, json);
  json.BeginObject();
  WriteProblems(trace.problems, json);
  json.Key("processes").BeginArray();
  for (const SpaceView& view : views) writer.Write(view);
  json.EndArray();
  json.EndObject();
  json.Finish();
}

}  // namespace tracelode
