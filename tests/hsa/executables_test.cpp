#include <fcntl.h>

#include <span>

#include "hsa/session.h"
#include "support/gpu_inputs.h"

namespace wavetank::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

template <typename T>
T symbol_info(hsa_executable_symbol_t symbol, hsa_executable_symbol_info_t attribute) {
  return query<T>(hsa_executable_symbol_get_info, symbol, attribute);
}

// Pointers in data need relocations: a relative one to a local, and an absolute one to what is exported.
constexpr std::string_view kProgram = R"(
  #define EXPORTED __attribute__((visibility("default")))
  static global int hidden[2] = {10, 20};
  EXPORTED global int shown[3] = {1, 2, 3};
  EXPORTED global int* global pointers[2] = {&hidden[1], &shown[2]};
  EXPORTED global int zeros[5000];
  kernel void gather(global int* out) {
    local volatile int lds[25];
    lds[__builtin_amdgcn_workitem_id_x()] = *pointers[0];
    out[0] = lds[0];
    out[1] = *pointers[1];
    out[2] = zeros[4999]++;
  })";

void expect_program_works(const Session& session, hsa_executable_t executable) {
  int* out = session.shared<int>(3);
  const int replacement = 33;
  int* shown = symbol_info<int*>(session.symbol(executable, "shown"), HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS);
  must(hsa_memory_copy(shown + 2, &replacement, sizeof replacement));
  for (const int earlier_runs : {0, 1}) {
    session.run(session.dispatch(executable, "gather", {out}));
    EXPECT_THAT(std::span(out, 3), ElementsAre(20, 33, earlier_runs));
  }
}

// LLVM 22 no longer writes version 3, but the compiler behind Debian's hipcc does.
std::string compile_with_llvm_15(std::string_view source, const std::string& version) {
  const TempFolder folder;
  run_tool({"clang-15", "-cl-std=CL2.0", "--target=amdgcn-amd-amdhsa", "-mcpu=gfx90a:sramecc+:xnack-", "-nogpulib",
            "-O2", "-mcode-object-version=" + version, "-c", folder.write("k.cl", source), "-o", folder / "k.o"});
  run_tool({"ld.lld-22", "-shared", folder / "k.o", "-o", folder / "k.so"});
  return read_file(folder / "k.so");
}

TEST(Executables, RunVersions3To6WithRelocationsAndVariables) {
  const Session session;
  for (const int version : {3, 4, 5, 6}) {
    SCOPED_TRACE(version);
    const std::string number = std::to_string(version);
    const std::string code = version == 3 ? compile_with_llvm_15(kProgram, number)
                                          : compile(kProgram, "gfx90a", {"-mcode-object-version=" + number});
    constexpr size_t kAbiVersionOffset = 8;
    ASSERT_EQ(code[kAbiVersionOffset] + 2, version);
    expect_program_works(session, session.load(code));
  }
}

TEST(Executables, LoadFromAFileAndThroughTheOldInterface) {
  const Session session;
  GpuInputs inputs;
  const std::string path = inputs.opencl(kProgram, "gfx90a");

  hsa_code_object_reader_t reader{};
  const int file = open(path.c_str(), O_RDONLY);
  must(hsa_code_object_reader_create_from_file(file, &reader));
  close(file);
  EXPECT_EQ(hsa_code_object_reader_create_from_file(file, &reader), HSA_STATUS_ERROR_INVALID_FILE);
  const hsa_executable_t first = Session::empty_executable();
  must(hsa_executable_load_agent_code_object(first, session.gpu, reader, nullptr, nullptr));

  std::string bytes = read_file(path);
  hsa_code_object_t object{};
  hsa_executable_t second{};
  must(hsa_code_object_deserialize(bytes.data(), bytes.size(), nullptr, &object));
  must(hsa_executable_create(HSA_PROFILE_FULL, HSA_EXECUTABLE_STATE_UNFROZEN, "", &second));
  must(hsa_executable_load_code_object(second, session.gpu, object, ""));
  must(hsa_code_object_destroy(object));

  // Each has variables of its own.
  for (const hsa_executable_t executable : {first, second}) {
    must(hsa_executable_freeze(executable, nullptr));
    expect_program_works(session, executable);
  }
}

