//! Why a request failed, in the form that callers get.

use std::fmt::Display;
use std::io::Write;

use axum::http::StatusCode;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::conversation::{Error, HistoryError, Violation};
use crate::log::visibility;
use crate::store::StoreError;
use crate::syntax::{Diagnostic, Diagnostics};
use crate::values::Escaped;

pub(super) type Result<T, E = Problem> = std::result::Result<T, E>;

/// A message may quote what the caller sent, which can be long.
const LONGEST_MESSAGE: usize = 2000;

/// What kind of failure it is. The names are part of the interface.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Code {
    BadRequest,
    Unauthorized,
    Forbidden,
    NotFound,
    WrongMethod,
    NotAcceptable,
    TooSlow,
    IdTaken,
    TooLarge,
    WrongMediaType,
    Refused,
    EvaluationFailed,
    OverLimit,
    TooManyRequests,
    Internal,
    Unavailable,
    DiskFull,
}

impl Code {
    pub fn status(self) -> StatusCode {
        match self {
            Self::BadRequest => StatusCode::BAD_REQUEST,
            Self::Unauthorized => StatusCode::UNAUTHORIZED,
            Self::Forbidden => StatusCode::FORBIDDEN,
            Self::NotFound => StatusCode::NOT_FOUND,
            Self::WrongMethod => StatusCode::METHOD_NOT_ALLOWED,
            Self::NotAcceptable => StatusCode::NOT_ACCEPTABLE,
            Self::TooSlow => StatusCode::REQUEST_TIMEOUT,
            Self::IdTaken => StatusCode::CONFLICT,
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::WrongMediaType => StatusCode::UNSUPPORTED_MEDIA_TYPE,
            Self::Refused | Self::EvaluationFailed | Self::OverLimit => StatusCode::UNPROCESSABLE_ENTITY,
            Self::TooManyRequests => StatusCode::TOO_MANY_REQUESTS,
            Self::Internal => StatusCode::INTERNAL_SERVER_ERROR,
            Self::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
            Self::DiskFull => StatusCode::INSUFFICIENT_STORAGE,
        }
    }

    pub fn because(self, message: impl Display) -> Problem {
        let mut message = message.to_string();
        if message.len() > LONGEST_MESSAGE {
            message.replace_range(message.floor_char_boundary(LONGEST_MESSAGE).., "...");
        }
        Problem { code: self, message, details: Box::default() }
    }
}

/// The body of an answer that is an error.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Error")]
pub(super) struct ErrorBody {
    pub error: Problem,
}

/// A request failed.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub(super) struct Problem {
    pub code: Code,
    pub message: String,
    #[serde(flatten)]
    details: Box<Details>,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
struct Details {
    #[serde(skip_serializing_if = "Option::is_none")]
    help: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    violations: Vec<Violation>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    diagnostics: Vec<Diagnostic>,
    /// What an agent is told instead, where the message may hold what is not for it.
    #[serde(skip)]
    discreet: Option<String>,
}

/// A problem on its way from the sequencer to a follower, which decides what its caller may read of it.
#[derive(Serialize, Deserialize)]
pub(super) struct SentProblem {
    code: Code,
    message: String,
    help: Option<String>,
    violations: Vec<Violation>,
    discreet: Option<String>,
}

impl From<Problem> for SentProblem {
    fn from(Problem { code, message, details }: Problem) -> Self {
        let Details { help, violations, discreet, .. } = *details;
        Self { code, message, help, violations, discreet }
    }
}

impl From<SentProblem> for Problem {
    fn from(SentProblem { code, message, help, violations, discreet }: SentProblem) -> Self {
        Self { code, message, details: Details { help, violations, discreet, diagnostics: Vec::new() }.into() }
    }
}

