#include "support/symbols/generated_program.h"

#include <fmt/core.h>

#include <filesystem>
#include <fstream>
#include <random>

#include "support/programs/subprocess.h"

namespace tracelode::test {
namespace {

constexpr int kHelpers = 24;

class SourceWriter {
 public:
  // Each helper may call those before it, so calls nest several deep.
  std::string Header() {
    std::string text = R"(#pragma once
#define INLINE inline __attribute__((always_inline))
extern volatile int sink;
int Opaque(int value);
namespace geometry {
template <typename T>
struct Box {
  T side;
  INLINE T Area() const {
    sink = side;
    return side * side;
  }
};
)";
    for (int helper = 0; helper < kHelpers; ++helper) {
      text += fmt::format("INLINE int Helper{}(int x) {{\n{}  return x;\n}}\n", helper,
                          Body(helper / 2, 2));
    }
    return text + "}\n";
  }

  std::string Unit(int unit, int functions) {
    std::string text = "#include \"include/helpers.h\"\nusing namespace geometry;\n";
    text += fmt::format("namespace unit{} {{\n", unit);
    for (int function = 0; function < functions; ++function) {
      const std::string body = Body(kHelpers, 3) + "  return x;\n";
      if (function % 3 == 0) {
        text += fmt::format(
            "struct Type{0} {{\n  int Method(int x);\n}};\n"
            "int Type{0}::Method(int x) {{\n{1}}}\n",
            function, body);
      } else if (function % 3 == 1) {
        text += fmt::format("int Function{}(int x) {{\n{}}}\n", function, body);
      } else {
        text += fmt::format(
            "__attribute__((noinline)) static int Private{0}(int x) {{\n{1}}}\n"
            "int Caller{0}(int x) {{\n  return Private{0}(x) + 1;\n}}\n",
            function, body);
      }
    }
    return text + "}\n";
  }

 private:
  std::string Body(int helpers, int statements) {
    std::string body;
    for (int i = 0; i < statements; ++i) {
      const std::string call =
          helpers == 0 ? "Opaque(x)" : fmt::format("Helper{}(x)", Below(helpers));
      const uint32_t number = 3 + Below(1000);
      switch (Below(5)) {
        case 0:
          body += fmt::format("  if (x > {}) {{\n    x += {};\n  }}\n", number, call);
          break;
        case 1:
          body += fmt::format("  while (sink == {}) {{\n    x ^= {};\n  }}\n", number, call);
          break;
        case 2:
          body += fmt::format("  x += Box<int>{{x - {}}}.Area();\n", number);
          break;
        case 3:
          body += fmt::format("  x = Opaque(x * {});\n", number);
          break;
        default:
          body += fmt::format("  sink = {} + {};\n", call, number);
      }
    }
    return body;
  }

  uint32_t Below(int limit) { return static_cast<uint32_t>(random_() % limit); }

  std::mt19937 random_{2026};
};

void WriteSources(const std::string& folder, const ProgramShape& shape) {
  SourceWriter writer;
  std::filesystem::create_directories(folder + "/include");
  std::ofstream(folder + "/include/helpers.h") << writer.Header();
  for (int unit = 0; unit < shape.units; ++unit) {
    std::ofstream(fmt::format("{}/unit{}.cc", folder, unit))
        << writer.Unit(unit, shape.functions_per_unit);
  }
  std::ofstream(folder + "/main.cc") << "volatile int sink;\n"
                                        "int Opaque(int value) { return value + sink; }\n"
                                        "int main() { return Opaque(1); }\n";
}

std::string CompileAll(const std::string& compiler) {
  return fmt::format("ls *.cc | xargs -n 1 -P \"$(nproc)\" {} -O2 -c", compiler);
}

}  // namespace

std::string BuildPeProgram(const std::string& folder, const ProgramShape& shape,
                           const std::string& architecture, const std::string& link_flags) {
  WriteSources(folder, shape);
  RunShell(folder, CompileAll(fmt::format("clang++-14 --target={}-pc-windows-msvc -g -gcodeview",
                                          architecture)) +
                       " && lld-link-14 /debug /nodefaultlib /entry:main /subsystem:console "
                       "/out:program.exe *.o " +
                       link_flags);
  return folder + "/program.exe";
}

std::string BuildElfProgram(const std::string& folder, const ProgramShape& shape,
                            const std::string& compiler) {
  WriteSources(folder, shape);
  RunShell(folder, fmt::format("{} && {} -nostdlib -Wl,-e,main -Wl,--build-id -o program *.o",
                               CompileAll(compiler), compiler));
  return folder + "/program";
}

}  // namespace tracelode::test
