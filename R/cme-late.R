# Predictive distributions that are built when they are first needed.

# A fit whose lambda or rank was given is not calibrated until it is asked for a distribution.
predictive <- function(fit) {
  if (!has_distributions(fit)) {
    abort("This needs a response that is numeric, or one factor. Use {.code raw = TRUE}.")
  }
  if (fit$calibrated) fit$predictive else recall_for(fit, NULL, late_predictive(fit))
}

# Shards are not read again for this: their fit's sample stands for them.
late_predictive <- function(fit) {
  settings <- late_settings(fit)
  stream <- fit$design[["stream"]]
  part <- held_part(fit)
  if (!is.null(stream) && !is_sharded(stream)) {
    part <- stream_part(stream, is_tuned = TRUE, settings$control)
    part$weights <- as_weights(part$weights, nrow(part$y$values))
    if (is_streamed(part)) settings$control$solver <- "low_rank"
  }
  settings[c("is_learnt", "kernel_x")] <- list(is.null(settings$kernel_x), fit$kernels$x)
  choice <- choose_for_rows(part, settings, needs_lambda = FALSE)
  choice$determined <- fit$request$determined
  calibrate_choice(choice, settings)
}

late_settings <- function(fit) {
  settings <- c(fit$request, unclass(fit)[c("center", "control", "filter")])
  settings$filter["rank"] <- list(NULL)
  if (settings$control$solver == "dense") settings$control$solver <- "auto"
  settings
}

# The rows that a fit holds. A posterior may have some of no weight.
held_part <- function(fit) {
  weights <- as_weights(pmax(fit$weights, 1e-14 * max(fit$weights)), nrow(fit$y$values))
  c(unclass(fit)[c("y", "exposure", "given", "relations")],
    list(x = training_inputs(fit), weights = weights))
}

recall_for <- function(fit, what, value) {
  recall(list(what, fit$design[names(fit$design) != "stream"], row_count(fit$design),
              unclass(fit)[c("y", "exposure", "relations", "request", "filter", "control")]), value)
}
