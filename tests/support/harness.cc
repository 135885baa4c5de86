#include "support/harness.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include "cli/run.h"
#include "support/etl/scenario.h"
#include "support/programs/subprocess.h"

namespace tracelode::test {
namespace {

// The shell that the tests happen to run in must not shape their output, or lead them to a server.
class CleanEnvironment : public testing::Environment {
 public:
  void SetUp() override {
    for (const char* variable :
         {"COLUMNS", "NO_COLOR", "TERM", "_NT_SYMBOL_PATH", "DEBUGINFOD_URLS", "http_proxy",
          "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY", "no_proxy", "NO_PROXY"}) {
      unsetenv(variable);
    }
  }
};
const testing::Environment* const kCleanEnvironment =
    testing::AddGlobalTestEnvironment(new CleanEnvironment);

}  // namespace

Variable::Variable(std::string name, const std::string& value) : name_(std::move(name)) {
  if (const char* before = std::getenv(name_.c_str())) before_ = before;
  setenv(name_.c_str(), value.c_str(), 1);
}

Variable::~Variable() {
  static_cast<void>(before_ ? setenv(name_.c_str(), before_->c_str(), 1) : unsetenv(name_.c_str()));
}

Outcome Tracelode(const Words& arguments, std::optional<size_t> terminal_width) {
  CapturedOutput out(terminal_width);
  StringOutput messages;
  const int status = cli::Run(arguments, {out, messages});
  return {status, out.text(), messages.text()};
}

testing::AssertionResult IsRefused(const Outcome& outcome, int status, std::string_view cause) {
  const bool is_one_line = std::count(outcome.messages.begin(), outcome.messages.end(), '\n') == 1;
  if (outcome.status == status && outcome.out.empty() && is_one_line &&
      outcome.messages.find(cause) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "status " << outcome.status << ", output '" << outcome.out
                                     << "', messages '" << outcome.messages << "'";
}

TempFolder::TempFolder()
    : path_((std::filesystem::temp_directory_path() / "tracelode-test-XXXXXX").string()) {
  if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make " + path_);
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TempFolder::Write(const std::string& name, std::string_view bytes) const {
  std::filesystem::create_directories(std::filesystem::path(PathOf(name)).parent_path());
  std::ofstream(PathOf(name), std::ios::binary) << bytes;
  return PathOf(name);
}

std::string TempFolder::Shell(const std::string& command) const {
  return RunShell(path_, command);
}

std::string TempFolder::ShellWithProgram(const std::string& command) const {
  return Shell("PATH=\"$(dirname '" TRACELODE_PROGRAM "'):$PATH\"; " + command);
}

std::string ReadFile(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path);
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return bytes.str();
}

Outcome Files::Try(const std::string& command, const Words& options) const {
  Words arguments = {command};
  arguments.insert(arguments.end(), options.begin(), options.end());
  arguments.insert(arguments.end(), paths_.begin(), paths_.end());
  return Tracelode(arguments);
}

std::string Files::Text(const std::string& command, const Words& options) const {
  const Outcome outcome = Try(command, options);
  if (outcome.status != 0) throw std::runtime_error(outcome.messages);
  return outcome.out;
}

Json Files::Info(Words options) const {
  options.emplace_back("--json");
  return Json::parse(Text("info", options));
}

Json Files::Report(Words options) const {
  options.emplace_back("--json");
  return Json::parse(Text("report", options));
}

Counts Files::Folded(Words options) const {
  options.insert(options.end(), {"--format", "folded", "-o", "-"});
  Counts weights;
  for (const std::string& line : Split(Text("export", options), '\n')) {
    const size_t space = line.rfind(' ');
    if (!weights.emplace(line.substr(0, space), std::stoll(line.substr(space))).second) {
      throw std::runtime_error("a stack is on two lines: " + line);
    }
  }
  return weights;
}

Json Files::Rows(const std::string& query, Words options) const {
  options.insert(options.begin(), {"sql", query, path(), "--json"});
  const Outcome outcome = Tracelode(options);
  if (outcome.status != 0) throw std::runtime_error(query + ": " + outcome.messages);
  return Json::parse(outcome.out)["rows"];
}

std::string Files::Saved(Words options) const {
  options.insert(options.end(), {"--format", "tlode", "-o", "-"});
  return Text("export", options);
}

bool ProblemCounts::contains(const std::string& id) const {
  static const std::string kManual = ReadFile(TRACELODE_SOURCE_DIR "/docs/reference/problems.md");
  if (kManual.find("\n| `" + id + "` |") == std::string::npos)
    throw std::invalid_argument("no problem has the id " + id);
  return Counts::contains(id);
}

ProblemCounts Files::Problems(Words options) const {
  const Json info = Info(std::move(options));
  ProblemCounts counts;
  for (const Json& problem : info["problems"]) counts.emplace(problem["kind"], problem["count"]);
  return counts;
}

Scenario::Scenario(const std::string& text) : Files({Write("scenario.etl", BuildEtl(text))}) {}

const Json& FindBy(const Json& array, const std::string& key, const Json& value) {
  for (const Json& element : array) {
    if (element.contains(key) && element[key] == value) return element;
  }
  throw std::runtime_error("nothing has " + key + " " + value.dump());
}

int64_t Sum(const Counts& counts) {
  int64_t sum = 0;
  for (const auto& [key, count] : counts) sum += count;
  return sum;
}

}  // namespace tracelode::test
