// The entry points that the fuzzers and the property tests share. docs/testing.md describes them.
#pragma once

#include <random>
#include <span>
#include <stdexcept>
#include <string>

#include "base/byte_view.h"
#include "base/error.h"

namespace wavetank::fuzz {

using Random = std::minstd_rand;

// Each returns whether the product accepted the input. Whatever it throws is a failure.
bool fuzz_containers(ByteView input);
bool fuzz_source_lines(ByteView input);
bool fuzz_descriptors(ByteView input);
bool fuzz_loader(ByteView input);
bool fuzz_devices(ByteView input);
bool fuzz_arrays(ByteView input);
bool fuzz_baselines(ByteView input);
bool fuzz_suppressions(ByteView input);
bool fuzz_decoder(ByteView input);
bool fuzz_interpreter(ByteView input);
bool fuzz_engines(ByteView input);

// These three take a Program.
void mutate_program(std::string& input, Random& random);
std::string describe_program(ByteView input);

struct Target {
  std::string_view name;
  bool (*run)(ByteView input);
  std::string_view seeds;  // A folder of those that make-seeds fills.

  bool takes_programs() const { return seeds == "programs"; }
};

constexpr Target kTargets[] = {
    {"containers", fuzz_containers, "binaries"},
    {"source_lines", fuzz_source_lines, "debug"},
    {"descriptors", fuzz_descriptors, "descriptors"},
    {"loader", fuzz_loader, "binaries"},
    {"devices", fuzz_devices, "devices"},
    {"arrays", fuzz_arrays, "arrays"},
    {"baselines", fuzz_baselines, "baselines"},
    {"suppressions", fuzz_suppressions, "suppressions"},
    {"decoder", fuzz_decoder, "programs"},
    {"interpreter", fuzz_interpreter, "programs"},
    {"engines", fuzz_engines, "programs"},
};

// A refusal is an Error, with a message.
template <typename Step>
bool is_accepted(Step step) try {
  step();
  return true;
} catch (const Error& error) {
  if (*error.what() == '\0') throw std::logic_error("a refusal has no message");
  return false;
}

inline void require_that(bool holds, std::string_view property) {
  if (!holds) throw std::logic_error("it is not so that " + std::string(property));
}

// For readers that take a path. The file is in memory, and lasts until the next call.
std::string file_holding(std::string_view bytes);

}  // namespace wavetank::fuzz
