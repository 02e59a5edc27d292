//! Finds where a fragmented MP4 stream can be cut.
//!
//! The stream is a sequence of boxes. Each begins with its size (32 bits, big-endian) and a
//! four-letter type. A size of 1 means that a 64-bit size follows. A fragment ends with an `mdat`
//! box, which holds its frames.

/// The length of a box's size and type, in bytes.
const BOX_HEADER_LENGTH: usize = 8;

/// Returns the length of the stream up to the end of its last whole fragment, or 0 if the stream
/// was cut before the first one ended.
pub fn playable_length(stream: &[u8]) -> usize {
    let mut offset = 0;
    let mut playable = 0;
    while let Some(&[a, b, c, d, ref box_type @ ..]) =
        stream.get(offset..offset + BOX_HEADER_LENGTH)
    {
        let size = match u32::from_be_bytes([a, b, c, d]) {
            1 => stream[offset + BOX_HEADER_LENGTH..]
                .first_chunk()
                .map_or(0, |large| u64::from_be_bytes(*large) as usize),
            size => size as usize,
        };
        if size < BOX_HEADER_LENGTH || size > stream.len() - offset {
            break;
        }
        offset += size;
        if box_type == b"mdat" {
            playable = offset;
        }
    }
    playable
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_fragments_are_playable() {
        let stream = b"\0\0\0\x08ftyp\0\0\0\x08moof\0\0\0\x09mdat1\0\0\0\x08moof\0\0\0\x01mdat\0\0\0\0\0\0\0\x112";
        assert_eq!(
            [8, 24, 25, 45, 50].map(|length| playable_length(&stream[..length])),
            [0, 0, 25, 25, 50]
        );
    }
}
