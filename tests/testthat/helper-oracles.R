# Plain R versions of the package's formulas, which share no code with it.

# Sums f(difference) over the columns, for every pair of rows.
sum_over_columns <- function(x, y, f) {
  x <- as.matrix(x)
  y <- as.matrix(y)
  Reduce(`+`, lapply(seq_len(ncol(x)), function(j) f(unname(outer(x[, j], y[, j], `-`)), j)))
}

plain_distances <- function(x, y = x, h = 1) {
  h <- rep_len(h, NCOL(x))
  sqrt(sum_over_columns(x, y, function(d, j) (d / h[j])^2))
}

plain_gaussian <- function(x, y = x, h = 1) {
  exp(-plain_distances(x, y, h)^2 / 2)
}

# The dual form with explicit centring: w(x) = b + W k_x, one row for each column of `k_new`.
plain_weights <- function(k, k_new, lambda, center, p = rep(1, nrow(k))) {
  n <- nrow(k)
  p <- p / sum(p)
  root <- sqrt(p) * (diag(n) - center * outer(rep(1, n), p))
  w <- t(root) %*% solve(root %*% k %*% t(root) + diag(lambda, n), root)
  t(drop(center * (p - w %*% k %*% p)) + w %*% k_new)
}

plain_transition <- function(x, y, h, lambda, center, p = rep(1, NROW(x))) {
  plain_weights(plain_gaussian(x, x, h), plain_gaussian(x, y, h), lambda, center, p)
}

leading_eigenvalues <- function(transition, k) {
  as.complex(eigen(transition, only.values = TRUE)$values[seq_len(k)])
}

plain_mmd2 <- function(kxx, kyy, kxy) {
  off_diagonal <- function(k) (sum(k) - sum(diag(k))) / (nrow(k) * (nrow(k) - 1))
  off_diagonal(kxx) + off_diagonal(kyy) - 2 * mean(kxy)
}

# The share of the responses `y` of new rows that lie in their prediction intervals.
coverage <- function(fit, new, level = 0.9) {
  ends <- suppressWarnings(predict(fit, new, interval = "prediction", level = level),
                           classes = "kembed_warning_extrapolation")
  mean(new$y >= ends[, "lwr"] & new$y <= ends[, "upr"])
}
