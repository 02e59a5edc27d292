//! Everything that is particular to Unix: descriptors, sockets, process groups, signals and file modes.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, PipeReader, PipeWriter};
use std::net::TcpStream;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
pub use std::os::unix::net::{UnixListener as Listener, UnixStream as Socket};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use command_fds::{CommandFdExt, FdMapping};
use rustix::event::{PollFd, PollFlags};
use rustix::io::FdFlags;
use rustix::process::{Pid, Signal};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

/// Memory-backed storage is used only with this much to spare: a container's is 64 MB.
const MEMORY_NEEDED: u64 = 1 << 30;

/// Starts a browser as the leader of a new process group, with its protocol pipes on descriptors 3 and 4.
/// It also gets `lock`, which is then held for as long as either of us lives.
pub fn spawn_with_pipes(
    mut command: Command,
    lock: Option<&File>,
) -> io::Result<(Child, PipeReader, PipeWriter)> {
    let (browser_reads, we_write) = io::pipe()?;
    let (we_read, browser_writes) = io::pipe()?;
    let mut pipes = vec![
        FdMapping {
            parent_fd: browser_reads.into(),
            child_fd: 3,
        },
        FdMapping {
            parent_fd: browser_writes.into(),
            child_fd: 4,
        },
    ];
    pipes.extend(
        lock.map(File::try_clone)
            .transpose()?
            .map(|lock| FdMapping {
                parent_fd: lock.into(),
                child_fd: 5,
            }),
    );
    let child = command
        .process_group(0)
        .fd_mappings(pipes)
        .map_err(io::Error::other)?
        .spawn()?;
    Ok((child, we_read, we_write))
}

/// Starts a program that outlives this one, and that holds no descriptor of ours but its three streams.
pub fn spawn_detached(command: &mut Command) -> io::Result<u32> {
    let open = fs::read_dir("/dev/fd")?
        .flatten()
        .filter_map(|entry| entry.file_name().to_str()?.parse::<RawFd>().ok());
    for inherited in open.filter(|number| *number > 2).collect::<Vec<_>>() {
        // SAFETY: only a flag is set, and a number that has been closed since the listing is refused by the system.
        let _ = rustix::io::fcntl_setfd(
            unsafe { BorrowedFd::borrow_raw(inherited) },
            FdFlags::CLOEXEC,
        );
    }
    // SAFETY: setsid is one system call, which is allowed between fork and exec.
    unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
    command.spawn().map(|child| child.id())
}

/// Asks a process to stop, or with `at_once` kills it.
pub fn stop_process(id: u32, at_once: bool) {
    if let Some(process) = i32::try_from(id).ok().and_then(Pid::from_raw) {
        let _ = rustix::process::kill_process(
            process,
            if at_once { Signal::KILL } else { Signal::TERM },
        );
    }
}

/// Binds or connects to a socket in a folder. An address holds about 100 bytes, so Linux names a deep folder by descriptor.
pub fn at_socket<T>(
    folder: &Path,
    name: &str,
    open: impl Fn(&Path) -> io::Result<T>,
) -> io::Result<T> {
    let path = folder.join(name);
    if path.as_os_str().len() < 100 || !cfg!(target_os = "linux") {
        return open(&path);
    }
    let folder = File::open(folder)?;
    open(
        &Path::new("/proc/self/fd")
            .join(folder.as_raw_fd().to_string())
            .join(name),
    )
}

/// The listening socket that this process was given as its stdin.
pub fn inherited_listener() -> io::Result<Listener> {
    let listener = Listener::from(io::stdin().as_fd().try_clone_to_owned()?);
    listener.local_addr().map(|_| listener)
}

pub fn as_stdin(listener: Listener) -> Stdio {
    OwnedFd::from(listener).into()
}

/// Whether this process's stderr is still the file at a path.
pub fn is_stderr(path: &Path) -> bool {
    let own = io::stderr()
        .as_fd()
        .try_clone_to_owned()
        .and_then(|own| File::from(own).metadata());
    own.is_ok_and(|own| {
        fs::metadata(path).is_ok_and(|found| (found.dev(), found.ino()) == (own.dev(), own.ino()))
    })
}

/// Waits until a socket can be read, or written, or has closed.
pub fn await_socket(socket: &TcpStream, writing: bool) {
    let _ = rustix::event::poll(
        &mut [PollFd::new(
            socket,
            if writing {
                PollFlags::OUT
            } else {
                PollFlags::IN
            },
        )],
        None,
    );
}

/// Kills a child's whole group: a distribution's launcher is a shell script with the browser below it.
/// The child must not have been waited for, or its number may be another's by now.
pub fn kill_group(leader: &Child) {
    let _ = rustix::process::kill_process_group(Pid::from_child(leader), Signal::KILL);
}

/// Calls `handler`, on a thread of its own, with each signal that asks the process to stop.
pub fn on_stop_signal(mut handler: impl FnMut(i32) + Send + 'static) -> io::Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGHUP])?;
    std::thread::Builder::new()
        .spawn(move || signals.forever().for_each(&mut handler))
        .map(drop)
}

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

/// Whether the path is a folder of this user's, and not a link to one.
pub fn is_own_folder(path: &Path) -> bool {
    fs::symlink_metadata(path)
        .is_ok_and(|found| found.is_dir() && found.uid() == rustix::process::geteuid().as_raw())
}

pub fn is_executable(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| found.is_file() && found.mode() & 0o111 != 0)
}

/// A memory-backed folder with room for a throwaway profile.
pub fn memory_folder() -> Option<PathBuf> {
    let path = Path::new("/dev/shm");
    let space = rustix::fs::statvfs(path).ok()?;
    (space.f_bavail.saturating_mul(space.f_frsize) >= MEMORY_NEEDED).then(|| path.into())
}

/// Creates a folder, and any missing above it, that only this user can enter.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Creates a file that does not exist yet.
pub fn create_file(path: &Path, executable: bool) -> io::Result<File> {
    File::options()
        .write(true)
        .create_new(true)
        .mode(if executable { 0o755 } else { 0o644 })
        .open(path)
}

/// Who may use a new file. The umask still applies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Access {
    Shared,
    Private,
    PrivateFolder,
}

impl Access {
    pub fn permissions(self) -> Permissions {
        Permissions::from_mode(match self {
            Self::Shared => 0o666,
            Self::Private => 0o600,
            Self::PrivateFolder => 0o700,
        })
    }
}
