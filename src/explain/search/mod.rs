//! The search for an explanation.
//!
//! A node is made at once and filled in later, by a task on the `agenda`. So nothing recurses as deep as a proof, and
//! the tasks of one step are done together. Proofs only lead back in time, so the `explainer` takes moments from the
//! latest to the earliest. Each module uses only those in the rows above it:
//!
//! | modules | job |
//! | --- | --- |
//! | `solver`, `misses` | ask the engine how conditions hold, or how nearly |
//! | `agenda`, `graph` | hold the tasks, and the nodes |
//! | `context` | makes the node for one row or one absence, and schedules its task |
//! | `conditions`, `missed_rules` | make the nodes for a rule's body |
//! | `proof`, `absence`, `past`, `blocked_rules`, `points` | do the tasks |
//! | `conversations`, `explainer` | choose what to replay, and put the engine at each moment that has tasks |

mod absence;
mod agenda;
mod background;
mod blocked_rules;
mod conditions;
mod context;
mod conversations;
pub(super) mod explainer;
mod graph;
mod missed_rules;
mod misses;
mod past;
mod phrases;
mod points;
mod proof;
mod scope;
mod solver;
