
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

-- It is written so that finding one table's marker never reads those of all the others.
CREATE VIEW ufl_qa.markers AS
  SELECT s.stxrelid AS relation, s.oid AS marker, s.stxnamespace AS schema, s.stxname AS name
  FROM pg_catalog.pg_statistic_ext s
  WHERE ('pg_catalog.pg_proc'::pg_catalog.regclass, 'ufl_qa.marker'::pg_catalog.regproc) IN (
    SELECT d.refclassid, d.refobjid FROM pg_catalog.pg_depend d
    WHERE d.classid = 'pg_catalog.pg_statistic_ext'::pg_catalog.regclass AND d.objid = s.oid OFFSET 0);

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

-- Under REPEATABLE READ the view also shows markers that were renamed or dropped since.
CREATE FUNCTION ufl_qa.present_markers(table_id oid) RETURNS SETOF text
  LANGUAGE sql SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = off AS $$
  SELECT identity FROM ufl_qa.markers, pg_identify_object('pg_statistic_ext'::regclass, marker, 0)
  WHERE relation = table_id AND identity IS NOT NULL
$$;

CREATE FUNCTION ufl_qa.drop_markers(table_id oid, kept name DEFAULT NULL) RETURNS void
  LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  marker text;
BEGIN
  FOR marker IN SELECT ufl_qa.present_markers(table_id) LOOP
    CONTINUE WHEN parse_ident(marker) = ARRAY['ufl_qa', kept::text];
    EXECUTE 'DROP STATISTICS ' || marker;
  END LOOP;
END
$$;

CREATE FUNCTION ufl_qa.owner_learns(table_id oid) RETURNS boolean
  LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN EXISTS (SELECT FROM pg_class c, ufl_qa.learning_roles
                 WHERE c.oid = table_id AND pg_has_role(learner::oid, relowner, 'USAGE'));
END
$$;

-- A dump holds nothing of ours but markers, so their names say whose new tables are learned.
CREATE FUNCTION ufl_qa.marker_name(table_id oid, token text) RETURNS name
  LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
  SELECT CASE WHEN ufl_qa.owner_learns(table_id) THEN 'learned_all_' ELSE 'learned_' END || token
$$;

CREATE FUNCTION ufl_qa.rename_marker(table_id oid) RETURNS void
  LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  new_name name;
  old_name name := (SELECT min(substring(marker FROM '^ufl_qa\.(learned_[a-z0-9_]+)$'))
                    FROM ufl_qa.present_markers(table_id) marker);
BEGIN
  IF old_name IS NULL THEN
    RETURN;
  END IF;
  new_name := ufl_qa.marker_name(table_id, right(old_name, 32));
  IF NOT ufl_qa.is_taken(new_name) THEN
    EXECUTE format('ALTER STATISTICS ufl_qa.%I RENAME TO %I', old_name, new_name);
  END IF;
END
$$;

CREATE FUNCTION ufl_qa.is_taken(marker_name name) RETURNS boolean
  LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
  SELECT EXISTS (SELECT FROM pg_statistic_ext
                 WHERE stxname = marker_name AND stxnamespace = 'ufl_qa'::regnamespace)
$$;

-- Runs as the extension's owner. Beside its table, a marker would block DROP ROLE and break the
-- restore of one schema. Its name is random, so that a restored one meets no namesake.
CREATE FUNCTION ufl_qa.set_marker(table_id oid, options text, new_name name DEFAULT NULL)
  RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  new_name := coalesce(new_name,
                       ufl_qa.marker_name(table_id, replace(gen_random_uuid()::text, '-', '')));
  IF options IS NOT NULL THEN
    EXECUTE format('CREATE STATISTICS ufl_qa.%I ON (ufl_qa.marker(%L)) FROM %s',
                   new_name, options, table_id::regclass);
  END IF;
  PERFORM ufl_qa.drop_markers(table_id, new_name);
END
$$;

REVOKE EXECUTE ON FUNCTION ufl_qa.marker_options, ufl_qa.present_markers, ufl_qa.drop_markers,
  ufl_qa.owner_learns, ufl_qa.marker_name, ufl_qa.rename_marker, ufl_qa.is_taken, ufl_qa.set_marker
  FROM PUBLIC;

COMMENT ON TYPE ufl_qa.mark IS 'Internal: the type of a marker, through which ANALYZE learns';
COMMENT ON FUNCTION ufl_qa.mark_in IS 'Internal: input of ufl_qa.mark';
COMMENT ON FUNCTION ufl_qa.mark_out IS 'Internal: output of ufl_qa.mark';
COMMENT ON FUNCTION ufl_qa.mark_analyze IS 'Internal: learns the table that is being analyzed';
COMMENT ON FUNCTION ufl_qa.marker_support IS 'Internal: folds a marker to a constant';
COMMENT ON FUNCTION ufl_qa.marker IS 'Internal: a statistics object on this marks a table as learned';
COMMENT ON VIEW ufl_qa.markers IS 'Internal: the statistics objects that mark tables as learned';
COMMENT ON VIEW ufl_qa.learnable_tables IS 'Internal: the tables that ufl_qa.learn() may mark';
COMMENT ON FUNCTION ufl_qa.marker_options IS 'Internal: the options in a table''s newest marker';
COMMENT ON FUNCTION ufl_qa.present_markers IS 'Internal: the names that a table''s markers have now';
COMMENT ON FUNCTION ufl_qa.drop_markers IS 'Internal: drops a table''s markers, but for one';
COMMENT ON FUNCTION ufl_qa.owner_learns IS 'Internal: whether new tables of this one''s owner are learned';
COMMENT ON FUNCTION ufl_qa.marker_name IS 'Internal: the name for a table''s marker';
COMMENT ON FUNCTION ufl_qa.rename_marker IS 'Internal: brings the name of a table''s marker up to date';
COMMENT ON FUNCTION ufl_qa.is_taken IS 'Internal: whether a marker has this name';
COMMENT ON FUNCTION ufl_qa.set_marker IS 'Internal: replaces or removes a table''s marker';
