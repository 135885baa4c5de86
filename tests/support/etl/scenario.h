#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/byte_writer.h"
#include "support/etl/etl_writer.h"
#include "support/etl/scenario_line.h"

// Makes .etl files from text, for events that no public trace holds. docs/internals/testing.md has
// the form.
namespace tracelode::test {

// What the clock reads at a scenario's start.
constexpr std::chrono::seconds kScenarioUptime(5000);

std::string BuildEtl(std::string_view scenario);

// The offset of each buffer in an undamaged file, and last the file's size.
std::vector<size_t> BufferOffsets(const std::string& etl);

// Turns scenario lines into records.
class ScenarioWriter {
 public:
  // `session` is a "session" line, or empty.
  ScenarioWriter(const ScenarioLine& session, EtlWriter::BufferSink sink);

  void Write(const ScenarioLine& line);

  EtlWriter& writer() { return writer_; }
  int64_t Ticks(int64_t nanoseconds) const;

 private:
  void WriteProcess();
  void WriteThread();
  void WriteImage();
  void WriteVolume();
  void WriteInterval();
  void WriteSample();
  void WriteSeparateStack();
  void WriteKeyDefinition();
  void WriteSwitch();
  void WriteCompactSwitches();
  void WriteReady();
  void WriteHeapEvent();
  void WriteVmEvent();
  void WriteMappedView();
  void WriteScriptFunction();
  void WriteScriptSource();
  void WriteManagedMethod();
  void WriteTraceLoggingEvent();
  void WriteWpp();
  void WriteRaw();
  void WriteFlush();

  void WriteStacks(int64_t owner_ticks, uint32_t tid);
  void WriteField(const std::string& type, const std::string& value, ByteWriter& schema,
                  ByteWriter& payload) const;
  void EmitKernel(HeaderKind header, uint8_t group, uint8_t opcode, uint8_t version,
                  const ByteWriter& payload);
  void EmitJScript(uint16_t id, const ByteWriter& payload);
  void Emit(EtlRecord record);
  size_t PointerSize() const;
  ByteWriter Payload() const { return ByteWriter(PointerSize()); }
  uint32_t PidOf(uint32_t tid) const;

  EtlSession session_;
  EtlWriter writer_;
  std::map<uint32_t, uint32_t> pid_of_thread_;

  // The line in hand.
  const ScenarioLine* line_ = nullptr;
  std::string action_;  // What follows the verb's dot.
  int64_t ticks_ = 0;
};

}  // namespace tracelode::test
