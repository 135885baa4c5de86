#pragma once

#include <cstddef>
#include <string>

#include "analysis/stacks/functions.h"
#include "report/page.h"

// What the texts of several commands share.
namespace tracelode {

// The line under a list that was cut short, if it was.
void PrintOmitted(size_t count, std::string_view noun, Page& page);

// "first ← second ← …". Wake-ups and page faults all end in the same few kernel functions, so those
// are skipped if there are others.
std::string DescribeInnermostCode(const Functions& functions, StackIndex stack);

}  // namespace tracelode
