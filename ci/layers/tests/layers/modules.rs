//! Reads a crate's modules, with the names that each binds and the paths that it mentions.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{Ident, TokenStream};
use syn::ext::IdentExt;
use syn::visit::{self, Visit};
use syn::{Expr, ExprLit, Item, Lit};

use crate::syntax;

pub type Segments = Vec<String>;

/// By path from the crate root.
pub type Modules = BTreeMap<Segments, Module>;

#[derive(Default)]
pub struct Module {
    /// These shadow what a glob brings in.
    pub defined: BTreeSet<String>,
    /// A name may have several paths, under different conditions or in different namespaces.
    pub bindings: BTreeMap<String, Vec<Segments>>,
    pub globs: Vec<Segments>,
    pub mentions: Vec<Mention>,
}

pub struct Mention {
    pub path: Segments,
    /// Outside a `use`, a last segment that is named like a module is a variable or a function.
    pub may_be_module: bool,
    /// `file:line`.
    pub place: String,
}

pub fn read(root: &Path) -> Modules {
    let mut modules = Modules::new();
    read_file(&mut modules, Vec::new(), root, root.parent().unwrap().to_owned());
    modules
}

fn read_file(modules: &mut Modules, path: Segments, file: &Path, folder: PathBuf) {
    let place = file.display();
    let text = fs::read_to_string(file).unwrap_or_else(|error| panic!("{place}: {error}"));
    let parsed = syn::parse_file(&text).unwrap_or_else(|error| panic!("{place}: {error}"));
    if !syntax::require_test(&parsed.attrs) {
        Reader { modules, path, file, folder }.read(&parsed.items);
    }
}

struct Reader<'a> {
    modules: &'a mut Modules,
    path: Segments,
    file: &'a Path,
    /// Holds the files of the module's children.
    folder: PathBuf,
}

impl Reader<'_> {
    fn read(&mut self, items: &[Item]) {
        self.module().defined.extend(items.iter().filter_map(defined_name).map(name_of));
        items.iter().for_each(|item| self.visit_item(item));
    }

    fn module(&mut self) -> &mut Module {
        self.modules.entry(self.path.clone()).or_default()
    }

    fn mention(&mut self, path: &[Ident], may_be_module: bool) {
        let Some(last) = path.last() else { return };
        let place = format!("{}:{}", self.file.display(), last.span().start().line);
        let path = path.iter().map(name_of).collect();
        self.module().mentions.push(Mention { path, may_be_module, place });
    }
}

macro_rules! unless_test_only {
    ($($method:ident: $node:ident),*) => {$(
        fn $method(&mut self, node: &syn::$node) {
            if !syntax::is_test_only(node) {
                visit::$method(self, node);
            }
        }
    )*};
}

impl Visit<'_> for Reader<'_> {
    unless_test_only!(
        visit_item: Item, visit_impl_item: ImplItem, visit_trait_item: TraitItem, visit_stmt: Stmt,
        visit_field: Field, visit_field_value: FieldValue, visit_variant: Variant, visit_arm: Arm
    );

    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        let name = name_of(&item.ident);
        let folder = self.folder.join(&name);
        let path = [&self.path[..], &[name]].concat();
        if let Some((_, items)) = &item.content {
            Reader { modules: self.modules, path, file: self.file, folder }.read(items);
        } else if let Some(moved) = path_attribute(item) {
            let file = self.file.with_file_name(moved);
            read_file(self.modules, path, &file, file.parent().unwrap().to_owned());
        } else {
            let beside = folder.with_extension("rs");
            let file = if beside.exists() { beside } else { folder.join("mod.rs") };
            read_file(self.modules, path, &file, folder);
        }
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        if item.leading_colon.is_some() {
            return;
        }
        for (path, name) in syntax::leaves(&[], &item.tree) {
            self.mention(&path, true);
            let (path, module) = (path.iter().map(name_of).collect(), self.module());
            match name {
                Some(name) => module.bindings.entry(name_of(&name)).or_default().push(path),
                None => module.globs.push(path),
            }
        }
    }

    fn visit_item_macro(&mut self, item: &syn::ItemMacro) {
        // The crate root re-exports such a macro without a `use`.
        if let Some(name) = item.ident.as_ref().map(name_of)
            && item.attrs.iter().any(|attribute| attribute.path().is_ident("macro_export"))
        {
            let path = [&self.path[..], std::slice::from_ref(&name)].concat();
            let root = self.modules.entry(Vec::new()).or_default();
            root.bindings.entry(name).or_default().push(path);
        }
        visit::visit_item_macro(self, item);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.leading_colon.is_none() {
            let names = path.segments.iter().map(|segment| segment.ident.clone());
            self.mention(&Vec::from_iter(names), false);
        }
        visit::visit_path(self, path);
    }

    fn visit_token_stream(&mut self, tokens: &TokenStream) {
        for path in syntax::paths_in(&[], tokens.clone()) {
            let is_anchored = path[0] == "crate" || path[0] == "super";
            self.mention(&path, is_anchored);
        }
    }
}

fn name_of(ident: &Ident) -> String {
    ident.unraw().to_string()
}

fn path_attribute(item: &syn::ItemMod) -> Option<String> {
    let attribute = item.attrs.iter().find(|attribute| attribute.path().is_ident("path"))?;
    match &attribute.meta.require_name_value().ok()?.value {
        Expr::Lit(ExprLit { lit: Lit::Str(path), .. }) => Some(path.value()),
        _ => None,
    }
}

fn defined_name(item: &Item) -> Option<&Ident> {
    match item {
        Item::Const(item) => Some(&item.ident),
        Item::Enum(item) => Some(&item.ident),
        Item::Fn(item) => Some(&item.sig.ident),
        Item::Static(item) => Some(&item.ident),
        Item::Struct(item) => Some(&item.ident),
        Item::Trait(item) => Some(&item.ident),
        Item::Type(item) => Some(&item.ident),
        Item::Union(item) => Some(&item.ident),
        _ => None,
    }
}
