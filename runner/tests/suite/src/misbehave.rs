//! Does what the environment variable `MISBEHAVE` says: a list of words, in order. `WORD@2` is
//! only for the seed 2.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::atomic::Ordering;
use std::time::Duration;
use std::{env, fs, hint, io, process, thread};

use proof_runner::{Context, Measurements, Result};

use crate::backends::{LOST, POISONED};

/// Scores 1 unless it is stopped.
pub fn prove(cx: &Context) -> Result<Measurements> {
    let mut measured = Measurements::new();
    measured.add("score", 1.0);
    for word in env::var("MISBEHAVE").unwrap_or_default().split_whitespace() {
        let (word, seed) = word.split_once('@').unwrap_or((word, ""));
        match word {
            _ if seed.parse().is_ok_and(|seed: u64| seed != cx.seed()) => {}
            "share" => measured.add("share", cx.share().threads() as f64),
            "process" => writeln!(
                fs::File::options().create(true).append(true).open("processes")?,
                "{}",
                process::id()
            )?,
            "say" => {
                print!("out {}", cx.seed());
                eprint!("error {}", cx.seed());
            }
            "hoard" => drop(hint::black_box(vec![1_u8; 100 << 20])),
            "poison" => POISONED.store(true, Ordering::Relaxed),
            "lose" => LOST.store(true, Ordering::Relaxed),
            "wander" => env::set_current_dir("..")?,
            "orphan" => {
                let script = "sleep 600 >/dev/null 2>&1 & echo $! > pid";
                process::Command::new("sh").args(["-c", script]).status()?;
            }
            "mark" => fs::write("mark", "")?,
            "await-mark" => wait_until(|| fs::exists("mark").is_ok_and(|exists| exists)),
            "await-cores" => wait_until(|| cx.share().threads() == cx.threads()),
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
            "ask" => measured.add("steps", cx.steps(10) as f64),
            "loss" => cx.stage("train", 10).loss(1, 0.5),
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

fn wait_until(holds: impl Fn() -> bool) {
    while !holds() {
        thread::sleep(Duration::from_millis(5));
    }
}
