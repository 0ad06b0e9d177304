// Small kernels that between them have what the readers and the executor treat specially.
#define ID __builtin_amdgcn_workitem_id_x()
#define KERNEL kernel __attribute__((reqd_work_group_size(64, 1, 1))) void

#if PART == 0
global int counts[4] = {1, 2, 3, 4};
global int* global first = counts;
static float product(float a, float b) { return a * b; }
__attribute__((overloadable, noinline)) float ratio(float a, float b) { return a / b + product(a, b); }
KERNEL calls(global float* data, local int* spare, char by) { data[ID] = ratio(data[ID], by) + *first + *spare; }
#elif PART == 1
KERNEL reals(global float* a, global double* b) {
  a[ID] = __builtin_sqrtf(a[ID]) / a[ID + 64];
  b[ID] = b[ID] * 3 + b[0];
}
#elif PART == 2
KERNEL integers(global uint* a, global long* b) {
  a[ID] = a[ID] / (a[2 * ID + 1] | 1);
  b[ID] += b[1] * ID;
}
#else
KERNEL loops(global int* a, global short* b) {
  local int shared[64];
  shared[ID] = a[ID];
  __builtin_amdgcn_s_barrier();
  for (int i = 0; i < (a[ID] & 7); ++i)
    if (shared[i] > 0) b[ID] += shared[63 - ID];
}
#endif
