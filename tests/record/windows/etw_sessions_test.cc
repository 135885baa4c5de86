#include <condition_variable>
#include <deque>
#include <filesystem>
#include <future>
#include <thread>

#include "base/error.h"
#include "record/windows/etw/sessions.h"
#include "record/windows/task/foreign_tasks.h"
#include "record/windows/task/task_protocol.h"
#include "support/harness.h"
#include "support/record/fake_etw.h"

namespace tracelode::test {
namespace {

using record::EtwOptions;
using record::EtwOutcome;
using record::EtwSessions;
using record::EtwStatus;
using testing::Contains;
using testing::HasSubstr;
using testing::ThrowsMessage;
using namespace std::chrono_literals;

constexpr auto kSomeFailure = static_cast<EtwStatus>(31);

// A machine on which others are at work.
class EtwMachine : public testing::Test {
 protected:
  EtwMachine() { Reset(); }

  void Reset() {
    etw_ = {};
    etw_.state.sessions["NT Kernel Logger"] = {1, R"(C:\other\kernel.etl)"};
    etw_.state.tracing_flags = {{"app.exe", 0x10}};
    untouched_ = etw_.state.Text();
  }

  static EtwOptions Everything(const std::string& program = "app.exe") {
    return {.records_vm = true,
            .records_heap = true,
            .heap_program = program,
            .providers = {"Known:0x1"}};
  }

  // Returns the error, if there was one.
  std::string Record(const EtwOptions& options) {
    try {
      EtwSessions(etw_, options, folder_.path()).Stop();
      return "";
    } catch (const Error& error) {
      return error.what();
    }
  }

  size_t CallsOf(const EtwOptions& options) {
    Reset();
    EXPECT_EQ(Record(options), "");
    return etw_.calls.size();
  }

