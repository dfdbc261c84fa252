//! The generated table of a suite's proofs.

use quote::quote;

use crate::package::Package;

/// The value of the expression in `OUT_DIR/suite.rs`, which needs this type and [`Entry`] in scope:
///
/// ```text
/// use proof_runner_build::{Entry, Table};
/// let table: Table<fn(&Context) -> Result<Measurements>> = include!(concat!(env!("OUT_DIR"), "/suite.rs"));
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Table<Prove: 'static> {
    /// The suite's `sources.json`.
    pub sources: &'static str,
    /// The text of the registry that is compiled in.
    pub registry: Option<&'static str>,
    /// The proofs, in the order of their paths.
    pub proofs: &'static [Entry<Prove>],
}

/// One compiled proof.
#[derive(Debug, Clone, Copy)]
pub struct Entry<Prove> {
    /// Its module, such as `relational::equality`.
    pub module: &'static str,
    /// Its file within the package, such as `src/relational/equality.rs`.
    pub path: &'static str,
    /// Its `//!` comment, as Markdown.
    pub story: &'static str,
    /// The text of its file.
    pub source: &'static str,
    /// Its `prove` function.
    pub prove: Prove,
}

pub(crate) fn generate(package: &Package, registry: Option<&str>) -> String {
    let entries = package.proofs().map(|(file, rust)| {
        let (module, path) = (file.module.join("::"), &file.path);
        let (story, source) = (&rust.story, &rust.text);
        let conditions = package.conditions(&file.module);
        let segments = file.module.iter().map(|name| match syn::parse_str(name) {
            Ok(ident) => ident,
            Err(_) => syn::Ident::new_raw(name, proc_macro2::Span::call_site()),
        });
        quote! {
            #(#conditions)*
            Entry { module: #module, path: #path, story: #story, source: #source, prove: crate #(::#segments)* ::prove }
        }
    });
    let registry = match registry {
        Some(path) => quote!(Some(include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", #path)))),
        None => quote!(None),
    };
    let table = quote! {
        Table {
            sources: include_str!(concat!(env!("OUT_DIR"), "/sources.json")),
            registry: #registry,
            proofs: &[#(#entries),*],
        }
    };
    table.to_string()
}
