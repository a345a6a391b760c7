# The matrices that `ask(state)` gives for each response column, side by side.
predict_laws <- function(fit, inputs, ask, laws = response_laws(fit)) {
  force(laws)
  at_inputs(inputs, function(values) {
    by_batches(nrow(values), function(rows) {
      do.call(cbind, lapply(laws, function(law) ask(law_state(law, values[rows, , drop = FALSE]))))
    })
  })
}

# Rows by values, and by response column if there are several.
shape_values <- function(result, names, fit) {
  responses <- fit$labels$y
  if (length(responses) == 1L) {
    return(array(result, c(nrow(result), length(names)), list(NULL, names)))
  }
  array(result, c(nrow(result), length(names), length(responses)), list(NULL, names, responses))
}

check_result_size <- function(fit, inputs, count) {
  check_memory(3 * nrow(inputs$values) * count * length(fit$labels$y), "The result",
               "Work on fewer rows at a time", fit$control$max_memory)
}

predict_quantiles <- function(fit, inputs, probs) {
  check_that(is.numeric(probs) && length(probs) > 0L && all(probs >= 0 & probs <= 1), probs,
             "probs", "numbers from 0 to 1")
  check_result_size(fit, inputs, length(probs))
  quantiles <- predict_laws(fit, inputs, function(state) state_quantiles(state, as.vector(probs)))
  shape_values(quantiles, paste0(signif(100 * probs, 7L), "%"), fit)
}

predict_interval <- function(fit, inputs, level) {
  probs <- 0.5 + c(-1, 1) * level / 2
  ends <- predict_laws(fit, inputs, function(state) state_quantiles(state, probs))
  means <- at_inputs(inputs, predict_means, fit)
  by_response <- order(c(seq_len(ncol(means)), rep(seq_len(ncol(means)), each = 2L)))
  shape_values(cbind(means, ends)[, by_response, drop = FALSE], c("fit", "lwr", "upr"), fit)
}

predict_at <- function(fit, inputs, type, at) {
  laws <- response_laws(fit)
  values <- if (is.null(at)) default_values(fit, type, laws) else read_values(at, fit)
  check_result_size(fit, inputs, length(values))
  ask <- switch(type, cdf = state_cdf, density = state_density, prob = state_mass)
  result <- predict_laws(fit, inputs, function(state) ask(state, values), laws)
  structure(shape_values(result, as.character(signif(values, 12L)), fit),
            at = if (is.null(at)) values)
}

read_values <- function(at, fit) {
  unit <- time_unit(at)
  check_that((is.numeric(at) || is.logical(at) || nzchar(unit)) && length(at) > 0L && !anyNA(at),
             at, "at", "values of the response")
  convert_time(as.double(at), unit, fit$y$columns$units[1L], "`at`")
}

default_values <- function(fit, type, laws) {
  y <- fit$y$values
  if (type == "prob") {
    return(sort(unique(c(y, unlist(lapply(laws, function(law) law$support$values))))))
  }
  margin <- if (type == "density") diff(range(y)) / 4 else 0
  unique(seq(min(y) - margin, max(y) + margin, length.out = 201L))
}
