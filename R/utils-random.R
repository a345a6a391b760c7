# Fits draw from fixed streams of the engine's generator, and leave R's alone.
uniforms <- function(count, stream) {
  .Call(C_uniforms, count, stream)
}

# At most `size` of the rows 1 to n, in order: one at random from each of `size` equal stretches.
spread_rows <- function(n, size) {
  if (n <= size) {
    return(seq_len(n))
  }
  edges <- floor(seq(0, n, length.out = size + 1L))
  as_count(edges[-1L] - floor(uniforms(size, 0L) * diff(edges)))
}

# Shards may hold more rows than an integer counts.
as_count <- function(values) {
  if (max(values) <= .Machine$integer.max) as.integer(values) else values
}

# One draw from R's generator names a stream of the engine's, so that set.seed() is obeyed.
draw_seed <- function() {
  sample.int(.Machine$integer.max, 1L)
}

# Runs `code` as stats::simulate() asks: after set.seed(seed) and then with R's generator put back,
# or for a NULL seed from where the generator stands. The result's "seed" attribute says which.
with_simulation_seed <- function(seed, code) {
  check_that(is.null(seed) || (is_number(seed) && abs(seed) <= .Machine$integer.max), seed, "seed",
             "an integer")
  if (!exists(".Random.seed", globalenv())) stats::runif(1L)
  stream <- get(".Random.seed", globalenv())
  if (!is.null(seed)) {
    on.exit(assign(".Random.seed", stream, globalenv())) # nolint: object_name_linter. R's name.
    set.seed(seed)
  }
  structure(code,
            seed = if (is.null(seed)) stream else structure(seed, kind = as.list(RNGkind())))
}

# One column's position for each row of probabilities.
draw_codes <- function(probabilities, uniform) {
  codes <- rep(1, nrow(probabilities))
  for (j in seq_len(ncol(probabilities) - 1L)) {
    uniform <- uniform - probabilities[, j]
    codes <- codes + (uniform > 0)
  }
  codes
}

as_simulations <- function(draws) {
  structure(draws, names = paste0("sim_", seq_along(draws)), class = "data.frame",
            row.names = seq_len(NROW(draws[[1L]])))
}

# As runif(), from one fixed stream after another.
fixed_uniform <- function() {
  stream <- 0L
  function(count) {
    stream <<- stream + 1L
    uniforms(count, stream)
  }
}