  TempFolder folder_;
  FakeEtw etw_;
  std::string untouched_;
};

TEST_F(EtwMachine, IsChangedOnlyWhileItRecords) {
  EtwSessions sessions(etw_, Everything(), folder_.path());
  EXPECT_EQ(etw_.state.interval, 10'000U);
  EXPECT_EQ(etw_.state.sessions.size(), 4U);
  EXPECT_EQ(etw_.state.tracing_flags["app.exe"], 0x11U);
  EXPECT_TRUE(sessions.IsRunning());
  const EtwOutcome outcome = sessions.Stop();
  EXPECT_EQ(outcome.files, (Words{folder_.PathOf("kernel.etl"), folder_.PathOf("user.etl"),
                                  folder_.PathOf("heap.etl")}));
  EXPECT_EQ(outcome.early_end, "");
  EXPECT_EQ(outcome.notes, Words());
  EXPECT_THAT(etw_.calls, Contains("capture 57277741-3638-4a4b-bdba-0ac6e45da56c").Times(2));
  etw_.state.is_locked = false;
  EXPECT_EQ(etw_.state.Text(), untouched_);
}

TEST_F(EtwMachine, HasFrequentEventsOnlyBetweenTheRundowns) {
  EXPECT_EQ(Record(Everything()), "");
  Words order;
  for (const std::string& call : etw_.calls) {
    if (call.starts_with("start Tracelode")) order.push_back(call.substr(0, call.find(" size")));
    if (call.starts_with("flags") || call == "stop") order.push_back(call);
    if (call.starts_with("capture")) order.emplace_back("capture");
  }
  EXPECT_EQ(order,
            (Words{"start Tracelode kernel mode=0x2000001", "start Tracelode user mode=0x8000001",
                   "capture", "start Tracelode heap mode=0x1", "flags 0x100c81f", "flags 0xc00f",
                   "stop", "capture", "stop", "stop"}));
}

TEST_F(EtwMachine, RecordsAtTheCurrentRateIfThatCannotBeSet) {
  for (const std::string refused : {"read interval", "interval"}) {
    Reset();
    etw_.fault = [&](size_t, const std::string& name) {
      return name.starts_with(refused) ? kSomeFailure : EtwStatus::kSuccess;
    };
    EXPECT_THAT(EtwSessions(etw_, {}, folder_.path()).Stop().notes,
                testing::ElementsAre(HasSubstr("Windows' current rate")));
    EXPECT_EQ(etw_.state.Text(), untouched_);
  }
}

TEST_F(EtwMachine, IsLeftAsItWasWhicheverCallFails) {
  for (const char* program : {"app.exe", "new.exe"}) {
    const size_t count = CallsOf(Everything(program));
    ASSERT_GT(count, 30U);
    size_t refusals = 0;
    for (size_t failing = 0; failing < count; ++failing) {
      Reset();
      etw_.fault = [&](size_t call, const std::string&) {
        return call == failing ? kSomeFailure : EtwStatus::kSuccess;
      };
      const std::string error = Record(Everything(program));
      EXPECT_EQ(etw_.state.Text(), untouched_) << etw_.calls[failing];
      refusals += error.empty() ? 0 : 1;
      EXPECT_THAT(error,
                  testing::AnyOf("", testing::MatchesRegex("cannot .*: it failed \\(0x1f\\)")));
    }
    EXPECT_GT(refusals, 20U);
  }
}

TEST_F(EtwMachine, IsClearedByTheNextRecordingWhereverOneWasKilled) {
  const size_t count = CallsOf(Everything("new.exe"));
  for (size_t last = 1; last < count; ++last) {
    Reset();
    etw_.fault = [&](size_t call, const std::string&) {
      return call >= last ? kSomeFailure : EtwStatus::kSuccess;
    };
    Record(Everything("new.exe"));
    etw_.fault = FakeEtw().fault;
    EXPECT_EQ(Record({}), "") << etw_.calls[last];
    EXPECT_EQ(etw_.state.Text(), untouched_) << etw_.calls[last];
  }
}

TEST_F(EtwMachine, KeepsAnothersSessionThatHasOurName) {
  etw_.state.sessions["Tracelode user"] = {2, R"(C:\theirs\user.etl)"};
  etw_.state.journal = "s\tTracelode user\tC:\\ours\\user.etl\n";
  EXPECT_THAT(Record({}), HasSubstr("another tool's session is in the way"));
  EXPECT_EQ(etw_.state.sessions.size(), 2U);
  EXPECT_EQ(etw_.state.sessions["Tracelode user"].handle, 2U);
}

TEST_F(EtwMachine, HasOneRecorderAtATime) {
  const EtwSessions first(etw_, {}, folder_.path());
  const std::string during = etw_.state.Text();
  EXPECT_THAT(Record({}), HasSubstr("another Tracelode is recording"));
  EXPECT_EQ(etw_.state.Text(), during);
}

TEST_F(EtwMachine, KeepsTheDataOfASessionThatEndedEarlyAndSaysWhy) {
  for (const bool is_full : {true, false}) {
    EtwSessions sessions(etw_, {.max_megabytes = 16}, folder_.path());
    if (is_full) std::filesystem::resize_file(folder_.PathOf("kernel.etl"), 16 << 20);
    etw_.state.sessions.erase("Tracelode kernel");
    // One is found while it records, and the other only at the stop.
    while (is_full && sessions.IsRunning()) std::this_thread::sleep_for(10ms);
    const EtwOutcome outcome = sessions.Stop();
    EXPECT_THAT(outcome.early_end, HasSubstr("'Tracelode kernel' ended after about"));
    EXPECT_THAT(outcome.early_end,
                HasSubstr(is_full ? "reached the limit of 16.0 MiB" : "another program"));
    EXPECT_THAT(outcome.files, Contains(folder_.PathOf("kernel.etl")));
  }
  EXPECT_EQ(etw_.state.Text(), untouched_);
}

TEST_F(EtwMachine, ToleratesASlowProviderButNoUnknownOne) {
  etw_.fault = [](size_t, const std::string& name) {
    return name.starts_with("enable") || name.starts_with("capture") ? EtwStatus::kTimeout
                                                                     : EtwStatus::kSuccess;
  };
  EXPECT_THAT(EtwSessions(etw_, {}, folder_.path()).Stop().notes,
              Contains(HasSubstr("may not have listed")));
  EXPECT_THAT(Record({.providers = {"Odd"}}), HasSubstr("write *Odd"));
}

// One direction of a connection in memory.
struct LineQueue {
  std::mutex mutex;
  std::condition_variable changed;
  std::deque<std::string> lines;
  bool is_closed = false;
};

class QueuedLine : public record::TaskLine {
 public:
  QueuedLine(LineQueue& in, LineQueue& out) : in_(in), out_(out) {}
  ~QueuedLine() override {
    const std::lock_guard lock(out_.mutex);
    out_.is_closed = true;
    out_.changed.notify_all();
  }

  void Send(const std::string& line) override {
    const std::lock_guard lock(out_.mutex);
    out_.lines.push_back(line);
    out_.changed.notify_all();
  }
  std::optional<std::string> Receive(std::chrono::milliseconds patience) override {
    std::unique_lock lock(in_.mutex);
    in_.changed.wait_for(lock, patience, [&] { return !in_.lines.empty() || in_.is_closed; });
    is_open_ = !in_.lines.empty() || !in_.is_closed;
    if (in_.lines.empty()) return std::nullopt;
    std::string line = in_.lines.front();
    in_.lines.pop_front();
    return line;
  }
  bool is_open() const override { return is_open_; }

 private:
  LineQueue& in_;
  LineQueue& out_;
  bool is_open_ = true;
};

class EtwTask : public EtwMachine {
 protected:
  using Account = std::function<void(std::unique_ptr<record::TaskLine>)>;

  // Afterwards, the task must have left nothing.
  void Serve(const Account& account, TimeNs longest = 60'000'000'000) {
    LineQueue requests;
    LineQueue answers;
    std::future<void> task = std::async(std::launch::async, [&] {
      QueuedLine line(requests, answers);
      record::ServeTask(line, etw_, {longest, 100 << 20}, folder_.path());
    });
    account(std::make_unique<QueuedLine>(answers, requests));
    task.get();
    EXPECT_EQ(etw_.state.Text(), untouched_);
    EXPECT_TRUE(std::filesystem::is_empty(folder_.path()));
  }
};

TEST_F(EtwTask, RecordsWhatTheAccountAsksWithinItsLimit) {
  Serve([&](std::unique_ptr<record::TaskLine> line) {
    record::TaskRecording recording(
        std::move(line),
        {.rate = 4000, .has_waits = false, .heap_program = "new.exe", .is_ring = true},
        folder_.path());
    EXPECT_TRUE(recording.IsRunning());
    const EtwOutcome outcome = recording.Stop();
    ASSERT_EQ(outcome.files.size(), 3U);
    EXPECT_EQ(ReadFile(outcome.files.front()), "events");
  });
  EXPECT_THAT(etw_.calls,
              testing::IsSupersetOf({"interval 2500", "flags 0x100000f",
                                     "start Tracelode kernel mode=0x2000002 size=100"}));
}

TEST_F(EtwTask, StopsWhenTheAccountGoes) {
  Serve([&](std::unique_ptr<record::TaskLine> line) {
    const record::TaskRecording left(std::move(line), {}, "");
  });
  EXPECT_THAT(etw_.calls, Contains("stop").Times(2));
}

TEST_F(EtwTask, StopsByItselfAtItsLimit) {
  Serve(
      [&](std::unique_ptr<record::TaskLine> line) {
        record::TaskRecording recording(std::move(line), {}, folder_.path());
        while (recording.IsRunning()) std::this_thread::sleep_for(10ms);
        const EtwOutcome outcome = recording.Stop();
        EXPECT_THAT(outcome.early_end, HasSubstr("its limit of 50.00 ms"));
        EXPECT_EQ(outcome.files.size(), 2U);
      },
      50'000'000);
}

TEST_F(EtwTask, AcceptsNoPathCommandOrProvider) {
  for (const std::string& option :
       Words{R"(heap-program ..\..\Run\x.exe)", "heap-program C:/x.exe", "heap-program calc",
             "heap-program ", "heap-program a\tb.exe", "provider Microsoft-Windows-USB-UCX",
             R"(output C:\x)", "command calc.exe", "rate 100000", "rate -1", "vm 2",
             "megabytes 101", "url-filter " + std::string(2000, 'a'), ""}) {
    Serve([&](std::unique_ptr<record::TaskLine> line) {
      for (const std::string& text : Words{"tracelode-task 1", option, "start"}) line->Send(text);
      EXPECT_THAT(line->Receive(20s).value_or(""), testing::StartsWith("error ")) << option;
    });
  }
  EXPECT_EQ(etw_.calls, Words());
}

TEST_F(EtwTask, PassesAFailureOn) {
  etw_.fault = [](size_t, const std::string& name) {
    return name.starts_with("start Tracelode user") ? EtwStatus::kNoSystemResources
                                                    : EtwStatus::kSuccess;
  };
  Serve([&](std::unique_ptr<record::TaskLine> line) {
    EXPECT_THAT([&] { record::TaskRecording(std::move(line), {}, ""); },
                ThrowsMessage<Error>(HasSubstr("logger slot")));
  });
}

TEST(EtwForeignTasks, AreStoppedOnEveryPathAndMustWriteANewFile) {
  const TempFolder folder;
  const record::ForeignTasks tasks = {
      "begin", "end", {folder.Write("combined.etl", "of an earlier run")}};
  Words ran;
  bool writes = false;
  const auto run = [&](const std::string& name) {
    ran.push_back(name);
    if (writes && name == "end") folder.Write("combined.etl", "new");
  };
  constexpr record::ForeignRecording::Patience kShort = {0ms, 200ms, 10ms};
  { const record::ForeignRecording dropped(tasks, run, kShort); }
  EXPECT_THAT([&] { record::ForeignRecording(tasks, run, kShort).Stop(); },
              ThrowsMessage<Error>(HasSubstr("wrote no new")));
  writes = true;
  EXPECT_EQ(record::ForeignRecording(tasks, run, {0ms, 60s, 10ms}).Stop().files, tasks.files);
  EXPECT_EQ(ran, (Words{"begin", "end", "begin", "end", "begin", "end"}));
}

}  // namespace
}  // namespace tracelode::test
