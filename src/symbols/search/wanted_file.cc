#include "symbols/search/wanted_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <initializer_list>

#include "base/text/glob.h"
#include "base/text/paths.h"
#include "base/text/text.h"
#include "base/text/url.h"

namespace tracelode {
namespace {

// Adds nothing unless all the parts are safe.
void AddPath(std::vector<std::string>& paths, std::initializer_list<std::string_view> parts) {
  if (std::all_of(parts.begin(), parts.end(), IsSafeFileName)) {
    paths.push_back(fmt::format("{}", fmt::join(parts, "/")));
  }
}

// A store may hold a file in a cabinet, whose name ends in an underscore.
void AddStorePaths(WantedFile& wanted, std::string_view name, std::string_view id) {
  if (!IsSafeFileName(name)) return;
  const std::string cabinet = std::string(name.substr(0, name.size() - 1)) + "_";
  for (const std::string_view file : {name, std::string_view(cabinet)}) {
    AddPath(wanted.plain_paths, {file});
    AddPath(wanted.store_paths, {name, id, file});
  }
}

void AddBuildIdPaths(WantedFile& wanted, std::string_view id) {
  if (id.size() <= 2) return;
  const bool is_debug = wanted.role == FileRole::kElfDebug;
  const std::string_view artifact = is_debug ? "debuginfo" : "executable";
  AddPath(wanted.store_paths, {"buildid", id, artifact});
  AddPath(wanted.store_paths, {".build-id", id.substr(0, 2),
                               fmt::format("{}{}", id.substr(2), is_debug ? ".debug" : "")});
  if (is_debug) {
    AddPath(wanted.store_paths, {"_.debug", fmt::format("elf-buildid-sym-{}", id), "_.debug"});
  }
}

// In perf's cache, an entry is a folder. No server has that layout.
void AddPerfCachePaths(WantedFile& wanted, std::string_view id,
                       std::initializer_list<std::string_view> names) {
  if (id.size() <= 2) return;
  for (const std::string_view name : names)
    AddPath(wanted.plain_paths, {".build-id", id.substr(0, 2), id.substr(2), name});
}

// With its last separator.
std::string FolderOf(std::string_view path) {
  return std::string(path.substr(0, path.size() - BaseName(path).size()));
}

bool IsWindowsDevice(std::string_view name) {
  constexpr auto kDevices = std::to_array<std::string_view>(
      {"con", "prn", "aux", "nul", "com?", "lpt?", "conin$", "conout$"});
  const std::string stem = AsciiLower(Trim(TakeUntil(name, '.')));
  const bool ends_in_letter = !stem.empty() && stem.back() >= 'a' && stem.back() <= 'z';
  return std::any_of(kDevices.begin(), kDevices.end(), [&](std::string_view device) {
    return MatchesGlob(stem, device) && !(device.ends_with('?') && ends_in_letter);
  });
}

WantedFile WantedByUrl(FileRole role, std::string_view url, std::string_view extension) {
  constexpr size_t kMostFolders = 8;
  const std::optional<UrlParts> parts = SplitUrl(url);
  const std::string path =
      (parts ? PercentDecode(parts->path) : std::string(url)).append(extension);
  WantedFile wanted = {.role = role};
  if (!parts || (parts->scheme == "file" && parts->authority.empty())) {
    const bool has_drive = MatchesGlob(path, "/?:/*");
    wanted.own_paths = {path.substr(has_drive ? 1 : 0)};
  }
  std::string ending;
  for (std::string_view rest = path; wanted.plain_paths.size() <= kMostFolders;) {
    const std::string_view name = BaseName(rest);
    if (!IsSafeFileName(name) || name == extension) break;
    ending = ending.empty() ? std::string(name) : fmt::format("{}/{}", name, ending);
    wanted.plain_paths.insert(wanted.plain_paths.begin(), ending);
    rest.remove_suffix(std::min(name.size() + 1, rest.size()));
  }
  return wanted;
}

}  // namespace

bool IsSafeFileName(std::string_view name) {
  constexpr size_t kLongestName = 200;
  const auto is_special = [](char byte) {
    return static_cast<uint8_t>(byte) < ' ' ||
           std::string_view("/\\:*?\"<>|\x7F").find(byte) != std::string_view::npos;
  };
  // Windows drops dots and spaces at the end, which also rules out "." and "..".
  return !name.empty() && name.size() <= kLongestName && name.back() != '.' && name.back() != ' ' &&
         std::none_of(name.begin(), name.end(), is_special) && !IsWindowsDevice(name);
}

WantedFile WantedPdb(const WantedModule& module) {
  const std::string& linked_path = module.identity.debug_file;
  const std::string_view name = BaseName(linked_path);
  WantedFile wanted = {.role = FileRole::kPdb,
                       .own_paths = {FolderOf(module.path).append(name), linked_path}};
  AddStorePaths(wanted, name, module.identity.debug_id);
  return wanted;
}

WantedFile WantedBreakpad(const WantedModule& module) {
  const std::string_view name =
      BaseName(module.is_elf() ? module.path : module.identity.debug_file);
  const bool is_pdb = AsciiLower(name).ends_with(".pdb");
  const std::string file = fmt::format("{}.sym", name.substr(0, name.size() - (is_pdb ? 4 : 0)));
  WantedFile wanted = {.role = FileRole::kBreakpad};
  AddPath(wanted.plain_paths, {file});
  AddPath(wanted.store_paths, {name, module.identity.debug_id, file});
  return wanted;
}

WantedFile WantedBinary(const WantedModule& module) {
  const BuildIdentity& identity = module.identity;
  const std::string_view name = BaseName(module.path);
  WantedFile wanted = {.role = module.is_elf() ? FileRole::kElfProgram : FileRole::kPe,
                       .own_paths = {module.path}};
  if (module.is_elf()) {
    AddPath(wanted.plain_paths, {module.is_kernel && name.starts_with('[') ? "vmlinux" : name});
    AddBuildIdPaths(wanted, identity.build_id);
    AddPerfCachePaths(wanted, identity.build_id, {"elf", "vdso"});
  } else {
    const std::string id = fmt::format("{:08X}{:x}", identity.link_time, identity.image_size);
    AddStorePaths(wanted, name, identity.link_time == 0 ? "" : id);
  }
  return wanted;
}

WantedFile WantedElfDebug(const WantedModule& module, std::string_view link,
                          std::string_view binary_path) {
  WantedFile wanted = {.role = FileRole::kElfDebug};
  AddBuildIdPaths(wanted, module.identity.build_id);
  if (IsSafeFileName(link)) {
    AddPath(wanted.plain_paths, {link});
    const std::string folder = FolderOf(binary_path);
    for (const std::string& place : {folder, folder + ".debug/", "/usr/lib/debug" + folder}) {
      if (!folder.empty()) wanted.own_paths.push_back(place + std::string(link));
    }
  }
  for (const std::string_view extension : {".debug", ".dbg"}) {
    const std::string name = fmt::format("{}{}", BaseName(module.path), extension);
    if (name != link) AddPath(wanted.plain_paths, {name});
  }
  AddPerfCachePaths(wanted, module.identity.build_id, {"debug"});
  return wanted;
}

WantedFile WantedSharedDwarf(const SharedDwarfLink& link, std::string_view debug_file_path) {
  WantedFile wanted = {.role = FileRole::kElfDebug};
  wanted.own_paths = {link.path.starts_with('/') ? link.path
                                                 : FolderOf(debug_file_path) + link.path};
  AddPath(wanted.plain_paths, {BaseName(link.path)});
  AddBuildIdPaths(wanted, link.build_id);
  return wanted;
}

WantedFile WantedScript(std::string_view url) {
  return WantedByUrl(FileRole::kScript, url, "");
}

WantedFile WantedSourceMap(std::string_view url) {
  return WantedByUrl(FileRole::kSourceMap, url, ".map");
}

}  // namespace tracelode
