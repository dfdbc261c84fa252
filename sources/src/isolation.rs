//! Refuses a suite in which a proof could depend on a file that is not among its inputs.

use std::collections::{BTreeMap, BTreeSet};

use crate::error::{Error, Result};
use crate::package::{File, Package};
use crate::rust::{Import, Module, RustFile};
use crate::scope::Scope;

const CURE: &str = "move what they share to a module that is not a proof: in the family if only the family uses it, and otherwise outside every family";

pub(crate) fn check(package: &Package) -> Result<()> {
    let tree = Tree::of(package);
    for (file, rust) in package.rust_files().filter(|(file, _)| file.path.starts_with("src/")) {
        let scope = package.scope(file);
        tree.check_paths(file, rust, &scope)?;
        tree.check_leaks(file, rust, &scope)?;
    }
    Ok(())
}

/// Whether everything that has `user` as an input also has `used`.
fn may_use(user: &Scope, used: &Scope) -> bool {
    match user {
        Scope::Proof(module) => used.covers(module),
        _ => used == user || *used == Scope::All,
    }
}

/// Enough of Rust's name resolution to tell which modules a path goes through.
struct Tree<'a> {
    files: Vec<(&'a File, &'a RustFile, Scope)>,
    modules: BTreeSet<&'a Module>,
    /// The modules that a name, or the globs (`None`), of a module stand for.
    bindings: BTreeMap<(Module, Option<String>), BTreeSet<Module>>,
    crate_aliases: Vec<&'a String>,
}

impl<'a> Tree<'a> {
    fn of(package: &'a Package) -> Self {
        let mut tree = Self {
            files: Vec::new(),
            modules: BTreeSet::new(),
            bindings: BTreeMap::new(),
            crate_aliases: Vec::new(),
        };
        for (file, rust) in package.rust_files() {
            tree.files.push((file, rust, package.scope(file)));
            tree.crate_aliases.extend(&rust.references.crate_aliases);
            tree.modules.insert(&file.module);
            tree.modules.extend(rust.declarations.iter().map(|line| &line.module));
        }
        let imports = package.rust_files().flat_map(|(_, rust)| &rust.references.imports);
        tree.bind(&imports.collect::<Vec<_>>());
        tree
    }

    fn check_paths(&self, file: &File, rust: &RustFile, scope: &Scope) -> Result<()> {
        let imported = rust.references.imports.iter().map(|import| (&import.within, &import.path));
        let written = rust.references.paths.iter().map(|(within, path)| (within, path));
        for (within, path) in imported.chain(written).collect::<BTreeSet<_>>() {
            for length in 1..=path.len() {
                // `super::super` passes through a module without using it.
                if path.get(length).is_some_and(|next| next == "super") {
                    continue;
                }
                for module in self.resolve(within, &path[..length]) {
                    let what = match self.scope_of(&module) {
                        used if may_use(scope, used) => continue,
                        Scope::Proof(proof) => format!("the proof `{proof}`"),
                        _ => format!("the family `{}`", module[0]),
                    };
                    let path = path.join("::");
                    let problem = format!(
                        "`{path}` uses {what}, whose edits this file's fingerprint would miss; {CURE}"
                    );
                    return Err(Error::new(&file.path, problem));
                }
            }
        }
        Ok(())
    }

    /// Impls and exported macros reach other files without being named there.
    fn check_leaks(&self, file: &File, rust: &RustFile, scope: &Scope) -> Result<()> {
        let refuse = |what: &str| {
            let problem = format!(
                "{what} is visible to proofs whose fingerprints would miss its edits; {CURE}"
            );
            Err(Error::new(&file.path, problem))
        };
        for line in rust.declarations.iter().filter(|line| line.exports_macros && !line.test_only) {
            if !may_use(scope, self.scope_of(&line.module)) {
                return refuse(&format!("`#[macro_use] mod {}`", line.module.join("::")));
            }
        }
        if *scope == Scope::All {
            return Ok(());
        }
        if rust.references.exports_macro {
            return refuse("`#[macro_export]`");
        }
        let peers = self.files.iter().filter(|(_, _, other)| other == scope);
        let own: BTreeSet<&String> =
            peers.flat_map(|(_, rust, _)| &rust.references.defined).collect();
        match rust.impls.iter().find(|(_, names)| !names.iter().any(|name| own.contains(name))) {
            Some((header, _)) => refuse(&format!("`{header}`")),
            None => Ok(()),
        }
    }

    /// The scope of the file that holds `module`.
    fn scope_of(&self, module: &Module) -> &Scope {
        let holders = self.files.iter().filter(|(file, ..)| module.starts_with(&file.module));
        let holder = holders.max_by_key(|(file, ..)| file.module.len());
        holder.map_or(&Scope::All, |(.., scope)| scope)
    }

    /// Resolves the imports again and again, since each may go through any other.
    fn bind(&mut self, imports: &[&Import]) {
        let mut grew = true;
        while std::mem::take(&mut grew) {
            for import in imports {
                for target in self.resolve(&import.within, &import.path) {
                    let key = (import.within.clone(), import.name.clone());
                    grew |= self.bindings.entry(key).or_default().insert(target);
                }
            }
        }
    }

    /// The modules that `path` may mean.
    fn resolve(&self, within: &Module, path: &[String]) -> BTreeSet<Module> {
        path.iter().fold(BTreeSet::from([within.clone()]), |modules, name| {
            modules.iter().flat_map(|module| self.look_up(module, name)).collect()
        })
    }

    fn look_up(&self, module: &Module, name: &String) -> Vec<Module> {
        match name.as_str() {
            "self" => return vec![module.clone()],
            "super" => return vec![module[..module.len().saturating_sub(1)].to_vec()],
            _ if name == "crate" || self.crate_aliases.contains(&name) => {
                return vec![Module::new()];
            }
            _ => {}
        }
        let bound = |module: &Module, name| {
            self.bindings.get(&(module.clone(), name)).into_iter().flatten()
        };
        let (mut found, mut searched, mut pending) = (Vec::new(), BTreeSet::new(), vec![module]);
        while let Some(module) = pending.pop() {
            if searched.insert(module) {
                let child = [&module[..], std::slice::from_ref(name)].concat();
                found.extend(self.modules.contains(&child).then_some(child));
                found.extend(bound(module, Some(name.clone())).cloned());
                pending.extend(bound(module, None));
            }
        }
        found
    }
}
