// libFuzzer's entry. FUZZ_TARGET names the target, whose seeds are written to FUZZ_CORPUS. Without
// a name it lists them.

#include <cstdint>
#include <fstream>
#include <iostream>

#include "core/base/memory.h"
#include "target.h"

namespace {
const ufl::FuzzTarget* target = nullptr;
}

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* name = std::getenv("FUZZ_TARGET");
  const char* corpus = std::getenv("FUZZ_CORPUS");
  if (name == nullptr || corpus == nullptr) {
    for (const auto& [known, unused] : ufl::FuzzTargets()) std::cout << known << '\n';
    std::exit(0);
  }
  target = &ufl::FuzzTargets().at(name);
  int number = 0;
  for (const std::string& seed : target->seeds())
    std::ofstream(std::string(corpus) + "/seed" + std::to_string(++number)) << seed;
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const ufl::MemoryLimit limit(64 << 20);
  ufl::AllowingErrors([&] { target->run({reinterpret_cast<const char*>(data), size}); });
  return 0;
}
