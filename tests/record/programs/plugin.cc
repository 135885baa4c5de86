// Built twice, with two names for its function.
#include <array>

#include "spin.h"

// So that it fits no gap between other libraries.
std::array<char, size_t{16} << 20> ballast;

KEEP void PLUGIN_FUNCTION() {
  Spin(0.2);
}

KEEP void CallBack(void (*function)(int)) {
  function(1);
  asm volatile("");
}
