//! Draws curves on labelled axes, as PNG or SVG.

use std::io::{self, Write};

use plotters::coord::Shift;
use plotters::prelude::*;

use super::axis::Axis;
use crate::image::{FONT, Image, register_font};

/// Okabe and Ito's colours, which people with any kind of colour vision can tell apart.
const COLOURS: [RGBColor; 6] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
];
/// A PNG is drawn this many times too large and then averaged down, which smooths its lines.
const OVERSAMPLING: u32 = 2;
/// Coordinates are whole numbers, so an SVG has this many to a pixel.
const SVG_UNITS: u32 = 8;

#[derive(Clone, Copy)]
pub enum Format {
    Png,
    Svg,
}

pub struct Curve {
    pub label: String,
    pub points: Vec<(f64, f64)>,
    /// Theory is drawn thin and black, over the rest.
    pub exact: bool,
}

pub struct Chart {
    pub title: String,
    pub labels: [String; 2],
    /// Whether the points are logarithms to base ten, to be labelled as powers and marked.
    pub logarithmic: bool,
    pub curves: Vec<Curve>,
}

type Drawn<B> = Result<(), DrawingAreaErrorKind<<B as DrawingBackend>::ErrorType>>;

impl Chart {
    pub fn write(&self, format: Format, [width, height]: [u32; 2], out: &mut dyn Write) -> io::Result<()> {
        register_font()?;
        if let Format::Svg = format {
            let (mut svg, large) = (String::new(), (width * SVG_UNITS, height * SVG_UNITS));
            self.draw(&SVGBackend::with_string(&mut svg, large).into_drawing_area(), SVG_UNITS, format)
                .map_err(io::Error::other)?;
            let size = |(width, height): (u32, u32)| format!(r#"<svg width="{width}" height="{height}""#);
            return out.write_all(svg.replacen(&size(large), &size((width, height)), 1).as_bytes());
        }
        let large = (width * OVERSAMPLING, height * OVERSAMPLING);
        let mut pixels = vec![0; 3 * large.0 as usize * large.1 as usize];
        self.draw(&BitMapBackend::with_buffer(&mut pixels, large).into_drawing_area(), OVERSAMPLING, format)
            .map_err(io::Error::other)?;
        Image { size: [width, height], bytes: averaged(&pixels, width as usize) }.write_png(out)
    }

    fn draw<B: DrawingBackend>(&self, area: &DrawingArea<B, Shift>, scale: u32, format: Format) -> Drawn<B> {
        area.fill(&WHITE)?;
        // The legend has a column of its own, where it covers no curve.
        let longest = self.curves.iter().map(|curve| curve.label.chars().count()).max().unwrap_or(0) as u32;
        let (graph, legend) = area
            .split_horizontally(area.dim_in_pixel().0 - ((44 + 8 * longest) * scale).min(area.dim_in_pixel().0 / 3));
        let [x, y] = [0, 1].map(|side| self.axis(side));
        // XML has no way to write a control character.
        let title: String = self.title.chars().filter(|letter| !letter.is_control()).collect();
        let mut chart = ChartBuilder::on(&graph)
            .caption(title, (FONT, 19 * scale))
            .margin(12 * scale)
            .x_label_area_size(44 * scale)
            .y_label_area_size(76 * scale)
            .build_cartesian_2d(x, y)?;
        chart
            .configure_mesh()
            .x_desc(&self.labels[0])
            .y_desc(&self.labels[1])
            .set_all_tick_mark_size(4 * scale)
            .label_style((FONT, 14 * scale))
            .axis_desc_style((FONT, 16 * scale))
            .axis_style(BLACK.stroke_width(scale))
            .bold_line_style(RGBColor(222, 222, 222).stroke_width(scale))
            .max_light_lines(0)
            .draw()?;
        for ((curve, colour), row) in self.curves.iter().zip(COLOURS.iter().cycle()).zip(0..) {
            let pen = if curve.exact { BLACK.stroke_width(scale) } else { colour.stroke_width(3 * scale) };
            // A thick line that retraces itself is filled with holes in a bitmap, so there it goes piece by piece.
            if let Format::Png = format {
                chart.draw_series(curve.points.windows(2).map(|pair| PathElement::new(pair, pen)))?;
                chart.draw_series(
                    curve.points.iter().map(|&point| Circle::new(point, (pen.stroke_width - 1) / 2, pen.filled())),
                )?;
            } else {
                chart.draw_series([PathElement::new(curve.points.clone(), pen)])?;
            }
            if self.logarithmic && !curve.exact {
                chart.draw_series(curve.points.iter().map(|&point| Circle::new(point, 4 * scale, colour.filled())))?;
            }
            let (unit, height) = (scale as i32, (52 + 22 * row) * scale as i32);
            legend.draw(&PathElement::new([(0, height), (24 * unit, height)], pen))?;
            legend.draw(&Text::new(curve.label.as_str(), (30 * unit, height - 6 * unit), (FONT, 14 * scale)))?;
        }
        area.present()
    }

    fn axis(&self, side: usize) -> Axis {
        Axis::around(self.curves.iter().flat_map(|curve| &curve.points).map(|&(x, y)| [x, y][side]), self.logarithmic)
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
