//! The end of a stream, as a terminal would have left it: a progress bar has only its last state.

use crate::project::limits::STDERR_BYTES;

/// What `tqdm` writes to return from a nested bar to the one above.
const CURSOR_UP: &[u8] = b"\x1b[A";
const BACKSPACE: u8 = 8;
/// How much is dropped of a first word that is the whole tail.
const LONGEST_TOKEN: usize = 2048;

#[derive(Default)]
pub(super) struct Tail {
    bytes: Vec<u8>,
    /// How many lines the cursor is above the last.
    lines_up: usize,
    /// The next text replaces the line that the cursor is on.
    redraws: bool,
    /// The beginning was dropped.
    is_cut: bool,
}

impl Tail {
    pub(super) fn push(&mut self, chunk: &[u8]) {
        let is_control = |byte: &u8| matches!(*byte, b'\r' | b'\n' | BACKSPACE);
        for piece in chunk.split_inclusive(is_control) {
            match piece.split_last() {
                Some((control, text)) if is_control(control) => {
                    self.write(text);
                    self.control(*control);
                }
                _ => self.write(piece),
            }
        }
        // Twice as much is held, so that an erased line does not leave the tail short.
        self.keep(2 * STDERR_BYTES);
    }

    /// A tail that was cut begins in the middle of a word. That may be half a path or a secret,
    /// which could no longer be recognised, so it is dropped.
    pub(super) fn into_text(mut self) -> String {
        self.keep(STDERR_BYTES);
        let text = String::from_utf8_lossy(&self.bytes);
        match text.split_once(char::is_whitespace) {
            Some((_, rest)) if self.is_cut && !rest.trim().is_empty() => format!("…{rest}"),
            _ if self.is_cut => format!("…{}", &text[text.floor_char_boundary(LONGEST_TOKEN)..]),
            _ => text.into_owned(),
        }
    }

    fn write(&mut self, mut text: &[u8]) {
        let mut ups = 0;
        while let Some(before) = text.strip_suffix(CURSOR_UP) {
            (text, ups) = (before, ups + 1);
        }
        if !text.is_empty() {
            for _ in 0..std::mem::take(&mut self.lines_up) {
                self.bytes.truncate(self.line_start().saturating_sub(1));
            }
            if std::mem::take(&mut self.redraws) {
                self.bytes.truncate(self.line_start());
            }
            self.bytes.extend(text);
        }
        self.lines_up += ups;
    }

    fn control(&mut self, control: u8) {
        match control {
            b'\n' if self.lines_up > 0 => (self.lines_up, self.redraws) = (self.lines_up - 1, true),
            b'\n' => {
                self.bytes.push(b'\n');
                self.redraws = false;
            }
            b'\r' => self.redraws = true,
            _ => {
                let is_continuation = |byte: u8| byte & 0xc0 == 0x80;
                while self.bytes.pop_if(|byte| *byte != b'\n').is_some_and(is_continuation) {}
            }
        }
    }

    fn line_start(&self) -> usize {
        self.bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |newline| newline + 1)
    }

    fn keep(&mut self, limit: usize) {
        let excess = self.bytes.len().saturating_sub(limit);
        self.bytes.drain(..excess);
        self.is_cut |= excess > 0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown<'a>(chunks: impl IntoIterator<Item = &'a [u8]>) -> String {
        let mut tail = Tail::default();
        chunks.into_iter().for_each(|chunk| tail.push(chunk));
        tail.into_text()
    }

    #[test]
    fn a_line_keeps_its_last_state_however_it_is_read() {
        for (written, left) in [
            ("log\n\r1%\r50%\r100%\nend", "log\n100%\nend"),
            ("1%\r50%\r", "50%"),
            ("one\r\ntwo\r\n", "one\ntwo\n"),
            ("log\n1 é\x08\x08\x08\x08\x082 é", "log\n2 é"),
        ] {
            assert_eq!(shown([written.as_bytes()]), left);
            assert_eq!(shown(written.as_bytes().chunks(1)), left);
        }
    }

    #[test]
    fn a_cut_leaves_no_end_of_a_secret() {
        for filler in ["x", " x"] {
            let rest = filler.repeat((STDERR_BYTES - 6) / filler.len());
            assert!(!shown([format!("long-SECRET{rest}").as_bytes()]).contains("SECRET"));
        }
    }

    #[test]
    fn nested_bars_do_not_push_out_the_log() {
        let epoch = format!("\repoch{}", "\n\rbatch\x1b[A".repeat(2000));
        let written = format!("log\n{}\n\rlast batch\x1b[A", epoch.repeat(3));
        assert_eq!(shown([written.as_bytes()]), "log\nepoch\nlast batch");
    }
}
