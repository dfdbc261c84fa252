//! A proof's story, from Markdown to HTML that can neither run nor load anything.

use minijinja::Value;
use pulldown_cmark::{Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd, html};
use serde::Serialize;

use crate::project::registry::{Proof, Registry};

/// The section that belongs after the evidence.
const REMAINING_WORK: &str = "Remaining work";
const SCHEMES: [&str; 3] = ["https://", "http://", "mailto:"];
const OPTIONS: Options = Options::ENABLE_TABLES.union(Options::ENABLE_STRIKETHROUGH);

#[derive(Default, Serialize)]
pub(super) struct Story {
    /// What comes before the first heading.
    claim: Option<Value>,
    sections: Vec<Section>,
    remaining_work: Option<Value>,
}

#[derive(Serialize)]
struct Section {
    heading: String,
    body: Value,
}

impl Story {
    pub(super) fn parse(markdown: &str, proof: &Proof, registry: &Registry) -> Self {
        let events: Vec<Event> = Parser::new_ext(markdown, OPTIONS).collect();
        let mut story = Self::default();
        for (heading, body) in sections(&events) {
            let body = Value::from_safe_string(render(body, proof, registry));
            match heading {
                None => story.claim = Some(body),
                Some(heading)
                    if heading.eq_ignore_ascii_case(REMAINING_WORK)
                        && story.remaining_work.is_none() =>
                {
                    story.remaining_work = Some(body);
                }
                Some(heading) => story.sections.push(Section { heading, body }),
            }
        }
        story
    }
}

/// The words of a story, without its markup.
pub(super) fn plain_text(markdown: &str) -> String {
    let text = |event| match event {
        Event::Text(text) | Event::Code(text) | Event::Html(text) | Event::InlineHtml(text) => text,
        Event::Start(_) | Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link) => "".into(),
        _ => " ".into(),
    };
    Parser::new_ext(markdown, OPTIONS).map(|event| text(event).into_string()).collect()
}

/// Cuts a document at its highest headings, other than those inside a list or a quotation.
fn sections<'e, 'm>(events: &'e [Event<'m>]) -> Vec<(Option<String>, &'e [Event<'m>])> {
    let (mut depth, mut headings) = (0, Vec::new());
    for (index, event) in events.iter().enumerate() {
        match event {
            Event::Start(Tag::Heading { level, .. }) if depth == 0 => {
                headings.push((index, *level))
            }
            _ => {}
        }
        depth +=
            i32::from(matches!(event, Event::Start(_))) - i32::from(matches!(event, Event::End(_)));
    }
    let highest = headings.iter().map(|(_, level)| *level).min();
    headings.retain(|(_, level)| Some(*level) == highest);
    let starts = headings.into_iter().map(|(index, _)| index);
    let cuts: Vec<usize> = [0].into_iter().chain(starts).chain([events.len()]).collect();
    let parts = cuts.windows(2).map(|cut| &events[cut[0]..cut[1]]);
    let section = |(index, part): (usize, &'e [Event<'m>])| {
        if index == 0 {
            return (!part.is_empty()).then_some((None, part));
        }
        let end = part.iter().position(|event| matches!(event, Event::End(TagEnd::Heading(_))))?;
        let words = part[..end].iter().filter_map(|event| match event {
            Event::Text(text) | Event::Code(text) | Event::InlineHtml(text) => Some(&**text),
            _ => None,
        });
        Some((Some(words.collect()), &part[end + 1..]))
    };
    parts.enumerate().filter_map(section).collect()
}

fn render(events: &[Event], proof: &Proof, registry: &Registry) -> String {
    let mut safe = Vec::new();
    // For each open link or image, whether it is kept as a link.
    let mut links: Vec<bool> = Vec::new();
    let mut in_code = false;
    for event in events.iter().cloned() {
        match event {
            Event::Start(
                Tag::Link { link_type, dest_url, .. } | Tag::Image { link_type, dest_url, .. },
            ) => {
                let allowed = link_type == LinkType::Email
                    || SCHEMES.iter().any(|scheme| dest_url.starts_with(scheme));
                let kept = allowed && links.is_empty();
                safe.extend(kept.then(|| link(link_type, &dest_url)));
                links.push(kept);
            }
            Event::End(TagEnd::Link | TagEnd::Image) => {
                safe.extend((links.pop() == Some(true)).then_some(Event::End(TagEnd::Link)));
            }
            Event::Start(Tag::HtmlBlock) => safe.push(Event::Start(Tag::Paragraph)),
            Event::End(TagEnd::HtmlBlock) => safe.push(Event::End(TagEnd::Paragraph)),
            Event::Html(text) | Event::InlineHtml(text) => safe.push(Event::Text(text)),
            Event::Start(Tag::Heading { .. }) => safe.push(Event::Html("<h3>".into())),
            Event::End(TagEnd::Heading(_)) => {
                safe.push(Event::End(TagEnd::Heading(HeadingLevel::H3)))
            }
            Event::Start(Tag::Table(_)) => {
                safe.extend([Event::Html("<div class=\"scroll\">".into()), event])
            }
            Event::End(TagEnd::Table) => safe.extend([event, Event::Html("</div>".into())]),
            Event::Start(Tag::CodeBlock(_)) | Event::End(TagEnd::CodeBlock) => {
                in_code = !in_code;
                safe.push(event);
            }
            Event::Text(text) if links.is_empty() && !in_code => {
                safe.extend(with_links(&text, proof, registry));
            }
            _ => safe.push(event),
        }
    }
    let mut markup = String::new();
    html::push_html(&mut markup, safe.into_iter());
    markup
}

fn link(link_type: LinkType, destination: &str) -> Event<'static> {
    Event::Start(Tag::Link {
        link_type,
        dest_url: destination.to_owned().into(),
        title: "".into(),
        id: "".into(),
    })
}

/// Text in which the IDs of other proofs lead to their pages.
fn with_links(text: &str, proof: &Proof, registry: &Registry) -> Vec<Event<'static>> {
    let is_other_id = |word: &str| {
        // An ID such as `sum` or `2` may be meant as a word or a number.
        let unmistakable = word.contains(char::is_alphabetic) && word.contains(char::is_numeric);
        unmistakable && word != &*proof.id && registry.proofs.iter().any(|other| *other.id == *word)
    };
    let parts = |c: char| !c.is_alphanumeric() && c != '_';
    let owned = |text: &str| Event::Text(text.to_owned().into());
    let mut events = Vec::new();
    for piece in text.split_inclusive(parts) {
        let word = piece.trim_end_matches(parts);
        if is_other_id(word) {
            let start = link(LinkType::Inline, &format!("{word}.html"));
            events.extend([
                start,
                owned(word),
                Event::End(TagEnd::Link),
                owned(&piece[word.len()..]),
            ]);
        } else {
            events.push(owned(piece));
        }
    }
    events
}
