//! The two rules. Each takes a crate's root file, and describes every breach.

use std::collections::{BTreeSet, VecDeque};
use std::fs;
use std::path::Path;

use crate::imports::{self, Imports};
use crate::modules::{self, Segments};

/// Enough cycles to show every import that lies on one.
pub fn cycles(root: &Path) -> Vec<String> {
    let imports = imports::between_siblings(&modules::read(root));
    let (mut shown, mut problems) = (BTreeSet::new(), Vec::new());
    for (from, to) in imports.iter().flat_map(|(from, all)| all.keys().map(move |to| (from, to))) {
        if !shown.contains(&(from, to))
            && let Some(way_back) = shortest_route(&imports, to, from)
        {
            let cycle = [vec![from], way_back].concat();
            let names = Vec::from_iter(cycle.iter().map(|module| module.join("::")));
            let mut problem = format!("import cycle: {}", names.join(" -> "));
            for edge in cycle.windows(2) {
                shown.insert((edge[0], edge[1]));
                problem += &format!("\n  {}", describe(&imports, edge[0], edge[1]));
            }
            problems.push(problem);
        }
    }
    problems
}

pub fn layer_violations(root: &Path, layers: &[&str]) -> Vec<String> {
    let modules = modules::read(root);
    let entries = fs::read_dir(root.parent().unwrap()).unwrap().map(Result::unwrap);
    let folders: BTreeSet<String> = entries
        .filter(|entry| entry.path().is_dir())
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .collect();
    let top_modules = BTreeSet::from_iter(modules.keys().filter_map(|path| path.first()).cloned());
    let rank = |name: &String| layers.iter().position(|layer| layer == name);

    let mut problems = Vec::new();
    for layer in layers {
        if !folders.contains(*layer) || !top_modules.contains(*layer) {
            problems.push(format!("the layer `{layer}` is not a module with a folder"));
        }
    }
    for folder in folders.iter().filter(|folder| rank(folder).is_none()) {
        problems.push(format!("the folder `{folder}` is not a layer"));
    }
    let imports = imports::between_siblings(&modules);
    for (from, siblings) in imports.iter().filter(|(from, _)| from.len() == 1) {
        let Some(own) = rank(&from[0]) else { continue };
        // A module outside the layers could pass on anything, so no layer may import one.
        for to in siblings.keys().filter(|to| rank(&to[0]).is_none_or(|other| other > own)) {
            problems
                .push(format!("{}, which is not an earlier layer", describe(&imports, from, to)));
        }
    }
    problems
}

fn describe(imports: &Imports, from: &Segments, to: &Segments) -> String {
    format!("{}: {} imports {}", imports[from][to], from.join("::"), to.join("::"))
}

fn shortest_route<'a>(
    imports: &'a Imports,
    start: &'a Segments,
    end: &Segments,
) -> Option<Vec<&'a Segments>> {
    let (mut seen, mut routes) = (BTreeSet::from([start]), VecDeque::from([vec![start]]));
    while let Some(route) = routes.pop_front() {
        let last = *route.last()?;
        if last == end {
            return Some(route);
        }
        let next = imports.get(last).into_iter().flat_map(|siblings| siblings.keys());
        routes.extend(next.filter(|to| seen.insert(*to)).map(|to| [&route[..], &[to]].concat()));
    }
    None
}
