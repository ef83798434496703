//! Compressed files, named by the hash of what they hold.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::thread;

use debrief_model::digest::ContentId;
use debrief_model::trace::TRACE_LIMIT;
use debrief_system::disk;
use debrief_system::platform::{self, Access};

const COMPRESSION_LEVEL: i32 = 1;
/// The longest header of a zstd frame.
const HEADER_LIMIT: u64 = 18;
/// Syncs that wait together share the disk's flushes.
const WRITERS: usize = 8;

pub struct Blobs {
    pub folder: PathBuf,
}

impl Blobs {
    pub fn path(&self, id: ContentId) -> PathBuf {
        self.folder.join(id.to_string())
    }

    /// Whether it has a file, which may be damaged.
    pub fn has(&self, id: ContentId) -> bool {
        self.path(id).exists()
    }

    /// Gives only bytes that match the id.
    pub fn get(&self, id: ContentId) -> io::Result<Vec<u8>> {
        let packed = disk::read(&self.path(id), 2 * TRACE_LIMIT)?.bytes;
        let mut bytes = Vec::new();
        let unpacked =
            zstd::Decoder::with_buffer(&packed[..])?.take(TRACE_LIMIT).read_to_end(&mut bytes);
        if unpacked.is_err() || ContentId::of(&bytes) != id {
            return Err(io::Error::new(io::ErrorKind::InvalidData, "it does not match its hash"));
        }
        Ok(bytes)
    }

    /// The size of what it holds, by its frame's header; 0 if that cannot be read.
    pub fn plain_size(&self, id: ContentId) -> u64 {
        let mut header = Vec::new();
        let file = disk::open(&self.path(id));
        let read = file.and_then(|file| file.take(HEADER_LIMIT).read_to_end(&mut header));
        let size = read.ok().and_then(|_| zstd::zstd_safe::get_frame_content_size(&header).ok()?);
        size.filter(|size| *size <= TRACE_LIMIT).unwrap_or_default()
    }

    /// Returns once all are durable. A damaged copy is replaced.
    pub fn put(&self, items: &[(ContentId, &[u8])]) -> io::Result<()> {
        if items.is_empty() {
            return Ok(());
        }
        let absent: Vec<_> = items.iter().filter(|(id, _)| self.get(*id).is_err()).collect();
        let write_all = |share: &[&(ContentId, &[u8])]| {
            share.iter().try_for_each(|(id, bytes)| write(&self.path(*id), bytes))
        };
        thread::scope(|scope| {
            let mut shares = absent.chunks(absent.len().div_ceil(WRITERS).max(1));
            let own = shares.next().unwrap_or_default();
            let others: Vec<_> = shares
                .map(|share| thread::Builder::new().spawn_scoped(scope, move || write_all(share)))
                .collect();
            write_all(own)?;
            others.into_iter().try_for_each(|writer| {
                writer?.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
        })?;
        // Also when all were there: whoever wrote them may have died before this.
        disk::sync_folder(&self.folder)
    }
}

fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let draft =
        disk::Draft::new(path, &zstd::bulk::compress(bytes, COMPRESSION_LEVEL)?, Access::Private)?;
    platform::sync_data(&draft.file)?;
    draft.replace(path)
}
