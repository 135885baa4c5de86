// A JIT that emits x86-64 code, moves it, reuses its addresses, and reports all that to Tracelode.
//
//   tracelode record --heap=all --report -- ./tiny_jit
//   tracelode record --url-filter 'https://app\..*' --report -- ./tiny_jit
//
// With --wait, it compiles two functions and then waits for 'tracelode record --pid N'.

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <string_view>
#include <thread>
#include <tracelode/tracelode.hpp>
#include <tracelode/url_filter.hpp>
#include <vector>

#ifdef _WIN32
#include <windows.h>
#else
#include <sys/mman.h>
#endif

// Generated code calls this. The objects are never collected.
extern "C" void NewObject(uint32_t size) {
  static const tracelode_heap kHeap = {"objects", nullptr, 0};
  static std::array<char, 1 << 20> space;
  static size_t used = 0;
  TRACELODE_HEAP_ALLOCATE(&kHeap, &space.at(used), size);
  used += size;
}

namespace {

constexpr size_t kSlotBytes = 64;
constexpr size_t kSlotCount = 4;

// The language: a function counts down, and then makes one object.
struct Function {
  const char* name;
  tracelode_kind kind;
  const tracelode_source* source;
  uint32_t line;
  uint32_t steps;
  uint32_t object_size;
};

std::vector<uint8_t> Emit(const Function& function) {
  std::vector<uint8_t> code;
  const auto add = [&](std::initializer_list<uint8_t> opcode, uint64_t operand = 0, int size = 0) {
    code.insert(code.end(), opcode);
    for (int byte = 0; byte < size; ++byte)
      code.push_back(static_cast<uint8_t>(operand >> 8 * byte));
  };
  add({0x55, 0x48, 0x89, 0xE5});   // push rbp; mov rbp, rsp
  add({0x48, 0x83, 0xEC, 0x20});   // sub rsp, 32
  add({0xB8}, function.steps, 4);  // mov eax, steps
  add({0xFF, 0xC8, 0x75, 0xFC});   // again: dec eax; jnz again
#ifdef _WIN32
  add({0xB9}, function.object_size, 4);  // mov ecx, size
#else
  add({0xBF}, function.object_size, 4);  // mov edi, size
#endif
  add({0x48, 0xB8}, reinterpret_cast<uint64_t>(NewObject), 8);  // mov rax, NewObject
  add({0xFF, 0xD0});                                            // call rax
  add({0x48, 0x83, 0xC4, 0x20, 0x5D, 0xC3});                    // add rsp, 32; pop rbp; ret
  return code;
}

uint8_t* MapCodeSpace() {
  constexpr size_t kPageBytes = 4096;
#ifdef _WIN32
  auto* space = static_cast<uint8_t*>(
      VirtualAlloc(nullptr, kPageBytes, MEM_COMMIT | MEM_RESERVE, PAGE_EXECUTE_READWRITE));
  if (space == nullptr) std::abort();
  // Windows follows no frame pointers, so each slot needs the prologue described.
  constexpr std::array<uint8_t, 8> kUnwindInfo = {1, 8, 2, 0, 8, 0x32, 1, 0x50};
  constexpr DWORD kInfoOffset = kSlotCount * kSlotBytes;
  std::memcpy(space + kInfoOffset, kUnwindInfo.data(), kUnwindInfo.size());
  static std::array<RUNTIME_FUNCTION, kSlotCount> table;
  for (DWORD slot = 0; slot < kSlotCount; ++slot) {
    table[slot] = {slot * DWORD{kSlotBytes}, (slot + 1) * DWORD{kSlotBytes}, kInfoOffset};
  }
  RtlAddFunctionTable(table.data(), kSlotCount, reinterpret_cast<DWORD64>(space));
#else
  void* space = mmap(nullptr, kPageBytes, PROT_READ | PROT_WRITE | PROT_EXEC,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (space == MAP_FAILED) std::abort();
#endif
  return static_cast<uint8_t*>(space);
}

class Jit {
 public:
  void Load(const tracelode_source& source) {
    const std::lock_guard lock(mutex_);
    sources_.push_back(&source);
    if (Reports(&source)) TRACELODE_SOURCE_LOAD(&source);
  }

  void Unload(const tracelode_source& source) {
    const std::lock_guard lock(mutex_);
    sources_.erase(std::find(sources_.begin(), sources_.end(), &source));
    if (Reports(&source)) TRACELODE_SOURCE_UNLOAD(&source);
  }

  void Compile(const Function& function, tracelode_tier tier, size_t slot) {
    TRACELODE_SCOPE("compile");
    const std::vector<uint8_t> bytes = Emit(function);
    const std::lock_guard lock(mutex_);
    std::memcpy(AddressOf(slot), bytes.data(), bytes.size());
    const tracelode_code& code = code_[slot] = {AddressOf(slot),
                                                bytes.size(),
                                                function.name,
                                                function.kind,
                                                tier,
                                                function.source,
                                                function.line,
                                                1};
    if (Reports(code.source)) TRACELODE_CODE_LOAD(&code);
    TRACELODE_COUNT("functions", static_cast<int64_t>(code_.size()));
  }

  void Move(size_t from, size_t to) {
    const std::lock_guard lock(mutex_);
    tracelode_code& code = code_[to] = code_.extract(from).mapped();
    code.start = std::memcpy(AddressOf(to), AddressOf(from), code.size);
    if (Reports(code.source)) TRACELODE_CODE_MOVE(AddressOf(from), &code);
  }

  void Discard(size_t slot) {
    const std::lock_guard lock(mutex_);
    const tracelode_code code = code_.extract(slot).mapped();
    if (Reports(code.source)) TRACELODE_CODE_UNLOAD(&code);
  }

  void Call(size_t slot) const { reinterpret_cast<void (*)()>(AddressOf(slot))(); }

 private:
  uint8_t* AddressOf(size_t slot) const { return space_ + slot * kSlotBytes; }

  bool Reports(const tracelode_source* source) const {
    return TRACELODE_IS_ON(TRACELODE_CODE) && filter_.Matches(source->url);
  }

  void OnChange(const tracelode_state& state) {
    const std::lock_guard lock(mutex_);
    filter_ = tracelode::UrlFilter(state);
  }

  void ListCode() {
    const std::lock_guard lock(mutex_);
    for (const tracelode_source* source : sources_) {
      if (filter_.Matches(source->url)) tracelode_list_source(source);
    }
    for (const auto& [slot, code] : code_) {
      if (filter_.Matches(code.source->url)) tracelode_list_code(&code);
    }
  }

  uint8_t* space_ = MapCodeSpace();
  std::mutex mutex_;
  std::vector<const tracelode_source*> sources_;
  std::map<size_t, tracelode_code> code_;
  tracelode::UrlFilter filter_;
  tracelode::Host host_{[this](const tracelode_state& state) { OnChange(state); },
                        [this] { ListCode(); }};
};

constexpr tracelode_source kApp = {1, "https://app.example/main.js"};
constexpr tracelode_source kCodec = {2, "https://app.example/codec.wasm"};
constexpr tracelode_source kAd = {3, "https://ads.example/banner.js"};

constexpr uint32_t kLong = 200'000'000;
constexpr Function kParse = {"parse", TRACELODE_JS, &kApp, 10, kLong, 1000};
constexpr Function kLayOut = {"layOut", TRACELODE_JS, &kApp, 20, kLong, 300};
constexpr Function kDecode = {"decode", TRACELODE_WASM, &kCodec, 1, kLong, 7000};
constexpr Function kTick = {"tick", TRACELODE_JS, &kApp, 30, 1000, 11};
constexpr Function kBlink = {"blink", TRACELODE_JS, &kAd, 5, 1000, 13};

void AwaitRecording() {
  using std::chrono_literals::operator""ms;
  std::puts("waiting for a recording");
  std::fflush(stdout);
  while (!TRACELODE_IS_ON(TRACELODE_CODE)) std::this_thread::sleep_for(10ms);
  // The recorder turns the library on a moment before it takes samples.
  std::this_thread::sleep_for(300ms);
}

}  // namespace

int main(int argc, char** argv) {
  Jit jit;
  for (const tracelode_source* source : {&kApp, &kCodec, &kAd}) jit.Load(*source);
  jit.Compile(kParse, TRACELODE_BASELINE, 0);
  jit.Compile(kLayOut, TRACELODE_BASELINE, 1);
  if (argc > 1 && std::string_view(argv[1]) == "--wait") AwaitRecording();
  jit.Call(0);
  jit.Call(1);

  // parse gets better code, layOut moves to where the old was, and decode takes layOut's place.
  jit.Compile(kParse, TRACELODE_OPTIMIZED, 2);
  jit.Discard(0);
  jit.Move(1, 0);
  jit.Compile(kDecode, TRACELODE_OPTIMIZED, 1);
  for (const size_t slot : {0, 1, 2}) jit.Call(slot);

  // Two functions take turns at one address, microseconds apart.
  for (int turn = 0; turn < 200; ++turn) {
    jit.Compile(turn % 2 == 0 ? kTick : kBlink, TRACELODE_BASELINE, 3);
    jit.Call(3);
    jit.Discard(3);
  }
  for (const size_t slot : {0, 1, 2}) jit.Discard(slot);
  for (const tracelode_source* source : {&kApp, &kCodec, &kAd}) jit.Unload(*source);
  return 0;
}
