//! Telling the machine which values the next utterances will need.

use super::engine::Engine;
use super::operation::Operation;
use super::utterance::{Point, Utterance};
use crate::engine::{Id, Prefetcher};

impl Engine {
    /// Makes the steps of these utterances faster, if they come next. It changes no result. A dozen at a time is best.
    pub fn anticipate<'a>(&self, utterances: impl IntoIterator<Item = &'a Utterance>) {
        let mut prefetcher = self.machine.terms().prefetcher();
        utterances.into_iter().for_each(|utterance| self.foresee(utterance, &mut prefetcher));
        prefetcher.fetch();
    }

    fn foresee(&self, utterance: &Utterance, prefetcher: &mut Prefetcher<'_>) {
        let Utterance { conversation, speaker, addressee, points, .. } = utterance;
        prefetcher.text(conversation);
        let parties = [speaker.min(addressee), speaker.max(addressee)].map(|name| (name, prefetcher.text(name)));
        prefetcher.parts(prefetcher.known(Id::LIST), &[parties[0].1, parties[1].1]);
        for point in points {
            let mut foresee = |Operation { verb, debtor, creditor, action, .. }: &Operation| {
                let mut agent = |name| match parties.iter().find(|party| party.0 == name) {
                    Some(party) => party.1,
                    None => prefetcher.text(name),
                };
                let parts = [agent(debtor), agent(creditor), prefetcher.value(action)];
                let operation = prefetcher.parts(prefetcher.known(self.words.verbs[*verb as usize]), &parts);
                self.machine
                    .wrappers()
                    .iter()
                    .for_each(|&tag| _ = prefetcher.parts(prefetcher.known(tag), &[operation]));
                operation
            };
            let parts: &[_] = match point {
                Point::Propose { operation, .. }
                | Point::Accept(operation)
                | Point::Reject(operation)
                | Point::Declare(operation) => &[foresee(operation)],
                Point::Counter { operation, rejecting, .. } => &[foresee(operation), foresee(rejecting)],
                Point::Inform(data) => &[prefetcher.value(data)],
            };
            prefetcher.parts(prefetcher.known(self.words.name_of(point)), parts);
        }
    }
}
