#include "analysis/transform/scrubber.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>

#include "base/text/glob.h"
#include "base/text/paths.h"
#include "base/text/text.h"
#include "base/text/url.h"
#include "base/text/utf8.h"

namespace tracelode {
namespace {

constexpr size_t kNotFound = std::string_view::npos;
constexpr std::string_view kUser = "[user]";
constexpr std::string_view kHost = "[host]";

// These are matched against a Folded() text. A name follows each.
constexpr auto kBeforeUser = std::to_array<std::string_view>(
    {"/users/", "/home/", "/documents and settings/", "/docume~1/"});
constexpr auto kBeforeHost = std::to_array<std::string_view>({"/device/mup/", "/unc/"});
// What can stand before the folder of all homes. Elsewhere it is some project's "users" or "home".
constexpr auto kRootEndings = std::to_array<std::string_view>(
    {"", "* ", "*\"", "*=", "*(", "*:", "*/", "*..", "*/harddiskvolume?", "*/harddiskvolume??",
     "*/mnt/?", "/var", "/usr", "/export", "*/@fs", "//wsl*"});

// Accounts that many machines have. They tell nothing, and are ordinary words in code.
constexpr auto kCommonNames = std::to_array<std::string_view>(
    {"admin", "administrator", "all users", "app", "build", "builder", "default", "default user",
     "guest", "node", "public", "root", "runner", "shared", "test", "ubuntu", "user", "worker"});
// In these, what stands in the host's place is a part of the browser or runtime.
constexpr auto kBuiltInSchemes =
    std::to_array<std::string_view>({"chrome", "devtools", "moz-src", "resource", "wasm"});
constexpr auto kNetworkSchemes =
    std::to_array<std::string_view>({"file", "ftp", "http", "https", "ws", "wss"});

bool IsAmong(std::span<const std::string_view> list, std::string_view text) {
  return std::find(list.begin(), list.end(), AsciiLower(text)) != list.end();
}

// As long as `text`, in lower case and with forward slashes.
std::string Folded(std::string_view text) {
  std::string folded = AsciiLower(text);
  std::replace(folded.begin(), folded.end(), '\\', '/');
  return folded;
}

bool IsInWord(char byte) {
  return IsAsciiAlphanumeric(byte) || (byte & 0x80) != 0;
}

std::string_view LeadingRun(std::string_view text) {
  return {text.begin(), std::find_if_not(text.begin(), text.end(), IsInWord)};
}

// Calls `visit` with the scheme and authority of each URL in `text`, also of those inside another.
template <typename Visit>
void ForEachUrl(std::string_view text, const Visit& visit) {
  for (size_t colon = text.find(":/"); colon != kNotFound; colon = text.find(":/", colon + 1)) {
    size_t start = colon;
    while (start > 0 && IsSchemeCharacter(text[start - 1])) --start;
    const std::string_view scheme = text.substr(start, colon - start);
    const bool has_two_slashes = text.substr(colon).starts_with("://");
    // A URL inside a path often loses one of its slashes.
    if (!has_two_slashes && !AsciiLower(scheme).starts_with("http")) continue;
    const std::string_view rest = text.substr(colon + (has_two_slashes ? 3 : 2));
    visit(UrlParts{scheme, rest.substr(0, rest.find_first_of("/\\?# \t\r\n\"<>"))});
  }
}

std::string WithoutHosts(std::string_view text) {
  std::string scrubbed;
  size_t copied = 0;
  ForEachUrl(text, [&](const UrlParts& url) {
    const size_t start = url.authority.data() - text.data();
    if (url.authority.empty() || start < copied || IsAmong(kBuiltInSchemes, url.scheme)) return;
    scrubbed.append(text.substr(copied, start - copied)).append(kHost);
    copied = start + url.authority.size();
  });
  return scrubbed.append(text.substr(copied));
}

// A URL can hide a path, or another URL, in escapes.
std::string Unescaped(std::string_view text) {
  return NarrowToUtf8(AsBytes(PercentDecode(PercentDecode(text))));
}

// Such a URL is the content itself, up to the text's end.
std::string WithoutInlineContent(std::string_view text) {
  const std::string lower = AsciiLower(text);
  for (size_t colon = lower.find(':'); colon != kNotFound; colon = lower.find(':', colon + 1)) {
    size_t start = colon;
    while (start > 0 && (IsInWord(lower[start - 1]) || lower[start - 1] == '_')) --start;
    const std::string_view scheme = std::string_view(lower).substr(start, colon - start);
    const std::string_view rest = std::string_view(lower).substr(colon + 1);
    // Names in C++ and Objective-C have colons too, but no media type after one.
    const bool has_media_type = rest.substr(LeadingRun(rest).size(), 1).find_first_of("/,;") == 0;
    if ((scheme == "data" && has_media_type) ||
        (scheme == "javascript" && !rest.starts_with(':'))) {
      return std::string(text.substr(0, colon + 1)) + "[removed]";
    }
  }
  return std::string(text);
}

// Where a URL ends in no file's name, it may end in a token.
bool StartsWithFileName(std::string_view text) {
  constexpr size_t kLongestExtension = 6;
  const std::string_view word = text.substr(0, text.find_first_of(" :"));
  const size_t dot = word.rfind('.');
  return dot != kNotFound && dot + 1 < word.size() && word.size() - dot - 1 <= kLongestExtension;
}

// Other slashes divide, or qualify a function's name.
size_t StartOfPathIn(std::string_view text) {
  for (size_t at = text.find_first_of("/\\"); at != kNotFound;
       at = text.find_first_of("/\\", at + 1)) {
    const bool is_first = at == 0 || std::string_view(" \"'(=:@.").find(text[at - 1]) != kNotFound;
    if (is_first && at + 1 < text.size() && text[at + 1] != ' ') return at;
  }
  return kNotFound;
}

bool IsAtRoot(std::string_view before) {
  return std::any_of(kRootEndings.begin(), kRootEndings.end(),
                     [&](std::string_view ending) { return MatchesGlob(before, ending); });
}

}  // namespace

Scrubber::Scrubber(const Trace& trace) {
  const Recording& recording = trace.recording;
  std::string_view domain = recording.host;
  LearnHost(recording.host);
  LearnHost(TakeUntil(domain, '.'));
  LearnHost(domain);

  const auto learn_from = [&](std::string_view text) {
    if (text.find_first_of("/\\") == kNotFound) return;
    const std::string plain = Unescaped(text);
    LearnFromUrls(text);
    LearnFromUrls(plain);
    LearnFromPaths(plain);
  };
  for (const SourceFile& file : recording.files) learn_from(file.name);
  for (const SourceFile& file : recording.original_files) learn_from(file.name);
  for (const StringIndex text : IndexRange<StringIndex>(trace.strings.size()))
    learn_from(trace.strings[text]);
  for (const GraphSnapshot& snapshot : trace.graphs.snapshots) {
    for (const ScriptPlace& place : snapshot.graph->places)
      learn_from(snapshot.graph->names[place.url]);
  }
}

void Scrubber::LearnFromUrls(std::string_view text) {
  ForEachUrl(text, [&](const UrlParts& url) {
    if (!IsAmong(kNetworkSchemes, url.scheme)) return;
    LearnHost(url.host());
    Learn(url.user(), kUser);
  });
}

void Scrubber::LearnFromPaths(std::string_view text) {
  constexpr size_t kLongestRoot = 64;
  const std::string folded = Folded(text);
  const auto learn_at = [&](size_t position, std::string_view stand_in) {
    const std::string_view rest = std::string_view(folded).substr(position);
    const std::string_view name = rest.substr(0, rest.find_first_of("/\";"));
    Learn(name, stand_in);
    // In a command line, the next argument may follow.
    if (name.size() == rest.size() || name.find(" -") != kNotFound)
      Learn(name.substr(0, name.find(' ')), stand_in);
  };
  const auto for_each = [&](std::string_view marker, const auto& visit) {
    for (size_t at = folded.find(marker); at != kNotFound; at = folded.find(marker, at + 1))
      visit(at, at + marker.size());
  };

  for (const std::string_view marker : kBeforeUser) {
    for_each(marker, [&](size_t at, size_t name) {
      const size_t size = std::min(at, kLongestRoot);
      if (IsAtRoot(std::string_view(folded).substr(at - size, size))) learn_at(name, kUser);
    });
  }
  for (const std::string_view marker : kBeforeHost)
    for_each(marker, [&](size_t, size_t name) { learn_at(name, kHost); });
  // A share, or a URL without its scheme.
  for_each("//", [&](size_t at, size_t name) {
    if (at == 0 || std::string_view(" \"=(").find(text[at - 1]) != kNotFound) learn_at(name, kHost);
  });
}

void Scrubber::LearnHost(std::string_view host) {
  Learn(host, kHost);
  if (host.starts_with("www.")) Learn(host.substr(4), kHost);
}

void Scrubber::Learn(std::string_view word, std::string_view stand_in) {
  constexpr size_t kShortestWord = 3;
  constexpr size_t kLongestWord = 255;
  while (!word.empty() && !IsInWord(word.front())) word.remove_prefix(1);
  if (word.size() < kShortestWord || word.size() > kLongestWord || IsAmong(kCommonNames, word))
    return;
  const std::string lower = AsciiLower(word);
  std::vector<PrivateWord>& alike = words_[std::string(LeadingRun(lower))];
  // The longest first, so that a host is replaced whole and not only its first label.
  const auto position = std::find_if(alike.begin(), alike.end(), [&](const PrivateWord& known) {
    return known.word.size() < lower.size() || known.word == lower;
  });
  if (position == alike.end() || position->word != lower) alike.insert(position, {lower, stand_in});
}

std::string Scrubber::Text(std::string_view text) {
  std::string scrubbed = WithoutInlineContent(text);
  if (scrubbed.find("://") != kNotFound) {
    // Hosts go first too, because an unescaped password can look like the start of the path.
    scrubbed = Unescaped(WithoutHosts(scrubbed));
    // Nothing tells where a query ends in running text.
    scrubbed =
        WithoutHosts(scrubbed.substr(0, scrubbed.find_first_of("?#;", scrubbed.find("://"))));
  }
  return WithoutWords(WithoutFolders(scrubbed));
}

std::string Scrubber::Location(std::string_view location) {
  const size_t after_device_prefix = location.starts_with(R"(\\?\)") ? 4 : 0;
  location = location.substr(0, location.find_first_of("?#", after_device_prefix));
  const std::optional<UrlParts> url = SplitUrl(location);
  if (location.starts_with("node:") || (url && IsAmong(kBuiltInSchemes, url->scheme)))
    return WithoutWords(location);
  const bool is_relative =
      location.find_first_of("/\\") < location.find(':') && StartOfPathIn(location) != 0;
  return Text(is_relative ? "/" + std::string(location) : location);
}

std::string Scrubber::Numbered(std::string_view noun, std::string_view text) {
  HashMap<std::string, size_t>& numbers = numbers_[std::string(noun)];
  return fmt::format("{} {}", noun,
                     numbers.try_emplace(std::string(text), numbers.size() + 1).first->second);
}

std::string Scrubber::FileName(std::string_view path) {
  return WithoutWords(BaseName(path));
}

std::string Scrubber::WithoutFolders(std::string_view text) {
  std::string scrubbed;
  // No path holds one of these.
  for (size_t start = 0, end = 0; start < text.size(); start = end) {
    end = std::min(text.find_first_of("\"<>}", start + 1), text.size());
    const std::string_view part = text.substr(start, end - start);
    size_t path = StartOfPathIn(part);
    if (path != kNotFound && part.substr(path + 2).starts_with(kHost)) path += 2 + kHost.size();
    scrubbed += part.substr(0, path);
    if (path < part.size()) scrubbed += WithoutFolder(part.substr(path));
  }
  return scrubbed;
}

std::string Scrubber::WithoutFolder(std::string_view path) {
  const std::string_view file = BaseName(path);
  const std::string_view folder = path.substr(0, path.size() - file.size());
  const size_t slashes = std::min(folder.find_first_not_of("/\\"), folder.size());
  std::string scrubbed(folder.substr(0, slashes));
  if (slashes < folder.size())
    scrubbed += fmt::format("[{}]{}", Numbered("folder", folder), folder.back());
  if (file.empty() || StartsWithFileName(file)) return scrubbed.append(file);
  return scrubbed + fmt::format("[{}]", Numbered("file", file));
}

std::string Scrubber::WithoutWords(std::string_view text) {
  const std::string lower = AsciiLower(text);
  std::string scrubbed;
  for (size_t at = 0; at < text.size();) {
    const std::string_view rest = std::string_view(lower).substr(at);
    const std::string_view run = LeadingRun(rest);
    std::string_view output = text.substr(at, std::max<size_t>(run.size(), 1));
    size_t consumed = output.size();
    if (const auto alike = words_.find(std::string(run)); alike != words_.end()) {
      for (const PrivateWord& known : alike->second) {
        if (!rest.starts_with(known.word)) continue;
        output = known.stand_in;
        consumed = known.word.size();
        replaced_words_.insert(known.word);
        break;
      }
    }
    scrubbed += output;
    at += consumed;
  }
  return scrubbed;
}

}  // namespace tracelode
