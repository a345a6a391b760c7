# Every kind of plot, as the arguments of plot() or autoplot().
plot_cases <- function() {
  waits <- data.frame(day = as.Date("2020-01-01") + 7 * 1:60,
                      wait = as.difftime(cars$dist[c(1:50, 1:10)], units = "mins"))
  one <- cme(eruptions ~ waiting, faithful)
  several <- cme(mpg ~ wt + hp, mtcars)
  flowers <- cme(Species ~ ., iris)
  cycle <- kedmd(log(lynx))
  position <- sim_langevin(4000L, dt = 0.05)
  wells <- kedmd(position, delays = 1, differences = 0)
  plane <- kedmd(sim_langevin(1500L, dt = 0.2, potential = "triple_well"))
  test <- mmd_test(len ~ supp, ToothGrowth)
  list(
    list(one), list(one, "density"), list(one, "calibration"), list(one, "tuning"), list(several),
    list(several, along = "wt"), list(cme(len ~ supp, ToothGrowth)), list(cme(wait ~ day, waits)),
    list(flowers), list(flowers, along = "Petal.Width"), list(flowers, "calibration"),
    list(kme(precip)), list(kme(faithful)), list(kme(iris), columns = "Species"),
    list(witness(cars$dist[1:25], cars$dist[26:50])), list(gram_factor(faithful)), list(cycle),
    list(cycle, "modes"), list(cycle, "forecast"), list(wells, "eigenfunctions"),
    list(timescales(wells, 1:4)), list(ck_test(wells)), list(metastable_sets(wells, 2)),
    list(metastable_sets(plane, 3)), list(backtest(cycle, 4, origins = 6, refits = 1)), list(test),
    list(test, "witness"), list(cme_test(len ~ dose, ToothGrowth, ToothGrowth$supp == "OJ")),
    list(transition_test(sim_chain(199L), sim_chain(199L))), list(plane, "eigenfunctions", k = 2)
  )
}
