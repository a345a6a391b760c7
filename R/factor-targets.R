# Targets are what a regression predicts: a function from rows of a design to a matrix. For a
# streamed design they also carry a partial(part, rows), which gives them on the rows that it does
# not hold.
new_targets <- function(partial, design,
                        held = function(rows) call_partial(partial, design, rows)) {
  force(design)
  structure(held, partial = partial)
}

# Targets whose `values` on the design's own rows are at hand.
known_targets <- function(values, partial = NULL) {
  force(values)
  structure(function(rows) values[rows, , drop = FALSE], partial = partial)
}

# The same targets, evaluated once on all `n` rows if that takes little memory.
cached_targets <- function(targets, n) {
  if (as.double(n) * NCOL(targets(1L)) > 1e7) {
    return(targets)
  }
  structure(known_targets(targets(seq_len(n)), attr(targets, "partial")),
            groups = attr(targets, "groups"))
}

# Several targets side by side, so that one pass serves them all. `groups` labels the columns.
bind_targets <- function(parts) {
  structure(function(rows) do.call(cbind, lapply(parts, function(part) part(rows))),
            partial = partial(bound_partials, lapply(parts, attr, "partial")),
            groups = rep(seq_along(parts), vapply(parts, function(part) NCOL(part(1L)), 0L)))
}

bound_partials <- function(part, rows, partials) {
  do.call(cbind, lapply(partials, call_partial, part, rows))
}

# Taking a `level` out first keeps a large offset from drowning the variation.
centred_targets <- function(values, design, streamed = NULL) {
  level <- design$center * weighted_means(values, design$weights)
  structure(known_targets(shift_columns(values, -level),
                          partial(shifted_partial, streamed, -level)), level = level)
}

target_level <- function(targets) {
  attr(targets, "level") %||% 0
}

# As centred_targets(), for a partial, whose values are then never all held at once.
centred_partial <- function(streamed, design) {
  rows <- held_rows(design, 500L)
  values <- call_partial(streamed, design, rows)
  weights <- if (design$center) design$weights[rows] / sum(design$weights[rows]) else 0
  level <- design$center * weighted_means(values, weights)
  structure(new_targets(partial(shifted_partial, streamed, -level), design), level = level)
}

shifted_partial <- function(part, rows, partial, by) {
  shift_columns(call_partial(partial, part, rows), by)
}

# The outputs of these rows: the response, or the next state, whose first columns are the newest.
part_outputs <- function(part, rows, columns = TRUE) {
  if (is.null(part[["to"]])) {
    return(part$y$values[rows, columns, drop = FALSE])
  }
  part$points[part$to[rows], columns, drop = FALSE]
}

one_hot_outputs <- function(part, rows) {
  one_hot(rows_of(part$y, rows))
}

output_features <- function(part, rows, nystrom) {
  nystrom_features(nystrom, part_outputs(part, rows))
}

# Weighted sums of the targets, their squares, and their products with the kernel at the pivots.
# Features are linear in those kernel values, so this pass costs n r and not n r^2.
target_moments <- function(pivots, design, targets, control) {
  if (!is_streamed(design)) {
    return(held_target_moments(pivots, design, targets, control))
  }
  over_chunks(design, partial(part_target_moments, pivots, attr(targets, "partial")), add_lists,
              "Summing outputs", control)
}

part_target_moments <- function(part, pivots, partial) {
  held_target_moments(pivots, part, new_targets(partial, part), part$control)
}

held_target_moments <- function(pivots, design, targets, control) {
  fold_chunks(length(design$from), function(rows) {
    sums <- .Call(C_weigh_targets, targets(rows), design$weights[rows])
    list(sum = sums$sum, squares = sums$squares,
         cross = kernel_product(design$program, pivots, design_points(design, rows), sums$weighted))
  }, add_lists, "Summing outputs", control, 2L * batch_rows)
}

function_values <- function(f, data) {
  check_given(missing(f), "f")
  check_that(is.function(f), f, "f", "a function")
  values <- as_sample(with_context(f(data), "`f` failed"), "f(y)", is_labels = TRUE)
  if (any(is_factor_column(values$columns)) || nrow(values$values) != NROW(data)) {
    abort("{.arg f} is called once on all {NROW(data)} rows, and must return a number for each.")
  }
  one_hot(values)
}

# A partial for the user's function of the response.
response_function <- function(part, rows, f) {
  function_values(f, select_user_rows(part$response, rows))
}

# Shards give `f` some of the rows at a time.
check_by_row <- function(f, data, design) {
  if (is_streamed(design) && !works_by_row(function(rows) function_values(f, rows), data)) {
    abort("{.arg f} depends on other rows, so it would differ from shard to shard. Give it",
          "constants in place of summaries such as {.code mean(y)}.")
  }
}
