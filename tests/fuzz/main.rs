//! Runs the fuzzers' targets on what they once found, and on their first inputs. `run` starts a fuzzer.

mod targets;

use std::fs;

#[test]
fn every_find_stays_mended() {
    for target in ["rules", "transcripts", "logs", "facts"] {
        for file in fs::read_dir(format!("{}/tests/fuzz/finds/{target}", env!("CARGO_MANIFEST_DIR"))).unwrap() {
            let path = file.unwrap().path();
            println!("{}", path.display());
            targets::run(target, &fs::read(path).unwrap());
        }
    }
}
