-- SQLite's functions that the scenarios look at their results with, so that one text serves both
-- databases. Millrace itself uses none of them.
CREATE FUNCTION joined(text, anyelement, text) RETURNS text LANGUAGE sql
  AS $$ SELECT coalesce(coalesce($1 || $3, '') || $2::text, $1) $$;
CREATE FUNCTION joined(text, anyelement) RETURNS text LANGUAGE sql
  AS $$ SELECT public.joined($1, $2, ',') $$;
CREATE AGGREGATE group_concat(anyelement, text) (sfunc = joined, stype = text);
CREATE AGGREGATE group_concat(anyelement) (sfunc = joined, stype = text);

CREATE FUNCTION added(numeric, text) RETURNS numeric LANGUAGE sql STRICT
  AS $$ SELECT $1 + $2::numeric $$;
CREATE FUNCTION added(numeric, boolean) RETURNS numeric LANGUAGE sql STRICT
  AS $$ SELECT $1 + $2::integer $$;
CREATE AGGREGATE sum(text) (sfunc = added, stype = numeric, initcond = 0);
CREATE AGGREGATE sum(boolean) (sfunc = added, stype = numeric, initcond = 0);

CREATE FUNCTION quote(text) RETURNS text LANGUAGE sql AS $$ SELECT quote_nullable($1) $$;
CREATE FUNCTION quote(numeric) RETURNS text LANGUAGE sql
  AS $$ SELECT coalesce(trim_scale($1)::text, 'NULL') $$;
CREATE FUNCTION quote(bigint) RETURNS text LANGUAGE sql AS $$ SELECT coalesce($1::text, 'NULL') $$;
