//! Recognises images by their first bytes.

/// Providers take 5 MB of base64.
pub(super) const MAX_IMAGE_BYTES: usize = 3_750_000;

/// How many bytes it takes to tell.
pub(super) const SIGNATURE_BYTES: usize = 16;

/// An image that a tool printed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    /// Its media type, such as `image/png`.
    pub mime_type: String,
    /// The file's bytes.
    pub data: Vec<u8>,
}

pub(super) fn image_type(data: &[u8]) -> Option<&'static str> {
    let start = &data[..data.len().min(SIGNATURE_BYTES)];
    // Two of the signatures are words, which text can start with too.
    if start.iter().all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace()) {
        return None;
    }
    match start {
        [0x89, b'P', b'N', b'G', b'\r', b'\n', 0x1a, b'\n', ..] => Some("image/png"),
        [0xff, 0xd8, 0xff, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Some("image/gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("image/webp"),
        _ => None,
    }
}
