//! A pseudo-terminal, and an emulator that shows what a user would see in it.

use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, ExitStatus, MasterPty, PtySize, native_pty_system};
use rustix::process::{Pid, Signal, kill_process};

use crate::support::{DEADLINE, World, eventually};

pub(crate) const BLACK: &str = "0000/0000/0000";
pub(crate) const WHITE: &str = "ffff/ffff/ffff";
/// A terminal that does not say what its background is.
pub(crate) const SILENT: &str = "";

type Keyboard = Arc<Mutex<Box<dyn Write + Send>>>;

pub(crate) struct Terminal {
    master: Box<dyn MasterPty + Send>,
    child: Box<dyn Child + Send + Sync>,
    keyboard: Keyboard,
    output: Arc<Mutex<(vt100::Parser, Vec<u8>)>>,
    first_modes: String,
}

impl Terminal {
    /// `debriefctl` on a dark terminal of 80×24.
    pub(crate) fn ctl(world: &World, arguments: &[&str]) -> Self {
        Self::run(&world.ctl_command(arguments), (80, 24), BLACK)
    }

    pub(crate) fn run(command: &Command, (cols, rows): (u16, u16), background: &str) -> Self {
        let pair =
            native_pty_system().openpty(PtySize { rows, cols, ..PtySize::default() }).unwrap();
        let mut program = CommandBuilder::new(command.get_program());
        program.args(command.get_args());
        program.cwd(command.get_current_dir().unwrap());
        program.env_clear();
        program.env("TERM", "xterm-256color");
        command.get_envs().for_each(|(name, value)| program.env(name, value.unwrap()));
        let first_modes = modes(&*pair.master);
        let child = pair.slave.spawn_command(program).unwrap();
        let keyboard: Keyboard = Arc::new(Mutex::new(pair.master.take_writer().unwrap()));
        let parser = vt100::Parser::new(cells(rows), cells(cols), 0);
        let output = Arc::new(Mutex::new((parser, Vec::new())));

        let mut answer = (background != SILENT).then(|| format!("\x1b]11;rgb:{background}\x07"));
        let (mut reader, shared, typist) =
            (pair.master.try_clone_reader().unwrap(), output.clone(), keyboard.clone());
        thread::spawn(move || {
            let mut chunk = [0; 1 << 16];
            while let Ok(length @ 1..) = reader.read(&mut chunk) {
                let (parser, bytes) = &mut *shared.lock().unwrap();
                parser.process(&chunk[..length]);
                bytes.extend(&chunk[..length]);
                if let Some(answer) =
                    answer.take_if(|_| bytes.windows(6).any(|at| at == b"\x1b]11;?"))
                {
                    typist.lock().unwrap().write_all(answer.as_bytes()).unwrap();
                }
            }
        });
        Self { master: pair.master, child, keyboard, output, first_modes }
    }

    pub(crate) fn press(&self, keys: &str) -> &Self {
        self.keyboard.lock().unwrap().write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Waits for a screen that is `wanted`.
    #[track_caller]
    pub(crate) fn until(&self, what: &str, wanted: impl Fn(&vt100::Screen) -> bool) -> &Self {
        let deadline = Instant::now() + DEADLINE;
        loop {
            let screen = self.output.lock().unwrap().0.screen().clone();
            if wanted(&screen) {
                return self;
            }
            assert!(
                Instant::now() < deadline,
                "waited for {what}, and saw:\n{}",
                rows(&screen).join("\n")
            );
            thread::sleep(Duration::from_millis(5));
        }
    }

    /// Waits until all these texts are on the screen at once.
    #[track_caller]
    pub(crate) fn shows(&self, texts: &[&str]) -> &Self {
        self.until(&format!("{texts:?}"), |screen| {
            texts.iter().all(|text| find(screen, text).is_some())
        })
    }

    #[track_caller]
    pub(crate) fn hides(&self, text: &str) -> &Self {
        self.until(&format!("{text:?} to go"), |screen| find(screen, text).is_none())
    }

    /// Everything that the program has sent.
    pub(crate) fn bytes(&self) -> String {
        String::from_utf8_lossy(&self.output.lock().unwrap().1).into_owned()
    }

    pub(crate) fn resize(&self, cols: u16, rows: u16) -> &Self {
        self.output.lock().unwrap().0.set_size(cells(rows), cells(cols));
        self.master.resize(PtySize { rows, cols, ..PtySize::default() }).unwrap();
        self
    }

    pub(crate) fn signal(&self, signal: Signal) {
        let pid = self.child.process_id().unwrap().cast_signed();
        kill_process(Pid::from_raw(pid).unwrap(), signal).unwrap();
    }

    /// Waits for the program to end, and checks that it left the terminal as it found it.
    #[track_caller]
    pub(crate) fn ends(&mut self) -> ExitStatus {
        let status = eventually("the program ends", || self.child.try_wait().unwrap());
        self.until("the shell's screen", |screen| {
            !screen.alternate_screen() && !screen.hide_cursor() && !screen.bracketed_paste()
        });
        assert_eq!(modes(&*self.master), self.first_modes);
        status
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if self.child.try_wait().unwrap().is_none() {
            self.signal(Signal::KILL);
            self.child.wait().unwrap();
        }
    }
}

pub(crate) fn rows(screen: &vt100::Screen) -> Vec<String> {
    screen.rows(0, screen.size().1.get()).collect()
}

/// The row of a text, and its column if all before it is narrow.
pub(crate) fn find(screen: &vt100::Screen, text: &str) -> Option<(u16, u16)> {
    let mut rows = (0..).zip(rows(screen));
    rows.find_map(|(row, line)| Some((row, line[..line.find(text)?].chars().count() as u16)))
}

fn modes(master: &dyn MasterPty) -> String {
    let modes = master.get_termios().unwrap();
    format!("{:?} {:?} {:?}", modes.input_flags, modes.output_flags, modes.local_flags)
}

fn cells(count: u16) -> NonZeroU16 {
    count.try_into().unwrap()
}
