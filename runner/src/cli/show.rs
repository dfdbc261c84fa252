//! `show`: a proof's claim, its checks and its latest evidence.

use anyhow::Result;
use serde_json::json;

use super::flags::DeviceFlags;
use super::{App, list, selection};
use crate::evidence::ProofStatus;
use crate::execute::load;
use crate::present::status::Row;
use crate::present::{show, terminal};
use crate::project::exit::Exit;
use crate::project::text;
use crate::record::artifacts;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The proof to show
    id: String,
    #[command(flatten)]
    device: DeviceFlags,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let project = app.project()?;
        let proof = project.registry.proof(&self.id)?;
        let story = project.story(proof)?;
        let target = self.device.target(&project, proof)?;
        project.outdated().inspect(|outdated| warn!("{outdated}"));
        // The claim and the checks can be shown by a binary that lacks the module.
        let evidence = load::evidence(&project, proof);
        let evidence =
            evidence.inspect_err(|error| warn!("its evidence cannot be judged: {error:#}")).ok();
        let judged = evidence.as_ref().map(|evidence| {
            evidence.damaged.iter().for_each(|damaged| warn!("{damaged}"));
            let standing = ProofStatus::of(evidence, &target);
            let row = Row::of(&standing, load::primitive_outcome(&project, proof, &target));
            (standing, row)
        });

        if app.global.json {
            let run =
                judged.as_ref().and_then(|(standing, _)| standing.default_seed.judged.as_ref());
            let mut document = list::describe(proof);
            document["story"] = json!(story);
            document["record"] = json!(run.map(|run| &run.stored.record));
            // The record has the results of its own day's checks, and these are of today's.
            document["results"] = json!(run.map(|run| &run.judgement.checks));
            let files = run
                .into_iter()
                .flat_map(|run| artifacts::files(&project.results, &run.stored.record));
            document["artifacts"] =
                files.map(|(name, file)| (name, file.map(|it| text::path(&it)))).collect();
            document["status"] = json!(judged.map(|(_, row)| row));
            terminal::json(&document)?;
        } else {
            show::claim(proof, story.as_deref());
            judged.inspect(|(standing, row)| {
                show::evidence(standing, row, &project.results, &selection::rerun(app))
            });
        }
        Ok(Exit::Pass)
    }
}
