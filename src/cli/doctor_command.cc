#include <fmt/core.h>

#include "cli/command.h"
#include "record/diagnosis.h"
#include "record/request.h"
#include "report/page.h"

namespace tracelode::cli {
namespace {

std::string_view WordFor(record::Finding::Verdict verdict) {
  if (verdict == record::Finding::Verdict::kYes) return "yes";
  return verdict == record::Finding::Verdict::kNo ? "no" : "limited";
}

class DoctorCommand : public Command {
 public:
  CommandSyntax Syntax() override {
    return {"doctor",
            "Show what can be recorded, and how to enable more",
            "  tracelode doctor\n  sudo tracelode doctor\n  tracelode doctor --self-test",
            {{"--self-test", "", "Record a known workload, and check the result", &self_test_}}};
  }

  void Run(const Console& console) override {
    Page page = Page::For(console.out);
    for (const record::Finding& finding : self_test_ ? SelfTest(console) : record::Diagnose()) {
      const bool is_fine = finding.verdict == record::Finding::Verdict::kYes;
      has_failed_ |= self_test_ && !is_fine;
      page.Line(fmt::format("{}: {}", finding.topic, WordFor(finding.verdict)),
                is_fine ? Style::kStrong : Style::kWarning);
      page.Paragraph(finding.detail, Style::kPlain, 4);
      if (!finding.remedy.empty()) page.Paragraph(finding.remedy, Style::kPlain, 4);
    }
  }

  int status() const override { return has_failed_ ? 1 : 0; }

 private:
  static std::vector<record::Finding> SelfTest(const Console& console) {
    Progress progress(console.messages);
    return record::RunSelfTest([&](std::string_view text) { console.Tell(text); }, progress);
  }

  bool self_test_ = false;
  bool has_failed_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeDoctorCommand() {
  return std::make_unique<DoctorCommand>();
}

}  // namespace tracelode::cli
