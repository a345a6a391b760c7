# Candidates for pivots are `points`, with their `rows` in the data. `seen_all` says that every row
# had its chance, and `is_complete` that every row above the tolerance is among them. They do not
# depend on how the data are cut into chunks; nor, if the geometry has a `ranking` of its few rows,
# on their order.

first_candidates <- function(geometry, pool) {
  is_all <- !is_streamed(geometry) && pool == nrow(geometry$points)
  rows <- if (is_all) {
    geometry[["ranking"]] %||% seq_len(pool)
  } else if (is.null(geometry[["from"]])) {
    spread_rows(nrow(geometry$points), pool)
  } else if (is_streamed(geometry)) {
    geometry$from[match(spread_rows(row_count(geometry), max_candidates), geometry$positions)]
  } else {
    geometry$from[held_rows(geometry, pool)]
  }
  list(points = geometry$points[rows, , drop = FALSE], rows = rows, seen_all = is_all,
       is_complete = is_all)
}

scan_candidates <- function(nystrom, geometry, stride, pool, control) {
  found <- over_chunks(geometry, partial(scan_part, nystrom, stride, pool), candidate_merger(pool),
                       "Looking for rare regions", control)
  c(found, list(seen_all = stride == 1, is_complete = stride == 1 && !found$is_cut))
}

scan_part <- function(part, nystrom, stride, pool) {
  ids <- part$offset + (part[["rows"]] %||% seq_len(nrow(part$points)))
  scanned <- if (stride == 1) seq_along(ids) else which(ids %% stride == 0)
  open_rows <- function(rows) {
    residuals <- .Call(C_residuals, nystrom, part$points, rows)
    open <- residuals > nystrom$residual + tolerance_floor * part$size / 4
    list(points = part$points[rows[open], , drop = FALSE], rows = ids[rows[open]],
         residuals = residuals[open], is_cut = FALSE)
  }
  found <- fold_chunks(length(scanned), function(chunk) open_rows(scanned[chunk]),
                       candidate_merger(pool), "Looking for rare regions", part$control)
  most_wanted(found %||% open_rows(integer()), pool)
}

candidate_merger <- function(pool) {
  function(a, b) {
    most_wanted(list(points = rbind(a$points, b$points), rows = c(a$rows, b$rows),
                     residuals = c(a$residuals, b$residuals), is_cut = a$is_cut || b$is_cut), pool)
  }
}

# A draw with odds proportional to the residuals, and the largest ones too: a draw would lose a rare
# region among the many rows that a capped rank serves a little less than well.
most_wanted <- function(found, pool) {
  # Neighbouring slices of a trajectory share some states.
  kept <- which(!duplicated(found$rows))
  if (length(kept) > pool) {
    found$is_cut <- TRUE
    residuals <- found$residuals[kept]
    chance <- (found$rows[kept] * (sqrt(5) - 1) / 2) %% 1
    top <- function(keys, count) order(keys, decreasing = TRUE)[seq_len(count)]
    kept <- kept[union(top(residuals / chance, pool), top(residuals, pool %/% 50))]
  }
  kept <- kept[order(found$rows[kept])]
  list(points = found$points[kept, , drop = FALSE], rows = found$rows[kept],
       residuals = found$residuals[kept], is_cut = found$is_cut)
}
