// The messages are those of Perfetto's wire_protocol.proto, producer_port.proto and
// commit_data_request.proto.
#include "record/linux/perfetto/perfetto_producer.h"

#include <sys/socket.h>

#include <array>
#include <cstring>

#include "base/text/units.h"
#include "record/linux/os/clock.h"
#include "record/linux/os/sockets.h"
#include "record/linux/proc/proc_files.h"
#include "trace/engines/process_roles.h"

namespace tracelode::record {
namespace {

// A method's number is its position plus one. The others are acknowledged and ignored.
enum Method : uint64_t {
  kInitialize = 1,
  kGetCommands,
  kRegisterDataSource,
  kCommitData,
  kSourceStarted
};
constexpr auto kMethodNames = std::to_array<std::string_view>(
    {"InitializeConnection", "GetAsyncCommand", "RegisterDataSource", "CommitData",
     "NotifyDataSourceStarted", "UnregisterDataSource", "UpdateDataSource", "RegisterTraceWriter",
     "UnregisterTraceWriter", "NotifyDataSourceStopped", "ActivateTriggers", "Sync"});

enum FrameField : uint32_t { kRequest = 2, kBind = 3, kBindReply = 4, kCall = 5, kCallReply = 6 };

using perfetto::kV8DataSource;

constexpr std::string_view kTrackEventSource = "track_event";

// Not `devtools.timeline`: it turns off Blink's fast parser for innerHTML, and so makes some pages
// take 70% longer. `blink` has the same stages of rendering. `toplevel` would repeat the tasks.
// `v8.execute` has an event for each tiering check, and a long loop that Maglev has inlined makes
// 100,000 of those a second.
constexpr auto kEngineCategories = std::to_array<std::string_view>(
    {"blink", "rail", "disabled-by-default-devtools.timeline", "disabled-by-default-network", "v8",
     "v8.wasm", "disabled-by-default-v8.compile", "disabled-by-default-v8.gc", "cppgc"});

MessageWriter TrackEventConfig(bool wants_engine_events) {
  enum Field : uint32_t { kDisabled = 1, kEnabled = 2, kWholeTimestamps = 5 };
  MessageWriter config;
  config.Add(kDisabled, "*").Add(kWholeTimestamps, 1);
  config.Add(kEnabled, "blink.user_timing").Add(kEnabled, "blink.console");
  if (wants_engine_events) {
    for (const std::string_view category : kEngineCategories) config.Add(kEnabled, category);
  }
  return config;
}

}  // namespace

PerfettoProducer::PerfettoProducer(Descriptor socket, const ProducerContext& context)
    : socket_(std::move(socket)),
      trace_(context.trace),
      session_(context.session),
      origins_(context.origins),
      wants_engine_events_(context.wants_engine_events),
      wants_script_texts_(context.wants_script_texts),
      heaps_(context.heaps),
      chunks_([this](uint16_t writer, Bytes packet) { packets_->Read(writer, packet); }) {}

bool PerfettoProducer::Serve() {
  constexpr uint32_t kLargestFrame = uint32_t{1} << 20;
  std::array<char, 16384> buffer;
  const ssize_t count = recv(socket_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (count <= 0) return count < 0 && errno == EAGAIN;
  received_.append(buffer.data(), count);

  Bytes rest = AsBytes(received_);
  for (;;) {
    ByteReader reader(rest);
    const uint32_t size = reader.U32();
    const Bytes frame = reader.Take(size);
    is_broken_ |= size > kLargestFrame;
    if (!reader.ok()) break;
    HandleFrame(Message(frame));
    rest = reader.rest();
  }
  received_.erase(0, received_.size() - rest.size());
  return !is_broken_;
}

void PerfettoProducer::Scrape() {
  if (!packets_) return;
  pages_.PeekAll();
  Deliver();
}

uint64_t PerfettoProducer::Finish() {
  if (!packets_) return 0;
  pages_.TakeAll();
  chunks_.Finish();
  pages_.PeekAll();
  const TimeNs now = TimeSince(origins_.monotonic, ReadClock(CLOCK_MONOTONIC));
  packets_->CloseOpenSlices(std::min(now, trace_.processes[process_->index].lifetime.end));
  Deliver();
  if (heaps_ != nullptr) {
    // The end may have come in the middle of the last one.
    constexpr TimeNs kLongestWriting = 100 * kMillisecond;
    for (const perfetto::NativeSnapshot& snapshot : packets_->TakeOpenSnapshots()) {
      if (now - snapshot.time > kLongestWriting) AddSnapshot(snapshot);
    }
    heaps_->Forget(process_->index);
  }
  return chunks_.losses() + packets_->losses() + (is_broken_ ? 1 : 0);
}

void PerfettoProducer::HandleFrame(const Message& frame) {
  enum BindField : uint32_t {
    kSuccess = 1,
    kServiceId = 2,
    kMethods = 3,
    kMethodId = 1,
    kName = 2
  };
  if (frame.Has(kCall)) HandleCall(frame.Number(kRequest), frame.Part(kCall));
  if (!frame.Has(kBind)) return;
  MessageWriter reply;
  reply.Add(kSuccess, 1).Add(kServiceId, 1);
  for (size_t i = 0; i < kMethodNames.size(); ++i) {
    reply.Add(kMethods, MessageWriter().Add(kMethodId, i + 1).Add(kName, kMethodNames[i]));
  }
  Send(MessageWriter().Add(kRequest, frame.Number(kRequest)).Add(kBindReply, reply));
}

void PerfettoProducer::HandleCall(uint64_t request, const Message& call) {
  enum CallField : uint32_t { kMethod = 2, kArguments = 3, kWantsNoReply = 4 };
  enum ArgumentField : uint32_t {
    kDescription = 1,
    kDataSourceName = 1,
    kInstance = 1,
    kProducerName = 3
  };
  const Message arguments = call.Part(kArguments);
  const uint64_t method = call.Number(kMethod);
  if (method == kGetCommands) {
    command_request_ = request;
    return;
  }
  if (call.Number(kWantsNoReply) == 0) Reply(request, {}, /*has_more=*/false);

  if (method == kInitialize) {
    // The browser opens the socket for a sandboxed process, and V8 knows only the sandbox's pid.
    // But the name is "org.chromium-PID", with the one that the browser knows it by.
    const std::string_view name = arguments.Text(kProducerName);
    pid_ = FindInNamespaceOf(
        PeerOf(socket_),
        static_cast<OsId>(ParseDecimal(name.substr(name.rfind('-') + 1)).value_or(0)));
  }
  if (method == kRegisterDataSource) Register(arguments.Part(kDescription).Text(kDataSourceName));
  if (method == kSourceStarted && packets_ && arguments.Number(kInstance) <= kSourceCount &&
      ++started_sources_ == kSourceCount)
    was_late_ = process_->has_run_generated_code;
  if (method == kCommitData && packets_) Commit(arguments);
}

void PerfettoProducer::Register(std::string_view data_source) {
  enum Field : uint32_t { kName = 1, kTrackEventConfig = 113 };
  const bool is_v8 = data_source == kV8DataSource && !std::exchange(has_v8_, true);
  const bool is_events =
      data_source == kTrackEventSource && !std::exchange(has_track_events_, true);
  const std::optional<MessageWriter> config =
      heaps_ == nullptr ? std::nullopt : heaps_->ConfigFor(data_source);
  if ((is_v8 || is_events || config) && !packets_) SetUpTracing();
  if (!packets_) return;
  if (config) Start(++last_instance_, *config);
  if (is_v8) Start(1, perfetto::V8SourceConfig(wants_script_texts_));
  if (is_events) {
    Start(2, MessageWriter()
                 .Add(kName, kTrackEventSource)
                 .Add(kTrackEventConfig, TrackEventConfig(wants_engine_events_)));
  }
}

void PerfettoProducer::SetUpTracing() {
  enum Field : uint32_t { kPageKilobytes = 1, kSetUpTracing = 3 };
  process_ = session_.tasks().FindProcess(pid_);
  if (!process_) return;

  const Descriptor file = pages_.Create();
  if (!file.valid()) return;
  packets_.emplace(origins_, process_->jit_names);

  const MessageWriter page_size =
      MessageWriter().Add(kPageKilobytes, ProducerPages::kPageBytes >> 10);
  Reply(command_request_, MessageWriter().Add(kSetUpTracing, page_size), /*has_more=*/true,
        file.get());
}

void PerfettoProducer::Start(uint64_t instance, MessageWriter config) {
  enum Command : uint32_t { kStart = 1, kSetUp = 6 };
  enum Field : uint32_t { kInstance = 1, kConfig = 2, kBuffer = 2, kSession = 4 };
  const MessageWriter source = MessageWriter()
                                   .Add(kInstance, instance)
                                   .Add(kConfig, config.Add(kBuffer, 1).Add(kSession, 1));
  Reply(command_request_, MessageWriter().Add(kSetUp, source), /*has_more=*/true);
  Reply(command_request_, MessageWriter().Add(kStart, source), /*has_more=*/true);
}

void PerfettoProducer::Commit(const Message& commit) {
  enum Field : uint32_t { kMoves = 1, kPatchedChunks = 2 };
  enum MoveField : uint32_t { kPage = 1, kChunk = 2 };
  enum ChunkField : uint32_t { kWriter = 2, kChunkId = 3, kPatches = 4, kHasMore = 5 };
  enum PatchField : uint32_t { kOffset = 1, kData = 2 };
  for (const Message& move : commit.Parts(kMoves))
    pages_.Take(move.Number(kPage), move.Number(kChunk));
  for (const Message& chunk : commit.Parts(kPatchedChunks)) {
    const auto writer = static_cast<uint16_t>(chunk.Number(kWriter));
    const auto id = static_cast<uint32_t>(chunk.Number(kChunkId));
    for (const Message& patch : chunk.Parts(kPatches)) {
      chunks_.Patch(writer, id, patch.Number(kOffset), patch.BytesOf(kData));
    }
    if (chunk.Number(kHasMore) == 0) chunks_.EndPatching(writer, id);
  }
  chunks_.Flush();
}

void PerfettoProducer::Deliver() {
  packets_->ApplyMoves();
  for (const perfetto::ThreadName& named : packets_->TakeThreadNames()) {
    if (const ThreadIndex thread = FindThread(named.tid); thread.valid() && !named.name.empty())
      trace_.threads[thread].name = trace_.strings.Intern(named.name);
  }
  for (const perfetto::TrackEvent& event : packets_->TakeEvents()) AddEvent(event);
  if (heaps_ == nullptr) return;
  for (const perfetto::NativeSnapshot& snapshot : packets_->TakeSnapshots()) AddSnapshot(snapshot);
  for (perfetto::MemoryReading& reading : packets_->TakeReadings()) {
    reading.pid = FindInNamespaceOf(pid_, reading.pid);
    heaps_->Add(reading);
  }
  for (const perfetto::IsolateTag& isolate : packets_->TakeIsolateTags()) {
    heaps_->AddIsolate(isolate.tag, ThreadOf(isolate.tid));
  }
}

void PerfettoProducer::AddSnapshot(const perfetto::NativeSnapshot& snapshot) {
  heaps_->Add(snapshot, *process_, [&](OsId tid) { return ThreadOf(tid); });
}

void PerfettoProducer::AddEvent(const perfetto::TrackEvent& event) {
  // A renderer serves one site, and loads its page before that page's frames.
  StringIndex& site = trace_.processes[process_->index].site;
  if (!site.valid() && event.category == SliceCategory::kNavigation)
    site = trace_.strings.Intern(SiteOfUrl(event.Text("url")));
  // A slice on another thread than its own would give that thread's samples a wrong label.
  const ThreadIndex thread =
      NestsOnThread(event.category) ? FindThread(event.tid) : ThreadOf(event.tid);
  if (thread.valid()) session_.AddMarker(event.time, event.AsMarker(thread, trace_.strings));
}

ThreadIndex PerfettoProducer::FindThread(OsId own_tid) {
  // A new thread's first packet can come before the kernel's record of it, so a miss is not final.
  if (const ThreadIndex known = threads_[own_tid]; known.valid()) return known;
  for (const OsId tid : process_->tids) {
    const ThreadIndex thread = session_.tasks().Thread(pid_, tid).index;
    if (!asked_threads_.insert(thread).second) continue;
    if (const std::optional<OsId> own = StatusNumber(pid_, tid, "NSpid")) threads_[*own] = thread;
  }
  return threads_[own_tid];
}

ThreadIndex PerfettoProducer::ThreadOf(OsId own_tid) {
  const ThreadIndex thread = FindThread(own_tid);
  return thread.valid() ? thread : session_.tasks().Thread(pid_, pid_).index;
}

void PerfettoProducer::Reply(uint64_t request, const MessageWriter& reply, bool has_more,
                             int descriptor) {
  enum Field : uint32_t { kSuccess = 1, kHasMore = 2, kContent = 3 };
  const MessageWriter content =
      MessageWriter().Add(kSuccess, 1).Add(kHasMore, has_more).Add(kContent, reply);
  Send(MessageWriter().Add(kRequest, request).Add(kCallReply, content), descriptor);
}

void PerfettoProducer::Send(const MessageWriter& frame, int descriptor) {
  const auto size = static_cast<uint32_t>(frame.bytes().size());
  std::string bytes =
      std::string(reinterpret_cast<const char*>(&size), sizeof(size)) + frame.bytes();
  iovec content = {bytes.data(), bytes.size()};
  msghdr message = {.msg_iov = &content, .msg_iovlen = 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(descriptor))> control{};
  if (descriptor >= 0) {
    message.msg_control = control.data();
    message.msg_controllen = control.size();
    cmsghdr* header = CMSG_FIRSTHDR(&message);
    header->cmsg_len = CMSG_LEN(sizeof(descriptor));
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(header), &descriptor, sizeof(descriptor));
  }
  // The recorder must not wait for a process that does not read.
  const ssize_t sent = sendmsg(socket_.get(), &message, MSG_DONTWAIT | MSG_NOSIGNAL);
  const bool has_ended = sent < 0 && (errno == EPIPE || errno == ECONNRESET);
  is_broken_ |= !has_ended && sent != static_cast<ssize_t>(bytes.size());
}

}  // namespace tracelode::record
