/* One instruction set's copy of the tile operations. The file that includes this defines
 *   PATH_OPS, PATH_NAME  the table to define, and its name
 *   PATH_TARGET          the function attribute that enables the instructions
 *   LANES                doubles in a vector
 *   BLOCK_COLS           columns of a two-vector block that the registers can hold
 *   VEC_SQRT, VEC_MIN    the two operations that vector types lack */
#include "vector_blocks.h"
#include "vector_profiles.h"
#include "vector_pulls.h"
#include "vector_subsets.h"

const tile_ops PATH_OPS = {PATH_NAME, measure, apply_profile,   add_pulls,       combine,
                           multiply,  solve,   add_subset_sums, line_subset_sums};
