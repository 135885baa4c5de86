#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "base/containers/hash.h"
#include "base/io/protobuf.h"
#include "formats/common/outside_code.h"
#include "trace/code/live_code_resolver.h"

namespace tracelode::perfetto {

constexpr std::string_view kV8DataSource = "dev.v8.code";

// A DataSourceConfig.
MessageWriter V8SourceConfig(bool wants_script_texts);

// A piece of code that a garbage collection moved.
struct CodeMove {
  TimeNs time = 0;
  uint64_t from = 0;
  AddressRange to;
};

struct IsolateTag {
  std::string tag;
  OsId tid = kUnknownOsId;  // As the process knows it.
};

// One sequence of V8's data source dev.v8.code.
class V8Sequence {
 public:
  void SetDefaults(const Message& defaults);
  void Intern(const Message& interned);
  // Returns false if the packet has code whose name was in a lost packet.
  bool Read(const Message& packet, TimeNs time, LiveCodeResolver& names,
            std::vector<CodeMove>& moves) const;

  // Wasm code or a builtin, without its timestamp. The pid is as the process knows it.
  std::optional<OutsideCode> OutsideIn(const Message& packet) const;

  // One that Intern() has met since the last call.
  std::optional<IsolateTag> TakeIsolateTag();

 private:
  struct Function {
    uint64_t name = 0;
    uint64_t script = 0;
    uint32_t line = 0;
    uint32_t column = 0;
  };
  struct Script {
    std::string url;
    std::shared_ptr<ReportedScript> source;  // Only if it was asked for.
  };

  bool ReadJavaScript(const Message& code, TimeNs time, LiveCodeResolver& names) const;
  OutsideCode WasmCode(const Message& code) const;

  OsId tid_ = kUnknownOsId;  // Each thread writes a sequence of its own.
  std::string tagged_isolate_;
  HashMap<uint64_t, std::string> function_names_;
  HashMap<uint64_t, Function> functions_;
  HashMap<uint64_t, Script> scripts_;
  HashMap<uint64_t, std::string> wasm_scripts_;
  HashMap<uint64_t, AddressRange> code_ranges_;  // By isolate.
  HashMap<uint64_t, OsId> pids_;
};

}  // namespace tracelode::perfetto
