# Missing inputs. A number is filled with its regression on the row's other numbers, and flagged in
# a further input. For a factor, being missing is a level.

# From so many missing values, a fit can learn what their absence means.
min_flagged <- 10L

new_imputation <- function(x, response) {
  n <- nrow(x$values)
  absent <- colSums(is.na(x$values))
  if (any(absent == n)) {
    abort("{column_phrase('data', x$columns$names[match(n, absent)])} is missing in every row.")
  }
  numeric <- which(!is_factor_column(x$columns))
  summaries <- vapply(numeric, function(j) {
    values <- clip_outliers(x$values[!is.na(x$values[, j]), j])
    c(mean(values), nonzero_spread(values), range(values))
  }, numeric(4L))
  imputation <- list(numeric = numeric,
                     incomplete = which(absent >= ifelse(is_factor_column(x$columns), 1L,
                                                         min_flagged)),
                     relevance = input_relevance(x, response), means = summaries[1L, ],
                     spreads = summaries[2L, ], limits = summaries[3:4, , drop = FALSE])
  scores <- imputation_scores(rows_of(x, spread_rows(n, 20000L))$values, imputation)
  pairs <- crossprod(!is.na(scores))
  scores[is.na(scores)] <- 0
  # Shrunk by as many imaginary rows as there are columns. Pairwise, they need not be definite.
  correlations <- crossprod(scores) / (pairs + length(numeric))
  diag(correlations) <- 1
  if (length(numeric) > 0L) {
    axes <- eigen(correlations, symmetric = TRUE)
    imputation$precision <- axes$vectors %*% (t(axes$vectors) / pmax(axes$values, 0.05))
  }
  imputation
}

# For each column, the variance of the response's mean rank over eight bins of it.
input_relevance <- function(x, response) {
  rows <- spread_rows(nrow(x$values), 2000L)
  ranks <- rank(as_sample(response, "y", is_labels = TRUE)$values[rows, 1L])
  apply(x$values[rows, , drop = FALSE], 2L, function(column) {
    stats::var(stats::ave(ranks, ceiling(8 * rank(column) / length(column))))
  })
}

# Marks in each row the most relevant value that it lacks, of those that training rows seldom did.
# Each pattern takes a fit of its own, so the others are just filled in.
unlearnt_gaps <- function(imputation, x) {
  is_absent <- is.na(x$values)
  is_absent[, imputation$incomplete] <- FALSE
  is_absent & col(is_absent) == max.col(scale_columns(is_absent, 1 + imputation$relevance), "first")
}

nonzero_spread <- function(values) {
  spread <- .Call(C_column_spreads, values, 1L)$spreads
  if (spread > 0) spread else 1
}

imputation_scores <- function(values, imputation) {
  clipped <- pmin(pmax(t(values[, imputation$numeric, drop = FALSE]), imputation$limits[1L, ]),
                  imputation$limits[2L, ])
  t((clipped - imputation$means) / imputation$spreads)
}

imputation_sweeps <- 12L

impute <- function(x, imputation) {
  for (j in which(is_factor_column(x$columns))) {
    is_level <- j %in% imputation$incomplete
    if (is_level) x$columns$levels[[j]] <- make.unique(c(x$columns$levels[[j]], "(missing)"))
    x$values[is.na(x$values[, j]), j] <- length(x$columns$levels[[j]])
  }
  rows <- which(!stats::complete.cases(x$values))
  scores <- imputation_scores(x$values[rows, , drop = FALSE], imputation)
  is_absent <- is.na(scores)
  scores[is_absent] <- 0
  incomplete <- which(colSums(is_absent) > 0L)
  # Gauss-Seidel steps towards each row's conditional mean, whatever it lacks.
  for (j in rep(incomplete, imputation_sweeps)) {
    own <- is_absent[, j]
    scores[own, j] <- scores[own, j] -
      scores[own, , drop = FALSE] %*% imputation$precision[, j] / imputation$precision[j, j]
  }
  for (j in incomplete) {
    filled <- imputation$means[j] + imputation$spreads[j] * scores[is_absent[, j], j]
    x$values[rows[is_absent[, j]], imputation$numeric[j]] <- clamp(filled, imputation$limits[, j])
  }
  x
}

missing_flags <- function(x, imputation) {
  flagged <- intersect(imputation$numeric, imputation$incomplete)
  flags <- is.na(x$values[, flagged, drop = FALSE])
  colnames(flags) <- sprintf("is.na(%s)", x$columns$names[flagged])
  numeric_sample(flags)
}
