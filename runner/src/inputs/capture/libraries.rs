//! The distributions that a run imported, and how they stand to the lock and to the project.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::{Capture, scripts};
use crate::inputs::compare::Now;
use crate::inputs::manifest::{Environment, Input, State};
use crate::inputs::packages::{self, Distribution, Installation};
use crate::inputs::scope::{Kind, SITE_FOLDERS};
use crate::inputs::tools::is_code;
use crate::project::lock::{Locked, normalised};
use crate::project::{git, text};

/// Environments import these at startup, whatever the script does, or they are our own package.
const STARTUP: [&str; 7] = [
    "__editable__",
    "_distutils_hack",
    "_editable_impl",
    "_proof_runner",
    "_virtualenv",
    "proof_runner",
    "sitecustomize",
];
/// Where a project keeps the packages that it installs.
const LAYOUTS: [&str; 3] = ["src", "python", ""];

/// How the distributions of one run stand to the lock.
#[derive(Default)]
struct Findings {
    /// The names that count by the lock.
    locked: BTreeSet<String>,
    others: Vec<String>,
    /// The names that count by what is installed.
    unlocked: BTreeSet<String>,
}

impl<'a> Capture<'a> {
    pub(super) fn add_libraries(&mut self) {
        let read = self.installed_files();
        let installation = Installation::of(read.keys().map(|site| site.to_path_buf()).collect());
        let (mut findings, mut main) = (Findings::default(), (0, None));
        let mut unowned = read.clone();
        for distribution in &installation.distributions {
            let files = distribution.owned(&read[distribution.site()]);
            let rest = unowned.entry(distribution.site()).or_default();
            files.iter().for_each(|file| _ = rest.remove(file));
            let source = distribution.folder();
            if let Some((folder, true)) = &source {
                // Its files count by their content. Only a lock can say more of it.
                let is_used =
                    self.touches.below(folder).any(|(path, it)| it.read.is_some() && is_code(path));
                if is_used && !self.scope.root().starts_with(folder) {
                    self.hold_to_lock(distribution, &mut findings);
                    findings.unlocked.remove(&distribution.name);
                }
            } else if !files.is_empty() && !self.add_installed_copy(distribution, source, &files) {
                self.hold_to_lock(distribution, &mut findings);
                main = main.max((files.len(), Some(distribution.name.clone())));
            }
        }
        // Nothing names their version, so only their content can show an upgrade.
        for (site, files) in unowned {
            files.iter().for_each(|file| {
                self.add_now(Input::SuspectedFile(self.namer.place(&site.join(file))))
            });
        }
        self.add_r_packages();
        self.refuse_other_checkouts();
        self.add_environment(&Vec::from_iter(read.into_keys()), main.1, &findings.unlocked);
        self.add_lock(findings);
    }

    /// For each folder of packages that the run searched, the files that it read there.
    fn installed_files(&self) -> BTreeMap<&'a Path, BTreeSet<&'a str>> {
        let mut sites = BTreeMap::<_, BTreeSet<_>>::new();
        for (path, it) in &self.touches.paths {
            let is_site = |it: &&Path| SITE_FOLDERS.iter().any(|name| it.ends_with(name));
            let site = path.ancestors().filter(is_site).last();
            let Some(site) =
                site.filter(|site| self.scope.kind(site, true) == Kind::Installed && !it.missed)
            else {
                continue;
            };
            let file =
                path.strip_prefix(site).ok().and_then(Path::to_str).filter(|_| it.read.is_some());
            let is_imported = |file: &&str| {
                let top = file.split('/').next().unwrap_or_default();
                !(STARTUP.iter().any(|name| top.starts_with(name))
                    || [".pth", ".start", "-info", ".egg-link"]
                        .iter()
                        .any(|end| top.ends_with(end))
                    || file.contains("__pycache__"))
            };
            sites.entry(site).or_default().extend(file.filter(is_imported));
        }
        sites
    }

