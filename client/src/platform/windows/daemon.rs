//! Reaching and starting the daemon on Windows.

#![expect(unsafe_code, reason = "no crate in use wraps these calls")]

use std::io::{self, Read, Write};
use std::os::windows::io::{AsHandle, AsRawHandle};
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::ptr::{null_mut, without_provenance_mut};
use std::time::{Duration, Instant};
use std::{fs, thread};

use interprocess::ConnectWaitMode;
use interprocess::os::windows::named_pipe::DuplexPipeStream;
use interprocess::os::windows::named_pipe::pipe_mode::Bytes;
use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, STILL_ACTIVE, SetHandleInformation};
use windows_sys::Win32::System::Pipes::PeekNamedPipe;
use windows_sys::Win32::System::Threading::{
    CREATE_BREAKAWAY_FROM_JOB, CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW,
};
use winsafe::co::{PROCESS, TOKEN, TOKEN_INFORMATION_CLASS};
use winsafe::{HPROCESS, TokenInfo};

/// Relative to the home folder.
pub(crate) const STATE_FOLDER: &str = r"AppData\Local\debrief";
/// Relative to the home folder.
pub(crate) const CONFIG_FOLDER: &str = STATE_FOLDER;

/// How long the daemon may take to make room for another client.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// Handles are small multiples of four, and Windows has no call that lists a process's own.
const HANDLE_LIMIT: usize = 8 << 10;

/// A named pipe, which has no timeout of its own.
#[derive(Debug)]
pub(crate) struct Stream {
    pipe: DuplexPipeStream<Bytes>,
    timeout: Option<Duration>,
}

impl Stream {
    /// Whether a read would return at once, with bytes or at the pipe's end.
    fn is_ready(&self) -> bool {
        let (pipe, mut waiting) = (self.pipe.as_handle().as_raw_handle(), 0);
        // SAFETY: the handle is open, and each place for an answer is valid or null.
        let is_open =
            unsafe { PeekNamedPipe(pipe, null_mut(), 0, null_mut(), &raw mut waiting, null_mut()) };
        is_open == 0 || waiting > 0
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let start = Instant::now();
        while let Some(limit) = self.timeout.filter(|_| !self.is_ready()) {
            if start.elapsed() >= limit {
                return Err(io::ErrorKind::TimedOut.into());
            }
            let pause = start.elapsed() / 8;
            thread::sleep(pause.clamp(Duration::from_micros(200), Duration::from_millis(20)));
        }
        self.pipe.read(buffer)
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // Otherwise a thread would keep the pipe open after this client has gone.
        self.pipe.write(bytes).inspect(|_| self.pipe.assume_flushed())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(crate) fn socket(state: &Path) -> PathBuf {
    let folder: PathBuf = state.components().collect();
    let digest = blake3::hash(folder.to_string_lossy().to_lowercase().as_bytes()).to_hex();
    format!(r"\\.\pipe\debrief-{}", &digest[..32]).into()
}

pub(crate) fn connect(socket: &Path) -> io::Result<Stream> {
    let wait = ConnectWaitMode::Timeout(CONNECT_TIMEOUT);
    let pipe = DuplexPipeStream::connect_by_path_with_wait_mode(socket, wait)?;
    Ok(Stream { pipe, timeout: None })
}

pub(crate) fn set_timeout(stream: &mut Stream, limit: Option<Duration>) -> io::Result<()> {
    stream.timeout = limit;
    Ok(())
}

/// Any user can make a pipe of any name that is free.
pub(crate) fn is_same_user(stream: &Stream) -> io::Result<bool> {
    let server = user_of(stream.pipe.server_process_id()?);
    Ok(server.is_some() && server == user_of(std::process::id()))
}

fn user_of(pid: u32) -> Option<String> {
    let process = HPROCESS::OpenProcess(PROCESS::QUERY_LIMITED_INFORMATION, false, pid).ok()?;
    let token = process.OpenProcessToken(TOKEN::QUERY).ok()?;
    match token.GetTokenInformation(TOKEN_INFORMATION_CLASS::User).ok()? {
        TokenInfo::User(user) => user.User.Sid().map(|identifier| identifier.to_string()),
        _ => None,
    }
}

/// It has the permissions of the folder above, which in a user's profile admit no other user.
pub(crate) fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

/// The daemon gets none of the pipes that this process inherited, since an agent waits for those to
/// close. It leaves the starter's console and, where that is allowed, the job that ends with it.
pub(crate) fn spawn_daemon(command: &mut Command) -> io::Result<Child> {
    let standard =
        [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()];
    for handle in (4..HANDLE_LIMIT).step_by(4).map(without_provenance_mut).chain(standard) {
        // SAFETY: this only changes a flag, and fails for a number that is no handle.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
    let apart = CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP;
    let outside_job = command.creation_flags(apart | CREATE_BREAKAWAY_FROM_JOB).spawn();
    outside_job.or_else(|_| command.creation_flags(apart).spawn())
}

pub(crate) fn process_exists(pid: u32) -> bool {
    let process = HPROCESS::OpenProcess(PROCESS::QUERY_LIMITED_INFORMATION, false, pid);
    process.and_then(|it| it.GetExitCodeProcess()) == Ok(STILL_ACTIVE.cast_unsigned())
}
