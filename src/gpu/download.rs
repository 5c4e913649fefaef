//! Copies from a device that arrive in the background.

use bytemuck::Pod;

use super::Gpu;
use super::commands::Span;
use super::device::failed;
use super::waiting::Mapping;
use crate::error::Result;

pub struct Download {
    /// One for each span; `None` for an empty one.
    copies: Vec<Option<wgpu::Buffer>>,
    pending: Vec<Mapping>,
}

impl Download {
    /// Copies the spans as they are once all that has been submitted is done.
    pub fn start(gpu: &Gpu, spans: &[Span]) -> Result<Self> {
        let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
        let copy =
            |span: &Span| (span.size > 0).then(|| gpu.buffer("copies for the host", span.size, usage)).transpose();
        let copies = spans.iter().map(copy).collect::<Result<Vec<_>>>()?;
        gpu.submit(|encoder| {
            for (span, copy) in spans.iter().zip(&copies).filter_map(|(span, copy)| Some((span, copy.as_ref()?))) {
                encoder.copy_buffer_to_buffer(&span.buffer, span.offset, copy, 0, span.size);
            }
        });
        Ok(Self { pending: copies.iter().flatten().map(|copy| gpu.start_mapping(copy)).collect(), copies })
    }

    /// It never waits.
    pub fn has_arrived(&mut self, gpu: &Gpu) -> Result<bool> {
        gpu.poll()?;
        while let Some(mapping) = self.pending.last_mut() {
            let Some(mapped) = mapping.try_recv().map_err(failed)? else { return Ok(false) };
            mapped.map_err(failed)?;
            self.pending.pop();
        }
        Ok(true)
    }

    pub async fn wait(&mut self, gpu: &Gpu) -> Result<()> {
        while let Some(mapping) = self.pending.last_mut() {
            gpu.wait(mapping).await?.map_err(failed)?;
            self.pending.pop();
        }
        Ok(())
    }

    /// Lends the bytes of each span to `read`, once they have arrived.
    pub fn read<T>(&self, read: impl FnOnce(&[&[u8]]) -> T) -> Result<T> {
        let view = |copy: &Option<wgpu::Buffer>| copy.as_ref().map(|it| it.get_mapped_range(..)).transpose();
        let views = self.copies.iter().map(view).collect::<Result<Vec<_>, _>>().map_err(failed)?;
        Ok(read(&Vec::from_iter(views.iter().map(|view| view.as_deref().unwrap_or_default()))))
    }
}

/// A browser would keep the copies until it next collects garbage, which their size does not hasten.
#[cfg(target_family = "wasm")]
impl Drop for Download {
    fn drop(&mut self) {
        self.copies.iter().flatten().for_each(wgpu::Buffer::destroy);
    }
}

/// Mapped bytes may be aligned for no more than a word.
pub fn rows<T: Pod>(bytes: &[u8]) -> impl Iterator<Item = T> {
    bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned)
}

impl Gpu {
    pub(crate) async fn download<T>(&self, spans: &[Span], read: impl FnOnce(&[&[u8]]) -> T) -> Result<T> {
        let mut download = Download::start(self, spans)?;
        download.wait(self).await?;
        download.read(read)
    }
}
