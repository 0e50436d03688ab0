-- A carrier's parcels in four partitions, with their senders and depots. Variable: size, in parcels.
SELECT greatest(:size / 20, 10) AS senders \gset

CREATE TABLE depots AS
SELECT 'DEP-' || to_hex(n * 37) AS depot, 'zone ' || pg_temp.pick(7) AS zone,
       pg_temp.pick(40)::smallint AS docks, (500 + 9000 * random())::numeric(7, 1) AS floor_area
FROM generate_series(1, 60) n;
CREATE TABLE senders AS
SELECT md5(n::text)::uuid AS sender, (ARRAY['private', 'shop', 'factory'])[pg_temp.pick(3, 2)] AS trade,
       date '2015-01-01' + pg_temp.pick(3000) AS joined,
       CASE WHEN random() > 0.02 THEN (5 * random())::numeric(3, 2) END AS rating
FROM generate_series(1, :senders) n;

CREATE TABLE parcels (
  parcel bigint, sender uuid, depot text, sent date, service text, fragile boolean,
  kilos numeric(8, 3), declared numeric(10, 2), distance real, hours float8
) PARTITION BY RANGE (sent);
SELECT format('CREATE TABLE parcels_%s PARTITION OF parcels FOR VALUES FROM (%L) TO (%L)',
              n, date '2024-01-01' + 90 * n, date '2024-01-01' + 90 * (n + 1))
FROM generate_series(0, 3) n \gexec
INSERT INTO parcels
SELECT n, md5(sender::text)::uuid, 'DEP-' || to_hex(37 * (1 + (sender + near) % 60)),
       date '2024-01-01' + (360 * (n - 1) / :size)::int,
       (ARRAY['ground', 'express', 'night', 'pallet', 'cold'])[service], random() < 0.02 * service,
       kilos, CASE WHEN random() > 0.1 THEN kilos * 40 * random() END, distance,
       9 * ln(distance) - 3 * service + sqrt(kilos) + 6 * random()
FROM (SELECT n, pg_temp.pick(:senders, 3) AS sender, pg_temp.pick(4, 2) AS near, pg_temp.pick(5, 2) AS service,
             exp(5 * random() - 1) AS kilos, 5 + 1500 * random() ^ 2 AS distance
      FROM generate_series(1::bigint, :size) n) drawn;

ALTER TABLE depots ADD PRIMARY KEY (depot);
ALTER TABLE senders ADD PRIMARY KEY (sender);
CREATE VIEW trips AS SELECT hours, kilos, declared, distance, fragile, service FROM parcels;
CREATE VIEW deliveries AS
SELECT hours, kilos, declared, distance, fragile, service, trade, joined, rating, zone, docks, floor_area
FROM parcels JOIN senders USING (sender) JOIN depots USING (depot);
CREATE TABLE messages AS SELECT to_jsonb(t) AS parsed, to_json(t) AS written FROM trips t WHERE random() < 0.25;
VACUUM ANALYZE;
CREATE TABLE saved AS SELECT ufl_qa.fit('trips', 'hours') AS model, ufl_qa.fit('deliveries', 'hours') AS joined_model;
