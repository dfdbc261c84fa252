//! What an engine keeps of each step until the host asks, so that a GPU need not wait for it.

/// Hexadecimal digits. The digest guards against accidents, and a record holds a dozen.
const DIGEST_LENGTH: usize = 16;

/// How many numbers are hashed at once. blake3 only fills its vectors on whole powers of two.
const BATCH: usize = 8192;

/// Each in the order that it was logged.
#[derive(Default)]
pub(crate) struct Log {
    pub losses: Vec<f32>,
    pub digests: Vec<String>,
}

/// The start of the blake3 digest of numbers in little-endian order. Processors disagree on which
/// NaN an operation gives, so all count as one.
pub(crate) fn digest<'a>(parts: impl IntoIterator<Item = &'a [f32]>) -> String {
    let (mut hasher, mut bytes) = (blake3::Hasher::new(), Vec::new());
    for numbers in parts.into_iter().flat_map(|part| part.chunks(BATCH)) {
        bytes.extend(
            numbers.iter().map(|x| if x.is_nan() { u32::MAX } else { x.to_bits() }.to_le_bytes()),
        );
        if bytes.len() >= BATCH {
            hasher.update(bytes[..BATCH].as_flattened());
            bytes.drain(..BATCH);
        }
    }
    hasher.update(bytes.as_flattened()).finalize().to_hex()[..DIGEST_LENGTH].to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_digest_sees_the_sign_of_zero_but_not_which_nan_or_where_parts_end() {
        let of = |numbers: &[f32]| digest([numbers]);
        assert_ne!(of(&[0.0]), of(&[-0.0]));
        assert_eq!(of(&[f32::NAN]), of(&[-f32::from_bits(0x7fc0_0001)]));
        assert_eq!(of(&[1.0, 2.0]), digest([&[1.0][..], &[2.0]]));
    }
}
