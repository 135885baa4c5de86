#include "support/symbols/sample_library.h"

#include <fmt/format.h>

#include <algorithm>

#include "formats/tlode/tlode_writer.h"
#include "support/etl/scenario_line.h"

namespace tracelode::test {
namespace {

// Tests name its line numbers.
constexpr const char* kLibrarySource = R"(#ifdef _WIN32
#define EXPORT extern "C" __declspec(dllexport)
#else
#define EXPORT extern "C" __attribute__((visibility("default")))
#endif
#define KEEP __attribute__((noinline))
volatile int sink = SEED;
KEEP void Fail() { sink = 1; }
namespace gfx {
struct Canvas {
  __attribute__((always_inline)) void Check() {
    Fail();
  }
  KEEP void Paint(int times);
};
void Canvas::Paint(int times) {
  Check();
  sink = times;
}
}
static KEEP int Hidden(int x) { Fail(); return x + sink; }
EXPORT KEEP int Leaf(int x) { return x + sink; }
KEEP int AfterLeaf(int x) { return x * sink; }
EXPORT KEEP int Draw(int x) { gfx::Canvas().Paint(x); return Hidden(x) + AfterLeaf(x); }
)";

uint64_t HexOutput(const TempFolder& folder, const std::string& command) {
  return std::stoull(folder.Shell(command), nullptr, 16);
}

// Each build gets an identity of its own.
std::string NextSeed() {
  static int builds = 0;
  return fmt::format("-DSEED={}", ++builds);
}

}  // namespace

WindowsLibrary::WindowsLibrary(const std::string& compile_flags, const std::string& architecture) {
  Write("paint.cc", kLibrarySource);
  Shell(
      fmt::format("clang++-14 --target={}-pc-windows-msvc -O2 {} {} -c paint.cc && "
                  "lld-link-14 /dll /noentry /debug /nodefaultlib /map:paint.map paint.o",
                  architecture, NextSeed(), compile_flags));
  guid_ =
      Shell("llvm-pdbutil-19 dump --summary paint.pdb | grep GUID | tr -dc '0-9A-F-' | cut -c2-37");
  guid_.pop_back();
  debug_id_ = guid_ + "1";
  std::erase(debug_id_, '-');
  const std::string headers = "llvm-readobj-19 --file-headers paint.dll | ";
  image_size_ = std::stoull(Shell(headers + "awk '/SizeOfImage/ { print $2 }'"));
  link_time_ = HexOutput(*this, headers + "awk -F'[()]' '/TimeDateStamp/ { print $2 }'");
}

uint64_t WindowsLibrary::OffsetOf(const std::string& symbol) const {
  return HexOutput(*this, fmt::format("awk '/^ 0001:/ && $2 ~ /{}/ {{ print $3; exit }}' paint.map",
                                      symbol)) -
         HexOutput(*this, "awk '/Preferred load address/ { print $5 }' paint.map");
}

uint64_t WindowsLibrary::ReturnFromFail() const {
  constexpr uint64_t kBase = 0x180000000;
  return HexOutput(*this, fmt::format("llvm-objdump-19 -d --start-address={} paint.dll | "
                                      "awk 'after {{ print $1; exit }} /call/ {{ after = 1 }}'",
                                      kBase + OffsetOf("Paint@Canvas"))) -
         kBase;
}

std::string WindowsLibrary::DllStorePath() const {
  return fmt::format("paint.dll/{:08X}{:x}/paint.dll", link_time_, image_size_);
}

std::string WindowsLibrary::Sampled(const std::vector<std::vector<uint64_t>>& stacks,
                                    const std::string& image_settings) const {
  constexpr uint64_t kBase = 0x7ff000000000;
  std::string text = WithApp(fmt::format(
      "0s image.load pid=100 base={} size={} path=C:\\App\\paint.dll {}\n", kBase, image_size_,
      image_settings.empty()
          ? fmt::format("pdb=D:\\out\\paint.pdb guid={} link_time={}", guid_, link_time_)
          : image_settings));
  int time = 0;
  for (std::vector<uint64_t> stack : stacks) {
    for (uint64_t& address : stack) address += kBase;
    text += fmt::format("{}ms sample tid=1 stack={}\n", ++time, fmt::join(stack, ","));
  }
  return text;
}

const Counts& PaintIsNamed() {
  static const Counts kFolded = {{"app.exe (100);paint.dll!gfx::Canvas::Paint", 1}};
  return kFolded;
}

LinuxLibrary::LinuxLibrary(const std::string& flags) {
  Write("paint.cc", kLibrarySource);
  Shell(
      fmt::format("g++ -O2 -fPIC -shared -fvisibility=hidden {} {} -o libpaint.so paint.cc && "
                  "nm libpaint.so > paint.map",
                  NextSeed(), flags));
  build_id_ = Shell("readelf -n libpaint.so | awk '/Build ID/ { printf \"%s\", $3 }'");
}

uint64_t LinuxLibrary::OffsetOf(const std::string& symbol) const {
  return HexOutput(*this, fmt::format("awk '$3 ~ /{}/ {{ print $1; exit }}' paint.map", symbol));
}

void AddSample(Trace& trace, TimeNs time, const std::vector<Frame>& stack) {
  if (trace.threads.empty()) {
    trace.threads.Add(
        {.tid = 1,
         .process = trace.processes.Add({.pid = 100, .name = trace.strings.Intern("app")})});
  }
  StackIndex node;
  for (const Frame& frame : stack) node = trace.stacks.Extend(node, trace.frames.Intern(frame));
  trace.samples.Add({time, ThreadIndex(0), node, 1000, 0, {.has_stack = true}});
}

std::string TlodeBytes(const Trace& trace) {
  StringOutput out;
  tlode::WriteTlode(trace, out);
  return out.text();
}

std::string SampledElf(const std::string& path, const std::string& build_id,
                       const std::vector<uint64_t>& offsets, bool is_kernel) {
  Trace trace;
  const ModuleIndex module = trace.modules.Intern({.path = trace.strings.Intern(path),
                                                   .is_kernel = is_kernel,
                                                   .build_id = trace.strings.Intern(build_id)});
  trace.module_loads.push_back({module});
  for (const uint64_t offset : offsets) AddSample(trace, 1, {Frame::Native(module, offset, false)});
  return TlodeBytes(trace);
}

std::string Hex(uint64_t number) {
  return fmt::format("{:#x}", number);
}

Words FunctionsAt(const std::string& file, uint64_t offset, const Words& options) {
  Words arguments = {"symbolize", file, Hex(offset)};
  arguments.insert(arguments.end(), options.begin(), options.end());
  Words functions;
  for (const std::string& line : Split(Tracelode(arguments).out, '\n')) {
    const size_t start = line.find('\t') + 1;
    functions.push_back(line.substr(start, line.rfind('\t') - start));
  }
  return functions;
}

std::string ProblemMessage(const Json& info, const std::string& kind) {
  return FindBy(info["problems"], "kind", kind)["message"];
}

}  // namespace tracelode::test
