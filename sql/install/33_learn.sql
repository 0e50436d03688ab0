
-- Learned estimates.

CREATE FUNCTION ufl_qa.status_of(table_id oid)
  RETURNS TABLE (relation regclass, state text, learned_at timestamptz, changed_fraction float8,
                 bytes bigint, members text[], joins text[], note text)
  LANGUAGE c STRICT ROWS 1 AS 'MODULE_PATHNAME', 'ufl_qa_status_of';

CREATE VIEW ufl_qa.status AS
  SELECT m.relation::pg_catalog.regclass AS relation,
         s.state, s.learned_at, s.changed_fraction, s.bytes, s.members, s.joins, s.note
  FROM (SELECT DISTINCT relation FROM ufl_qa.markers) m, ufl_qa.status_of(m.relation) s;
GRANT SELECT ON ufl_qa.status TO PUBLIC;

CREATE FUNCTION ufl_qa.learn(relation regclass, budget text DEFAULT '2MB',
                             planner boolean DEFAULT true,
                             sample_fraction float8 DEFAULT NULL, clusters integer DEFAULT NULL,
                             min_support integer DEFAULT NULL)
  RETURNS SETOF ufl_qa.status LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME', 'ufl_qa_learn';
CREATE FUNCTION ufl_qa.learn()
  RETURNS SETOF ufl_qa.status LANGUAGE c AS 'MODULE_PATHNAME', 'ufl_qa_learn_owned';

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
COMMENT ON FUNCTION ufl_qa.set_planner IS 'Lets the planner use a table''s model, or not';
COMMENT ON FUNCTION ufl_qa.forget(regclass) IS 'Stops learning a table and erases its model';
COMMENT ON FUNCTION ufl_qa.forget() IS 'Stops learning every table that you own, and new ones';
