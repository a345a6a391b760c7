#' Metastable sets
#'
#' Splits the states of a [kedmd()] fit into `k` fuzzy sets that the dynamics rarely mix, by robust
#' Perron cluster analysis (PCCA+); see `vignette("methods")`. If the dynamics are not reversible,
#' the sets may be ones that they visit in a cycle.
#'
#' If `k` would split a conjugate pair, the nearest number that does not is used, with a warning of
#' class `kembed_warning_sets`. The same warning tells of a set in which no state has a membership
#' above one half, which is a sign that `k` is too large.
#'
#' @param object A fit from [kedmd()]; for `predict()`, a result of `metastable_sets()`.
#' @param k Count from 2, or `NULL` to cut at the widest gap in the ten slowest timescales.
#' @param newdata As in [eigenfunctions()].
#' @param type String: `"set"` or `"membership"`.
#' @param x A result of `metastable_sets()`.
#' @param columns One or two names or positions of the states' columns, or `NULL` for the first.
#' @param ... For `plot()`, graphical parameters; otherwise unused.
#' @return A list of class `kembed_sets`, with fields
#'   * `membership`: a matrix with a row for each training state that starts a pair, and a column
#'     for each set; sets are ordered by the mean of the states' first column;
#'   * `set`: a factor, the set of largest membership;
#'   * `share`: numeric, each set's probability at equilibrium, which corrects for short runs from
#'     chosen starts; `NA` if some trajectories never meet;
#'   * `centers`: a matrix, the mean state of each set, with factors one-hot and periodic columns
#'     averaged on their circle;
#'   * `transition`: the operator on the memberships, whose rows sum to 1;
#'   * `lifetime`: numeric, the mean stay that its diagonal implies, in the series' unit of time;
#'   * `crispness`: a number, 1 if every membership is 0 or 1, and `1 / k` at worst.
#'
#'   `predict()` gives `set` or `membership` for new states.
#' @references Deuflhard, P. and Weber, M. (2005). Robust Perron cluster analysis in conformation
#' dynamics. *Linear Algebra and its Applications*, 398, 161-184.
#'
#' Röblitz, S. and Weber, M. (2013). Fuzzy spectral clustering by PCCA+: application to Markov
#' state models and data classification. *Advances in Data Analysis and Classification*, 7, 147-179.
#' @examples
#' metastable_sets(kedmd(beaver2$temp), 2) # a beaver at rest and active
#'
#' set.seed(1)
#' fit <- kedmd(sim_langevin(20000, potential = "prinz"))
#' wells <- metastable_sets(fit, 4)
#' wells
#' plot(wells)
#' predict(wells, c(-0.7, 0.3))
#' @export
metastable_sets <- function(object, k = NULL) {
  object <- materialise(check_kedmd(object), "metastable_sets()")
  sizes <- c(Mod(object$koopman$values), 0)
  k <- usable_set_count(optional(check_count, k, "k", 2L), sizes)
  subspace <- slow_subspace(object, k, mean(sizes[k + 0:1]))
  states <- training_states(object)
  points <- evaluate_expansion(subspace$functions, states$values)
  transform <- pcca_transform(trusted_points(object, points))
  weights <- object$design$weights
  membership <- project_to_simplex(points %*% transform)
  set <- max.col(membership, "first")
  # A set that is nowhere the largest still has a fuzzy centre.
  centers <- set_centers(object, states,
                         weights * (outer(set, seq_len(k), `==`) + 1e-9 * membership))
  sorted <- order(centers[, 1L])
  transform <- transform[, sorted]
  functions <- mix_expansion(subspace$functions, transform)
  names <- as.character(seq_len(k))
  transition <- structure(solve_sets(transform, subspace$matrix %*% transform),
                          dimnames = list(names, names))
  sets <- new_object("kembed_sets",
    membership = structure(membership[, sorted], dimnames = list(NULL, names)),
    set = factor(set, sorted, names),
    share = equilibrium_shares(object, transition),
    centers = `rownames<-`(centers[sorted, , drop = FALSE], names),
    transition = transition,
    lifetime = replace(unname(step_time(object) / pmax(1 - diag(transition), 0)),
                       closed_sets(object, functions), Inf),
    crispness = mean(colSums(weights * membership^2) / colSums(weights * membership)),
    functions = functions, fit = object
  )
  empty <- which(colSums(sets$membership > 0.5) == 0L)
  if (length(empty) > 0L) {
    warn("No state belongs mostly to set {first_few(empty)}. The data may have fewer than {k}",
         "sets.", kind = "sets")
  }
  sets
}

# The mean state under each column of `mass`, with factors one-hot.
set_centers <- function(fit, states, mass) {
  states$columns["names"] <- list(state_labels(fit))
  inputs <- one_hot(states)
  own <- rep(rep(seq_along(fit$labels), fit$delays), pmax(lengths(states$columns$levels), 1L))
  circles <- series_circles(fit)
  centers <- apply(mass, 2L, function(weights) {
    circular_means(inputs, weights / sum(weights), circles$periods[own], circles$from[own])
  })
  matrix(centers, ncol(mass), byrow = TRUE, dimnames = list(NULL, colnames(inputs)))
}

