//! Values as bytes: JSON, compressed by LZ4 with a fixed dictionary.
//!
//! JSON lets a record gain fields and kinds with no new format. A step mostly repeats its utterance, and the names of
//! fields are in the dictionary, so compression leaves little more than the names and numbers that are new.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::store::error::{Result, StoreError};

/// Part of the format: a change here would make every stored value unreadable.
const DICTIONARY: &[u8] = include_bytes!("dictionary.txt");
/// Room for nearly any record, so that writing one copies nothing.
const USUAL_JSON_BYTES: usize = 1024;

pub fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    Ok(compress(&to_json(value)?))
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    from_json(&decompress(bytes)?)
}

pub fn compress(bytes: &[u8]) -> Vec<u8> {
    lz4_flex::block::compress_prepend_size_with_dict(bytes, DICTIONARY)
}

pub fn decompress(bytes: &[u8]) -> Result<Vec<u8>> {
    lz4_flex::block::decompress_size_prepended_with_dict(bytes, DICTIONARY).map_err(StoreError::damaged)
}

pub fn to_json(value: &impl Serialize) -> Result<Vec<u8>> {
    let mut json = Vec::with_capacity(USUAL_JSON_BYTES);
    serde_json::to_writer(&mut json, value).map(|()| json).map_err(StoreError::failed)
}

pub fn from_json<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    serde_json::from_slice(bytes).map_err(StoreError::damaged)
}
