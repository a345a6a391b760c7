#' Spectrum of a transition operator
#'
#' The eigenvalues \eqn{\mu} of a [kedmd()] fit, and its eigenfunctions. Koopman eigenfunctions
#' \eqn{\xi} are observables with \eqn{E[\xi(X_{t + lag}) \mid X_t = x] = \mu \xi(x)} under the
#' fitted operator. Perron-Frobenius eigenfunctions \eqn{\eta} are densities that one step
#' multiplies by \eqn{\mu}. They are relative to the distribution of the training states, not to
#' Lebesgue measure, so the stationary one is near 1 for data in equilibrium.
#'
#' All come by decreasing modulus, the stationary one included; of a conjugate pair, the one with
#' positive imaginary part is first. Each Koopman eigenfunction has mean square 1 over the training
#' states, and its largest value there is real and positive. The Perron-Frobenius ones are dual to
#' those, as `vignette("methods")` defines.
#'
#' @param object A fit from [kedmd()].
#' @param k Count, or `NULL` for all: how many to return, as far as the fit has them.
#' @param newdata A [sample][kembed-package] with the columns of the training series, or `NULL` for
#'   the training states that start a pair. If the fit has delays or differences, it is read as a
#'   trajectory, and rows with too short a past give `NA`. With delays it may instead be a matrix of
#'   states, laid out as by [embed()].
#' @param operator String: `"koopman"` or `"perron_frobenius"`.
#' @return `eigenvalues()`: a complex vector. `eigenfunctions()`: a complex matrix with one row for
#'   each row of `newdata` and one column for each eigenvalue.
#' @inherit kedmd references
#' @examples
#' fit <- kedmd(nottem)
#' eigenvalues(fit, 3)
#' seasons <- modes(fit, 1)$index
#' plot(eigenfunctions(fit, k = seasons)[, seasons], asp = 1) # the year, as a circle
#' @export
eigenvalues <- function(object, k = NULL) {
  check_kedmd(object)$koopman$values[leading_modes(object, k)]
}

#' @rdname eigenvalues
#' @export
eigenfunctions <- function(object, newdata = NULL, k = 10,
                           operator = c("koopman", "perron_frobenius")) {
  object <- check_kedmd(object)
  modes <- leading_modes(object, k)
  operator <- check_choice(operator, "operator", c("koopman", "perron_frobenius"))
  at_states(object, newdata, evaluate_modes, scaled_modes(object, modes, operator))
}

leading_modes <- function(fit, k) {
  seq_len(min(optional(check_count, k, "k"), length(fit$koopman$values)))
}

scaled_modes <- function(fit, modes, operator = "koopman") {
  scale <- fit[["cache"]]$scales[modes]
  if (is.null(scale) || anyNA(scale)) scale <- mode_scales(fit, modes)
  switch(operator,
    koopman = scale_modes(koopman_modes(fit, modes), scale),
    perron_frobenius = scale_modes(density_modes(fit, modes), 1 / scale)
  )
}

# The factors that give these modes norm 1, and make their largest training value positive.
mode_scales <- function(fit, modes) {
  sizes <- over_chunks(fit$design, partial(mode_sizes, modes_expansion(koopman_modes(fit, modes))),
                       add_mode_sizes, "Scaling eigenfunctions", fit$request$control)
  Conj(sizes$largest) / Mod(sizes$largest) / sqrt(sizes$squares)
}

# For each mode, the sums over the pairs of its weighted `squares` and of the squares of those, and
# its `largest` value.
mode_sizes <- function(part, functions) {
  fold_chunks(length(part$from), function(rows) {
    parts <- evaluate_expansion(functions, design_points(part, rows))
    count <- ncol(parts) %/% 2L
    squares <- column_group(parts, 1L, count)^2 + column_group(parts, 2L, count)^2
    top <- vapply(seq_len(count), function(j) which.max(squares[, j]), 0L)
    shares <- part$weights[rows] * squares
    list(squares = colSums(shares), fourths = colSums(shares^2),
         largest = diag(as_complex(parts[top, , drop = FALSE])))
  }, add_mode_sizes, "Measuring eigenfunctions", part$control, 2L * batch_rows)
}

add_mode_sizes <- function(a, b) {
  list(squares = a$squares + b$squares, fourths = a$fourths + b$fourths,
       largest = ifelse(Mod(b$largest) > Mod(a$largest), b$largest, a$largest))
}
