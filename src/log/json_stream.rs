//! Splits JSON that is not one object a line into its objects: an array of them, or each over several lines.
//!
//! It holds one object at a time, and never reads past the end of that object, so it follows a pipe as lines do.

use std::io::{self, BufRead, Read};

use serde::Deserialize;
use serde::de::IgnoredAny;

/// What has been read of the array that the objects are in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Array {
    None,
    Opened,
    AfterObject,
    AfterComma,
}

#[derive(Debug)]
pub(super) struct JsonStream {
    array: Array,
    /// The line of the next byte, from 1.
    pub line: usize,
    /// How many characters of that line come before it.
    pub column: usize,
}

impl JsonStream {
    pub fn starting_at(line: usize) -> Self {
        Self { array: Array::None, line, column: 0 }
    }

    /// Passes over space, brackets and commas, and says whether an object follows.
    pub fn find_object(&mut self, input: &mut impl BufRead) -> io::Result<bool> {
        let refuse = |message: &str| Err(io::Error::new(io::ErrorKind::InvalidData, message));
        loop {
            let next = input.fill_buf()?.first().copied();
            self.array = match (self.array, next) {
                (Array::None, None) => return Ok(false),
                (_, None) => return refuse("the array has no closing `]`"),
                (array, Some(b' ' | b'\t' | b'\r' | b'\n')) => array,
                // A byte-order mark turns up where files were joined.
                (Array::None, Some(0xef | 0xbb | 0xbf)) => Array::None,
                (Array::None, Some(b'[')) => Array::Opened,
                (Array::Opened | Array::AfterObject, Some(b']')) => Array::None,
                (Array::AfterObject, Some(b',')) => Array::AfterComma,
                (Array::AfterObject, _) => return refuse("expected `,` or `]`"),
                (_, Some(b'{')) => return Ok(true),
                _ => return refuse("expected a JSON object"),
            };
            self.pass(next.as_slice());
            input.consume(1);
        }
    }

    /// Reads an object into `bytes`. It stops early at the first byte that is not JSON, or once `is_too_long` says so.
    pub fn read_object(
        &mut self,
        input: &mut impl BufRead,
        bytes: &mut Vec<u8>,
        is_too_long: impl Fn(&[u8]) -> bool,
    ) -> io::Result<()> {
        bytes.clear();
        let copying = Copying { input, bytes, is_too_long };
        let outcome = IgnoredAny::deserialize(&mut serde_json::Deserializer::from_reader(copying));
        self.pass(bytes);
        if self.array != Array::None {
            self.array = Array::AfterObject;
        }
        outcome.err().filter(serde_json::Error::is_io).map_or(Ok(()), |cause| Err(cause.into()))
    }

    fn pass(&mut self, bytes: &[u8]) {
        for byte in bytes {
            match byte {
                b'\n' => (self.line, self.column) = (self.line + 1, 0),
                0x80..0xc0 => {}
                _ => self.column += 1,
            }
        }
    }
}

/// Whether these bytes hold the whole of the next object.
pub(super) fn holds_object(bytes: &[u8]) -> bool {
    let is_whole = |start| IgnoredAny::deserialize(&mut serde_json::Deserializer::from_slice(&bytes[start..])).is_ok();
    memchr::memchr(b'{', bytes).is_some_and(is_whole)
}

/// Keeps a copy of what is read.
struct Copying<'a, R, F> {
    input: &'a mut R,
    bytes: &'a mut Vec<u8>,
    is_too_long: F,
}

impl<R: Read, F: Fn(&[u8]) -> bool> Read for Copying<'_, R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = if (self.is_too_long)(self.bytes) { 0 } else { self.input.read(buffer)? };
        self.bytes.extend(&buffer[..count]);
        Ok(count)
    }
}
