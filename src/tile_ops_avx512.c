/* The tile operations in AVX-512. */
#include "tile_ops.h"

#ifdef KEMBED_HAS_AVX
#include <immintrin.h>

#define PATH_OPS TILE_OPS_AVX512
#define PATH_NAME "AVX-512"
#define PATH_TARGET __attribute__((target("avx512f,avx512dq,fma")))
#define LANES 8
#define BLOCK_COLS 8
#define VEC_SQRT _mm512_sqrt_pd
#define VEC_MIN _mm512_min_pd

#include "vector_path.h"
#endif
