// The providers' side of ETW, with one session in the same process. It knows nothing of the
// library.
//
// It obeys the lines of etw-control.txt, also those that are added later:
//   enable|capture|disable GUID LEVEL ANY ALL [FILTER-IN-HEX]
//   stop
// It writes what the session takes to trace.etl, with stacks and samples of the registering thread,
// and every call to etw-calls.txt.

#include <windows.h>

// The header would declare the functions as imports.
#define _EVNT_SOURCE_
#include <evntprov.h>
#include <tlhelp32.h>

#include <array>
#include <atomic>
#include <bit>
#include <cstdio>
#include <fstream>
#include <map>
#include <mutex>
#include <optional>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

#include "support/byte_writer.h"
#include "support/etl/etl_writer.h"
#include "windows/mock_stack_walk_windows.h"
#include "windows/mock_text.h"

namespace tracelode::test {
namespace {

struct Command {
  std::string verb;
  std::string provider;
  unsigned level = 0;
  uint64_t any = 0;
  uint64_t all = 0;
  std::string filter;
};

struct Provider {
  std::string guid;
  PENABLECALLBACK callback = nullptr;
  void* context = nullptr;
  bool heeds_types = false;
};

int64_t Ticks() {
  LARGE_INTEGER ticks;
  QueryPerformanceCounter(&ticks);
  return ticks.QuadPart;
}

class Session {
 public:
  // It is never destroyed, because its thread runs until the process ends.
  static Session& Get() {
    static Session& session = *new Session;
    return session;
  }

  REGHANDLE Register(const Provider& provider) {
    std::unique_lock lock(mutex_);
    providers_.push_back(provider);
    const REGHANDLE handle = providers_.size();
    const auto enabled = enabled_.find(provider.guid);
    if (enabled == enabled_.end()) return handle;
    const Command command = enabled->second;
    lock.unlock();
    Notify(provider, command);
    return handle;
  }

  template <typename Change>
  void Update(REGHANDLE handle, const std::string& call, const Change& change) {
    const std::lock_guard lock(mutex_);
    calls_ << call << '\n';
    change(providers_.at(handle - 1));
  }

  ULONG Write(REGHANDLE handle, const EVENT_DESCRIPTOR& event, const GUID* activity,
              const std::vector<EVENT_DATA_DESCRIPTOR>& data) {
    enum ItemType : uint16_t { kStack = 6, kSchema = 11, kTraits = 12 };
    // Code events have ids, and nobody asks for their stacks.
    const bool has_stack = event.Id == 0;
    std::array<void*, 256> frames{};
    const size_t depth =
        has_stack ? RtlCaptureStackBackTrace(0, frames.size(), frames.data(), nullptr) : 0;
    const std::lock_guard lock(mutex_);
    if (handle == 0 || handle > providers_.size()) return ERROR_INVALID_HANDLE;
    const Provider& provider = providers_[handle - 1];
    EtlRecord record = {
        HeaderKind::kEvent, 8,        Ticks(),      GetCurrentProcessId(), GetCurrentThreadId(), 0,
        provider.guid,      event.Id, event.Opcode, event.Version};
    if (activity != nullptr) record.activity = TextOf(*activity);
    calls_ << "write " << provider.guid << ' '
           << HexOf({reinterpret_cast<const char*>(&event), sizeof(event)});
    for (const EVENT_DATA_DESCRIPTOR& part : data) {
      const std::string bytes(reinterpret_cast<const char*>(part.Ptr), part.Size);
      const ULONG type = provider.heeds_types ? part.Reserved : 0;
      calls_ << ' ' << part.Reserved << ':' << HexOf(bytes);
      (type == 0 ? record.payload : record.extended_items[type == 1 ? kSchema : kTraits]) += bytes;
    }
    calls_ << '\n';
    if (has_stack) {
      record.extended_items[kStack] =
          ByteWriter()
              .U64(0)
              .Raw({reinterpret_cast<const char*>(frames.data()), depth * 8})
              .bytes();
    }
    if (Takes(provider, event)) writer_.Add(0, Encode(record));
    return ERROR_SUCCESS;
  }

  // At an exit the other threads are gone, perhaps with the lock.
  void Close() {
    calls_.flush();
    if (!file_.is_open()) return;
    is_closed_ = true;
    writer_.FlushAll();
    file_.seekp(0) << writer_.HeaderBuffer();
    file_.close();
    MoveFileExA("unfinished.etl", "trace.etl", MOVEFILE_REPLACE_EXISTING);
  }

