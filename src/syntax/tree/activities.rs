//! Declarations of actions and activities, as they are written.

use super::terms::{Atom, Literal, Term, Word};
use crate::syntax::source::Span;
use crate::values::Text;

/// `reported action offer(Task) by offerer for caller gives bid(Task, Bid) { ... }`
#[derive(Clone, Debug)]
pub(crate) struct Action {
    pub doc: Option<String>,
    pub is_reported: bool,
    /// Its name and inputs.
    pub head: Atom,
    /// What each input takes.
    pub types: Vec<InputType>,
    /// What follows `if`.
    pub conditions: Vec<Literal>,
    /// What it calls its debtor and its creditor.
    pub roles: Option<[Word; 2]>,
    pub outputs: Vec<Term>,
    /// None, if it is individual.
    pub parts: Vec<Part>,
}

/// What follows the colon in `Amount: number`.
#[derive(Clone, Debug)]
pub(crate) enum InputType {
    /// `_`, or no type at all.
    Any,
    Kind(Word),
    /// `[text]`
    List(Box<InputType>),
    /// `{to: text}`, or if it is open `{to: text, ..}`
    Record {
        fields: Vec<RecordField>,
        open: bool,
    },
}

/// `seats: number as Seats`
#[derive(Clone, Debug)]
pub(crate) struct RecordField {
    pub key: Text,
    pub takes: InputType,
    /// The variable by which conditions know it.
    pub name: Option<Word>,
}

/// `seller does ship(Item) for buyer.`
#[derive(Clone, Debug)]
pub(crate) struct Part {
    /// A role, or an input that names an agent.
    pub performer: Word,
    pub action: Atom,
    pub beneficiary: Option<Word>,
}

#[derive(Clone, Debug)]
pub(crate) struct Activity {
    pub doc: Option<String>,
    pub name: Word,
    pub items: Vec<Item>,
}

#[derive(Clone, Debug)]
pub(crate) enum Item {
    /// `use contract_net as main.`
    Use {
        activity: Word,
        alias: Option<Word>,
    },
    /// `role bidder = offerer of offer + executor of execute.`
    Role {
        name: Word,
        parts: Vec<[Word; 2]>,
    },
    Player(Player),
    Clause(Clause),
}

/// `Agent plays manager in Conversation if licensed(Agent).`
#[derive(Clone, Debug)]
pub(crate) struct Player {
    pub agent: Term,
    pub role: Word,
    pub conversation: Option<Term>,
    pub conditions: Vec<Literal>,
    pub span: Span,
}

/// `bidder proposes evaluate(Task, Bid) { ... }`
#[derive(Clone, Debug)]
pub(crate) struct Clause {
    pub role: Word,
    pub discharges: bool,
    pub subject: Subject,
    pub constraints: Vec<Constraint>,
    pub span: Span,
}

/// An action, and the used activity that it is `in`.
#[derive(Clone, Debug)]
pub(crate) struct Subject {
    pub action: Atom,
    pub within: Option<Word>,
}

#[derive(Clone, Debug)]
pub(crate) struct Constraint {
    pub form: ConstraintForm,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum ConstraintForm {
    About(Tie, Subject),
    /// `with inform bid(Task, Bid).`
    Inform(Term),
    /// `if price(Item, Price), Price < 100.`
    If(Vec<Literal>),
    /// `choose Task.`
    Choose(Vec<Word>),
    /// `revise Bid.`
    Revise(Vec<Word>),
}

/// How a proposal is tied to another commitment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tie {
    While,
    Unless,
    WithPropose,
    WithDischarge,
}

impl Tie {
    pub fn keywords(self) -> &'static str {
        match self {
            Self::While => "while",
            Self::Unless => "unless",
            Self::WithPropose => "with propose",
            Self::WithDischarge => "with discharge",
        }
    }
}

impl Action {
    /// What it calls its debtor and its creditor.
    pub fn role_names(&self) -> [&str; 2] {
        self.roles.as_ref().map_or(["debtor", "creditor"], |[debtor, creditor]| [&debtor.text, &creditor.text])
    }
}
