# Makes reference.json: a small made-up join, and what R, glmnet and sandwich say of it.
# Usage: Rscript reference.R > reference.json. Debian: r-cran-glmnet r-cran-sandwich r-cran-jsonlite.
set.seed(7)
draw <- function(count, spread = 1) round(rnorm(count, sd = spread), 2)
shops <- data.frame(shop = 1:12, size = 50 + draw(12, 10), region = rep(c("east", "north", "west"), 4))
ads <- data.frame(shop = c(1:12, 1:7, 2:4), reach = draw(22))
visits <- data.frame(visit = 1:60, shop = sample(12, 60, TRUE), a = draw(60), noise = draw(60),
                     kind = sample(c("p", "q", "r"), 60, TRUE), w = sample(4, 60, TRUE) / 2,
                     fold = sample(rep(1:5, 12)))
visits$b <- round(0.8 * visits$a, 2) + draw(60, 0.5)
visits$y <- round(with(visits, 2 * a - b + (kind == "q") * (1 + a) + 0.1 * shops$size[shop] + draw(60) * (1 + abs(a))), 2)
rows <- merge(merge(visits, shops), ads)
for (column in c("kind", "region")) rows[[column]] <- factor(paste0("=", rows[[column]]))
features <- c("a", "b", "noise", "kind", "size", "region", "reach")
everything <- reformulate(features, "y")
crossed <- update(everything, . ~ . + a:kind)

named <- function(values) as.list(setNames(values, sub("(Intercept)", "(intercept)", names(values), fixed = TRUE)))
errors <- function(covariance) named(sqrt(diag(covariance)))
plain <- lm(everything, rows)
weighted <- lm(crossed, rows, weights = w)
origin <- lm(update(everything, . ~ . - 1), rows)
robust <- lapply(list(plain = plain, weighted = weighted, origin = origin), function(fit) list(
  hc1 = errors(sandwich::vcovHC(fit, type = "HC1")),
  visit = errors(sandwich::vcovCL(fit, rows$visit, type = "HC1")),
  shop = errors(sandwich::vcovCL(fit, rows$shop, type = "HC1"))))

x <- model.matrix(plain)[, -1]
net <- function(fit, alpha, ...) fit(x, rows$y, family = gaussian(), alpha = alpha, thresh = 1e-22, maxit = 1e7, ...)
penalized <- lapply(c(ridge = 0, lasso = 1, elastic_net = 0.5), function(alpha) list(
  plain = named(coef(net(glmnet::glmnet, alpha, lambda = 0.15))[, 1]),
  weighted = named(coef(net(glmnet::glmnet, alpha, lambda = 0.15, weights = rows$w))[, 1]),
  cv_rmse = sqrt(net(glmnet::cv.glmnet, alpha, lambda = c(0.3, 0.15), weights = rows$w, foldid = rows$fold)$cvm[2])))
# glmnet ends its own path early once the fit stops changing.
first <- glmnet::glmnet(x, rows$y)$lambda[1]
validated <- net(glmnet::cv.glmnet, 1, lambda = first * 1e-4^(0:99 / 99), foldid = rows$fold)
tenths <- seq(1, 100, 11)
path <- list(lambda = validated$lambda[tenths], mse = validated$cvm[tenths], std_error = validated$cvsd[tenths],
             best = validated$lambda.min, estimates = named(coef(validated, "lambda.min")[, 1]))
held_out <- unlist(lapply(1:5, function(f) with(rows[rows$fold == f, ], y) - predict(lm(everything, rows[rows$fold != f, ]), rows[rows$fold == f, ])))

search <- function(direction, price) {
  start <- if (direction == "backward") lm(crossed, rows) else lm(y ~ 1, rows)
  fit <- step(start, crossed, direction = direction, k = price, trace = 0)
  list(moves = I(as.character(fit$anova$Step[-1])), aic = AIC(fit), bic = BIC(fit))
}
steps <- sapply(c("forward", "backward", "both"), simplify = FALSE,
                function(direction) list(aic = search(direction, 2), bic = search(direction, log(nrow(rows)))))

new <- data.frame(a = c(0.3, -4), b = c(1, 2), noise = 0, kind = c("p", "q"), size = c(45, 90), region = c("west", "east"), reach = 0.5)
coded <- transform(new, kind = paste0("=", kind), region = paste0("=", region))
intervals <- list(rows = new, plain = predict(plain, coded, interval = "prediction"),
                  origin = predict(origin, coded, interval = "prediction"),
                  weighted = predict(weighted, coded, interval = "prediction", level = 0.8, weights = 2))

answers <- list(tables = list(shops = shops, ads = ads, visits = visits), robust = robust, penalized = penalized, path = path,
                least_squares_cv_rmse = sqrt(mean(held_out^2)), steps = steps, intervals = intervals)
fields <- sapply(answers, function(answer) jsonlite::toJSON(answer, digits = I(13), auto_unbox = TRUE))
cat("{", paste0('"', names(fields), '": ', fields, collapse = ",\n"), "}", sep = "\n")
