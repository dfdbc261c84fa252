//! Line ends as old Macs wrote them.

use std::io::{self, Read};

/// Turns CR and CRLF into LF.
pub(super) struct LineFeeds<R> {
    text: R,
    after_cr: bool,
}

impl<R> LineFeeds<R> {
    pub(super) fn new(text: R) -> Self {
        Self { text, after_cr: false }
    }
}

impl<R: Read> Read for LineFeeds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let length = self.text.read(buffer)?;
            if length == 0 || !(self.after_cr || buffer[..length].contains(&b'\r')) {
                return Ok(length);
            }
            let mut kept = 0;
            for at in 0..length {
                let byte = buffer[at];
                if !(self.after_cr && byte == b'\n') {
                    buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                    kept += 1;
                }
                self.after_cr = byte == b'\r';
            }
            if kept > 0 {
                return Ok(kept);
            }
        }
    }
}

/// Whether the first line ends in CR alone. Where it does not, a stray CR is part of a value.
pub(super) fn are_bare_crs(sample: &[u8]) -> bool {
    let mut end = sample.iter().skip_while(|byte| !b"\r\n".contains(byte)).peekable();
    end.peek() == Some(&&b'\r') && end.find(|&&byte| byte != b'\r') != Some(&b'\n')
}
