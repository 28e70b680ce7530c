//! Finding a store in a database by its name, and making one.

use std::sync::Arc;

use super::session::{PATIENCE, Server, Session};
use crate::store::error::{FORMAT, Result, StoreError};

/// The number by which the store's rows are known.
pub fn find(session: &mut Session) -> Result<i32> {
    let query =
        sqlx::query_as("SELECT id, format FROM spondeo.stores WHERE name = $1").bind(session.server.url.store.clone());
    let (id, format): (i32, i32) =
        session.run(PATIENCE, async |it| query.fetch_optional(it).await)?.ok_or(StoreError::NoSuchStore)?;
    if format.cast_unsigned() > FORMAT { Err(StoreError::Newer(format.cast_unsigned())) } else { Ok(id) }
}

pub fn create_if_missing(server: &Arc<Server>) -> Result<()> {
    match find(&mut Session::new(server)) {
        Err(StoreError::NoSuchStore) => {
            let mut session = Session::new(server);
            begin_creating(&mut session)?;
            session.run(PATIENCE, async |it| sqlx::raw_sql("COMMIT").execute(it).await).map(drop)
        }
        found => found.map(drop),
    }
}

/// Starts a transaction that adds the store, and gives its number, unless the name is taken.
pub fn begin_creating(session: &mut Session) -> Result<Option<i32>> {
    create_schema(session)?;
    let insert = "INSERT INTO spondeo.stores (name, format) VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING id";
    let insert = sqlx::query_scalar(insert).bind(session.server.url.store.clone()).bind(FORMAT.cast_signed());
    session.run(PATIENCE, async |it| {
        sqlx::raw_sql("BEGIN ISOLATION LEVEL READ COMMITTED; SELECT spondeo.make_durable()").execute(&mut *it).await?;
        insert.fetch_optional(it).await
    })
}

/// An administrator may have made the empty schema, for a role that may not.
fn create_schema(session: &mut Session) -> Result<()> {
    let begin = "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock(x'53504400'::integer, 0)";
    let present = "SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'spondeo'), \
                   EXISTS (SELECT FROM pg_tables WHERE (schemaname, tablename) = ('spondeo', 'stores'))";
    session.run(PATIENCE, async |it| {
        sqlx::raw_sql(begin).execute(&mut *it).await?;
        let (has_schema, has_tables): (bool, bool) = sqlx::query_as(present).fetch_one(&mut *it).await?;
        let steps =
            [(has_schema, "CREATE SCHEMA spondeo"), (has_tables, include_str!("schema.sql")), (false, "COMMIT")];
        for (_, step) in steps.into_iter().filter(|(is_done, _)| !is_done) {
            sqlx::raw_sql(step).execute(&mut *it).await?;
        }
        Ok(())
    })
}