 private:
  Session() {
    file_ << writer_.HeaderBuffer();
    DescribeProcess();
    ObeyNewCommands();
    StopThreadsAtExit();
    HANDLE sampled = OpenThread(THREAD_ALL_ACCESS, FALSE, GetCurrentThreadId());
    const auto* block = reinterpret_cast<const NT_TIB*>(NtCurrentTeb());
    std::thread([this, sampled, block] {
      for (;; Sleep(2)) Sample(sampled, *block);
    }).detach();
    // A provider's callback can take seconds, and the samples go on meanwhile.
    std::thread([this] {
      for (;; Sleep(2)) ObeyNewCommands();
    }).detach();
  }

  // ExitProcess ends our threads wherever they are. The sampler may have the main thread suspended,
  // and a thread that is opening a file leaves Wine's socket with a stray descriptor. This
  // library's own atexit() would come after that, and the C library's comes before.
  static void StopThreadsAtExit() {
    using Handler = int (*)();
    const auto add_handler = std::bit_cast<Handler (*)(Handler)>(
        GetProcAddress(GetModuleHandleA("msvcrt.dll"), "_onexit"));
    add_handler([] {
      const std::lock_guard lock(Get().mutex_);
      Get().is_exiting_ = true;
      return 0;
    });
  }

  static EtlSession Settings() {
    LARGE_INTEGER frequency;
    QueryPerformanceFrequency(&frequency);
    return {.buffer_size = 65536, .frequency = frequency.QuadPart, .start_ticks = Ticks()};
  }

  bool Takes(const Provider& provider, const EVENT_DESCRIPTOR& event) const {
    const auto enabled = enabled_.find(provider.guid);
    if (enabled == enabled_.end()) return false;
    const Command& wanted = enabled->second;
    return event.Level <= wanted.level && (event.Keyword & wanted.any) != 0 &&
           (event.Keyword & wanted.all) == wanted.all;
  }

  void AddKernelEvent(uint8_t group, uint8_t opcode, uint8_t version, const ByteWriter& payload) {
    writer_.Add(0, Encode({.ticks = Ticks(),
                           .group = group,
                           .opcode = opcode,
                           .version = version,
                           .payload = payload.bytes()}));
  }

  void DescribeProcess() {
    enum Opcode : uint8_t { kStart = 1, kPresent = 3 };
    const DWORD pid = GetCurrentProcessId();
    HANDLE modules = CreateToolhelp32Snapshot(TH32CS_SNAPMODULE, 0);
    MODULEENTRY32 module = {sizeof(module)};
    Module32First(modules, &module);
    AddKernelEvent(0x03, kStart, 3,
                   ByteWriter().U64(1).U32(pid).Zeros(24).Narrow(module.szModule).Wide(""));
    AddKernelEvent(0x05, kPresent, 3, ByteWriter().U32(pid).U32(GetCurrentThreadId()).Zeros(64));
    do {
      const auto* start = reinterpret_cast<const IMAGE_DOS_HEADER*>(module.modBaseAddr);
      const auto* pe =
          reinterpret_cast<const IMAGE_NT_HEADERS*>(module.modBaseAddr + start->e_lfanew);
      ByteWriter image;
      image.U64(reinterpret_cast<uint64_t>(start)).U64(module.modBaseSize).U32(pid);
      image.U32(pe->OptionalHeader.CheckSum).U32(pe->FileHeader.TimeDateStamp).Zeros(28);
      AddKernelEvent(0x14, kPresent, 3, image.Wide(module.szExePath));
    } while (Module32Next(modules, &module) != FALSE);
    CloseHandle(modules);
  }

  void Sample(HANDLE thread, const NT_TIB& block) {
    const std::lock_guard lock(mutex_);
    if (enabled_.empty() || is_closed_ || is_exiting_ || SuspendThread(thread) == MAXDWORD) return;
    CONTEXT registers = {.ContextFlags = CONTEXT_FULL};
    GetThreadContext(thread, &registers);
    const int64_t ticks = Ticks();
    const WalkedStack stack = WalkAsWindowsDoes(registers, block);
    ResumeThread(thread);

    const auto add = [&](uint8_t group, uint8_t opcode, const ByteWriter& payload) {
      writer_.Add(0, Encode({.header = HeaderKind::kPerfInfo,
                             .ticks = ticks,
                             .group = group,
                             .opcode = opcode,
                             .version = 2,
                             .payload = payload.bytes()}));
    };
    add(0x0F, 46, ByteWriter().U64(registers.Rip).U32(GetThreadId(thread)).U32(1));
    add(0x18, 32,
        ByteWriter()
            .U64(ticks)
            .U32(GetCurrentProcessId())
            .U32(GetThreadId(thread))
            .Raw({reinterpret_cast<const char*>(stack.frames.data()), stack.depth * 8}));
  }

