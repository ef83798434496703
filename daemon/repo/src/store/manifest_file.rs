//! Reading a manifest's file, and appending to it.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use debrief_model::error::{Error, ErrorKind, Result};
use debrief_model::manifest::{self, Damage, Record, Subject};
use debrief_system::disk;
use debrief_system::failure::{Failed, optional};
use debrief_system::platform::{self, Stamp};

/// Its records, and the state of the file. One that is absent has neither.
pub(super) fn read(path: &Path) -> Result<(Vec<Record>, Option<Stamp>)> {
    let opened = optional(disk::open(path));
    let Some(mut file) = opened.cannot("read", path)? else {
        return Ok((Vec::new(), None));
    };
    let (stamp, mut bytes) = (Stamp::of_file(&file).cannot("read", path)?, Vec::new());
    file.read_to_end(&mut bytes).cannot("read", path)?;
    let records = manifest::parse(&bytes).map_err(|Damage { line, cause }| {
        let cause = format!("{}:{line}: the manifest is damaged: {cause}", path.display());
        Error::new(ErrorKind::Store, cause).hint("Run `debriefctl doctor --repair`.")
    })?;
    Ok((records, Some(stamp)))
}

/// Appends durably, under the store's lock. Gives the file's state before and after.
pub(super) fn append(
    path: &Path,
    subject: &Subject,
    records: &[Record],
) -> io::Result<(Option<Stamp>, Stamp)> {
    let before = Stamp::at(path);
    let mut file = platform::open(path, File::options().read(true).write(true).create(true))?;
    let length = drop_cut_line(&mut file)?;
    // Windows would not shorten a file that is open for appending.
    file.seek(SeekFrom::End(0))?;
    let heading = (length == 0).then(|| Record::Trace(subject.clone()));
    let lines: String = heading.iter().chain(records).map(Record::to_line).collect();
    if let Err(cause) = file.write_all(lines.as_bytes()).and_then(|()| platform::sync_data(&file)) {
        // These records will be written again, and must not be there twice.
        let _ = file.set_len(length);
        return Err(cause);
    }
    if length == 0 {
        disk::sync_folder(path.parent().unwrap_or(path))?;
    }
    Ok((before, Stamp::of_file(&file)?))
}

/// Removes what a writer that died left after the last line ending. Gives the file's length.
fn drop_cut_line(file: &mut File) -> io::Result<u64> {
    let (length, mut last) = (file.metadata()?.len(), [b'\n']);
    if length > 0 {
        file.seek(SeekFrom::End(-1))?;
        file.read_exact(&mut last)?;
    }
    if last == [b'\n'] {
        return Ok(length);
    }
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    let whole = memchr::memrchr(b'\n', &bytes).map_or(0, |end| end as u64 + 1);
    file.set_len(whole)?;
    Ok(whole)
}
