#include "analysis/scrubber.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>

#include "base/system.h"
#include "base/text.h"
#include "base/url.h"

namespace tracelode {
namespace {

constexpr size_t kNotFound = std::string_view::npos;
constexpr std::string_view kUser = "[user]";
constexpr std::string_view kHost = "[host]";
// What ends a URL or starts a path in running text.
constexpr std::string_view kDelimiters = " \t\r\n\"<>";

// These are matched against a Folded() text. A name follows each.
constexpr auto kBeforeUser =
    std::to_array<std::string_view>({"/users/", "/home/", "/documents and settings/"});
constexpr auto kBeforeHost = std::to_array<std::string_view>({"/device/mup/", "/unc/"});

// Accounts and folders that every machine has. Their names are ordinary words in code.
constexpr auto kCommonNames =
    std::to_array<std::string_view>({"admin", "administrator", "all users", "default",
                                     "default user", "guest", "public", "root", "shared", "user"});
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

// Splits `text` into URLs and what lies between them.
template <typename VisitText, typename VisitUrl>
void ForEachUrl(std::string_view text, const VisitText& visit_text, const VisitUrl& visit_url) {
  for (size_t mark = text.find("://"); mark != kNotFound; mark = text.find("://")) {
    size_t start = mark;
    while (start > 0 && IsSchemeCharacter(text[start - 1])) --start;
    const size_t end = std::min(text.find_first_of(kDelimiters, mark), text.size());
    const std::optional<UrlParts> url = SplitUrl(text.substr(start, end - start));
    // The path of a file: URL can hold spaces, so it is left with the text that follows.
    const bool is_file = url && AsciiLower(url->scheme) == "file" && url->suffix.empty();
    const size_t taken = !url ? mark + 3 : is_file ? end - url->path.size() : end;
    visit_text(text.substr(0, url ? start : taken));
    if (url) visit_url(is_file ? UrlParts{url->scheme, url->authority} : *url);
    text.remove_prefix(taken);
  }
  visit_text(text);
}

// Such a URL is the content itself, up to the text's end.
std::string WithoutInlineContent(std::string_view text) {
  const std::string lower = AsciiLower(text);
  for (const std::string_view scheme : {"data:", "javascript:"}) {
    for (size_t at = lower.find(scheme); at != kNotFound; at = lower.find(scheme, at + 1)) {
      const size_t end = at + scheme.size();
      const bool is_scope = lower.compare(end, 1, ":") == 0 || (at > 0 && lower[at - 1] == '_');
      if (!is_scope && (at == 0 || !IsInWord(lower[at - 1]))) {
        return WithoutInlineContent(text.substr(0, at)) + std::string(scheme) + "[removed]";
      }
    }
  }
  return std::string(text);
}

}  // namespace

Scrubber::Scrubber(const Trace& trace) : home_prefixes_(kBeforeUser.begin(), kBeforeUser.end()) {
  home_prefixes_.emplace_back("/root/");
  // A trace from this machine can hold paths under a home that is in an unusual place.
  for (const char* variable : {"HOME", "USERPROFILE"}) {
    const std::string home = Folded(EnvironmentValue(variable));
    if (home.size() > 1) home_prefixes_.push_back(home.ends_with('/') ? home : home + "/");
  }

  const Recording& recording = trace.recording;
  std::string_view domain = recording.host;
  LearnHost(recording.host);
  LearnHost(TakeUntil(domain, '.'));
  LearnHost(domain);
  for (const auto* files : {&recording.files, &recording.original_files}) {
    for (const SourceFile& file : *files) LearnFrom(file.name);
  }
  for (const StringIndex text : IndexRange<StringIndex>(trace.strings.size()))
    LearnFrom(trace.strings[text]);
}

void Scrubber::LearnFrom(std::string_view text) {
  const auto learn_from_paths = [&](std::string_view part) {
    if (part.find_first_of("/\\") == kNotFound) return;
    const std::string folded = Folded(part);
    const auto learn_after = [&](std::string_view within, std::string_view prefix,
                                 std::string_view stand_in) {
      for (size_t at = within.find(prefix); at != kNotFound; at = within.find(prefix, at + 1)) {
        const std::string_view rest = std::string_view(folded).substr(at + prefix.size());
        const std::string_view name = rest.substr(0, rest.find_first_of("/\";"));
        Learn(name, stand_in);
        Learn(PercentDecode(name), stand_in);
        // In a command line, the next argument may follow.
        if (name.size() == rest.size() || name.find(" -") != kNotFound)
          Learn(name.substr(0, name.find(' ')), stand_in);
      }
    };
    for (const std::string_view prefix : kBeforeUser) learn_after(folded, prefix, kUser);
    for (const std::string_view prefix : kBeforeHost) learn_after(folded, prefix, kHost);
    // Further on, two backslashes are more likely an escaped one.
    const size_t share = part.find("\\\\");
    if (share == 0 ||
        (share != kNotFound && std::string_view(" \"=(").find(part[share - 1]) != kNotFound)) {
      learn_after(part.substr(0, share + 2), "\\\\", kHost);
    }
  };
  ForEachUrl(text, learn_from_paths, [&](const UrlParts& url) {
    if (!IsAmong(kNetworkSchemes, url.scheme)) return learn_from_paths(url.path);
    LearnHost(url.host());
    Learn(url.user(), kUser);
    if (AsciiLower(url.scheme) == "file") learn_from_paths(url.path);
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

std::string Scrubber::Text(std::string_view text) const {
  std::string scrubbed;
  ForEachUrl(
      WithoutInlineContent(text), [&](std::string_view part) { scrubbed += WithoutHome(part); },
      [&](const UrlParts& url) {
        const bool keeps_host = url.authority.empty() || IsAmong(kBuiltInSchemes, url.scheme);
        // A path can hold another URL, as that of an archive or a proxy does.
        const std::string_view path = url.path.substr(0, url.path.find("://"));
        const bool is_web_page =
            IsAmong(kNetworkSchemes, url.scheme) && AsciiLower(url.scheme) != "file";
        scrubbed += fmt::format("{}://{}{}", url.scheme, keeps_host ? url.authority : kHost,
                                is_web_page ? std::string(path) : WithoutHome(path));
      });
  return WithoutWords(scrubbed);
}

std::string Scrubber::Location(std::string_view location) const {
  return Text(
      location.substr(0, location.find_first_of("?#", location.starts_with("\\\\?\\") ? 4 : 0)));
}

std::string Scrubber::FileName(std::string_view path) const {
  return WithoutWords(BaseName(path));
}

std::string Scrubber::WithoutHome(std::string_view text) const {
  const std::string folded = Folded(text) + "/";
  size_t home = kNotFound;
  size_t name = 0;
  for (const std::string& prefix : home_prefixes_) {
    const size_t at = folded.find(prefix);
    if (at >= home) continue;
    home = at;
    name = at + prefix.size() - (IsAmong(kBeforeUser, prefix) ? 0 : 1);
  }
  if (home == kNotFound) return std::string(text);
  const size_t start = home == 0 ? 0 : text.find_last_of(" \"(", home) + 1;
  const size_t last_separator = text.find_last_of("/\\");
  // If the path ends with the home, its last part is the user's name.
  const std::string_view file = last_separator < name ? "" : text.substr(last_separator + 1);
  return fmt::format("{}{}~/{}", text.substr(0, start),
                     text.starts_with('/') && start == 0 ? "/" : "", file);
}

std::string Scrubber::WithoutWords(std::string_view text) const {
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
        break;
      }
    }
    scrubbed += output;
    at += consumed;
  }
  return scrubbed;
}

}  // namespace tracelode
