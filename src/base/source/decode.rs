//! Bytes on disk to text, in the encodings that kubectl accepts.

use std::io::{self, Read};

/// The largest file that is read. A dump of 5,000 NodeClaims is about a quarter of this.
pub const MAX_FILE_BYTES: u64 = 128 << 20;

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("it is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20)]
    TooLarge,
    #[error("it is not a regular file")]
    NotRegular,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf8WithMark,
    Utf16Le,
    Utf16Be,
    /// Bytes that are not UTF-8 became U+FFFD, as they do in kubectl.
    Lossy,
}

impl Encoding {
    /// The bytes of `text` in this encoding, unless decoding lost some.
    pub fn encode(self, text: &str) -> Option<Vec<u8>> {
        let units = || std::iter::once(0xFEFF).chain(text.encode_utf16());
        match self {
            Self::Utf8 => Some(text.into()),
            Self::Utf8WithMark => Some(format!("\u{feff}{text}").into()),
            Self::Utf16Le => Some(units().flat_map(u16::to_le_bytes).collect()),
            Self::Utf16Be => Some(units().flat_map(u16::to_be_bytes).collect()),
            Self::Lossy => None,
        }
    }
}

/// Only a byte order mark makes it anything but UTF-8, as in kubectl.
pub fn decode(bytes: Vec<u8>) -> (String, Encoding) {
    let (text, used, has_lost) = encoding_rs::UTF_8.decode(&bytes);
    let encoding = match used {
        _ if has_lost => Encoding::Lossy,
        used if used == encoding_rs::UTF_16LE => Encoding::Utf16Le,
        used if used == encoding_rs::UTF_16BE => Encoding::Utf16Be,
        _ if text.len() < bytes.len() => Encoding::Utf8WithMark,
        _ => Encoding::Utf8,
    };
    (text.into_owned(), encoding)
}

/// Stops without an error after `most` bytes, and with one past the size limit.
pub fn read_up_to(reader: impl Read, most: u64) -> Result<Vec<u8>, ReadError> {
    /// Most manifests fit, so that one read takes them without a call for their size.
    const USUAL_FILE_BYTES: usize = 8 << 10;
    let mut bytes = Vec::with_capacity(USUAL_FILE_BYTES);
    reader.take(most.min(MAX_FILE_BYTES + 1)).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_BYTES { Err(ReadError::TooLarge) } else { Ok(bytes) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_encoding_survives_a_round_trip() {
        for encoding in [Encoding::Utf8, Encoding::Utf8WithMark, Encoding::Utf16Le, Encoding::Utf16Be] {
            assert_eq!(decode(encoding.encode("a: é🎉").unwrap()), ("a: é🎉".into(), encoding));
        }
        assert_eq!(decode(b"a: \xe9".into()), ("a: \u{fffd}".into(), Encoding::Lossy));
    }
}
