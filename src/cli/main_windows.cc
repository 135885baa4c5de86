#include <fcntl.h>
#include <io.h>
#include <windows.h>

#include <cstdio>
#include <cwchar>

#include "base/text/utf8.h"
#include "cli/run.h"

int wmain(int argc, wchar_t** argv) {
  std::vector<std::string> arguments;
  for (int i = 1; i < argc; ++i) {
    const auto* bytes = reinterpret_cast<const uint8_t*>(argv[i]);
    arguments.push_back(tracelode::Utf16ToUtf8({bytes, std::wcslen(argv[i]) * sizeof(wchar_t)}));
  }

  // Output is the same bytes on every system: UTF-8, with no carriage returns added.
  _setmode(_fileno(stdout), _O_BINARY);
  const UINT code_page = GetConsoleOutputCP();
  SetConsoleOutputCP(CP_UTF8);
  const int status = tracelode::cli::Main(arguments);
  SetConsoleOutputCP(code_page);
  return status;
}
