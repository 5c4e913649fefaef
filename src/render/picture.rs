//! A picture in the host's memory.

use std::io::{self, Write};

use crate::error::{Invalid, Result};
use crate::gpu::Gpu;

/// Pixels along one side. Every device manages this.
const LONGEST_SIDE: u32 = 8192;

/// Opaque sRGB pixels, row by row from the top left.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Picture {
    size: [u32; 2],
    pixels: Vec<[u8; 3]>,
}

impl Picture {
    /// The width and the height, in pixels.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// Red, green and blue for each pixel.
    pub fn pixels(&self) -> &[[u8; 3]] {
        &self.pixels
    }

    /// Writes it as a PNG file's bytes.
    pub fn write_png(&self, out: impl Write) -> io::Result<()> {
        let mut encoder = png::Encoder::new(out, self.size[0], self.size[1]);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.pixels.as_flattened())?;
        Ok(writer.finish()?)
    }

    pub(crate) fn check_size(size: [u32; 2]) -> Result<()> {
        if size.iter().all(|side| (1..=LONGEST_SIDE).contains(side)) {
            return Ok(());
        }
        let invalid = Invalid::new("size", format!("a picture cannot be {}x{}", size[0], size[1]));
        Err(invalid.hint(format!("each side is from 1 to {LONGEST_SIDE} pixels")).into())
    }

    /// Waits for an RGBA texture and copies it out.
    pub(super) async fn fetch(gpu: &Gpu, texture: &wgpu::Texture) -> Result<Self> {
        let pixels = fetch_rows(gpu, texture, |[red, green, blue, _]: [u8; 4]| [red, green, blue]).await?;
        Ok(Self { size: [texture.width(), texture.height()], pixels })
    }
}

/// Waits for a texture, and gives what `keep` makes of each pixel.
pub(super) async fn fetch_rows<P: bytemuck::Pod, T>(
    gpu: &Gpu,
    texture: &wgpu::Texture,
    keep: fn(P) -> T,
) -> Result<Vec<T>> {
    let row = (size_of::<P>() as u32 * texture.width()).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
    let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
    let buffer = gpu.buffer("picture's pixels", u64::from(row) * u64::from(texture.height()), usage)?;
    let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(row), ..Default::default() };
    let copy = wgpu::TexelCopyBufferInfo { buffer: &buffer, layout };
    gpu.submit(|encoder| encoder.copy_texture_to_buffer(texture.as_image_copy(), copy, texture.size()));
    let unpad = |bytes: &[u8]| {
        let pixels =
            bytes.chunks(row as usize).flat_map(|row| row.chunks(size_of::<P>()).take(texture.width() as usize));
        pixels.map(bytemuck::pod_read_unaligned).map(keep).collect()
    };
    gpu.fetch(&buffer, unpad).await
}
