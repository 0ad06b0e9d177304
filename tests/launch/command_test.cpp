#include <gmock/gmock.h>

#include <sstream>

#include "launch/npy_file.h"
#include "support/gpu_inputs.h"

namespace wavetank::test {
namespace {

using testing::HasSubstr;
using Strings = std::vector<std::string>;

constexpr std::string_view kHipSource = R"(
__global__ void saxpy(int n, float a, const float* x, float* y) {
  const int i = __builtin_amdgcn_workgroup_id_x() * __builtin_amdgcn_workgroup_size_x() + thread_index();
  if (i < n) y[i] += a * x[i];
}
extern "C" __global__ void plain(long* out, short a, double b) { *out = a * long(b); }
struct View { char tag; struct { int* cells; short extent; } inner; double scale; };
__global__ void fill(View view) { for (int i = 0; i < view.inner.extent; ++i) view.inner.cells[i] = view.tag * view.scale; }
__global__ __launch_bounds__(64) void reverse(int* cells) {
  extern __shared__ int held[];
  held[thread_index()] = cells[thread_index()];
  __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
  __builtin_amdgcn_s_barrier();
  cells[thread_index()] = held[3 - thread_index()];
}
__device__ __attribute__((noinline)) int sum_to(int n) { volatile int kept = n; return n == 0 ? 0 : sum_to(n - 1) + kept; }
__global__ void recurse(int* out, int n) { *out = sum_to(n); }
namespace math { template <typename T> __global__ void width(int* out) { *out = sizeof(T); } }
template __global__ void math::width<char>(int*);
template __global__ void math::width<unsigned long>(int*);
__global__ void spin(volatile int* flag) { while (*flag == 0) {} }
__global__ void call_host(int really) {
  if (really) **(volatile int**)((char*)__builtin_amdgcn_implicitarg_ptr() + 80);
}
)";

class LaunchCommand : public testing::Test {
 protected:
  void SetUp() override { std::filesystem::current_path(files.path()); }
  void TearDown() override { std::filesystem::current_path(files.path().parent_path()); }

  // `words` are parted by spaces.
  static Outcome launch(const std::string& file, const std::string& words) {
    Strings arguments{"launch", file};
    std::istringstream in(words);
    for (std::string word; in >> word;) arguments.push_back(word);
    return run_wavetank(arguments);
  }

  // Expects a clean run that leaves `expected` in out.npy.
  static void expect_output(const std::string& file, const std::string& words, const std::string& expected) {
    SCOPED_TRACE(words);
    std::filesystem::remove("out.npy");
    const Outcome outcome = launch(file, words);
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_EQ(outcome.out + outcome.err, "");
    EXPECT_EQ(read_file("out.npy"), expected);
  }

  static std::string floats(const std::vector<f32>& values) {
    return npy_file("'<f4'", fmt::format("({},)", values.size()), bytes_of(values));
  }

  static std::string ints(const std::vector<i32>& values) {
    return npy_file("'<i4'", fmt::format("({},)", values.size()), bytes_of(values));
  }

  GpuInputs files;
  const std::string x = files.write("x.npy", floats({1, 2, 3, 4, 5})),
                    y = files.write("y.npy", floats({1, 1, 1, 1, 1}));
  const std::string saxpy = "saxpy --grid 2 --block 3 --arg 5 --arg 2 --arg in:x.npy --arg inout:y.npy:out.npy";
};

TEST_F(LaunchCommand, PicksADeviceForEachTarget) {
  for (const char* target : {"gfx90a:xnack+", "gfx950", "gfx1250", "gfx9-4-generic", "gfx11-generic"}) {
    SCOPED_TRACE(target);
    const std::string code = files.hip_code_object(kHipSource.substr(0, kHipSource.find("extern")), target);
    expect_output(code, saxpy, floats({3, 5, 7, 9, 11}));
  }
}

TEST_F(LaunchCommand, TakesTheImageOfAFatBinaryThatFitsBest) {
  const std::string source = R"(__global__ void which(int* out) {
#if defined(__gfx942__)
    *out = 942;
#elif defined(__gfx90a__)
    *out = 910;
#else
    *out = 1;
#endif
  })";
  const std::string library =
      files.shared_library("libfat.so", {files.hip_object(source, {"gfx9-4-generic", "gfx942", "gfx90a"})});
  const std::string which = "which --grid 1 --block 1 --arg out:out.npy:i32:1";
  expect_output(library, which, ints({910}));
  expect_output(library, which + " --device mi300x", ints({942}));
  expect_output(library, which + " --device gfx950", ints({1}));
  const Outcome unfit = launch(library, which + " --device gfx1100");
  EXPECT_EQ(unfit.status, 2);
  EXPECT_THAT(unfit.err, HasSubstr("gfx1100"));
}

