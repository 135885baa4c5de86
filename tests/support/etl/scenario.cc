#include "support/etl/scenario.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>

namespace tracelode::test {
namespace {

constexpr int64_t kNsPerSecond = 1'000'000'000;
// Scenario time 0 is this long after the machine started.
constexpr int64_t kUptimeNs = kScenarioUptime.count() * kNsPerSecond;

int64_t ToTicks(const EtlSession& session, int64_t nanoseconds) {
  const int64_t uptime = kUptimeNs + nanoseconds;
  const int64_t ticks = uptime / kNsPerSecond * session.frequency +
                        uptime % kNsPerSecond * session.frequency / kNsPerSecond;
  return session.clock_type == 2 ? static_cast<int64_t>(session.boot_filetime) + ticks : ticks;
}

EtlSession ParseSession(const ScenarioLine& line) {
  static const std::map<std::string, uint32_t> kClocks = {
      {"counter", 1}, {"system", 2}, {"cycles", 3}, {"unknown", 9}};
  EtlSession session;
  session.buffer_size = line.Id("buffer", session.buffer_size);
  session.cpu_count = line.Id("cpus", session.cpu_count);
  session.os_build = line.Id("build", session.os_build);
  session.clock_type = kClocks.at(line.Text("clock", "counter"));
  session.frequency = static_cast<int64_t>(line.Number("frequency", session.frequency));
  session.boot_filetime += ParseTime(line.Text("boot", "0s")) / 100;
  session.pointer_size = line.Number("bits", 64) / 8;
  session.is_compressed = line.HasWord("compressed");
  session.is_circular = line.HasWord("circular");
  session.is_closed = !line.HasWord("unclosed");
  session.events_lost = line.Id("events_lost");
  session.buffers_lost = line.Id("buffers_lost");

  const int64_t start = ParseTime(line.Text("start", "0s"));
  session.start_ticks = ToTicks(session, start);
  session.start_filetime = session.boot_filetime + (kUptimeNs + start) / 100;
  line.CheckAllUsed();
  const size_t known_words =
      1 + int{session.is_compressed} + int{session.is_circular} + int{!session.is_closed};
  if (line.words().size() > known_words) throw std::invalid_argument("unknown word in the session");
  return session;
}

}  // namespace

std::string BuildEtl(std::string_view scenario) {
  std::vector<ScenarioLine> lines;
  ScenarioLine session("");
  for (const std::string& text : Split(scenario, '\n')) {
    const ScenarioLine line(text);
    if (line.words().empty()) continue;
    if (line.words().front() == "session") {
      session = line;
    } else {
      lines.push_back(line);
    }
  }
  // ETW writes in time order, but a scenario reads better grouped by subject.
  std::stable_sort(lines.begin(), lines.end(), [](const ScenarioLine& a, const ScenarioLine& b) {
    return ParseTime(a.words().front()) < ParseTime(b.words().front());
  });

  std::string buffers;
  ScenarioWriter writer(session, [&](const std::string& buffer) { buffers += buffer; });
  for (const ScenarioLine& line : lines) writer.Write(line);
  writer.writer().FlushAll();
  return writer.writer().HeaderBuffer() + buffers;
}

std::vector<size_t> BufferOffsets(const std::string& etl) {
  std::vector<size_t> offsets = {0};
  while (offsets.back() < etl.size()) {
    uint32_t size = 0;
    std::memcpy(&size, &etl[offsets.back()], sizeof(size));
    offsets.push_back(offsets.back() + size);
  }
  return offsets;
}

ScenarioWriter::ScenarioWriter(const ScenarioLine& session, EtlWriter::BufferSink sink)
    : session_(ParseSession(session)), writer_(session_, std::move(sink)) {}

int64_t ScenarioWriter::Ticks(int64_t nanoseconds) const {
  return ToTicks(session_, nanoseconds);
}

void ScenarioWriter::Write(const ScenarioLine& line) {
  static const std::map<std::string, void (ScenarioWriter::*)()> kVerbs = {
      {"process", &ScenarioWriter::WriteProcess},
      {"thread", &ScenarioWriter::WriteThread},
      {"image", &ScenarioWriter::WriteImage},
      {"volume", &ScenarioWriter::WriteVolume},
      {"interval", &ScenarioWriter::WriteInterval},
      {"sample", &ScenarioWriter::WriteSample},
      {"stack", &ScenarioWriter::WriteSeparateStack},
      {"key", &ScenarioWriter::WriteKeyDefinition},
      {"switch", &ScenarioWriter::WriteSwitch},
      {"switches", &ScenarioWriter::WriteCompactSwitches},
      {"ready", &ScenarioWriter::WriteReady},
      {"heap", &ScenarioWriter::WriteHeapEvent},
      {"vm", &ScenarioWriter::WriteVmEvent},
      {"view", &ScenarioWriter::WriteMappedView},
      {"js", &ScenarioWriter::WriteScriptFunction},
      {"source", &ScenarioWriter::WriteScriptSource},
      {"clr", &ScenarioWriter::WriteManagedMethod},
      {"event", &ScenarioWriter::WriteTraceLoggingEvent},
      {"wpp", &ScenarioWriter::WriteWpp},
      {"raw", &ScenarioWriter::WriteRaw},
      {"flush", &ScenarioWriter::WriteFlush}};
  if (line.words().size() != 2) throw std::invalid_argument("a line starts with a time and a verb");
  const std::vector<std::string> verb = Split(line.words()[1], '.');
  line_ = &line;
  action_ = verb.size() > 1 ? verb[1] : "";
  ticks_ = Ticks(ParseTime(line.words()[0]));
  (this->*kVerbs.at(verb[0]))();
  line.CheckAllUsed();
}

void ScenarioWriter::WriteWpp() {
  constexpr uint16_t kSequenceGuidTimestampIds = 0x01 | 0x02 | 0x08 | 0x20;
  ByteWriter body;
  body.U8(0).U8(0x90).U16(line_->Number("id")).U16(kSequenceGuidTimestampIds | 0x80).U32(1);
  body.Guid(line_->Text("provider")).U64(ticks_).U32(1).U32(2).Hex(line_->Text("payload"));
  writer_.Add(0, ByteWriter().U16(2 + body.bytes().size()).Raw(body.bytes()).bytes());
}

void ScenarioWriter::WriteRaw() {
  const HeaderKind of_kernel = line_->Has("by") ? HeaderKind::kSystem : HeaderKind::kPerfInfo;
  Emit({.header = line_->Has("provider") ? HeaderKind::kEvent : of_kernel,
        .tid = line_->Id("by"),
        .group = static_cast<uint8_t>(line_->Number("group")),
        .provider = line_->Text("provider"),
        .id = static_cast<uint16_t>(line_->Number("id")),
        .opcode = static_cast<uint8_t>(line_->Number("opcode")),
        .version = static_cast<uint8_t>(line_->Number("version", 2)),
        .payload = ByteWriter().Hex(line_->Text("payload")).bytes()});
  WriteStacks(ticks_, line_->Id("tid", line_->Id("by")));
}

void ScenarioWriter::WriteFlush() {
  writer_.Flush(static_cast<uint16_t>(line_->Number("cpu")),
                static_cast<uint16_t>(line_->Number("flags")));
}

void ScenarioWriter::Emit(EtlRecord record) {
  record.pointer_size = PointerSize();
  record.ticks = ticks_;
  if (record.pid == 0) record.pid = line_->Id("pid", PidOf(record.tid));
  writer_.Add(static_cast<uint16_t>(line_->Number("cpu")), Encode(record));
}

size_t ScenarioWriter::PointerSize() const {
  return line_->Number("bits", session_.pointer_size * 8) / 8;
}

uint32_t ScenarioWriter::PidOf(uint32_t tid) const {
  const auto found = pid_of_thread_.find(tid);
  return found == pid_of_thread_.end() ? 0 : found->second;
}

}  // namespace tracelode::test
