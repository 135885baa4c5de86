// Single records of the corpus, against what PerfView, Tx and libtrace published for them.
#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "base/io/inputs.h"
#include "formats/etl/container/buffer_unpacker.h"
#include "formats/etl/container/clock.h"
#include "formats/etl/etl_reader.h"
#include "formats/etl/records/memory_payloads.h"
#include "formats/etl/records/payloads.h"
#include "support/etl/corpus.h"
#include "support/etl/scenario.h"

namespace tracelode::test {
namespace {

using etl::Record;
using RecordVisitor = std::function<void(const Record&, TimeNs, uint16_t cpu)>;

struct Baseline {
  const char* stem;
  size_t event_lines;
  size_t count_lines;
};

constexpr auto kBaselines = std::to_array<Baseline>({{"pv-x64/net.4.5.2.x64", 480, 152},
                                                     {"pv-win7/net.4.5.x86", 495, 129},
                                                     {"pv-small/primitive-types", 6, 0},
                                                     {"pv-small/gcevents", 52, 21},
                                                     {"pv-small/gcrundownevents", 25, 10}});

etl::LogfileHeader ForEachRecord(const std::string& path, const RecordVisitor& visit) {
  Progress progress;
  const auto is_trace = [](std::string_view, Bytes head) { return etl::StartsLikeEtl(head); };
  const SharedSource file = UnpackPath(path, is_trace, progress).files.at(0).source;
  const etl::LogfileHeader header = etl::ReadLogfileHeader(file).value();
  const etl::Clock clock(header, 0);
  etl::BufferScanner scanner(*file, header);
  etl::BufferUnpacker unpacker;
  while (const std::optional<etl::BufferExtent> extent = scanner.Next()) {
    etl::RecordWalker walker = unpacker.Unpack(*file, header, *extent).Walk();
    while (const Record* record = walker.Next()) {
      visit(*record, clock.ToTime(record->ticks.value()).value(), extent->header.cpu);
    }
  }
  return header;
}

double ParseGrouped(std::string number) {
  std::erase(number, ',');
  return std::stod(number);
}

double NumberAfter(const std::string& line, const std::string& label) {
  return ParseGrouped(line.substr(line.find(label) + label.size(), 20));
}

// As the name maps write it: "k0f/-/46", or "GUID/143/37".
Counts CountsByMapKey(const Json& info) {
  Counts counts;
  for (const Json& provider : info["providers"]) {
    std::string id = provider["id"];
    if (id.starts_with("kernel-")) id.replace(0, 7, "k");
    for (const Json& event : provider["events"]) {
      const std::string event_id = event["id"].is_null() ? "-" : event["id"].dump();
      counts[fmt::format("{}/{}/{}", id, event_id, event["opcode"].dump())] = event["records"];
    }
  }
  return counts;
}

TEST_F(Corpus, EveryBaselineEventHasARecordWithItsTimeCpuAndLength) {
  for (const Baseline& baseline : kBaselines) {
    const std::string stem = PathOf(baseline.stem);
    std::multimap<TimeNs, std::pair<double, double>> records;
    ForEachRecord(stem + ".etl.zip", [&](const Record& record, TimeNs time, uint16_t cpu) {
      records.emplace(time, std::pair<double, double>(cpu, record.payload.size()));
    });

    size_t agreeing = 0;
    for (const std::string& line : Split(ReadFile(stem + ".baseline.txt"), '\n')) {
      if (!line.starts_with("EVENT ")) continue;
      const auto time = static_cast<TimeNs>(NumberAfter(line, "EVENT ") * 1e6);
      const std::pair expected(NumberAfter(line, "ProceNum="), NumberAfter(line, "DataLen="));
      const bool found =
          std::any_of(records.lower_bound(time - 1000), records.upper_bound(time + 1000),
                      [&](const auto& record) { return record.second == expected; });
      EXPECT_TRUE(found) << line;
      agreeing += found ? 1 : 0;
    }
    EXPECT_EQ(agreeing, baseline.event_lines) << baseline.stem;
  }
}

TEST_F(Corpus, EveryBaselineCountAgrees) {
  for (const Baseline& baseline : kBaselines) {
    if (baseline.count_lines == 0) continue;  // It has no name map.
    const Json info = Open(std::string(baseline.stem) + ".etl.zip").Info();
    Counts counts = CountsByMapKey(info);
    // PerfView leaves out idle samples, and the 20 helper methods in the Windows 7 trace.
    counts["k0f/-/46"] -= info["idle_samples"].get<int64_t>();
    if (baseline.count_lines == 129) counts["e13c0d23-ccbc-4e12-931b-d9cc2eee27e4/143/37"] -= 20;

    const Words lines = Split(ReadFile(PathOf(baseline.stem) + ".name-map.tsv"), '\n');
    EXPECT_EQ(lines.size(), 1 + baseline.count_lines);
    for (size_t i = 1; i < lines.size(); ++i) {
      const Words columns = Split(lines[i], '\t');
      EXPECT_EQ(counts[Split(columns[1], ' ').front()], std::stoll(columns[2])) << lines[i];
    }
  }
}

TEST_F(Corpus, SlowClockGivesWindowsOwnFiletime) {
  std::vector<std::tuple<TimeNs, int, int>> events;
  const etl::LogfileHeader header =
      ForEachRecord(PathOf("tx/HTTP_Server.etl"), [&](const Record& record, TimeNs time, uint16_t) {
        if (record.source != etl::RecordSource::kKernel)
          events.emplace_back(time, record.id, record.opcode);
      });
  ASSERT_EQ(events.size(), 2041U);
  const auto [time, id, opcode] = *std::min_element(events.begin(), events.end());
  EXPECT_EQ(id, 21);
  EXPECT_EQ(opcode, 28);
  EXPECT_EQ(header.start_filetime + time / 100, 129402940472257591U);
}

Json FieldsOf(const Record& record) {
  if (record.opcode == 98 || record.opcode == 99) {
    const etl::VmPayload payload = etl::ParseVmEvent(record).value();
    return {{"BaseAddress", payload.address},
            {"RegionSize", payload.size},
            {"ProcessId", payload.pid},
            {"Flags", payload.flags}};
  }
  if (record.opcode == 36) {
    const etl::ContextSwitchPayload payload = etl::ParseContextSwitch(record).value();
    return {{"NewThreadId", payload.new_tid},
            {"OldThreadId", payload.old_tid},
            {"OldThreadWaitReason", payload.wait_reason},
            {"OldThreadState", payload.old_state}};
  }
  if (record.opcode == 50) {
    const etl::ReadyThreadPayload payload = etl::ParseReadyThread(record).value();
    return {{"TThreadId", payload.tid}, {"Flag", payload.from_interrupt ? 1 : 0}};
  }
  const etl::SamplePayload payload = etl::ParseSample(record).value();
  return {{"InstructionPointer", payload.address}, {"ThreadId", payload.tid}};
}

TEST_F(Corpus, PayloadVectorsParse) {
  int checked = 0;
  for (const Json& vector : Json::parse(ReadFile(PathOf("payload-vectors/vectors.json")))) {
    const std::string payload = ByteWriter().Hex(vector["payload_hex"].get<std::string>()).bytes();
    const Json fields = FieldsOf({.pointer_size = vector["pointer_size"],
                                  .opcode = vector["opcode"],
                                  .payload = AsBytes(payload)});
    for (const auto& [key, value] : fields.items())
      EXPECT_EQ(value, vector["expected"][key]) << vector["name"] << key;
    ++checked;
  }
  EXPECT_EQ(checked, 7);
}

}  // namespace
}  // namespace tracelode::test