TEST_F(LaunchCommand, SaysSoIfItPassesOverADamagedImage) {
  std::string bundle =
      read_file(files.hip_object("__global__ void k() {}", {"gfx90a", "gfx942"}, {"--offload-device-only"}));
  bundle[bundle.find("\177ELF")] = 0;
  const Outcome outcome = launch(files.write("damaged", bundle), "k --grid 1 --block 1");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("gfx90a image: at offset"));
}

TEST_F(LaunchCommand, PassesEachFormOfArgument) {
  const std::string code = files.hip_code_object(kHipSource, "gfx90a"), one = " --grid 1 --block 1 ";
  files.write("cells.npy", ints({1, 2, 3, 4}));
  files.write("a.npy", npy_file("'<f4'", "()", bytes_of<f32>({10})));
  expect_output(code, "plain" + one + "--arg out:out.npy:int64:1x1 --arg -3 --arg 7.0",
                npy_file("'<i8'", "(1, 1)", bytes_of<i64>({-21})));
  expect_output(code, "fill" + one + "--arg {i8:4,{out:out.npy:i32:3,i16:2},f64:2.5}", ints({10, 10, 0}));
  expect_output(code, "reverse --grid 1 --block 4 --lds 16 --arg inout:cells.npy:out.npy", ints({4, 3, 2, 1}));
  expect_output(code, "recurse" + one + "--arg out:out.npy:i32:1 --arg 100", ints({5050}));
  expect_output(code, "recurse" + one + "--arg out:out.npy:i32:1 --arg 2000 --stack 100000", ints({2001000}));
  expect_output(code, "saxpy" + one + "--arg 1 --arg value:a.npy --arg in:x.npy --arg OUT:out.npy:F32:2",
                floats({10, 0}));
  expect_output(code, "saxpy" + one + "--arg 0 --arg 0 --arg null --arg out:out.npy:f32:0", floats({}));
  expect_output(code, "saxpy" + one + "--arg 1 --arg 1 --arg zeros:f32:1 --arg inout:x.npy:out.npy", read_file(x));
  for (const char* name : {"width<char>", "width<char>(int*)", "math::width<char>(int*)", "_ZN4math5widthIcEEvPi"}) {
    expect_output(code, name + one + "--arg out:out.npy:i32:1", ints({1}));
  }

  EXPECT_EQ(launch(code, "saxpy --grid 1 --block 2 --arg 2 --arg 1 --arg in:y.npy --arg inout:y.npy").status, 0);
  EXPECT_EQ(read_file(y), floats({2, 2, 1, 1, 1}));
}

TEST_F(LaunchCommand, PassesOpenClsVectorsAndLocalPointers) {
  const std::string code = files.opencl(R"(
    kernel void mix(global float* out, local char* a, local long* b, float3 v) {
      volatile local char own[3];
      own[0] = 1;
      out[0] = (uint)a, out[1] = (uint)b, out[2] = v.x + v.y * v.z;
    })",
                                        "gfx90a");
  expect_output(code, "mix --grid 1 --block 1 --arg out:out.npy:f32:3 --arg lds:9 --arg lds:8 --arg {1,2,3.5}",
                floats({3, 16, 8}));
}

TEST_F(LaunchCommand, FillsInHiddenArguments) {
  // From version 5 the sizes are hidden arguments. Before, the same built-ins read the packet.
  const std::string source = R"(__global__ void sizes(int* out) {
    __shared__ int in_lds;
    int* volatile flat = &in_lds;
    *flat = 7;
    out[0] = __builtin_amdgcn_workgroup_size_x(), out[1] = __builtin_amdgcn_workgroup_size_y();
    out[2] = __builtin_amdgcn_workgroup_size_z(), out[3] = __builtin_amdgcn_grid_size_y(), out[4] = *(volatile int*)&in_lds;
    const int* hidden = (const int*)__builtin_amdgcn_implicitarg_ptr();
    out[5] = hidden[0], out[6] = hidden[2], out[7] = VERSION < 5 ? 0 : (short)hidden[16];
  })";
  for (const auto& [target, version] :
       {std::pair{"gfx90a", 4}, {"gfx90a", 5}, {"gfx90a", 6}, {"gfx803", 4}, {"gfx803", 5}}) {
    SCOPED_TRACE(fmt::format("{}, version {}", target, version));
    const std::string code = files.hip_code_object(
        source, target, {fmt::format("-mcode-object-version={}", version), fmt::format("-DVERSION={}", version)});
    expect_output(code, "sizes --grid 5,6,7 --block 2,3,4 --arg out:out.npy:i32:8",
                  version < 5 ? ints({2, 3, 4, 18, 7, 0, 0, 0}) : ints({2, 3, 4, 18, 7, 5, 7, 3}));
  }
}

