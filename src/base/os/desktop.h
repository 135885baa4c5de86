#pragma once

#include <cstdint>
#include <string>

// What a local web server needs from the system.
namespace tracelode {

// Whether a program could show a window.
bool HasDisplay();

// Starts $BROWSER, or else the desktop's browser, and does not wait for it. Returns false if there
// is none, or if this runs under sudo and so the browser would be root's.
bool OpenInBrowser(const std::string& url);

// Lets a listening socket take a port that was given up a moment ago, but none that is in use.
void ClaimPortAlone(intptr_t socket);

}  // namespace tracelode
