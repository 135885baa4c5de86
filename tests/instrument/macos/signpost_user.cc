#include <tracelode/tracelode.hpp>

int main() {
  const tracelode::Host host;
  TRACELODE_BEGIN_WITH("outer", tracelode_int("n", 1), tracelode_text("why", "100%"));
  TRACELODE_SCOPE("inner");
  TRACELODE_MARK_WITH("mark", tracelode_bool("ok", 1), tracelode_double("share", 0.5));
  TRACELODE_END("outer");
  TRACELODE_COUNT("ignored", 1);
}
