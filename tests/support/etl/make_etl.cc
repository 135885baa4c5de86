// Usage: make_etl < scenario.txt > trace.etl
#include <exception>
#include <iostream>
#include <sstream>

#include "support/etl/scenario.h"

int main() {
  try {
    std::ostringstream scenario;
    scenario << std::cin.rdbuf();
    std::cout << tracelode::test::BuildEtl(scenario.str());
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "make_etl: " << error.what() << '\n';
    return 1;
  }
}
