#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/io/output.h"

struct z_stream_s;

namespace tracelode {

// Compresses on the way to another output.
class GzipOutput : public Output {
 public:
  explicit GzipOutput(Output& out);
  GzipOutput(const GzipOutput&) = delete;
  GzipOutput& operator=(const GzipOutput&) = delete;
  ~GzipOutput() override;

  void Write(std::string_view text) override;
  void Finish();

 private:
  void Compress(std::string_view text, int flush);

  Output& out_;
  std::unique_ptr<z_stream_s> stream_;
  std::string buffer_;
};

}  // namespace tracelode
