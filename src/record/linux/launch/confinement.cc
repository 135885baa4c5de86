#include "record/linux/launch/confinement.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "base/io/byte_source.h"
#include "base/text/paths.h"
#include "base/text/text.h"

namespace tracelode::record {
namespace {

using Kind = Confinement::Kind;

// A package's name becomes part of a path.
std::string PackageAtStartOf(std::string_view text) {
  const auto* end = std::find_if(text.begin(), text.end(), [](char character) {
    return !IsAsciiAlphanumeric(character) && character != '.' && character != '-' &&
           character != '_';
  });
  return text.starts_with('.') ? "" : std::string(text.begin(), end);
}

// "snap run NAME" or "flatpak run NAME", with flags of their own anywhere before the name.
std::optional<Confinement> OfRunCommand(Kind kind, std::span<const std::string> words) {
  const auto is_operand = [](const std::string& word) { return !word.starts_with('-'); };
  const auto verb = std::find_if(words.begin() + 1, words.end(), is_operand);
  if (verb == words.end() || *verb != "run") return std::nullopt;
  const auto name = std::find_if(verb + 1, words.end(), is_operand);
  if (name == words.end()) return std::nullopt;
  std::string_view reference = *name;
  TakePrefix(reference, "app/");
  return Confinement{kind, PackageAtStartOf(reference),
                     static_cast<size_t>(name - words.begin()) + 1};
}

// Ubuntu's /usr/bin/firefox and the launchers that Flatpak exports end in such a line.
std::optional<Confinement> OfScript(const std::filesystem::path& program) {
  constexpr size_t kLongestScript = 16384;
  const SharedSource file = TryOpenFile(program);
  const std::vector<uint8_t> script = file ? file->Read(0, kLongestScript) : std::vector<uint8_t>();
  if (!AsText(script).starts_with("#!")) return std::nullopt;
  for (std::string_view lines = AsText(script); !lines.empty();) {
    std::string_view line = Trim(TakeUntil(lines, '\n'));
    if (!TakePrefix(line, "exec ")) continue;
    std::vector<std::string> words;
    while (!line.empty()) words.emplace_back(TakeUntil(line, ' '));
    std::optional<Confinement> found;
    if (words.front().find("/snap/bin/") != std::string::npos)
      found = {Kind::kSnap, PackageAtStartOf(BaseName(words.front()))};
    if (BaseName(words.front()) == "snap") found = OfRunCommand(Kind::kSnap, words);
    if (BaseName(words.front()) == "flatpak") found = OfRunCommand(Kind::kFlatpak, words);
    if (found) return Confinement{found->kind, found->package};
  }
  return std::nullopt;
}

}  // namespace

std::optional<Confinement> Confinement::Of(const Launch& launch) {
  std::error_code ignored;
  const std::filesystem::path real = std::filesystem::canonical(launch.program, ignored);
  std::optional<Confinement> found;
  if (real.filename() == "flatpak") {
    found = OfRunCommand(Kind::kFlatpak, launch.words);
  } else if (BaseName(launch.program) == "snap") {
    found = OfRunCommand(Kind::kSnap, launch.words);
  } else if (real.filename() == "snap") {
    // /snap/bin/NAME is a link, by which snap knows what to run.
    found = {Kind::kSnap, PackageAtStartOf(BaseName(launch.program))};
  } else {
    found = OfScript(real);
  }
  return found && !found->package.empty() ? found : std::nullopt;
}

std::string Confinement::Describe() const {
  return fmt::format("the {} {}", kind == Kind::kSnap ? "Snap" : "Flatpak", package);
}

std::string Confinement::ProgramName() const {
  return AsciiLower(package.substr(package.rfind('.') + 1));
}

std::string Confinement::SharedFolder(const std::string& home) const {
  if (kind == Kind::kFlatpak) return fmt::format("{}/.var/app/{}/cache", home, package);
  // A snap's further programs are called SNAP.PROGRAM.
  return fmt::format("{}/snap/{}/common", home, package.substr(0, package.find('.')));
}

}  // namespace tracelode::record
