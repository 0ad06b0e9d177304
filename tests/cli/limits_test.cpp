// Files that are past the limits of docs/limits.md. Without its limit, each would take gigabytes or minutes.

#include <elf.h>
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cstring>

#include "base/types.h"
#include "support/bytes.h"
#include "support/gpu_inputs.h"

namespace wavetank {
namespace {

using Strings = std::vector<std::string>;
using test::bytes_of;
using testing::HasSubstr;

constexpr u64 kMib = 1 << 20;
constexpr std::string_view kBundleMagic = "__CLANG_OFFLOAD_BUNDLE__";

std::string repeated(const std::string& text, size_t count) {
  std::string all;
  while (count-- != 0) all += text;
  return all;
}

// A code object that has `contents` after its header, and then these tables.
std::string code_object(const std::string& contents, std::vector<Elf64_Shdr> sections,
                        const std::vector<Elf64_Phdr>& segments = {}) {
  constexpr u32 kGfx900 = 0x2c;
  sections.insert(sections.begin(), Elf64_Shdr{});
  const Elf64_Ehdr header{.e_ident = {0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT, 64, 3},
                          .e_type = ET_DYN,
                          .e_machine = EM_AMDGPU,
                          .e_phoff = sizeof header + contents.size() + sections.size() * sizeof(Elf64_Shdr),
                          .e_shoff = sizeof header + contents.size(),
                          .e_flags = kGfx900,
                          .e_phnum = u16(segments.size()),
                          .e_shentsize = sizeof(Elf64_Shdr),
                          .e_shnum = u16(sections.size()),
                          .e_shstrndx = 1};
  std::string file = bytes_of(header) + contents;
  for (const Elf64_Shdr& section : sections) file += bytes_of(section);
  for (const Elf64_Phdr& segment : segments) file += bytes_of(segment);
  return file;
}

// Its sections are the names, the symbols and the code.
std::string with_symbols(const std::string& names, const std::string& symbols, const std::string& code,
                         const std::vector<Elf64_Phdr>& segments = {}) {
  const std::string table = bytes_of(Elf64_Sym{}) + symbols;
  const u64 start = sizeof(Elf64_Ehdr);
  return code_object(names + table + code,
                     {{.sh_type = SHT_STRTAB, .sh_offset = start, .sh_size = names.size()},
                      {.sh_type = SHT_SYMTAB, .sh_offset = start + names.size(), .sh_size = table.size(), .sh_link = 1},
                      {.sh_type = SHT_PROGBITS,
                       .sh_flags = SHF_EXECINSTR,
                       .sh_offset = start + names.size() + table.size(),
                       .sh_size = code.size()}},
                     segments);
}

class LimitsTest : public testing::Test {
 protected:
  static test::Outcome run_capped(Strings arguments) {
    arguments.insert(arguments.begin(),
                     {"prlimit", fmt::format("--data={}", 150 * kMib), "--cpu=5", test::wavetank_program()});
    return test::run(arguments);
  }

