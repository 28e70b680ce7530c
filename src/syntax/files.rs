//! Bytes to text.

use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::{Diagnostic, Diagnostics, Source, SourceId, Span};
use crate::limits::Limits;

/// Reads UTF-8, or whatever a byte-order mark announces, as UTF-8 without the mark.
pub(crate) fn decoded(bytes: impl Read) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

fn unreadable(name: &str, cause: impl Display) -> Diagnostic {
    Diagnostic::error("unreadable_file", format!("cannot read {name}: {cause}"))
}

impl Source {
    /// Reads a file, as [`Source::read`] does.
    pub fn open(path: &Path, limits: Limits) -> Result<Self, Diagnostics> {
        let name = path.display().to_string();
        Self::read(&name, File::open(path).map_err(|cause| unreadable(&name, cause))?, limits)
    }

    /// Reads UTF-8, or UTF-16 with a byte-order mark, up to the `file` limit.
    pub fn read(name: &str, input: impl Read, limits: Limits) -> Result<Self, Diagnostics> {
        let (mut bytes, most) = (Vec::new(), limits.file);
        decoded(input).take(u64::from(most) + 1).read_to_end(&mut bytes).map_err(|cause| unreadable(name, cause))?;
        if bytes.len() > most as usize {
            return Err(unreadable(name, format_args!("it is longer than the `file` limit of {most} bytes")).into());
        }
        String::from_utf8(bytes).map(|text| Self::from_string(name.into(), text)).map_err(|refusal| {
            let (bytes, cause) = (refusal.as_bytes(), refusal.utf8_error());
            let start = Self::new("", &String::from_utf8_lossy(&bytes[..cause.valid_up_to()])).text().len() as u32;
            let span =
                Span { source: SourceId::LOOSE, start, end: start + char::REPLACEMENT_CHARACTER.len_utf8() as u32 };
            let source = Self::new(name, &String::from_utf8_lossy(bytes)).into();
            unreadable(name, "it is not UTF-8").at(&source, span).help("save the file as UTF-8").into()
        })
    }
}
