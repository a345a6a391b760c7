kernel_cases <- function(h) {
  radial <- function(profile) function(x, y) profile(plain_distances(x, y, h))
  case <- function(kernel, formula) list(kernel = kernel, formula = formula)
  per_column <- function(j) h[min(j, length(h))]
  list(
    case(kernel_gaussian(h), radial(function(r) exp(-r^2 / 2))),
    case(kernel_laplace(h), radial(function(r) exp(-r))),
    case(kernel_laplace(h, "manhattan"), function(x, y) {
      exp(-sum_over_columns(x, y, function(d, j) abs(d) / per_column(j)))
    }),
    case(kernel_matern(h, 0.5), radial(function(r) exp(-r))),
    case(kernel_matern(h), radial(function(r) (1 + sqrt(3) * r) * exp(-sqrt(3) * r))),
    case(kernel_matern(h, 2.5),
         radial(function(r) (1 + sqrt(5) * r + 5 * r^2 / 3) * exp(-sqrt(5) * r))),
    case(kernel_imq(h), radial(function(r) 1 / sqrt(1 + r^2))),
    case(kernel_periodic(2.5, h), function(x, y) {
      chord <- function(d, j) (2.5 / pi * sin(pi * d / 2.5) / per_column(j))^2
      exp(-sum_over_columns(x, y, chord) / 2)
    }),
    case(kernel_linear(), tcrossprod),
    case(kernel_polynomial(1, 0), tcrossprod),
    case(kernel_polynomial(6, 0.5), function(x, y) (tcrossprod(x, y) + 0.5)^6),
    case(kernel_delta(), function(x, y) 1 * (plain_distances(x, y) == 0)),
    case(kernel_energy(), function(x, y) {
      (outer(sqrt(rowSums(x^2)), sqrt(rowSums(y^2)), `+`) - plain_distances(x, y)) / 2
    }),
    case(kernel_custom(function(x, y) tcrossprod(tanh(x), tanh(y))),
         function(x, y) tcrossprod(tanh(x), tanh(y))),
    case(2 * (kernel_gaussian(h) + kernel_linear()) * (kernel_imq(1, columns = 1) * 3 +
                                                         kernel_custom(tcrossprod)),
         function(x, y) {
           2 * (plain_gaussian(x, y, h) + tcrossprod(x, y)) *
             (3 / sqrt(1 + plain_distances(x[, 1], y[, 1])^2) + tcrossprod(x, y))
         })
  )
}

for (width in c(1L, 3L, 7L, 45L)) {
  test_that(paste("every kernel matches its formula on every vector path at width", width), {
    withr::local_seed(width)
    x <- normal_matrix(83L, width)
    y <- rbind(normal_matrix(66L, width), x[1:2, , drop = FALSE], x[3:4, , drop = FALSE] + 1e-7)
    v <- normal_matrix(70L, 13L)
    for (case in c(kernel_cases(sqrt(width)), kernel_cases(sqrt(width) * runif(width, 0.5, 2)))) {
      cross <- case$formula(x, y)
      square <- case$formula(x, x)
      within <- 1e-13 * max(1, abs(square), abs(cross))
      on_each_path(function() {
        expect_close(gram(x, y, case$kernel), cross, within)
        own <- gram(x, kernel = case$kernel)
        expect_close(own, square, within)
        expect_identical(own, t(own))
        expect_close(gram_product(x, y, v, case$kernel), cross %*% v, 10 * within)
      })
    }
  })
}

test_that("the vector exp() is within one unit in the last place of the C library's", {
  withr::local_seed(1)
  a <- c(0, 2^-(1:60), runif(2e4, 0, 2), runif(2e4, 0, 708), log(2) * seq(0.5, 1020, by = 0.5))
  exact <- exp(-a)
  decay <- kernel_laplace(1, "manhattan")
  on_each_path(function() {
    expect_lte(max(abs(drop(gram(a, 0, decay)) - exact) / 2^(floor(log2(exact)) - 52)), 1)
    expect_identical(drop(gram(c(0, 709, 1e5, 1e300), 0, decay)), c(1, 0, 0, 0))
  })
})

