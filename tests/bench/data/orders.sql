-- Orders whose region follows from the shop, the price from the product, and one day from the other.
CREATE TABLE orders AS
SELECT id, shop, 'region ' || shop / 20 AS region, product,
       product % 97 * 10 + pg_temp.pick(30) AS price,
       sold_on, sold_on + pg_temp.pick(2 + shop % 9, 2) AS shipped_on
FROM (SELECT id, 1 + floor(400 * random() ^ 2)::int AS shop, 1 + floor(20000 * random() ^ 3)::int AS product,
             date '2030-01-01' + (id * 1000.0 / :rows)::int AS sold_on
      FROM (SELECT generate_series(1, :rows) AS id) ids OFFSET 0) drawn;
VACUUM ANALYZE orders;
