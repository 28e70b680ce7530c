//! What a call on a store can fail with.

use std::io;
use std::path::PathBuf;

use crate::conversation::{Error, Violation};
use crate::limits::LONGEST_NAME;
use crate::syntax::Diagnostics;
use crate::values::{Name, Number, NumberError, Text, Value};

/// The version of the file format that this release writes. It reads every earlier one.
pub const FORMAT: u32 = 2;

pub(super) type Result<T, E = StoreError> = std::result::Result<T, E>;

/// A call failed. It changed nothing, unless the error is [`StoreError::Uncertain`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// The utterance has a point that would have no effect.
    #[error("the utterance is refused: {}", .0.iter().map(ToString::to_string).collect::<Vec<_>>().join("; "))]
    Refused(Vec<Violation>),
    /// The speaker has used this id for another utterance.
    #[error("{} has already used the id {id} for a different utterance", Name(speaker))]
    IdTaken {
        /// Who.
        speaker: Text,
        /// Which id.
        id: Value,
    },
    /// The utterance could not be exported and read back.
    #[error("as a line of a log, the utterance is longer than the `line` limit of {0} bytes")]
    TooLong(usize),
    /// The utterance would leave its speaker with more proposals open than a service allows.
    #[error("an agent may have {limit} proposals open {}", towards.as_ref().map_or("in all".into(), |it| format!("towards {}", Name(it))))]
    TooManyOpen {
        /// How many it may have.
        limit: usize,
        /// The addressee, if the limit is that towards one agent.
        towards: Option<Text>,
    },
    /// A token was asked for an agent that is new, and whose name is too long.
    #[error("the name has {0} bytes, and a new name may have {most}", most = LONGEST_NAME)]
    NameTooLong(usize),
    /// A relative deadline ends past the greatest number.
    #[error("the deadline cannot be held: {0}")]
    Deadline(NumberError),
    /// The entry would move the clock of a store that is served on the wall clock more than a year ahead of that.
    #[error(
        "the time {0} is more than a year from now, and this store's service keeps the wall clock, \
         which could then never catch up: times are Unix seconds, not milliseconds"
    )]
    FarFuture(Number),
    /// The store's clock is more than a year ahead of the wall clock.
    #[error(
        "{entry} set this store's clock to {time}, which is more than a year from now, so no deadline would ever pass: \
         `spondeo repair-clock --store FILE COPY` makes a copy, tokens included, \
         with such times brought back to the present"
    )]
    AheadOfWallClock {
        /// The first entry that is so far ahead, in words.
        entry: String,
        /// Its time.
        time: Number,
    },
    /// The engine failed.
    #[error(transparent)]
    Engine(#[from] Error),
    /// Another process is the store's writer.
    #[error("another process is writing to this store, and a store has only one writer")]
    InUse,
    /// The writer did not take up a change of rules in time.
    #[error(
        "another process is writing to this store, and it is not a service that takes changes of rules: stop it first"
    )]
    Unanswered,
    /// The writer could not make a change of rules, for the reason that it gave.
    #[error("{0}")]
    ChangeRefused(String),
    /// A long transaction of another process is under way.
    #[error("another process has kept this store locked for too long")]
    Busy,
    /// There is no such file.
    #[error("there is no such file")]
    Missing,
    /// The database has no store of that name.
    #[error("the database has no such store")]
    NoSuchStore,
    /// The URL of a store is malformed, in the way that is given.
    #[error("this is not the URL of a store: {0}")]
    BadUrl(String),
    /// The database cannot be reached for now, for the reason that is given.
    #[error("the database is unavailable: {0}")]
    Unavailable(String),
    /// The database does not sync its commits.
    #[error(
        "this PostgreSQL server has `fsync = off`, so a power cut would lose what it has acknowledged: turn that on"
    )]
    NotDurable,
    /// The database no longer has records that it had.
    #[error(
        "the database has lost records that it had acknowledged, as it does in a restore, \
         or a failover to a standby that was behind: start again to carry on from what it has"
    )]
    Rewound,
    /// Another process became the writer while this one was paused or cut off.
    #[error("another process has taken over the writing of this store")]
    Deposed,
    /// The file has no bytes.
    #[error(
        "this file is empty, which a store never is, so it may have been cut short: \
         restore it from a backup, or remove it to start a new store"
    )]
    Empty,
    /// A copy would write over a file or a store.
    #[error("{} exists already, and is never written over", .0.display())]
    Exists(PathBuf),
    /// The file is something else.
    #[error("this file is not a Spondeo store, or its start is damaged")]
    Foreign,
    /// The file was written by a later release.
    #[error("this store has format {0}, which is newer than the format {FORMAT} that this release reads")]
    Newer(u32),
    /// The file is not as it was written.
    #[error("this store is damaged: {0}")]
    Damaged(String),
    /// The rules that were given are not the store's.
    #[error(
        "this store runs under other rules than those given: name none to use its own, \
         or see what changing them would do with `spondeo change-rules --store FILE --rules R`"
    )]
    OtherRules,
    /// A log that is being imported has rules that are not the store's.
    #[error(
        "this log has other rules than the store, and importing never changes a store's rules: \
         import it into a new store, or name the store's rules with `--rules` to use them in place of the log's"
    )]
    ForeignRules,
    /// The store's rules are not accepted by this release.
    #[error("the rules in this store do not load:\n{0}")]
    StoredRules(Diagnostics),
    /// A step of the log cannot be taken again.
    #[error("{step} cannot be replayed: {cause}")]
    Unreplayable {
        /// Which, in words.
        step: String,
        /// Why not.
        cause: Box<Error>,
    },
    /// A step of the log, given in words, no longer does what it did.
    #[error("{0} does not replay as it was recorded, so this release would change the past")]
    Diverged(String),
    /// There is no room to write.
    #[error("cannot write to the store: the disk is full")]
    Full,
    /// The disk or the database took a commit but did not confirm it. A retry by `id` gets the right answer either way.
    #[error("the write was not confirmed, and may or may not have been recorded: {0}")]
    Uncertain(Box<dyn std::error::Error + Send + Sync>),
    /// A new file could not be made.
    #[error("cannot create {}: {cause}", path.display())]
    Create {
        /// The file.
        path: PathBuf,
        /// Why not.
        cause: io::Error,
    },
    /// The lock file could not be made.
    #[error("cannot lock {}: {cause}", path.display())]
    Lock {
        /// The lock file.
        path: PathBuf,
        /// Why not.
        cause: io::Error,
    },
    /// Reading or writing failed.
    #[error("the store failed: {0}")]
    Failed(Box<dyn std::error::Error + Send + Sync>),
}

impl StoreError {
    /// Whether the fault lies in what was submitted, so that the store is fit for the next call.
    pub fn is_rejection(&self) -> bool {
        match self {
            Self::Engine(error) => !matches!(error, Error::History(_)),
            other => matches!(
                other,
                Self::Refused(_)
                    | Self::IdTaken { .. }
                    | Self::TooLong(_)
                    | Self::TooManyOpen { .. }
                    | Self::Deadline(_)
                    | Self::FarFuture(_)
            ),
        }
    }

    pub(super) fn damaged(cause: impl ToString) -> Self {
        Self::Damaged(cause.to_string())
    }

    pub(super) fn failed(cause: impl std::error::Error + Send + Sync + 'static) -> Self {
        Self::Failed(Box::new(cause))
    }
}
