# The rows that a streamed cme() lets go of, and fetches again.

# Answers first what must not need the shards again, and then lets most of the rows go.
thin_cme <- function(fit, stream) {
  if (is_sharded(stream) && is.null(fit[["laws"]]) && has_numeric_response(fit)) {
    fit$plain_laws <- response_laws(fit)
  }
  kept <- rows_to_keep(fit$weights, list(training_inputs(fit), fit$y), stream)
  if (length(kept$rows) == stream$count) {
    return(fit)
  }
  fit$left_out <- left_out_weights(fit)[kept$rows]
  fit <- with_table(fit, rows_of(training_inputs(fit), kept$rows), rows_of(fit$y, kept$rows),
                    select_user_rows(fit$response, kept$rows), kept$weights)
  fit$design$stream <- stream
  fit
}

with_table <- function(fit, x, y, response, weights) {
  fit$design[c("points", "from", "weights")] <- list(x$values, seq_along(weights), weights)
  fit$design[c("stream", "positions")] <- NULL
  fit[c("y", "response", "weights")] <- list(y, response, weights)
  fit
}

# The same fit holding all its rows, as one made in memory does. `purpose` says what needs them.
whole_cme <- function(fit, purpose) {
  if (!is_streamed(fit$design)) {
    return(fit)
  }
  stream <- fit$design$stream
  part <- gather_stream(stream, fit$control, purpose)
  x <- table_inputs(part, stream$layout)
  fit <- with_table(fit, x, part$y, part$response, as_weights(part$weights, stream$count))
  fit$left_out <- if (!is.null(fit$tuning)) leave_out(x, part$y, fit$weights, part$weights)$weight
  fit
}
