print_fields <- function(title, fields) {
  writeLines(c(title, paste(" ", format(paste0(names(fields), ":")), fields)))
}

format_number <- function(values, digits = 4L) {
  vapply(values, format, "", digits = digits, USE.NAMES = FALSE)
}

format_count <- function(count) {
  formatC(count, format = "d", big.mark = ",")
}

format_centring <- function(center) {
  if (center) "centred" else "uncentred"
}

format_used <- function(used, dropped) {
  paste0(format_count(used), format_dropped(dropped))
}

format_dropped <- function(dropped) {
  if (dropped > 0L) paste0(" (", format_count(dropped), " dropped for missing values)")
}

format_rank <- function(rank, error, capped) {
  paste0("rank ", rank, if (capped) " (capped by max_pivots)", ", largest kernel error ",
         format(error, digits = 2L))
}

# The user's expression for an argument, if it is short enough to label an axis.
short_label <- function(expression, default) {
  text <- if (is.language(expression)) deparse(expression, nlines = 2L)
  if (length(text) == 1L && nchar(text) <= 30L) text else default
}

format_fixed <- function(values, digits = 4L) {
  formatC(values, format = "f", digits = digits)
}

format_share <- function(shares) {
  paste0(format_fixed(100 * shares, 1L), "%")
}

print_table <- function(title, table) {
  if (!is.null(table)) {
    writeLines(c("", title))
    numeric <- vapply(table, is.numeric, NA)
    table[numeric] <- lapply(table[numeric], format_number)
    print(table, row.names = FALSE)
  }
}
