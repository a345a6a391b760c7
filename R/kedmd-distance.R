#' Distance between two fitted operators
#'
#' How far apart two estimates \eqn{P_a} and \eqn{P_b} of a conditional expectation operator are, as
#' maps from the output kernel's space to the square-integrable functions of the inputs `at`.
#'
#' * `"pointwise"`: at each input, the [mmd()] between the two conditional embeddings.
#' * `"hilbert_schmidt"`: the root of the mean square of those.
#' * `"operator"`: the largest root mean square of \eqn{(P_a - P_b) f} over functions \eqn{f} of
#'   norm 1.
#'
#' The operator norm is never the larger of the two norms, since it must use one function for all
#' inputs. Estimates differ even where the true distributions agree, so a distance is no test: see
#' [cme_test()] and [transition_test()]. A rough kernel on over 2,000 outputs gives slightly too
#' small a distance.
#'
#' @param a,b Fits from [cme()] or [kedmd()], with the same input and output columns.
#' @param at New data that both fits can predict at, or `NULL` for the training inputs of both. For
#'   [kedmd()] fits these are states, as in [as_cme()].
#' @param norm String: one of the above.
#' @param kernel A [kernel][kembed_kernel] on the outputs, or `NULL` for the fits' own if they are
#'   equal, and otherwise the default one resolved on their pooled outputs.
#' @return A number, or for `"pointwise"` one for each row of `at`. The operator norm has the
#'   attribute `"witness"`: the \eqn{f} that attains it, as a function like that of [witness()].
#' @references Mollenhauer, M. and Koltai, P. *Nonparametric approximation of conditional
#' expectation operators*.
#' @examples
#' supplements <- split(ToothGrowth, ToothGrowth$supp)
#' juice <- cme(len ~ dose, supplements$OJ)
#' acid <- cme(len ~ dose, supplements$VC)
#' operator_distance(juice, acid, data.frame(dose = c(0.5, 1, 2)), "pointwise")
#' operator_distance(juice, acid)
#' plot(attr(operator_distance(juice, acid, norm = "operator"), "witness"))
#' @export
operator_distance <- function(a, b, at = NULL, norm = c("hilbert_schmidt", "operator", "pointwise"),
                              kernel = NULL) {
  fits <- list(as_conditional(a, "a"), as_conditional(b, "b"))
  norm <- check_choice(norm, "norm", c("hilbert_schmidt", "operator", "pointwise"))
  outputs <- list(fits[[1L]]$y,
                  conform_encoded(fits[[2L]]$y, fits[[1L]]$y$columns, "b", extend = TRUE))
  pooled <- pool_samples(outputs)
  kernel <- resolve_on(kernel_argument(kernel %||% shared_output_kernel(fits)), pooled)
  control <- fits[[1L]]$control
  geometry <- new_geometry(kernel, pooled, fits[[1L]]$center && fits[[2L]]$center)
  nystrom <- low_rank_nystrom(geometry, tolerance_floor * geometry$size, default_max_pivots,
                              control)
  means <- Map(function(fit, y) {
    features <- nystrom_features(nystrom, y$values, control$max_memory)
    regress(as_regression(fit), centred_targets(features, fit$design))
  }, fits, outputs)
  inputs <- if (is.null(at)) {
    pooled_inputs(fits)
  } else {
    lapply(fits, function(fit) read_inputs(fit, at)$values)
  }
  complete <- stats::complete.cases(inputs[[1L]], inputs[[2L]])
  rows <- which(complete)
  gaps <- function(batch) {
    at_rows <- function(i) evaluate_expansion(means[[i]], inputs[[i]][rows[batch], , drop = FALSE])
    at_rows(1L) - at_rows(2L)
  }
  if (norm != "pointwise") check_enough_rows(length(rows), 1L, "at")
  if (norm == "operator") {
    return(operator_norm(gaps, length(rows), nystrom, kernel, pooled$columns, fits[[1L]]$labels$y))
  }
  squares <- as.vector(by_batches(length(rows), function(batch) cbind(rowSums(gaps(batch)^2))))
  if (norm == "hilbert_schmidt") {
    return(sqrt(mean(squares)))
  }
  replace(rep(NA_real_, length(complete)), rows, sqrt(squares))
}

as_conditional <- function(fit, arg) {
  fit <- migrate(check_class(fit, arg, c("kembed_cme", "kembed_kedmd"),
                             "a fit from cme() or kedmd()"))
  if (inherits(fit, "kembed_kedmd")) as_cme(fit) else materialise(check_cme(fit), "This")
}

shared_output_kernel <- function(fits) {
  unresolve <- function(leaf) replace(leaf, names(leaf) == "bandwidth", list(NULL))
  shared_kernel(lapply(fits, function(fit) {
    list(kernels = list(x = fit$kernels$y), sample = fit$y,
         requested_kernel = map_leaves(fit$kernels$y, unresolve))
  })) %||% kernel_for_type(fits[[1L]]$y$columns)
}

# The training inputs of both fits, in the encoding of each.
pooled_inputs <- function(fits) {
  # Terms such as poly() or scale() encode the same input differently for each fit.
  recipes <- lapply(fits, function(fit) as.list(attr(fit$recipe$terms, "predvars"))[-(1:2)])
  if (all(lengths(recipes) > 0L) && !setequal(recipes[[1L]], recipes[[2L]])) {
    abort("The fits' formulas transform their inputs differently. Give {.arg at}.")
  }
  lapply(fits, function(fit) {
    do.call(rbind, Map(function(other, arg) {
      conform_encoded(training_inputs(other), fit$columns, arg)$values
    }, fits, c("a", "b")))
  })
}

operator_norm <- function(gaps, n, nystrom, kernel, columns, labels) {
  if (length(nystrom$rows) == 0L) {
    zero <- signed_embedding(list(values = matrix(1, 1L, length(labels)), columns = columns), 0,
                             kernel, labels)
    return(structure(0, witness = new_witness(zero)))
  }
  square <- sum_batches(n, function(batch) list(crossprod(gaps(batch))))[[1L]] / n
  leading <- eigen(square, symmetric = TRUE)
  direction <- leading$vectors[, 1L]
  # The sign under which the first fit expects more.
  if (sum(gaps(seq_len(min(n, batch_rows))) %*% direction) < 0) direction <- -direction
  embedding <- signed_embedding(list(values = nystrom$points, columns = columns),
                                backsolve(nystrom$upper, direction), kernel, labels)
  embedding$program <- nystrom$program
  structure(sqrt(max(leading$values[1L], 0)), witness = new_witness(embedding))
}
