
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

-- Anyone's pg_dump must be able to read this. A regrole would fail a restore that lacks the role.
CREATE TABLE ufl_qa.learning_roles (learner name PRIMARY KEY);
GRANT SELECT ON ufl_qa.learning_roles TO PUBLIC;
SELECT pg_catalog.pg_extension_config_dump('ufl_qa.learning_roles', '');

COMMENT ON FUNCTION ufl_qa.refuse_refresh IS 'Internal: keeps ufl_qa.store unreadable';
COMMENT ON MATERIALIZED VIEW ufl_qa.store IS 'Internal: the learned models; see ufl_qa.status';
COMMENT ON FUNCTION ufl_qa.erase_orphans IS 'Internal: erases models that have lost their table or marker';
COMMENT ON TABLE ufl_qa.learning_roles IS 'The roles that called ufl_qa.learn(), whose new tables are learned';
