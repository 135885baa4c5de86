// Built twice, with two names for its function.
#include "spin.h"

KEEP void PLUGIN_FUNCTION() {
  Spin(0.2);
}
