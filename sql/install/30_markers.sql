
-- Markers. A table is learned if it has a statistics object on ufl_qa.marker('options'). Planning
-- the table folds that expression, which loads the library; analyzing it calls mark_analyze.

CREATE TYPE ufl_qa.mark;
CREATE FUNCTION ufl_qa.mark_in(cstring) RETURNS ufl_qa.mark
  LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE AS 'boolin';
CREATE FUNCTION ufl_qa.mark_out(ufl_qa.mark) RETURNS cstring
  LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE AS 'boolout';
CREATE FUNCTION ufl_qa.mark_analyze(internal) RETURNS boolean
  LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'ufl_qa_mark_analyze';
CREATE TYPE ufl_qa.mark (
  INPUT = ufl_qa.mark_in, OUTPUT = ufl_qa.mark_out, ANALYZE = ufl_qa.mark_analyze, LIKE = boolean);

CREATE FUNCTION ufl_qa.marker_support(internal) RETURNS internal
  LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'ufl_qa_marker_support';
-- Not IMMUTABLE: the planner would call it with the user's rights, and a REVOKE would then break
-- every query on the table.
CREATE FUNCTION ufl_qa.marker(options text) RETURNS ufl_qa.mark
  LANGUAGE c STABLE PARALLEL SAFE SUPPORT ufl_qa.marker_support
  AS 'MODULE_PATHNAME', 'ufl_qa_marker';

CREATE VIEW ufl_qa.markers AS
  SELECT s.stxrelid AS relation, s.oid AS marker, s.stxnamespace AS schema, s.stxname AS name
  FROM pg_catalog.pg_statistic_ext s
  WHERE s.oid IN (
    SELECT d.objid FROM pg_catalog.pg_depend d
    WHERE d.classid = 'pg_catalog.pg_statistic_ext'::pg_catalog.regclass
      AND d.refclassid = 'pg_catalog.pg_proc'::pg_catalog.regclass
      AND d.refobjid = 'ufl_qa.marker'::pg_catalog.regproc);

CREATE VIEW ufl_qa.learnable_tables AS
  SELECT c.oid AS relation, c.relowner AS owner
  FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
  WHERE (c.relkind IN ('r', 'm', 'p') OR c.relkind = 'f' AND c.relispartition) AND c.relpersistence <> 't'
    AND n.nspname NOT IN ('pg_catalog', 'information_schema', 'ufl_qa')
    AND NOT EXISTS (
      SELECT FROM pg_catalog.pg_depend d
      WHERE d.classid = 'pg_catalog.pg_class'::pg_catalog.regclass AND d.objid = c.oid
        AND d.deptype = 'e');

-- Anyone can write a marker, so nothing but plain options is ever taken from one.
CREATE FUNCTION ufl_qa.marker_options(table_id oid) RETURNS text
  LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = off AS $$
  SELECT substring(array_to_string(pg_get_statisticsobjdef_expressions(marker), ',')
                   FROM '^ufl_qa\.marker\(''([a-z0-9_=. +-]*)''::text\)$')
  FROM ufl_qa.markers WHERE relation = table_id ORDER BY marker DESC LIMIT 1
$$;

CREATE FUNCTION ufl_qa.drop_markers(table_id oid, kept name) RETURNS void
  LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  other record;
BEGIN
  FOR other IN SELECT schema, name FROM ufl_qa.markers
               WHERE relation = table_id AND name IS DISTINCT FROM kept LOOP
    EXECUTE format('DROP STATISTICS %s.%I', other.schema::regnamespace, other.name);
  END LOOP;
END
$$;

-- Runs as the extension's owner. Beside its table, a marker would block DROP ROLE and break the
-- restore of one schema. Its name is random, so that a restored one meets no namesake.
CREATE FUNCTION ufl_qa.set_marker(table_id oid, options text) RETURNS void
  LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  new_name name := 'learned_' || replace(gen_random_uuid()::text, '-', '');
BEGIN
  IF options IS NOT NULL THEN
    EXECUTE format('CREATE STATISTICS ufl_qa.%I ON (ufl_qa.marker(%L)) FROM %s',
                   new_name, options, table_id::regclass);
  END IF;
  PERFORM ufl_qa.drop_markers(table_id, new_name);
END
$$;

REVOKE EXECUTE ON FUNCTION ufl_qa.marker_options, ufl_qa.drop_markers, ufl_qa.set_marker FROM PUBLIC;

COMMENT ON TYPE ufl_qa.mark IS 'Internal: the type of a marker, through which ANALYZE learns';
COMMENT ON FUNCTION ufl_qa.mark_in IS 'Internal: input of ufl_qa.mark';
COMMENT ON FUNCTION ufl_qa.mark_out IS 'Internal: output of ufl_qa.mark';
COMMENT ON FUNCTION ufl_qa.mark_analyze IS 'Internal: learns the table that is being analyzed';
COMMENT ON FUNCTION ufl_qa.marker_support IS 'Internal: folds a marker to a constant';
COMMENT ON FUNCTION ufl_qa.marker IS 'Internal: a statistics object on this marks a table as learned';
COMMENT ON VIEW ufl_qa.markers IS 'Internal: the statistics objects that mark tables as learned';
COMMENT ON VIEW ufl_qa.learnable_tables IS 'Internal: the tables that ufl_qa.learn() may mark';
COMMENT ON FUNCTION ufl_qa.marker_options IS 'Internal: the options in a table''s newest marker';
COMMENT ON FUNCTION ufl_qa.drop_markers IS 'Internal: drops a table''s markers, but for one';
COMMENT ON FUNCTION ufl_qa.set_marker IS 'Internal: replaces or removes a table''s marker';
