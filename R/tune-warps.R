# The monotone warps among which the descent chooses. A warp is a broken line through some of a
# column's quantiles. The log of its rise on each segment is linear in a few coefficients, and its
# rises are then scaled to keep the column's mean absolute difference, so that a bandwidth means
# what it did.

max_warp_rows <- 20000L
# Between these, they grow as the bins of a histogram do.
warp_segments <- c(6, 24)

# An empty stretch counts for at most so many spreads, which disarms outliers and codes such as
# -9999. A kernel has forgotten everything long before.
max_gap <- 10
# No slope is stretched or squeezed by more than the exponential of this, for one unit of a mode.
max_mode <- 4

# Matrices with a row for each segment and a column for each of the `columns`, padded with zeros:
#   rises    those of the identity, but for long gaps
#   chances  that two values lie on either side of the segment
#   modes    an array of such matrices, of what each coefficient adds to the log rises
# The first mode leads to a normal distribution and the second from there to ranks. The others are
# cosines in the rank.
warp_basis <- function(x) {
  x <- rows_of(x, spread_rows(nrow(x$values), max_warp_rows))
  spreads <- column_spreads(without_sentinels(x, seq_len(ncol(x$values))))$spreads
  columns <- which(!is_factor_column(x$columns) & spreads > 0)
  segments <- round(clamp(1.5 * nrow(x$values)^(1 / 3), warp_segments))
  each <- lapply(columns, function(j) {
    column_segments(sort(x$values[, j]), spreads[j], segments)
  })
  height <- max(1L, vapply(each, function(own) length(own$rises), 0L))
  padded <- function(values) c(values, numeric(height - length(values)))
  field <- function(name) {
    matrix(vapply(each, function(own) padded(own[[name]]), numeric(height)), height)
  }
  ranks <- field("ranks")
  cosines <- lapply(seq_len(segments %/% 2), function(k) cospi(k * ranks) / sqrt(k))
  modes <- c(list(field("to_normal"), field("to_ranks")), cosines)
  list(columns = columns, knots = lapply(each, `[[`, "knots"), rises = field("rises"),
       chances = ranks * (1 - ranks),
       modes = array(as.double(unlist(modes)), c(dim(ranks), length(modes))),
       names = if (has_usable_names(x$columns$names)) x$columns$names, count = ncol(x$values))
}

column_segments <- function(sorted, spread, segments) {
  n <- length(sorted)
  # Closer together in the tails, where a distribution changes fastest.
  at <- unique(1 + round((n - 1) * (1 - cospi(0:segments / segments)) / 2 + 1e-3))
  # A gap that is most of its segment becomes a segment of its own.
  gaps <- diff(sorted)
  wide <- which(gaps > 0.61 * rep(diff(sorted[at]), diff(at)))
  knots <- unique(sorted[sort(c(at, wide, wide + 1))])
  levels <- (findInterval(knots, sorted) + findInterval(knots, sorted, left.open = TRUE)) / (2 * n)
  rises <- pmin(diff(knots), max_gap * spread)
  normal <- diff(stats::qnorm(levels))
  mode <- function(ratios) {
    logs <- log(ratios)
    clamp(logs - logs[which.max(levels[-1L] >= 0.501)], c(-max_mode, max_mode))
  }
  list(knots = knots, rises = rises, ranks = levels[-1L] - diff(levels) / 2,
       to_normal = mode(normal / rises), to_ranks = mode(diff(levels) / normal))
}

# `coefficients` has a row for each column and a column for each mode.
warp_rises <- function(basis, coefficients) {
  logs <- rowSums(basis$modes * down_columns(coefficients, basis$rises), dims = 2L)
  rises <- basis$rises * exp(clamp(logs, c(-30, 30)))
  scale_columns(rises, colSums(basis$chances * basis$rises) / colSums(basis$chances * rises))
}

# The field `warp` of a kernel. Each is zero at its middle knot.
as_warps <- function(basis, rises) {
  warps <- stats::setNames(vector("list", basis$count), basis$names)
  warps[basis$columns] <- lapply(seq_along(basis$columns), function(j) {
    knots <- basis$knots[[j]]
    heights <- c(0, cumsum(rises[seq_along(knots[-1L]), j]))
    list(from = knots, to = heights - heights[ceiling(length(knots) / 2)])
  })
  warps
}

# From the `slopes` in the log rises, one column after another, to those in the coefficients.
warp_gradient <- function(basis, rises, slopes) {
  slopes <- replace(0 * rises, basis$rises > 0, slopes)
  shares <- basis$chances * rises
  slopes <- slopes - scale_columns(shares, colSums(slopes) / colSums(shares))
  colSums(basis$modes * as.vector(slopes))
}
