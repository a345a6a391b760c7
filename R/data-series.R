# A series is a sample that may hold NA, of trajectories laid end to end, with
#   lengths  of the trajectories
#   paired   is each of them one given pair?
#   weights  one for each observation, which the pair that starts there takes; or NULL
#   form     how the user holds it, as from series_form()
read_series <- function(x, y) {
  if (is.null(y)) {
    return(c(as_trajectories(x), list(paired = FALSE, form = series_form(x))))
  }
  starts <- as_sample(x, "x")
  c(paired_series(starts, conform_sample(y, starts$columns, "y", extend = TRUE)),
    list(form = series_form(x, paired = TRUE)))
}

paired_series <- function(starts, ends) {
  check_same_rows(starts, ends)
  n <- nrow(starts$values)
  values <- matrix(0, 2L * n, ncol(starts$values))
  values[2L * seq_len(n) - 1L, ] <- starts$values
  values[2L * seq_len(n), ] <- ends$values
  list(values = values, columns = ends$columns, lengths = rep(2L, n), paired = TRUE)
}

# With `columns`, they are read in those of earlier data.
as_trajectories <- function(x, arg = "x", columns = NULL) {
  pool_trajectories(conform_in_turn(trajectory_list(x), trajectory_args(x, arg), columns,
                                    allow_na = TRUE, allow_empty = is_trajectory_list(x)), arg)
}

trajectory_args <- function(x, arg = "x") {
  if (is_trajectory_list(x)) paste0(arg, "[[", seq_along(x), "]]") else arg
}

pool_trajectories <- function(samples, arg = "x") {
  if (length(samples) == 0L) abort("{.arg {arg}} is an empty list of trajectories.")
  c(pool_samples(samples), list(lengths = vapply(samples, function(s) nrow(s$values), 0L)))
}

# Further trajectories in the columns of a `fitted` series, with the `parts` that they make and the
# `rows` at which those of `newdata` have come to lie.
new_trajectories <- function(newdata, fitted) {
  form <- fitted$form
  like <- form[["timing"]] %||% list()
  if (!is.null(form$tsp)) like$grid <- new_time_grid(list(0:1 / form$tsp[3L]))
  timed <- timed_trajectories(newdata, like = like, arg = "newdata")
  step <- time_step(timed$x, NULL)
  if (isTRUE(abs(step / like$grid$dt - 1) > 1e-6)) abort_other_step("newdata", step, like$grid$dt)
  read <- function(part) list(values = as_newdata(part, fitted$columns), columns = fitted$columns)
  c(pool_trajectories(lapply(trajectory_list(timed$x), read), "newdata"),
    list(parts = timed$x, rows = timed$rows))
}

last_trajectory <- function(lengths) {
  max(which(lengths > 0L), 1L)
}

trajectory_list <- function(x) {
  if (is_trajectory_list(x)) x else list(x)
}

# `tsp` and `timing` are those of the last trajectory, which forecasts continue.
series_form <- function(x, paired = FALSE) {
  parts <- trajectory_list(x)
  sizes <- vapply(parts, NROW, 0L)
  last <- parts[[last_trajectory(sizes)]]
  timing <- attr(last, "timing")
  is_univariate_ts <- function(part) {
    grid <- attr(part, "timing")$grid
    (stats::is.ts(part) || !is.null(grid) && is.null(grid$gaps)) && is.numeric(part) &&
      NCOL(part) == 1L
  }
  list(is_frame = timing$is_frame %||% is.data.frame(last), tsp = if (!paired) stats::tsp(last),
       timing = timing, is_paired = paired,
       is_univariate_ts = !paired && all(vapply(parts[sizes > 0L], is_univariate_ts, NA)))
}

series_grid <- function(series) {
  series$form[["timing"]]$grid
}

is_trajectory_list <- function(x) {
  is.list(x) && !is.data.frame(x) && !inherits(x, c("POSIXlt", "kembed_shards"))
}

# The time between observations, from whichever trajectories have times.
time_step <- function(x, default = 1) {
  common_step(unlist(lapply(trajectory_list(x), function(part) {
    attr(part, "timing")$grid$dt %||% if (stats::is.ts(part)) stats::deltat(part)
  }))) %||% default
}

common_step <- function(steps) {
  distinct <- unique(signif(as.double(steps), 7L))
  if (length(distinct) > 1L) abort("The series have different time steps: {first_few(distinct)}.")
  if (length(distinct) == 1L) steps[[1L]]
}

# The series up to this observation.
series_head <- function(series, end) {
  series$values <- series$values[seq_len(end), , drop = FALSE]
  series$weights <- series$weights[seq_len(end)]
  series$lengths <- diff(c(0L, pmin(cumsum(series$lengths), end)))
  series
}

# The stretches of observations that hold no NA and lie in one trajectory.
complete_runs <- function(series) {
  runs <- whole_trajectories(series)
  if (!anyNA(series$values)) {
    return(runs)
  }
  gaps <- which(!stats::complete.cases(series$values))
  first <- sort(c(runs$first, gaps + 1L))
  list(first = first, lengths = sort(c(runs$first + runs$lengths, gaps)) - first)
}

whole_trajectories <- function(series) {
  list(first = cumsum(series$lengths) - series$lengths + 1L, lengths = series$lengths)
}

# The observations that end a stretch of `span` in their run, and have `ahead` more after them.
rows_within <- function(runs, span, ahead) {
  counts <- runs$lengths - as.double(span) - ahead + 1
  sequence(counts[counts > 0], from = runs$first[counts > 0] + span - 1L)
}
