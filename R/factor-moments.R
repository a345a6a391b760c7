# A design is a geometry with the rows that enter the covariance operator:
#   from     rows of `points`
#   to       their successors, for a transition operator, or a column of them for each lag; or NULL
#   weights  one for each of `from`, summing to 1
#   center   logical
#   stream   if those rows are only a sample (stream-core.R), with their `positions` in it
# While it is summed over, it also has what partials read: `y` and `response`, or `series` and
# `rows`.
new_design <- function(kernel, sample, weights, center, from = seq_along(weights), to = NULL) {
  c(new_geometry(kernel, sample, center),
    list(from = from, to = to, weights = weights, center = center))
}

row_fields <- c("y", "response", "series", "rows")

# A fit holds those fields itself.
training_design <- function(fit) {
  c(fit$design, unclass(fit)[intersect(row_fields, names(fit))])
}

bare_design <- function(design) {
  design[!names(design) %in% row_fields]
}

design_points <- function(design, rows) {
  design$points[design$from[rows], , drop = FALSE]
}

successor_points <- function(design) {
  design$points[design$to, , drop = FALSE]
}

# The same design on some of its rows, whose weights then sum to less than 1.
design_rows <- function(design, rows) {
  design[c("from", "weights")] <- list(design$from[rows], design$weights[rows])
  design["to"] <- list(select_user_rows(design$to, rows))
  design[c("stream", "positions")] <- NULL
  design
}

# The weighted sums of src/moments.h, over all rows.
feature_moments <- function(nystrom, design, control, both_squares = FALSE) {
  moments <- over_chunks(design, partial(part_moments, nystrom, both_squares), add_moments,
                         "Summing moments", control)
  check_definite(moments$residual_range[1L], design)
  moments
}

part_moments <- function(part, nystrom, both_squares) {
  fold_chunks(length(part$from), function(rows) {
    .Call(C_moments, nystrom, part$points,
          c(design_rows(part, rows), list(both_squares = both_squares)))
  }, add_moments, "Summing moments", part$control, 4 * chunk_rows)
}

add_moments <- function(a, b) {
  total <- add_lists(a, b)
  total$residual_range <- range(a$residual_range, b$residual_range)
  total
}

# Rescales the sums over rows of this total weight, as if their weights summed to 1.
normalise_moments <- function(moments, weight) {
  replace(lapply(moments, `/`, weight), "residual_range", moments["residual_range"])
}
