//! The `{a,b}` groups of a pattern. `globset` matches them, but cannot say which alternative did.

/// Each alternative of each group, with the pattern that has it in place of its group.
pub(super) fn alternatives(pattern: &str) -> Vec<(&str, String)> {
    let mut found = Vec::new();
    // For each group that is still open, where its brace and its commas are.
    let mut open: Vec<Vec<usize>> = Vec::new();
    let mut bytes = pattern.bytes().enumerate();
    while let Some((place, byte)) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            // The first member of a class may itself be `]`.
            b'[' => _ = bytes.by_ref().skip(1).find(|(_, byte)| *byte == b']'),
            b'{' => open.push(vec![place]),
            b',' => open.last_mut().into_iter().for_each(|marks| marks.push(place)),
            b'}' => {
                let Some(mut marks) = open.pop() else { continue };
                marks.push(place);
                let (before, after) = (&pattern[..marks[0]], &pattern[place + 1..]);
                found.extend(marks.windows(2).map(|ends| {
                    let alternative = &pattern[ends[0] + 1..ends[1]];
                    (alternative, format!("{before}{{{alternative}}}{after}"))
                }));
            }
            _ => {}
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_real_groups_are_split() {
        let narrowed = |pattern| Vec::from_iter(alternatives(pattern).into_iter().map(|it| it.1));
        assert_eq!(
            narrowed("{a,é}/*.{c,d}"),
            ["{a}/*.{c,d}", "{é}/*.{c,d}", "{a,é}/*.{c}", "{a,é}/*.{d}"]
        );
        assert_eq!(
            narrowed(r"\{a,b\}[]{,}]{c\,d,[,]}"),
            [r"\{a,b\}[]{,}]{c\,d}", r"\{a,b\}[]{,}]{[,]}"]
        );
    }
}
