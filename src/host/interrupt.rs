//! On Ctrl-C or SIGTERM, no program stays running and no temporary folder stays behind.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use std::time::Duration;

static HAS_COME: AtomicBool = AtomicBool::new(false);
static RUNNING: AtomicUsize = AtomicUsize::new(0);
static FOLDERS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// The shell's code for a program that was interrupted.
const EXIT_CODE: i32 = 130;

/// The temporary folders that exist.
pub fn folders() -> MutexGuard<'static, Vec<PathBuf>> {
    FOLDERS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn listen() {
    static LISTENING: Once = Once::new();
    // Without a handler the run still works, and only an interrupt leaves something behind.
    LISTENING.call_once(|| drop(ctrlc::set_handler(clean_up_and_exit)));
}

fn clean_up_and_exit() {
    // The lock is never given back, so no other thread makes a folder or finishes the run.
    let folders = folders();
    HAS_COME.store(true, Ordering::SeqCst);
    // Another thread may still be writing into a folder, so one removal may not be enough.
    for _ in 0..100 {
        let is_idle = RUNNING.load(Ordering::SeqCst) == 0;
        for folder in folders.iter() {
            let _ = std::fs::remove_dir_all(folder);
        }
        std::thread::sleep(Duration::from_millis(10));
        if is_idle && !folders.iter().any(|folder| folder.exists()) {
            break;
        }
    }
    std::process::exit(EXIT_CODE);
}

pub fn has_come() -> bool {
    HAS_COME.load(Ordering::SeqCst)
}

/// Held while a program runs, so that an interrupt waits until it is killed.
pub struct Running(());

impl Running {
    pub fn start() -> Self {
        listen();
        let _not_interrupted = folders();
        RUNNING.fetch_add(1, Ordering::SeqCst);
        Self(())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        RUNNING.fetch_sub(1, Ordering::SeqCst);
        // After an interrupt this waits for the exit, so that a killed program is not reported as a failure.
        drop(folders());
    }
}