impl Problem {
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.details.help = Some(help.into());
        self
    }

    fn discreetly(mut self, message: impl Display) -> Self {
        self.details.discreet = Some(message.to_string());
        self
    }

    /// The same, for a caller that may see only what it witnessed.
    pub fn for_agent(mut self) -> Self {
        self.message = self.details.discreet.take().unwrap_or(self.message);
        self
    }

    /// The service's own failure, whose cause can tell of anyone's utterances.
    pub fn internal(cause: impl Display) -> Self {
        Code::Internal.because(cause).discreetly("the service failed, and has told its operator why")
    }

    /// A read of the store failed, which is never the caller's fault.
    pub fn in_store(error: StoreError) -> Self {
        if is_passing(&error) { error.into() } else { Self::internal(error) }
    }

    /// Where the database is, and what is wrong with it, is not for agents.
    fn database_away(cause: impl Display) -> Self {
        Code::Unavailable.because(cause).discreetly("the service cannot reach its database")
    }

    pub fn stopping() -> Self {
        Code::Unavailable.because("the service is stopping")
    }

    /// A step reads everyone's state, so the values that its error quotes may be anyone's.
    pub fn in_step(error: Error) -> Self {
        let Error::Evaluation(failure) = &error else { return error.into() };
        let vague = visibility::without_values(failure.clone().into());
        Self::from(error).discreetly(vague)
    }

    pub fn refusal(violations: Vec<Violation>) -> Self {
        let mut problem = Code::Refused.because(StoreError::Refused(violations.clone()));
        problem.details.violations = violations;
        problem
    }

    /// The violations for which an utterance was refused.
    pub fn violations(&self) -> &[Violation] {
        &self.details.violations
    }

    /// Tells the operator, if the fault is not the caller's. The disk that is full may hold the log too.
    pub fn report(&self) {
        if matches!(self.code, Code::Internal | Code::DiskFull) {
            _ = writeln!(std::io::stderr(), "error: {}", Escaped(&self.message));
        }
    }
}

impl From<Diagnostics> for Problem {
    fn from(Diagnostics(diagnostics): Diagnostics) -> Self {
        let first = diagnostics.iter().find(|it| it.severity == crate::syntax::Severity::Error);
        let mut problem = Code::BadRequest.because(first.map_or("", |it| &it.message));
        problem.details.help = first.and_then(|it| it.help.clone());
        problem.details.diagnostics = diagnostics;
        problem
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        match error {
            Error::Refused(diagnostics) => diagnostics.into(),
            Error::Evaluation(failure) if failure.cause.is_limit() => Code::OverLimit.because(failure),
            Error::Evaluation(_) | Error::NoProtocol => Code::EvaluationFailed.because(error),
            Error::IdTaken { speaker, id } => StoreError::IdTaken { speaker, id }.into(),
            Error::UnknownHandle(_) | Error::OutdatedHandle { .. } | Error::AmbiguousHandle(_) => {
                Code::Refused.because(error).help("the lists of proposals and commitments have the present handles")
            }
            Error::History(HistoryError::Unreadable(cause)) if cause.downcast_ref().is_some_and(is_passing) => {
                Self::database_away(cause)
            }
            Error::TooManyPoints { .. } => Code::OverLimit.because(error),
            _ => Self::internal(error),
        }
    }
}

impl From<StoreError> for Problem {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Refused(violations) => Self::refusal(violations),
            StoreError::Engine(error) => Self::in_step(error),
            StoreError::IdTaken { .. } => Code::IdTaken.because(error).help("give each new utterance a new id"),
            StoreError::TooManyOpen { .. } => {
                Code::OverLimit.because(error).help("withdraw some with `reject`, or wait for replies")
            }
            StoreError::TooLong(_) => Code::TooLarge.because(error),
            StoreError::Uncertain(_) => if is_passing(&error) { Code::Unavailable } else { Code::Internal }
                .because(error)
                .discreetly("the write was not confirmed, and may or may not have been recorded")
                .help("send the same again: if it has an `id`, it is recorded exactly once"),
            _ if is_passing(&error) => Self::database_away(error),
            StoreError::Deadline(_) | StoreError::FarFuture(_) => Code::BadRequest.because(error),
            StoreError::Full => Code::DiskFull.because(error).help("nothing was recorded: send it again later"),
            _ => Self::internal(error),
        }
    }
}

/// Whether the database is only away for now, so that the same request may succeed later or on another node.
fn is_passing(error: &StoreError) -> bool {
    match error {
        StoreError::Unavailable(_) | StoreError::Busy | StoreError::Deposed | StoreError::Rewound => true,
        StoreError::Uncertain(cause) => cause.downcast_ref().is_some_and(is_passing),
        _ => false,
    }
}
