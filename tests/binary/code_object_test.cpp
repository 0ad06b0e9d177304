#include "binary/code_object.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "binary/metadata.h"
#include "binary/source_lines.h"
#include "support/gpu_inputs.h"

namespace wavetank {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::Field;
using testing::HasSubstr;
using testing::ThrowsMessage;
using testing::UnorderedElementsAre;

constexpr u32 kEndProgram = 0xbf810000;  // s_endpgm, up to gfx10.

constexpr std::string_view kTwoKernels = R"(
kernel __attribute__((reqd_work_group_size(8, 4, 2))) void scale(char by, global double* data, local int* spare) {
  data[0] *= by;
}
kernel void idle(void) {}
)";

class CodeObjectTest : public testing::Test {
 protected:
  CodeObject load(const std::string& path) { return parse(test::read_file(path)); }
  CodeObject parse(std::string bytes) {
    bytes_ = std::move(bytes);
    return CodeObject(ByteView(bytes_.data(), bytes_.size()));
  }

  // LLVM 22 no longer writes versions 2 and 3. Clang 15, which comes with hipcc, does.
  std::string build(unsigned version, const std::string& target) {
    const std::string flag = fmt::format("-mcode-object-version={}", version);
    if (version >= 4) return inputs.opencl(kTwoKernels, target, {flag});
    test::run_tool({"clang-15", "--target=amdgcn-amd-amdhsa", "-mcpu=" + target, "-nogpulib", "-O2", "-c", flag,
                    inputs.write("old.cl", kTwoKernels), "-o", inputs / "old.o"});
    return inputs.shared_library("old.hsaco", {inputs / "old.o"});
  }

  test::GpuInputs inputs;

 private:
  std::string bytes_;
};

template <typename Named>
Named named(const std::vector<Named>& all, std::string_view name) {
  const auto found = std::ranges::find(all, name, &Named::name);
  if (found == all.end()) throw Error("nothing is called {}", name);
  return *found;
}

TEST_F(CodeObjectTest, ReadsEveryVersion) {
  const struct {
    unsigned version;
    std::string target;
  } cases[] = {{2, "gfx701"}, {2, "gfx900:xnack+"},          {3, "gfx906:sramecc+:xnack-"}, {4, "gfx600"},
               {4, "gfx90a"}, {5, "gfx942:sramecc-:xnack+"}, {6, "gfx10-3-generic"}};
  for (const auto& c : cases) {
    SCOPED_TRACE(fmt::format("version {} for {}", c.version, c.target));
    const CodeObject object = load(build(c.version, c.target));
    EXPECT_EQ(object.version(), c.version);
    EXPECT_EQ(to_string(object.target()), c.target);
    ASSERT_THAT(object.kernels(), ElementsAre(Field(&KernelCode::name, "scale"), Field(&KernelCode::name, "idle")));
    const KernelCode idle = object.kernels()[1];
    EXPECT_EQ(idle.code.size(), 4);
    EXPECT_EQ(idle.code.read<u32>(0, "an instruction"), kEndProgram);

    const KernelMetadata scale = named(read_metadata(object).kernels, "scale");
    EXPECT_EQ(scale.symbol, object.kernels()[0].symbol);
    EXPECT_THAT(scale.reqd_workgroup_size, ElementsAre(8, 4, 2));
    std::vector<std::string> arguments;
    for (const KernelArgument& a : scale.args)
      if (!a.is_hidden()) arguments.push_back(fmt::format("{} {} {}+{}", a.type_name, a.value_kind, a.offset, a.size));
    EXPECT_THAT(arguments,
                ElementsAre("char by_value 0+1", "double* global_buffer 8+8", "int* dynamic_shared_pointer 16+4"));
  }
}

TEST_F(CodeObjectTest, FindsCodeWithoutALinkerOrAFullSymbolTable) {
  for (const test::GpuInputs::Strings& flags :
       {test::GpuInputs::Strings{"-c"}, {"-c", "-ffunction-sections"}, {"-Wl,--strip-all"}}) {
    const CodeObject object = load(inputs.opencl(kTwoKernels, "gfx90a", flags));
    EXPECT_EQ(object.is_linked(), flags[0] != "-c");
    const KernelCode idle = named(object.kernels(), "idle");
    ASSERT_EQ(idle.code.size(), 4) << flags.back();
    EXPECT_EQ(idle.code.read<u32>(0, "an instruction"), kEndProgram) << flags.back();
  }
}

