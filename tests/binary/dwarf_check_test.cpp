#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/stat.h>

#include "binary/code_object.h"
#include "binary/source_lines.h"
#include "support/gpu_inputs.h"

namespace wavetank {
namespace {

// The parts of a small unit that put address 0 on line 7 of a.cl, in a function f.
struct Parts {
  std::string unit_type = ".byte 1, 8\n.long 0";
  std::string dwo_name = "none.dwo";
  std::string entries;  // Before f.
  std::string later_units;
  std::string directories = ".byte 1, 1, 0x08, 1\n.asciz \"/src\"";
  std::string files = ".byte 1, 1, 0x08, 1\n.asciz \"a.cl\"";
  std::string opcodes;  // Before the rows.
};

std::vector<SourceFrame> frames_with(const Parts& parts) {
  const std::string assembly = fmt::format(R"(
    .section .debug_abbrev
      .byte 1, 0x11, 1, 0x10, 0x17, 0x11, 0x01, 0x12, 0x0b, 0x76, 0x08, 0, 0  // A unit: lines, range and .dwo file.
      .byte 2, 0x2e, 0, 0x03, 0x08, 0x11, 0x01, 0x12, 0x0b, 0, 0              // A function: name and range.
      .byte 3, 0x0b, 1, 0, 0                                                  // A block with children.
      .byte 4, 0x34, 0, 0x02, 0x18, 0x3b, 0x0f, 0, 0                          // A variable: expression and line.
      .byte 0
    .section .debug_info
      .long 2f - 1f
    1:.short 5
      {}
      .byte 1
      .long 0
      .quad 0
      .byte 4
      .asciz "{}"
      {}
      .byte 2, 'f', 0
      .quad 0
      .byte 4, 0
    2:{}
    .section .debug_line
      .long 4f - 1f
    1:.short 5
      .byte 8, 0
      .long 3f - 2f
    2:.byte 1, 1, 1, -5, 14, 13, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1
      {}
      {}
    3:{}
      .byte 4, 0, 3, 6, 1, 2, 4, 0, 1, 1  // File 0, six lines on, a row, four bytes on, and the end.
    4:)",
                                           parts.unit_type, parts.dwo_name, parts.entries, parts.later_units,
                                           parts.directories, parts.files, parts.opcodes);
  const std::string bytes = test::read_file(test::GpuInputs().assemble(assembly, "gfx90a", {"-c"}));
  const CodeObject object({bytes.data(), bytes.size()});
  return SourceLines(object).frames_at(0);
}

std::string nested(u32 depth) { return fmt::format(".fill {0}, 1, 3\n.fill {0}, 1, 0", depth); }
std::string minus(u32 number) { return fmt::format(".byte {}\n.fill 8, 1, 0xff\n.byte 1", 256 - number); }

const auto kIsOnItsLine = testing::ElementsAre(testing::FieldsAre("f", "/src/a.cl", 7, 0));

TEST(DwarfCheck, AcceptsWhatIsSound) {
  EXPECT_THAT(frames_with({}), kIsOnItsLine);
  EXPECT_THAT(frames_with({.entries = nested(4000)}), kIsOnItsLine);
  // What a linker leaves of a function that it dropped: an address of all ones.
  EXPECT_THAT(frames_with({.opcodes = ".byte 0, 9, 2\n.quad -1\n.byte 1, 0, 1, 1, 0, 9, 2\n.quad 0"}), kIsOnItsLine);
}

TEST(DwarfCheck, CodeInNoFunctionStillHasItsLine) {
  EXPECT_THAT(frames_with({.entries = ".byte 0"}), testing::ElementsAre(testing::FieldsAre("", "/src/a.cl", 7, 0)));
}

TEST(DwarfCheck, DamageThatWouldCrashOrHangLlvmOnlyCostsTheSourceLines) {
  const struct {
    const char* why;
    Parts parts;
  } cases[] = {
      {"a directory of an unknown form", {.directories = ".byte 1, 1, 0x7f, 1, 0"}},
      {"a file of an unknown form", {.files = ".byte 1, 1, 0x7f, 1, 0"}},
      {"a file whose form is given late", {.files = ".byte 1, 1, 0x16, 1, 0x7f"}},
      {"very many files that take no room", {.files = ".byte 1, 1, 0x19\n.uleb128 1 << 60"}},
      {"an opcode that ends at its own start", {.opcodes = ".byte 0\n" + minus(11) + ", 4, 0"}},
      {"an entry that ends at its own start", {.entries = ".byte 4\n" + minus(12)}},
      {"a number far past the end", {.entries = ".byte 4\n.uleb128 1 << 60"}},
      {"a unit that ends at its own start", {.later_units = ".long -1\n.quad -12\n.short 5\n.byte 1, 8\n.quad 0"}},
      {"more levels than a stack holds", {.entries = nested(1'000'000)}},
  };
  for (const auto& c : cases) EXPECT_THAT(frames_with(c.parts), testing::IsEmpty()) << c.why;
}

// A thousand units of DWARF 4, each of one entry, and the tables that they use. `index` counts the units.
struct SharingUnits {
  std::string abbreviations;  // Before that of the units' entries, whose code is 1.
  std::string attributes;     // Of that one, besides lines and ranges.
  std::string abbreviations_at = "0", lines_at = "0";
  u32 ranges = 1;
};

std::string object_with(const SharingUnits& units) {
  const std::string assembly =
      fmt::format(R"(
    .section .debug_abbrev
      {}
      .byte 1, 0x11, 0, 0x10, 0x17, 0x55, 0x17
      {}
      .byte 0, 0, 0
    .section .debug_info
      index = 0
      .rept 1000
        .long 16
        .short 4
        .long {}
        .byte 8, 1
        .long {}, 0
        index = index + 1
      .endr
    .section .debug_ranges
      .rept {}
        .quad 0, 4
      .endr
      .quad 0, 0
    .section .debug_line
      .rept 1000  // Each of these tables of 20 bytes reaches to the end of the last.
        .long 1f - . - 4
        .short 4
        .long 8
        .byte 1, 1, 1, -5, 14, 1, 0, 0, 6, 6
      .endr
    1:)",
                  units.abbreviations, units.attributes, units.abbreviations_at, units.lines_at, units.ranges);
  return test::read_file(test::GpuInputs().assemble(assembly, "gfx90a", {"-c"}));
}

