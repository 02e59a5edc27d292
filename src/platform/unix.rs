//! Unix system calls: descriptors, sockets, process groups, signals and file modes.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, PipeReader, PipeWriter};
use std::net::TcpStream;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt, PermissionsExt};
pub use std::os::unix::net::{UnixListener as Listener, UnixStream as Socket};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use command_fds::{CommandFdExt, FdMapping};
use rustix::event::{PollFd, PollFlags};
use rustix::io::FdFlags;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

/// The memory-backed file system on Linux.
pub const SHARED_MEMORY: &str = "/dev/shm";

/// The free space that [`SHARED_MEMORY`] needs for us to use it. A container's has only 64 MB.
const MIN_SHARED_MEMORY_BYTES: u64 = 1 << 30;

/// A length of path that fits in a socket address on every system.
const MAX_SOCKET_PATH_BYTES: usize = 99;

/// Starts a browser as the leader of a new process group, with its protocol pipes on descriptors 3
/// and 4. Returns the process and our ends of the pipes.
///
/// The browser inherits `lock`, which therefore stays locked for as long as either process lives.
pub fn spawn_with_pipes(
    mut command: Command,
    lock: Option<&File>,
) -> io::Result<(Child, PipeReader, PipeWriter)> {
    let (browser_reads, to_browser) = io::pipe()?;
    let (from_browser, browser_writes) = io::pipe()?;
    let mut inherited = vec![
        FdMapping {
            parent_fd: browser_reads.into(),
            child_fd: 3,
        },
        FdMapping {
            parent_fd: browser_writes.into(),
            child_fd: 4,
        },
    ];
    if let Some(lock) = lock {
        inherited.push(FdMapping {
            parent_fd: lock.try_clone()?.into(),
            child_fd: 5,
        });
    }
    let child = command
        .process_group(0)
        .fd_mappings(inherited)
        .map_err(io::Error::other)?
        .spawn()?;
    Ok((child, from_browser, to_browser))
}

/// Starts a program that outlives this one, and returns its process id. It inherits only its three
/// standard streams, so it cannot keep a pipe of our caller open.
pub fn spawn_detached(command: &mut Command) -> io::Result<u32> {
    let open = fs::read_dir("/dev/fd")?
        .flatten()
        .filter_map(|entry| entry.file_name().to_str()?.parse::<RawFd>().ok());
    for inherited in open.filter(|number| *number > 2).collect::<Vec<_>>() {
        // SAFETY: this only sets a flag. If the descriptor has been closed since it was listed, the
        // system refuses the call.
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
        let signal = if at_once { Signal::KILL } else { Signal::TERM };
        let _ = rustix::process::kill_process(process, signal);
    }
}

/// Calls `open` with a path at which to bind or connect to the socket `name` in `folder`. On Linux,
/// a path that is too long for a socket address is shortened by going through `/proc/self/fd`.
pub fn at_socket<T>(
    folder: &Path,
    name: &str,
    open: impl Fn(&Path) -> io::Result<T>,
) -> io::Result<T> {
    let path = folder.join(name);
    if path.as_os_str().len() <= MAX_SOCKET_PATH_BYTES || !cfg!(target_os = "linux") {
        return open(&path);
    }
    let folder = File::open(folder)?;
    open(
        &Path::new("/proc/self/fd")
            .join(folder.as_raw_fd().to_string())
            .join(name),
    )
}

/// Returns the listening socket that this process was given as its stdin.
pub fn inherited_listener() -> io::Result<Listener> {
    let listener = Listener::from(io::stdin().as_fd().try_clone_to_owned()?);
    // This fails if stdin is not a socket.
    listener.local_addr()?;
    Ok(listener)
}

/// Converts a listening socket into a child's stdin, for [`inherited_listener`] to pick up.
pub fn as_stdin(listener: Listener) -> Stdio {
    OwnedFd::from(listener).into()
}

/// Returns true if this process's stderr is the file that is currently at `path`.
pub fn is_stderr(path: &Path) -> bool {
    let own = io::stderr()
        .as_fd()
        .try_clone_to_owned()
        .and_then(|own| File::from(own).metadata());
    own.is_ok_and(|own| {
        fs::metadata(path).is_ok_and(|found| (found.dev(), found.ino()) == (own.dev(), own.ino()))
    })
}