// AMD's HSAIL finalizer wrote such objects, and the HSA runtime still carries some.
TEST_F(CodeObjectTest, AnUnlinkedSectionsAddressDoesNotMoveItsSymbols) {
  const std::string path = inputs.opencl(kTwoKernels, "gfx90a", {"-c"});
  test::run_tool(
      {"llvm-objcopy-22", "--change-section-address=.text=0xb00", "--change-section-address=.rodata=0x40", path});
  EXPECT_EQ(named(load(path).kernels(), "idle").code.read<u32>(0, "an instruction"), kEndProgram);
}

TEST_F(CodeObjectTest, CodeWithNoStatedSizeEndsAtTheNextFunction) {
  const CodeObject object = load(inputs.assemble(R"(
    .globl first
    .type first, @function
    .p2align 8
    first: s_nop 0
      s_endpgm
    .type helper, @function
    helper: s_nop 1
    .rodata
    .p2align 6
    .amdhsa_kernel first
      .amdhsa_next_free_vgpr 1
      .amdhsa_next_free_sgpr 1
    .end_amdhsa_kernel)",
                                                 "gfx900"));
  EXPECT_EQ(named(object.kernels(), "first").code.size(), 8);
  EXPECT_TRUE(read_metadata(object).kernels.empty());
}

TEST_F(CodeObjectTest, GivesALoaderItsSegmentsSymbolsAndRelocations) {
  const CodeObject object = load(inputs.assemble(R"(
    .data
    .globl table
    .type table, @object
    .size table, 16
    table: .quad outside + 4
      .quad own
    own: .long 7
    .bss
    .weak zeros
    zeros: .zero 4096)",
                                                 "gfx90a", {"-Wl,-z,undefs", "-Wl,--unresolved-symbols=ignore-all"}));
  const Symbol table = named(object.dynamic_symbols(), "table"), zeros = named(object.dynamic_symbols(), "zeros");
  EXPECT_TRUE(table.defined && table.writable && !table.executable);
  EXPECT_EQ(table.type, Symbol::Type::kObject);
  EXPECT_EQ(table.size, 16);
  EXPECT_EQ(zeros.binding, Symbol::Binding::kWeak);
  EXPECT_FALSE(named(object.dynamic_symbols(), "outside").defined);

  const Segment data = object.segments().back();
  EXPECT_EQ(data.bytes.read<u32>(table.address + 16 - data.address, "own"), 7);
  EXPECT_EQ(data.address + data.memory_size, zeros.address + 4096);

  const auto is = [](Relocation::Type type, u64 address, i64 addend) {
    return AllOf(Field(&Relocation::type, type), Field(&Relocation::address, address),
                 Field(&Relocation::addend, addend));
  };
  EXPECT_THAT(
      object.dynamic_relocations(),
      UnorderedElementsAre(AllOf(is(Relocation::Type::kAbs64, table.address, 4),
                                 Field(&Relocation::symbol, testing::Optional(Field(&Symbol::name, "outside")))),
                           is(Relocation::Type::kRelative64, table.address + 8, table.address + 16)));
}

TEST_F(CodeObjectTest, JoinsTheMetadataOfLinkedObjects) {
  const CodeObject object =
      load(inputs.shared_library("both.hsaco", {inputs.opencl("kernel void one(void) {}", "gfx90a", {"-c"}),
                                                inputs.opencl("kernel void two(void) {}", "gfx90a", {"-c"})}));
  EXPECT_THAT(read_metadata(object).kernels,
              ElementsAre(Field(&KernelMetadata::name, "one"), Field(&KernelMetadata::name, "two")));
}

