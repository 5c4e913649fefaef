//! Keeps a driver's compiled pipelines in a file, where wgpu offers that. Whatever goes wrong with the file only costs the
//! time to compile them again.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use etcetera::BaseStrategy;

/// Names the folder. If it is empty, nothing is kept.
const VARIABLE: &str = "TAUTLINE_CACHE";
/// In bytes. A driver never drops a pipeline, so a larger cache starts afresh.
const LARGEST: usize = 64 << 20;

#[derive(Debug)]
pub struct DiskCache {
    pub pipelines: wgpu::PipelineCache,
    path: PathBuf,
    /// That of what the file holds.
    checksum: AtomicU32,
}

impl DiskCache {
    pub fn open(adapter: &wgpu::Adapter, device: &wgpu::Device) -> Option<Self> {
        let usual = || Some(etcetera::base_strategy::choose_native_strategy().ok()?.cache_dir().join("tautline"));
        let folder = std::env::var_os(VARIABLE).map(PathBuf::from).or_else(usual)?;
        let is_wanted = device.features().contains(wgpu::Features::PIPELINE_CACHE) && folder != Path::new("");
        let path = folder.join(wgpu::util::pipeline_cache_key(&adapter.get_info()).filter(|_| is_wanted)?);
        let data = read(&path);
        let descriptor = wgpu::PipelineCacheDescriptor { label: None, data: data.as_deref(), fallback: true };
        // SAFETY: the checksum shows that `save` had these bytes from `get_data`, and the file's name for which adapter.
        #[expect(unsafe_code)]
        let pipelines = unsafe { device.create_pipeline_cache(&descriptor) };
        Some(Self { pipelines, path, checksum: data.map_or(0, |data| crc32fast::hash(&data)).into() })
    }

    pub fn save(&self) {
        let Some((checksum, data)) = self.pipelines.get_data().map(|data| (crc32fast::hash(&data), data)) else {
            return;
        };
        if self.checksum.swap(checksum, Relaxed) != checksum {
            _ = write(&self.path, &data);
        }
    }
}

/// The file is the driver's bytes, and then their CRC-32. A driver may crash on damaged ones.
fn read(path: &Path) -> Option<Vec<u8>> {
    path.metadata().ok().filter(|file| file.is_file() && file.len() <= LARGEST as u64)?;
    let bytes = std::fs::read(path).ok()?;
    let (data, checksum) = bytes.split_last_chunk()?;
    (!data.is_empty() && crc32fast::hash(data).to_le_bytes() == *checksum).then(|| data.to_vec())
}

/// Another process may be reading it, so it is replaced whole.
fn write(path: &Path, data: &[u8]) -> io::Result<()> {
    let folder = path.parent().ok_or(io::ErrorKind::NotFound)?;
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(data)?;
    file.write_all(&crc32fast::hash(data).to_le_bytes())?;
    file.persist(path).map(drop).map_err(|error| error.error)
}

#[cfg(test)]
#[test]
fn only_a_whole_file_reaches_the_driver() {
    let folder = tempfile::tempdir().unwrap();
    let (path, data) = (folder.path().join("deep/cache"), Vec::from_iter(0..=255));
    assert_eq!(read(&path), None);
    write(&path, &data).unwrap();
    assert_eq!(read(&path), Some(data));
    let whole = std::fs::read(&path).unwrap();
    for at in 0..whole.len() {
        let mut flipped = whole.clone();
        flipped[at] ^= 4;
        for damaged in [&whole[..at], &flipped] {
            std::fs::write(&path, damaged).unwrap();
            assert_eq!(read(&path), None, "at {at}");
        }
    }
}
