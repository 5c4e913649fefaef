//! Draws curves on labelled axes, for a PNG or as SVG.

mod axis;
mod clipping;

use std::io;

use plotters::coord::Shift;
use plotters::coord::ranged1d::Ranged;
use plotters::prelude::*;
use serde::{Deserialize, Serialize};

use axis::Axis;

pub const FONT: &str = "sans-serif";
/// Okabe and Ito's colours, which people with any kind of colour vision can tell apart.
const COLOURS: [RGBColor; 6] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
];
/// Where a curve runs off, an axis shows this share of its span more on that side.
const HEADROOM: f64 = 0.5;
/// Coordinates are whole numbers, so an SVG has this many to a pixel.
const SVG_UNITS: u32 = 8;

#[derive(Clone, Copy)]
pub enum Format {
    Png,
    Svg,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Role {
    Measured,
    /// Theory is drawn thin and black, over the rest.
    Exact,
    /// It has grown out of all proportion, so the axes are fitted to the others.
    Runaway,
}

#[derive(Serialize, Deserialize)]
pub struct Curve {
    pub label: String,
    pub points: Vec<(f64, f64)>,
    pub role: Role,
}

#[derive(Serialize, Deserialize)]
pub struct Chart {
    pub title: String,
    pub labels: [String; 2],
    /// Whether the points are logarithms to base ten, to be labelled as powers and marked.
    pub logarithmic: bool,
    pub curves: Vec<Curve>,
}

type Drawn<B> = Result<(), DrawingAreaErrorKind<<B as DrawingBackend>::ErrorType>>;

impl Chart {
    /// It measures text: in a browser by the page, which a worker has not; elsewhere by a font registered as [`FONT`].
    pub fn as_svg(&self, [width, height]: [u32; 2]) -> io::Result<String> {
        let (mut svg, large) = (String::new(), (width * SVG_UNITS, height * SVG_UNITS));
        self.draw(&SVGBackend::with_string(&mut svg, large).into_drawing_area(), SVG_UNITS, Format::Svg)
            .map_err(io::Error::other)?;
        let size = |(width, height): (u32, u32)| format!(r#"<svg width="{width}" height="{height}""#);
        Ok(svg.replacen(&size(large), &size((width, height)), 1))
    }

    pub(crate) fn draw<B: DrawingBackend>(&self, area: &DrawingArea<B, Shift>, scale: u32, format: Format) -> Drawn<B> {
        area.fill(&WHITE)?;
        // The legend has a column of its own, where it covers no curve.
        let longest = self.curves.iter().map(|curve| curve.label.chars().count()).max().unwrap_or(0) as u32;
        let (graph, legend) = area
            .split_horizontally(area.dim_in_pixel().0 - ((44 + 8 * longest) * scale).min(area.dim_in_pixel().0 / 3));
        let [x, y] = [0, 1].map(|side| self.axis(side));
        let window = [x.range(), y.range()];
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
            let pen =
                if curve.role == Role::Exact { BLACK.stroke_width(scale) } else { colour.stroke_width(3 * scale) };
            for points in clipping::within(&curve.points, &window) {
                // A thick line that retraces itself is filled with holes in a bitmap, so there it goes piece by piece.
                if let Format::Png = format {
                    chart.draw_series(points.windows(2).map(|pair| PathElement::new(pair, pen)))?;
                    chart.draw_series(
                        points.iter().map(|&point| Circle::new(point, (pen.stroke_width - 1) / 2, pen.filled())),
                    )?;
                } else {
                    chart.draw_series([PathElement::new(points, pen)])?;
                }
            }
            if self.logarithmic && curve.role != Role::Exact {
                chart.draw_series(curve.points.iter().map(|&point| Circle::new(point, 4 * scale, colour.filled())))?;
            }
            let (unit, height) = (scale as i32, (52 + 22 * row) * scale as i32);
            legend.draw(&PathElement::new([(0, height), (24 * unit, height)], pen))?;
            legend.draw(&Text::new(curve.label.as_str(), (30 * unit, height - 6 * unit), (FONT, 14 * scale)))?;
        }
        area.present()
    }

    fn axis(&self, side: usize) -> Axis {
        let values = |runaway: bool| {
            let curves = self.curves.iter().filter(move |curve| (curve.role == Role::Runaway) == runaway);
            curves.flat_map(|curve| &curve.points).map(move |&(x, y)| [x, y][side])
        };
        let Some((low, high)) = values(false).reduce(f64::min).zip(values(false).reduce(f64::max)) else {
            return Axis::around(values(true), self.logarithmic);
        };
        let room = HEADROOM * (high - low);
        Axis::around(
            values(false).chain(values(true).map(move |it| it.clamp(low - room, high + room))),
            self.logarithmic,
        )
    }
}
