//! Borrows PyTorch's OpenMP threads. A pool of our own would fight them for the cores, because
//! they spin between operations. In a process without PyTorch, the caller does all the work.

use std::{
    ffi::{CStr, CString, c_int, c_uint, c_void},
    mem::transmute,
    sync::{
        OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

type Query = unsafe extern "C" fn() -> c_int;
type Parallel = unsafe extern "C" fn(extern "C" fn(*mut c_void), *mut c_void, c_uint, c_uint);

/// The calls of GNU's runtime, which LLVM's and Intel's also export.
#[derive(Clone, Copy)]
struct OpenMp {
    parallel: Parallel,
    in_parallel: Query,
    max_threads: Query,
    team_size: Query,
    own_number: Query,
}

/// GNU's runtime hangs in a forked child, where NumPy's products are otherwise safe to call.
static IS_FORKED: AtomicBool = AtomicBool::new(false);

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = {
    extern "C" fn note_fork() {
        IS_FORKED.store(true, Relaxed);
    }
    extern "C" fn watch_for_forks() {
        // SAFETY: the handler only stores a flag.
        unsafe { libc::pthread_atfork(None, None, Some(note_fork)) };
    }
    watch_for_forks
};

/// Calls `work(part, parts)` once for each part, where there are from 1 to `most` parts.
pub fn share(most: usize, work: impl Fn(usize, usize)) {
    let runtime = (most > 1 && !IS_FORKED.load(Relaxed)).then(OpenMp::of_pytorch).flatten();
    // SAFETY: the queries take no arguments, and may be made on any thread.
    match runtime.filter(|it| unsafe { (it.in_parallel)() == 0 && (it.max_threads)() > 1 }) {
        Some(runtime) => runtime.share(most, &work),
        None => work(0, 1),
    }
}

impl OpenMp {
    /// Asks PyTorch's library, since a process may hold several runtimes, and none globally.
    fn of_pytorch() -> Option<Self> {
        static FOUND: OnceLock<OpenMp> = OnceLock::new();
        if let Some(found) = FOUND.get() {
            return Some(*found);
        }
        let path = path_of_pytorch()?;
        // SAFETY: nothing is loaded, and each name is given the signature that OpenMP states for it.
        let found = unsafe {
            let library = libc::dlopen(path.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
            let library = (!library.is_null()).then_some(library)?;
            let find = |name: &CStr| libc::dlsym(library, name.as_ptr());
            let query = |name| transmute::<*mut c_void, Option<Query>>(find(name));
            Self {
                parallel: transmute::<*mut c_void, Option<Parallel>>(find(c"GOMP_parallel"))?,
                in_parallel: query(c"omp_in_parallel")?,
                max_threads: query(c"omp_get_max_threads")?,
                team_size: query(c"omp_get_num_threads")?,
                own_number: query(c"omp_get_thread_num")?,
            }
        };
        Some(*FOUND.get_or_init(|| found))
    }

    fn share(self, most: usize, work: &dyn Fn(usize, usize)) {
        extern "C" fn start(task: *mut c_void) {
            // SAFETY: `task` is the reference below, which outlives the parallel region.
            unsafe { (*task.cast::<&dyn Fn()>())() }
        }
        let mut task: &dyn Fn() = &|| {
            // SAFETY: the queries take no arguments.
            let (part, team) = unsafe { ((self.own_number)(), (self.team_size)()) };
            let parts = most.min(team as usize);
            if (part as usize) < parts {
                work(part as usize, parts);
            }
        };
        // The whole team starts even for fewer parts, because GNU's runtime ends the threads that
        // a smaller team leaves out.
        // SAFETY: the call returns once every thread has finished with `task`.
        unsafe { (self.parallel)(start, (&raw mut task).cast(), 0, 0) }
    }
}

fn path_of_pytorch() -> Option<CString> {
    unsafe extern "C" fn visit(it: *mut libc::dl_phdr_info, _: usize, found: *mut c_void) -> c_int {
        // SAFETY: the loader passes a library's name, and our pointer to the result.
        let (path, found) =
            unsafe { (CStr::from_ptr((*it).dlpi_name), &mut *found.cast::<Option<CString>>()) };
        *found = path.to_bytes().ends_with(b"/libtorch_cpu.so").then(|| path.to_owned());
        found.is_some().into()
    }
    let mut found = None::<CString>;
    // SAFETY: `found` has the type that `visit` expects, and outlives the walk.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut found).cast()) };
    found
}
