-- Learned joins.

CREATE FUNCTION ufl_qa.learn_joins(queries text[])
  RETURNS SETOF ufl_qa.status LANGUAGE c AS 'MODULE_PATHNAME', 'ufl_qa_learn_joins';

-- Autovacuum reads these views, so they call nothing that locks a table.

CREATE VIEW ufl_qa.joinable_tables AS
  SELECT c.oid AS relation, c.relname AS name, c.relnamespace AS schema, c.relowner AS owner,
         pg_catalog.max(m.marker) AS marker
  FROM ufl_qa.markers m JOIN pg_catalog.pg_class c ON c.oid = m.relation
  WHERE NOT c.relispartition AND c.relpersistence <> 't'
  GROUP BY 1, 2, 3, 4;

CREATE VIEW ufl_qa.foreign_key_joins AS
  SELECT k.conrelid AS from_table, k.conkey AS from_columns,
         k.confrelid AS to_table, k.confkey AS to_columns
  FROM pg_catalog.pg_constraint k
  WHERE k.contype = 'f' AND k.conrelid IN (SELECT relation FROM ufl_qa.joinable_tables)
    AND k.confrelid IN (SELECT relation FROM ufl_qa.joinable_tables);

-- Joins that names suggest, between tables of one schema and one owner. The best guess for a column
-- has the highest score. Values have yet to bear them out. Of many keys with one name only the first
-- five are offered, or hundreds of like tables would be paired each with each.
CREATE VIEW ufl_qa.guessed_joins AS
  WITH columns AS (
    SELECT t.*, a.attnum AS number, a.attname,
           -- Without case, underscores and a table's initials: o_orderkey, OrderKey.
           replace(regexp_replace(lower(a.attname::text), '^[a-z]{1,3}_(?=.{5})', ''), '_', '') AS word,
           replace(lower(a.attname::text), '_', '') AS spelling
    FROM ufl_qa.joinable_tables t JOIN pg_catalog.pg_attribute a ON a.attrelid = t.relation
    WHERE a.attnum > 0 AND NOT a.attisdropped
  ), unique_keys AS MATERIALIZED (
    SELECT DISTINCT i.indrelid AS relation, (i.indkey::int2[])[0:i.indnkeyatts - 1] AS numbers
    FROM pg_catalog.pg_index i
    WHERE i.indisunique AND i.indpred IS NULL AND i.indexprs IS NULL
  ), nouns AS MATERIALIZED (
    -- The table's name, whole and without its prefixes, and what its singular may be.
    SELECT DISTINCT t.relation, regexp_replace(replace(stem, '_', ''), ending || '$', mended) AS noun
    FROM ufl_qa.joinable_tables t,
         unnest(ARRAY[lower(t.name::text), regexp_replace(lower(t.name::text), '^[^_]*_', '')]) stem,
         (VALUES ('', ''), ('s', ''), ('es', ''), ('ies', 'y')) plural (ending, mended)
  ), targets AS MATERIALIZED (
    -- The names by which other tables may refer to a column.
    SELECT c.relation, c.schema, c.owner, c.number, known_as, bool_or(says_table) AS says_table,
           row_number() OVER (PARTITION BY c.schema, c.owner, known_as
                              ORDER BY bool_or(says_table) DESC, c.relation, c.number) AS place
    FROM columns c JOIN nouns n USING (relation)
      LEFT JOIN unique_keys u ON u.relation = c.relation AND u.numbers = ARRAY[c.number],
      LATERAL (SELECT c.word IN ('id', 'key', 'code', 'no', 'number', 'name', 'uuid', 'pk') AS is_plain,
                      c.word IN (noun, noun || 'id', noun || 'key', noun || 'code') AS says_table) kind,
      unnest(CASE WHEN is_plain THEN ARRAY[noun || c.word, noun] ELSE ARRAY[c.word, c.spelling] END) known_as
    WHERE u.relation IS NOT NULL OR says_table OR c.word = 'id'
    GROUP BY 1, 2, 3, 4, 5
  ), composite_keys AS MATERIALIZED (
    SELECT u.relation, u.numbers,
           row_number() OVER (PARTITION BY c.schema, c.owner, array_agg(c.word ORDER BY c.number)
                              ORDER BY u.relation, u.numbers) AS place
    FROM unique_keys u JOIN columns c ON c.relation = u.relation AND c.number = ANY (u.numbers)
    WHERE cardinality(u.numbers) > 1 GROUP BY u.relation, u.numbers, c.schema, c.owner
  ), endings AS MATERIALIZED (
    -- owner_user_id may refer to users.
    SELECT c.*, ending
    FROM columns c,
         LATERAL (SELECT word UNION SELECT spelling
                  UNION SELECT right(spelling, n) FROM generate_series(5, length(spelling) - 1) n
                        WHERE spelling ~ '(id|key|sk|code)$') e (ending)
  )
  SELECT e.relation AS from_table, ARRAY[e.number] AS from_columns,
         t.relation AS to_table, ARRAY[t.number] AS to_columns,
         max(2 * length(e.ending) + t.says_table::int) AS score
  FROM endings e JOIN targets t ON (t.schema, t.owner, t.known_as) = (e.schema, e.owner, e.ending)
  WHERE t.place <= 5 AND (e.relation, e.number) <> (t.relation, t.number)
  GROUP BY e.relation, e.number, t.relation, t.number
  UNION ALL
  SELECT f.relation, array_agg(f.number ORDER BY t.number),
         t.relation, array_agg(t.number ORDER BY t.number), 0
  FROM composite_keys u JOIN columns t ON t.relation = u.relation AND t.number = ANY (u.numbers)
    JOIN columns f ON (f.schema, f.owner, f.word) = (t.schema, t.owner, t.word)
  WHERE u.place <= 5 AND f.relation <> t.relation AND t.word <> 'id'
  GROUP BY f.relation, t.relation, u.numbers HAVING count(*) = cardinality(u.numbers);

COMMENT ON FUNCTION ufl_qa.learn_joins IS 'Adds the equi-joins in these queries to the learned ones';
COMMENT ON VIEW ufl_qa.joinable_tables IS 'Internal: the learned tables that are no partitions';
COMMENT ON VIEW ufl_qa.foreign_key_joins IS 'Internal: the foreign keys between learned tables';
COMMENT ON VIEW ufl_qa.guessed_joins IS 'Internal: the joins that the names of columns suggest';
