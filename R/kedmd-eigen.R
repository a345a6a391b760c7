#' Spectrum of a transition operator
#'
#' The eigenvalues \eqn{\mu} of a [kedmd()] fit, and its Koopman eigenfunctions \eqn{\xi}, which
#' satisfy \eqn{E[\xi(X_{t + lag}) \mid X_t = x] = \mu \xi(x)} under the fitted operator.
#'
#' Both come by decreasing modulus, the stationary one included; of a conjugate pair, the one with
#' positive imaginary part is first. Each eigenfunction has weighted mean square 1 over the training
#' states that start a pair, and its largest value there is real and positive. A fit has as many
#' eigenvalues as its covariance operator has rank, and one more if it is centred.
#'
#' @param object A fit from [kedmd()].
#' @param k Count, or `NULL` for all: how many to return, as far as the fit has them.
#' @param newdata A [sample][kembed-package] with the columns of the training series, or `NULL` for
#'   the training states that start a pair. If the fit has delays or differences, it is read as a
#'   trajectory, and rows with too short a past give `NA`. With delays it may instead be a matrix of
#'   states, laid out as by [embed()].
#' @return `eigenvalues()`: a complex vector. `eigenfunctions()`: a complex matrix with one row for
#'   each row of `newdata` and one column for each eigenvalue.
#' @examples
#' fit <- kedmd(nottem)
#' mu <- eigenvalues(fit, 3)
#' 2 * pi / Arg(mu[2]) * fit$dt # the period, in years
#' plot(eigenfunctions(fit, k = 2)[, 2], asp = 1) # the seasons, as a circle
#' @export
eigenvalues <- function(object, k = NULL) {
  object$koopman$values[leading_modes(object, k)]
}

#' @rdname eigenvalues
#' @export
eigenfunctions <- function(object, newdata = NULL, k = 10) {
  modes <- leading_modes(object, k)
  design <- object$design
  vectors <- object$koopman$vectors[, modes, drop = FALSE]
  constants <- object$koopman$constants[modes]
  parts <- mix_expansion(object$operator$scores, cbind(Re(vectors), Im(vectors)),
                         c(Re(constants), Im(constants)))
  evaluate <- function(states) {
    both <- evaluate_expansion(parts, states)
    both[, modes, drop = FALSE] + 1i * both[, length(modes) + modes, drop = FALSE]
  }

  values <- evaluate(design_points(design, seq_along(design$from)))
  sizes <- Mod(values)
  largest <- values[cbind(max.col(t(sizes), ties.method = "first"), modes)]
  scale <- Conj(largest) / Mod(largest) / sqrt(colSums(design$weights * sizes^2))
  if (!is.null(newdata)) values <- on_complete_rows(new_states(object, newdata), evaluate)
  values * rep(scale, each = nrow(values))
}

leading_modes <- function(object, k) {
  check_class(object, "object", "kembed_kedmd", "a fit from kedmd()")
  seq_len(min(optional(check_count, k, "k"), length(object$koopman$values)))
}

new_states <- function(fit, newdata) {
  if (fit$delays > 1L && holds_states(fit, newdata)) {
    return(as_newdata(newdata, fit$state_columns))
  }
  values <- as_newdata(newdata, fit$columns)
  states <- list(values = delay_states(values, nrow(values), fit$delays, fit$differences),
                 columns = delay_columns(fit$columns, fit$delays))
  conform_encoded(states, fit$state_columns, "newdata")$values
}

# A series with extra columns may happen to be as wide as a state, so names decide if there are any.
holds_states <- function(fit, newdata) {
  names <- fit$state_columns$names
  if (is.null(names) || is.null(colnames(newdata))) {
    return(NCOL(newdata) == length(fit$state_columns$units))
  }
  all(names %in% colnames(newdata))
}

# Eigenfunction j is scores(x) %*% vectors[, j] + constants[j].
koopman_spectrum <- function(operator, center) {
  sums <- operator$transition
  spectrum <- list(values = complex(), vectors = matrix(0i, 0L, 0L), constants = complex())
  if (length(operator$gain) > 0L) {
    cross <- sums$cross - center * tcrossprod(sums$sum, sums$next_sum)
    spectrum <- complex_eigenpairs(.Call(C_koopman_eigen, sums$axes, operator$gain, cross))
    drift <- center * crossprod(sums$next_sum - sums$sum, sums$axes) %*% spectrum$vectors
    # At a second eigenvalue 1 the constant is free, since the stationary mode is one.
    gap <- spectrum$values - 1
    spectrum$constants <- ifelse(Mod(gap) > 1e-10, drop(drift) / gap, 0i)
  }
  sizes <- Mod(spectrum$values)
  if (center) {
    spectrum <- list(
      values = c(1, spectrum$values),
      vectors = cbind(complex(nrow(spectrum$vectors)), spectrum$vectors),
      constants = c(1, spectrum$constants)
    )
    sizes <- c(1 + 1e-12, sizes) # Rounding must not put another eigenvalue of modulus 1 first.
  }
  leading <- order(sizes, decreasing = TRUE)
  list(values = spectrum$values[leading], vectors = spectrum$vectors[, leading, drop = FALSE],
       constants = spectrum$constants[leading])
}

# From LAPACK's real layout (src/linalg.h).
complex_eigenpairs <- function(packed) {
  first <- which(packed$imaginary > 0)
  vectors <- packed$vectors + 0i
  vectors[, first] <- packed$vectors[, first] + 1i * packed$vectors[, first + 1L]
  vectors[, first + 1L] <- Conj(vectors[, first])
  list(values = complex(real = packed$real, imaginary = packed$imaginary), vectors = vectors)
}
