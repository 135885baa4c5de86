#include "base/io/http.h"

#include <curl/curl.h>

#include <algorithm>
#include <exception>
#include <new>
#include <utility>

namespace tracelode {
namespace {

class CurlClient : public HttpClient {
 public:
  CurlClient(const std::string& user_agent, const HttpSettings& settings) {
    constexpr long kMostRedirects = 10;
    static const CURLcode kStarted = curl_global_init(CURL_GLOBAL_DEFAULT);
    if (kStarted == CURLE_OK) curl_.reset(curl_easy_init());
    headers_.reset(curl_slist_append(nullptr, "Accept-Encoding: gzip"));
    if (!curl_ || !headers_) throw std::bad_alloc();
    for (const std::string& header : settings.headers) {
      if (curl_slist_append(headers_.get(), header.c_str()) == nullptr) throw std::bad_alloc();
    }
    Set(CURLOPT_USERAGENT, user_agent.c_str());
    Set(CURLOPT_HTTPHEADER, headers_.get());
    Set(CURLOPT_PROTOCOLS_STR, "http,https");
    Set(CURLOPT_REDIR_PROTOCOLS_STR, "http,https");
    Set(CURLOPT_FOLLOWLOCATION, 1L);
    Set(CURLOPT_MAXREDIRS, kMostRedirects);
    Set(CURLOPT_NOSIGNAL, 1L);
    Set(CURLOPT_CONNECTTIMEOUT, static_cast<long>(settings.patience.count()));
    // A server that only drips bytes is as stalled as a silent one.
    Set(CURLOPT_LOW_SPEED_LIMIT, 100L);
    Set(CURLOPT_LOW_SPEED_TIME, static_cast<long>(settings.patience.count()));
    Set(CURLOPT_TIMEOUT, static_cast<long>(settings.time_limit.count()));
    Set(CURLOPT_WRITEFUNCTION, &Receive);
    Set(CURLOPT_WRITEDATA, this);
  }

  HttpReply Get(const std::string& url, const HttpBodySink& sink) override {
    sink_ = &sink;
    unwanted_bytes_ = 0;
    Set(CURLOPT_URL, url.c_str());
    const CURLcode result = curl_easy_perform(curl_.get());
    if (sink_failure_) std::rethrow_exception(std::exchange(sink_failure_, nullptr));
    curl_off_t retry_after = 0;
    curl_easy_getinfo(curl_.get(), CURLINFO_RETRY_AFTER, &retry_after);
    return {Status(), result == CURLE_OK ? "" : curl_easy_strerror(result), IsUnframed(),
            result == CURLE_OPERATION_TIMEDOUT,
            static_cast<uint64_t>(std::max<curl_off_t>(retry_after, 0))};
  }

 private:
  template <typename Value>
  void Set(CURLoption option, Value value) {
    curl_easy_setopt(curl_.get(), option, value);
  }

  int Status() const {
    long status = 0;
    curl_easy_getinfo(curl_.get(), CURLINFO_RESPONSE_CODE, &status);
    return static_cast<int>(status);
  }

  bool IsUnframed() const {
    long version = 0;
    curl_easy_getinfo(curl_.get(), CURLINFO_HTTP_VERSION, &version);
    const auto has = [&](const char* name) {
      curl_header* header = nullptr;
      return curl_easy_header(curl_.get(), name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK;
    };
    return version < CURL_HTTP_VERSION_2_0 && !has("Content-Length") && !has("Transfer-Encoding");
  }

  // Any other result than `size` ends the transfer.
  static size_t Receive(char* data, size_t /*one*/, size_t size, void* self) {
    return static_cast<CurlClient*>(self)->Accept(AsBytes({data, size})) ? size : 0;
  }

  bool Accept(Bytes piece) {
    // An error page is read to its end, if it has one, so that the connection can be used again.
    constexpr size_t kLongestErrorPage = size_t{1} << 20;
    if (Status() != 200) return (unwanted_bytes_ += piece.size()) < kLongestErrorPage;
    curl_off_t length = -1;
    curl_easy_getinfo(curl_.get(), CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
    try {
      (*sink_)(piece, length < 0 ? std::nullopt : std::optional<uint64_t>(length));
    } catch (...) {
      sink_failure_ = std::current_exception();  // It must not unwind through C.
    }
    return !sink_failure_;
  }

  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr,
                                                                       curl_slist_free_all};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl_{nullptr, curl_easy_cleanup};
  const HttpBodySink* sink_ = nullptr;
  std::exception_ptr sink_failure_;
  size_t unwanted_bytes_ = 0;
};

}  // namespace

std::unique_ptr<HttpClient> HttpClient::Create(const std::string& user_agent,
                                               const HttpSettings& settings) {
  return std::make_unique<CurlClient>(user_agent, settings);
}

}  // namespace tracelode
