/* The tile operations in AVX2 with fused multiply-add. */
#include "tile_ops.h"

#ifdef KEMBED_HAS_AVX
#include <immintrin.h>

#define PATH_OPS TILE_OPS_AVX2
#define PATH_NAME "AVX2"
#define PATH_TARGET __attribute__((target("avx2,fma")))
#define LANES 4
#define BLOCK_COLS 4
#define VEC_SQRT _mm256_sqrt_pd
#define VEC_MIN _mm256_min_pd

#include "vector_path.h"
#endif
