#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tracelode::test {

// Writes a .heapsnapshot. Its fields are in another order than V8's, which the meta allows.
class SnapshotBuilder {
 public:
  static constexpr size_t kRoot = 0;
  static constexpr size_t kGlobal = 1;

  SnapshotBuilder();

  // Returns the object's position. Its id is twice that plus one, unless `id` is given.
  size_t Add(const std::string& type, const std::string& name, uint64_t size, uint64_t id = 0);
  size_t AddObject(const std::string& name, uint64_t size) { return Add("object", name, size); }
  void Link(size_t from, const std::string& type, const std::string& name, size_t to);
  void SetProperty(size_t owner, const std::string& name, size_t value) {
    Link(owner, "property", name, value);
  }
  void SetDomState(size_t object, bool is_attached) {
    objects_[object].state = is_attached ? 1 : 2;
  }
  // In a script of that name. The line counts from 1.
  void Locate(size_t object, const std::string& url, uint32_t line);
  // As an allocation timeline has it: `function` was called by "main".
  void SetAllocator(size_t object, const std::string& function);

  std::string Text() const;

 private:
  struct Object {
    size_t type = 0;
    size_t name = 0;
    uint64_t size = 0;
    uint64_t id = 0;
    int state = 0;
    size_t call = 0;
    std::vector<size_t> edges;  // Three numbers each.
  };

  size_t StringOf(const std::string& text);

  std::vector<Object> objects_;
  std::vector<std::string> strings_;
  std::vector<size_t> locations_;
  std::vector<size_t> allocators_;  // Their names.
};

// A page with a listener that keeps a detached tree and a list, and with a WeakMap and a secret.
std::string LeakyPageSnapshot();

}  // namespace tracelode::test
