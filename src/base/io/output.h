#pragma once

#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace tracelode {

// Where a command's text or data goes. A failed write throws an Error.
class Output {
 public:
  virtual ~Output() = default;
  virtual void Write(std::string_view text) = 0;
  virtual void Flush() {}
  // The width in columns, if a person is reading this on a terminal.
  virtual std::optional<size_t> terminal_width() const { return std::nullopt; }
};

class StringOutput : public Output {
 public:
  void Write(std::string_view more) override { text_ += more; }
  const std::string& text() const { return text_; }
  std::string Take() { return std::move(text_); }

 private:
  std::string text_;
};

// Writes to a stream that someone else opens and closes, such as stdout.
class StreamOutput : public Output {
 public:
  StreamOutput(std::FILE* stream, std::string name);

  void Write(std::string_view text) override;
  void Flush() override;
  std::optional<size_t> terminal_width() const override { return terminal_width_; }

 private:
  std::FILE* stream_;
  std::string name_;
  std::optional<size_t> terminal_width_;
};

// Writes a file that takes the place of `path` only in Commit(), so a failed command leaves what
// was there. Devices and pipes are written directly.
class FileOutput : public Output {
 public:
  // Only its owner may read a private one.
  explicit FileOutput(std::string path, bool is_private = false);
  FileOutput(const FileOutput&) = delete;
  FileOutput& operator=(const FileOutput&) = delete;
  ~FileOutput() override;

  void Write(std::string_view text) override;
  void Commit();

 private:
  std::string path_;
  std::filesystem::path destination_;
  std::string partial_path_;  // Empty when writing directly, and once committed.
  std::FILE* stream_ = nullptr;
  bool is_nameless_ = false;  // Until it is committed, so that a killed command leaves no part.
};

}  // namespace tracelode
