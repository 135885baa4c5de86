#pragma once

#include <stdexcept>

namespace tracelode {

// A failure that ends the command. Its text is one sentence for the user, naming the cause.
// Damage that can be worked around is a Problem of the trace instead.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The command line asks for something that makes no sense, whatever the trace holds.
class UsageError : public Error {
 public:
  using Error::Error;
};

}  // namespace tracelode
