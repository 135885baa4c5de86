#pragma once

#include <fmt/core.h>

#include <fstream>
#include <functional>
#include <map>
#include <mutex>

#include "record/windows/etw/etw_api.h"

namespace tracelode::test {

// What a recording must leave as it found it.
struct MachineState {
  uint32_t interval = 4242;
  std::map<std::string, record::RunningSession> sessions;
  std::map<std::string, uint32_t> tracing_flags;
  std::string journal;
  bool is_locked = false;

  std::string Text() const {
    std::string text =
        fmt::format("interval {}, journal '{}', locked {}", interval, journal, is_locked);
    for (const auto& [name, session] : sessions)
      text += fmt::format(", {} to {}", name, session.path);
    for (const auto& [program, flags] : tracing_flags)
      text += fmt::format(", {}={}", program, flags);
    return text;
  }
};

// A Windows in memory, whose calls can be made to fail.
class FakeEtw : public record::EtwApi {
 public:
  using Status = record::EtwStatus;

  MachineState state;
  std::vector<std::string> calls;
  // By the call's number and name.
  std::function<Status(size_t, const std::string&)> fault = [](size_t, const std::string&) {
    return Status::kSuccess;
  };

  Status TakeRecorderLock() override {
    return Call("lock", [&] {
      return std::exchange(state.is_locked, true) ? Status::kAlreadyExists : Status::kSuccess;
    });
  }
  void GiveRecorderLock() override { state.is_locked = false; }
  Status EnableProfilePrivilege() override {
    return Do("privilege", [] {});
  }

  Status QuerySampleInterval(uint32_t& interval) override {
    return Do("read interval", [&] { interval = state.interval; });
  }
  Status SetSampleInterval(uint32_t interval) override {
    return Do(fmt::format("interval {}", interval), [&] { state.interval = interval; });
  }

  Status StartSession(const record::SessionSettings& settings, uint64_t& handle) override {
    return Call(
        fmt::format("start {} mode={:#x} size={}", settings.name, settings.mode,
                    settings.max_megabytes),
        [&] {
          handle = ++latest_handle_;
          if (!state.sessions
                   .try_emplace(settings.name, record::RunningSession{handle, settings.path})
                   .second) {
            return Status::kAlreadyExists;
          }
          std::ofstream(settings.path) << "events";
          return Status::kSuccess;
        });
  }
  Status SetStackEvents(uint64_t /*handle*/,
                        std::span<const record::WalkedEvent> /*events*/) override {
    return Do("stacks", [] {});
  }
  Status SetKernelFlags(uint64_t /*handle*/, uint32_t flags) override {
    return Do(fmt::format("flags {:#x}", flags), [] {});
  }
  Status QuerySession(const std::string& name, record::RunningSession& session) override {
    return Call("query " + name, [&] {
      if (!state.sessions.contains(name)) return Status::kNoSuchSession;
      session = state.sessions.at(name);
      return Status::kSuccess;
    });
  }
  Status StopSession(uint64_t handle) override {
    return Call("stop", [&] {
      const auto has_handle = [&](const auto& entry) { return entry.second.handle == handle; };
      return std::erase_if(state.sessions, has_handle) > 0 ? Status::kSuccess
                                                           : Status::kNoSuchSession;
    });
  }

  Status FindProvider(const std::string& name, etl::Guid& /*guid*/) override {
    return Call("find " + name,
                [&] { return name == "Known" ? Status::kSuccess : Status::kNotFound; });
  }
  Status ControlProvider(uint64_t /*handle*/, Control control, const etl::Guid& /*guid*/,
                         const record::EtwProvider& provider) override {
    return Do((control == Control::kEnable ? "enable " : "capture ") + provider.name, [] {});
  }

  Status ReadTracingFlags(const std::string& program, std::optional<uint32_t>& flags) override {
    return Do("read flags", [&] {
      if (state.tracing_flags.contains(program)) flags = state.tracing_flags.at(program);
    });
  }
  Status WriteTracingFlags(const std::string& program, std::optional<uint32_t> flags) override {
    return Do("write flags", [&] {
      state.tracing_flags.erase(program);
      if (flags) state.tracing_flags[program] = *flags;
    });
  }

  Status ReadJournal(std::string& text) override {
    return Do("read journal", [&] { text = state.journal; });
  }
  Status WriteJournal(const std::string& text) override {
    return Do("write journal", [&] { state.journal = text; });
  }

  std::string Describe(Status /*status*/) const override { return "it failed"; }

 private:
  Status Call(const std::string& name, const std::function<Status()>& effect) {
    calls.push_back(name);
    const Status status = fault(calls.size() - 1, name);
    return status == Status::kSuccess ? effect() : status;
  }

  Status Do(const std::string& name, const std::function<void()>& effect) {
    return Call(name, [&] {
      effect();
      return Status::kSuccess;
    });
  }

  uint64_t latest_handle_ = 100;
};

}  // namespace tracelode::test
