//! The relations through which `scenario.dl` and the verifier talk.

use crate::analysis::program::{Program, RelationId};
use crate::syntax::{Diagnostic, Diagnostics};

macro_rules! relations {
    ($($name:ident),+) => {
        #[derive(Clone, Copy, Debug)]
        pub(super) struct ScenarioRelations {
            $(pub $name: RelationId,)+
            /// A protocol from before terms has none.
            pub utters_term: Option<RelationId>,
        }

        impl ScenarioRelations {
            pub fn new(program: &Program) -> Result<Self, Diagnostics> {
                // Most of them are private to the file that declares `plays`.
                let file = program.shared("plays").map(|plays| program[plays].span.source);
                let find = |name| {
                    let problem = || Diagnostic::error("bad_scenario", format!("these rules have no `{name}`"));
                    program.names.relation(file, name).ok_or_else(|| Diagnostics::from(problem()))
                };
                let utters_term = program.shared("utters_term").filter(|&id| program[id].is_weak);
                Ok(Self { $($name: find(stringify!($name))?,)+ utters_term })
            }
        }
    };
}

relations! {
    plays, option, topic, news, opening, bound, usual, allowance, spends, dispensable,
    utterance, utters, verdict, now, prompt, deadline_choice, sayable, companion, overspent, sophisticated,
    never, possible, at_end, despite_silence, unfinished, floor, left_over, reached
}

impl ScenarioRelations {
    /// The views that are read in each state.
    pub fn watched(&self) -> [RelationId; 8] {
        let Self { never, possible, at_end, despite_silence, unfinished, floor, left_over, reached, .. } = *self;
        [never, possible, at_end, despite_silence, unfinished, floor, left_over, reached]
    }

    /// The views and events whose values the search goes by.
    pub fn read_by_verifier(&self) -> Vec<RelationId> {
        [&self.watched()[..], &[self.sayable, self.companion]].concat()
    }
}
