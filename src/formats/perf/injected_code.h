#pragma once

#include <string_view>

#include "binary/elf_file.h"
#include "trace/code/live_code_resolver.h"

// 'perf inject --jit' turns each piece of generated code into an ELF file of its own.
namespace tracelode::perf {

bool IsInjectedCodePath(std::string_view path);

// Gives the code at `addresses` the name that the engine gave it.
void AddInjectedCode(const ElfFile& file, TimeNs time, AddressRange addresses,
                     LiveCodeResolver& names);

}  // namespace tracelode::perf