TEST(Executables, DescribeTheirSymbols) {
  const Session session;
  const hsa_executable_t executable = session.load(compile(kProgram));
  std::vector<std::string> names;
  const auto add = [](hsa_executable_t, hsa_executable_symbol_t symbol, void* data) {
    std::string name(symbol_info<u32>(symbol, HSA_EXECUTABLE_SYMBOL_INFO_NAME_LENGTH), '?');
    must(hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_NAME, name.data()));
    static_cast<decltype(names)*>(data)->push_back(name);
    return HSA_STATUS_SUCCESS;
  };
  must(hsa_executable_iterate_symbols(executable, add, &names));
  EXPECT_THAT(names, testing::IsSupersetOf({"gather.kd", "shown", "pointers", "zeros"}));
  EXPECT_THAT(names, testing::Not(testing::Contains("hidden")));

  const hsa_executable_symbol_t kernel = session.symbol(executable, "gather.kd"),
                                zeros = session.symbol(executable, "zeros");
  EXPECT_EQ(symbol_info<u32>(kernel, HSA_EXECUTABLE_SYMBOL_INFO_TYPE), HSA_SYMBOL_KIND_KERNEL);
  EXPECT_EQ(symbol_info<u32>(kernel, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_GROUP_SEGMENT_SIZE), 25 * sizeof(int));
  EXPECT_GE(symbol_info<u32>(kernel, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_SIZE), sizeof(int*));
  EXPECT_EQ(symbol_info<u32>(zeros, HSA_EXECUTABLE_SYMBOL_INFO_TYPE), HSA_SYMBOL_KIND_VARIABLE);
  EXPECT_EQ(symbol_info<u32>(zeros, HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_SIZE), 5000 * sizeof(int));

  hsa_executable_symbol_t missing{};
  EXPECT_EQ(messages_of([&] {
              EXPECT_EQ(hsa_executable_get_symbol_by_name(executable, "absent", &session.gpu, &missing),
                        HSA_STATUS_ERROR_INVALID_SYMBOL_NAME);
            }),
            "")
      << "libomptarget probes for optional symbols";

  u32 type = 0;
  must(hsa_executable_destroy(executable));
  EXPECT_EQ(hsa_executable_symbol_get_info(kernel, HSA_EXECUTABLE_SYMBOL_INFO_TYPE, &type),
            HSA_STATUS_ERROR_INVALID_EXECUTABLE_SYMBOL);
  EXPECT_EQ(hsa_executable_destroy(executable), HSA_STATUS_ERROR_INVALID_EXECUTABLE);
}

TEST(Executables, LinkToTheClientAndToEachOther) {
  const std::string user = compile(R"(
    extern __attribute__((visibility("default"))) global int from_client, shown[3];
    extern __attribute__((visibility("default"), weak)) global int optional;
    kernel void use(global long* out) { out[0] = from_client; out[1] = shown[1]; out[2] = (long)&optional; })",
                                   "gfx90a", {"-Wl,-z,undefs"});
  const Session session;
  const hsa_executable_t executable = Session::empty_executable();
  must(session.load_into(executable, user));
  must(session.load_into(executable, compile(kProgram)));
  EXPECT_THAT(
      messages_of([&] { EXPECT_EQ(hsa_executable_freeze(executable, nullptr), HSA_STATUS_ERROR_VARIABLE_UNDEFINED); }),
      HasSubstr("needs the symbol from_client"));

  int* variable = session.shared<int>();
  *variable = 77;
  const auto define = [&] {
    return hsa_executable_agent_global_variable_define(executable, session.gpu, "from_client", variable);
  };
  EXPECT_OK(define());
  EXPECT_EQ(define(), HSA_STATUS_ERROR_VARIABLE_ALREADY_DEFINED);
  must(hsa_executable_freeze(executable, nullptr));
  EXPECT_EQ(session.load_into(executable, user), HSA_STATUS_ERROR_FROZEN_EXECUTABLE);

  i64* out = session.shared<i64>(3);
  out[2] = -1;
  session.run(session.dispatch(executable, "use", {out}));
  EXPECT_THAT(std::span(out, 3), ElementsAre(77, 2, 0));
}