// Only the older compiler that HIP brings can still write it.
TEST_F(LaunchCommand, RunsVersion3) {
  const std::string source = files.write("old.cl", R"(kernel void old(global int* out, int a) {
    out[0] = a + __builtin_amdgcn_workgroup_size_x(), out[1] = *(constant int*)__builtin_amdgcn_implicitarg_ptr();
  })");
  run_tool({"clang-15", "--target=amdgcn-amd-amdhsa", "-mcpu=gfx906", "-nogpulib", "-mcode-object-version=3", "-O1",
            "-c", source, "-o", "old.o"});
  files.write("ones.npy", ints({1, 1}));
  expect_output(files.shared_library("old.hsaco", {"old.o"}),
                "old --grid 1 --block 3 --arg inout:ones.npy:out.npy --arg 4", ints({7, 0}));
}

TEST_F(LaunchCommand, RunsConstructorsFirst) {
  const std::string code = files.opencl(R"(
    volatile global int value;
    __attribute__((constructor)) void set(void) { value = 42; }
    kernel void get(global int* out) { *out = value; })",
                                        "gfx90a");
  expect_output(code, "get --grid 1 --block 1 --arg out:out.npy:i32:1", ints({42}));
}

TEST_F(LaunchCommand, PacksTheArgumentsOfAssemblyWithNoMetadata) {
  const std::string code = files.assemble(R"(
    .text
    .p2align 8
    .globl store
    store:
      s_load_dwordx4 s[0:3], s[0:1], 0
      v_mov_b32 v0, 0
      s_waitcnt lgkmcnt(0)
      v_mov_b32 v1, s0
      global_store_dword v0, v1, s[2:3]
      s_endpgm
    .rodata
    .p2align 6
    .amdhsa_kernel store
      .amdhsa_user_sgpr_kernarg_segment_ptr 1
      .amdhsa_kernarg_size 16
      .amdhsa_next_free_vgpr 2
      .amdhsa_next_free_sgpr 4
      .amdhsa_accum_offset 4
    .end_amdhsa_kernel)",
                                          "gfx90a");
  expect_output(code, "store --grid 1 --block 1 --arg i32:9 --arg out:out.npy:i32:1", ints({9}));
  EXPECT_THAT(launch(code, "store --grid 1 --block 1 --arg i32:9").err,
              HasSubstr("the arguments take 4 bytes; the kernel is store, with no metadata and 16 bytes"));
  EXPECT_THAT(launch(code, "store --grid 1 --block 1 --arg 9 --arg null").err, HasSubstr("type of '9' is not known"));
}

