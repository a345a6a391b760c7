test_that("the matrix acts on its features as the regression does", {
  states <- embed(log(as.numeric(lynx)), 2)
  new <- states[1:9, ] + 0.1
  for (center in c(TRUE, FALSE)) {
    fit <- kedmd(states, kernel = kernel_gaussian(0.5), lambda = 1e-3, center = center)
    expect_close(leading_eigenvalues(operator_matrix(fit), 5L), eigenvalues(fit, 5), 1e-9)
    features <- function(rows) attr(operator_matrix(fit, newdata = rows), "features")
    weights <- plain_weights(plain_gaussian(states[-113L, ], h = 0.5),
                             plain_gaussian(states[-113L, ], new, 0.5), 1e-3, center)
    expect_close(features(new) %*% operator_matrix(fit), weights %*% features(states[-1L, ]), 1e-8)
    expect_close(unname(predict(as_cme(fit), new)), weights %*% states[-1L, ], 1e-8)
  }
})

test_that("a chain gives its transition frequencies and their stationary distribution", {
  withr::local_seed(1)
  chain <- sample(c("a", "b", "c"), 60L, replace = TRUE)
  frequencies <- unclass(prop.table(table(chain[-60L], chain[-1L], dnn = NULL), 1L))
  shares <- Re(eigen(t(frequencies))$vectors[, 1L])
  for (center in c(TRUE, FALSE)) {
    fit <- kedmd(chain, lambda = 0, center = center)
    expect_close(operator_matrix(fit), frequencies, 1e-12)
    expect_identical(rownames(operator_matrix(fit)), c("a", "b", "c"))
    expect_close(predict(stationary_law(fit), c("a", "b", "c")), shares / sum(shares), 1e-10)
  }
})

test_that("the stationary distribution is found from starts that do not follow it", {
  withr::local_seed(1)
  starts <- runif(5000L, -3, 4)
  law <- stationary_law(kedmd(starts, 0.6 * starts + rnorm(5000L, sd = 0.8)))
  expect_close(expected_value(law, function(x) cbind(1, x, x^2)), c(1, 0, 1), 0.15)
})

test_that("a reducible chain has no one stationary distribution", {
  fit <- kedmd(list(rep(c("a", "b"), length.out = 31L), rep(c("c", "d"), length.out = 11L)),
               lambda = 0)
  expect_refused(stationary_law(fit), "never meet")
})

test_that("as_cme() answers a cme's questions, on delay vectors", {
  regression <- as_cme(kedmd(log(lynx), delays = 2))
  new <- embed(log(lynx), 2)[1:3, ]
  expect_close(predict(regression, new)[, 2L], new[, 1L], 0.15)
  expect_identical(dim(predict(regression, new, "quantile")), c(3L, 5L, 2L))
  expect_output(print(summary(regression)), "next log\\(lynx\\)")
})
