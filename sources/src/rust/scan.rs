//! Finds the paths and files that code refers to. It reads tokens, so it sees inside macros too.

use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::{Expr, ExprLit, Lit, Token, UseTree};

use super::tokens::is_punct;
use super::{Module, normalize};

/// Another file that the compiler reads on behalf of this one.
pub(crate) enum Include {
    /// Relative to the package.
    File { path: PathBuf, text: bool },
    /// A call whose path only the compiler knows.
    Computed(String),
    /// Code that lies outside the module tree.
    Code(String),
}

/// One name of a `use` item.
pub(crate) struct Import {
    pub within: Module,
    pub path: Vec<String>,
    /// `None` for a glob.
    pub name: Option<String>,
}

#[derive(Default)]
pub(crate) struct References {
    pub imports: Vec<Import>,
    /// The module that a path is written in, and the path without its last segment.
    pub paths: Vec<(Module, Vec<String>)>,
    /// The types and traits that the file defines.
    pub defined: Vec<String>,
    pub exports_macro: bool,
    /// From `extern crate self as name`.
    pub crate_aliases: Vec<String>,
}

#[derive(Default)]
pub(super) struct Found {
    folder: PathBuf,
    pub includes: Vec<Include>,
    pub references: References,
    pub variables: Vec<String>,
    /// `line!` and `column!` turn layout into numbers.
    pub reads_own_layout: bool,
}

pub(super) fn file(stream: TokenStream, path: &str, module: &Module) -> Found {
    let folder = Path::new(path).parent().map(Path::to_owned).unwrap_or_default();
    let mut found = Found { folder, ..Found::default() };
    found.scan(stream, module);
    found
}

impl Found {
    fn scan(&mut self, stream: TokenStream, module: &Module) {
        use TokenTree::{Group, Ident};
        let tokens: Vec<TokenTree> = stream.into_iter().collect();
        let mut rest = tokens.as_slice();
        while let [first, tail @ ..] = rest {
            rest = tail;
            let word = match first {
                Group(group) => {
                    self.scan(group.stream(), module);
                    continue;
                }
                Ident(word) => name(word),
                _ => continue,
            };
            match (word.as_str(), tail) {
                ("mod", [Ident(child), Group(body), after @ ..]) => {
                    self.scan(body.stream(), &[&module[..], &[name(child)]].concat());
                    rest = after;
                }
                ("use", _) => rest = self.import(tail, module),
                ("crate", [Ident(this), Ident(_as), Ident(alias), ..]) if this == "self" => {
                    self.references.crate_aliases.push(name(alias));
                }
                ("struct" | "enum" | "union" | "trait", [Ident(defined), ..]) => {
                    self.references.defined.push(name(defined))
                }
                ("macro_export", _) => self.references.exports_macro = true,
                (_, [bang, Group(body), ..]) if is_punct(Some(bang), '!') => self.call(&word, body),
                (_, [colon, ..]) if is_punct(Some(colon), ':') => {
                    rest = self.path(word, tail, module)
                }
                _ => {}
            }
        }
    }

    /// Records the segments that `::` follows, and returns the tokens from the last segment on.
    fn path<'a>(
        &mut self,
        first: String,
        tail: &'a [TokenTree],
        module: &Module,
    ) -> &'a [TokenTree] {
        let after_separator = |tokens: &'a [TokenTree]| {
            (is_punct(tokens.first(), ':') && is_punct(tokens.get(1), ':')).then(|| &tokens[2..])
        };
        let Some(mut rest) = after_separator(tail) else {
            return tail;
        };
        let mut path = vec![first];
        while let [TokenTree::Ident(segment), tail @ ..] = rest
            && let Some(after) = after_separator(tail)
        {
            path.push(name(segment));
            rest = after;
        }
        self.references.paths.push((module.clone(), path));
        rest
    }

    /// Records the `use` item that `tokens` continue, and returns the tokens after it.
    fn import<'a>(&mut self, tokens: &'a [TokenTree], module: &Module) -> &'a [TokenTree] {
        let end =
            tokens.iter().position(|token| is_punct(Some(token), ';')).unwrap_or(tokens.len());
        let written = tokens[..end].iter().filter(|token| !is_punct(Some(token), '$'));
        let Ok(tree) = syn::parse2::<UseTree>(written.cloned().collect()) else {
            return tokens;
        };
        for leaf in normalize::leaves(&tree) {
            let (mut path, mut rest) = (Vec::new(), &leaf);
            while let UseTree::Path(step) = rest {
                path.push(name(&step.ident));
                rest = &step.tree;
            }
            let name = match rest {
                UseTree::Name(last) => {
                    path.extend((last.ident != "self").then(|| name(&last.ident)));
                    path.last().cloned()
                }
                UseTree::Rename(last) => {
                    path.push(name(&last.ident));
                    Some(name(&last.rename))
                }
                _ => None,
            };
            self.references.imports.push(Import { within: module.clone(), path, name });
        }
        &tokens[end..]
    }

    fn call(&mut self, called: &str, body: &Group) {
        match called {
            "line" | "column" => self.reads_own_layout = true,
            "env" | "option_env" => {
                let name = unmarked(body).into_iter().next().map(|name| name.to_string());
                self.variables.extend(name.map(|name| name.trim_matches('"').to_owned()));
            }
            "include" | "include_str" | "include_bytes" => {
                let argument = unmarked(body)
                    .into_iter()
                    .filter(|token| !is_punct(Some(token), ','))
                    .collect();
                let written = syn::parse2(argument).ok().and_then(|path| evaluate(&path));
                let computed = || Include::Computed(format!("{called}!({})", unmarked(body)));
                let file = |path| Include::File { path, text: called == "include_str" };
                self.includes.push(match written.as_deref() {
                    Some("$OUT_DIR/sources.json") => return,
                    Some(path) if called == "include" && !path.starts_with("$OUT_DIR") => {
                        Include::Code("`include!`".into())
                    }
                    Some(path) => match path.strip_prefix("$CARGO_MANIFEST_DIR/") {
                        Some(path) => file(path.into()),
                        None if path.contains('$') => computed(),
                        None => file(self.folder.join(path)),
                    },
                    None => computed(),
                });
            }
            _ => {}
        }
    }
}

fn name(ident: &Ident) -> String {
    ident.unraw().to_string()
}

/// A macro's arguments, without the group that [`normalize`] puts around them.
fn unmarked(body: &Group) -> TokenStream {
    match body.stream().into_iter().next() {
        Some(TokenTree::Group(mark)) if mark.delimiter() == Delimiter::None => mark.stream(),
        _ => body.stream(),
    }
}

/// The value of a string built with `concat!` and `env!`, with `$NAME` for each variable.
fn evaluate(expression: &Expr) -> Option<String> {
    match expression {
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => Some(text.value()),
        Expr::Macro(call) => {
            let parts =
                call.mac.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated).ok()?;
            match call.mac.path.get_ident()?.to_string().as_str() {
                "concat" => parts.iter().map(evaluate).collect(),
                "env" => Some(format!("${}", evaluate(parts.first()?)?)),
                _ => None,
            }
        }
        _ => None,
    }
}