test_that("a distance that overflows gives 0, not NaN", {
  kernels <- list(kernel_gaussian(1), kernel_laplace(1), kernel_matern(1), kernel_matern(1, 2.5),
                  kernel_imq(1))
  on_each_path(function() {
    for (kernel in kernels) expect_identical(gram(c(-1e200, 1e200), kernel = kernel), diag(2))
  })
})

test_that("extreme units neither overflow nor vanish", {
  for (unit in c(1e-200, 1e200)) {
    expect_close(gram(unit * trees, kernel = kernel_gaussian(9 * unit)),
                 plain_gaussian(trees, h = 9),
                 1e-14)
  }
})

test_that("a factor is its indicators, with one bandwidth", {
  data <- data.frame(size = c(1, 2, 4, 4), kind = c("b", "a", "c", "b"))
  encoded <- cbind(data$size, outer(data$kind, c("a", "b", "c"), `==`))
  expect_close(gram(data, kernel = kernel_gaussian(c(2, 3))),
               plain_gaussian(encoded, h = c(2, 3, 3, 3)), 1e-15)
  expect_identical(gram(data, kernel = kernel_linear()), tcrossprod(encoded))
  expect_identical(gram(data, kernel = kernel_custom(tcrossprod)), tcrossprod(encoded))
  expect_identical(gram(data, kernel = kernel_delta("kind")), 1 * outer(data$kind, data$kind, `==`))
  expect_refused(gram(data, kernel = kernel_periodic(2, 1)), "cannot take a factor", "kernel")
})

test_that("columns and bandwidths are matched by name", {
  expected <- plain_gaussian(trees[c("Girth", "Volume")], h = c(2, 9))
  kernel <- kernel_gaussian(c(Volume = 9, Girth = 2), columns = c("Girth", "Volume"))
  expect_close(gram(trees, kernel = kernel), expected, 1e-15)
  expect_close(gram(trees, kernel = kernel_gaussian(c(2, Inf, 9))), expected, 1e-15)
  expect_identical(gram(trees, kernel = kernel_gaussian(c(`50%` = 2))),
                   gram(trees, kernel = kernel_gaussian(2)))

  expect_refused(gram(trees, kernel = kernel_gaussian(1, "Age")), "no column Age", "kernel")
  expect_refused(gram(trees, kernel = kernel_gaussian(1, 4)), "no column 4", "kernel")
  expect_refused(gram(trees, kernel = kernel_gaussian(1:2)), "2 values.*3 columns", "kernel")
  expect_refused(gram(trees[1L], kernel = kernel_gaussian(c(Height = 1))), "lacks the column Girth")
  expect_refused(gram(trees, kernel = kernel_gaussian(c(Girth = 1))), "1 value.*3 col", "kernel")
  expect_refused(gram(trees, kernel = kernel_gaussian(c(a = 1, b = 1, c = 1))), "lacks the column")
})

test_that("constructors refuse bad settings by name", {
  for (bad in list(0, -1, NA, NA_real_, "1", numeric(), 1e-320)) {
    expect_refused(kernel_gaussian(bad), "`bandwidth`")
  }
  expect_refused(kernel_matern(nu = 2), "`nu` must be 0.5, 1.5 or 2.5, not 2")
  expect_refused(kernel_laplace(distance = "cosine"), "`distance`")
  expect_refused(kernel_periodic(), "`period` is missing")
  expect_refused(kernel_periodic(Inf), "`period`")
  expect_refused(kernel_polynomial(1.5), "`degree`")
  expect_refused(kernel_polynomial(2, -1), "`offset`")
  expect_refused(kernel_linear(c(1, 1)), "`columns`")
  expect_refused(kernel_custom("exp"), "`fun`")
})
