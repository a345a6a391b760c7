# Relations are a list of each row's `cluster` and `time`, either of which may be NULL.

# From what the user gave for so many rows. FALSE says that there is none.
read_relations <- function(cluster, time, count, cluster_arg = "cluster") {
  read <- function(values, arg, encode) {
    if (is.null(values) || isFALSE(values)) {
      return(NULL)
    }
    check_that((is.atomic(values) || inherits(values, "POSIXlt")) && length(values) == count,
               values, arg, paste("a vector of length", count))
    values <- encode(values)
    if (anyNA(values)) {
      abort("{.arg {arg}} is missing in row {first_few(which(is.na(values)))}, or not valid.")
    }
    values
  }
  list(cluster = read(cluster, cluster_arg, function(labels) as.vector(core_data(labels))),
       time = read(time, "time", time_values))
}

time_values <- function(time) {
  if (is.character(time) || is.factor(time)) time <- parse_times(as.character(time)) %||% time
  if (is.character(time) || is.factor(time) && !is.ordered(time)) {
    abort("{.arg time} must hold numbers, dates or an ordered factor, not text such as",
          "{.val {as.character(time[1L])}}.")
  }
  as.double(time)
}

# Text in the form of ISO 8601, as dates or date-times; otherwise NULL.
parse_times <- function(text) {
  form <- "^[0-9]{4}-[0-9]{2}-[0-9]{2}([ T][0-9]{2}:[0-9]{2}(:[0-9.]+)?Z?)?$"
  if (!grepl(form, text[1L], useBytes = TRUE) || !all(grepl(form, text, useBytes = TRUE))) {
    return(NULL)
  }
  if (all(nchar(text) == 10L)) {
    return(as.Date(text, "%Y-%m-%d"))
  }
  # Writers leave out a midnight, and seconds.
  clock <- paste0(sub("Z", "", substring(text, 12L)), ifelse(nchar(text) == 10L, "00:00", ""),
                  ":00")
  as.POSIXct(paste(substr(text, 1L, 10L), clock), "UTC", "%Y-%m-%d %H:%M:%OS")
}

is_related <- function(part) {
  any(lengths(part[["relations"]]) > 0L)
}

relations_at <- function(relations, rows) {
  lapply(relations, `[`, rows)
}

# The usual ten folds. Crossed, clusters and times have fewer each.
related_folds <- list(alone = c(cluster = 10L, time = 10L), crossed = c(cluster = 3L, time = 6L))

# Rows, as from new_rows(), whose folds hold out whole clusters and whole stretches of time. A late
# stretch is predicted from earlier ones, and scored. An early one is predicted from later ones, so
# that every row has the error of an extrapolation.
related_rows <- function(relations, weights, y, sizes) {
  cluster <- optional(function(labels) match(labels, labels), relations$cluster)
  time <- relations$time
  if (!is.null(cluster)) check_enough_rows(sum(is_first(cluster)), 2L, "cluster", "cluster")
  if (!is.null(time)) check_enough_rows(length(unique(time)), 3L, "time", "time")
  counts <- related_folds[[if (is.null(cluster) || is.null(time)) "alone" else "crossed"]]
  cells <- cbind(
    optional(function(group) deal_groups(y, sizes, group, counts[["cluster"]]), cluster) %||% 0,
    optional(time_blocks, time, counts[["time"]]) %||% 0
  )
  key <- drop(cells %*% c(1, counts[["cluster"]]))
  label <- match(key, sort(unique(key)))
  own <- cells[match(seq_len(max(label)), label), , drop = FALSE]
  is_late <- own[, 2L] >= (max(own[, 2L]) + !is.null(time)) / 2
  in_time <- is.null(time) | outer(own[, 2L], own[, 2L], `-`) * (2 * is_late - 1) > 0
  trains <- in_time & (is.null(cluster) | outer(own[, 1L], own[, 1L], `!=`))
  # Clusters may follow each other in time, and leave a fold with nothing on both counts.
  is_bare <- rowSums(trains) == 0
  trains[is_bare, ] <- in_time[is_bare, ]
  cluster <- cluster %||% label
  new_rows(weights, cluster = cluster,
           folds = list(label = label, trains = trains, scored = is_late),
           design_effect = design_effect(one_hot(clip_numeric_columns(y)), weights, cluster))
}

# Numbers for at most `count` stretches of whole times, with about as many times in each.
time_blocks <- function(time, count) {
  distinct <- sort(unique(time))
  equal_blocks(length(distinct), count, match(time, distinct))
}

# The variance of the mean of these `values`, over what it would be for independent rows.
design_effect <- function(values, weights, cluster) {
  terms <- weights * shift_columns(values, -weighted_means(values, weights))
  terms <- terms / max(abs(terms), .Machine$double.xmin)
  max(sum(rowsum(terms, cluster, reorder = FALSE)^2) / sum(terms^2), 1, na.rm = TRUE)
}
