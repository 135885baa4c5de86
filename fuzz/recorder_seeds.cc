// Seeds in the forms of what a recorder receives, from the kernel, Chromium and the probe.
#include <fmt/core.h>

#include "base/archive/inflate.h"
#include "base/io/protobuf.h"
#include "binary/elf_file.h"
#include "fuzz/parts.h"
#include "probe/channel.h"
#include "support/foreign_files.h"
#include "support/perf_pipe.h"
#include "support/sample_files.h"

namespace tracelode::fuzz {
namespace {

using test::ByteWriter;

std::string PerfRecords(const std::string& build_id) {
  test::PerfPipe perf;
  perf.Note(3, 0x2000, ByteWriter().U32(100).U32(101).Narrow("app"));
  perf.Map(0x400000, "/no-such-folder/app", build_id);
  perf.Map(0x900000, "//anon");
  perf.Map(0xA00000, "/no-such-folder/jit-100.dump");
  perf.Map(0xB00000, "/no-such-folder/marker-100-101.txt");
  for (const uint64_t address : {0x401010, 0x900010, 0x900110, 0x900210}) perf.Sample(1, address);
  perf.Note(14, 0x2000, ByteWriter());
  perf.Note(14, 0, ByteWriter());
  perf.Call(9, {0, 0x4000, 3, 0x22}, 0x10000);
  perf.Call(10, {0x11000, 0x1000, 0}, 0);
  perf.Call(25, {0x12000, 0x2000, 0x8000, 1}, 0x40000);
  perf.Note(7, 0, ByteWriter().U32(200).U32(100).U32(200).U32(101).U64(0));
  perf.Call(11, {0x10000, 0x1000}, 0);
  perf.Note(2, 0, ByteWriter().U64(1).U64(5));
  perf.Note(4, 0, ByteWriter().U32(100).U32(1).U32(101).U32(1).U64(0));
  return perf.bytes();
}

// What a process of Chromium writes: code, marks, heap samples and totals of memory.
std::vector<MessageWriter> ChromiumPackets(uint64_t pid, uint64_t start) {
  const auto named = [](uint64_t id, std::string_view text) {
    return MessageWriter().Add(1, id).Add(2, text);
  };
  MessageWriter interned;
  interned.Add(1, named(1, "blink.user_timing")).Add(2, named(1, "mark")).Add(31, named(1, "f"));
  interned.Add(32, MessageWriter().Add(1, 1).Add(2, 1).Add(3, 1).Add(7, 3).Add(8, 14));
  interned.Add(33, MessageWriter().Add(1, 1).Add(4, MessageWriter().Add(1, "app.js")));
  interned.Add(34, MessageWriter().Add(1, 1).Add(3, "a.wasm"))
      .Add(35, MessageWriter().Add(1, 1).Add(2, pid));
  interned.Add(50, named(1, "partition_alloc"))
      .Add(16, named(1, "AB1"))
      .Add(17, named(1, "chrome"));
  interned.Add(19, MessageWriter().Add(1, 1).Add(2, 1).Add(7, 1));
  interned.Add(6, MessageWriter().Add(1, 1).Add(3, 1).Add(4, 0x10))
      .Add(6, MessageWriter().Add(1, 2).Add(4, 0x1004));
  interned.Add(7, MessageWriter().Add(1, 1).Add(2, 2).Add(2, 1));

  std::vector<MessageWriter> packets;
  const auto add = [&](uint32_t field, const MessageWriter& content) -> MessageWriter& {
    packets.push_back(MessageWriter().Add(8, start += 1'000'000).Add(10, 2).Add(field, content));
    return packets.back();
  };
  add(12, interned).Add(13, 1);
  add(6, MessageWriter()
             .Add(1, MessageWriter().Add(1, 64).Add(3, 1).Add(4, 1000))
             .Add(1, MessageWriter().Add(1, 3).Add(2, start)));
  add(60, MessageWriter().Add(4, MessageWriter().Add(1, pid).Add(2, 1).Add(5, "main")));
  add(99, MessageWriter().Add(1, 1).Add(3, 1).Add(4, 4).Add(5, 0x1000).Add(6, 16));
  add(101, MessageWriter().Add(1, 1).Add(3, 1).Add(4, "w").Add(5, 1).Add(7, 0x3000).Add(8, 16));
  add(103, MessageWriter().Add(3, 0x1000).Add(4, 0x2000).Add(5, 16));
  for (const uint64_t type : {1, 3, 2}) add(11, MessageWriter().Add(3, 1).Add(9, type).Add(10, 1));
  for (const uint64_t bytes : {4096, 8192, 512}) {
    const MessageWriter task = MessageWriter().Add(2, pid).Add(3, 1);
    add(135, MessageWriter().Add(1, task).Add(6, 1).Add(10, 1).Add(11, bytes));
  }
  add(9, MessageWriter().Add(1, MessageWriter().Add(1, pid).Add(3, 100)));
  const MessageWriter total = MessageWriter().Add(2, "malloc/allocated_objects").Add(4, 1000);
  add(73, MessageWriter().Add(3, MessageWriter().Add(1, pid).Add(2, total)));
  return packets;
}

// A ring's slots, without their stamps.
class SlotWriter {
 public:
  void Add(probe::SlotKind kind, const std::array<uint64_t, 3>& words) {
    Begin(kind).U64(time_ += 1000).U64(words[0]).U64(words[1]).U64(words[2]);
  }

