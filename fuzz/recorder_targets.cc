// What the profiled program, or an ordinary account, sends to a recorder that may have more rights.
#include <fcntl.h>
#include <fmt/core.h>

#include <cstring>

#include "base/io/output.h"
#include "base/text/paths.h"
#include "base/text/text.h"
#include "fuzz/parts.h"
#include "record/linux/instrument/instrumented_process.h"
#include "record/linux/os/descriptor.h"
#include "record/linux/os/shared_memory.h"
#include "record/linux/os/sockets.h"
#include "record/linux/perfetto/perfetto_producer.h"
#include "record/linux/perfetto/producer_heaps.h"
#include "record/linux/probe/call_ring_reader.h"
#include "record/linux/probe/probed_process.h"
#include "record/linux/proc/proc_files.h"
#include "record/runtimes/node/node_events.h"
#include "record/windows/task/task_protocol.h"
#include "support/byte_writer.h"
#include "support/record/fake_etw.h"
#include "trace/trackers/counter_tracker.h"

namespace tracelode::fuzz {
namespace {

using record::Descriptor;

// Above any real one, so that nothing is found under /proc.
constexpr OsId kFuzzedPid = 5'000'000;

// A recording of one process, which began when the monotonic clock read zero.
struct LiveTrace : perf::SessionObserver {
  static constexpr TimeNs kEnd = kSecond;

  void Finish(std::string_view input) {
    session.events().Finish();
    session.calls()->Finish();
    trace.recording.duration = kEnd;
    ExamineTrace(std::move(trace), input);
  }

  Trace trace;
  perf::Session session{trace,
                        {.observer = this,
                         .find_binary = [](const perf::MappingRecord&, const perf::BinaryJudge&) {},
                         .vm_source = VmSource::kProbe,
                         .sampling = perf::Sampling{.period = kMillisecond}}};
  HeapTracker heaps{trace};
  std::shared_ptr<perf::ProcessState> process =
      session.tasks().Thread(kFuzzedPid, kFuzzedPid).process;
};

// `slots` have no stamps.
Descriptor RingFile(std::string_view slots) {
  constexpr size_t kContentSize = sizeof(probe::Slot) - sizeof(uint32_t);
  Descriptor file(memfd_create(probe::kChannelName, MFD_CLOEXEC | MFD_ALLOW_SEALING));
  Require(ftruncate(file.get(), probe::kChannelSize) == 0 &&
              fcntl(file.get(), F_ADD_SEALS, F_SEAL_SHRINK) == 0,
          "a ring can be made");
  const record::SharedMemory memory(file, probe::kChannelSize);
  auto* header = reinterpret_cast<probe::RingHeader*>(memory.bytes().data());
  header->magic = probe::kRingMagic;
  for (auto* slot = reinterpret_cast<probe::Slot*>(header + 1);
       slots.size() >= kContentSize && header->reserved < probe::kChannelSlots;
       slots.remove_prefix(kContentSize), ++slot) {
    slot->stamp = probe::StampOf(header->reserved++);
    std::memcpy(&slot->tid_and_kind, slots.data(), sizeof(slot->tid_and_kind));
    std::memcpy(slot->words.data(), &slots[sizeof(slot->tid_and_kind)], sizeof(slot->words));
  }
  return file;
}

// Chromium's end of a producer's socket, and of the memory that it is sent.
class FuzzedChromium {
 public:
  explicit FuzzedChromium(Descriptor socket) : socket_(std::move(socket)) {}

