// What --profile shows and writes.
#pragma once

#include <string>
#include <vector>

#include "runtime/profile.h"

namespace wavetank {

// One column of the summary and of the page. A cell is empty where there is nothing to say.
struct ProfileColumn {
  std::string_view heading, meaning;
  std::string (*cell)(const Counts&);
};
const std::vector<ProfileColumn>& profile_columns();

// Summed over the kernels.
std::map<Profile::Line, Counts> counts_by_line(const Profile& profile);

// Defined in profile_page.cpp.
std::string profile_page(const Profile& profile);

// On standard error.
void show_profile(const Profile& profile);
// A page if the name ends in .html, lcov's format if in .info or .lcov, and otherwise JSON.
void write_profile(const std::string& path, const Profile& profile);

}  // namespace wavetank
