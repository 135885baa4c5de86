#pragma once

#include "support/record/browsers.h"
#include "support/record/provided.h"

namespace tracelode::test {

// A page on loopback whose first script gives heavy() three times the work of light(), and keeps
// 32 MB from leak(). Its measure is "work".
class SplitPage : public Recorded {
 public:
  explicit SplitPage(const Words& files = {}) : Recorded(files), server_(TempFolder::path()) {
    Write("page.html", R"(<body><script>
function heavy() { let sum = 0; for (let i = 0; i < 6e6; i++) sum += i % 3; return sum; }
function light() { let sum = 0; for (let i = 0; i < 2e6; i++) sum += i % 3; return sum; }
const kept = [];
function leak() { for (let i = 0; i < 1000; i++) kept.push(new Array(100).fill(0.5)); }
performance.mark('begin');
for (let i = 0; i < 40; i++) heavy(), light(), leak(), document.body.append('.'), document.body.offsetHeight;
performance.measure('work', 'begin');
fetch('/done');
</script>)");
  }

  std::string url() const { return server_.UrlOf("page.html"); }
  bool is_done() const { return server_.is_done(); }

  void ExpectNamesMarksAndEvents(int64_t loads = 1) const {
    const Counts stacks = Folded({"--during", "work"});
    EXPECT_GT(WeightOf(stacks, {"heavy"}), WeightOf(stacks, {"light"})) << Log();
    EXPECT_GT(WeightOf(stacks, {"light"}), 0);
    EXPECT_EQ(FindBy(Info()["marker_names"], "name", "work")["intervals"], loads);
    EXPECT_GE(Rows("SELECT count(*) FROM slices WHERE category = 'Layout'")[0][0], 40);
    EXPECT_EQ(Problems()["late_jit_names"], 0);
  }

  void ExpectLeak() const {
    const Counts stacks = Folded({"--metric", "heap-peak", "--allocator", "js"});
    EXPECT_THAT(WeightOf(stacks, {"leak"}), IsWithin(8'000'000, 32'000'000));
  }

 private:
  PageServer server_;
};

}  // namespace tracelode::test
