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
  as.integer(edges[-1L] - floor(uniforms(size, 0L) * diff(edges)))
}
