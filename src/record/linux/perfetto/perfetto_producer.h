#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/perf/session.h"
#include "formats/perfetto/chunk_assembler.h"
#include "formats/perfetto/packet_reader.h"
#include "record/linux/os/descriptor.h"
#include "record/linux/perfetto/producer_heaps.h"
#include "record/linux/perfetto/producer_pages.h"

namespace tracelode::record {

// What all producers of a recording share.
struct ProducerContext {
  Trace& trace;
  perf::Session& session;
  perfetto::ClockOrigins origins;
  bool wants_engine_events = true;
  bool wants_script_texts = false;
  ProducerHeaps* heaps = nullptr;
};

// One Chromium process, connected to us as it would be to a system's Perfetto service. It writes
// into memory that we share with it, so its names are ours at once, and survive its crash.
class PerfettoProducer {
 public:
  PerfettoProducer(Descriptor socket, const ProducerContext& context);

  const Descriptor& socket() const { return socket_; }
  // Answers what it has sent. Returns false once the connection is over.
  bool Serve();
  // Takes the packets in the chunks that it has not handed over yet.
  void Scrape();
  // Takes all that is left, and returns how often something was lost.
  uint64_t Finish();
  bool is_reporting() const { return started_sources_ >= kSourceCount; }
  OsId pid() const { return pid_; }
  // Whether it was sampled in generated code before it began to report.
  bool was_late() const { return was_late_; }
  ProcessIndex process() const { return process_ ? process_->index : ProcessIndex(); }

 private:
  // Those of code and track events, which have the first instance numbers.
  static constexpr int kSourceCount = 2;

  void HandleFrame(const Message& frame);
  void HandleCall(uint64_t request, const Message& call);
  void Register(std::string_view data_source);
  void SetUpTracing();
  void Start(uint64_t instance, MessageWriter config);
  void Commit(const Message& commit);
  void Deliver();
  void AddSnapshot(const perfetto::NativeSnapshot& snapshot);
  void AddEvent(const perfetto::TrackEvent& event);
  // The sandbox numbers its threads anew. None if the thread has ended unasked.
  ThreadIndex FindThread(OsId own_tid);
  // The same, but the main thread stands in.
  ThreadIndex ThreadOf(OsId own_tid);
  void Reply(uint64_t request, const MessageWriter& reply, bool has_more, int descriptor = -1);
  void Send(const MessageWriter& frame, int descriptor = -1);

  Descriptor socket_;
  Trace& trace_;
  perf::Session& session_;
  perfetto::ClockOrigins origins_;
  bool wants_engine_events_;
  bool wants_script_texts_;
  ProducerHeaps* heaps_;
  std::string received_;
  bool is_broken_ = false;

  OsId pid_ = kUnknownOsId;
  std::shared_ptr<perf::ProcessState> process_;
  uint64_t command_request_ = 0;
  uint64_t last_instance_ = kSourceCount;
  bool has_v8_ = false;
  bool has_track_events_ = false;
  int started_sources_ = 0;
  bool was_late_ = false;
  std::optional<perfetto::PacketReader> packets_;
  perfetto::ChunkAssembler chunks_;
  ProducerPages pages_{chunks_};
  HashMap<OsId, ThreadIndex> threads_;  // By their own ids.
  HashSet<ThreadIndex> asked_threads_;
};

}  // namespace tracelode::record
