#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <atomic>
#include <set>
#include <sstream>
#include <thread>

#include "hsa/session.h"
#include "support/process.h"

namespace wavetank::test {
namespace {

using testing::HasSubstr;

std::set<std::string> exports_of(const std::string& library) {
  std::istringstream names(run_tool({"llvm-nm-22", "-D", "--defined-only", "--format=just-symbols", library}));
  return {std::istream_iterator<std::string>(names), {}};
}

TEST(Library, ExportsAllThatAmdsRuntimeDoesAndNoCpp) {
  const std::set<std::string> ours = exports_of(WAVETANK_HSA_LIBRARY);
  const std::string amd = run_tool({"clang-22", "-print-file-name=libhsa-runtime64.so.1"});
  size_t compared = 0;
  for (const std::string& name : exports_of(amd.substr(0, amd.find('\n')))) {
    if (!name.starts_with("hsa_")) continue;
    EXPECT_TRUE(ours.contains(name)) << name;
    ++compared;
  }
  EXPECT_GE(compared, 224U) << "the number in ROCm 5.2";

  // Anything else could clash with the LLVM that HIP loads.
  std::set<std::string> others = ours;
  EXPECT_GE(std::erase_if(
                others, [](const std::string& name) { return name.starts_with("hsa_") && name.ends_with("@@ROCR_1"); }),
            254U)
      << "the number in ROCm 6.3";
  EXPECT_THAT(others, testing::ElementsAre("__asan_default_options", "open", "popen"));
}

TEST(Library, StaysLoadedAndHasAnUnversionedName) {
  const std::string library = WAVETANK_HSA_LIBRARY;
  EXPECT_THAT(run_tool({"llvm-readelf-22", "-d", library}), HasSubstr("NODELETE"));
  EXPECT_TRUE(std::filesystem::equivalent(library, library.substr(0, library.rfind(".1"))));
}

TEST(Library, AnswersRocminfosProbesForNoOtherProgram) {
  struct stat device{};
  const int file = open("/dev/kfd", O_RDONLY);
  EXPECT_TRUE(file < 0 || stat("/dev/kfd", &device) == 0);

  // The third argument passes through the variadic wrapper.
  const TempFolder folder;
  const int made = open((folder / "made").c_str(), O_CREAT | O_WRONLY, S_IRUSR);
  ASSERT_GE(made, 0);
  close(made);
  EXPECT_EQ(std::filesystem::status(folder / "made").permissions(), std::filesystem::perms::owner_read);
}

TEST(Library, CountsInitialisations) {
  u64 time = 0;
  EXPECT_EQ(hsa_system_get_info(HSA_SYSTEM_INFO_TIMESTAMP, &time), HSA_STATUS_ERROR_NOT_INITIALIZED);
  for (int life = 0; life < 2; ++life) {
    const Session outer;
    {
      const Session inner;
    }
    EXPECT_OK(hsa_system_get_info(HSA_SYSTEM_INFO_TIMESTAMP, &time));
  }
  EXPECT_EQ(hsa_shut_down(), HSA_STATUS_ERROR_NOT_INITIALIZED);
}

TEST(Library, NamesTheSettingThatIsWrong) {
  setenv("WAVETANK_DEVICES", "gfx90z", 1);
  EXPECT_THAT(messages_of([] { EXPECT_EQ(hsa_init(), HSA_STATUS_ERROR); }),
              testing::AllOf(HasSubstr("WAVETANK_DEVICES"), HasSubstr("gfx90z")));
}

TEST(Library, SaysOnceWhatIsNotImplemented) {
  const Session session;
  const auto call = [] { EXPECT_EQ(hsa_amd_ipc_memory_detach(nullptr), HSA_STATUS_ERROR); };
  EXPECT_EQ(messages_of(call), "wavetank: hsa_amd_ipc_memory_detach is not implemented\n");
  EXPECT_EQ(messages_of(call), "");
}

TEST(Library, LetsNoExceptionOut) {
  const Session session;
  EXPECT_EQ(hsa_iterate_agents([](hsa_agent_t, void*) -> hsa_status_t { throw 1; }, nullptr),
            HSA_STATUS_ERROR_EXCEPTION);
}

TEST(Library, ShutsDownInTheChildOfAFork) {
  const Session session;
  const pid_t child = fork();
  if (child == 0) _exit(hsa_shut_down());
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(Library, FinishesTheHandlersThatAreDueBeforeAFork) {
  const Session session;
  std::atomic<bool> handled = false;
  const auto slowly = [](i64, void* flag) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    *static_cast<std::atomic<bool>*>(flag) = true;
    return false;
  };
  must(hsa_amd_signal_async_handler(make_signal(0), HSA_SIGNAL_CONDITION_EQ, 0, slowly, &handled));
  const pid_t child = fork();
  if (child == 0) _exit(handled ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(LibraryDeathTest, RefusesALaunchInTheChildOfAFork) {
  const Session session;
  const auto packet = session.dispatch(session.load(compile("kernel void nothing() {}")), "nothing", {});
  hsa_queue_t* queue = session.queue();
  EXPECT_EXIT(submit(queue, packet), testing::ExitedWithCode(1), "forked from one that already used the GPU");
}

TEST(Library, ShutsDownWhileAKernelSpins) {
  const Session session;
  const hsa_executable_t code = session.load(compile("kernel void spin(volatile global int* p) { while (!*p); }"));
  const hsa_kernel_dispatch_packet_t packet = session.dispatch(code, "spin", {session.shared<int>()});
  submit(session.queue(), packet);
  EXPECT_TRUE(stays(packet.completion_signal, 1));
}

// Counts wake-ups, which unlike time do not depend on the machine's load.
TEST(Library, SleepsWhenIdle) {
  const Session session;
  session.run(session.dispatch(session.load(compile("kernel void nothing() {}")), "nothing", {}));
  const hsa_signal_t never = make_signal(1);
  submit(session.queue(), barrier(HSA_PACKET_TYPE_BARRIER_AND, {never}, {}));
  must(hsa_amd_signal_async_handler(never, HSA_SIGNAL_CONDITION_EQ, 0, [](i64, void*) { return false; }, nullptr));
  std::this_thread::sleep_for(std::chrono::milliseconds(100));

  rusage before{}, after{};
  getrusage(RUSAGE_SELF, &before);
  hsa_signal_wait_scacquire(never, HSA_SIGNAL_CONDITION_EQ, 0, 500'000'000, HSA_WAIT_STATE_ACTIVE);
  getrusage(RUSAGE_SELF, &after);
  EXPECT_LT(after.ru_nvcsw - before.ru_nvcsw, 10) << "something polls";
  const auto seconds = [](const rusage& used) {
    return f64(used.ru_utime.tv_sec + used.ru_stime.tv_sec) + 1e-6 * f64(used.ru_utime.tv_usec + used.ru_stime.tv_usec);
  };
  EXPECT_LT(seconds(after) - seconds(before), 0.1) << "something spins";
}

}  // namespace
}  // namespace wavetank::test
