// The scenario verbs for the kernel's events.
#include <algorithm>

#include "support/etl/scenario.h"

namespace tracelode::test {
namespace {

// Rundown records are logged by the recorder, not by the process that they describe.
constexpr uint32_t kRecorderPid = 99996;

const std::map<std::string, uint8_t> kLifetimeOpcodes = {
    {"start", 1}, {"end", 2},    {"present", 3}, {"rundown", 4},
    {"load", 10}, {"unload", 2}, {"name", 72}};

const std::map<std::string, uint8_t> kThreadStates = {
    {"ready", 1}, {"terminated", 4}, {"waiting", 5}};

// A scenario lists frames outermost first, as folded output does. "0x10*3" repeats one.
std::vector<uint64_t> InnermostFirst(const std::string& frames) {
  std::vector<uint64_t> addresses;
  for (const std::string& frame : Split(frames, ',')) {
    const std::vector<std::string> parts = Split(frame, '*');
    addresses.insert(addresses.begin(), parts.size() > 1 ? ParseNumber(parts[1]) : 1,
                     ParseNumber(parts[0]));
  }
  return addresses;
}

}  // namespace

void ScenarioWriter::EmitKernel(HeaderKind header, uint8_t group, uint8_t opcode, uint8_t version,
                                const ByteWriter& payload) {
  static const std::map<std::string, HeaderKind> kHeaders = {
      {"system", HeaderKind::kSystem},     {"compact", HeaderKind::kCompact},
      {"perfinfo", HeaderKind::kPerfInfo}, {"full", HeaderKind::kFull},
      {"instance", HeaderKind::kInstance}, {"event", HeaderKind::kEvent}};
  const uint32_t logger_tid = line_->Id("by", kRecorderPid);
  Emit({.header = line_->Has("header") ? kHeaders.at(line_->Text("header")) : header,
        .pid = line_->Has("by") ? PidOf(logger_tid) : kRecorderPid,
        .tid = logger_tid,
        .group = group,
        .opcode = opcode,
        .version = version,
        .hardware_counters = static_cast<uint8_t>(line_->Number("counters")),
        .payload = payload.bytes()});
}

void ScenarioWriter::WriteProcess() {
  const auto version = static_cast<uint8_t>(line_->Number("version", 4));
  ByteWriter payload = Payload();
  payload.Pointer(line_->Number("key", 0x8000))
      .U32(line_->Id("pid"))
      .U32(line_->Id("parent"))
      .Zeros(8);
  if (version >= 3) payload.Pointer(0x187000);
  if (version >= 4) payload.U32(0);
  if (line_->Text("user") == "none") {
    payload.U32(0);
  } else {
    payload.Pointer(0x12345678).Pointer(0).Hex("010200000000000520000000").U32(544);
  }
  payload.Narrow(line_->Text("name"));
  const std::string command = line_->Text("command");
  if (version >= 2) payload.Wide(command);
  if (version >= 4) payload.Wide("").Wide("");
  if (version >= 5) payload.U64(0);
  EmitKernel(HeaderKind::kSystem, 0x03, kLifetimeOpcodes.at(action_), version, payload);
}

void ScenarioWriter::WriteThread() {
  pid_of_thread_[line_->Id("tid")] = line_->Id("pid");
  ByteWriter payload = Payload();
  payload.U32(line_->Id("pid")).U32(line_->Id("tid"));
  if (action_ != "name") {
    for (int field = 0; field < 7; ++field) payload.Pointer(0x41414141);
    payload.U32(0).Hex("08050200");
  }
  if (line_->Has("name")) payload.Wide(line_->Text("name"));
  EmitKernel(HeaderKind::kSystem, 0x05, kLifetimeOpcodes.at(action_), 3, payload);
}

void ScenarioWriter::WriteImage() {
  const uint64_t base = line_->Number("base");
  const uint64_t size = line_->Number("size", 0x1000);
  const uint32_t pid = line_->Id("pid");
  if (line_->Text("merged") != "no") {
    const std::string provider = "b3e675d7-2554-4f18-830b-2762732560de";
    ByteWriter id = Payload();
    id.Pointer(base).Pointer(size).U32(pid).U32(line_->Number("link_time", 1)).Wide("original.dll");
    Emit({.header = HeaderKind::kFull, .provider = provider, .opcode = 0, .payload = id.bytes()});
    ByteWriter pdb = Payload();
    pdb.Pointer(base).U32(pid).Guid(line_->Text("guid", "00000000-0000-0000-0000-000000000001"));
    pdb.U32(line_->Number("age", 1)).Narrow(line_->Text("pdb", "any.pdb"));
    Emit({.header = HeaderKind::kFull, .provider = provider, .opcode = 36, .payload = pdb.bytes()});
  }
  ByteWriter payload = Payload();
  payload.Pointer(base).Pointer(size).U32(pid).Zeros(12).Pointer(base).Zeros(16).Wide(
      line_->Text("path"));
  EmitKernel(HeaderKind::kSystem, action_ == "load" ? 0x03 : 0x14, kLifetimeOpcodes.at(action_), 3,
             payload);
}

void ScenarioWriter::WriteVolume() {
  Emit({.header = HeaderKind::kFull,
        .provider = "9b79ee91-b5fd-41c0-a243-4248e266e9d0",
        .opcode = 35,
        .payload = Payload().Wide(line_->Text("device")).Wide(line_->Text("drive")).bytes()});
}

void ScenarioWriter::WriteInterval() {
  ByteWriter payload = Payload();
  payload.U32(line_->Number("source")).U32(ParseTime(line_->Text("period")) / 100).U32(10000);
  EmitKernel(HeaderKind::kSystem, 0x0F, 73, 2, payload);
}

void ScenarioWriter::WriteSample() {
  const std::vector<uint64_t> innermost =
      InnermostFirst(line_->Text("kernel", line_->Text("stack")));
  ByteWriter payload = Payload();
  payload.Pointer(line_->Number("ip", innermost.empty() ? 0 : innermost.front()));
  payload.U32(line_->Id("tid")).U16(1).U8(8 << 3 | line_->Number("dpc")).U8(0);
  EmitKernel(HeaderKind::kPerfInfo, 0x0F, 46, 2, payload);
  WriteStacks(ticks_, line_->Id("tid"));
}

void ScenarioWriter::WriteSeparateStack() {
  WriteStacks(Ticks(ParseTime(line_->Text("owner"))), line_->Id("tid"));
}

void ScenarioWriter::WriteStacks(int64_t owner_ticks, uint32_t tid) {
  const std::vector<std::pair<std::string, uint8_t>> forms = {
      {"kernel", 32}, {"kernel_key", 37}, {"stack", 32}, {"key", 38}};
  for (const auto& [setting, opcode] : forms) {
    if (!line_->Has(setting)) continue;
    ByteWriter payload = Payload();
    payload.U64(owner_ticks).U32(line_->Id("pid", PidOf(tid))).U32(tid);
    for (const uint64_t word : InnermostFirst(line_->Text(setting))) payload.Pointer(word);
    EmitKernel(HeaderKind::kPerfInfo, 0x18, opcode, 2, payload);
  }
}

void ScenarioWriter::WriteKeyDefinition() {
  static const std::map<std::string, uint8_t> kOpcodes = {{"deleted", 35}, {"rundown", 36}};
  ByteWriter payload = Payload();
  payload.Pointer(line_->Number("key"));
  for (const uint64_t address : InnermostFirst(line_->Text("stack"))) payload.Pointer(address);
  EmitKernel(HeaderKind::kPerfInfo, 0x18, kOpcodes.at(action_), 2, payload);
}

void ScenarioWriter::WriteSwitch() {
  ByteWriter payload = Payload();
  payload.U32(line_->Id("new"))
      .U32(line_->Id("old"))
      .Hex("08090000")
      .U8(line_->Number("reason", 6))
      .U8(1);
  payload.U8(kThreadStates.at(line_->Text("state", "waiting"))).U8(0).U32(0).U32(0);
  EmitKernel(HeaderKind::kPerfInfo, 0x05, 36, 2, payload);
  WriteStacks(ticks_, line_->Id("new"));
}

// Each packet is "TIME:0" for the idle thread or "TIME:TID:STATE", in the shortest form that fits.
void ScenarioWriter::WriteCompactSwitches() {
  const std::vector<std::string> packets = Split(line_->Text("leaving"), ',');
  const int64_t first = Ticks(ParseTime(Split(packets.front(), ':').front()));
  std::vector<uint32_t> tids;
  ByteWriter body;
  int64_t previous = first;
  for (const std::string& packet : packets) {
    const std::vector<std::string> parts = Split(packet, ':');
    const uint64_t delta = Ticks(ParseTime(parts[0])) - previous;
    previous += static_cast<int64_t>(delta);
    const auto tid = static_cast<uint32_t>(ParseNumber(parts[1]));
    if (tid == 0) {
      const bool is_short = delta < 1U << 14;
      body.Number(delta << 2 | (is_short ? 0 : 1), is_short ? 2 : 4);
      continue;
    }
    const uint64_t index = std::find(tids.begin(), tids.end(), tid) - tids.begin();
    if (index == tids.size()) tids.push_back(tid);
    const uint64_t state = ParseNumber(parts[2]);
    if (delta < 1U << 17) {
      body.U32(2 | index << 2 | 5 << 6 | state << 9 | delta << 15);
    } else {
      body.U32(3 | delta << 2).U32(index | state << 4 | 9 << 10 | 77 << 15);
    }
  }
  tids.resize(16);
  ByteWriter payload = Payload();
  payload.U64(first);
  for (const uint32_t tid : tids) payload.U32(tid);
  EmitKernel(HeaderKind::kPerfInfo, 0x05, 37, 2, payload.Zeros(16).Raw(body.bytes()));
}

void ScenarioWriter::WriteHeapEvent() {
  static const std::map<std::string, uint8_t> kOpcodes = {
      {"alloc", 33}, {"realloc", 34}, {"destroy", 35}, {"free", 36}};
  ByteWriter payload = Payload();
  payload.Pointer(line_->Number("heap", 0x10000));
  if (action_ == "alloc") payload.Pointer(line_->Number("size"));
  if (action_ != "destroy") payload.Pointer(line_->Number("address"));
  if (action_ == "realloc")
    payload.Pointer(line_->Number("old")).Pointer(line_->Number("size")).Pointer(1);
  if (action_ != "destroy") payload.U32(2);
  const uint32_t tid = line_->Id("tid");
  Emit({.header = HeaderKind::kSystem,
        .tid = tid,
        .group = 0x10,
        .opcode = kOpcodes.at(action_),
        .version = 2,
        .payload = payload.bytes()});
  WriteStacks(ticks_, tid);
}

void ScenarioWriter::WriteVmEvent() {
  static const std::map<std::string, uint8_t> kOpcodes = {
      {"alloc", 98}, {"free", 99}, {"present", 128}, {"rundown", 129}, {"reset", 134}};
  const uint32_t tid = line_->Id("tid", kRecorderPid);
  ByteWriter payload = Payload();
  payload.Pointer(line_->Number("address")).Pointer(line_->Number("size"));
  if (action_ == "reset") {
    payload.U32(line_->Id("kind"));
  } else {
    payload.U32(line_->Id("pid", PidOf(tid))).U32(line_->Id("flags"));
  }
  if (line_->Has("committed")) payload.Pointer(line_->Number("committed"));
  Emit({.header = line_->Text("header") == "perfinfo" ? HeaderKind::kPerfInfo : HeaderKind::kSystem,
        .pid = line_->Has("tid") ? PidOf(tid) : kRecorderPid,
        .tid = tid,
        .group = 0x02,
        .opcode = kOpcodes.at(action_),
        .version = 2,
        .payload = payload.bytes()});
  WriteStacks(ticks_, tid);
}

void ScenarioWriter::WriteMappedView() {
  static const std::map<std::string, uint8_t> kOpcodes = {
      {"map", 37}, {"unmap", 38}, {"present", 39}, {"rundown", 40}};
  const auto version = static_cast<uint8_t>(line_->Number("version", 3));
  ByteWriter payload = Payload();
  payload.Pointer(line_->Number("address")).Pointer(0x1234).U64(0).Pointer(line_->Number("size"));
  if (version >= 3) payload.U64(0);
  EmitKernel(HeaderKind::kPerfInfo, 0x04, kOpcodes.at(action_), version,
             payload.U32(line_->Id("pid")));
}

void ScenarioWriter::WriteReady() {
  ByteWriter payload = Payload();
  payload.U32(line_->Id("tid")).U8(1).U8(0).U8(line_->Number("dpc")).U8(0);
  EmitKernel(line_->Has("by") ? HeaderKind::kSystem : HeaderKind::kPerfInfo, 0x05, 50, 2, payload);
  WriteStacks(ticks_, line_->Id("by"));
}

}  // namespace tracelode::test
