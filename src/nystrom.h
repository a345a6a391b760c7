/* The feature map of a pivoted Cholesky factor: l(x) = k(x, pivots) U^-1, so that l(x) l(y)'
 * approximates k(x, y). */
#ifndef KEMBED_NYSTROM_H
#define KEMBED_NYSTROM_H

#include "tile.h"

typedef struct {
  const kernel *kernel;
  sample pivots;      /* r rows; r may be 0 */
  const_matrix upper; /* r by r, with U'U = k(pivots, pivots) */
} nystrom;

/* The products here are the tile engine's: on these long, thin shapes it outruns BLAS, and it
 * leaves one thread pool running. Rows are mapped a strip at a time, in one thread's cache. */
enum { FEATURE_STRIP = 2 * ROW_UNIT };

/* The doubles of work space that one thread needs for map_strip(). */
ptrdiff_t strip_space(const nystrom *map);

/* Maps the strip from row `first` of a plan of some rows against the pivots; it is safe in a
 * parallel region. Unless they are NULL, those rows of `features` are set, and those of `residuals`
 * lose their squared norms. If the factor is larger than the pivots, `features` holds its leading
 * columns. */
void map_strip(const nystrom *map, const tile_plan *plan, ptrdiff_t first, double *space,
               const matrix *features, double *residuals);

/* Arithmetic operations for one row, if the caller adds so many r by r `products` of its own. */
double row_work(const nystrom *map, double products);

/* How many such rows one thread takes between two polls for an interrupt. */
ptrdiff_t rows_at_once(const nystrom *map, double products);

/* features: x.rows by r. residuals[i] = k(x_i, x_i) - |l(x_i)|^2. Either may be NULL. */
status nystrom_features(const nystrom *map, sample x, const matrix *features, double *residuals);

/* Carries `features` and `residuals` on from a feature map to a larger one. `added` has the new
 * pivots alone, but the whole of the larger factor. */
void extend_features(const nystrom *added, sample x, matrix features, double *residuals);

#endif
