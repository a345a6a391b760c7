# Finds the columns of a table that say which trajectory a row is in, and when. Roles are a list of
# the expressions `id` and `time`, each NULL to look for it or FALSE for none; and once they are
# found, of the names of all the columns that are `not_state`.

role_names <- c(
  id = "(^|[._])id$|^(subject|trajectory|replicate|trial|run)$",
  # These cannot be state, so it is an error if they cannot be time.
  time = "^(t|times?|timestamp|year)$",
  clock = "^(step|frame|quarter|month|week|day|hour|period|wave)$|^(time|date)([._]|$)"
)

# What read.csv() and readr call the row numbers that write.csv() adds.
row_number_names <- c("X", "...1")

named_as <- function(columns, role) {
  grep(role_names[[role]], names(columns), ignore.case = TRUE, value = TRUE, useBytes = TRUE)
}

# Unless `any_step`, a column with no telling name is a clock only if it counts in ones.
find_roles <- function(table, roles, any_step = FALSE) {
  roles <- given_roles(table, roles)
  named <- intersect(c(all.vars(roles$id), all.vars(roles$time)), names(table))
  if (isFALSE(roles$time) || ncol(table) < 2L) {
    return(c(roles, list(not_state = named)))
  }
  columns <- Filter(function(column) is.null(dim(column)),
                    as.list(table)[setdiff(names(table), named)])
  dates <- Filter(is_date_column, columns)
  counts <- vapply(dates, function(column) length(unique(column)), 0L)
  roles$time <- roles$time %||%
    optional(as.name, Find(nzchar, names(sort(-counts[counts > 1L])))) %||%
    year_and_part(columns)
  columns <- columns[setdiff(names(columns), c(names(dates), all.vars(roles$time)))]
  numbers <- Filter(is_countable, columns)
  worded <- c(named_as(numbers, "time"), named_as(numbers, "clock"))
  stamps <- as.list(table)[intersect(all.vars(roles$time), names(table)) %else% utils::head(worded,
                                                                                            1L)]
  roles$id <- roles$id %||%
    role_call(find_ids(columns[setdiff(names(columns), worded)], stamps, !is.null(roles$time),
                       any_step))
  ids <- as.list(table)[intersect(all.vars(roles$id), names(table))]
  clocks <- find_clocks(numbers[setdiff(names(numbers), names(ids))], ids, worded, any_step)
  roles$time <- roles$time %||% optional(as.name, Find(nzchar, clocks))
  check_time_is_used(numbers, roles)
  not_state <- intersect(names(table), c(names(ids), all.vars(roles$time), names(dates), clocks))
  # Something must be left to be the state.
  if (length(not_state) == ncol(table) &&
        length(named) == 0L) list() else c(roles, list(not_state = not_state))
}

given_roles <- function(table, roles) {
  roles <- lapply(roles, function(role) {
    if (is.character(role) && length(role) == 1L) as.name(role) else role
  })
  roles$id <- roles$id %||% role_call(setdiff(names(attr(table, "groups")), ".rows"))
  roles
}

role_call <- function(names) {
  symbols <- lapply(names, as.name)
  if (length(names) > 1L) as.call(c(quote(paste), symbols)) else Find(is.name, symbols)
}

# The time in years, where a table has those beside months or quarters.
year_and_part <- function(columns) {
  columns <- Filter(is.numeric, columns)
  at <- match(c("year", "month", "quarter"), tolower(names(columns)))
  part <- Find(function(k) !is.na(at[k]), 2:3)
  if (!is.na(at[1L]) && !is.null(part)) {
    bquote(.(as.name(names(columns)[at[1L]])) +
             (.(as.name(names(columns)[at[part]])) - 1) / .(c(0, 12, 4)[part]))
  }
}

check_time_is_used <- function(numbers, roles) {
  unused <- named_as(numbers, "time")
  if (is.null(roles$time) && length(unused) > 0L && length(numbers[[unused[1L]]]) > 4L) {
    abort("Column {.val {unused[1L]}} is named like a time, but does not keep rising. Name the",
          "trajectories in {.arg id}, or set {.code time = FALSE} if it is part of the state.")
  }
}

is_date_column <- function(column) {
  if (is.factor(column)) column <- levels(column)
  inherits(column, c("Date", "POSIXt", "yearmon", "yearqtr")) ||
    is.character(column) && !is.null(parse_times(column))
}

is_countable <- function(column) {
  is.numeric(column) || inherits(column, "difftime")
}

is_label_column <- function(column) {
  first <- utils::head(column, 100L)
  !anyNA(column) && (is.factor(column) || is.character(column) ||
                       is.numeric(column) && all(first == round(first)))
}

joint_labels <- function(columns) {
  if (length(columns) > 0L) Reduce(refine_labels, columns, rep(1L, length(columns[[1L]])))
}

# The names of the columns that tell trajectories apart. They may be named so; or they make unique
# the time `stamps` that repeat; or one of them never returns to a value, as a state would.
find_ids <- function(columns, stamps, is_sure, any_step) {
  labels <- lapply(Filter(is_label_column, columns), function(column) match(column, column))
  counts <- vapply(labels, function(own) sum(is_first(own)), 0L)
  is_shared <- counts <= lengths(labels) / 2
  named <- named_as(labels[is_shared], "id")
  candidates <- names(sort(counts[counts > 1L & is_shared]))
  stamp <- joint_labels(stamps)
  if (isTRUE(mean(!is_first(stamp)) > if (is_sure) 0 else 1 / 3)) {
    is_text <- !vapply(columns[candidates], is.numeric, NA)
    trials <- Filter(length,
                     c(list(named), as.list(candidates), list(union(named, candidates[is_text]))))
    return(Find(function(names) all(is_first(joint_labels(c(labels[names], list(stamp))))), trials))
  }
  named %else% if (is.null(stamp)) {
    Find(function(name) {
      others <- columns[names(columns) != name]
      clocks <- function(ids) length(find_clocks(others, ids, NULL, any_step))
      !is.unsorted(labels[[name]]) &&
        (!is.numeric(columns[[name]]) && counts[[name]] > 2L || clocks(labels[name]) > clocks(NULL))
    }, candidates)
  }
}

# The names of the columns that count time within a trajectory. Those that are `worded` so come
# first, and need only never repeat if there are `ids`, or else be in order. Others rise evenly.
find_clocks <- function(columns, ids, worded, any_step) {
  id <- joint_labels(ids)
  is_clock <- function(name) {
    if (is.null(id) && !is_in_order(columns[[name]])) {
      return(FALSE)
    }
    column <- as.double(columns[[name]])
    sorted <- order(id %||% numeric(length(column)), column * (name %in% worded))
    gaps <- diff(column[sorted])[if (is.null(id)) TRUE else diff(id[sorted]) == 0]
    step <- if (any_step) gaps[1L] else 1
    is_named <- name %in% worded || name %in% row_number_names && is_label_column(column)
    length(gaps) >= 4L && isTRUE(all(gaps > 0) && (is_named || all(abs(gaps / step - 1) < 1e-6)))
  }
  Filter(is_clock, union(worded, rev(names(Filter(is_countable, columns)))))
}

is_in_order <- function(values) {
  isFALSE(is.unsorted(values, strictly = TRUE)) ||
    isTRUE(values[1L] > values[2L]) && isFALSE(is.unsorted(rev(values), strictly = TRUE))
}
