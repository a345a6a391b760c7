# `values` holds the statistic of the data, and then those of the resamples. One within `tolerance`
# below the first is a tie that rounding has split.
p_value <- function(values, tolerance) {
  if (!all(is.finite(values))) abort_numerical("overflow")
  mean(values >= values[1L] - tolerance)
}

# Sums of kernel values are this accurate, relative to the kernel's size.
tie_share <- 1e-13

new_test <- function(values, tolerance, name, method, ...) {
  structure(
    list(statistic = stats::setNames(values[1L], name),
         parameter = c(resamples = length(values) - 1L),
         p.value = if (length(values) > 1L) p_value(values, tolerance) else NA_real_,
         method = method, null = values[-1L], ...),
    class = c("kembed_test", "htest")
  )
}

noting_dependence <- function(test, is_found) {
  if (is_found) test$method <- paste0(test$method, ", as the rows show serial dependence")
  test
}

# A model frame has lost the class of its variables.
has_series_response <- function(model, data) {
  terms <- model$recipe$terms
  is_series(data) && !is.data.frame(data) || any(vapply(all.vars(terms[[2L]]), function(name) {
    is_series(if (name %in% names(data)) data[[name]] else get0(name, environment(terms)))
  }, NA))
}

# As `tables` for is_serial(). Rows that are sorted by their groups are not sorted within them.
other_columns <- function(data, groups) {
  if (is.data.frame(data)) list(as.list(data)[!names(data) %in% groups])
}

check_resamples <- function(n_resamples) {
  count <- check_count(n_resamples, "n_resamples")
  check_that(count <= 1e6, n_resamples, "n_resamples", "at most 1,000,000")
  count
}

# s' form s for vectors s of random signs, one for each resample.
sign_forms <- function(form, resamples, seed) {
  size <- nrow(form)
  as.vector(by_batches(resamples, function(rows) {
    stream <- (seed + as.double(rows[1L])) %% .Machine$integer.max
    signs <- matrix(sign(uniforms(length(rows) * size, stream) - 0.5), length(rows))
    cbind(rowSums(signs * (signs %*% form)))
  }))
}

# The `codes` and `names` of the groups that a sample's distinct rows make.
read_groups <- function(sample, arg) {
  labels <- row_labels(sample$values)
  first <- which(is_first(labels))
  distinct <- sample$values[first, , drop = FALSE]
  sorted <- do.call(order, unname(asplit(distinct, 2L)))
  codes <- match(labels, first[sorted])
  values <- decode_sample(rows_of(sample, first[sorted]), as_frame = TRUE)
  names <- do.call(paste, c(unname(as.list(values)), sep = ":"))
  if (length(first) < 2L) abort("{.arg {arg}} gives one group, and a test needs two or more.")
  lone <- names[tabulate(codes) < 2L]
  if (length(lone) > 0L) abort("{.arg {arg}} gives groups with only one row: {first_few(lone)}.")
  list(codes = codes, names = names)
}

test_control <- function() {
  fit_control(progress = FALSE)
}
