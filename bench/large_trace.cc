#include "large_trace.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <optional>
#include <span>
#include <vector>

#include "support/etl/scenario.h"

namespace tracelode::bench {
namespace {

using test::ByteWriter;
using test::HeaderKind;
using test::ScenarioLine;

constexpr uint16_t kCpus = 8;
constexpr int64_t kPeriodNs = 1'000'000;
constexpr uint32_t kProcesses = 4;
constexpr uint32_t kThreadsPerProcess = 8;
constexpr uint32_t kScripts = 500;
constexpr uint64_t kTrunks = 2000;

constexpr uint64_t kJitBase = 0x2A4700000000;
constexpr uint64_t kJitSlot = 0x400;
constexpr uint64_t kCallSitesPerMethod = 4;
constexpr uint64_t kModuleBase = 0x7FF800000000;
constexpr uint64_t kModuleSize = 0x1000000;
constexpr uint64_t kModules = 20;
constexpr uint64_t kPlacesPerModule = 5'000;
constexpr uint64_t kKernelBase = 0xFFFFF80000000000;
constexpr uint64_t kKernelPaths = 500;

// SplitMix64. Seeding is free, so a stack can be made again from its number.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed * 0xD1342543DE82EF95) {}

  uint64_t Below(uint64_t limit) {
    uint64_t value = state_ += 0x9E3779B97F4A7C15;
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9;
    value = (value ^ value >> 27) * 0x94D049BB133111EB;
    return (value ^ value >> 31) % limit;
  }

 private:
  uint64_t state_;
};

struct Stack {
  uint32_t pid = 0;
  uint32_t tid = 0;
  std::vector<uint64_t> kernel;  // Both innermost first.
  std::vector<uint64_t> user;
  std::optional<uint64_t> innermost_method;
};

uint32_t Pid(uint64_t process) {
  return static_cast<uint32_t>(1000 + 4 * process);
}

uint32_t Tid(uint64_t thread) {
  return static_cast<uint32_t>(2000 + 4 * thread);
}

class Generator {
 public:
  Generator(const TraceShape& shape, std::ofstream& file)
      : shape_(shape),
        scenario_(ScenarioLine(fmt::format("session cpus={} buffer=65536", kCpus)),
                  [&file](const std::string& buffer) { file << buffer; }),
        function_of_method_(shape.jit_methods) {}

  std::string HeaderBuffer() { return scenario_.writer().HeaderBuffer(); }

  TraceTruth Generate() {
    WriteProcesses();
    for (uint64_t method = 0; method < shape_.jit_methods; ++method) LoadMethod(method, 0, 0);

    Random random(1);
    for (uint64_t sample = 0; sample < shape_.samples; ++sample) {
      const auto cpu = static_cast<uint16_t>(sample % kCpus);
      // The CPUs' timers drift, so the order among them keeps changing.
      const auto tick = static_cast<int64_t>(1 + sample / kCpus) * kPeriodNs;
      if (cpu == 0) ReloadMethods(sample, tick, random);
      const bool is_unique = random.Below(100) < shape_.unique_percent;
      const uint64_t repeated =
          sample < shape_.repeated_stacks ? sample : random.Below(shape_.repeated_stacks);
      const auto delay = static_cast<int64_t>(1 + random.Below(100) * kCpus + cpu) * 100;
      WriteSample(MakeStack(is_unique ? shape_.repeated_stacks + sample : repeated), cpu,
                  tick + delay);
    }
    scenario_.writer().FlushAll();

    TraceTruth truth;
    for (size_t function = 0; function < self_samples_.size(); ++function) {
      if (self_samples_[function] == 0) continue;
      truth.self_samples_by_jit_function[fmt::format("function{}", function)] =
          self_samples_[function];
    }
    return truth;
  }

 private:
  void Write(const std::string& line) { scenario_.Write(ScenarioLine(line)); }

  void WriteProcesses() {
    Write(fmt::format("0s interval period={}ns", kPeriodNs));
    Write(fmt::format("0s image.present pid=0 base={} size={} path=ntoskrnl.exe", kKernelBase,
                      kModuleSize));
    for (uint32_t process = 0; process < kProcesses; ++process) {
      const uint32_t pid = Pid(process);
      Write(fmt::format("0s process.start pid={} name=chrome.exe", pid));
      for (uint32_t thread = 0; thread < kThreadsPerProcess; ++thread) {
        Write(
            fmt::format("0s thread.start pid={} tid={}", pid, Tid(thread * kProcesses + process)));
      }
      for (uint64_t module = 0; module < kModules; ++module) {
        Write(fmt::format("0s image.load pid={} base={} size={} path=module{}.dll", pid,
                          kModuleBase + module * kModuleSize, kModuleSize, module));
      }
      for (uint32_t script = 1; script <= kScripts; ++script) {
        Write(fmt::format("0s source.load engine=v8 pid={} id={} url=https://example.com/{}.js",
                          pid, script, script));
      }
    }
  }