  std::string ReadCommands() {
    const std::lock_guard lock(mutex_);
    std::ostringstream text;
    if (!is_exiting_) text << std::ifstream("etw-control.txt").rdbuf();
    return text.str();
  }

  void ObeyNewCommands() {
    std::istringstream file(ReadCommands());
    size_t number = 0;
    for (std::string line; std::getline(file, line) && !file.eof();) {
      if (number++ < obeyed_) continue;
      ++obeyed_;
      Command command;
      std::istringstream(line) >> command.verb >> command.provider >> command.level >> std::hex >>
          command.any >> command.all >> command.filter;
      std::unique_lock lock(mutex_);
      if (command.verb == "enable") enabled_[command.provider] = command;
      if (command.verb == "stop") Close();
      if (command.verb == "disable") enabled_.erase(command.provider);
      const std::vector<Provider> providers = providers_;
      lock.unlock();
      for (const Provider& provider : providers) {
        if (provider.guid == command.provider) Notify(provider, command);
      }
    }
  }

  static void Notify(const Provider& provider, const Command& command) {
    const std::map<std::string, ULONG> codes = {{"disable", 0}, {"enable", 1}, {"capture", 2}};
    const std::string bytes = ByteWriter().Hex(command.filter).bytes();
    EVENT_FILTER_DESCRIPTOR filter = {reinterpret_cast<uint64_t>(bytes.data()),
                                      static_cast<ULONG>(bytes.size()), 0x80000000};
    const GUID source = {};
    if (provider.callback == nullptr) return;
    provider.callback(&source, codes.at(command.verb), static_cast<UCHAR>(command.level),
                      command.any, command.all, bytes.empty() ? nullptr : &filter,
                      provider.context);
  }

  std::mutex mutex_;
  std::ofstream file_{"unfinished.etl", std::ios::binary};
  std::ofstream calls_{"etw-calls.txt", std::ios::binary};
  EtlWriter writer_{Settings(), [this](const std::string& buffer) { file_ << buffer; }};
  std::vector<Provider> providers_;
  std::map<std::string, Command> enabled_;
  size_t obeyed_ = 0;
  bool is_closed_ = false;
  bool is_exiting_ = false;
};

std::atomic<bool> has_providers = false;

}  // namespace
}  // namespace tracelode::test

using tracelode::test::Provider;
using tracelode::test::Session;

// NOLINTBEGIN(readability-*): these are Windows' declarations.
extern "C" {

ULONG WINAPI EventRegister(LPCGUID guid, PENABLECALLBACK callback, PVOID context,
                           PREGHANDLE handle) {
  tracelode::test::has_providers = true;
  // As on Windows, the callback comes before the handle.
  *handle = Session::Get().Register({tracelode::test::TextOf(*guid), callback, context});
  return ERROR_SUCCESS;
}

ULONG WINAPI EventUnregister(REGHANDLE handle) {
  Session::Get().Update(handle, "unregister", [](Provider& provider) { provider = {}; });
  return ERROR_SUCCESS;
}

ULONG WINAPI EventSetInformation(REGHANDLE handle, EVENT_INFO_CLASS kind, PVOID data, ULONG size) {
  // mingw-w64's enumeration lacks most values.
  const auto number = std::bit_cast<uint32_t>(kind);
  const std::string call = "information " + std::to_string(number) + " " +
                           tracelode::test::HexOf({static_cast<const char*>(data), size});
  Session::Get().Update(handle, call,
                        [&](Provider& provider) { provider.heeds_types |= number == 2; });
  return ERROR_SUCCESS;
}

ULONG WINAPI EventWriteTransfer(REGHANDLE handle, PCEVENT_DESCRIPTOR event, LPCGUID activity,
                                LPCGUID /*related*/, ULONG count, PEVENT_DATA_DESCRIPTOR data) {
  return Session::Get().Write(handle, *event, activity, {data, data + count});
}

BOOL WINAPI DllMain(HINSTANCE /*library*/, DWORD reason, LPVOID /*reserved*/) {
  if (reason == DLL_PROCESS_DETACH && tracelode::test::has_providers) Session::Get().Close();
  return TRUE;
}
}
// NOLINTEND(readability-*)
