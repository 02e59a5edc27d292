//! Passes open pipes to another process over a Unix socket.

use std::ffi::OsStr;
use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use rustix::io::FdFlags;
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags,
};

/// The longest path that any system allows.
const MAX_PATH_BYTES: usize = 4096;

/// Sends a path and two descriptors as one message.
pub fn send(socket: &UnixStream, path: &Path, one: impl AsFd, other: impl AsFd) -> io::Result<()> {
    let descriptors = [one.as_fd(), other.as_fd()];
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(2))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(&descriptors));
    let data = [IoSlice::new(path.as_os_str().as_bytes())];
    rustix::net::sendmsg(socket, &data, &mut control, SendFlags::empty())?;
    Ok(())
}

/// Receives what [`send`] has sent. No child inherits the descriptors.
pub fn receive(socket: &UnixStream) -> io::Result<(PathBuf, [OwnedFd; 2])> {
    let mut path = [0; MAX_PATH_BYTES];
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(2))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let mut data = [IoSliceMut::new(&mut path)];
    let length = rustix::net::recvmsg(socket, &mut data, &mut control, RecvFlags::empty())?.bytes;
    let mut descriptors = Vec::new();
    for message in control.drain() {
        if let RecvAncillaryMessage::ScmRights(received) = message {
            descriptors.extend(received);
        }
    }
    for descriptor in &descriptors {
        rustix::io::fcntl_setfd(descriptor, FdFlags::CLOEXEC)?;
    }
    let descriptors = descriptors
        .try_into()
        .map_err(|_| io::ErrorKind::UnexpectedEof)?;
    Ok((OsStr::from_bytes(&path[..length]).into(), descriptors))
}