    fn hold_to_lock(&mut self, distribution: &Distribution, findings: &mut Findings) {
        let (name, installed) = (&distribution.name, distribution.installed());
        self.out.versions.insert(name.clone(), installed.version.clone());
        findings.locked.insert(name.clone());
        match self.scope.lock.as_ref().map_or(Locked::Absent, |lock| lock.check(name, &installed)) {
            Locked::Agrees => {}
            Locked::Differs(locked) => {
                findings.others.push(format!("{name} {} (locked: {locked})", installed.version))
            }
            Locked::Absent => drop(findings.unlocked.insert(name.clone())),
        }
    }

    /// If the project has installed a copy of itself, it is the originals that people edit. Returns
    /// whether those stand for all of the distribution's files.
    fn add_installed_copy(
        &mut self,
        distribution: &Distribution,
        source: Option<(PathBuf, bool)>,
        files: &[&str],
    ) -> bool {
        let top = self.scope.top();
        let is_named = |folder: &&Path| project_name(folder).as_ref() == Some(&distribution.name);
        let inside =
            source.as_ref().map(|it| it.0.as_path()).filter(|folder| folder.starts_with(top));
        let Some(folder) = inside.or(self
            .scope
            .root()
            .ancestors()
            .take_while(|it| it.starts_with(top))
            .find(is_named))
        else {
            return false;
        };
        let (mut differing, mut is_whole) = (Vec::new(), true);
        for file in files {
            let original =
                LAYOUTS.iter().map(|layout| folder.join(layout).join(file)).find(|it| it.is_file());
            match original {
                Some(original)
                    if fs::read(&original).ok()
                        == fs::read(distribution.site().join(file)).ok() =>
                {
                    self.add_now(Input::File(self.namer.in_project(&original)));
                }
                // A build compiles extensions, and may write down the version.
                None if !file.ends_with(".py") || file.ends_with("version.py") => is_whole = false,
                _ => differing.push((*file).to_owned()),
            }
        }
        if !differing.is_empty() {
            let (name, files) = (&distribution.name, text::some_of(&differing));
            self.invalidate(format!("the installed {name} differs from the project in {files}; install it again, with `pip install -e`"));
        }
        is_whole
    }

    /// An R package keeps its version in its `DESCRIPTION`.
    fn add_r_packages(&mut self) {
        let packages = self.touches.read_files().filter(|path| path.ends_with("Meta/package.rds"));
        for description in
            packages.filter_map(|path| Some(path.parent()?.with_file_name("DESCRIPTION")))
        {
            if self.scope.kind(&description, false) != Kind::Plain {
                self.add_now(Input::SuspectedFile(self.namer.place(&description)));
            }
        }
    }

    /// An editable install made in one worktree still points there when it is used from another.
    fn refuse_other_checkouts(&mut self) {
        let (top, mut checkouts) = (self.scope.top(), BTreeMap::new());
        let code = self
            .touches
            .read_files()
            .filter(|path| is_code(path) && self.scope.kind(path, false) == Kind::Plain);
        for file in code {
            let checkout = file.ancestors().find(|folder| folder.join(".git").exists());
            if let Some(checkout) =
                checkout.filter(|it| *it != top && !top.starts_with(it) || !file.starts_with(top))
            {
                checkouts.entry(checkout).or_insert(file);
            }
        }
        let first_commits =
            |folder: &Path| git::answer(folder, &["rev-list", "--max-parents=0", "HEAD"]);
        for (checkout, file) in checkouts {
            let twin = file.strip_prefix(checkout).map(|below| top.join(below));
            if twin.is_ok_and(|it| it.exists())
                && first_commits(top).is_some_and(|own| Some(own) == first_commits(checkout))
            {
                self.invalidate(format!(
                    "it ran this repository's code from another checkout: {}; give this checkout an \
                     environment of its own, and install it there with `pip install -e .`",
                    self.shown(file)
                ));
            }
        }
    }

