
-- Event triggers keep markers and models in step with the schema. Those that see tables are not in C,
-- so that DDL goes on working on a server that has lost the library.

CREATE FUNCTION ufl_qa.has_library() RETURNS boolean
  LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN ufl_qa.version() IS NOT NULL;
EXCEPTION WHEN OTHERS THEN  -- A file that is there but won't load gives any of several errors.
  RETURN false;
END
$$;

CREATE FUNCTION ufl_qa.before_statistics() RETURNS event_trigger
  LANGUAGE c AS 'MODULE_PATHNAME', 'ufl_qa_before_statistics';

-- Leaves a table one marker, in our schema, after LIKE copied one or a restore brought another.
CREATE FUNCTION ufl_qa.adopt_marker(marker_id oid) RETURNS void
  LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  made record;
BEGIN
  SELECT m.*, relowner, relpersistence <> 't' AS may_stay, name ~ '^learned_(all_)?[0-9a-f]{32}$' AS is_dumped
  INTO made FROM ufl_qa.markers m JOIN pg_class c ON c.oid = relation WHERE marker = marker_id;
  IF NOT FOUND THEN
    RETURN;
  ELSIF made.is_dumped AND made.name ^@ 'learned_all_' AND NOT ufl_qa.owner_learns(made.relation) THEN
    PERFORM ufl_qa.add_learner(made.relowner);
  END IF;
  IF made.schema = 'ufl_qa'::regnamespace THEN
    PERFORM ufl_qa.drop_markers(made.relation, made.name);
  ELSE
    -- The dump's next statement names the marker.
    PERFORM ufl_qa.set_marker(
      made.relation, CASE WHEN made.may_stay THEN ufl_qa.marker_options(made.relation) END,
      CASE WHEN made.is_dumped AND NOT ufl_qa.is_taken(made.name) THEN made.name END);
  END IF;
END
$$;

CREATE FUNCTION ufl_qa.attached_by(command pg_ddl_command) RETURNS oid
  LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'ufl_qa_attached_by';

-- Gives a marked table's options to the partition that this command has attached, and to those under
-- it, unless they have their own. Other partitions may have been forgotten on purpose.
CREATE FUNCTION ufl_qa.mark_attached(parent oid) RETURNS void
  LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  options text := ufl_qa.marker_options(parent);
BEGIN
  IF options IS NOT NULL THEN
    PERFORM ufl_qa.set_marker(relation, options)
    FROM pg_event_trigger_ddl_commands(), pg_partition_tree(ufl_qa.attached_by(command))
    JOIN ufl_qa.learnable_tables t ON relation = relid
    WHERE objid = parent AND NOT EXISTS (SELECT FROM ufl_qa.markers m WHERE m.relation = t.relation);
  END IF;
END
$$;

CREATE FUNCTION ufl_qa.mark_new_table(table_id oid) RETURNS void
  LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  parent oid;
BEGIN
  IF NOT EXISTS (SELECT FROM ufl_qa.learnable_tables WHERE relation = table_id)
     OR EXISTS (SELECT FROM ufl_qa.markers WHERE relation = table_id) THEN
    RETURN;
  END IF;
  SELECT inhparent INTO parent FROM pg_inherits JOIN pg_class c ON c.oid = inhrelid
  WHERE inhrelid = table_id AND c.relispartition;
  IF FOUND THEN
    PERFORM ufl_qa.set_marker(table_id, ufl_qa.marker_options(parent));
  ELSIF ufl_qa.owner_learns(table_id) THEN
    PERFORM ufl_qa.set_marker(table_id, '');
  END IF;
END
$$;

CREATE FUNCTION ufl_qa.after_ddl() RETURNS event_trigger
  LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  command record;
