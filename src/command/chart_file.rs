//! A chart as a PNG or an SVG file.

use std::io::{self, Write};

use plotters::prelude::*;

use crate::command::image::{Image, register_font};
use crate::frontend::chart::{Chart, Format};

/// A PNG is drawn this many times too large and then averaged down, which smooths its lines.
const OVERSAMPLING: u32 = 2;

impl Chart {
    pub(super) fn write(&self, format: Format, [width, height]: [u32; 2], out: &mut dyn Write) -> io::Result<()> {
        register_font()?;
        if let Format::Svg = format {
            return out.write_all(self.as_svg([width, height])?.as_bytes());
        }
        let large = (width * OVERSAMPLING, height * OVERSAMPLING);
        let mut pixels = vec![0; 3 * large.0 as usize * large.1 as usize];
        self.draw(&BitMapBackend::with_buffer(&mut pixels, large).into_drawing_area(), OVERSAMPLING, format)
            .map_err(io::Error::other)?;
        Image { size: [width, height], bytes: averaged(&pixels, width as usize) }.write_png(out)
    }
}

fn averaged(large: &[u8], width: usize) -> Vec<u8> {
    let factor = OVERSAMPLING as usize;
    let row = 3 * width * factor;
    let average = |band: &[u8], byte: usize| {
        let samples =
            (0..factor * factor).map(|at| band[at / factor * row + (byte / 3 * factor + at % factor) * 3 + byte % 3]);
        (samples.map(usize::from).sum::<usize>() / (factor * factor)) as u8
    };
    large.chunks(row * factor).flat_map(|band| (0..3 * width).map(move |byte| average(band, byte))).collect()
}
