//! Tokens, of which the store keeps only the hashes.

use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::error::{Result, StoreError};
use super::storage::backend::{ALL, Order, Row, Table};
use super::storage::database::Database;
use super::storage::encoding::decode;
use crate::values::Text;

/// The property that counts the times that tokens were issued or revoked.
pub(super) const TOKEN_CHANGES: &str = "token changes";

/// Whom a token stands for.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Bearer {
    /// Speaks as this agent, and sees what it witnessed.
    Agent(Text),
    /// Reads everything and says nothing.
    Auditor,
}

/// What the store knows of a token.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Token {
    /// Its number, from 1, which is no secret.
    pub number: u64,
    /// Whom it stands for.
    pub bearer: Bearer,
    /// Whether it has stopped working.
    pub is_revoked: bool,
    #[serde(skip)]
    pub(super) hash: [u8; 32],
}

impl Token {
    /// Whether this is the token with that secret.
    pub fn has_secret(&self, secret: &str) -> bool {
        self.hash == hash(secret)
    }

    fn read(row: Row<'_>) -> Result<Self> {
        Ok(Self { hash: row.key.try_into().map_err(StoreError::damaged)?, ..decode(row.value)? })
    }
}

/// A secret has 256 random bits, so there is nothing for a slow hash or a salt to protect.
pub(crate) fn hash(secret: &str) -> [u8; 32] {
    Sha256::digest(secret).into()
}

/// Where tokens are kept. A store of format 1 has a table of its own, which an earlier release may be serving from.
pub(super) trait TokenTable {
    /// Every token that was ever issued, in order.
    fn all(&self) -> Result<Vec<Token>>;

    /// Saves the tokens that `change` makes of all that there are, in one transaction, and gives them.
    fn update(&self, change: &dyn Fn(Vec<Token>) -> Vec<Token>) -> Result<Vec<Token>>;

    fn is_empty(&self) -> Result<bool> {
        Ok(self.all()?.is_empty())
    }

    fn find(&self, secret: &str) -> Result<Option<Token>> {
        Ok(self.all()?.into_iter().find(|token| token.has_secret(secret)))
    }

    /// Makes a token, and gives it with its secret.
    fn issue(&self, bearer: Bearer) -> Result<(Token, String)> {
        let mut random = [0; 32];
        getrandom::fill(&mut random).map_err(StoreError::failed)?;
        let secret = format!("spondeo_{}", hex::encode(random));
        let mut issued = self.update(&|all| {
            let number = all.last().map_or(1, |last| last.number + 1);
            vec![Token { number, bearer: bearer.clone(), is_revoked: false, hash: hash(&secret) }]
        })?;
        Ok((issued.remove(0), secret))
    }
}

impl TokenTable for Database {
    fn all(&self) -> Result<Vec<Token>> {
        let mut all = Vec::new();
        self.scan(Table::Credentials, &mut |row| {
            Token::read(row).map(|token| all.push(token)).map(ControlFlow::Continue)
        })?;
        all.sort_by_key(|token| token.number);
        Ok(all)
    }

    fn update(&self, change: &dyn Fn(Vec<Token>) -> Vec<Token>) -> Result<Vec<Token>> {
        self.writing(|| {
            let changed = change(self.all()?);
            changed
                .iter()
                .try_for_each(|token| self.put_value(Table::Credentials, &token.hash, token.number, token))?;
            self.set_property(TOKEN_CHANGES, &(self.property::<u64>(TOKEN_CHANGES)? + 1))?;
            Ok(changed)
        })
    }

    fn is_empty(&self) -> Result<bool> {
        let mut is_empty = true;
        self.scan(Table::Credentials, &mut |_| {
            is_empty = false;
            Ok(ControlFlow::Break(()))
        })?;
        Ok(is_empty)
    }

    fn find(&self, secret: &str) -> Result<Option<Token>> {
        self.first(Table::Credentials, &hash(secret), ALL, Order::Ascending, Token::read)
    }
}
