//! Prints tokens one way, whatever their layout was.

use proc_macro2::{Delimiter, Group, Spacing, TokenStream, TokenTree};

/// Attributes that speak to readers and tools, never to the program.
const REMARKS: &[&str] =
    &["doc", "allow", "expect", "warn", "deny", "forbid", "must_use", "rustfmt"];

/// Adjacent characters that make one operator. Between any others, a space means nothing.
const OPERATORS: &[&str] = &[
    "::", "->", "=>", "<-", "==", "!=", "<=", ">=", "&&", "||", "<<", ">>", "..", ".=", "+=", "-=",
    "*=", "/=", "%=", "^=", "&=", "|=",
];

pub(super) fn is_punct(token: Option<&TokenTree>, character: char) -> bool {
    matches!(token, Some(TokenTree::Punct(punct)) if punct.as_char() == character)
}

/// Drops doc comments and lint attributes.
pub(super) fn without_remarks(stream: TokenStream) -> TokenStream {
    let mut kept: Vec<TokenTree> = Vec::new();
    for token in stream {
        let TokenTree::Group(group) = token else {
            kept.push(token);
            continue;
        };
        let marks = 1 + usize::from(is_punct(kept.last(), '!'));
        if is_punct(kept.iter().nth_back(marks - 1), '#') && is_remark(&group) {
            kept.truncate(kept.len() - marks);
        } else {
            kept.push(Group::new(group.delimiter(), without_remarks(group.stream())).into());
        }
    }
    kept.into_iter().collect()
}

fn is_remark(group: &Group) -> bool {
    group.delimiter() == Delimiter::Bracket
        && matches!(group.stream().into_iter().next(), Some(TokenTree::Ident(name)) if REMARKS.iter().any(|remark| name == remark))
}

/// Expects tokens from [`super::normalize`], which has protected every trailing comma that means
/// something outside a macro call.
pub(super) fn canonical(stream: TokenStream) -> String {
    let mut text = String::new();
    print(stream, false, &mut text);
    text
}

fn print(stream: TokenStream, in_macro: bool, text: &mut String) {
    let tokens: Vec<TokenTree> = stream.into_iter().collect();
    for (index, token) in tokens.iter().enumerate() {
        let next = tokens.get(index + 1);
        match token {
            // `normalize` marks the body of a macro, which may give a comma any meaning.
            TokenTree::Group(group) if group.delimiter() == Delimiter::None => {
                print(group.stream(), true, text)
            }
            TokenTree::Group(group) => {
                let (open, close) = match group.delimiter() {
                    Delimiter::Parenthesis => ('(', ')'),
                    Delimiter::Bracket => ('[', ']'),
                    _ => ('{', '}'),
                };
                text.push(open);
                print(group.stream(), in_macro, text);
                text.push(close);
            }
            TokenTree::Punct(punct) => {
                let character = punct.as_char();
                if character == ',' && !in_macro && (next.is_none() || is_punct(next, '>')) {
                    continue;
                }
                text.push(character);
                if let (Spacing::Joint, Some(TokenTree::Punct(next))) = (punct.spacing(), next)
                    && OPERATORS
                        .iter()
                        .any(|operator| operator.chars().eq([character, next.as_char()]))
                {
                    continue;
                }
            }
            TokenTree::Ident(ident) => text.push_str(&ident.to_string()),
            TokenTree::Literal(literal) => {
                let written = literal.to_string();
                // The indentation after a backslash at the end of a line is layout.
                match written.contains("\\\n").then(|| syn::Lit::new(literal.clone())) {
                    Some(syn::Lit::Str(string)) => {
                        text.push_str(&proc_macro2::Literal::string(&string.value()).to_string())
                    }
                    _ => text.push_str(&written),
                }
            }
        }
        text.push(' ');
    }
}
