//! Resolves the paths that modules mention into imports between siblings.

use std::collections::{BTreeMap, BTreeSet};

use crate::modules::{Modules, Segments};

/// For each module, the siblings that it or its descendants import, and one place where they do.
pub type Imports = BTreeMap<Segments, BTreeMap<Segments, String>>;

pub fn between_siblings(modules: &Modules) -> Imports {
    let mut imports = Imports::new();
    for (from, module) in modules {
        for mention in &module.mentions {
            let mut resolver = Resolver { modules, open: BTreeSet::new() };
            for to in resolver.path(from, &mention.path, mention.may_be_module).passed {
                // There is no fork between a module and its ancestor.
                if let Some(fork) = from.iter().zip(&to).position(|(from, to)| from != to) {
                    let siblings = imports.entry(from[..=fork].to_vec()).or_default();
                    siblings.entry(to[..=fork].to_vec()).or_insert_with(|| mention.place.clone());
                }
            }
        }
    }
    imports
}

#[derive(Default)]
struct Resolved {
    /// The modules on the way, those behind re-exports included.
    passed: Vec<Segments>,
    /// The modules that the whole path names.
    named: Vec<Segments>,
}

impl Resolved {
    fn add(&mut self, other: Self) {
        self.passed.extend(other.passed);
        self.named.extend(other.named);
    }
}

struct Resolver<'a> {
    modules: &'a Modules,
    /// The lookups in progress, since globs may lead back to them.
    open: BTreeSet<(Segments, String)>,
}

impl Resolver<'_> {
    fn path(&mut self, from: &Segments, path: &[String], may_be_module: bool) -> Resolved {
        let mut resolved = Resolved { passed: Vec::new(), named: vec![from.clone()] };
        for (index, name) in path.iter().enumerate() {
            for module in std::mem::take(&mut resolved.named) {
                resolved.add(self.name(&module, name, may_be_module || index + 1 < path.len()));
            }
        }
        resolved
    }

    fn name(&mut self, within: &Segments, name: &str, may_be_module: bool) -> Resolved {
        let module = |path: Segments| Resolved { passed: vec![path.clone()], named: vec![path] };
        match name {
            "crate" => return module(Vec::new()),
            "self" => return module(within.clone()),
            "super" => return module(within[..within.len().saturating_sub(1)].to_vec()),
            _ => {}
        }
        let mut resolved = Resolved::default();
        let child = [&within[..], &[name.to_owned()]].concat();
        if may_be_module && self.modules.contains_key(&child) {
            resolved.add(module(child));
        }
        let lookup = (within.clone(), name.to_owned());
        if !self.open.insert(lookup.clone()) {
            return resolved;
        }
        let scope = &self.modules[within];
        for path in scope.bindings.get(name).into_iter().flatten() {
            resolved.add(self.path(within, path, may_be_module));
        }
        if scope.defined.contains(name) {
            resolved.passed.push(within.clone());
        }
        if resolved.passed.is_empty() && !scope.bindings.contains_key(name) {
            for glob in &scope.globs {
                for source in self.path(within, glob, true).named {
                    resolved.add(self.name(&source, name, may_be_module));
                }
            }
        }
        self.open.remove(&lookup);
        resolved
    }
}
