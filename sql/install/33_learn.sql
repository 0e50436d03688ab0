
-- Learned estimates.

CREATE FUNCTION ufl_qa.status_of(table_id oid)
  RETURNS TABLE (relation regclass, state text, learned_at timestamptz, changed_fraction float8,
                 bytes bigint, members text[], joins text[], planner boolean, note text)
  LANGUAGE c STRICT ROWS 1 AS 'MODULE_PATHNAME', 'ufl_qa_status_of';

CREATE VIEW ufl_qa.status AS
  SELECT m.relation::pg_catalog.regclass AS relation,
         s.state, s.learned_at, s.changed_fraction, s.bytes, s.members, s.joins, s.planner, s.note
  FROM (SELECT DISTINCT relation FROM ufl_qa.markers) m, ufl_qa.status_of(m.relation) s;
GRANT SELECT ON ufl_qa.status TO PUBLIC;

CREATE FUNCTION ufl_qa.learn(relation regclass, budget text DEFAULT '2MB',
                             planner boolean DEFAULT true,
                             sample_fraction float8 DEFAULT NULL, clusters integer DEFAULT NULL,
                             min_support integer DEFAULT NULL)
  RETURNS SETOF ufl_qa.status LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME', 'ufl_qa_learn';
CREATE FUNCTION ufl_qa.learn()
  RETURNS SETOF ufl_qa.status LANGUAGE c AS 'MODULE_PATHNAME', 'ufl_qa_learn_owned';

CREATE FUNCTION ufl_qa.begin_learning(schema regnamespace, future boolean) RETURNS SETOF regclass
  LANGUAGE c AS 'MODULE_PATHNAME', 'ufl_qa_begin_learning';
CREATE FUNCTION ufl_qa.may_commit() RETURNS boolean
  LANGUAGE c AS 'MODULE_PATHNAME', 'ufl_qa_may_commit';
CREATE FUNCTION ufl_qa.mark_unless_locked(relation regclass, budget text, planner boolean)
  RETURNS boolean LANGUAGE c AS 'MODULE_PATHNAME', 'ufl_qa_mark_unless_locked';
CREATE FUNCTION ufl_qa.learn_unless_locked(relation regclass)
  RETURNS boolean LANGUAGE c AS 'MODULE_PATHNAME', 'ufl_qa_learn_unless_locked';

-- A procedure that commits can have no search path of its own.
CREATE PROCEDURE ufl_qa.learn_all(schema regnamespace DEFAULT NULL, budget text DEFAULT NULL,
                                  planner boolean DEFAULT NULL, INOUT skipped regclass[] DEFAULT NULL)
  LANGUAGE plpgsql AS $$
DECLARE
  relation pg_catalog.regclass;
  marked pg_catalog.regclass[];
  commits boolean := ufl_qa.may_commit();
  -- Tables to come are learned with the defaults, so only a call that asks for those covers them.
  tables pg_catalog.regclass[] := ARRAY(
    SELECT ufl_qa.begin_learning(schema, schema IS NULL AND budget IS NULL AND planner IS NOT FALSE));
BEGIN
  skipped := '{}';
  -- All are marked first, so that the joins among them are learned once.
  FOREACH relation IN ARRAY tables LOOP
    IF commits THEN
      COMMIT;
    END IF;
    IF ufl_qa.mark_unless_locked(relation, budget, planner) THEN
      marked := pg_catalog.array_append(marked, relation);
    END IF;
  END LOOP;
  FOREACH relation IN ARRAY tables LOOP
    IF commits THEN
      COMMIT;
    END IF;
    IF pg_catalog.array_position(marked, relation) IS NOT NULL THEN
      CONTINUE WHEN ufl_qa.learn_unless_locked(relation);
    END IF;
    skipped := pg_catalog.array_append(skipped, relation);
    RAISE WARNING 'skipped %, which is locked', relation USING HINT = 'Learn it later.';
  END LOOP;
  IF pg_catalog.array_length(tables, 1) IS NULL THEN
    RAISE WARNING 'the current role owns no table to learn';
  END IF;
END
$$;

CREATE FUNCTION ufl_qa.set_planner(relation regclass, planner boolean) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'ufl_qa_set_planner';

CREATE FUNCTION ufl_qa.forget(relation regclass) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'ufl_qa_forget';
CREATE FUNCTION ufl_qa.forget() RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'ufl_qa_forget_owned';

COMMENT ON FUNCTION ufl_qa.status_of IS 'Internal: one row of ufl_qa.status';
COMMENT ON VIEW ufl_qa.status IS 'The learned tables and partitions that you own or may read in full';
COMMENT ON FUNCTION ufl_qa.learn(regclass, text, boolean, float8, integer, integer) IS
  'Learns a table now, and again at each ANALYZE';
COMMENT ON FUNCTION ufl_qa.learn() IS 'Learns every table that you own, now and in future';
COMMENT ON FUNCTION ufl_qa.begin_learning IS 'Internal: the tables that ufl_qa.learn_all learns';
COMMENT ON FUNCTION ufl_qa.may_commit IS 'Internal: whether the calling procedure is outside a transaction block';
COMMENT ON FUNCTION ufl_qa.mark_unless_locked IS 'Internal: the first step of ufl_qa.learn_all';
COMMENT ON FUNCTION ufl_qa.learn_unless_locked IS 'Internal: the second step of ufl_qa.learn_all';
COMMENT ON PROCEDURE ufl_qa.learn_all IS
  'Learns your tables one transaction at a time, and lists those that were locked';
COMMENT ON FUNCTION ufl_qa.set_planner IS 'Lets the planner use a table''s model, or not';
COMMENT ON FUNCTION ufl_qa.forget(regclass) IS 'Stops learning a table and erases its model';
COMMENT ON FUNCTION ufl_qa.forget() IS 'Stops learning every table that you own, and new ones';
