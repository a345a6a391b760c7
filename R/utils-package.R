#' @section Data:
#' A sample is a vector, matrix, sparse matrix, data frame, or `ts`, zoo or xts series, with one
#' observation a row. Logical values, dates, date-times and durations count as the numbers that R
#' stores for them; but in a trajectory, dates are its times. SPSS's own missing values are `NA`.
#' Factors and character columns are matched by label and one-hot encoded, with one bandwidth a
#' factor.
#'
#' Refused, with the column and a cell, are text that holds numbers or dates, as one "n/a" in a file
#' makes it; an identifier, which has another label in nearly every row; and censored times. A few
#' numbered labels pass, as does `factor()` of numbers. A formula cannot hold `|`, `strata()` or
#' `cluster()`.
#'
#' A second sample, or `newdata`, is matched to the first by column name if both have names, and
#' otherwise by position. Extra columns are ignored and a missing one is an error. A vector with one
#' value for each of several columns is one row.
#'
#' `NA` in `newdata` gives `NA` in that row, `NA` in a formula's data goes to `na.action`, and `NA`
#' in a trajectory drops the pairs that touch it. Any other `NA`, and every infinite value, is an
#' error.
#'
#' @section Conditions:
#' Errors have class `kembed_error` and one of `kembed_error_input`, `kembed_error_kernel`,
#' `kembed_error_memory`, `kembed_error_numerical`, `kembed_error_shard`, `kembed_error_worker` or
#' `kembed_error_malformed` (an object whose fields were changed). Warnings have class
#' `kembed_warning`: `kembed_warning_extrapolation` for rows far from the training data,
#' `kembed_warning_formula` for a response that is also an input, and `kembed_warning_sets` from
#' [metastable_sets()]. A conditional test whose groups do not overlap gives a message of class
#' `kembed_message_overlap`.
#'
#' @section Saving:
#' Fits are plain objects for [saveRDS()], and later versions of the package will read them. A fit
#' holds its training rows, or a sample of them, and no other data from the function that made it. A
#' function of your own that it holds, such as a custom kernel or a reader, brings its environment
#' as usual.
#'
#' @references
#' Mollenhauer, M. and Koltai, P. *Nonparametric approximation of conditional expectation
#' operators*.
#'
#' Klebanov, I., Schuster, I. and Sullivan, T. J. (2020). A rigorous theory of conditional mean
#' embeddings. *SIAM Journal on Mathematics of Data Science*, 2, 583-606. We follow their talk of
#' that title at WIAS, Berlin, in 2020.
#' @seealso [cme()], [mmd()], [mmd_test()], [kedmd()], [gram()], [kernel_gaussian()]; and
#'   `vignette("methods")` for how each is computed.
#' @useDynLib kembed, .registration = TRUE, .fixes = "C_"
#' @importFrom stats update fitted formula nobs predict residuals simulate
"_PACKAGE"

# The layout of the objects that users may save.
object_format <- 2L

new_object <- function(class, ...) {
  structure(list(..., format = object_format), class = class)
}

`%||%` <- function(value, default) {
  if (is.null(value)) default else value
}

`%else%` <- function(values, default) {
  if (length(values) > 0L) values else default
}

# R evaluates an argument when it is first used, and keeps the result.
lazily <- function(value) {
  function() value
}
