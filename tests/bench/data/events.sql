-- A log of :rows events in the order of time. Customers differ in size, a customer has a region,
-- and the amount and the status depend on the kind.
CREATE TABLE customers AS
SELECT id, id % 12 AS region, pg_temp.pick(5, 2) AS plan FROM generate_series(1, :rows / 300) id;
ALTER TABLE customers ADD PRIMARY KEY (id);

CREATE TABLE events AS
SELECT timestamp '2025-01-01' + interval '365 days' * (id::float8 / :rows) AS at, id, customer,
       customer % 12 AS region, kind, (kind * 40 * random())::int AS amount,
       CASE WHEN random() < 0.02 * kind THEN 'bad' WHEN random() < 0.2 THEN 'new' ELSE 'ok' END AS status
FROM (SELECT id, pg_temp.pick(:rows / 300, 2) AS customer, pg_temp.pick(20, 2) AS kind
      FROM (SELECT generate_series(1, :rows) AS id) ids OFFSET 0) drawn;
VACUUM ANALYZE customers, events;
