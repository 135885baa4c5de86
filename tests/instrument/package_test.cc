#include <fmt/core.h>

#include "instrument/known_examples.h"

namespace tracelode::test {
namespace {

TEST(RecordLibraryPackage, IsFoundByCMakeAndPkgConfigAfterAMove) {
  Recorded folder;
  folder.Shell(fmt::format(R"(
    exec 2>&1
    cmake -S '{0}/src/instrument' -B library -G Ninja && cmake --build library &&
    cmake --install library --prefix "$PWD/first" && mv first moved && rm -r library &&
    cmake -S '{0}/examples' -B examples -G Ninja -DCMAKE_PREFIX_PATH="$PWD/moved" &&
    cmake --build examples --target arena &&
    export PKG_CONFIG_PATH="$PWD/moved/lib/pkgconfig" &&
    cc -std=c99 -D_POSIX_C_SOURCE=199309L -Wall -Wextra -pedantic -Werror '{0}/examples/arena.c' \
      -o plain $(pkg-config --cflags --libs tracelode) &&
    cc -shared -fPIC -Wl,-z,defs '{0}/examples/arena.c' -o shared.so $(pkg-config --cflags --libs tracelode) &&
    echo '#include <tracelode/tracelode.hpp>' |
      c++ -std=c++11 -Wall -Wextra -pedantic -Werror -fsyntax-only $(pkg-config --cflags tracelode) -x c++ - &&
    test -f moved/share/tracelode/tracelode.wprp)",
                           TRACELODE_SOURCE_DIR));
  EXPECT_EQ(
      folder.Shell("readelf -d examples/arena plain shared.so | grep -oP 'NEEDED.*\\[\\K[^]]*' | "
                   "grep -v ld-linux | sort -u"),
      "libc.so.6\n");
  EXPECT_EQ(folder.Shell("nm -DC --defined-only shared.so | grep -ci tracelode || true"), "0\n");
  ASSERT_EQ(folder.Record({"--heap=all", "--", "./plain"}), 0);
  ExpectArena(folder, /*is_late=*/false);
}

// The mock prints each signpost. Ids are numbered in the order in which they first appear.
TEST(Signposts, CarryMarkersAndPairThemById) {
  const TempFolder folder;
  const std::string run = fmt::format(
      "c++ -std=c++20 -Wall -Werror -I'{0}/tests/instrument/macos' -I'{0}/src' -I'{0}/include' "
      "'{0}/tests/instrument/macos/signpost_user.cc' '{0}/src/instrument/hosts.cc' "
      "'{0}/src/instrument/markers_only.cc' '{0}/src/instrument/macos/signposts.cc' -o user 2>&1 "
      "&& "
      "./user && SIGNPOSTS=off ./user",
      TRACELODE_SOURCE_DIR);
  EXPECT_EQ(folder.Shell(run),
            "log tracelode PointsOfInterest\n"
            "begin 1 Interval: outer n=1 why=100%\n"
            "begin 2 Interval: inner\n"
            "event exclusive Mark: mark ok=1 share=0.5\n"
            "end 1 Interval: outer\n"
            "end 2 Interval: inner\n"
            "log tracelode PointsOfInterest\n");
}

}  // namespace
}  // namespace tracelode::test
