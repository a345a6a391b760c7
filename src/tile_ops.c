#include "tile_ops.h"

static const tile_ops *const PATHS[] = {
    &TILE_OPS_128,
#ifdef KEMBED_HAS_AVX
    &TILE_OPS_AVX2,
    &TILE_OPS_AVX512,
#endif
};

static const tile_ops *active = &TILE_OPS_128;

int vector_path_count(void) {
#ifdef KEMBED_HAS_AVX
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") ? 3 : 2;
  }
#endif
  return 1;
}

const tile_ops *vector_path(int position) { return PATHS[position]; }
void select_vector_path(int position) { active = PATHS[position]; }
const tile_ops *active_tile_ops(void) { return active; }
