//! The REPL on a pseudo-terminal.

use std::path::Path;
use std::process::Command;

use rexpect::process::WaitStatus;
use rexpect::session::{PtySession, spawn_command};

use crate::common::folder;
use crate::{AGREE, ASK};

/// What the line editor writes once it has the terminal in raw mode, before each prompt.
const EDITING: &str = "\x1b[?2004h";
const UP: &str = "\x1b[A";

struct Terminal(PtySession);

impl Terminal {
    fn start(home: &Path, arguments: &[&str]) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_spondeo"));
        command.args(arguments).current_dir(home).env_clear().env("HOME", home).env("TERM", "xterm");
        let mut terminal = Self(spawn_command(command, Some(60_000)).unwrap());
        assert!(terminal.until(EDITING).contains(":help"));
        terminal
    }

    fn until(&mut self, text: &str) -> String {
        self.0.exp_string(text).unwrap()
    }

    fn press(&mut self, keys: &str) {
        self.0.send(keys).unwrap();
        self.0.flush().unwrap();
    }

    /// Presses keys and then Enter, and gives what is printed between that line and the next prompt.
    fn enter(&mut self, keys: &str) -> String {
        self.press(&format!("{keys}\r"));
        self.until("\x1b[?2004l");
        self.until(EDITING).trim().to_owned()
    }

    fn leave(mut self) {
        self.press("\x04");
        self.0.exp_eof().unwrap();
        assert!(matches!(self.0.process().wait().unwrap(), WaitStatus::Exited(_, 0)));
    }
}

#[test]
fn the_prompt_shows_the_conversation_the_viewer_and_an_unfinished_entry() {
    let home = folder(&[]);
    let mut terminal = Terminal::start(home.path(), &[]);
    terminal.until("main> ");
    assert!(terminal.enter(ASK).contains("\x1b[32m+ bob owes alice"), "additions are green");
    terminal.enter("busy(A) :-");
    terminal.until("  ..> ");
    assert!(terminal.enter("turn(_, A).").contains("added a rule"));
    terminal.enter(":conversation sale");
    terminal.enter(":as bob");
    terminal.until("bob@sale> ");
    assert!(terminal.enter("nonsense(").is_empty());
    assert!(terminal.enter("").contains("error"));
    assert_eq!(terminal.enter("busy(A)"), "A = bob");
    terminal.leave();
}

#[test]
fn tab_completes_commands_relations_agents_proposals_and_files() {
    let home = folder(&[("friends.dl", "friend(ann).")]);
    let mut terminal = Terminal::start(home.path(), &[]);
    terminal.enter(ASK);
    assert_eq!(terminal.enter(":tur\tb\t"), "bob");
    assert_eq!(terminal.enter("ong\tC)"), "C = main");
    terminal.enter(":load fri\t");
    assert_eq!(terminal.enter("fri\tF)"), "F = ann");
    assert!(terminal.enter("bo\t -> al\t: ac\t\t").contains("+ bob owes alice get_time"));
    terminal.enter("ann -> bob in sale: propose add(bob, ann, sing)");
    terminal.enter("conversation s\t");
    assert!(terminal.enter("bob -> an\t: reject \t").contains("Policy 2B"));
    terminal.leave();
}

#[test]
fn history_lasts_from_one_start_to_the_next() {
    let home = folder(&[]);
    let mut terminal = Terminal::start(home.path(), &[]);
    terminal.enter("X = 6 *");
    terminal.enter("7");
    terminal.leave();
    let mut terminal = Terminal::start(home.path(), &[]);
    assert_eq!(terminal.enter(UP), "X = 42");
    terminal.leave();
}

#[test]
fn ctrl_c_stops_a_query_or_drops_an_entry_and_keeps_the_conversation() {
    let endless = "n(0). n(Y) :- n(X), X < 3000, Y = X + 1. never :- n(A), n(B), n(C), n(D), A + B + C + D < 0.";
    let home = folder(&[("slow.dl", endless)]);
    let mut terminal = Terminal::start(home.path(), &["-r", "pfp", "-r", "slow.dl", "--limit", "work=999999999999999"]);
    terminal.enter(ASK);
    // The first answer shows that the terminal is out of raw mode, so that Ctrl-C is a signal.
    terminal.press(&format!("\x1b[200~Go = 1 + 1\nnever\n{AGREE}\x1b[201~\r"));
    terminal.until("Go = 2");
    terminal.press("\x03");
    terminal.until(EDITING);

    terminal.enter("half(X) :-");
    terminal.press("typed\x03");
    terminal.until(EDITING);
    assert_eq!(terminal.enter("turn(main, A)"), "A = bob");
    terminal.leave();
}

#[test]
fn a_pasted_rule_file_may_be_in_any_order() {
    let home = folder(&[]);
    let mut terminal = Terminal::start(home.path(), &[]);
    terminal.enter("\x1b[200~child(X) :-\n    parent(_, X).\n\nparent(ann, bob).\x1b[201~");
    assert_eq!(terminal.enter("child(X)"), "X = bob");
    terminal.leave();
}

#[test]
fn a_pasted_transcript_is_shown_step_by_step() {
    let home = folder(&[]);
    let mut terminal = Terminal::start(home.path(), &[]);
    let shown = terminal.enter(&format!("\x1b[200~rules ask_time\n\n{ASK}\n{AGREE}\n\x1b[201~"));
    assert!(shown.contains(&format!("2. {AGREE}")) && shown.contains("Policy 4"), "{shown}");
    terminal.leave();
}

#[test]
fn lines_typed_ahead_of_the_prompt_are_not_lost() {
    let home = folder(&[]);
    let mut terminal = Terminal::start(home.path(), &[]);
    terminal.press(&format!("{ASK}\r{AGREE}\rN = count {{said(_, _, _, _, _, _)}}\r"));
    terminal.until("N = 2");
    terminal.until(EDITING);
    terminal.leave();
}

#[test]
fn tab_completes_a_scenario_and_ctrl_c_stops_verifying_it() {
    let endless = "import pfp. plays(a, x). plays(b, y). news(a, b, tick). state n(N). n(0).
        +n(N + 1) :- informs(tick), n(N). -n(N) :- informs(tick), n(N).";
    let home = folder(&[("endless.dl", endless)]);
    let mut terminal = Terminal::start(home.path(), &[]);
    terminal.enter(ASK);
    assert!(terminal.enter(":veri\tendl\t --max-states 5").contains("the limit of 5 states"));
    terminal.press(":verify endless.dl\r");
    terminal.until("states explored");
    terminal.press("\x03");
    assert!(terminal.until(EDITING).contains("interrupted"));
    assert_eq!(terminal.enter("turn(main, A)"), "A = bob");
    terminal.leave();
}
