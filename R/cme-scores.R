# A fit's distributions at training rows that are each left out in turn, and their scores.

# For each response column, the state at these training rows, each left out in turn.
held_out_states <- function(fit, rows) {
  laws <- response_laws(fit)
  left_out <- fit$training_rows$left_out
  influence <- if (!fit$calibrated) {
    own <- own_leverages(fit, rows) / pmax(left_out[rows], .Machine$double.xmin)
    function(stage) own
  } else {
    stage_influence(fit, rows)
  }
  lapply(seq_along(laws), function(j) {
    held_out_state(laws[[j]], left_out_rows(training_design(fit), j, rows, left_out, influence))
  })
}

# The function from a stage of the tuned distributions to its influence at these rows. The scores
# are what costs, so one pass serves all stages.
stage_influence <- function(fit, rows) {
  stages <- do.call(c, lapply(fit$laws, function(law) {
    c(law["direct"], law$residual[c("location", "size", "shape")])
  }))
  filtered <- do.call(cbind, lapply(unname(stages), `[[`, "filtered"))
  influences <- spectral_unit_leverages(fit$law_scores, filtered, fit$design, rows)
  function(stage) influences[, match(stage$lambda, vapply(stages, `[[`, 0, "lambda"))]
}

held_out_pits <- function(fit, rows) {
  states <- held_out_states(fit, rows)
  lapply(seq_along(states), function(j) state_pit(states[[j]], fit$y$values[rows, j]))
}

held_out_probabilities <- function(fit, rows) {
  truth <- one_hot(fit$y)[rows, , drop = FALSE]
  means <- held_out(predict_means(fit, design_points(fit$design, rows)), truth,
                    own_leverages(fit, rows))
  list(truth = truth, probabilities = nearest_probabilities(means, fit))
}

# A data frame with a row for each response column, or NULL if the fit has no distribution to score.
held_out_scores <- function(fit) {
  tryCatch(score_table(fit), kembed_error_numerical = function(interpolates) NULL)
}

score_table <- function(fit) {
  rows <- scored_rows(fit)
  weights <- fit$weights[rows]
  scores <- if (fit$calibrated) {
    lapply(fit$laws, `[[`, "scores")
  } else if (!is.null(response_levels(fit))) {
    list(class_scores(held_out_probabilities(fit, rows), weights))
  } else if (has_numeric_response(fit)) {
    Map(function(state, j) state_scores(state, fit$y$values[rows, j], weights),
        held_out_states(fit, rows), seq_along(fit$labels$y))
  }
  if (!is.null(scores)) data.frame(response = fit$labels$y, do.call(rbind, scores))
}

scored_rows <- function(fit) {
  held_rows(fit$design, max_loo_rows)
}

class_scores <- function(held_out, weights) {
  chosen <- cbind(seq_along(weights), max.col(held_out$probabilities, ties.method = "first"))
  c(brier = stats::weighted.mean(rowSums((held_out$truth - held_out$probabilities)^2), weights),
    accuracy = stats::weighted.mean(held_out$truth[chosen], weights))
}
