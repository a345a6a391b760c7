# Targets are what a regression predicts: a function from rows of a design to a matrix. For a
# streamed design they also carry a rule(part, rows), which gives them on the rows that it does not
# hold.
new_targets <- function(rule, design, held = function(rows) apply_rule(rule, design, rows)) {
  force(design)
  structure(held, rule = rule)
}

# Targets whose `values` on the design's own rows are at hand.
known_targets <- function(values, rule = NULL) {
  force(values)
  structure(function(rows) values[rows, , drop = FALSE], rule = rule)
}

# The same targets, evaluated once on all `n` rows if that takes little memory.
cached_targets <- function(targets, n) {
  if (as.double(n) * NCOL(targets(1L)) > 1e7) {
    return(targets)
  }
  structure(known_targets(targets(seq_len(n)), attr(targets, "rule")),
            groups = attr(targets, "groups"))
}

# Several targets side by side, so that one pass serves them all. `groups` labels the columns.
bind_targets <- function(parts) {
  structure(function(rows) do.call(cbind, lapply(parts, function(part) part(rows))),
            rule = rule(bound_rules, lapply(parts, attr, "rule")),
            groups = rep(seq_along(parts), vapply(parts, function(part) NCOL(part(1L)), 0L)))
}

bound_rules <- function(part, rows, rules) {
  do.call(cbind, lapply(rules, apply_rule, part, rows))
}

# Taking a `level` out first keeps a large offset from drowning the variation.
levelled_targets <- function(values, design, streamed = NULL) {
  level <- design$center * weighted_means(values, design$weights)
  structure(known_targets(shift_columns(values, -level), rule(shifted_rule, streamed, -level)),
            level = level)
}

target_level <- function(targets) {
  attr(targets, "level") %||% 0
}

# As levelled_targets(), for a rule, whose values are then never all held at once.
levelled_rule <- function(streamed, design) {
  rows <- held_rows(design, 500L)
  values <- apply_rule(streamed, design, rows)
  weights <- if (design$center) design$weights[rows] / sum(design$weights[rows]) else 0
  level <- design$center * weighted_means(values, weights)
  structure(new_targets(rule(shifted_rule, streamed, -level), design), level = level)
}

shifted_rule <- function(part, rows, rule, by) {
  shift_columns(apply_rule(rule, part, rows), by)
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

output_features <- function(part, rows, basis) {
  basis_features(basis, part_outputs(part, rows))
}

# Weighted sums of the targets, their squares, and their products with the kernel at the pivots.
# Features are linear in those kernel values, so this pass costs n r and not n r^2.
target_moments <- function(pivots, design, targets, control) {
  if (!is_streamed(design)) {
    return(held_target_moments(pivots, design, targets, control))
  }
  over_parts(design, rule(part_target_moments, pivots, attr(targets, "rule")), add_lists,
             "Summing outputs", control)
}

part_target_moments <- function(part, pivots, rule) {
  held_target_moments(pivots, part, new_targets(rule, part), part$control)
}

held_target_moments <- function(pivots, design, targets, control) {
  fold_chunks(length(design$from), function(rows) {
    sums <- .Call(C_weigh_targets, targets(rows), design$weights[rows])
    list(sum = sums$sum, squares = sums$squares,
         cross = kernel_product(design$program, pivots, design_points(design, rows), sums$weighted))
  }, add_lists, "Summing outputs", control, 2L * batch_rows)
}

# A rule for the user's function of the response.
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
