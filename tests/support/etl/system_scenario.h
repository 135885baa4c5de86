#pragma once

#include <string>

// Scenario lines, for WithApp(), of the events that no public trace holds.
namespace tracelode::test {

// Thread 1 opens C:\private\diary.txt and reads 1,000 of 4,096 bytes, waiting 5 ms for the disk.
// Later it waits 2 ms for something else, and writes 300 bytes to a file that only the rundown
// names.
std::string FileScenario();

// A DPC of 100 µs on CPU 1 with an interrupt of 30 µs inside, two samples of a hardware counter
// with an interval of 5,000, three soft faults, and a TCP connection over IPv4 that sends 1,500
// bytes.
std::string ProcessorScenario();

// Focus, an input delay, and UIforETW's marks, input and readings. The key that was typed is Q.
std::string DesktopScenario();

}  // namespace tracelode::test
