
-- The store. Models hold users' data, so they live where no SQL can read them, pg_dump leaves them
-- out and no publication sends them: in a materialized view that is never populated.

CREATE FUNCTION ufl_qa.refuse_refresh() RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  RAISE 'ufl_qa.store cannot be refreshed'
    USING ERRCODE = 'feature_not_supported', HINT = 'ANALYZE a table to learn it again.';
END
$$;

CREATE MATERIALIZED VIEW ufl_qa.store (section, relation, part, generation, total_bytes, bytes)
  -- Truncating it would take a lock that cancels queries on a standby.
  WITH (vacuum_truncate = off) AS
  SELECT 0, 0::oid, 0, 0::bigint, 0, ''::bytea WHERE ufl_qa.refuse_refresh()
  WITH NO DATA;
ALTER MATERIALIZED VIEW ufl_qa.store ALTER bytes SET STORAGE PLAIN, ALTER bytes SET STATISTICS 0,
  ALTER total_bytes SET STATISTICS 0;
CREATE INDEX store_key ON ufl_qa.store (section, relation, part);

CREATE FUNCTION ufl_qa.erase_orphans(table_id oid) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'ufl_qa_erase_orphans';
REVOKE EXECUTE ON FUNCTION ufl_qa.erase_orphans FROM PUBLIC;

-- These are in the store too. A table of ours would be in every publication FOR ALL TABLES.
CREATE FUNCTION ufl_qa.learners() RETURNS SETOF regrole
  LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME', 'ufl_qa_learners';
CREATE FUNCTION ufl_qa.add_learner(learner oid) RETURNS void
  LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'ufl_qa_add_learner';
REVOKE EXECUTE ON FUNCTION ufl_qa.add_learner FROM PUBLIC;

CREATE VIEW ufl_qa.learning_roles AS
  SELECT r.oid::pg_catalog.regrole AS learner FROM pg_catalog.pg_roles r
  WHERE r.oid IN (SELECT ufl_qa.learners()::pg_catalog.oid);
GRANT SELECT ON ufl_qa.learning_roles TO PUBLIC;

COMMENT ON FUNCTION ufl_qa.refuse_refresh IS 'Internal: keeps ufl_qa.store unreadable';
COMMENT ON MATERIALIZED VIEW ufl_qa.store IS 'Internal: the learned models; see ufl_qa.status';
COMMENT ON FUNCTION ufl_qa.erase_orphans IS 'Internal: erases models that have lost their table or marker';
COMMENT ON FUNCTION ufl_qa.learners IS 'Internal: the rows of ufl_qa.learning_roles';
COMMENT ON FUNCTION ufl_qa.add_learner IS 'Internal: adds to ufl_qa.learning_roles';
COMMENT ON VIEW ufl_qa.learning_roles IS 'The roles that called ufl_qa.learn(), whose new tables are learned';