TEST(DwarfCheck, UnitsMayShareWholeTablesWhichAreReadOnce) {
  const std::string bytes = object_with({.ranges = 10});
  const CodeObject object({bytes.data(), bytes.size()});
  EXPECT_THAT(SourceLines(object).line_starts().size(), testing::AllOf(testing::Gt(0U), testing::Lt(bytes.size())));
}

TEST(DwarfCheck, SharingThatWouldTakeQuadraticTimeOnlyCostsTheSourceLines) {
  const auto others = [](u32 count) { return fmt::format(".rept {}\n.byte 2, 0x0b, 0, 0, 0\n.endr", count); };
  const struct {
    const char* why;
    SharingUnits units;
  } cases[] = {
      {"tables of abbreviations that overlap", {.abbreviations = others(1000), .abbreviations_at = "index * 5"}},
      {"a code that takes a long search", {.abbreviations = others(5000)}},
      {"many attributes that take no room", {.attributes = ".rept 5000\n.byte 0x3f, 0x19\n.endr"}},
      {"line tables that overlap", {.lines_at = "index * 20"}},
      {"one long list of ranges for all", {.ranges = 2000}},
  };
  for (const auto& c : cases) {
    const std::string bytes = object_with(c.units);
    const CodeObject object({bytes.data(), bytes.size()});
    EXPECT_FALSE(SourceLines(object).available()) << c.why;
  }
}

TEST(DwarfCheck, ASplitUnitOpensNoOtherFile) {
  const test::TempFolder folder;
  const std::string pipe = folder / "kernel.dwo";  // Opening it would wait for ever.
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  EXPECT_THAT(frames_with({.unit_type = ".byte 4, 8\n.long 0\n.quad 1", .dwo_name = pipe}), kIsOnItsLine);
}

}  // namespace
}  // namespace wavetank
