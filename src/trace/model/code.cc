#include "trace/model/code.h"

namespace tracelode {

std::string_view NameOf(CodeKind kind) {
  switch (kind) {
    case CodeKind::kNative:
      return "native";
    case CodeKind::kKernel:
      return "kernel";
    case CodeKind::kJavaScript:
      return "js";
    case CodeKind::kWasm:
      return "wasm";
    case CodeKind::kBuiltin:
      return "builtin";
    case CodeKind::kBytecodeHandler:
      return "bytecode-handler";
    case CodeKind::kRegExp:
      return "regexp";
    case CodeKind::kStub:
      return "stub";
    case CodeKind::kManaged:
      return "managed";
    case CodeKind::kLabel:
      return "label";
    case CodeKind::kPython:
      return "python";
    case CodeKind::kJava:
      return "java";
    case CodeKind::kUnknown:
      break;
  }
  return "unknown";
}

std::string_view NameOf(Tier tier) {
  switch (tier) {
    case Tier::kInterpreter:
      return "interpreter";
    case Tier::kBaselineInterpreter:
      return "baseline-interpreter";
    case Tier::kBaseline:
      return "baseline";
    case Tier::kMaglev:
      return "maglev";
    case Tier::kTurbofan:
      return "turbofan";
    case Tier::kIon:
      return "ion";
    case Tier::kLiftoff:
      return "liftoff";
    case Tier::kOptimized:
      return "optimized";
    case Tier::kDfg:
      return "dfg";
    case Tier::kFtl:
      return "ftl";
    case Tier::kC1:
      return "c1";
    case Tier::kC2:
      return "c2";
    case Tier::kUnknown:
      break;
  }
  return "unknown";
}

std::string_view NameOf(Processor processor) {
  switch (processor) {
    case Processor::kX86:
      return "x86";
    case Processor::kX64:
      return "x86-64";
    case Processor::kArm64:
      return "arm64";
    case Processor::kUnknown:
      break;
  }
  return "unknown";
}

}  // namespace tracelode
