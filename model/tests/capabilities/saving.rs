use std::fs;

use super::*;

fn saved(model: &mut Model) -> (tempfile::TempDir, std::path::PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.safetensors");
    model.save(&path).unwrap();
    (folder, path)
}

#[test]
fn a_saved_model_loads_to_the_same_bits_and_saves_to_the_same_bytes() {
    let rows = orders(40);
    let mut model = trained(&orders_schema(), &rows);
    let off = orders_schema().replacing(Field::number("weight").inactive());
    model.edit(&off, &[], &mut rng(5)).unwrap();
    let (_folder, path) = saved(&mut model);
    let mut loaded = Model::load(&path, &Device::tuned()).unwrap();
    assert!(loaded.snapshot().unwrap() == model.snapshot().unwrap());
    assert_eq!(answers(&mut loaded, &rows), answers(&mut model, &rows));
    let (_other, again) = saved(&mut loaded);
    assert!(fs::read(&path).unwrap() == fs::read(again).unwrap());
    let ordinary = fs::File::create(path.with_extension("txt")).unwrap();
    assert_eq!(path.metadata().unwrap().permissions(), ordinary.metadata().unwrap().permissions());
}

#[test]
fn a_damaged_file_is_refused_by_name() {
    let (_folder, path) = saved(&mut trained(&orders_schema(), &orders(20)));
    let (whole, rng) = (fs::read(&path).unwrap(), &mut rng(6));
    let header = u64::from_le_bytes(whole[..8].try_into().unwrap()) as usize;
    for trial in 0..300 {
        let mut bytes = whole.clone();
        match trial % 4 {
            0 => bytes.truncate(rng.random_range(0..whole.len())),
            1 => bytes[rng.random_range(0..header)] ^= 1 << rng.random_range(0..8),
            2 => bytes[rng.random_range(8 + header..whole.len())] ^= 1 << rng.random_range(0..8),
            _ => bytes.push(0),
        }
        fs::write(&path, bytes).unwrap();
        let message = Model::load(&path, &Device::tuned()).err().expect("refused").to_string();
        assert!(message.starts_with(&path.display().to_string()), "{message}");
    }
}

#[test]
fn a_later_format_and_a_missing_folder_are_named() {
    let mut model = new(&orders_schema(), &orders(20));
    let (folder, path) = saved(&mut model);
    let (mut bytes, version) = (fs::read(&path).unwrap(), br#"\"version\":1"#);
    let at = bytes.windows(version.len()).position(|window| window == version).unwrap();
    bytes[at + version.len() - 1] = b'2';
    fs::write(&path, bytes).unwrap();
    let message = Model::load(&path, &Device::tuned()).err().unwrap().to_string();
    assert!(message.ends_with("its format is 2, and this release reads 1; upgrade proof-model"));
    assert!(model.save(folder.path().join("absent/model")).is_err());
}

/// The sample and its answers are never written again: every release must load the one to the other.
#[test]
fn the_frozen_sample_of_format_1_gives_the_answers_that_it_gave() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/format-1");
    let mut model = Model::load(folder.join("orders.safetensors"), &Device::tuned()).unwrap();
    let frozen = fs::read(folder.join("answers.json")).unwrap();
    assert_eq!(model.schema(), &orders_schema());
    assert_eq!(
        answers(&mut model, &orders(20)),
        serde_json::from_slice::<Vec<f64>>(&frozen).unwrap()
    );
}
