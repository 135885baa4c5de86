#include "support/harness.h"
#include "symbols/demangle.h"

namespace tracelode::test {
namespace {

TEST(Demangle, AgreesWithBinutils) {
  for (const std::string symbol :
       {"_ZN7mozilla3dom7Element7SetAttrEiP6nsAtom", "_ZNK2v88internal4Heap8CapacityEv",
        "_ZN12_GLOBAL__N_13RunEv", "malloc"}) {
    EXPECT_EQ(Demangle(symbol) + "\n", TempFolder().Shell("c++filt " + symbol));
  }

  for (const std::string symbol :
       {"_ZN4core3ptr46drop_in_place$LT$alloc..vec..Vec$LT$u8$GT$$GT$17h0123456789abcdefE",
        "_ZN60_$LT$std..io..error..Error$u20$as$u20$core..fmt..Display$GT$3fmt17h9a3c5e7f1b2d4680E",
        "_RNvNtCs1234_7mycrate6parser5parse", "_RINvCs1234_7mycrate4swapjEB2_"}) {
    EXPECT_EQ(Demangle(symbol) + "\n", TempFolder().Shell("c++filt --no-verbose '" + symbol + "'"));
  }
}

TEST(Demangle, LeavesOutWhatSplitsOneFunction) {
  EXPECT_EQ(Demangle("_Z3maxIiET_S0_S0_"), "max<int>(int, int)");
  // LLVM's demangler refuses this return type of GCC's.
  EXPECT_EQ(Demangle("_ZN3CLI6detail16checked_multiplyIiEENSt9enable_ifIXsrSt11is_integralIT_"
                     "E5valueEbE4typeERS4_S4_"),
            "CLI::detail::checked_multiply<int>(int&, int)");
  EXPECT_EQ(Demangle("_ZN2js3RunEi.constprop.0.cold"), "js::Run(int)");
  EXPECT_EQ(Demangle("parse.part.0"), "parse");
  EXPECT_EQ(Demangle("runtime.mallocgc"), "runtime.mallocgc");
  EXPECT_EQ(Demangle("_ZN3std2rt10lang_start17h0123456789abcdefE.llvm.1234"),
            "std::rt::lang_start");
  EXPECT_EQ(Demangle("_Znot valid"), "_Znot valid");
  const std::string deep = "_Z1f" + std::string(1'000'000, 'P') + "i";
  EXPECT_TRUE(Demangle(deep) == deep);
}

TEST(Demangle, MicrosoftNamesHaveNoParameters) {
  EXPECT_EQ(Undecorate("?Paint@Canvas@gfx@@QEBAHP6AXH@Z@Z", false), "gfx::Canvas::Paint");
  EXPECT_EQ(Undecorate("??RFunctor@@QEAAXXZ", false), "Functor::operator()");
  EXPECT_EQ(Undecorate("??1?$Box@H@@QEAA@XZ", false), "Box<int>::~Box<int>");
  EXPECT_EQ(Undecorate("_NtClose@4", true), "NtClose");
  EXPECT_EQ(Undecorate("@Fast@8", true), "Fast");
  EXPECT_EQ(Undecorate("__chkstk", false), "__chkstk");
  EXPECT_EQ(Undecorate("?broken", false), "?broken");
}

}  // namespace
}  // namespace tracelode::test
