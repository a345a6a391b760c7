# Text and factors that cannot be meant as categories.

# So many labels, as of months or doses, are taken at their word even if they are numbers.
max_numbered_labels <- 12L

# `levels` are those of a `column` of text. A factor was more likely meant, unless few rows share
# each.
check_not_numbers <- function(levels, column, phrase) {
  is_factor <- is.factor(column)
  is_many <- length(levels) > max(max_numbered_labels, is_factor * length(column) / 4)
  is_long_text <- is_many && !is_factor
  some <- levels[spread_rows(length(levels), 1000L)]
  if (is_long_text && mean(grepl(date_pattern, some, useBytes = TRUE)) > 0.5) {
    abort("{phrase} holds dates as text, such as {.val {some[length(some) %/% 2L]}}. Convert them",
          "with {.fn as.Date}, or with {.fn factor} if they are labels.")
  }
  is_meant <- !is_many && any(is_factor, grepl("^[0-9]+[+]$", some, useBytes = TRUE))
  if (is_meant || !isTRUE(mean(looks_numeric(some, is_long_text)) > 0.5)) {
    return(invisible())
  }
  cells <- c(levels[!looks_numeric(levels, TRUE)],
             levels[is.na(suppressWarnings(as.double(levels)))],
             levels[is_long_text])
  if (length(cells) > 0L) {
    abort("{phrase} holds numbers as text, with a cell such as",
          "{.val {cells[which.max(nzchar(cells))]}}. Convert it to numbers, or if they are labels",
          "make it a {.fn factor}", if (is_factor) "whose labels are not numbers." else "first.")
  }
}

date_pattern <- paste0("^([0-9]{4}[-/][0-9]{1,2}[-/][0-9]{1,2}|",
                       "[0-9]{1,2}[-/. ]([0-9]{1,2}|[A-Za-z]{3,9})[-/. ][0-9]{2,4})")

# As spreadsheets write them: with separators, currencies, per cents and accountants' brackets.
looks_numeric <- function(text, with_units) {
  symbols <- "[[:space:]$%'()]|USD|EUR|GBP|\u00a0|\u202f|\u2019|\u2212|\u20ac|\u00a3|\u00a5|\u00b0"
  number <- "^[-+<>]?[.,]?[0-9][0-9.,]*([eE][-+]?[0-9]+)?-?"
  grepl(paste0(number, if (with_units) "[A-Za-z/*]*", "$"),
        gsub(symbols, "", text, useBytes = TRUE), useBytes = TRUE)
}

# A column with a level for nearly every one of so many `rows` makes all rows equally far apart.
check_no_identifiers <- function(sample, arg, rows = nrow(sample$values)) {
  levels <- sample$columns$levels
  column <- match(TRUE, lengths(levels) >= max(0.9 * rows, 20))
  if (!is.na(column)) {
    abort("{column_phrase(arg, sample$columns$names[column])} has a different label in nearly",
          "every row, such as {.val {levels[[column]][1L]}}. If it is an identifier, leave it out.")
  }
}