BEGIN
  -- Copied markers come first: their options go before the defaults.
  FOR command IN SELECT DISTINCT object_type = 'statistics object' AS is_marker, objid, command_tag
                 FROM pg_event_trigger_ddl_commands()
                 WHERE NOT in_extension
                   AND (object_type IN ('statistics object', 'rule')
                        OR object_type IN ('table', 'materialized view', 'foreign table')
                           AND schema_name <> 'pg_temp')
                 ORDER BY is_marker DESC, objid LOOP
    IF command.command_tag = 'CREATE RULE' THEN
      -- Before PostgreSQL 16, a rule can turn a table into a view.
      PERFORM ufl_qa.drop_markers(c.oid) FROM pg_rewrite r JOIN pg_class c ON c.oid = ev_class
      WHERE r.oid = command.objid AND relkind = 'v';
    ELSIF NOT ufl_qa.has_library() THEN
      RETURN;  -- A marker would make the table unreadable.
    ELSIF command.is_marker THEN
      PERFORM ufl_qa.adopt_marker(command.objid);
    ELSIF command.command_tag NOT LIKE 'ALTER %' THEN
      PERFORM ufl_qa.mark_new_table(command.objid);
    ELSE
      PERFORM ufl_qa.rename_marker(command.objid);  -- It may have another owner.
      PERFORM ufl_qa.mark_attached(oid) FROM pg_class WHERE oid = command.objid AND relkind = 'p';
    END IF;
  END LOOP;
END
$$;

CREATE FUNCTION ufl_qa.after_drop() RETURNS event_trigger
  LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  marker_was_named boolean;
BEGIN
  SELECT bool_or(original) INTO marker_was_named FROM pg_event_trigger_dropped_objects()
  WHERE object_type = 'statistics object' AND NOT is_temporary;
  IF marker_was_named IS NULL THEN
    RETURN;
  ELSIF NOT ufl_qa.has_library() THEN
    RETURN;  -- Dropping markers is the way out for such a server.
  ELSIF marker_was_named THEN
    PERFORM ufl_qa.erase_orphans(NULL);  -- Nothing tells its table any more.
  ELSE
    PERFORM ufl_qa.erase_orphans(objid) FROM pg_event_trigger_dropped_objects()
    WHERE object_type IN ('table', 'materialized view', 'foreign table');
  END IF;
END
$$;

CREATE EVENT TRIGGER ufl_qa_before_statistics ON ddl_command_start
  WHEN TAG IN ('CREATE STATISTICS') EXECUTE FUNCTION ufl_qa.before_statistics();
CREATE EVENT TRIGGER ufl_qa_after_ddl ON ddl_command_end
  WHEN TAG IN ('CREATE TABLE', 'CREATE TABLE AS', 'SELECT INTO', 'CREATE MATERIALIZED VIEW',
               'CREATE FOREIGN TABLE', 'CREATE SCHEMA', 'CREATE STATISTICS', 'CREATE RULE',
               'ALTER TABLE', 'ALTER MATERIALIZED VIEW', 'ALTER FOREIGN TABLE')
  EXECUTE FUNCTION ufl_qa.after_ddl();
CREATE EVENT TRIGGER ufl_qa_after_drop ON sql_drop EXECUTE FUNCTION ufl_qa.after_drop();
ALTER EVENT TRIGGER ufl_qa_after_drop ENABLE ALWAYS;

REVOKE EXECUTE ON FUNCTION ufl_qa.adopt_marker, ufl_qa.attached_by, ufl_qa.mark_attached,
  ufl_qa.mark_new_table, ufl_qa.has_library, ufl_qa.before_statistics, ufl_qa.after_ddl,
  ufl_qa.after_drop FROM PUBLIC;

COMMENT ON FUNCTION ufl_qa.has_library IS 'Internal: whether the library can be loaded';
COMMENT ON FUNCTION ufl_qa.before_statistics IS 'Internal: the body of ufl_qa_before_statistics';
COMMENT ON FUNCTION ufl_qa.adopt_marker IS 'Internal: makes a new marker its table''s only one';
COMMENT ON FUNCTION ufl_qa.attached_by IS 'Internal: the partition that a command has attached';
COMMENT ON FUNCTION ufl_qa.mark_attached IS 'Internal: marks a partition that joins a learned table';
COMMENT ON FUNCTION ufl_qa.mark_new_table IS 'Internal: marks a new table if its parent or its owner asks for it';
COMMENT ON FUNCTION ufl_qa.after_ddl IS 'Internal: the body of ufl_qa_after_ddl';
COMMENT ON FUNCTION ufl_qa.after_drop IS 'Internal: the body of ufl_qa_after_drop';
COMMENT ON EVENT TRIGGER ufl_qa_before_statistics IS 'Lets the owner of a table restore its marker';
COMMENT ON EVENT TRIGGER ufl_qa_after_ddl IS 'Marks new tables and partitions for learning';
COMMENT ON EVENT TRIGGER ufl_qa_after_drop IS 'Erases the models of dropped tables';
