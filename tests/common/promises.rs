//! Rules with a timer, and a log that carries rules, for the tests of the commands and of the REPL.

#![allow(dead_code, reason = "each test binary uses its own part")]

use spondeo::{Entry, RuleChange, Rules, Stranded};

/// A promise falls due at a time, and is then missed. A fine of `much` cannot be worked out, so that timer fails.
pub const PROMISES: &str = "import pfp.
state promised(Conversation, Debtor, Fine, Due) seen by Debtor.
history missed(Conversation, Debtor, Fine) seen by Debtor.
timer falls_due for promised at Due.
+promised(C, Debtor, Fine, Due) :- between(C, Debtor, _, _), tries_inform(_, promise(Fine, Due)).
-promised(C, Debtor, Fine, Due) :- falls_due(C, Debtor, Fine, Due).
+missed(C, Debtor, Double) :- falls_due(C, Debtor, Fine, _), Double = Fine * 2.
";

pub const PROMISE: &str = "bob -> alice: inform promise(4, 10)";
pub const FIRED: &str =
    "at 10: falls_due(main, bob, 4, 10)\n   - promised(main, bob, 4, 10)\n   + missed(main, bob, 8)\n";

/// A log in which `a` owes `b` a song that was agreed under the first rules, and the second refuse to agree to more.
pub fn log_with_rules() -> String {
    let rules = |text: &str| Entry::Rules(RuleChange::new(&Rules::from_text(text).unwrap(), Stranded::Refuse));
    let said = |line: &str| Entry::Utterance(line.parse().unwrap());
    let entries = [
        rules("import pfp. edition(first)."),
        said("b -> a: propose add(a, b, sing); propose add(a, b, dance)"),
        said("a -> b: accept add(a, b, sing)"),
        rules(r#"import pfp. closed(shop). violation(P, closed, "100% closed") :- tries_accept(P, _), closed(_)."#),
        said("a -> b: accept add(a, b, dance)"),
    ];
    entries.iter().map(|entry| serde_json::to_string(entry).unwrap() + "\n").collect()
}

/// What is owed, apart from replies.
pub const OWED: &str = "commitment(_, _, _, _, Owed), Owed is text";
