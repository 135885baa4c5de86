#include "formats/perf/tasks.h"

#include <algorithm>
#include <utility>

#include "base/text/paths.h"

namespace tracelode::perf {

const std::shared_ptr<ProcessState>& Tasks::Process(OsId pid) {
  const auto known = processes_.find(pid);
  return known != processes_.end() ? known->second : StartProcess(kBeforeTrace, pid);
}

ThreadState& Tasks::Thread(OsId pid, OsId tid) {
  ThreadState* known = FindThread(tid);
  if (known != nullptr && known->process->pid == pid) return *known;
  return StartThread(kBeforeTrace, Process(pid), tid);
}

std::shared_ptr<ProcessState> Tasks::FindProcess(OsId pid) const {
  const auto known = processes_.find(pid);
  return known == processes_.end() ? nullptr : known->second;
}

ThreadState* Tasks::FindThread(OsId tid) {
  const auto known = threads_.find(tid);
  return known == threads_.end() ? nullptr : known->second.get();
}

std::shared_ptr<ProcessState> Tasks::Fork(TimeNs time, const TaskRecord& task) {
  const ThreadState* creator = FindThread(task.parent_tid);
  const StringIndex name = creator != nullptr ? creator->kernel_name : StringIndex();
  if (task.pid == task.parent_pid) {
    Name(StartThread(time, Process(task.pid), task.tid), name);
    return nullptr;
  }

  const std::shared_ptr<ProcessState> parent = FindProcess(task.parent_pid);
  std::shared_ptr<ProcessState> child = StartProcess(time, task.pid);
  ThreadState& thread = StartThread(time, child, task.tid);
  trace_.processes[child->index].parent_pid = task.parent_pid;
  // perf describes the processes that it found running as forks, though they inherit nothing.
  if (!parent || time == kBeforeTrace) return child;

  Name(thread, name);
  trace_.processes[child->index].name = trace_.processes[parent->index].name;
  trace_.processes[child->index].command_line = trace_.processes[parent->index].command_line;
  for (const CodeMapping& mapping : parent->space.mappings()) Map(time, *child, mapping);
  child->generates_code = parent->generates_code;
  child->has_trampolines = parent->has_trampolines;
  child->thread_starts = parent->thread_starts;
  if (parent->generates_code) child->jit_names->Inherit(parent->jit_names, time);
  return child;
}

std::shared_ptr<ProcessState> Tasks::Exec(TimeNs time, const TaskRecord& task) {
  const std::shared_ptr<ProcessState> before = FindProcess(task.pid);
  std::shared_ptr<ProcessState> process = StartProcess(time, task.pid);
  if (before)
    trace_.processes[process->index].parent_pid = trace_.processes[before->index].parent_pid;
  process->awaits_program = true;
  StartThread(time, process, task.tid);
  Rename(task);
  return process;
}

void Tasks::Exit(TimeNs time, const TaskRecord& task) {
  ThreadState* thread = FindThread(task.tid);
  if (thread == nullptr || thread->has_ended) return;
  EndThread(time, *thread);
  if (thread->process->tids.empty()) EndProcess(time, *thread->process);
}

// A process keeps its first name. Programs rename their main thread to say what it is doing.
void Tasks::Rename(const TaskRecord& task) {
  ThreadState& thread = Thread(task.pid, task.tid);
  const StringIndex name = trace_.strings.Intern(task.name);
  Name(thread, name);
  StringIndex& process_name = trace_.processes[thread.process->index].name;
  if (task.tid == task.pid && !process_name.valid()) process_name = name;
}

void Tasks::Map(TimeNs time, ProcessState& process, CodeMapping mapping) {
  std::vector<ModuleLoad>& loads = trace_.module_loads;
  const auto is_same_load = [&](const CodeMapping& other) {
    return other.module == mapping.module && other.base == mapping.base;
  };
  if (mapping.module.valid()) {
    const std::vector<CodeMapping>& others = process.space.mappings();
    const auto sibling = std::find_if(others.begin(), others.end(), is_same_load);
    mapping.load = sibling != others.end() ? sibling->load : loads.size();
    if (sibling == others.end()) {
      loads.push_back({mapping.module, process.index, mapping.base, {time, kAfterTrace}});
    }
    process.has_call_probe |= mapping.binary->is_call_probe;
    if (std::exchange(process.awaits_program, false))
      NameAfterProgram(process, mapping.binary->path);
  }
  process.generates_code |= !mapping.module.valid();
  for (const CodeMapping& covered : process.space.Map(mapping)) {
    process.replaced_modules +=
        (covered.module.valid() || mapping.module.valid()) && !is_same_load(covered);
    if (!covered.module.valid() && mapping.module.valid()) {
      process.jit_names->Cover(
          time, {std::max(covered.begin, mapping.begin), std::min(covered.end, mapping.end)});
    }
    if (covered.module.valid() && !is_same_load(covered)) {
      loads[covered.load].lifetime.end = std::min(loads[covered.load].lifetime.end, time);
    }
  }
}

const std::shared_ptr<ProcessState>& Tasks::StartProcess(TimeNs time, OsId pid) {
  if (const std::shared_ptr<ProcessState> before = FindProcess(pid)) EndProcess(time, *before);
  auto process = std::make_shared<ProcessState>();
  process->pid = pid;
  process->begin = time;
  process->index = trace_.processes.Add({.pid = pid, .lifetime = {time, kAfterTrace}});
  if (pid == 0) trace_.processes[process->index].name = trace_.strings.Intern("idle");
  return processes_[pid] = std::move(process);
}

ThreadState& Tasks::StartThread(TimeNs time, const std::shared_ptr<ProcessState>& process,
                                OsId tid) {
  std::unique_ptr<ThreadState>& thread = threads_[tid];
  if (thread && time != kBeforeTrace) EndThread(time, *thread);
  if (thread) std::erase(thread->process->tids, tid);
  const ThreadIndex index =
      trace_.threads.Add({.tid = tid, .process = process->index, .lifetime = {time, kAfterTrace}});
  thread = std::make_unique<ThreadState>(ThreadState{tid, index, process, process->has_ended});
  living_.erase(tid);
  if (process->has_ended) return *thread;
  process->tids.push_back(tid);
  living_[tid] = thread.get();
  return *thread;
}

void Tasks::Name(ThreadState& thread, StringIndex name) {
  trace_.threads[thread.index].name = thread.kernel_name = name;
}

void Tasks::EndThread(TimeNs time, ThreadState& thread) {
  if (std::exchange(thread.has_ended, true)) return;
  on_thread_end_(time, thread);
  living_.erase(thread.tid);
  trace_.threads[thread.index].lifetime.end = time;
  std::erase(thread.process->tids, thread.tid);
  thread.wait.reset();
  thread.switch_stack.reset();
  thread.call_stack.reset();
  thread.seen_at = time;
}

void Tasks::EndProcess(TimeNs time, ProcessState& process) {
  if (std::exchange(process.has_ended, true)) return;
  for (const OsId tid : std::exchange(process.tids, {})) EndThread(time, *FindThread(tid));
  trace_.processes[process.index].lifetime.end = time;
  process.rules_outside_frames = {};
}

// The kernel keeps 15 bytes of the name that was run, which may be /proc/self/exe.
void Tasks::NameAfterProgram(const ProcessState& process, std::string_view path) {
  constexpr size_t kLongestTaskName = 15;
  StringIndex& name = trace_.processes[process.index].name;
  const std::string_view program = BaseName(path);
  const std::string_view own = trace_.strings[name];
  if (own == "exe" || (own.size() == kLongestTaskName && program.starts_with(own))) {
    name = trace_.strings.Intern(program);
  }
}

}  // namespace tracelode::perf
