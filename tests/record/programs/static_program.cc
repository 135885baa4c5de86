#include <cstdlib>

int main() {
  void* volatile block = std::malloc(100);
  std::free(block);
}