TEST_F(LaunchCommand, RefusesMistakesAndTouchesNothing) {
  const std::string code = files.hip_code_object(kHipSource, "gfx90a"), one = " --grid 1 --block 1 ";
  const std::string start = "saxpy" + one + "--arg 1 --arg 1 ", signature = "saxpy(int, float, float const*, float*)";
  files.write("doubles.npy", npy_file("'<f8'", "(1,)", bytes_of<f64>({1})));
  files.write("report.json", "earlier");
  const struct {
    std::string words, says;
  } cases[] = {
      {start, "expected 4 arguments, but got 2; the kernel is " + signature},
      {"saxpi" + one, "the nearest of its 9 is " + signature},
      {"width" + one, "width names 2 kernels"},
      {"saxpy" + one + "--arg 1.5 --arg 1 --arg null --arg null", "argument 1 (1.5): '1.5' is not a whole number"},
      {"saxpy" + one + "--arg i64:1 --arg 1 --arg null --arg null", "it is i64, but the kernel takes i32"},
      {"saxpy" + one + "--arg in:x.npy --arg 1 --arg null --arg null", "the parameter is not a pointer"},
      {start + "--arg 0 --arg null", "the parameter is a pointer"},
      {start + "--arg lds:4 --arg null", "argument 3 cannot be a size of LDS"},
      {start + "--arg in:doubles.npy --arg null", "the array holds f64, but the kernel takes f32"},
      {start + "--arg in:absent.npy --arg null", "cannot read absent.npy: No such file"},
      {start + "--arg null --arg out:out.npy", "write it as out:FILE:TYPE:SHAPE"},
      {start + "--arg null --arg out:out.npy:f32:1,024", "plain decimal"},
      {start + "--arg null --arg out:absent/out.npy:f32:1", "cannot write absent/out.npy"},
      {start + "--arg inout:y.npy --arg out:./y.npy:f32:1", "argument 3 writes the same file"},
      {"plain" + one + "--arg null --arg i32:1 --arg 1.0",
       "argument 2 has 4 bytes, but must have 2; the kernel is plain(<pointer>, <2 bytes>, <8 bytes>)"},
      {"fill" + one + "--arg {i8:4,null}", "has 16 bytes, but must have 32; the kernel is fill(View <32 bytes>)"},
      {"fill" + one + "--arg {4,null}", "the type of '4' is not known"},
      {"reverse --grid 1 --block 8,9 --arg null", "compiled for at most 64 work-items"},
      {"reverse --grid 0 --block 1 --arg null", "--grid is '0'"},
      {"reverse --grid 100000000 --block 64 --arg null", "6400000000 work-items along one axis"},
      {"reverse" + one + "--arg null --device gfx90a --device gfx90a", "one GPU"},
  };
  for (const auto& c : cases) {
    const Outcome outcome = launch(code, c.words + " --report report.json");
    EXPECT_EQ(outcome.status, 2) << c.words;
    EXPECT_THAT(outcome.err, HasSubstr(c.says)) << c.words;
  }
  EXPECT_EQ(read_file("report.json"), "earlier");
  EXPECT_FALSE(std::filesystem::exists("out.npy"));
  EXPECT_THAT(launch(files.opencl("kernel void k() {}", "gfx90a", {"-c"}), "k" + one).err, HasSubstr("not linked"));
}

TEST_F(LaunchCommand, ChecksArraysToTheByte) {
  const std::string code = files.hip_code_object(kHipSource, "gfx1100", {"-g"});
  expect_output(code, saxpy + " --check all", floats({3, 5, 7, 9, 11}));
  const Outcome past =
      launch(code, "saxpy --grid 1 --block 6 --arg 6 --arg 1 --arg in:x.npy --arg zeros:f32:6 --check memory");
  EXPECT_EQ(past.status, 1);
  EXPECT_THAT(past.err, HasSubstr("y[i] += a * x[i]"));
}

TEST_F(LaunchCommand, ReportsFaultsAsRunDoesAndWritesNoArray) {
  const std::string code = files.hip_code_object(kHipSource, "gfx90a", {"-g"}), one = " --grid 1 --block 1 ";
  const struct {
    std::string words, kind, says;
  } cases[] = {
      {"saxpy --grid 9 --block 256 --arg 9999 --arg 1 --arg zeros:f32:9999 --arg inout:y.npy", "out-of-bounds",
       "y[i] += a * x[i]"},
      {"spin" + one + "--arg out:out.npy:i32:1 --timeout 1", "timeout", "stopped spin after 1 s"},
      {"reverse" + one + "--arg out:out.npy:i32:4 --lds 1000000", "refused-dispatch", "bytes of LDS"},
      {"call_host" + one + "--arg 1", "missing-service", "the kernel needs a hostcall"},
      {"call_host" + one + "--arg 1 --device gfx90a:xnack+", "missing-service", "the kernel needs a hostcall"},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.words);
    const Outcome outcome = launch(code, c.words + " --report report.json");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr(c.says));
    EXPECT_THAT(read_file("report.json"), HasSubstr("\"kind\": \"" + c.kind));
  }
  EXPECT_EQ(read_file(y), floats({1, 1, 1, 1, 1}));
  EXPECT_FALSE(std::filesystem::exists("out.npy"));
  EXPECT_EQ(launch(code, "call_host" + one + "--arg 0").status, 0) << "a service that is not used does no harm";
}

}  // namespace
}  // namespace wavetank::test
