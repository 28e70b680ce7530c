-- Format 2 on PostgreSQL. One database holds any number of stores.
--
-- Nothing here outlives a transaction on its connection, so a pooler may give each transaction to another one.

CREATE TABLE spondeo.stores (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE,
    format integer NOT NULL,
    -- The lease on writing: a random number that its holder chose, and when another may take it.
    holder bigint,
    expires timestamptz NOT NULL DEFAULT '-infinity'
);

-- The tables of ../schema.sql, told apart by `kind`, which counts them from 0. So one statement writes a whole commit.
-- Keys and values are bytes, because PostgreSQL's text cannot hold NUL.
CREATE TABLE spondeo.rows (
    store integer NOT NULL,
    kind smallint NOT NULL,
    key bytea NOT NULL,
    number bigint NOT NULL,
    value bytea NOT NULL,
    PRIMARY KEY (store, kind, key, number)
) WITH (autovacuum_vacuum_scale_factor = 0.02);

-- Values are compressed already.
ALTER TABLE spondeo.rows ALTER value SET STORAGE EXTERNAL;

-- Makes the transaction's commit wait for the disk and for any synchronous standby, whatever the server's default.
CREATE FUNCTION spondeo.make_durable() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF current_setting('synchronous_commit') <> 'remote_apply' THEN
        SET LOCAL synchronous_commit = on;
    END IF;
END $$;

-- Starts a write by the lease's holder, or says that the caller is not the holder. The lock lasts for the transaction,
-- and a new holder takes it before it reads the log. So no write can start under one holder and end under the next.
CREATE FUNCTION spondeo.fence(store_id integer, claimant bigint) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    lock_class CONSTANT integer := x'53504401'::integer;
BEGIN
    PERFORM spondeo.make_durable();
    IF NOT pg_try_advisory_xact_lock(lock_class, store_id) THEN
        IF NOT EXISTS (SELECT FROM spondeo.stores WHERE id = store_id AND holder = claimant) THEN
            RETURN false;
        END IF;
        -- A holder has one transaction at a time, so this one belongs to a process that was paused or cut off.
        PERFORM pg_terminate_backend(pid) FROM pg_locks
        WHERE (locktype, classid, objid, objsubid, granted) = ('advisory', lock_class::oid, store_id::oid, 2, true)
            AND database = (SELECT oid FROM pg_database WHERE datname = current_database());
        PERFORM pg_advisory_xact_lock(lock_class, store_id);
    END IF;
    RETURN EXISTS (SELECT FROM spondeo.stores WHERE id = store_id AND holder = claimant);
END $$;

-- Takes the lease if it has expired.
CREATE FUNCTION spondeo.claim(store_id integer, claimant bigint, length interval) RETURNS boolean
LANGUAGE plpgsql SET lock_timeout = '1s' AS $$
BEGIN
    UPDATE spondeo.stores SET holder = claimant, expires = clock_timestamp() + length
    WHERE id = store_id AND expires < clock_timestamp();
    IF NOT FOUND THEN
        RETURN false;
    END IF;
    RETURN spondeo.fence(store_id, claimant);
END $$;

-- Makes the lease last so much longer, if the caller still holds it.
CREATE FUNCTION spondeo.renew(store_id integer, claimant bigint, length interval) RETURNS boolean
LANGUAGE plpgsql SET lock_timeout = '1s' AS $$
BEGIN
    UPDATE spondeo.stores SET expires = clock_timestamp() + length WHERE id = store_id AND holder = claimant;
    RETURN FOUND;
END $$;

-- Starts a write by anyone else, such as a change of tokens. One that is paused holds up the next only for a while.
CREATE FUNCTION spondeo.begin_aside(store_id integer) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM spondeo.make_durable();
    SET LOCAL idle_in_transaction_session_timeout = '3s';
    PERFORM pg_advisory_xact_lock(x'53504402'::integer, store_id);
    RETURN true;
END $$;

-- The functions that follow must use the index: a plan that was made while the table was small is kept as it grows.

CREATE FUNCTION spondeo.range(integer, smallint, bytea, low bigint, high bigint, descending boolean, most integer)
RETURNS SETOF spondeo.rows LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET enable_sort = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    IF descending THEN
        RETURN QUERY SELECT * FROM spondeo.rows WHERE (store, kind, key) = ($1, $2, $3) AND number BETWEEN low AND high
        ORDER BY number DESC LIMIT most;
    ELSE
        RETURN QUERY SELECT * FROM spondeo.rows WHERE (store, kind, key) = ($1, $2, $3) AND number BETWEEN low AND high
        ORDER BY number LIMIT most;
    END IF;
END $$;

-- For each key and number, the last row of the key up to the number. `place` counts the pairs from 1.
CREATE FUNCTION spondeo.last_rows(integer, smallint, bytea[], bigint[])
RETURNS TABLE (place bigint, key bytea, number bigint, value bytea) LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET enable_sort = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN QUERY SELECT wanted.place, found.* FROM unnest($3, $4) WITH ORDINALITY AS wanted (key, high, place), LATERAL (
        SELECT r.key, r.number, r.value FROM spondeo.rows r
        WHERE (r.store, r.kind, r.key) = ($1, $2, wanted.key) AND r.number <= wanted.high ORDER BY r.number DESC LIMIT 1
    ) found;
END $$;

-- The rows that follow a key and a number.
CREATE FUNCTION spondeo.scan(integer, smallint, bytea, bigint, most integer)
RETURNS SETOF spondeo.rows LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET enable_sort = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN QUERY SELECT * FROM spondeo.rows WHERE (store, kind) = ($1, $2) AND (key, number) > ($3, $4)
    ORDER BY key, number LIMIT most;
END $$;

-- Deletes rows and gives them.
CREATE FUNCTION spondeo.take(integer, smallint, bytea, low bigint, high bigint)
RETURNS SETOF spondeo.rows LANGUAGE plpgsql
SET enable_seqscan = off SET lock_timeout = '1s' SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    PERFORM spondeo.make_durable();
    RETURN QUERY DELETE FROM spondeo.rows WHERE (store, kind, key) = ($1, $2, $3) AND number BETWEEN low AND high
    RETURNING *;
END $$;