# The stationary distribution of the sets' `transition` matrix, which need not be their share of the
# data. There is none for trajectories that never meet.
equilibrium_shares <- function(fit, transition) {
  if (length(fit[["invariant"]]) > 0L) {
    return(rep(NA_real_, nrow(transition)))
  }
  parts <- eigen(t(transition))
  shares <- Re(parts$vectors[, which.min(Mod(parts$values - 1))])
  drop(project_to_simplex(rbind(shares / sum(shares))))
}

# The sets that no pair leaves, if trajectories never meet.
closed_sets <- function(fit, functions) {
  if (length(fit[["invariant"]]) == 0L) {
    return(integer())
  }
  set <- max.col(evaluate_expansion(functions, fit$design$points), "first")
  setdiff(set, set[fit$design$from][set[fit$design$from] != set[fit$design$to]])
}

memberships <- function(functions, values) {
  project_to_simplex(evaluate_expansion(functions, values))
}

# `sizes` are the eigenvalues' moduli and then 0. A cut must fall in a gap between them.
usable_set_count <- function(k, sizes) {
  cuts <- setdiff(which(-diff(sizes) > 1e-9), 1L)
  if (length(cuts) == 0L) abort("This fit has no mode but the stationary one, and so no sets.")
  if (is.null(k)) {
    cuts <- cuts[cuts <= max(10L, cuts[1L])]
    # Rates below one in a million steps, or above one a step, are all alike.
    rates <- pmin(pmax(-log(sizes), 1e-6), 1)
    return(cuts[which.max(rates[cuts + 1L] / rates[cuts])])
  }
  if (k >= length(sizes)) {
    abort("{.arg k} is {k}, but this fit has only {length(sizes) - 1L} eigenvalues.")
  }
  nearest <- cuts[which.min(abs(cuts - k))]
  if (nearest != k) {
    warn("{k} sets would split eigenvalues of equal modulus, such as a conjugate pair.",
         "Using {nearest}.", kind = "sets")
  }
  nearest
}

# The invariant subspace above a modulus, as the expansion of a constant and then `k - 1`
# orthonormal `functions`, and the operator's `matrix` on those.
slow_subspace <- function(fit, k, floor) {
  operator <- feature_matrix(fit)
  schur <- .Call(C_invariant_subspace, operator, floor)
  if (ncol(schur) != k) {
    abort("The eigenvalues near the {.arg k}-th are too ill-conditioned to separate.",
          kind = "numerical")
  }
  varying <- schur[seq_along(fit$transition$intercept) + fit$center, , drop = FALSE]
  functions <- mix_expansion(fit$operator$scores, varying, fit$center * schur[1L, ])
  values <- evaluate_expansion(functions, training_states(fit)$values)
  weights <- fit$design$weights
  means <- colSums(weights * values)
  # The subspace holds the constant, at least nearly, and that is its direction of least variance.
  axes <- eigen(crossprod(sqrt(weights) * shift_columns(values, -means)), symmetric = TRUE)
  whitening <- scale_columns(axes$vectors[, -k, drop = FALSE],
                             1 / sqrt(pmax(axes$values[-k], 1e-300)))
  constant <- axes$vectors[, k] / sum(means * axes$vectors[, k])
  change <- cbind(constant, whitening - outer(constant, as.vector(means %*% whitening)),
                  deparse.level = 0L)
  matrix <- solve(change, crossprod(schur, operator %*% schur) %*% change, tol = 0)
  matrix[, 1L] <- seq_len(k) == 1L
  list(functions = mix_expansion(functions, cbind(0, whitening), c(1, -means %*% whitening)),
       matrix = matrix)
}

# Some rows of `points`, the farthest among them. Where a fit rests on few pairs its functions
# overshoot, and one such state would blur every set; but a rare set also rests on few, and must
# stay.
trusted_points <- function(fit, points) {
  rows <- spread_rows(nrow(points), 4000L)
  rows <- union(rows, utils::head(order(rowSums(points^2), decreasing = TRUE), 1000L))
  weights <- fit$design$weights
  leverage <- leverages(as_regression(fit), rows, weights[rows])
  for (limit in c(max(0.02, stats::quantile(leverage, 0.6)), 0.1, 0.5, Inf)) {
    left_out <- rows[leverage > limit]
    omitted <- sqrt(weights[left_out]) * points[left_out, , drop = FALSE]
    if (length(left_out) == 0L || norm(omitted, "2")^2 < 0.6) break
  }
  points[rows[leverage <= limit], , drop = FALSE]
}

#' @rdname metastable_sets
#' @export
predict.kembed_sets <- function(object, newdata = NULL, type = c("set", "membership"), ...) {
  object <- migrate(object)
  check_no_dots(...)
  type <- check_choice(type, "type", c("set", "membership"))
  names <- levels(object$set)
  membership <- at_states(object$fit, newdata, memberships, object$functions)
  if (type == "set") most_likely(membership, names) else `colnames<-`(membership, names)
}

#' @export
print.kembed_sets <- function(x, ...) {
  writeLines(paste0(nlevels(x$set), " metastable sets, crispness ", format_fixed(x$crispness, 2L),
                    "\n"))
  centers <- x$centers[, seq_len(min(ncol(x$centers), 5L)), drop = FALSE]
  print(cbind(share = x$share, lifetime = x$lifetime, centers), digits = 3L)
  writeLines("\nTransitions in one step:")
  print(round(x$transition, 4L))
  invisible(x)
}
