#include "trace/code/live_code_resolver.h"

#include <algorithm>
#include <utility>

#include "base/containers/search.h"
#include "base/text/utf8.h"
#include "trace/code/jit_frames.h"

namespace tracelode {
namespace {

void KeepScript(const JitCode& code, Trace& trace) {
  ReportedScript& script = *code.script;
  if (!script.kept.valid()) script.kept = trace.strings.Intern(std::exchange(script.text, {}));
  trace.program_text.scripts.try_emplace(
      code.function,
      KeptScript{trace.jit_functions[code.function].url, script.kept, script.first_line});
}

void KeepMachineCode(JitCode& code, Trace& trace) {
  constexpr uint64_t kLargestPiece = uint64_t{4} << 20;
  // An interpreted function's machine code is a copy of the interpreter's entry.
  if (code.name.tier == Tier::kInterpreter || code.addresses.size() > kLargestPiece) {
    code.code_position = 0;
    return;
  }
  CodePiece piece = {.function = code.function,
                     .tier = code.name.tier,
                     .processor = code.file->processor(),
                     .address = code.addresses.begin,
                     .bytes = code.file->ReadCode(code.code_position, code.addresses.size())};
  if (piece.bytes.size() < code.addresses.size()) return;
  for (const JitLine& row : code.lines) {
    if (piece.lines.empty() || piece.lines.back().line != row.line ||
        piece.lines.back().inlined != row.inlined)
      piece.lines.push_back({row.offset, row.line, row.inlined});
  }
  code.kept = trace.program_text.code.Add(std::move(piece));
}

}  // namespace

bool LiveCodeResolver::Add(JitCode code) {
  code.name.function = Copy(code.name.function);
  code.name.url = Copy(code.name.url);
  if (code.name.function.starts_with("Builtin:") ||
      code.name.function.starts_with("BytecodeHandler:")) {
    builtins_ = {std::min(builtins_.begin, code.addresses.begin),
                 std::max(builtins_.end, code.addresses.end)};
  }
  if (code.has_bytecode_lines) positions_.Add(code);
  late_report_count_ += code.earliest <= answered_until_ ? 1 : 0;
  if (code.earliest != code.latest) return untimed_.Add(std::move(code));
  timed_until_ = std::max(timed_until_, code.latest);
  return timed_.Add(std::move(code));
}

bool LiveCodeResolver::AddExact(Observation observation, TimeRange watched, AddressRange addresses,
                                const JitName& name) {
  const auto add = [&](TimeNs time, bool is_unload) {
    exact_changes_.insert(std::upper_bound(exact_changes_.begin(), exact_changes_.end(), time),
                          time);
    return Add({.addresses = addresses,
                .earliest = time,
                .latest = time,
                .name = is_unload ? JitName() : name,
                .is_exact = true,
                .is_unload = is_unload});
  };
  // Code whose load was not reported has been there all the while.
  const bool is_older = observation != Observation::kStart &&
                        timed_.Find(addresses.begin, watched.end).code == nullptr;
  if (is_older && !add(watched.begin, /*is_unload=*/false)) return false;
  return (is_older && observation == Observation::kPresent) ||
         add(watched.end, observation == Observation::kEnd);
}

TimeNs LiveCodeResolver::NextExactChange(TimeNs time) const {
  const auto next = std::upper_bound(exact_changes_.begin(), exact_changes_.end(), time);
  return next == exact_changes_.end() ? kAfterTrace : *next;
}

void LiveCodeResolver::Move(TimeNs time, uint64_t from, AddressRange to) {
  const JitCode* original = timed_.Find(from, time).code;
  if (original == nullptr || original->addresses.begin != from) return;
  JitCode moved = *original;
  moved.addresses = to;
  moved.earliest = moved.latest = time;
  Add(std::move(moved));
}

void LiveCodeResolver::NoteRegion(AddressRange addresses) {
  constexpr uint64_t kSmallestBuiltins = uint64_t{1} << 20;
  constexpr size_t kMostCopies = 64;
  // V8's other regions are made of its own pages.
  constexpr uint64_t kV8PageSize = uint64_t{256} << 10;
  if (addresses.size() >= kSmallestBuiltins && addresses.size() % kV8PageSize != 0 &&
      possible_copies_.size() < kMostCopies)
    possible_copies_.push_back(addresses);
}

std::optional<uint64_t> LiveCodeResolver::InOriginalBuiltins(uint64_t address) const {
  constexpr uint64_t kPageSize = 4096;
  for (const AddressRange& copy : possible_copies_) {
    if (copy.Contains(address) && copy.size() - builtins_.size() < kPageSize)
      return address - copy.begin + builtins_.begin;
  }
  return std::nullopt;
}

const JitCodeFile* LiveCodeResolver::Keep(std::unique_ptr<JitCodeFile> source) {
  return code_files_.emplace_back(std::move(source)).get();
}

void LiveCodeResolver::Inherit(std::shared_ptr<LiveCodeResolver> parent, TimeNs time) {
  // A process that made no code passes on what it inherited, so chains stay short.
  const bool is_heir = !parent->has_any() && parent->parent_;
  fork_time_ = is_heir ? parent->fork_time_ : time;
  parent_ = is_heir ? parent->parent_ : std::move(parent);
}

LiveCodeResolver::Answer LiveCodeResolver::Name(uint64_t address, TimeNs time, Trace& trace) {
  answered_until_ = std::max(answered_until_, time);
  address = InOriginalBuiltins(address).value_or(address);
  JitCodeLog::Found found = Find(address, time);
  LiveCodeResolver* maker = this;
  for (; found.code == nullptr && !found.is_ambiguous && maker->parent_;
       maker = maker->parent_.get()) {
    found = maker->parent_->Find(address, maker->fork_time_);
  }
  if (found.code == nullptr) return {.is_ambiguous = found.is_ambiguous};
  if (found.code->is_unload || IsCovered(*found.code, address, time)) return {};
  Answer answer = maker->FramesIn(*found.code, address, trace);
  answer.is_untimed = found.code->earliest != found.code->latest;
  return answer;
}

FrameIndex LiveCodeResolver::NameDuring(uint64_t address, TimeRange time, Trace& trace) {
  FrameIndex frame = Name(address, time.begin, trace).frame;
  for (const TimeNs moment : timed_.TimesOfCodeAt(address, time)) {
    const FrameIndex later = Name(address, moment, trace).frame;
    if (!later.valid()) continue;
    if (frame.valid() && trace.frames[frame].jit_function() != trace.frames[later].jit_function())
      return {};
    frame = later;
  }
  return frame;
}

LiveCodeResolver::Answer LiveCodeResolver::FramesIn(JitCode& code, uint64_t address, Trace& trace) {
  if (code.frame.valid()) return {code.frame};
  if (!code.function.valid()) AddFunctionOf(code, trace);
  if (code.code_position != 0 && !code.kept.valid()) KeepMachineCode(code, trace);
  const auto offset = static_cast<uint32_t>(address - code.addresses.begin);
  const JitLine* found = LastAtOrBefore(code.lines, offset, &JitLine::offset);
  const JitLine row = found == nullptr ? JitLine() : *found;
  const auto frame_of = [&](JitFunctionIndex function, const JitLine& place) {
    return trace.frames.Intern(
        Frame::Jit(function, code.name.tier, place.line, place.column).InCode(code.kept, offset));
  };
  // The table does not say where the call was.
  if (row.inlined.valid())
    return {.frame = frame_of(code.function, {}), .inlined = frame_of(row.inlined, row)};
  const FrameIndex frame = frame_of(code.function, row);
  if (code.lines.empty() && code.code_position == 0) code.frame = frame;
  return {frame};
}

void LiveCodeResolver::AddFunctionOf(JitCode& code, Trace& trace) {
  const std::string text = NarrowToUtf8(AsBytes(code.name.function));
  const JitName name =
      code.needs_parsing ? ParseJitName(text, {.kind = code.name.kind}) : code.name;
  code.function = InternJitFunction(name, trace);
  code.name.tier = name.tier;
  if (code.script) KeepScript(code, trace);
  if (code.line_position == 0 || code.has_bytecode_lines) return;
  code.lines = code.file->ReadLines(code.line_position, code.addresses.size(), name.url);
  if (name.kind == CodeKind::kJavaScript) positions_.Attribute(name, code.lines, trace);
}

JitCodeLog::Found LiveCodeResolver::Find(uint64_t address, TimeNs time) {
  const JitCodeLog::Found timed = timed_.Find(address, time);
  if (untimed_.empty() || (timed.code != nullptr && time <= timed_until_)) return timed;

  // An engine buffers its jitdump but not its perf map, so the map can be ahead.
  const JitCodeLog::Found untimed = untimed_.Find(address, time);
  if (timed.code == nullptr) return untimed;
  const bool is_newer = untimed.code != nullptr && untimed.code->latest >= timed_until_ &&
                        untimed.code->earliest != kBeforeTrace &&
                        untimed.code->name.function != timed.code->name.function;
  return is_newer ? untimed : timed;
}

bool LiveCodeResolver::IsCovered(const JitCode& code, uint64_t address, TimeNs time) const {
  return std::any_of(covers_.begin(), covers_.end(), [&](const auto& cover) {
    const bool may_be_older = code.latest < cover.first || code.latest == kAfterTrace;
    return cover.first <= time && may_be_older && cover.second.Contains(address);
  });
}

std::string_view LiveCodeResolver::Copy(std::string_view text) {
  return {texts_.Copy(text).data(), text.size()};
}

}  // namespace tracelode
