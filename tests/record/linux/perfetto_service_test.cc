#include "record/linux/os/sockets.h"
#include "record/linux/perfetto/perfetto_service.h"
#include "support/byte_writer.h"
#include "support/harness.h"

namespace tracelode::test {
namespace {

// The frames with which a process of Chromium connects, and says that its sources have started.
std::string HandshakeOf(OsId pid) {
  enum Method : uint64_t { kInitialize = 1, kGetCommands = 2, kRegister = 3, kStarted = 5 };
  ByteWriter frames;
  const auto call = [&](Method method, const MessageWriter& arguments) {
    const MessageWriter frame =
        MessageWriter().Add(2, method).Add(5, MessageWriter().Add(2, method).Add(3, arguments));
    frames.U32(frame.bytes().size()).Raw(frame.bytes());
  };
  call(kInitialize, MessageWriter().Add(3, "org.chromium-" + std::to_string(pid)));
  call(kGetCommands, {});
  for (const char* source : {"dev.v8.code", "track_event"})
    call(kRegister, MessageWriter().Add(1, MessageWriter().Add(1, source)));
  for (const uint64_t instance : {1, 2}) call(kStarted, MessageWriter().Add(1, instance));
  return frames.bytes();
}

ProblemList ProblemsOfAProducer(bool has_run_generated_code) {
  constexpr OsId kPid = 5'000'000;
  Trace trace;
  perf::SessionObserver observer;
  perf::Session session(trace, {.observer = &observer});
  session.tasks().Thread(kPid, kPid).process->has_run_generated_code = has_run_generated_code;

  const TempFolder folder;
  record::PerfettoService service(record::ListenAt(folder.PathOf("socket")), {trace, session});
  sockaddr_un address = {.sun_family = AF_UNIX};
  folder.PathOf("socket").copy(address.sun_path, sizeof(address.sun_path) - 1);
  const record::Descriptor producer(socket(AF_UNIX, SOCK_STREAM, 0));
  EXPECT_EQ(connect(producer.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)),
            0);
  const std::string handshake = HandshakeOf(kPid);
  EXPECT_EQ(write(producer.get(), handshake.data(), handshake.size()), handshake.size());

  service.Finish();
  ProblemList problems;
  service.ReportProblems(problems);
  return problems;
}

TEST(PerfettoService, NoticesAProcessThatRanScriptsBeforeItConnected) {
  EXPECT_TRUE(ProblemsOfAProducer(/*has_run_generated_code=*/false).empty());
  const ProblemList late = ProblemsOfAProducer(/*has_run_generated_code=*/true);
  ASSERT_EQ(late.size(), 1U);
  EXPECT_EQ(late.begin()->kind, "late_jit_names");
}

}  // namespace
}  // namespace tracelode::test
