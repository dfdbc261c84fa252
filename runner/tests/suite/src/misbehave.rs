//! Does what the environment variable `MISBEHAVE` says: a list of words, in order.

use std::collections::BTreeMap;
use std::{env, fs, io, process, thread};

use proof_runner::{Context, Measurements, Result};

/// Scores 1 unless it is stopped.
pub fn prove(cx: &Context) -> Result<Measurements> {
    let mut measured = Measurements::new();
    measured.add("score", 1.0);
    for word in env::var("MISBEHAVE").unwrap_or_default().split_whitespace() {
        match word {
            "panic" => panic!("the shapes differ"),
            "panic-elsewhere" => drop(thread::spawn(|| panic!("the device was lost")).join()),
            "fail" => return Err(io::Error::other("no such data").into()),
            "exit" => process::exit(0),
            "kill" => drop(process::Command::new("sh").args(["-c", "kill -KILL $PPID"]).status()),
            "nan" => cx.stage("train", 10).loss(3, f64::NAN),
            "short" => cx.stage("train", 10).step(9),
            "stop-early" => {
                let mut stage = cx.stage("train", 10);
                stage.step(4);
                stage.stop_early();
            }
            "repeat" => measured.add("score", 1.0),
            "right" | "wrong" => cx.example(word, [("correct", (word == "right").into())])?,
            "numbered" => {
                cx.examples((0..3).map(|id| BTreeMap::from([("id", id), ("correct", 1)])))?
            }
            "chatter" => println!("{:?}", io::read_to_string(io::stdin())?),
            "hang" => {
                fs::write("pid", format!("{}\n", process::id()))?;
                loop {
                    thread::park();
                }
            }
            // As in `train:2=b,1=a`: a stage, and the digests of its weights.
            word if word.contains(':') => {
                let (name, digests) = word.split_once(':').unwrap_or_default();
                let mut stage = cx.stage(name, 1000);
                for (step, digest) in digests.split(',').filter_map(|pair| pair.split_once('=')) {
                    stage.weights(step.parse()?, digest);
                }
            }
            unknown => panic!("no misbehaviour {unknown}"),
        }
    }
    Ok(measured)
}
