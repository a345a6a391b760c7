# Brings a series of any class to one form: a trajectory, or a list of them, whose rows are evenly
# spaced in time, with NA in the gaps. What its class said is in a trajectory's attribute "timing":
#   class, name  "zoo", "xts" or "frame", and the name of a frame's time column
#   grid, times  as from new_time_grid(), and the time of each row; NULL for a ts or plain data
#   is_frame, is_complex, roles

# Returns the trajectories as `x`; and if rows have moved, the new `rows` of those that were given.
# `like` is the timing of a fit that `x` is new data for.
timed_trajectories <- function(x, roles = list(), env = baseenv(), like = NULL, arg = "x") {
  parts <- trajectory_list(x)
  roles <- series_roles(parts, roles, like, is.data.frame(x))
  is_plain <- function(part) {
    !is_complex_table(part) && !inherits(part, c("zoo", "Matrix")) && !is_ts_frame(part)
  }
  if (all(lengths(Filter(Negate(isFALSE), roles)) == 0L) && all(vapply(parts, is_plain, NA))) {
    return(list(x = x))
  }
  sizes <- vapply(parts, NROW, 0L)
  pieces <- do.call(c, unname(Map(split_trajectories, parts, cumsum(sizes) - sizes,
                                  MoreArgs = list(roles = roles, env = env, arg = arg))))
  times <- Filter(length, lapply(pieces, `[[`, "times"))
  grid <- if (length(times) > 0L) matching_grid(times, like$grid, arg)
  placed <- lapply(pieces, function(piece) {
    optional(grid_rows, piece$times, grid) %||% seq_along(piece$source)
  })
  lengths <- vapply(placed, function(rows) max(rows, 0), 0)
  check_memory(2 * sum(lengths) * NCOL(parts[[1L]]), "The series, with its gaps,", "Split it there")
  trajectories <- Map(fill_gaps, pieces, placed, MoreArgs = list(grid = grid, roles = roles))
  is_split <- is.language(roles$id)
  if (!is_split) names(trajectories) <- if (is_trajectory_list(x)) names(x)
  source <- unlist(lapply(pieces, `[[`, "source"))
  list(x = if (is_split || is_trajectory_list(x)) trajectories else trajectories[[1L]],
       rows = unlist(Map(`+`, placed, cumsum(lengths) - lengths), use.names = FALSE)[order(source)],
       count = sum(lengths))
}

# They are found on the longest table. New data have those of the fit whose columns they hold.
series_roles <- function(parts, roles, like, any_step) {
  longest <- if (length(parts) > 0L) parts[[which.max(vapply(parts, NROW, 0L))]]
  if (!is.null(like)) {
    is_held <- function(role) is.language(role) && all(all.vars(role) %in% colnames(longest))
    return(Filter(is_held, like$roles))
  }
  if (!has_usable_names(colnames(longest)) || inherits(longest, c("ts", "zoo", "Matrix"))) {
    return(roles)
  }
  if (is.data.frame(longest)) {
    return(find_roles(longest, roles, any_step))
  }
  is_plain <- all(lengths(roles) == 0L) && !may_hold_clock(longest)
  if (is_plain) roles else find_roles(as.data.frame(longest), roles)
}

# A glance, which spares a large matrix its copy.
may_hold_clock <- function(x) {
  is.matrix(x) && length(find_roles(as.data.frame(utils::head(x, 200L)), list())$not_state) > 0L
}

is_complex_table <- function(x) {
  is.complex(x) || is.data.frame(x) && length(x) > 0L && all(vapply(x, is.complex, NA))
}

is_ts_frame <- function(x) {
  is.data.frame(x) && length(x) > 0L && all(vapply(x, stats::is.ts, NA))
}

# A list with the `data`, `times`, `source` rows and `timing` of each trajectory in one object.
split_trajectories <- function(x, before, roles, env, arg) {
  columns <- if (length(dim(x)) == 2L && any(vapply(roles, is.language, NA))) as.data.frame(x)
  role <- function(name) {
    if (!isFALSE(roles[[name]])) {
      with_context(eval(roles[[name]], columns, env), paste0("Cannot evaluate `", name, "`"))
    }
  }
  time <- role("time") %||% if (inherits(x, "zoo")) zoo::index(x)
  if (is.character(time) || is.factor(time)) time <- parse_times(as.character(time)) %||% time
  if (inherits(time, "POSIXlt")) time <- as.POSIXct(time)
  relations <- read_relations(role("id"), time, NROW(x), "id")
  if (is.factor(time)) time <- relations$time
  timing <- list(class = c(intersect(c("xts", "zoo"), class(x)), "frame")[1L],
                 name = if (is.name(roles$time)) as.character(roles$time) else "time",
                 is_frame = is.data.frame(x), is_complex = is_complex_table(x))
  data <- state_data(x, roles$not_state)
  groups <- split(seq_len(NROW(x)), factor(relations$cluster, unique(relations$cluster)) %else% 1L)
  lapply(groups %else% list(integer()), function(rows) {
    if (!is.null(time)) rows <- rows[order(relations$time[rows])]
    repeated <- anyDuplicated(relations$time[rows])
    if (repeated > 0L) {
      abort("{.arg {arg}} has several rows at the time {format(time[rows[repeated]])}. If they",
            "belong to different trajectories, name those in {.arg id}.")
    }
    list(data = data, rows = rows, times = time[rows], source = before + rows, timing = timing)
  })
}