TEST(Executables, LetCopiesSetAConstantVariable) {
  const Session session;
  const hsa_executable_t executable = session.load(compile(R"(
    __attribute__((visibility("default"))) constant int table[2] = {1, 2};
    kernel void read(global int* out) { *out = table[*out]; })"));
  const hsa_executable_symbol_t table = session.symbol(executable, "table");
  EXPECT_TRUE(symbol_info<bool>(table, HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_IS_CONST));
  must(hsa_amd_memory_fill(symbol_info<void*>(table, HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS), 9, 2));
  int* out = session.shared<int>();
  session.run(session.dispatch(executable, "read", {out}));
  EXPECT_EQ(*out, 9);
}

// The second may be loaded where the first was.
TEST(Executables, ForgetAKernelWhenItIsUnloaded) {
  const Session session;
  int* out = session.shared<int>();
  for (const int value : {1, 2, 3}) {
    const hsa_executable_t executable =
        session.load(compile("kernel void put(global int* p) { *p = " + std::to_string(value) + "; }"));
    session.run(session.dispatch(executable, "put", {out}));
    EXPECT_EQ(*out, value);
    must(hsa_executable_destroy(executable));
  }
}

TEST(Executables, SayWhyCodeCannotBeLoaded) {
  const std::string good = compile(kProgram);
  const struct {
    std::string code;
    hsa_status_t status;
    const char* message;
  } cases[] = {
      {compile(kProgram, "gfx1100"), HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS, "for gfx1100 on gfx90a"},
      {compile(kProgram, "gfx90a:xnack+"), HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS, "needs xnack+"},
      {compile(kProgram, "gfx90a", {"-c"}), HSA_STATUS_ERROR_INVALID_CODE_OBJECT, "not linked"},
      {good.substr(0, good.size() / 2), HSA_STATUS_ERROR_INVALID_CODE_OBJECT, "at offset"},
      {"not a code object", HSA_STATUS_ERROR_INVALID_CODE_OBJECT, "cannot load a code object"},
  };
  const Session session;
  for (const auto& c : cases) {
    EXPECT_THAT(messages_of([&] { EXPECT_EQ(session.load_into(Session::empty_executable(), c.code), c.status); }),
                HasSubstr(c.message));
  }
}

// The members are those that LLVM's AMDGPUUsage lists for each generic processor.
TEST(Executables, RunGenericCodeOnEveryMemberAndNoOther) {
  const struct {
    const char* generic;
    std::vector<const char*> members;
    const char* outsider;
  } cases[] = {
      {"gfx9-generic", {"gfx900", "gfx902", "gfx904", "gfx906", "gfx909", "gfx90c"}, "gfx908"},
      {"gfx9-4-generic", {"gfx942", "gfx950"}, "gfx90a"},
      {"gfx10-1-generic", {"gfx1010", "gfx1011", "gfx1012", "gfx1013"}, "gfx1030"},
      {"gfx10-3-generic", {"gfx1030", "gfx1031", "gfx1032", "gfx1033", "gfx1034", "gfx1035", "gfx1036"}, "gfx1010"},
      {"gfx11-generic",
       {"gfx1100", "gfx1101", "gfx1102", "gfx1103", "gfx1150", "gfx1151", "gfx1152", "gfx1153"},
       "gfx1200"},
      {"gfx12-generic", {"gfx1200", "gfx1201"}, "gfx1250"},
  };
  for (const auto& c : cases) {
    const std::string code = compile(R"(kernel void square(global uint* out) {
      uint i = __builtin_amdgcn_workgroup_id_x() * 50 + __builtin_amdgcn_workitem_id_x();
      volatile uint in_scratch[2] = {i, i};
      out[i] = in_scratch[i & 1] * i;
    })",
                                     c.generic);
    for (const char* member : c.members) {
      const Session session(member);
      u32* out = session.shared<u32>(100);
      auto packet = session.dispatch(session.load(code), "square", {out});
      packet.workgroup_size_x = 50;
      packet.grid_size_x = 100;
      session.run(packet);
      for (u32 i = 0; i < 100; ++i) ASSERT_EQ(out[i], i * i) << member;
    }
    const Session session(c.outsider);
    EXPECT_THAT(messages_of([&] {
                  EXPECT_EQ(session.load_into(Session::empty_executable(), code),
                            HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS);
                }),
                testing::HasSubstr(c.generic));
  }
}

}  // namespace
}  // namespace wavetank::test
