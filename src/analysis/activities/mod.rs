//! Lowers declarations of actions and activities to ordinary rules.
//!
//! [`roles`] and [`clauses`] check each activity and give it in [`resolved`] form. Then [`inputs`], [`actions`],
//! [`constraints`], [`players`] and [`moves`] [`build`] the rules, as syntax trees that have the span of their declaration
//! throughout.
//!
//! The lowered rules only describe: which proposals a clause speaks of, which of its constraints are unmet, what it
//! lets an agent say. What follows from that is policy, and is in `rules/actions.dl`.

mod actions;
mod build;
mod clauses;
mod constraints;
mod declarations;
mod doubts;
mod info;
mod inputs;
mod moves;
mod patterns;
mod players;
mod resolved;
mod roles;
mod scope;

use build::Output;
use declarations::Declarations;
pub use info::{ActionInfo, ActivityInfo, ClauseInfo, Flow, PartInfo, RoleInfo, StageInfo};
pub(crate) use inputs::Signatures;
pub use inputs::Takes;

use crate::syntax::tree::Statement;
use crate::syntax::{Diagnostic, File, Sources, Span};
use crate::values::MAX_DEPTH;

/// What the declarations of a program came to.
#[derive(Debug, Default)]
pub(crate) struct Lowered {
    /// Each statement with the declaration that it comes from, in the order of the declarations.
    pub statements: Vec<(Span, Statement)>,
    /// A weak name of `actions.dl`, if it has any. A file that spells out the statements must be marked with one.
    pub weak_name: Option<&'static str>,
    pub actions: Vec<ActionInfo>,
    pub activities: Vec<ActivityInfo>,
    pub signatures: Signatures,
}

/// Lowers every declaration, and adds the result to the file that it is in.
pub(super) fn lower(sources: &Sources, files: &mut [File], problems: &mut Vec<Diagnostic>) -> Lowered {
    let (mut declared, mut out, mut lowered) =
        (Declarations::new(sources, files), Output::default(), Lowered::default());
    let activities = roles::resolve_activities(&mut declared);
    out.knows_deals = declared.has_hook(inputs::HOOK);
    lowered.weak_name = out.knows_deals.then_some(inputs::HOOK);
    let sound = actions::sound_actions(&mut declared);
    inputs::lower_only_declared(&mut declared, &sound, &mut lowered.signatures, &mut out);
    for action in sound {
        if out.knows_deals {
            inputs::lower_name(action, &mut out);
        }
        inputs::lower_types(&mut declared, action, &mut lowered.signatures, &mut out);
        if declared.only_declared.is_some() {
            moves::lower_opening(action, &mut out);
        }
        actions::lower(&mut declared, action, &mut out);
        moves::lower_action(action, &activities, &mut out);
        lowered.actions.push(info::describe(action));
    }
    for activity in activities.values() {
        constraints::lower_activity(activity, &activities, &mut out);
        lowered.activities.push(activity.describe(&activities));
    }
    players::lower(&mut declared, &activities, &mut out);
    for span in out.too_deep {
        declared.refuse("too_large", format_args!("this is nested more than {MAX_DEPTH} deep"), span);
    }
    let found = declared.problems;
    lowered.statements = out.statements;
    if found.is_empty() {
        for (span, statement) in &lowered.statements {
            files[span.source.0 as usize].statements.push(statement.clone());
        }
    }
    problems.extend(found);
    lowered.statements.sort_by_key(|(span, _)| *span);
    lowered
}