  void LoadMethod(uint64_t method, int64_t time, uint16_t cpu) {
    const size_t function = self_samples_.size();
    function_of_method_[method] = function;
    self_samples_.push_back(0);
    Write(
        fmt::format("{}ns js.load engine=v8 cpu={} pid={} start={} size={} name=function{} "
                    "source={} line={} column=1",
                    time, cpu, Pid(method % kProcesses), kJitBase + method * kJitSlot,
                    kJitSlot - 0x20, function, 1 + function % kScripts, 1 + function % 9000));
  }

  void ReloadMethods(uint64_t sample, int64_t time, Random& random) {
    if (shape_.samples_per_reload == 0) return;
    for (; reloads_ < sample / shape_.samples_per_reload; ++reloads_) {
      LoadMethod(random.Below(shape_.jit_methods), time, static_cast<uint16_t>(reloads_ % kCpus));
    }
  }

  uint64_t DrawAddress(uint64_t process, Random& random) const {
    if (random.Below(2) == 0) {
      const uint64_t method = random.Below(shape_.jit_methods / kProcesses) * kProcesses + process;
      return kJitBase + method * kJitSlot + 0x40 * (1 + random.Below(kCallSitesPerMethod));
    }
    const uint64_t module = kModuleBase + random.Below(kModules) * kModuleSize;
    return module + 0x1000 + 48 * random.Below(kPlacesPerModule);
  }

  Stack MakeStack(uint64_t number) const {
    Random random(number + 2);
    const uint64_t thread = random.Below(uint64_t{kProcesses} * kThreadsPerProcess);
    const uint64_t process = thread % kProcesses;
    const uint64_t depth = 20 + random.Below(61);
    Stack stack = {Pid(process), Tid(thread)};

    if (random.Below(4) == 0) {
      Random path(random.Below(kKernelPaths));
      stack.kernel.resize(3 + path.Below(8));
      for (uint64_t& address : stack.kernel)
        address = kKernelBase + 16 * (1 + path.Below(kPlacesPerModule));
    }
    stack.user.resize(depth - stack.kernel.size());
    const size_t own_frames = std::min<size_t>(shape_.own_frames, stack.user.size());
    for (size_t frame = 0; frame < own_frames; ++frame)
      stack.user[frame] = DrawAddress(process, random);
    Random trunk(~(random.Below(kTrunks / kProcesses) * kProcesses + process));
    for (size_t frame = stack.user.size(); frame-- > own_frames;)
      stack.user[frame] = DrawAddress(process, trunk);

    if (stack.kernel.empty() && stack.user.front() < kModuleBase) {
      stack.innermost_method = (stack.user.front() - kJitBase) / kJitSlot;
    }
    return stack;
  }

  // Written directly: millions of scenario lines would take too long.
  void WriteSample(const Stack& stack, uint16_t cpu, int64_t time) {
    const int64_t ticks = scenario_.Ticks(time);
    const auto add = [&](uint8_t group, uint8_t opcode, const ByteWriter& payload) {
      scenario_.writer().Add(cpu, Encode(test::EtlRecord{.header = HeaderKind::kPerfInfo,
                                                         .ticks = ticks,
                                                         .group = group,
                                                         .opcode = opcode,
                                                         .version = 2,
                                                         .payload = payload.bytes()}));
    };
    const uint64_t address = stack.kernel.empty() ? stack.user.front() : stack.kernel.front();
    add(0x0F, 46, ByteWriter().U64(address).U32(stack.tid).U16(1).U16(0));
    for (const std::vector<uint64_t>* part : {&stack.kernel, &stack.user}) {
      if (part->empty()) continue;
      const std::string_view frames(reinterpret_cast<const char*>(part->data()), part->size() * 8);
      add(0x18, 32, ByteWriter().U64(ticks).U32(stack.pid).U32(stack.tid).Raw(frames));
    }
    if (stack.innermost_method) ++self_samples_[function_of_method_[*stack.innermost_method]];
  }

  TraceShape shape_;
  test::ScenarioWriter scenario_;
  std::vector<size_t> function_of_method_;
  std::vector<int64_t> self_samples_;  // By function.
  uint64_t reloads_ = 0;
};

}  // namespace

TraceTruth WriteLargeTrace(const TraceShape& shape, const std::string& path) {
  std::ofstream file;
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file.open(path, std::ios::binary);
  Generator generator(shape, file);
  file << generator.HeaderBuffer();
  TraceTruth truth = generator.Generate();
  truth.bytes = file.tellp();
  // Only now is the number of buffers known.
  file.seekp(0) << generator.HeaderBuffer();
  file.close();
  return truth;
}

}  // namespace tracelode::bench