  void Send(std::string_view frame) const {
    const std::string bytes = test::ByteWriter().U32(frame.size()).Raw(frame).bytes();
    send(socket_.get(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  }

  void TakeReplies() {
    std::array<char, 4096> buffer;
    iovec content = {buffer.data(), buffer.size()};
    for (;;) {
      alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
      msghdr message = {.msg_iov = &content,
                        .msg_iovlen = 1,
                        .msg_control = control.data(),
                        .msg_controllen = control.size()};
      if (recvmsg(socket_.get(), &message, MSG_DONTWAIT) <= 0) return;
      if (const cmsghdr* header = CMSG_FIRSTHDR(&message))
        pages_ = Descriptor(LoadOrZero<int>({CMSG_DATA(header), sizeof(int)}, 0));
    }
  }

  void WriteFirstPage(std::string_view bytes) const {
    static_cast<void>(pwrite(pages_.get(), bytes.data(), bytes.size(), 0) < 0);
  }

  // As the one packet of the first page's one chunk, which is complete.
  void WritePacket(std::string_view packet) {
    const size_t size = packet.size();
    const uint64_t padded_size = 0x808080 | (size & 0x7F) | (size >> 7 & 0x7F) << 8;
    WriteFirstPage(test::ByteWriter()
                       .U64(1 << 28 | 3)
                       .U32(chunks_++)
                       .U16(1)
                       .U16(1)
                       .U32(padded_size)
                       .Raw(packet)
                       .bytes());
  }

 private:
  Descriptor socket_;
  Descriptor pages_;
  uint32_t chunks_ = 0;
};

class ScriptedLine : public record::TaskLine {
 public:
  explicit ScriptedLine(std::string_view lines) : lines_(lines) {}

  void Send(const std::string& line) override {
    Require(line.find('\n') == std::string::npos, "a line of the task is one line");
    has_started_ |= line == "started";
  }
  std::optional<std::string> Receive(std::chrono::milliseconds /*patience*/) override {
    return is_open() ? std::optional(std::string(TakeUntil(lines_, '\n'))) : std::nullopt;
  }
  bool is_open() const override { return !lines_.empty(); }
  bool has_started() const { return has_started_; }

 private:
  std::string_view lines_;
  bool has_started_ = false;
};

}  // namespace

// The parts are the slots of the probe's ring, and of the instrumentation library's.
bool RunRing(std::string_view input) {
  LiveTrace live;
  std::string_view rest = input;
  const record::ProbeContext probe = {
      live.trace,
      live.session,
      live.heaps,
      0,
      {.heap_interval = input.size() % 2 * 4096, .records_vm = true}};
  record::ProbedProcess probed(probe, live.process,
                               *record::ProbeRing::Open(RingFile(TakePart(rest)),
                                                        probe::kChannelSlots, probe::kChannelSize));
  record::LibraryContext library = {live.trace,
                                    live.session,
                                    0,
                                    ReportedHeaps(live.trace, live.heaps),
                                    MarkerTracker(live.trace),
                                    CounterTracker(live.trace.counters),
                                    [&](ProcessIndex, TimeNs time) { probed.Release(time); }};
  record::InstrumentedProcess instrumented(library, live.process);
  const Descriptor channel = RingFile(rest);
  instrumented.Add(*record::LibraryChannel::Open(fmt::format("/proc/self/fd/{}", channel.get())));

  probed.Advance(LiveTrace::kEnd);
  instrumented.Finish(LiveTrace::kEnd, live.trace.problems);
  probed.Finish(LiveTrace::kEnd);
  probed.ReportProblems(live.trace.problems);
  live.Finish(input);
  return true;
}

// Records with their return addresses. Each gets the stamp and checksum that it needs.
bool RunCallRing(std::string_view input) {
  LiveTrace live;
  std::optional<record::CallRingReader> ring = record::CallRingReader::Create();
  Require(ring.has_value(), "a ring can be made");
  auto* header = reinterpret_cast<probe::CallRingHeader*>(ring->bytes().data());
  const std::span words(reinterpret_cast<uint64_t*>(header + 1),
                        (ring->bytes().size() - sizeof(*header)) / sizeof(uint64_t));
  for (ByteReader reader(AsBytes(input)); !reader.empty();) {
    const auto record = reader.Read<probe::CallRecord>();
    const uint64_t start = header->reserved.fetch_add(probe::kCallFramesOffset + record.depth);
    uint64_t checksum = words[start % words.size()] = probe::CallStampOf(start);
    const auto put = [&](size_t offset, uint64_t word) {
      checksum = probe::AddToChecksum(checksum, words[(start + offset) % words.size()] = word);
    };
    for (size_t i = 0; i < record.depth; ++i) put(probe::kCallFramesOffset + i, reader.U64());
    const auto fields = std::bit_cast<std::array<uint64_t, probe::kCallRecordWords>>(record);
    for (size_t i = 0; i < fields.size(); ++i) put(probe::kCallRecordOffset + i, fields[i]);
    words[(start + 1) % words.size()] = checksum;
  }

  live.session.ledger()->SwitchIn(0, live.session.tasks().Thread(kFuzzedPid, kFuzzedPid), 0);
  ring->Read(0);
  ring->Advance(LiveTrace::kEnd, live.session);
  live.session.Stop(LiveTrace::kEnd);
  live.session.events().Finish();
  Require(live.trace.samples.size() == LiveTrace::kEnd / kMillisecond,
          "calls name a thread's time, and do not change it");
  live.trace.samples.SortByTime();
  live.Finish(input);
  return true;
}

// A message of steps. Each may write a page or a packet, and then send a frame.
bool RunProducer(std::string_view input) {
  enum Field : uint32_t { kSteps = 1, kFrame = 1, kPage = 2, kPacket = 3 };
  LiveTrace live;
  auto [own_end, other_end] = record::MakeSocketPair();
  FuzzedChromium chromium(std::move(other_end));
  record::ProducerHeaps heaps(live.trace, live.session, live.heaps, 4096);
  record::PerfettoProducer producer(
      std::move(own_end), {.trace = live.trace, .session = live.session, .heaps = &heaps});
  for (const Message& step : Message(AsBytes(input)).Parts(kSteps)) {
    if (step.Has(kPage)) chromium.WriteFirstPage(step.Text(kPage));
    if (step.Has(kPacket)) chromium.WritePacket(step.Text(kPacket));
    chromium.Send(step.Text(kFrame));
    if (!producer.Serve()) break;
    chromium.TakeReplies();
    if (!step.Has(kFrame)) producer.Scrape();
  }
  producer.Finish();
  for (const uint64_t address : {0x1000, 0x2000, 0x3000})
    live.process->jit_names->Name(address, LiveTrace::kEnd, live.trace);
  const bool is_known = producer.process().valid();
  live.Finish(input);
  return is_known;
}

// The file of V8's events that one thread of Node writes.
bool RunNodeEvents(std::string_view input) {
  LiveTrace live;
  FileOutput file(fmt::format("{0}/{1}.{2}.{2}.v8-events", ScratchFolder(),
                              InodeOf("/proc/self/ns/pid").value_or(0), kFuzzedPid));
  file.Write(input);
  file.Commit();
  record::InnerIds tasks(live.session.tasks());
  record::NodeEvents events(ScratchFolder(), /*origin=*/0, live.trace, live.session, tasks);
  events.Finish();
  events.AddSlowData();
  const bool has_slices = !live.trace.markers.rows.empty();
  live.trace.markers.SortByTime();
  live.Finish(input);
  return has_slices;
}

// The parts are the lines for one side of the task, and what a killed recorder wrote down.
bool RunTask(std::string_view input) {
  const std::string_view lines = TakePart(input);
  test::FakeEtw etw;
  const std::string before = etw.state.Text();
  etw.state.journal = input;
  ScriptedLine line(lines);
  record::ServeTask(line, etw, {kSecond, uint64_t{1} << 30}, ScratchFolder());
  Require(!input.empty() || etw.state.Text() == before, "the task leaves the machine as it was");
  if (line.has_started()) return true;
  try {
    for (const std::string& path :
         record::TaskRecording(std::make_unique<ScriptedLine>(lines), {}, "folder").Stop().files) {
      Require(AsPath(path).parent_path() == "folder", "the task names only files in its folder");
    }
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace tracelode::fuzz