  void Stack(uint64_t key) {
    Add(probe::SlotKind::kStack, {key, 3, 1});
    Begin(probe::SlotKind::kMore).U64(0x1008).U64(0x2008).U64(0x3008).U64(0);
  }

  void Message(probe::MessageType type, const ByteWriter& content) {
    ByteWriter message;
    message.U64(time_ += 1000).U16(static_cast<uint8_t>(type)).U16(content.bytes().size());
    const std::string bytes = message.Raw(content.bytes()).PadTo(probe::kSlotBytes).bytes();
    for (size_t start = 0; start < bytes.size(); start += probe::kSlotBytes) {
      Begin(start == 0 ? probe::SlotKind::kMessage : probe::SlotKind::kMore)
          .Raw(bytes.substr(start, probe::kSlotBytes));
    }
  }

  const std::string& bytes() const { return slots_.bytes(); }

 private:
  ByteWriter& Begin(probe::SlotKind kind) {
    return slots_.U32(7 << 8 | static_cast<uint8_t>(kind));
  }

  ByteWriter slots_;
  uint64_t time_ = 0;
};

}  // namespace

Seeds PerfSeeds(const std::string& folder) {
  const ByteWriter lines =
      ByteWriter().U64(0x900000).U64(1).U64(0x900000).U32(7).U32(0).Narrow("/a.js");
  const ByteWriter move = ByteWriter().Zeros(16).U64(0x900000).U64(0x900100).U64(0x20).U64(0);
  const std::string side_files =
      fmt::format("{0}{1}{2}{3}{4}{0}900200 20 JS:*mapped /b.js:1:2\n{0}1001000 1009000 phase\n{0}",
                  kPartBreak, test::DumpHeader(), test::DumpRecord(2, 1'001'000, lines),
                  test::DumpLoad(1'001'000, 0x900000, 0x20, "JS:*f /a.js:6:1"),
                  test::DumpRecord(1, 1'007'500, move));
  const std::string program = SmallElfFile(folder, "g++ -s -Wl,-z,norelro");
  const std::string records = PerfRecords(ElfFile(SourceOf(program)).build_id());

  // The same in a file, whose header lists the first event and one feature, the host's name.
  constexpr uint64_t kData = 104 + 128;
  const std::string data = records.substr(16);
  ByteWriter file;
  file.Raw("PERFILE2").U64(104).U64(128).U64(104).U64(128).U64(kData).U64(data.size());
  file.Zeros(16).U64(1 << 3).Zeros(24).Raw(data.substr(8, 112)).U64(0).U64(0).Raw(data);
  file.U64(kData + data.size() + 16).U64(8).U32(4).Raw("host");
  return {records + side_files, records + side_files + program, file.bytes() + side_files};
}

Seeds PerfettoSeeds(const std::string& /*folder*/) {
  MessageWriter trace;
  for (const MessageWriter& packet : ChromiumPackets(100, test::kScenarioStartNs))
    trace.Add(1, packet);
  const std::string packed = "\x78\x9C" + std::string(AsText(Deflate(AsBytes(trace.bytes()))));
  return {trace.bytes(), test::PerfettoTrace(/*has_samples=*/true),
          MessageWriter().Add(1, MessageWriter().Add(50, packed)).bytes()};
}

Seeds ProducerSeeds(const std::string& /*folder*/) {
  constexpr uint64_t kPid = 5'000'000;
  const auto call = [](uint64_t method, const MessageWriter& arguments) {
    const MessageWriter body = MessageWriter().Add(2, method).Add(3, arguments);
    return MessageWriter().Add(1, MessageWriter().Add(2, method).Add(5, body));
  };
  MessageWriter steps;
  steps.Add(1, MessageWriter().Add(1, MessageWriter().Add(2, 1).Add(3, "")));
  steps.Add(1, call(1, MessageWriter().Add(3, fmt::format("org.chromium-{}", kPid))))
      .Add(1, call(2, {}));
  for (const char* source : {"dev.v8.code", "org.chromium.native_heap_profiler"})
    steps.Add(1, call(3, MessageWriter().Add(1, MessageWriter().Add(1, source))));
  steps.Add(1, call(5, MessageWriter().Add(1, 1)));
  const MessageWriter commit = MessageWriter().Add(1, MessageWriter().Add(1, 0).Add(2, 0));
  MessageWriter patched = steps;
  for (const MessageWriter& packet : ChromiumPackets(kPid, 0))
    steps.Add(1, call(4, commit).Add(3, packet));

  // A packet that goes on in the next chunk, and whose size is patched in.
  const auto page = [](uint64_t state, uint64_t chunk, uint64_t flags) {
    return ByteWriter()
        .U64(1 << 28 | state)
        .U32(chunk)
        .U16(1)
        .U16(2 | flags << 10)
        .U32(0x808082)
        .Hex("4001")
        .U32(0x808082)
        .Hex("5002")
        .bytes();
  };
  const MessageWriter patch = MessageWriter().Add(1, 6).Add(2, "\x82");
  patched.Add(1, MessageWriter().Add(2, page(1, 0, 0)))
      .Add(1, call(4, commit).Add(2, page(3, 0, 6)));
  patched.Add(1,
              call(4, MessageWriter().Add(2, MessageWriter().Add(2, 1).Add(3, 0).Add(4, patch))));
  patched.Add(1, call(4, commit).Add(2, page(3, 1, 1)));
  return {steps.Add(1, "").bytes(), patched.bytes()};
}

Seeds CallRingSeeds(const std::string& /*folder*/) {
  ByteWriter calls;
  for (const uint64_t time : {5'000'000, 9'000'000, 40'000'000}) {
    calls.U64(time).U64(time).U64(100).U64(0x7000).U16(0).U16(1).U16(2).U16(0x101);
    calls.U64(0x401010).U64(0x401030);
  }
  return {calls.bytes()};
}

Seeds RingSeeds(const std::string& /*folder*/) {
  using probe::MessageType;
  using probe::SlotKind;
  SlotWriter probe;
  probe.Stack(1);
  probe.Add(SlotKind::kAllocation, {0x5000, 4096, 1});
  probe.Add(SlotKind::kAllocation, {0x7000, 64, 1});
  probe.Add(SlotKind::kFree, {0x7000});
  probe.Add(SlotKind::kCallEntry, {0, 0x4000, 3});
  probe.Add(SlotKind::kCallReturn, {0x10000, 1, uint64_t{0x22} << 32 | 9});

  SlotWriter library;
  library.Message(MessageType::kTurnedOn, ByteWriter());
  library.Stack(2);
  const auto code =
      ByteWriter().U64(0x1000).U64(16).U32(3).U32(14).U32(0).U32(1).Narrow("f").Narrow("a.js");
  library.Message(MessageType::kCodeListed, code);
  library.Message(MessageType::kBegin, ByteWriter().U64(0).Narrow("span").U8(0).Narrow("n").U64(1));
  library.Message(MessageType::kInstant,
                  ByteWriter().Narrow("mark").U8(3).Narrow("why").Narrow("so"));
  library.Message(MessageType::kByteCount, ByteWriter().U64(100).Narrow("cache"));
  for (const MessageType type :
       {MessageType::kPool, MessageType::kAllocate, MessageType::kFree, MessageType::kReset}) {
    library.Message(
        type, ByteWriter().U64(1).U64(0).U64(0).U64(0x5000).U64(32).U64(2).Narrow("arena").Narrow(
                  "malloc"));
  }
  library.Message(MessageType::kEnd, ByteWriter().U64(0).Narrow("span"));
  library.Message(MessageType::kCodeUnload, code);
  library.Message(MessageType::kCodeLoad, code);
  const std::string both = probe.bytes() + std::string(kPartBreak) + library.bytes();
  return {both, both + "x"};
}

Seeds NodeEventsSeeds(const std::string& /*folder*/) {
  return {
      "map-create,100,0x10\ntracelode-clock,5000000,0,0\ntracelode-gc,6000000,7000000,4\n"
      "code-deopt,3000,512,0x1000,-1,40,deopt-eager,<a.js:2:60> inlined at <a.js:4:1>,wrong map\n"
      "tracelode-no-log,0,0,0\n"};
}

Seeds TaskSeeds(const std::string& /*folder*/) {
  const std::string request =
      "tracelode-task 1\nrate 1000\nwaits 1\nvm 1\nheap 1\nheap-program app.exe\nmegabytes 10\n"
      "ring 1\nurl-filter .*\\.example\nstart\nstop\n";
  return {request,
          request + std::string(kPartBreak) + "i\t\t10000\nt\tapp.exe\t1\ns\tname\tC:\\a\\b.etl\n",
          "started\nended early\nnote this\nfile kernel.etl\nstopped\n"};
}

}  // namespace tracelode::fuzz
