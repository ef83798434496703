//! The daemon's process on Windows.

#![expect(unsafe_code, reason = "no crate in use wraps these calls")]

use std::os::windows::io::{AsHandle, AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::ptr::null_mut;
use std::{io, thread};

use interprocess::os::windows::named_pipe::pipe_mode::Bytes;
use interprocess::os::windows::named_pipe::{DuplexPipeStream, PipeListenerOptions};
use interprocess::os::windows::security_descriptor::SecurityDescriptor;
use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close, ctrl_shutdown};
use tokio::sync::mpsc;
use widestring::U16CString;
use windows_sys::Win32::System::Console::{STD_ERROR_HANDLE, SetStdHandle};
use windows_sys::Win32::System::Pipes::{DisconnectNamedPipe, PeekNamedPipe};
use winsafe::co::{TOKEN, TOKEN_INFORMATION_CLASS};
use winsafe::{HPROCESS, TokenInfo};

const BUFFER: u32 = 1 << 16;

/// A client's connection.
pub(crate) type Stream = DuplexPipeStream<Bytes>;

pub(crate) struct Listener(mpsc::Receiver<io::Result<Stream>>);

impl Listener {
    /// Fails if another program has the name. Only this user, on this machine, can open the pipe.
    pub(crate) fn bind(path: &Path) -> io::Result<Self> {
        let only_own_user = U16CString::from_str_truncate(format!("D:P(A;;GA;;;{})", own_user()?));
        let listener = PipeListenerOptions::new()
            .path(path)
            .security_descriptor(Some(SecurityDescriptor::deserialize(&only_own_user)?))
            .accept_remote(false)
            .input_buffer_size_hint(BUFFER)
            .output_buffer_size_hint(BUFFER)
            .create_duplex::<Bytes>()?;
        let (sender, receiver) = mpsc::channel(1);
        thread::Builder::new()
            .spawn(move || while sender.blocking_send(listener.accept()).is_ok() {})?;
        Ok(Self(receiver))
    }

    /// Never `None`, which stands for another user's connection.
    pub(crate) async fn accept(&mut self) -> io::Result<Option<Stream>> {
        self.0.recv().await.unwrap_or_else(|| Err(io::ErrorKind::BrokenPipe.into())).map(Some)
    }

    /// A pipe keeps its name for as long as it lives.
    pub(crate) fn is_unreachable(&self) -> bool {
        false
    }

    pub(crate) fn close(self) {}
}

/// The security identifier of this process's user, as text.
fn own_user() -> io::Result<String> {
    let user = || {
        let token = HPROCESS::GetCurrentProcess().OpenProcessToken(TOKEN::QUERY).ok()?;
        match token.GetTokenInformation(TOKEN_INFORMATION_CLASS::User).ok()? {
            TokenInfo::User(user) => user.User.Sid().map(|identifier| identifier.to_string()),
            _ => None,
        }
    };
    user().ok_or_else(|| io::Error::other("this process has no user"))
}

/// Ends any read or write that is waiting on the client.
pub(crate) fn hang_up(stream: &Stream) {
    // SAFETY: the handle is open, and stays so.
    unsafe { DisconnectNamedPipe(stream.as_handle().as_raw_handle()) };
}

/// Whether the other end has closed.
pub(crate) fn is_closed(stream: &Stream) -> bool {
    let pipe = stream.as_handle().as_raw_handle();
    // SAFETY: the handle is open, and each place for an answer may be null.
    unsafe { PeekNamedPipe(pipe, null_mut(), 0, null_mut(), null_mut(), null_mut()) == 0 }
}

/// Windows has no such limit.
pub(crate) fn allow_more_open_files() {}

/// The client that starts the daemon has given it a hidden console of its own.
pub(crate) fn leave_session() {}

pub(crate) fn close_standard_error() -> io::Result<()> {
    let handle = io::stderr().as_raw_handle();
    // SAFETY: Rust asks for the handle at each write, so once it is unset nothing else has it.
    unsafe {
        if SetStdHandle(STD_ERROR_HANDLE, null_mut()) == 0 {
            return Err(io::Error::last_os_error());
        }
        drop((!handle.is_null()).then(|| OwnedHandle::from_raw_handle(handle)));
    }
    Ok(())
}

/// Completes when the daemon is asked to end. The handlers are in place on return.
pub(crate) fn termination() -> io::Result<impl Future<Output = ()>> {
    let (mut interrupt, mut breaking) = (ctrl_c()?, ctrl_break()?);
    let (mut closing, mut shutdown) = (ctrl_close()?, ctrl_shutdown()?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = breaking.recv() => {}
            _ = closing.recv() => {}
            _ = shutdown.recv() => {}
        }
    })
}
