# Finds the columns of a table that say which trajectory a row is in, and when. Roles are a list of
# the expressions `id` and `time`, each NULL to look for it or FALSE for none; and once they are
# found, of the names of all the columns that are `not_state`.

time_names <- "^(t|times?|timestamp|date|year|quarter|month|week|day|hour|period|wave)$"

find_roles <- function(table, roles) {
  roles <- lapply(roles, function(role) {
    if (is.character(role) && length(role) == 1L) as.name(role) else role
  })
  groups <- setdiff(names(attr(table, "groups")), ".rows")
  if (length(groups) > 0L) roles$id <- roles$id %||% role_call(groups)
  named <- intersect(c(all.vars(roles$id), all.vars(roles$time)), names(table))
  columns <- Filter(function(column) is.null(dim(column)),
                    as.list(table)[setdiff(names(table), named)])
  if (isFALSE(roles$time) || ncol(table) < 2L) {
    return(c(roles, list(not_state = named)))
  }
  dates <- names(Filter(is_date_column, columns))
  worded <- names(Filter(is.numeric,
                         columns[grepl(time_names, names(columns), TRUE, useBytes = TRUE)]))
  stamp <- c(intersect(all.vars(roles$time), named), dates, worded)[1L]
  found <- if (is.null(roles$id)) {
    find_id(columns[setdiff(names(columns), c(dates, worded))], if (!is.na(stamp)) table[[stamp]])
  }
  roles$id <- roles$id %||% optional(as.name, found)
  ids <- table[intersect(all.vars(roles$id), names(table))]
  clocks <- find_clocks(columns[setdiff(names(columns), c(dates, found))], ids, worded)
  not_state <- c(named, dates, found, clocks)
  # Something must be left to be the state.
  if (all(names(table) %in% not_state) && length(named) == 0L) {
    return(list(not_state = character()))
  }
  roles$time <- roles$time %||% optional(as.name, Find(nzchar, c(dates, clocks)))
  c(roles, list(not_state = not_state))
}

role_call <- function(names) {
  if (length(names) == 1L) as.name(names) else as.call(c(quote(paste), lapply(names, as.name)))
}

is_date_column <- function(column) {
  if (is.factor(column)) column <- levels(column)
  inherits(column, c("Date", "POSIXt", "yearmon", "yearqtr")) ||
    is.character(column) && !is.null(parse_times(column))
}

is_label_column <- function(column) {
  first <- utils::head(column, 100L)
  !anyNA(column) && (is.factor(column) || is.character(column) ||
                       is.numeric(column) && all(first == round(first)))
}

# The name of the column that tells trajectories apart, or NULL. If a time `stamp` repeats, it is
# the one that makes it unique. Otherwise each of its values comes in one run: a state would return.
find_id <- function(columns, stamp) {
  labels <- lapply(Filter(is_label_column, columns), function(column) match(column, column))
  counts <- vapply(labels, function(own) sum(is_first(own)), 0L)
  repeats <- anyDuplicated(stamp) > 0L
  Find(function(name) {
    own <- labels[[name]]
    if (repeats) {
      return(!anyDuplicated(refine_labels(own, stamp)))
    }
    clocks <- function(ids) length(find_clocks(columns[names(columns) != name], ids))
    !is.unsorted(own) &&
      (!is.numeric(columns[[name]]) && counts[[name]] > 2L || clocks(list(own)) > clocks(NULL))
  }, names(sort(counts[counts > 1L & counts <= lengths(labels) / 2])))
}

# The names of the columns that always rise within a trajectory, and either do so by even steps or
# are `worded` as times; those first. The latter may come in any order, if there are `ids`.
find_clocks <- function(columns, ids, worded = character()) {
  id <- if (length(ids) > 0L) Reduce(refine_labels, ids, rep(1L, length(ids[[1L]])))
  rises <- function(name) {
    column <- columns[[name]]
    if (!is.numeric(column) || is.null(id) && !isFALSE(is.unsorted(column, strictly = TRUE))) {
      return(FALSE)
    }
    sorted <- order(id %||% column, column * (name %in% worded))
    gaps <- diff(as.double(column[sorted]))[if (is.null(id)) TRUE else diff(id[sorted]) == 0]
    length(gaps) >= 4L && isTRUE(all(gaps > 0)) &&
      (name %in% worded || mean(abs(gaps / stats::median(gaps) - 1) < 1e-6) > 0.5)
  }
  Filter(rises, union(intersect(worded, names(columns)), rev(names(columns))))
}
