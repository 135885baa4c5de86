#pragma once

#include <gmock/gmock.h>

#include <cstdint>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/io/output.h"
#include "support/sample_files.h"

// Runs the command line inside the test's process.
namespace tracelode::test {

using Json = nlohmann::json;
using Words = std::vector<std::string>;
using Counts = std::map<std::string, int64_t>;

// With a width, it is a terminal.
class CapturedOutput : public StringOutput {
 public:
  explicit CapturedOutput(std::optional<size_t> width = std::nullopt) : width_(width) {}

  std::optional<size_t> terminal_width() const override { return width_; }

 private:
  std::optional<size_t> width_;
};

struct Outcome {
  int status = 0;
  std::string out;
  std::string messages;
};

// With a width, the standard output is a terminal.
Outcome Tracelode(const Words& arguments, std::optional<size_t> terminal_width = std::nullopt);

// Whether the command ended with `status`, no output, and one line that holds `cause`.
testing::AssertionResult IsRefused(const Outcome& outcome, int status, std::string_view cause);

// Sets an environment variable while it lives.
class Variable {
 public:
  Variable(std::string name, const std::string& value);
  Variable(const Variable&) = delete;
  Variable& operator=(const Variable&) = delete;
  ~Variable();

 private:
  std::string name_;
  std::optional<std::string> before_;
};

// A folder that is removed with all its files.
class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  const std::string& path() const { return path_; }
  std::string PathOf(const std::string& name) const { return path_ + "/" + name; }
  // Returns the file's path.
  std::string Write(const std::string& name, std::string_view bytes) const;
  // Runs a shell command in the folder, and returns its output. Throws if it fails.
  std::string Shell(const std::string& command) const;
  // The same, where `tracelode` is the program.
  std::string ShellWithProgram(const std::string& command) const;

 private:
  std::string path_;
};

std::string ReadFile(const std::string& path);

// Counts by a problem's id. To ask for an id that the manual does not list throws, so that no check
// of a problem's absence goes on passing once the problem has another id.
class ProblemCounts : public Counts {
 public:
  int64_t operator[](const std::string& id) const { return contains(id) ? at(id) : 0; }
  size_t count(const std::string& id) const { return contains(id) ? 1 : 0; }
  bool contains(const std::string& id) const;
};

// The files of one recording. Its commands throw unless they end with status 0.
class Files {
 public:
  explicit Files(Words paths) : paths_(std::move(paths)) {}

  const std::string& path() const { return paths_.front(); }

  Outcome Try(const std::string& command, const Words& options = {}) const;
  std::string Text(const std::string& command, const Words& options = {}) const;
  Json Info(Words options = {}) const;
  Json Report(Words options = {}) const;
  // Weights by stack.
  Counts Folded(Words options = {}) const;
  Json Rows(const std::string& query, Words options = {}) const;
  // The bytes of a .tlode file.
  std::string Saved(Words options = {}) const;
  // Counts by kind. By default, only those of the trace itself.
  ProblemCounts Problems(Words options = {"--no-symbols"}) const;

 private:
  Words paths_;
};

// One .etl file, written from the text form in docs/internals/testing.md.
class Scenario : private TempFolder, public Files {
 public:
  explicit Scenario(const std::string& text);
  using Files::path;
};

// One file with the given content.
class FileOf : private TempFolder, public Files {
 public:
  explicit FileOf(std::string_view bytes) : Files({Write("trace.etl", bytes)}) {}
  using Files::path;
};

// The element of `array` whose `key` is `value`. Throws if there is none.
const Json& FindBy(const Json& array, const std::string& key, const Json& value);

int64_t Sum(const Counts& counts);

}  // namespace tracelode::test
