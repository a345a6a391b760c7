#' Singular functions and the VAMP score
#'
#' The singular value decomposition of a [kedmd()] fit as an operator between square-integrable
#' functions, which is kernel canonical correlation analysis of a state and its successor. Unlike
#' eigenfunctions it needs no stationarity: the level sets of a leading left function are coherent
#' sets, which the dynamics carry to those of the right one.
#'
#' The functions have mean square just under 1 on the training pairs. A centred fit leaves out the
#' constant pair, whose singular value is 1.
#'
#' On the training pairs, `vamp_score()` is the VAMP-2 score, which only grows as a model gets
#' richer. To compare models, give `newdata` that none of them has seen. The score is then VAMP-E,
#' which is largest for the true operator and falls as a model overfits. `vignette("methods")` has
#' the formulas.
#'
#' @param object A fit from [kedmd()].
#' @param newdata For `singular_functions()`, as in [eigenfunctions()]. For `vamp_score()`, a
#'   trajectory or a list of them, or `NULL`.
#' @param k Count, or `NULL` for all: how many pairs of functions to use.
#' @param y A sample, or `NULL`. If given, row `i` is the successor of row `i` of `newdata`.
#' @return `singular_functions()`: a list of the singular `values`, and the matrices `left` (the
#'   functions of a state) and `right` (those of a successor), with a column for each value. Both
#'   are evaluated at `newdata`; without it, `right` is at the training successors. `vamp_score()`:
#'   a number.
#' @references Wu, H. and Noé, F. (2020). Variational approach for learning Markov processes from
#' time series data. *Journal of Nonlinear Science*, 30, 23-66.
#' @examples
#' fit <- kedmd(faithful$waiting[1:200])
#' singular_functions(fit, c(50, 65, 80), k = 2)
#' vamp_score(fit, faithful$waiting[201:272], k = 2)
#' @export
singular_functions <- function(object, newdata = NULL, k = 10) {
  object <- check_kedmd(object)
  system <- singular_system(object, k)
  if (is.null(newdata)) {
    object <- materialise(object, "A result")
    return(list(values = system$values,
                left = at_states(object, NULL, evaluate_expansion, system$left),
                right = evaluate_expansion(system$right, successor_points(object$design))))
  }
  both <- at_states(object, newdata, evaluate_expansion,
                    bind_expansions(system[c("left", "right")]))
  side <- function(position) column_group(both, position, length(system$values))
  list(values = system$values, left = side(1L), right = side(2L))
}

# The singular `values`, and the `left` and `right` functions as expansions.
singular_system <- function(fit, k) {
  k <- optional(check_count, k, "k")
  design <- fit$design
  moments <- feature_moments(fit$nystrom, design, fit$request$control, both_squares = TRUE)
  forward <- transition_spectrum(fit$nystrom, design, moments, fit$reversible)
  moments <- forward$moments
  cross <- cross_covariance(moments, fit$center)
  moments[c("sum", "square")] <- moments[c("next_sum", "next_square")]
  backward <- covariance_spectrum(fit$nystrom, design, moments)
  before <- whitened_operator(forward, design, fit$lambda, fit$filter, cross)
  after <- whitened_operator(backward, design, fit$lambda, unreduced(fit$filter), t(cross))
  whitened <- .Call(C_project_cross, before$axes, cross, after$axes)
  k <- min(k, dim(whitened))
  if (k == 0L) {
    none <- expansion_columns(before$scores, integer())
    return(list(values = numeric(), left = none, right = none))
  }
  parts <- svd(whitened, k, k)
  # Signs as for eigenfunctions, but judged on the pivots.
  values <- evaluate_expansion(mix_expansion(before$scores, parts$u), fit$nystrom$points)
  signs <- ifelse(values[cbind(max.col(t(abs(values)), "first"), seq_len(k))] < 0, -1, 1)
  list(values = parts$d[seq_len(k)],
       left = mix_expansion(before$scores, scale_columns(parts$u, signs)),
       right = mix_expansion(after$scores, scale_columns(parts$v, signs)))
}

#' @rdname singular_functions
#' @export
vamp_score <- function(object, newdata = NULL, k = NULL, y = NULL) {
  object <- check_kedmd(object)
  system <- singular_system(object, k)
  if (is.null(newdata)) {
    if (!is.null(y)) abort("{.arg y} needs {.arg newdata}.")
    return(object$center + sum(system$values^2))
  }
  pairs <- new_pairs(object, newdata, y)
  values <- c(if (object$center) 1, system$values)
  side <- function(expansion, rows) {
    functions <- evaluate_expansion(expansion, pairs$states$values[rows, , drop = FALSE])
    scale_columns(cbind(if (object$center) 1, functions), sqrt(values / length(pairs$from)))
  }
  sums <- sum_batches(length(pairs$from), function(rows) {
    left <- side(system$left, pairs$from[rows])
    right <- side(system$right, pairs$to[rows])
    list(sum(left * right), crossprod(left), crossprod(right))
  })
  2 * sums[[1L]] - sum(sums[[2L]] * sums[[3L]])
}

new_pairs <- function(fit, newdata, y) {
  columns <- fit$series$columns
  if (is.null(y)) {
    if (fit$series$paired) {
      abort("This fit was made from pairs, so give the successors as {.arg y}.")
    }
    return(series_pairs(new_trajectories(newdata, fit$series), fit, fit$lag, 1L, "newdata"))
  }
  if (window_span(fit) > 1) {
    abort("A fit with delays or differences needs a trajectory, not {.arg y}.")
  }
  sides <- timed_pairs(newdata, y)
  series <- paired_series(conform_sample(sides[[1L]], columns, "newdata"),
                          conform_sample(sides[[2L]], columns, "y"))
  series_pairs(series, fit, 1L, 1L, "newdata")
}
