# Real regression data from CRAN packages, each as a data frame of complete cases with response `y`.
#
# The defaults were developed on the first two groups. The third was fixed beforehand, as every
# second name of an alphabetical list of sixteen, and is only ever reported.
data_packages <- c("carData", "gamlss.data", "ISLR2", "lars", "MASS", "mlbench", "palmerpenguins")

data_set <- function(package, name, response, drop = character(), prepare = identity) {
  function() {
    holder <- new.env()
    utils::data(list = name, package = package, envir = holder)
    data <- as.data.frame(prepare(holder[[name]]))
    inputs <- data[setdiff(names(data), c(response, drop))]
    names(inputs) <- make.names(names(inputs))
    droplevels(stats::na.omit(cbind(y = as.double(data[[response]]), inputs)))
  }
}

data_sets <- list(
  classic = list(
    mcycle = data_set("MASS", "mcycle", "accel"),
    geyser = data_set("MASS", "geyser", "duration"),
    Boston = data_set("MASS", "Boston", "medv"),
    airquality = data_set("datasets", "airquality", "Ozone"),
    quakes = data_set("datasets", "quakes", "depth", c("mag", "stations"))
  ),
  development = list(
    abdom = data_set("gamlss.data", "abdom", "y"),
    Bikeshare = data_set("ISLR2", "Bikeshare", "bikers", c("casual", "registered")),
    College = data_set("ISLR2", "College", "Outstate"),
    dbbmi = data_set("gamlss.data", "dbbmi", "bmi"),
    Hitters = data_set("ISLR2", "Hitters", "Salary"),
    penguins = data_set("palmerpenguins", "penguins", "body_mass_g",
                        prepare = function(unused) palmerpenguins::penguins),
    rent = data_set("gamlss.data", "rent", "R"),
    SLID = data_set("carData", "SLID", "wages")
  ),
  `set aside` = list(
    Auto = data_set("ISLR2", "Auto", "mpg", "name"),
    Carseats = data_set("ISLR2", "Carseats", "Sales"),
    Credit = data_set("ISLR2", "Credit", "Balance"),
    diabetes = data_set("lars", "diabetes", "y",
                        prepare = function(d) cbind(unclass(d$x), y = d$y)),
    Ozone = data_set("mlbench", "Ozone", "V4"),
    Prestige = data_set("carData", "Prestige", "prestige", "census"),
    Servo = data_set("mlbench", "Servo", "Class"),
    Wage = data_set("ISLR2", "Wage", "wage", c("logwage", "region"))
  )
)