TEST_F(CodeObjectTest, DamageIsNamedWithItsOffset) {
  const std::string good = test::read_file(build(5, "gfx90a"));
  const size_t key = good.find(".vgpr_count");
  const struct {
    size_t at;
    char byte;
    std::string message;
  } cases[] = {
      {EI_OSABI, 65, "offset 0x7: expected a code object for HSA"},
      {EI_ABIVERSION, 5, "offset 0x8: expected code object version 2 to 6, not 7"},
      {48, '\xfe', "offset 0x30: expected a known processor, not machine 0xfe"},
      {key + 11, '\xff',
       fmt::format("offset {:#x}: expected a number from 0 to 4294967295 after the metadata key '.vgpr_count'", key)},
  };
  for (const auto& c : cases) {
    std::string bad = good;
    bad[c.at] = c.byte;
    EXPECT_THAT([&] { read_metadata(parse(bad)); }, ThrowsMessage<Error>(HasSubstr(c.message)));
  }
}

TEST_F(CodeObjectTest, TranslatesTheEarliestYamlKeys) {
  const Metadata metadata = read_metadata(load(inputs.with_note("AMD", 10, R"(.ascii "Kernels:\n- {Name: k, CodeProps: "
      .ascii "{WavefrontNumSGPRs: 22, WorkitemNumVGPRs: 17, KernargSegmentAlign: 4, WavefrontSize: 6}}")")));
  EXPECT_THAT(metadata.kernels,
              ElementsAre(AllOf(Field(&KernelMetadata::sgpr_count, 22), Field(&KernelMetadata::vgpr_count, 17),
                                Field(&KernelMetadata::kernarg_segment_align, 16),
                                Field(&KernelMetadata::wavefront_size, 64))));
}

TEST_F(CodeObjectTest, SourceLinesHoldTheInlinedFrames) {
  constexpr std::string_view kSource = R"(
    __device__ inline void put(int* to) { *to = 1; }
    __global__ void outer(int* to) {
      put(to);
    })";
  for (const std::string flag : {"-g", "-gline-tables-only"}) {
    const CodeObject object = load(inputs.hip_code_object(kSource, "gfx90a", {flag}));
    const KernelCode kernel = object.kernels().at(0);
    // The store takes 8 bytes, and s_endpgm follows it.
    const auto frames = SourceLines(object).frames_at(kernel.code_address + kernel.code.size() - 12);
    const auto is = [](const char* function, u32 line) {
      return AllOf(Field(&SourceFrame::function, HasSubstr(function)), Field(&SourceFrame::file, EndsWith(".hip")),
                   Field(&SourceFrame::line, line));
    };
    EXPECT_THAT(frames, ElementsAre(is("put", 2), is("outer", 4))) << flag;
  }
  EXPECT_FALSE(SourceLines(load(inputs.hip_code_object(kSource, "gfx90a"))).available());
}

TEST_F(CodeObjectTest, SourceLinesTellApartTheSectionsOfAnUnlinkedObject) {
  for (const std::string flag : {"-gdwarf-4", "-gdwarf-5", "-gz=zlib", "-gz=zstd"}) {
    const CodeObject object = load(inputs.opencl("kernel void one(void) {}\nkernel void two(void) {}", "gfx90a",
                                                 {"-c", "-g", "-ffunction-sections", flag}));
    const SourceLines lines(object);
    for (const auto& [name, line] : {std::pair{"one", 1}, {"two", 2}}) {
      const KernelCode kernel = named(object.kernels(), name);
      const SourceFrame frame = lines.frames_at(kernel.code_address, kernel.code_section).at(0);
      EXPECT_EQ(frame.line, line) << flag;
      EXPECT_THAT(frame.function, HasSubstr(name)) << flag;
    }
  }
}

TEST_F(CodeObjectTest, DamagedRelocationsOnlyCostTheSourceLines) {
  const CodeObject good = load(inputs.opencl(kTwoKernels, "gfx90a", {"-c", "-g"}));
  std::string bytes(good.bytes().text());
  u64 at = good.elf().header().e_shoff;
  for (Elf64_Shdr section : good.elf().sections()) {
    if (good.elf().name(section) == ".rela.debug_line") section.sh_offset = bytes.size();
    std::memcpy(&bytes[std::exchange(at, at + sizeof section)], &section, sizeof section);
  }
  EXPECT_FALSE(SourceLines(parse(bytes)).available());
}

}  // namespace
}  // namespace wavetank
