//! The questions that a view answers, and how each is spelt.

use std::ops::ControlFlow;

use super::explanation::{Depth, Explanation};
use super::search::explainer::Explainer;
use crate::conversation::{Error, Query, Said, Utterance, View};
use crate::syntax::{Diagnostic, Diagnostics, tokens};
use crate::values::Name;

impl View<'_> {
    /// Proves a goal, down to the utterances and facts that it rests on. If it fails, this is [`View::why_not`].
    pub fn why(&mut self, goal: &str, depth: Depth) -> Result<Explanation, Error> {
        self.why_of(&Query::new(self.engine().rules(), goal)?, depth)
    }

    /// Explains a goal that was checked beforehand, as one with parameters is, whether it holds or fails.
    pub fn why_of(&mut self, query: &Query, depth: Depth) -> Result<Explanation, Error> {
        let query = query.under(self.engine().rules())?;
        Explainer::about_goal(self, &query, depth)
    }

    /// Finds the rules that came nearest to a goal and where each failed, or what deleted a fact that is gone.
    /// If the goal holds, this is [`View::why`].
    pub fn why_not(&mut self, goal: &str, depth: Depth) -> Result<Explanation, Error> {
        self.why(goal, depth)
    }

    /// Explains what one point of a past utterance, or each of them, did and failed to do.
    pub fn why_not_said(&mut self, number: u64, point: Option<usize>, depth: Depth) -> Result<Explanation, Error> {
        let mut found = None;
        self.each_numbered(None, number.saturating_sub(1), |_, said| {
            found = Some(said.clone());
            ControlFlow::Break(())
        })?;
        let Some(Said { seq, utterance, .. }) = found.filter(|_| number > 0) else {
            let known = match (self.agent(), self.engine().seq()) {
                (Some(agent), _) => format!("those that {} said or heard are numbered from 1", Name(agent)),
                (None, 0) => "nothing has been said".into(),
                (None, last) => format!("they go from 1 to {last}"),
            };
            return Err(refusal("no_such_utterance", format!("there is no utterance {number}: {known}")));
        };
        let points = chosen(&utterance, point)?;
        Explainer::about_points(self, Some(seq), &utterance, points, depth)
    }

    /// The same for an utterance that has not been said, of which it leaves no trace.
    pub fn why_not_say(&mut self, said: &Utterance, point: Option<usize>, depth: Depth) -> Result<Explanation, Error> {
        if let Some(agent) = self.agent().filter(|&agent| *agent != said.speaker) {
            return Err(refusal("not_the_speaker", format!("{} can suppose only its own utterances", Name(agent))));
        }
        let said = &*self.resolve(said)?;
        let points = chosen(said, point)?;
        Explainer::about_points(self, None, said, points, depth)
    }

    /// Answers a question as people type it. See [`Question`].
    pub fn explain(&mut self, question: &str, depth: Depth) -> Result<Explanation, Error> {
        match question.parse()? {
            Question::Goal(goal) => self.why(&goal, depth),
            Question::Said(number) => self.why_not_said(number, None, depth),
            Question::Supposed(utterance) => self.why_not_say(&utterance, None, depth),
        }
    }
}

/// What can be explained. Each kind parses from its own spelling.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Question {
    /// A goal: `turn(C, bob)`.
    Goal(String),
    /// The number of a past utterance: `3`.
    Said(u64),
    /// An utterance that has not been said: `bob -> alice: accept add(bob, alice, get_time)`.
    Supposed(Box<Utterance>),
}

impl std::str::FromStr for Question {
    type Err = Diagnostics;

    fn from_str(text: &str) -> Result<Self, Diagnostics> {
        let after_speaker = tokens::name(text).map(|it| it.0).or_else(|_| tokens::variable(text).map(|it| it.0));
        if after_speaker.is_ok_and(|rest| rest.trim_start().starts_with("->")) {
            return text.parse().map(|utterance| Self::Supposed(Box::new(utterance)));
        }
        Ok(text.trim().parse().map_or_else(|_| Self::Goal(text.to_owned()), Self::Said))
    }
}

fn chosen(utterance: &Utterance, point: Option<usize>) -> Result<Vec<usize>, Error> {
    match (point, utterance.points.len()) {
        (_, 0) => Err(refusal("no_such_point", "the utterance has no points".into())),
        (None, count) => Ok((0..count).collect()),
        (Some(point), count) if point < count => Ok(vec![point]),
        (Some(point), count) => {
            Err(refusal("no_such_point", format!("there is no point {point}: they go from 0 to {}", count - 1)))
        }
    }
}

pub(crate) fn refusal(code: &str, message: String) -> Error {
    Diagnostics::from(Diagnostic::error(code, message)).into()
}