/// Blocks until a socket can be read or has closed.
pub fn await_readable(socket: &TcpStream) {
    let _ = rustix::event::poll(&mut [PollFd::new(socket, PollFlags::IN)], None);
}

/// Blocks until a socket can be written or has closed.
pub fn await_writable(socket: &TcpStream) {
    let _ = rustix::event::poll(&mut [PollFd::new(socket, PollFlags::OUT)], None);
}

/// Kills a child's whole process group, since the child may be a launcher script that started the
/// real browser. The child must not have been waited for, or its id may have been reused.
pub fn kill_group(leader: &Child) {
    let _ = rustix::process::kill_process_group(Pid::from_child(leader), Signal::KILL);
}

/// Returns true if a child has exited. It is not waited for, so [`kill_group`] stays safe.
pub fn has_exited(child: &Child) -> bool {
    let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    rustix::process::waitid(WaitId::Pid(Pid::from_child(child)), options)
        .is_ok_and(|status| status.is_some())
}

/// Returns true if no process is left in the group that a child led.
pub fn is_group_empty(leader: &Child) -> bool {
    rustix::process::test_kill_process_group(Pid::from_child(leader)).is_err()
}

/// Calls `handler`, on a thread of its own, with each signal that asks the process to stop.
pub fn on_stop_signal(mut handler: impl FnMut(i32) + Send + 'static) -> io::Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGHUP])?;
    std::thread::Builder::new().spawn(move || {
        for signal in signals.forever() {
            handler(signal);
        }
    })?;
    Ok(())
}

pub fn user_id() -> u32 {
    rustix::process::geteuid().as_raw()
}

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

/// Returns true if the path is a folder that this user owns, and not a link to one.
pub fn is_own_folder(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok_and(|found| found.is_dir() && found.uid() == user_id())
}

pub fn is_executable(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| found.is_file() && found.mode() & 0o111 != 0)
}

/// Returns a memory-backed folder with room for a temporary profile, if there is one.
pub fn memory_folder() -> Option<PathBuf> {
    let path = Path::new(SHARED_MEMORY);
    let space = rustix::fs::statvfs(path).ok()?;
    (space.f_bavail.saturating_mul(space.f_frsize) >= MIN_SHARED_MEMORY_BYTES).then(|| path.into())
}

/// Creates a folder and any missing parents, so that only this user can enter them.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Creates a file, and fails if it exists already.
pub fn create_file(path: &Path, access: Access) -> io::Result<File> {
    File::options()
        .write(true)
        .create_new(true)
        .mode(access.permissions().mode())
        .open(path)
}

/// Creates a symbolic link at `path`, and fails if anything is there already.
pub fn create_link(path: &Path, target: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, path)
}

/// Fills `buffer` from a place in a file, which several readers may share.
#[cfg_attr(not(feature = "serve"), expect(dead_code))]
pub fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    file.read_exact_at(buffer, offset)
}

/// Has the allocator give large blocks back to the system when they are freed. glibc would keep
/// them for each thread, so that a server grows with every thread that has handled a large output.
#[cfg(feature = "serve")]
pub fn release_large_blocks() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: this only sets a parameter of the allocator, and is called before a server's threads
    // start.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 1 << 20);
    }
}

/// Who may use a new file. The umask still applies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Access {
    /// A file that anyone may read and write.
    Shared,
    /// A file that anyone may read, and only this user may write.
    WorldReadable,
    /// A file that anyone may read and run, and only this user may write.
    Executable,
    /// A file for this user only.
    Private,
    /// A folder for this user only.
    PrivateFolder,
}

impl Access {
    pub fn permissions(self) -> Permissions {
        Permissions::from_mode(match self {
            Self::Shared => 0o666,
            Self::WorldReadable => 0o644,
            Self::Executable => 0o755,
            Self::Private => 0o600,
            Self::PrivateFolder => 0o700,
        })
    }
}
