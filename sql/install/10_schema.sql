\echo Use "CREATE EXTENSION ufl_qa" to load this file. \quit

-- Others may create objects in the extension's schema. A function or an operator there that fits
-- better than the built-in one would be bound into our views, which run as a superuser.
SET LOCAL search_path = pg_catalog, pg_temp;

-- An ORM's schema dump makes the schema before the extension. Whoever can create objects in it could
-- have them called in place of ours, so it is taken over only if nobody but superusers can, or has.
DO $$
DECLARE
  made pg_namespace := (SELECT n FROM pg_namespace n WHERE nspname = 'ufl_qa');
  fault text;
  creator text;
BEGIN
  IF made.oid IS NULL THEN
    CREATE SCHEMA ufl_qa;
  ELSIF NOT (SELECT rolsuper FROM pg_roles WHERE oid = made.nspowner) THEN
    fault := format('It belongs to %s, who is not a superuser.', made.nspowner::regrole);
  ELSIF EXISTS (SELECT FROM pg_depend
                WHERE refclassid = 'pg_namespace'::regclass AND refobjid = made.oid
                  AND classid <> 'pg_extension'::regclass) THEN
    fault := 'It is not empty.';
  END IF;

  FOR creator IN SELECT coalesce(quote_ident(rolname), 'PUBLIC')
                 FROM pg_namespace, aclexplode(nspacl) LEFT JOIN pg_roles r ON r.oid = grantee
                 WHERE nspname = 'ufl_qa' AND privilege_type = 'CREATE' AND rolsuper IS NOT TRUE LOOP
    IF made.oid IS NULL THEN  -- Default privileges gave it.
      EXECUTE format('REVOKE CREATE ON SCHEMA ufl_qa FROM %s', creator);
    ELSE
      fault := coalesce(fault, format('%s may create objects in it.', creator));
    END IF;
  END LOOP;
  IF fault IS NOT NULL THEN
    RAISE 'schema "ufl_qa" already exists and cannot be trusted'
      USING ERRCODE = 'duplicate_schema', DETAIL = fault,
            HINT = 'Drop or rename the schema. The extension makes its own.';
  END IF;

  -- As a member it goes with DROP EXTENSION. No extension can have the schema that it is in as one.
  IF made.oid <> (SELECT extnamespace FROM pg_extension WHERE extname = 'ufl_qa') THEN
    ALTER EXTENSION ufl_qa ADD SCHEMA ufl_qa;
  END IF;
END
$$;
COMMENT ON SCHEMA ufl_qa IS 'Regression over joins, learned planner estimates and approximate counts';
GRANT USAGE ON SCHEMA ufl_qa TO PUBLIC;

