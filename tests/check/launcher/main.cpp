// Runs planted kernels, each in a process of its own, since a finding may end one.
//
//   planted_launcher CODE_OBJECT "KERNEL WORKGROUPS WORK-ITEMS LDS LAUNCHES QUEUES"...
//
// It prints the name of each kernel whose process did not end with status 0.
#include <sys/wait.h>
#include <unistd.h>

#include <iostream>
#include <numeric>
#include <sstream>

#include "hsa/session.h"
#include "support/process.h"

namespace wavetank::test {
namespace {

constexpr size_t kCount = 1000;

int* copy_of(const Session& session, const std::vector<int>& values) {
  int* buffer = session.device<int>(kCount);
  must(hsa_memory_copy(buffer, values.data(), kCount * sizeof(int)));
  return buffer;
}

bool launch(const std::string& code, const std::string& line) {
  std::string kernel;
  u32 workgroups = 0, workitems = 0, lds = 0, launches = 0, queue_count = 0;
  std::istringstream(line) >> kernel >> workgroups >> workitems >> lds >> launches >> queue_count;

  const Session session(std::string(std::getenv("WAVETANK_DEVICES")).c_str());
  const hsa_executable_t executable = session.load(code);
  std::vector<int> numbers(kCount);
  std::iota(numbers.begin(), numbers.end(), 0);
  int* in = copy_of(session, numbers);
  int* out = copy_of(session, std::vector<int>(kCount));
  int* fresh = session.device<int>(kCount);
  int* freed = session.device<int>(kCount);
  must(hsa_memory_free(freed));

  const std::vector<hsa_queue_t*> queues = {session.queue(), session.queue()};
  std::vector<hsa_signal_t> ends;
  for (u64 number = 0; number < launches; ++number) {
    hsa_kernel_dispatch_packet_t packet =
        session.dispatch(executable, kernel, {in, out, fresh, freed, nullptr, reinterpret_cast<void*>(number)});
    packet.workgroup_size_x = workitems;
    packet.grid_size_x = workgroups * workitems;
    packet.group_segment_size += lds;
    hsa_queue_t* queue = queues[number % queue_count];
    if (queue != queues[0] && kernel.ends_with("_fixed")) {
      submit(queue, barrier(HSA_PACKET_TYPE_BARRIER_AND, {ends.back()}, {}));
    }
    submit(queue, packet);
    ends.push_back(packet.completion_signal);
  }
  return std::ranges::all_of(ends, [](hsa_signal_t end) { return becomes(end, 0); });
}

}  // namespace
}  // namespace wavetank::test

int main(int argc, char** argv) try {
  const std::string code = wavetank::test::read_file(argv[1]);
  for (const std::string& line : std::vector<std::string>(argv + 2, argv + argc)) {
    const pid_t child = fork();
    if (child == 0) return wavetank::test::launch(code, line) ? 0 : 2;
    int status = 0;
    waitpid(child, &status, 0);
    if (status != 0) std::cout << line.substr(0, line.find(' ')) << '\n' << std::flush;
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
