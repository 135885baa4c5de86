#pragma once

#include <list>
#include <vector>

#include "record/linux/os/descriptor.h"
#include "trace/model/trace.h"

namespace tracelode::record {

// Takes the files that processes send to a socket, one each.
class RingInbox {
 public:
  struct Delivery {
    OsId pid = kUnknownOsId;
    Descriptor file;
  };

  explicit RingInbox(Descriptor listener) : listener_(std::move(listener)) {}

  bool is_open() const { return listener_.valid(); }
  std::vector<Delivery> TakeDeliveries();
  void Close() { *this = RingInbox({}); }

 private:
  Descriptor listener_;
  std::list<Delivery> connections_;
};

}  // namespace tracelode::record
