#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

namespace {

#define ROW(status, meaning) {status, #status ": " meaning}

constexpr struct {
  int status;
  const char* text;
} kStatuses[] = {
    ROW(HSA_STATUS_SUCCESS, "no error"),
    ROW(HSA_STATUS_INFO_BREAK, "a callback ended the iteration"),
    ROW(HSA_STATUS_ERROR, "the request failed, or is not implemented"),
    ROW(HSA_STATUS_ERROR_INVALID_ARGUMENT, "an argument is not valid"),
    ROW(HSA_STATUS_ERROR_INVALID_QUEUE_CREATION, "the agent has no such queues"),
    ROW(HSA_STATUS_ERROR_INVALID_ALLOCATION, "the allocation is not valid"),
    ROW(HSA_STATUS_ERROR_INVALID_AGENT, "the agent is not valid"),
    ROW(HSA_STATUS_ERROR_INVALID_REGION, "the region is not valid"),
    ROW(HSA_STATUS_ERROR_INVALID_SIGNAL, "the signal is not valid"),
    ROW(HSA_STATUS_ERROR_INVALID_QUEUE, "the queue is not valid"),
    ROW(HSA_STATUS_ERROR_OUT_OF_RESOURCES, "memory or another resource has run out"),
    ROW(HSA_STATUS_ERROR_INVALID_PACKET_FORMAT, "a packet is malformed"),
    ROW(HSA_STATUS_ERROR_RESOURCE_FREE, "a resource could not be released"),
    ROW(HSA_STATUS_ERROR_NOT_INITIALIZED, "hsa_init has not been called"),
    ROW(HSA_STATUS_ERROR_REFCOUNT_OVERFLOW, "hsa_init has been called too often"),
    ROW(HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS, "the arguments do not fit each other"),
    ROW(HSA_STATUS_ERROR_INVALID_INDEX, "the index is out of range"),
    ROW(HSA_STATUS_ERROR_INVALID_ISA, "the instruction set is not valid"),
    ROW(HSA_STATUS_ERROR_INVALID_ISA_NAME, "no instruction set has that name"),
    ROW(HSA_STATUS_ERROR_INVALID_CODE_OBJECT, "the code object is not valid"),
    ROW(HSA_STATUS_ERROR_INVALID_EXECUTABLE, "the executable is not valid"),
    ROW(HSA_STATUS_ERROR_FROZEN_EXECUTABLE, "the executable is already frozen"),
    ROW(HSA_STATUS_ERROR_INVALID_SYMBOL_NAME, "no symbol has that name"),
    ROW(HSA_STATUS_ERROR_VARIABLE_ALREADY_DEFINED, "the variable is already defined"),
    ROW(HSA_STATUS_ERROR_VARIABLE_UNDEFINED, "a variable is not defined"),
    ROW(HSA_STATUS_ERROR_EXCEPTION, "an exception was raised"),
    ROW(HSA_STATUS_ERROR_INVALID_CODE_SYMBOL, "the code object's symbol is not valid"),
    ROW(HSA_STATUS_ERROR_INVALID_EXECUTABLE_SYMBOL, "the executable's symbol is not valid"),
    ROW(HSA_STATUS_ERROR_INVALID_FILE, "the file cannot be read"),
    ROW(HSA_STATUS_ERROR_INVALID_CODE_OBJECT_READER, "the code object reader is not valid"),
    ROW(HSA_STATUS_ERROR_INVALID_CACHE, "the cache is not valid"),
    ROW(HSA_STATUS_ERROR_INVALID_WAVEFRONT, "the wavefront is not valid"),
    ROW(HSA_STATUS_ERROR_INVALID_SIGNAL_GROUP, "the signal group is not valid"),
    ROW(HSA_STATUS_ERROR_INVALID_RUNTIME_STATE, "the runtime cannot do that now"),
    ROW(HSA_STATUS_ERROR_FATAL, "a queue has failed for good"),
    ROW(HSA_STATUS_ERROR_INVALID_MEMORY_POOL, "the memory pool is not valid"),
    ROW(HSA_STATUS_ERROR_MEMORY_APERTURE_VIOLATION, "a kernel used an address beyond the largest"),
    ROW(HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION, "a kernel holds an illegal instruction"),
    ROW(HSA_STATUS_ERROR_MEMORY_FAULT, "a kernel touched memory that it may not"),
    ROW(HSA_STATUS_CU_MASK_REDUCED, "the mask named compute units that are not available"),
};

#undef ROW

}  // namespace

// Works before hsa_init, so that a client can say why that failed.
hsa_status_t hsa_status_string(hsa_status_t status, const char** status_string) {
  if (status_string == nullptr) return HSA_STATUS_ERROR_INVALID_ARGUMENT;
  for (const auto& row : kStatuses) {
    if (row.status != status) continue;
    *status_string = row.text;
    return HSA_STATUS_SUCCESS;
  }
  return HSA_STATUS_ERROR_INVALID_ARGUMENT;
}
