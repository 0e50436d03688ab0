-- Orthogonal features that each gain about what AIC charges for a term, so that a search of the
-- subsets can rule out next to none. Variable: features (below 40).
SELECT string_agg(format('cosd(%s * angle) AS x_%s', n, n), ', ') AS waves,
       string_agg(format('%s * cosd(%s * angle)', (1 + n / 1000.0) * sqrt(2 / 1000.0), n), ' + ') AS effects
FROM generate_series(1, :features) n \gset
CREATE TABLE ties AS
SELECT :effects + cosd(40 * angle) AS y, :waves
FROM (SELECT 0.18 * (i - 0.5) AS angle FROM generate_series(1, 1000) i) angles;
