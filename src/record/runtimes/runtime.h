#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "record/diagnosis.h"
#include "record/runtimes/launch.h"

namespace tracelode::record {

struct EtwOptions;
// Each system has its own of these two, in its runtime_run header.
struct RuntimeSetup;
class RuntimeRun;
// Only Linux has these two.
class LiveRecording;
class Source;

// A program that generates code, and what the recorder must do to learn its names. Each has a
// folder here, and a line in runtime.cc.
struct Runtime {
  std::string_view name;  // For --runtime.
  // A browser has its own allocator, ends its own children, and hands URLs to a running copy.
  bool is_browser = false;
  // It is readied for any command that is no browser, since a script may start it. It must then
  // only set variables, and may change a program's flags when that starts.
  bool joins_scripts = false;

  // Any of these may be null.
  // From the name that a program was started by, and the file that this leads to.
  bool (*is_program)(std::string_view name, const std::filesystem::path& program) = nullptr;
  // Changes the launch for a recording on this system. What it returns follows that recording.
  std::unique_ptr<RuntimeRun> (*start)(const RuntimeSetup& setup) = nullptr;
  // Makes a source for every recording, which follows processes that were started without us.
  std::unique_ptr<Source> (*watch)(LiveRecording& recording, const Tell& tell) = nullptr;
  // What 'doctor' says of it on Linux, if it is installed.
  std::optional<Finding> (*diagnose)() = nullptr;
  // For a plan that is printed: the same without any file, and with a browser's profile in
  // `profile_folder`. Returns whether it has named that folder.
  bool (*prepare_printed)(const RecordRequest& request, const std::string& profile_folder,
                          Launch& launch) = nullptr;
  // Adds a problem for each kind of event that ETW should have got from it, and did not.
  void (*report_missing_events)(const EtwOptions& options, Trace& trace) = nullptr;
};

extern const Runtime kNoRuntime;   // Nothing is added to the command.
extern const Runtime kAnyProgram;  // A command that no runtime has recognised.

// Those that a user can name.
std::span<const Runtime* const> AllRuntimes();

// By its name and the files beside it. kAnyProgram if none does.
const Runtime& RecogniseProgram(const std::string& program);
// The request's, or the one that recognises the launch's program. If the request's is a browser
// that the command only runs, as env does, this moves the launch's flag position behind its name.
const Runtime& RuntimeOf(const RecordRequest& request, Launch& launch);
// Those to ready for a command of that runtime.
std::vector<const Runtime*> RuntimesUnder(const Runtime& command);

// Whether `name` is `product`, perhaps with the name of a release channel after it.
bool IsNameOfProduct(std::string_view name, std::string_view product);

// The first of them on the PATH.
std::optional<std::string> FindAnyProgram(std::initializer_list<const char*> names);
// Nothing if it cannot be read.
std::optional<bool> FileHasText(const std::filesystem::path& path, std::string_view text);

struct FoundProgram {
  std::string path;
  const Runtime* runtime = &kAnyProgram;
};

// By its path, or on the PATH.
std::optional<FoundProgram> LookUpProgram(const std::string& name);

}  // namespace tracelode::record
