#include <R_ext/Rdynload.h>
#include <R_ext/Visibility.h>

#include "r_entries.h"
#include "threads.h"
#include "tile_ops.h"

/* By way of the one function type that any other may be cast to without a warning. */
#define ENTRY(name, arguments)                                                                     \
  { #name, (DL_FUNC)(void (*)(void))r_##name, arguments }

static const R_CallMethodDef ENTRIES[] = {
    ENTRY(threads, 1),
    ENTRY(vector_paths, 0),
    ENTRY(vector_path, 1),
    ENTRY(uniforms, 2),
    ENTRY(gram, 3),
    ENTRY(gram_diagonal, 2),
    ENTRY(gram_product, 5),
    ENTRY(mmd_squared, 6),
    ENTRY(column_spreads, 2),
    ENTRY(median_entry, 2),
    ENTRY(extend_pivots, 4),
    ENTRY(complete_pivots, 3),
    ENTRY(features, 2),
    ENTRY(residuals, 3),
    ENTRY(moments, 3),
    ENTRY(weigh_targets, 2),
    ENTRY(dense_factor, 3),
    ENTRY(dense_solve, 2),
    ENTRY(product, 2),
    ENTRY(weighted_square, 2),
    ENTRY(definite_inverse, 1),
    ENTRY(covariance_axes, 2),
    ENTRY(loo_risks, 2),
    ENTRY(block_risks, 5),
    ENTRY(tree_order, 2),
    ENTRY(local_weights, 2),
    ENTRY(neighbour_sums, 3),
    ENTRY(project_cross, 3),
    ENTRY(koopman_eigen, 3),
    ENTRY(invariant_subspace, 2),
    ENTRY(block_covariances, 3),
    ENTRY(held_out_sums, 4),
    ENTRY(nearest_drawn, 4),
    ENTRY(relabellings, 4),
    ENTRY(kernel_subset_sums, 4),
    ENTRY(decay_subset_sums, 2),
    ENTRY(shuffled_group_sums, 5),
    ENTRY(block_sums, 5),
    ENTRY(hsic_sums, 5),
    ENTRY(diffusion, 4),
    ENTRY(lorenz, 3),
    ENTRY(logistic, 2),
    ENTRY(chain, 3),
    ENTRY(blend_quantiles, 2),
    ENTRY(smooth_quantiles, 2),
    ENTRY(interpolate_columns, 4),
    {NULL, NULL, 0},
};

attribute_visible void R_init_kembed(DllInfo *library);

void R_init_kembed(DllInfo *library) {
  R_registerRoutines(library, NULL, ENTRIES, NULL, NULL);
  R_useDynamicSymbols(library, FALSE);
  R_forceSymbols(library, TRUE);
  threads_init();
  select_vector_path(vector_path_count() - 1);
}
