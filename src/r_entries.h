/* The routines that R reaches through .Call(). Row and column positions count from 1. */
#ifndef KEMBED_R_ENTRIES_H
#define KEMBED_R_ENTRIES_H

#include <Rinternals.h>

/* r_engine.c */
SEXP r_threads(SEXP count);
SEXP r_vector_paths(void);
SEXP r_vector_path(SEXP position);
SEXP r_uniforms(SEXP count, SEXP stream);

/* r_gram.c */
SEXP r_gram(SEXP program, SEXP x, SEXP y);
SEXP r_gram_diagonal(SEXP program, SEXP x);
SEXP r_gram_product(SEXP program, SEXP x, SEXP y, SEXP v, SEXP intercept);
SEXP r_mmd_squared(SEXP program, SEXP x, SEXP x_weights, SEXP y, SEXP y_weights, SEXP unbiased);
SEXP r_column_spreads(SEXP x, SEXP columns);
SEXP r_median_entry(SEXP program, SEXP x);

/* r_factor.c */
SEXP r_extend_pivots(SEXP start, SEXP candidates, SEXP tolerance, SEXP max_rank);
SEXP r_complete_pivots(SEXP program, SEXP x, SEXP tolerance);
SEXP r_features(SEXP map, SEXP x);
SEXP r_residuals(SEXP map, SEXP x, SEXP rows);
SEXP r_weigh_targets(SEXP targets, SEXP weights);
SEXP r_moments(SEXP map, SEXP states, SEXP pairs);

/* r_solvers.c */
SEXP r_dense_factor(SEXP program, SEXP x, SEXP ridge);
SEXP r_dense_solve(SEXP upper, SEXP b);
SEXP r_product(SEXP a, SEXP b);
SEXP r_weighted_square(SEXP x, SEXP weights);
SEXP r_definite_inverse(SEXP square);
SEXP r_covariance_axes(SEXP square, SEXP mean);
SEXP r_loo_risks(SEXP rows, SEXP filtered);

/* r_descent.c */
SEXP r_block_risks(SEXP program, SEXP blocks, SEXP ridges, SEXP scratch, SEXP with_metrics);

/* r_local.c */
SEXP r_tree_order(SEXP program, SEXP x);
SEXP r_local_weights(SEXP local, SEXP queries);
SEXP r_neighbour_sums(SEXP neighbours, SEXP weights, SEXP values);

/* r_edmd.c */
SEXP r_project_cross(SEXP left, SEXP cross, SEXP right);
SEXP r_koopman_eigen(SEXP koopman, SEXP symmetric, SEXP both_sides);
SEXP r_invariant_subspace(SEXP koopman, SEXP floor);
SEXP r_nearest_drawn(SEXP pool_keys, SEXP cuts, SEXP keys, SEXP draws);
SEXP r_block_covariances(SEXP values, SEXP pairs, SEXP block_count);
SEXP r_held_out_sums(SEXP values, SEXP modes, SEXP pairs, SEXP block_count);

/* r_resampling.c */
SEXP r_relabellings(SEXP labels, SEXP groups, SEXP count, SEXP seed);
SEXP r_kernel_subset_sums(SEXP program, SEXP x, SEXP own, SEXP sets);
SEXP r_decay_subset_sums(SEXP decay, SEXP sets);
SEXP r_shuffled_group_sums(SEXP program, SEXP x, SEXP sizes, SEXP count, SEXP seed);
SEXP r_block_sums(SEXP program, SEXP x, SEXP y, SEXP blocks, SEXP count);
SEXP r_hsic_sums(SEXP x, SEXP y, SEXP count, SEXP seed, SEXP cyclic);

/* r_systems.c */
SEXP r_diffusion(SEXP system, SEXP start, SEXP count, SEXP seed);
SEXP r_lorenz(SEXP system, SEXP start, SEXP count);
SEXP r_logistic(SEXP start, SEXP noise);
SEXP r_chain(SEXP cuts, SEXP start, SEXP draws);

/* r_quantiles.c */
SEXP r_blend_quantiles(SEXP parts, SEXP levels);
SEXP r_smooth_quantiles(SEXP quantiles, SEXP settings);
SEXP r_interpolate_columns(SEXP x, SEXP y, SEXP at, SEXP question);

#endif
