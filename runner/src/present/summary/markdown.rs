//! The summary as GitHub's Markdown, verdict first.

use super::outline::{Outline, Quotation, Sheet};
use crate::project::text::plain;

/// GitHub drops a job summary of more than 1 MiB, so each of the four parts gets less than a quarter.
const PART_BYTES: usize = 250_000;

pub(super) fn render(outline: &Outline) -> String {
    let mut parts = vec![format!("## {}\n", outline.verdict)];
    parts.extend(table(&outline.groups));
    if !outline.notices.is_empty() {
        parts.push(lines(outline.notices.iter().map(|notice| match &notice.command {
            Some(command) => format!("- {}\n\n      {}", escape(&notice.text), plain(command)),
            None => format!("- {}", escape(&notice.text)),
        })));
    }
    if !outline.quotations.is_empty() {
        // In an indented block, text makes no markup, link or mention, and has no fence to close.
        parts.push(lines(outline.quotations.iter().flat_map(|Quotation { heading, lines }| {
            let block = lines.iter().map(|line| format!("    {}", plain(line)));
            [escape(heading), String::new()].into_iter().chain(block).chain([String::new()])
        })));
    }
    let folded = |table| {
        format!(
            "<details><summary>Checked measurements over the seeds</summary>\n\n{table}\n</details>\n"
        )
    };
    parts.extend(table(&outline.measurements).map(folded));
    parts.join("\n")
}

fn table(sheet: &Sheet) -> Option<String> {
    let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
    let head = [
        line(sheet.header.iter().map(|title| escape(title)).collect()),
        line(vec!["---".to_owned(); sheet.header.len()]),
    ];
    let body = sheet.rows.iter().map(|row| line(row.iter().map(|text| escape(text)).collect()));
    (!sheet.rows.is_empty()).then(|| lines(head.into_iter().chain(body)))
}

fn lines(lines: impl Iterator<Item = String>) -> String {
    let mut text = String::new();
    for line in lines {
        if text.len() + line.len() > PART_BYTES {
            return text + "\nThe rest is cut; `--json` has it all.\n";
        }
        text += &(line + "\n");
    }
    text
}

fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for character in plain(text).chars() {
        if "\\`*_[]<>|&~$#@!".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}
