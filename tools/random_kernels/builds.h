#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "dice.h"

namespace wavetank::random_kernels {

// A processor with a size of wave and a way to hold 16-bit values: "gfx90a", "gfx1100 wave64", "gfx1200 true16".
std::vector<std::string> all_targets();

// One way to compile for a target and to run the result.
struct Build {
  // The dice choose the optimisation level, and a few options that lead to other instructions.
  // Throws an Error if `target` is not in the form of those above.
  static Build choose(const std::string& target, Dice& dice);
  // Reads the comment at the start of a saved source. Throws an Error if there is none.
  static Build from_comment(const std::string& source);

  std::string comment() const;
  u32 wave_size() const;

  std::string device;
  std::vector<std::string> flags;
};

// Compiling takes nearly all of a run's time, so keeping what it makes lets a changed executor be tried again quickly.
class Compiler {
 public:
  // With an empty `cache`, nothing is kept.
  explicit Compiler(std::filesystem::path cache) : cache_(std::move(cache)) {}

  // Each returns the compiler's messages if it failed, and nothing otherwise.
  std::string for_host(const std::string& source, const std::string& library) const;
  std::string for_gpu(const std::string& source, const Build& build, const std::string& code_object) const;

 private:
  std::string compile(std::string_view options, const std::vector<std::string>& flags, const std::string& source,
                      const std::string& output) const;

  std::filesystem::path cache_;
};

}  // namespace wavetank::random_kernels
