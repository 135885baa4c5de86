#include "relay/devtools_relay.h"
#include "support/harness.h"

namespace tracelode::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::string Framed(const std::string& message) {
  return message + '\0';
}

Words TakeFramed(std::string& stream) {
  Words messages;
  for (size_t end = 0; (end = stream.find('\0')) != std::string::npos; stream.erase(0, end + 1))
    messages.push_back(stream.substr(0, end));
  return messages;
}

class AttachedRelay : public testing::Test {
 protected:
  void SetUp() override {
    relay_.FromDriver(Framed(R"({"id":1,"method":"Browser.getVersion"})"));
    ASSERT_THAT(TakeFramed(relay_.to_browser), ElementsAre(HasSubstr("attachToBrowserTarget")));
    relay_.FromBrowser(
        Framed(R"({"method":"Target.attachedToTarget","params":{"sessionId":"OURS"}})") +
        Framed(R"({"id":2147483647,"result":{"sessionId":"OURS"}})"));
    ASSERT_THAT(TakeFramed(relay_.to_browser), ElementsAre(HasSubstr("Browser.getVersion")));
    ASSERT_THAT(relay_.to_driver, IsEmpty());
  }

  record::DevToolsRelay relay_;
};

TEST_F(AttachedRelay, EachSideGetsOnlyItsOwnMessagesHoweverTheyAreCut) {
  relay_.FromRecorder(Framed(R"({"id":1,"method":"Target.setAutoAttach"})"));
  EXPECT_THAT(TakeFramed(relay_.to_browser), ElementsAre(HasSubstr(R"("sessionId":"OURS")")));

  const std::string attached =
      R"({"method":"Target.attachedToTarget","params":{"sessionId":"PAGE"},"sessionId":"OURS"})";
  const std::string profile = R"({"id":2,"result":{},"sessionId":"PAGE"})";
  const std::string drivers = R"({"id":2,"result":{},"sessionId":"THEIRS"})";
  const std::string lookalike = R"({"id":3,"result":{"value":1,"sessionId":"OURS"}})";
  for (const char byte : Framed(attached) + Framed(drivers) + Framed(profile) + Framed(lookalike))
    relay_.FromBrowser({&byte, 1});
  EXPECT_THAT(TakeFramed(relay_.to_recorder), ElementsAre(attached, profile));
  EXPECT_THAT(TakeFramed(relay_.to_driver), ElementsAre(drivers, lookalike));
}

TEST_F(AttachedRelay, ACloseWaitsForTheRecorderOnlyIfThatHasAsked) {
  const std::string close = R"({"id":2,"method":"Target.closeTarget"})";
  const std::string later = R"({"id":3,"method":"Runtime.evaluate"})";
  relay_.FromDriver(Framed(close));
  EXPECT_THAT(TakeFramed(relay_.to_browser), ElementsAre(close));

  relay_.FromRecorder(Framed(R"({"id":1,"method":"Tracelode.hold"})"));
  relay_.FromDriver(Framed(close) + Framed(later) + Framed(close));
  EXPECT_THAT(relay_.to_browser, IsEmpty());
  EXPECT_THAT(TakeFramed(relay_.to_recorder), ElementsAre(HasSubstr("Tracelode.closing")));
  relay_.FromRecorder(Framed(R"({"id":2,"method":"Tracelode.proceed"})"));
  EXPECT_THAT(TakeFramed(relay_.to_browser), ElementsAre(close, later));

  relay_.OnRecorderGone();
  EXPECT_THAT(TakeFramed(relay_.to_browser),
              ElementsAre(HasSubstr("Fetch.disable"), HasSubstr("setAutoAttach"), close));
}

}  // namespace
}  // namespace tracelode::test