  // "FILE" among the arguments stands for the input, which is filled up to `size` with zeros that take no room.
  void expect_refusal(Strings arguments, const std::string& contents, const std::string& message, u64 size = 0) {
    const std::string path = inputs.write("input", contents);
    if (size != 0) std::filesystem::resize_file(path, size);
    for (std::string& argument : arguments)
      if (argument.ends_with("FILE")) argument.replace(argument.size() - 4, 4, path);
    const test::Outcome outcome = run_capped(arguments);
    EXPECT_EQ(outcome.status, 2) << message;
    EXPECT_THAT(outcome.err.substr(0, 10'000), HasSubstr(message));
  }

  test::GpuInputs inputs;
};

TEST_F(LimitsTest, ABinaryMayBeLargerThanMemory) {
  const std::string path = inputs.opencl("kernel void small(void) {}", "gfx900");
  std::filesystem::resize_file(path, u64{1} << 40);
  EXPECT_THAT(run_capped({"kernels", path}).out, HasSubstr("small"));
}

TEST_F(LimitsTest, DecompressedSize) {
  const auto claiming = [](u64 size) { return "CCOB" + bytes_of(u16{3}, u16{0}, 32 * kMib, size, u64{0}); };
  expect_refusal({"images", "FILE"}, claiming((u64{16} << 30) + 1), "at most 17179869184 bytes", 32 * kMib);
  expect_refusal({"images", "FILE"}, claiming(u64{16} << 30), "a bundle that fits in memory", 32 * kMib);
}

TEST_F(LimitsTest, MetadataNesting) {
  expect_refusal({"kernels", "FILE"}, test::read_file(inputs.with_note("AMD", 10, ".fill 10000000, 1, '['")),
                 "at most 32 levels deep");
  // MessagePack needs no limit: this is a map whose one value is ten million lists, each inside the last.
  EXPECT_EQ(
      run_capped({"kernels", inputs.with_note("AMDGPU", 32, ".byte 0x81, 0xa0\n.fill 10000000, 1, 0x91\n.byte 0")})
          .status,
      0);
}

TEST_F(LimitsTest, BundlesThatCannotBeRead) {
  expect_refusal({"images", "FILE"}, repeated("CCOB", 1'000'000), "gave up after 16 bundles that cannot be read");
}

TEST_F(LimitsTest, PartsOfAContainerThatOverlap) {
  constexpr u64 kCount = 60'000, kSize = 4 * kMib;
  const std::string text(kSize, 'a');
  const std::string entries = repeated(bytes_of(32 + 25 * kCount, kSize, u64{1}) + 'x', kCount);
  expect_refusal({"images", "FILE"}, std::string(kBundleMagic) + bytes_of(kCount) + entries + text,
                 "entries that overlap");

  constexpr u64 kTextAt = 72 + 16 * kCount;
  expect_refusal({"images", "FILE"},
                 "\x10\xff\x10\xad" + bytes_of(u32{1}, kTextAt + kSize + 1, u64{32}, u64{40}) +
                     bytes_of(u64{0}, u64{72}, kCount, u64{0}, u64{0}) + repeated(bytes_of(kTextAt, kTextAt), kCount) +
                     text + '\0',
                 "strings that overlap");
}

TEST_F(LimitsTest, MoreSectionsThanASymbolCanNumber) {
  expect_refusal({"kernels", "FILE"}, with_symbols({'\0'}, bytes_of(Elf64_Sym{.st_shndx = SHN_XINDEX}), ""),
                 "more than 65279 sections");
}

TEST_F(LimitsTest, PartsOfACodeObjectThatOverlap) {
  constexpr u64 kCount = 60'000, kSize = 3 * kMib, kStart = sizeof(Elf64_Ehdr);
  const std::string zeros(kSize, '\0'), long_name = '\0' + std::string(kSize, 'a') + '\0';
  const Elf64_Shdr notes{.sh_type = SHT_NOTE, .sh_offset = kStart, .sh_size = kSize};
  expect_refusal({"kernels", "FILE"}, code_object(zeros, {kCount, notes}), "sections that overlap");
  std::vector<Elf64_Shdr> named(kCount, {.sh_name = 1});
  named[0] = {.sh_type = SHT_STRTAB, .sh_offset = kStart, .sh_size = long_name.size()};
  expect_refusal({"disasm", "FILE"}, code_object(long_name, named), "sections that overlap");
  expect_refusal({"kernels", "FILE"}, with_symbols(long_name, repeated(bytes_of(Elf64_Sym{.st_name = 1}), kCount), ""),
                 "names that overlap");

  const std::string names("\0k.kd\0", 6);
  const std::string kernel = bytes_of(Elf64_Sym{.st_name = 1, .st_info = STT_OBJECT, .st_shndx = 3});
  std::string functions;
  for (u64 i = 0; i < kCount; ++i)
    functions += bytes_of(Elf64_Sym{.st_info = STT_FUNC, .st_shndx = 3, .st_value = 4 * i, .st_size = kSize / 2});
  expect_refusal({"isa", "FILE"}, with_symbols(names, functions, zeros), "functions that overlap");
  expect_refusal({"gate", "FILE", "--write-baseline", inputs / "baseline"},
                 with_symbols(names, repeated(kernel, kCount), zeros), "kernels that overlap");
  const Elf64_Phdr segment{.p_type = PT_LOAD, .p_filesz = kSize, .p_memsz = kSize};
  expect_refusal({"launch", "FILE", "k", "--grid", "1", "--block", "1", "--threads", "1"},
                 with_symbols(names, kernel, zeros, {kCount, segment}), "segments that overlap");
}

TEST_F(LimitsTest, AnyNumberOfLabels) {
  constexpr u64 kCount = 60'000;
  std::string bundle = std::string(kBundleMagic) + bytes_of(kCount);
  for (u64 i = 0; i < kCount; ++i) bundle += bytes_of(u64{0}, u64{1}, u64{13}) + fmt::format("hip-x--{:06}", i);
  EXPECT_EQ(run_capped({"select", inputs.write("input", bundle), "--device", "gfx90a", "--json"}).status, 1);
}

TEST_F(LimitsTest, AnyNumberOfLibrariesAndFolders) {
  constexpr u64 kCount = 5'000, kStart = sizeof(Elf64_Ehdr);
  std::string names = '\0' + repeated("$ORIGIN:", kCount) + "$ORIGIN" + '\0';
  std::string entries = bytes_of(i64{DT_RPATH}, u64{1});
  for (u64 i = 0; i < kCount; ++i) {
    entries += bytes_of(i64{DT_NEEDED}, u64{names.size()});
    names += fmt::format("libabsent{}.so", i) + '\0';
  }
  const std::string file = code_object(
      names + entries,
      {{.sh_type = SHT_STRTAB, .sh_offset = kStart, .sh_size = names.size()},
       {.sh_type = SHT_DYNAMIC, .sh_offset = kStart + names.size(), .sh_size = entries.size(), .sh_link = 1}});
  const test::Outcome outcome = run_capped({"select", inputs.write("input", file), "--device", "gfx900"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_NE(outcome.err.find("cannot find libabsent4999.so"), std::string::npos);
}

TEST_F(LimitsTest, TextFiles) {
  const std::string binary = inputs.opencl("kernel void small(void) {}", "gfx900");
  const Strings device{"devices", "FILE"}, baseline{"gate", binary, "--baseline", "FILE"};
  expect_refusal(device, "{", "larger than the limit of 4 MiB", 4 * kMib + 1);
  expect_refusal(device, std::string(4 * kMib, '['), "the limit is 8 levels");
  expect_refusal(device, '[' + repeated("{},", kMib), "more than 1024 items");
  expect_refusal(baseline, "{", "larger than the limit of 1024 MiB", 1024 * kMib + 1);
  expect_refusal(baseline, std::string(16 * kMib, '['), "the limit is 8 levels");
  expect_refusal({"gate", binary, "--baseline", "/dev/zero"}, "", "holds zero bytes");
  expect_refusal({"run", "--check", "all", "--suppress", "FILE", "--", "true"}, "#", "larger than the limit of 1 MiB",
                 kMib + 1);
}

TEST_F(LimitsTest, APipeThatNeverEnds) {
  const std::string script = "ulimit -d 150000 -t 5; yes | \"$0\" devices /dev/stdin";
  EXPECT_THAT(test::run({"bash", "-c", script, test::wavetank_program()}).err,
              HasSubstr("larger than the limit of 4 MiB"));
}

TEST_F(LimitsTest, Arrays) {
  const std::string binary = inputs.opencl("kernel void k(global int* data) {}", "gfx900");
  const Strings launch{"launch", binary, "k", "--grid", "1", "--block", "1", "--threads", "1", "--arg", "in:FILE"};
  const auto npy = [](const std::string& header) {
    return "\x93NUMPY" + bytes_of(u16{2}, u32(header.size())) + header;
  };
  expect_refusal(launch, npy(std::string(kMib + 1, ' ')), "the limit is 1048576");
  expect_refusal(launch, npy("{'descr': " + repeated("[('a',", 100'000)), "nested more than 16 deep");
  expect_refusal(launch, npy("{'shape': (" + repeated("1,", 100'000)), "more than 64 dimensions");
}

}  // namespace
}  // namespace wavetank
