#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "check/counts.h"

namespace wavetank {

class CodeRegistry;
class Profiler;

// What the kernels of a process, or of a whole run, have done.
struct Profile {
  struct Line {
    std::string file;
    u32 number = 0;

    auto operator<=>(const Line&) const = default;
  };
  struct Kernel {
    u64 launches = 0;
    Counts counts;
    std::map<Line, Counts> lines;  // Empty without debug information.
  };

  Profile& operator+=(const Profile& other);

  std::map<std::pair<std::string, std::string>, Kernel> kernels;  // By demangled name and target.
  // Every line of the user's that has code, and how many work-items ran it.
  std::map<Line, u64> coverage;
};

using NamedKernel = decltype(Profile::kernels)::value_type;
std::vector<const NamedKernel*> busiest_first(const Profile& profile);

// The profiled kernels must still be loaded.
Profile profile_by_source(const Profiler& profiler, const CodeRegistry& code);

// An object with `kernels`, the busiest first, and `coverage`.
void to_json(nlohmann::ordered_json& json, const Profile& profile);
void from_json(const nlohmann::ordered_json& json, Profile& profile);

}  // namespace wavetank
