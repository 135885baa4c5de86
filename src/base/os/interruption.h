#pragma once

namespace tracelode {

// While it lives, Ctrl-C and other requests to end only set a flag.
class Interruption {
 public:
  Interruption();
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption();

  static bool HasCome();
  static void Wait();
};

}  // namespace tracelode
