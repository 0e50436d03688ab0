-- A partition of 500 scans for each day. Variable: size, in partitions.
CREATE TABLE gates AS SELECT md5(n::text)::uuid AS gate, n % 9 AS hall FROM generate_series(1, 200) n;
ALTER TABLE gates ADD PRIMARY KEY (gate);
CREATE TABLE scans (day date, gate uuid, outcome text, seconds real, kilos numeric) PARTITION BY LIST (day);
SELECT format('CREATE TABLE scans_%s PARTITION OF scans FOR VALUES IN (%L)', n, date '2024-01-01' + n)
FROM generate_series(1, :size) n \gexec
INSERT INTO scans
SELECT date '2024-01-01' + day, md5(pg_temp.pick(200, 2)::text)::uuid, (ARRAY['read', 'retried', 'lost'])[tries],
       tries + random(), round((30 * random())::numeric, 2)
FROM (SELECT day, pg_temp.pick(3, 3) AS tries FROM generate_series(1, :size) day, generate_series(1, 500)) drawn;
VACUUM ANALYZE;