# Real and imaginary parts stand side by side. A lone column of numbers is a matrix, as in a ts.
state_data <- function(x, not_state) {
  data <- core_data(x)
  if (is_ts_frame(data)) {
    data <- stats::ts(as.matrix(data), stats::start(data[[1L]]),
                      frequency = stats::frequency(data[[1L]]))
  }
  if (is.data.frame(data)) data <- as.data.frame(data)
  is_state <- !colnames(data) %in% not_state
  if (!all(is_state)) data <- data[, is_state, drop = FALSE]
  if (is.data.frame(data) && length(data) == 1L && is.numeric(data[[1L]])) {
    data <- matrix(core_data(data[[1L]]), dimnames = list(NULL, names(data)))
  }
  if (!is_complex_table(data)) {
    return(data)
  }
  if (is.data.frame(data)) data <- as.matrix(data)
  labels <- colnames(data) %||% paste0("x", seq_len(NCOL(data))[NCOL(data) > 1L])
  `colnames<-`(cbind(Re(data), Im(data)), c(paste0("Re(", labels, ")"), paste0("Im(", labels, ")")))
}

matching_grid <- function(times, known, arg) {
  units <- unique(c(vapply(times, time_unit, ""), known$stored_as))
  if (length(unique(units %in% c("Date", "POSIXct"))) > 1L) {
    abort("{.arg {arg}} has times that are dates where others are not.")
  }
  if (is.null(known)) {
    return(new_time_grid(times))
  }
  gaps <- time_gaps(times, known$calendar)
  steps <- whole_steps(gaps, known$step)
  differs <- if (is.null(known$gaps)) {
    length(steps) > 2L && !1 %in% steps || mean(is.na(steps)) > 0.5
  } else {
    length(gaps) >= 10L && abs(log(mean(gaps) / known$step)) > log(3)
  }
  if (isTRUE(differs)) abort_other_step(arg, new_time_grid(times)$dt, known$dt)
  known
}

abort_other_step <- function(arg, own, wanted) {
  abort("{.arg {arg}} has a time step of {format_number(own)}, and the fit one of",
        "{format_number(wanted)}.")
}

fill_gaps <- function(piece, placed, grid, roles) {
  rows <- replace(rep(NA_integer_, max(placed, 0)), placed, piece$rows)
  data <- piece$data
  if (!identical(rows, seq_len(NROW(data)))) {
    data <- if (length(dim(data)) == 2L) data[rows, , drop = FALSE] else data[rows]
  }
  timing <- c(piece$timing, list(roles = roles))
  if (length(piece$times) > 0L) {
    timing[c("grid", "times")] <- list(grid, piece$times[match(seq_along(rows), placed)])
  }
  structure(data, timing = timing)
}

# Weights come one for each row that was given, or one for each pair.
moved_weights <- function(weights, timed) {
  if (is.list(weights)) weights <- unlist(weights)
  if (is.null(timed$rows) || length(weights) != length(timed$rows)) {
    return(weights)
  }
  replace(numeric(timed$count), timed$rows, weights)
}

# The two sides of given pairs, as a list. If `y` starts no later than `x`, as stats::lag() makes
# it, rows are paired by their times.
timed_pairs <- function(x, y) {
  clock <- function(side) if (inherits(side, c("ts", "zoo"))) as.double(stats::time(side))
  times <- lapply(list(x, y), clock)
  sides <- lapply(list(x, y), function(side) {
    structure(state_data(side, if (is.data.frame(side) && length(side) > 1L) pair_stamps(side)),
              timing = list(is_frame = is.data.frame(side),
                                                     is_complex = is_complex_table(side)))
  })
  if (min(lengths(times)) < 2L || isTRUE(all.equal(times[[1L]], times[[2L]]))) {
    return(sides)
  }
  step <- common_step(vapply(times, function(own) min(diff(own)), 0))
  if (times[[2L]][1L] < times[[1L]][1L] + step / 2) {
    steps <- lapply(times, function(own) round((own - times[[1L]][1L]) / step))
    at <- match(steps[[1L]], steps[[2L]])
    if (all(is.na(at))) abort("{.arg y} comes before {.arg x}, and they have no time in common.")
    return(list(select_user_rows(sides[[1L]], which(!is.na(at))),
                select_user_rows(sides[[2L]], at[!is.na(at)])))
  }
  if (identical(as.vector(x), as.vector(y))) {
    abort("{.arg y} is {.arg x} moved later, so it holds each row's past. Its successors are",
          "{.code stats::lag(x, 1)}.")
  }
  sides
}

# Pairs may come in any order, so only a column's class or name can show that it holds their times.
pair_stamps <- function(table) {
  c(names(Filter(is_date_column, table)), named_as(table, "time"))
}
