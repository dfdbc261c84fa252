//! One Rust file: its canonical form, and what it says about other files.
//!
//! [`normalize`] removes from the syntax tree what cannot change a number, [`tokens`] prints the
//! rest one way, and [`scan`] finds the paths and files that it refers to.

mod normalize;
mod scan;
mod tokens;

use quote::ToTokens;
use syn::{Expr, ExprLit, Item, Lit, Visibility};

pub(crate) use scan::{Import, Include, References};

/// A path from the crate root.
pub(crate) type Module = Vec<String>;

/// A `mod` item.
pub(crate) struct Declaration {
    pub module: Module,
    pub test_only: bool,
    pub conditions: Vec<syn::Attribute>,
    pub exports_macros: bool,
}

#[derive(Default)]
pub(crate) struct RustFile {
    pub text: String,
    /// Equal for two files only if they compile to the same program.
    pub canonical: String,
    /// The `//!` comment.
    pub story: String,
    pub proves: bool,
    pub test_only: bool,
    pub declarations: Vec<Declaration>,
    pub includes: Vec<Include>,
    pub references: References,
    /// Those that `env!` and `option_env!` read.
    pub variables: Vec<String>,
    /// The header of each `impl`, with the names in it.
    pub impls: Vec<(String, Vec<String>)>,
    /// Reporting it is left to the compiler, which does so better.
    pub syntax_error: Option<syn::Error>,
}

impl RustFile {
    pub fn parse(text: &str, path: &str, module: &Module) -> Self {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let mut syntax = match syn::parse_file(&text) {
            Ok(syntax) => syntax,
            Err(error) => {
                return Self { canonical: text, syntax_error: Some(error), ..Self::default() };
            }
        };
        let story = story(&syntax.attrs);
        let test_only = normalize::is_test_only(&syntax.attrs);
        let outline = normalize::file(&mut syntax, module);
        let proves = syntax.items.iter().any(|item| {
            matches!(item, Item::Fn(f) if f.sig.ident == "prove" && matches!(f.vis, Visibility::Public(_)))
        });
        let stream = tokens::without_remarks(syntax.into_token_stream());
        let found = scan::file(stream.clone(), path, module);
        let mut includes = found.includes;
        includes.extend(outline.moved_modules.into_iter().map(Include::Code));
        Self {
            canonical: if found.reads_own_layout {
                text.clone()
            } else {
                tokens::canonical(stream)
            },
            text,
            story,
            proves,
            test_only,
            declarations: outline.declarations,
            includes,
            references: found.references,
            variables: found.variables,
            impls: outline.impls,
            syntax_error: None,
        }
    }
}

fn story(attributes: &[syn::Attribute]) -> String {
    let comments = attributes.iter().filter(|attribute| attribute.path().is_ident("doc"));
    let lines: Vec<String> = comments
        .filter_map(|comment| match &comment.meta.require_name_value().ok()?.value {
            Expr::Lit(ExprLit { lit: Lit::Str(line), .. }) => Some(line.value()),
            _ => None,
        })
        .map(|line| line.strip_prefix(' ').unwrap_or(&line).to_owned())
        .collect();
    lines.join("\n")
}
