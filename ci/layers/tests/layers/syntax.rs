//! Reads paths and conditions out of syntax.

use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Attribute, Meta, Token, UseTree};

/// Whether an item, a statement or the like is compiled only for tests.
pub fn is_test_only(node: &impl ToTokens) -> bool {
    let leading = |input: ParseStream| {
        let attributes = Attribute::parse_outer(input)?;
        input.parse::<TokenStream>().map(|_| attributes)
    };
    leading.parse2(node.to_token_stream()).is_ok_and(|attributes| require_test(&attributes))
}

pub fn require_test(attributes: &[Attribute]) -> bool {
    fn needs_test(condition: &Meta) -> bool {
        match condition {
            Meta::Path(path) => path.is_ident("test"),
            Meta::List(list) if list.path.is_ident("cfg") || list.path.is_ident("all") => list
                .parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)
                .is_ok_and(|all| all.iter().any(needs_test)),
            _ => false,
        }
    }
    attributes.iter().any(|attribute| needs_test(&attribute.meta))
}

/// Each path in a `use` tree, with the name that it binds. A glob binds none.
pub fn leaves(prefix: &[Ident], tree: &UseTree) -> Vec<(Vec<Ident>, Option<Ident>)> {
    let extended = |name: &Ident| {
        let is_prefix_itself = name == "self" && !prefix.is_empty();
        Vec::from_iter(prefix.iter().chain((!is_prefix_itself).then_some(name)).cloned())
    };
    match tree {
        UseTree::Path(path) => leaves(&extended(&path.ident), &path.tree),
        UseTree::Group(group) => group.items.iter().flat_map(|item| leaves(prefix, item)).collect(),
        UseTree::Name(leaf) => vec![(extended(&leaf.ident), extended(&leaf.ident).pop())],
        UseTree::Rename(leaf) => vec![(extended(&leaf.ident), Some(leaf.rename.clone()))],
        UseTree::Glob(_) => vec![(prefix.to_vec(), None)],
    }
}

/// All that looks like a path in tokens that only a macro can parse.
pub fn paths_in(prefix: &[Ident], stream: TokenStream) -> Vec<Vec<Ident>> {
    let tokens = Vec::from_iter(stream);
    let (mut paths, mut path) = (Vec::new(), Vec::new());
    for (index, token) in tokens.iter().enumerate() {
        let follows = |back: usize, character: char| {
            let earlier = index.checked_sub(back).map(|index| &tokens[index]);
            matches!(earlier, Some(TokenTree::Punct(punct)) if punct.as_char() == character)
        };
        let continues = follows(1, ':') && follows(2, ':');
        match token {
            TokenTree::Ident(name) if continues && !is_path_start(name) => path.push(name.clone()),
            // A field or a method.
            TokenTree::Ident(_) if follows(1, '.') && !follows(2, '.') => {}
            TokenTree::Ident(name) => {
                paths.push(path);
                path = [prefix, std::slice::from_ref(name)].concat();
            }
            TokenTree::Group(group) => {
                let is_use_tree = continues && group.delimiter() == Delimiter::Brace;
                paths.extend(paths_in(if is_use_tree { &path } else { &[] }, group.stream()));
            }
            _ => {}
        }
    }
    paths.push(path);
    paths.retain(|path| !path.is_empty());
    paths
}

fn is_path_start(name: &Ident) -> bool {
    name == "crate" || name == "self"
}
