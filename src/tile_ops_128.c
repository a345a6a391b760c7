/* The tile operations in 128-bit vectors, for every platform. */
#include "tile_ops.h"

#define PATH_OPS TILE_OPS_128
#define PATH_NAME "128-bit"
#define PATH_TARGET
#define LANES 2
#define BLOCK_COLS 4

#if defined(__SSE2__)
#include <emmintrin.h>
#define VEC_SQRT _mm_sqrt_pd
#define VEC_MIN _mm_min_pd
#elif defined(__aarch64__)
#include <arm_neon.h>
#define VEC_SQRT vsqrtq_f64
#define VEC_MIN vminq_f64
#else
#include <math.h>
#define VEC_SQRT(a) ((vec){sqrt((a)[0]), sqrt((a)[1])})
#define VEC_MIN(a, b) ((vec){fmin((a)[0], (b)[0]), fmin((a)[1], (b)[1])})
#endif

#include "vector_path.h"
