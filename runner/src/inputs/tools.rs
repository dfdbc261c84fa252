//! The names by which the files of the system, of tools and of experiment trackers are known.

use std::path::Path;

/// Programs, libraries and settings of the system.
pub(super) const SYSTEM: &str = "/bin /boot /dev /etc /gnu /lib /lib32 /lib64 /nix /proc /run /sbin \
    /snap /sys /usr/bin /usr/include /usr/lib /usr/lib32 /usr/lib64 /usr/libexec /usr/sbin /usr/share \
    /usr/local/bin /usr/local/cuda /usr/local/etc /usr/local/include /usr/local/lib /usr/local/lib64 \
    /usr/local/nvidia /usr/local/sbin /usr/local/share /usr/local/ssl /var/cache /var/db /var/lib \
    /var/log /var/run /opt/amazon /opt/cuda /opt/homebrew /opt/hpcx /opt/intel /opt/nvidia /opt/rocm \
    /Applications /Library /System /private/etc /private/var/db";
/// Folders within those where people keep data.
pub(super) const NOT_SYSTEM: &str = "/dev/shm /run/media /run/shm";

/// The settings, caches and installations of tools, from the home folder.
pub(super) const TOOLS_IN_HOME: &str = ".asdf .aws .azure .cargo .ccache .conda .config .cupy .docker \
    .fonts .gnupg .gradle .ipython .julia .jupyter .keras/keras.json .kube .local/bin .local/lib \
    .local/share/fonts .local/share/mamba .local/share/mise .local/share/uv .local/share/wandb \
    .local/state .m2 .mamba .matplotlib .npm .nv .nvm .pixi .pyenv .rustup .rye .ssh .terminfo .triton \
    .wandb Library";
/// The same, from the user's cache folder. Those of compilers are keyed by the code itself.
pub(super) const TOOLS_IN_CACHE: &str = "ccache conda fontconfig go-build mamba matplotlib pip \
    proof-runner pypoetry rattler sccache torch/inductor torch/kernels torch_extensions uv vllm wandb";
/// The same, from `HF_HOME`.
pub(super) const TOOLS_IN_HF_HOME: &str =
    "accelerate assets hub metrics modules stored_tokens token xet";

/// Where the usual libraries keep what they download, as `downloads` would name them.
pub(super) const DOWNLOADS: &str = "~/.keras/datasets ~/.keras/models ~/.EasyOCR ~/nltk_data \
    ~/scikit_learn_data ~/seaborn-data ~/tensorflow_datasets ~/gensim-data ~/.cache/clip \
    ~/.cache/kagglehub ~/.cache/torch/hub ~/.cache/whisper $XDG_CACHE_HOME/torch/hub \
    $XDG_CACHE_HOME/whisper $TORCH_HOME/hub $KERAS_HOME/datasets $KERAS_HOME/models $NLTK_DATA \
    $SCIKIT_LEARN_DATA $TFDS_DATA_DIR $TIKTOKEN_CACHE_DIR $TMPDIR/data-gym-cache /tmp/data-gym-cache";

/// Whether a file or folder of this name belongs to a tool, wherever it lies.
pub(super) fn is_of_tool(name: &str) -> bool {
    const NAMES: &str = ".git .hg .hypothesis .ipynb_checkpoints .locks .mypy_cache .pytest_cache \
        .ruff_cache CACHEDIR.TAG __pycache__";
    const PREFIXES: &str =
        ".coverage __KMP_REGISTERED_LIB_ pytest-cache-files- pytest-of- torchinductor_";
    const SUFFIXES: &str = ".egg-info -journal -shm";
    NAMES.split(' ').any(|known| name == known)
        || PREFIXES.split(' ').any(|prefix| name.starts_with(prefix))
        || SUFFIXES.split(' ').any(|suffix| name.ends_with(suffix))
}

/// Whether this is where MLflow, W&B, Lightning, TensorBoard or Sacred keeps its runs.
pub(super) fn is_tracker_store(path: &Path, name: &str, is_folder: bool) -> bool {
    let has = |entry: &str| path.join(entry).exists();
    ["mlruns", "mlartifacts", "lightning_logs", ".wandb"].contains(&name)
        || name.starts_with("mlflow.db")
        || name.starts_with("events.out.tfevents.")
        || name == "wandb" && is_wandb_store(path)
        // Sacred's folder can have any name. Sphinx's output has `_sources` too.
        || is_folder && has("_sources") && !has("index.html")
}

/// Packages and folders of settings are named after W&B too. Its store starts out empty or absent.
fn is_wandb_store(folder: &Path) -> bool {
    const PREFIXES: &str = "debug.log debug-cli latest-run offline-run- run-2 sweep-";
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let names = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
    let names = Vec::from_iter(names.filter(|name| !name.starts_with('.') && name != "settings"));
    let is_of_store = |name: &String| PREFIXES.split(' ').any(|prefix| name.starts_with(prefix));
    names.is_empty() || names.iter().any(is_of_store)
}

/// Whether a folder within a tracker's store holds models and the like, which a run can evaluate.
pub(super) fn holds_tracked_artifacts(name: &str) -> bool {
    ["artifacts", "checkpoints"].contains(&name)
}

/// Whether a folder is a virtual environment, a conda environment or an installation of Python.
pub(super) fn is_environment(folder: &Path) -> bool {
    let is_system = ["/", "/usr", "/usr/local"].iter().any(|it| folder == Path::new(it));
    let marks = ["pyvenv.cfg", "conda-meta", "bin/python3"];
    !is_system && marks.iter().any(|mark| folder.join(mark).exists())
}

/// What an environment has put into a folder that it shares with the project.
pub(super) fn is_part_of_environment(name: &str) -> bool {
    ["bin", "conda-meta", "include", "lib", "lib64", "pyvenv.cfg", "share"].contains(&name)
}

/// Whether a file is a result that `joblib.Memory` keeps, which outlives the code that it calls.
pub(super) fn is_cached_result(path: &Path) -> bool {
    path.ends_with("output.pkl")
        && path.ancestors().nth(2).is_some_and(|folder| folder.join("func_code.py").exists())
}

/// Whether a file is a script or a module, by its extension.
pub(super) fn is_code(path: &Path) -> bool {
    const EXTENSIONS: &str = "bash ipynb jl js lua m mjs pl py pyc r rb sh ts zsh";
    let extension = path.extension().unwrap_or_default();
    EXTENSIONS.split(' ').any(|known| extension.eq_ignore_ascii_case(known))
}

/// Whether a file is one that `make` or `just` runs.
pub(super) fn is_recipe(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    ["gnumakefile", "justfile", "makefile"].contains(&&*name) || name.ends_with(".mk")
}

/// The scripts that a command names, by their paths from `root`.
pub(crate) fn scripts(root: &Path, command: &[String]) -> impl Iterator<Item = String> {
    let paths = command.iter().map(|word| word.trim_start_matches("./"));
    let is_script = move |path: &&str| {
        is_code(path.as_ref()) && Path::new(path).is_relative() && root.join(path).is_file()
    };
    paths.filter(is_script).map(str::to_owned)
}

/// Whether a file is of the `proof_runner` package, which names the protocol's variables whether or
/// not the script has any use for them.
pub(super) fn is_our_package(path: &Path) -> bool {
    path.parent().is_some_and(|folder| folder.ends_with("proof_runner"))
}
