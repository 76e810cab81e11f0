//! Gives a WAV a plain header. Many programs write wrong sizes or broken tags, which the decoding crate refuses.

/// The size that a WAV states when it was written to a pipe, or is an RF64.
const UNKNOWN_SIZE: u32 = u32::MAX;

/// Keeps only the format and the samples. Any other file is left as it is.
pub fn tidy(bytes: &mut Vec<u8>) -> Option<()> {
    if bytes.get(8..12)? != b"WAVE" {
        return None;
    }
    let (mut at, mut format) = (12, Vec::new());
    let stated = loop {
        let (name, size) = (bytes.get(at..at + 4)?, u32::from_le_bytes(*bytes.get(at + 4..)?.first_chunk()?));
        at += 8;
        match name {
            b"data" => break size,
            b"fmt " => format = bytes.get(at..at + size as usize)?.to_vec(),
            _ => {}
        }
        // A chunk of an odd size should be padded, and is not always.
        at += size as usize;
        at += usize::from(size % 2 == 1 && bytes.get(at) == Some(&0));
    };
    // Plain integers and floats need no more.
    if matches!(format[..], [1 | 3, 0, ..]) {
        format.truncate(16);
    }
    let size = if matches!(stated, 0 | UNKNOWN_SIZE) { u32::try_from(bytes.len() - at).ok()? } else { stated };
    let format_size = format.len() as u32;
    let [whole, format_size, size] = [size.checked_add(format_size + 20)?, format_size, size].map(u32::to_le_bytes);
    bytes.splice(..at, [b"RIFF", &whole[..], b"WAVEfmt ", &format_size, &format, b"data", &size].concat());
    Some(())
}
