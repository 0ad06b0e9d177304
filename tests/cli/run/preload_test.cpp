// However a process comes to load the HSA runtime, it gets ours, and the preloading that ensures it harms no other.
#include <gmock/gmock.h>

#include "support/process.h"

namespace wavetank::test {
namespace {

using Strings = std::vector<std::string>;

constexpr std::string_view kClient = R"(
  #include <dlfcn.h>
  #include <hsa/hsa.h>
  #include <stdio.h>
  #ifdef OWN_DEFAULTS
  const char* __asan_default_options(void) { return "detect_leaks=0"; }
  #endif
  #ifdef DLOPEN
  #define CALL(name) ((__typeof__(&name))dlsym(dlopen("libhsa-runtime64.so.1", RTLD_NOW), #name))
  #else
  #define CALL(name) name
  #endif
  int main(void) {
    const char* version = "another";
    if (CALL(hsa_init)() == HSA_STATUS_SUCCESS) CALL(hsa_system_get_info)(HSA_AMD_SYSTEM_INFO_BUILD_VERSION, &version);
    fputs(version, stdout);
  })";

// A program with an RPATH to a runtime of its own.
class Preload : public testing::Test {
 protected:
  Preload() {
    run_tool({"gcc", "-shared", "-Wl,-soname,libhsa-runtime64.so.1", "-o", other_runtime,
              folder.write("other.c", "int hsa_init() { return 1; } int hsa_system_get_info() { return 1; }")});
  }

  std::string client(const Strings& flags = {}) const {
    Strings command = {
        "gcc",         folder.write("client.c", kClient),       "-o", folder / "client", "-Wl,--as-needed",
        other_runtime, "-Wl,--disable-new-dtags,-rpath,$ORIGIN"};
    command.insert(command.end(), flags.begin(), flags.end());
    run_tool(command);
    return folder / "client";
  }

  const TempFolder folder;
  const std::string other_runtime = folder / "libhsa-runtime64.so.1";
};

TEST_F(Preload, WinsOverAnRpath) {
  ASSERT_EQ(run({client()}).out, "another");
  const struct {
    const char* why;
    Strings flags;
    const char* script = "$0";
  } cases[] = {
      {"linked", {}},
      {"loaded later, as from Python", {"-DDLOPEN"}},
      {"a script replaces the library path", {}, "LD_LIBRARY_PATH=/nowhere $0"},
      {"a shared ASan whose variable is replaced", {"-fsanitize=address"}, "ASAN_OPTIONS=detect_leaks=0 $0"},
      {"a shared ASan whose defaults are replaced", {"-fsanitize=address", "-DOWN_DEFAULTS"}},
  };
  for (const auto& c : cases) {
    const Outcome outcome = run_wavetank({"run", "--", "sh", "-c", c.script, client(c.flags)});
    EXPECT_EQ(outcome.out + outcome.err, "wavetank") << c.why;
    EXPECT_EQ(outcome.status, 0) << c.why;
  }
}

TEST_F(Preload, WorksFromAFolderWithASpace) {
  namespace fs = std::filesystem;
  const fs::path build = fs::path(wavetank_program()).parent_path().parent_path(), copy = folder / "a b";
  fs::create_directories(copy / "bin");
  fs::copy_file(wavetank_program(), copy / "bin/wavetank");
  fs::create_directory_symlink(build / "lib", copy / "lib");
  const Outcome outcome = run({copy / "bin/wavetank", "run", "--", client()});
  EXPECT_EQ(outcome.out + outcome.err, "wavetank");
}

TEST_F(Preload, LoadsNothingMoreIntoAProgramThatUsesNoGpu) {
  const std::string mappings = run_wavetank({"run", "--", "cat", "/proc/self/maps"}).out;
  EXPECT_THAT(mappings, testing::HasSubstr("libhsa-runtime64"));
  EXPECT_THAT(mappings, testing::Not(testing::ContainsRegex("libwavetank-runtime|libstdc")));
}

}  // namespace
}  // namespace wavetank::test
