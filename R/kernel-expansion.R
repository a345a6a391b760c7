# An expansion is the function x -> k(x, points) coefficients + intercept.
new_expansion <- function(program, points, coefficients, intercept) {
  list(program = program, points = points, coefficients = coefficients,
       intercept = as.vector(intercept))
}

evaluate_expansion <- function(expansion, values) {
  kernel_product(expansion$program, values, expansion$points, expansion$coefficients,
                 expansion$intercept)
}

# The expansion of x -> expansion(x) %*% mixing + shift.
mix_expansion <- function(expansion, mixing, shift = 0) {
  new_expansion(expansion$program, expansion$points, product(expansion$coefficients, mixing),
                as.vector(expansion$intercept %*% mixing) + shift)
}

expansion_columns <- function(expansion, columns) {
  new_expansion(expansion$program, expansion$points,
                expansion$coefficients[, columns, drop = FALSE], expansion$intercept[columns])
}

# Expansions on the same points, side by side, so that the kernel is evaluated once for all.
bind_expansions <- function(expansions) {
  field <- function(name) lapply(unname(expansions), `[[`, name)
  new_expansion(expansions[[1L]]$program, expansions[[1L]]$points,
                do.call(cbind, field("coefficients")), unlist(field("intercept")))
}

# The values of each of such expansions, from one evaluation of the kernel.
evaluate_together <- function(expansions, values) {
  all <- evaluate_expansion(bind_expansions(expansions), values)
  widths <- vapply(expansions, function(expansion) length(expansion$intercept), 0L)
  Map(function(width, end) all[, end - width + seq_len(width), drop = FALSE], widths,
      cumsum(widths))
}
