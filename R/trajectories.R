# Trajectories laid end to end: list(sample, lengths), where the sample may hold NA.
as_trajectories <- function(x) {
  check_given(missing(x), "x")
  if (!is_trajectory_list(x)) {
    sample <- as_sample(x, "x", allow_na = TRUE)
    return(list(sample = sample, lengths = nrow(sample$values)))
  }
  if (length(x) == 0L) abort("{.arg x} is an empty list of trajectories.")
  samples <- vector("list", length(x))
  for (i in seq_along(x)) {
    arg <- paste0("x[[", i, "]]")
    samples[[i]] <- if (i == 1L) {
      as_sample(x[[i]], arg, allow_na = TRUE, allow_empty = TRUE)
    } else {
      conform_sample(x[[i]], samples[[i - 1L]]$columns, arg, extend = TRUE, allow_na = TRUE,
                     allow_empty = TRUE)
    }
  }
  list(sample = pool_samples(samples), lengths = vapply(samples, function(s) nrow(s$values), 0L))
}

is_trajectory_list <- function(x) {
  is.list(x) && !is.data.frame(x) && !inherits(x, "POSIXlt")
}

# The time between observations, from whichever trajectories are a ts.
time_step <- function(x) {
  series <- Filter(stats::is.ts, if (is_trajectory_list(x)) x else list(x))
  steps <- unique(signif(vapply(series, stats::deltat, 0), 10L))
  if (length(steps) > 1L) {
    abort("The series in {.arg x} have different time steps: {first_few(steps)}.")
  }
  if (length(steps) == 1L) stats::deltat(series[[1L]]) else 1
}

# One state for each observation: its differences at that time and the `delays - 1` before, newest
# first as in embed(). A state that reaches before the start of its trajectory is NA.
delay_states <- function(values, lengths, delays, differences) {
  position <- sequence(lengths)
  earlier <- function(values, steps) {
    values[ifelse(position > steps, seq_along(position) - steps, NA_integer_), , drop = FALSE]
  }
  for (i in seq_len(differences)) values <- values - earlier(values, 1L)
  if (delays == 1L) {
    return(values)
  }
  check_memory(2 * length(values) * delays, "The matrix of delayed states", "Use fewer `delays`")
  do.call(cbind, lapply(seq_len(delays) - 1L, earlier, values = values))
}

delay_columns <- function(columns, delays) {
  delayed <- lapply(columns, rep, times = delays)
  if (!is.null(columns$names)) {
    suffixes <- c("", sprintf("[t-%d]", seq_len(delays - 1L)))
    delayed$names <- paste0(delayed$names, rep(suffixes, each = length(columns$names)))
  }
  delayed
}

# A kernel written for the series' columns, extended to each of their delays.
delay_kernel <- function(kernel, columns, delays) {
  count <- length(columns$units)
  state_names <- delay_columns(columns, delays)$names
  map_leaves(kernel, function(leaf) {
    if (delays == 1L || !all(leaf[["columns"]] %in% c(seq_len(count), columns$names))) {
      return(leaf)
    }
    positions <- leaf_positions(leaf, columns)
    for (field in c("bandwidth", "period")) {
      if (length(leaf[[field]]) == length(positions) && length(positions) > 1L) {
        values <- per_column(leaf[[field]], columns_at(columns, positions), field)
        leaf[[field]] <- rep(values, delays)
      } else if (length(leaf[[field]]) == 1L) {
        leaf[[field]] <- unname(leaf[[field]])
      }
    }
    if (!is.null(leaf[["columns"]])) {
      delayed <- as.vector(outer(positions, count * (seq_len(delays) - 1L), `+`))
      leaf$columns <- if (is.character(leaf$columns)) state_names[delayed] else delayed
    }
    leaf
  })
}

# Pairs are list(states, from, to, weights, dropped): rows of the states `lag` observations apart.
trajectory_pairs <- function(series, lag, delays, differences, weights) {
  columns <- series$sample$columns
  if (differences > 0L && any(is_factor_column(columns))) {
    abort("{.arg differences} must be 0, because {.arg x} holds a factor.")
  }
  position <- sequence(series$lengths)
  from <- which(position >= as.double(delays) + differences &
                  position <= rep(series$lengths, series$lengths) - lag)
  check_enough_rows(length(from), 1L, "x", "pair")
  if (is.list(weights)) weights <- unlist(weights)
  if (length(weights) == length(position)) weights <- weights[from]
  weights <- as_weights(weights, length(from))

  states <- delay_states(series$sample$values, series$lengths, delays, differences)
  complete <- stats::complete.cases(states)
  # A pair that spans a gap is dropped too: nothing says how long the gap was.
  gaps <- cumsum(!stats::complete.cases(series$sample$values))
  whole <- complete[from] & complete[from + lag] & gaps[from + lag] == gaps[from]
  pairs <- keep_pairs(list(values = states, columns = delay_columns(columns, delays)),
                      from, from + lag, weights * whole)
  c(pairs, list(dropped = sum(!whole)))
}

given_pairs <- function(x, y, weights) {
  x <- as_sample(x, "x")
  y <- conform_sample(y, x$columns, "y", extend = TRUE)
  check_same_rows(x, y)
  n <- nrow(x$values)
  pairs <- keep_pairs(pool_samples(list(x, y)), seq_len(n), n + seq_len(n), as_weights(weights, n))
  c(pairs, list(dropped = 0L))
}

# Keeps the pairs with positive weight, and the states that they touch.
keep_pairs <- function(states, from, to, weights) {
  kept <- weights > 0
  touched <- logical(nrow(states$values))
  touched[c(from[kept], to[kept])] <- TRUE
  renumbered <- cumsum(touched)
  list(states = select_rows(states, which(touched)), from = renumbered[from[kept]],
       to = renumbered[to[kept]], weights = weights[kept] / sum(weights))
}