    fn add_environment(
        &mut self,
        sites: &[&Path],
        main: Option<String>,
        unlocked: &BTreeSet<String>,
    ) {
        if sites.is_empty() {
            return;
        }
        let (root, first) = (self.scope.root(), self.run.command[0].as_str());
        let leads_to = |program: &str, sites: &[&Path]| {
            packages::sites_of(program, root)
                .is_some_and(|own| sites.iter().any(|it| own.iter().any(|own| own == it)))
        };
        // `uv run` takes the project's own environment, whichever is active.
        let outside = Vec::from_iter(
            sites.iter().copied().filter(|site| !site.starts_with(self.scope.top())),
        );
        let program = match first {
            _ if !first.contains('/')
                && (first.starts_with("python") || leads_to(first, sites)) =>
            {
                Some(first)
            }
            _ => Some("python3").filter(|it| leads_to(it, &outside)),
        };
        let own = program.map(|program| packages::sites_of(program, root));
        let is_its = |site: &&Path| {
            own.as_ref()
                .is_some_and(|own| own.as_ref().is_none_or(|own| own.iter().any(|it| it == site)))
        };
        let (of_program, others): (Vec<&Path>, Vec<&Path>) =
            sites.iter().copied().partition(is_its);
        let [of_program, others] =
            [of_program, others].map(|sites| sites.iter().map(|it| self.namer.place(it)).collect());
        let environment =
            Environment { program: program.map(str::to_owned), of_program, others, main };

        let mut inputs = Vec::from_iter(unlocked.iter().cloned().map(Input::Distribution));
        inputs.extend(self.tried_modules().into_keys().map(Input::Module));
        inputs.push(Input::Python);
        for input in inputs {
            match (&input, self.machine.installed(self.scope, Some(&environment), &input)) {
                (Input::Module(_), Now::Is(State::Present)) => {}
                (_, Now::Is(state)) => self.add(input, state),
                _ => {}
            }
        }
        self.out.manifest.environment = Some(environment);
    }

    /// The top-level modules that could not be imported, and whether the proof's own code asked.
    fn tried_modules(&self) -> BTreeMap<String, bool> {
        let mut tried = self.reports.not_imported.clone();
        tried.retain(|name, _| !name.contains(['.', '/']));
        if self.reports.is_from_start != Some(true) {
            tried.extend(scripts::imports(self).into_iter().map(|name| (name, false)));
        }
        tried
    }

    fn add_lock(&mut self, mut findings: Findings) {
        let reported = self.reports.distributions.iter().flatten();
        self.out
            .versions
            .extend(reported.clone().map(|(name, version)| (name.clone(), version.clone())));
        let Some(lock) = &self.scope.lock else {
            return;
        };
        // `versions` also names what is no distribution, such as Python and a driver.
        let named = self
            .run
            .versions
            .iter()
            .filter(|(name, _)| lock.names(&normalised(name)) && *name != "python");
        for (name, version) in
            reported.chain(named).map(|(name, version)| (normalised(name), version))
        {
            if findings.locked.insert(name.clone()) {
                match lock.check_version(&name, version) {
                    Locked::Agrees => {}
                    Locked::Differs(locked) => {
                        findings.others.push(format!("{name} {version} (locked: {locked})"))
                    }
                    Locked::Absent => self.out.notes.push(format!(
                        "the lock lacks {name} {version}, so an upgrade would go unnoticed"
                    )),
                }
            }
        }
        let is_known =
            self.reports.distributions.is_some() || self.out.manifest.environment.is_some();
        if findings.locked.is_empty() && !is_known {
            self.add_now(Input::Locked(None));
        }
        let wanted = self
            .tried_modules()
            .into_iter()
            .filter(|(_, is_own)| *is_own)
            .map(|(name, _)| normalised(&name));
        findings
            .locked
            .into_iter()
            .chain(wanted)
            .for_each(|name| self.add_now(Input::Locked(Some(name))));
        if !findings.others.is_empty() {
            let others = text::some_of(&findings.others);
            self.invalidate(format!(
                "the command ran on other versions than the lock's: {others}; install from the lock, \
                 which for another commit of one version takes `pip install --force-reinstall`"
            ));
        }
    }
}

/// The distribution that a folder's `pyproject.toml` builds.
fn project_name(folder: &Path) -> Option<String> {
    let document: toml::Table =
        fs::read_to_string(folder.join("pyproject.toml")).ok()?.parse().ok()?;
    Some(normalised(document.get("project")?.get("name")?.as_str()?))
}
