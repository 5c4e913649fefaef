//! Pictures with words on them: a legend, or a label on each of several.

use std::io::{self, Write};
use std::path::Path;

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use tautline::{Legend, Picture};

use crate::frontend::chart::FONT;
use crate::frontend::words::figure;

const TEXT: RGBColor = RGBColor(225, 228, 232);
/// Between the pictures of a sheet, in pixels.
const GUTTER: u32 = 4;
/// The keyword of a signature's text chunk, and the most bytes that a signed picture has.
const SIGNED_IN: &str = "Source";
const LARGEST_SIGNED: usize = 1 << 24;

#[derive(Debug)]
pub struct Image {
    pub size: [u32; 2],
    /// Red, green and blue, row by row.
    pub bytes: Vec<u8>,
}

impl Image {
    pub fn new(picture: &Picture, legend: Option<Legend>) -> io::Result<Self> {
        let mut image = Self { size: picture.size(), bytes: picture.pixels().as_flattened().to_vec() };
        legend.map_or(Ok(()), |legend| image.add_legend(legend))?;
        Ok(image)
    }

    /// Pictures of one size, in rows of so many.
    pub fn sheet(cells: &[Self], columns: usize) -> Self {
        let ([width, height], rows) = (cells[0].size, cells.len().div_ceil(columns) as u32);
        let size = [columns as u32 * (width + GUTTER) - GUTTER, rows * (height + GUTTER) - GUTTER];
        let mut bytes = vec![0; 3 * size[0] as usize * size[1] as usize];
        for (index, cell) in cells.iter().enumerate() {
            let [left, top] =
                [index % columns * (width + GUTTER) as usize, index / columns * (height + GUTTER) as usize];
            for (y, row) in (top..).zip(cell.bytes.chunks(3 * width as usize)) {
                bytes[3 * (y * size[0] as usize + left)..][..row.len()].copy_from_slice(row);
            }
        }
        Self { size, bytes }
    }

    /// The height of letters, in pixels.
    fn em(&self) -> i32 {
        (self.size[1].min(self.size[0]) as i32 / 36).max(12)
    }

    pub fn add_label(&mut self, label: &str) -> io::Result<()> {
        let em = self.em();
        let size = (em * 5 / 4).min(self.size[0] as i32 * 2 / (label.chars().count() as i32 + 4)).max(6);
        self.write(label, (em * 2 / 3, em * 2 / 3), size, Pos::new(HPos::Left, VPos::Top))
    }

    fn add_legend(&mut self, legend: Legend) -> io::Result<()> {
        let (em, [width, height]) = (self.em(), self.size.map(|side| side as i32));
        let (length, right, bottom) = (11 * em, width - 2 * em, height - 2 * em);
        for (x, y) in (right - length..right).flat_map(|x| (bottom - em / 2..bottom).map(move |y| (x, y))) {
            if x >= 0 && y >= 0 {
                let colour = legend.colour(legend.top * f64::from(x + length - right) / f64::from(length));
                self.bytes[3 * (y * width + x) as usize..][..3].copy_from_slice(&colour);
            }
        }
        let title = format!("{} ({})", legend.gauge, legend.gauge.unit());
        self.write(&title, (right - length / 2, bottom - em), em, Pos::new(HPos::Center, VPos::Bottom))?;
        (0..=2).try_for_each(|half| {
            let place = (right - length + half * length / 2, bottom + em / 3);
            self.write(&figure(legend.top * f64::from(half) / 2.0), place, em, Pos::new(HPos::Center, VPos::Top))
        })
    }

    fn write(&mut self, text: &str, place: (i32, i32), size: i32, anchor: Pos) -> io::Result<()> {
        register_font()?;
        let area = BitMapBackend::with_buffer(&mut self.bytes, self.size.into()).into_drawing_area();
        area.draw_text(text, &(FONT, size).into_font().color(&TEXT).pos(anchor), place).map_err(io::Error::other)
    }

    pub fn write_png(&self, out: &mut dyn Write) -> io::Result<()> {
        self.encode(out, None)
    }

    pub fn write_signed_png(&self, out: &mut dyn Write) -> io::Result<()> {
        self.encode(out, Some(signature(&self.bytes)))
    }

    /// Whether a file came from `write_signed_png`, and has not been painted on since.
    pub fn is_signed(path: &Path) -> bool {
        let read = || {
            let mut reader = png::Decoder::new(io::BufReader::new(std::fs::File::open(path).ok()?)).read_info().ok()?;
            let text = reader.info().uncompressed_latin1_text.iter().find(|it| it.keyword == SIGNED_IN)?.text.clone();
            let mut bytes = vec![0; reader.output_buffer_size().filter(|&size| size <= LARGEST_SIGNED)?];
            reader.next_frame(&mut bytes).ok().map(|_| text == signature(&bytes))
        };
        path.is_file() && read() == Some(true)
    }

    fn encode(&self, out: &mut dyn Write, signature: Option<String>) -> io::Result<()> {
        let mut encoder = png::Encoder::new(out, self.size[0], self.size[1]);
        signature.map_or(Ok(()), |text| encoder.add_text_chunk(SIGNED_IN.into(), text))?;
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&self.bytes)?;
        Ok(writer.finish()?)
    }
}

fn signature(pixels: &[u8]) -> String {
    format!("tautline, with no command; CRC-32 {:08x}", crc32fast::hash(pixels))
}

pub fn register_font() -> io::Result<()> {
    let font = plotters::style::register_font(FONT, FontStyle::Normal, dejavu::sans::regular());
    font.map_err(|_| io::Error::other("the built-in font could not be read"))
}
