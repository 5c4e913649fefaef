//! The ways in which people save a trajectory.

use npyz::WriterBuilder;

use crate::student::{Frame, Program};

#[derive(Clone, Copy, Debug)]
pub enum Digits {
    Significant(usize),
    Places(usize),
}

#[derive(Clone, Debug)]
pub struct Saving {
    pub every: usize,
    pub axes: usize,
    pub velocities: bool,
    pub digits: Digits,
    /// Whether it has a column of frames, of times, and of particles; and a header.
    pub columns: [bool; 3],
    pub header: bool,
    /// The number of the first frame, and of the first particle.
    pub first: [usize; 2],
    /// Whether frame 0 is left out.
    pub no_start: bool,
    /// One row for each frame.
    pub wide: bool,
    pub separator: &'static str,
    pub decimal_comma: bool,
    pub upper_case: bool,
    pub titled: bool,
    pub ending: &'static str,
    /// UTF-8, with a byte-order mark, UTF-16, or a NumPy array.
    pub encoding: u8,
}

impl Saving {
    pub fn plain() -> Self {
        Self {
            every: 1,
            axes: 3,
            velocities: true,
            digits: Digits::Significant(9),
            columns: [true, false, true],
            header: true,
            first: [0, 0],
            no_start: false,
            wide: false,
            separator: ",",
            decimal_comma: false,
            upper_case: false,
            titled: false,
            ending: "\n",
            encoding: 0,
        }
    }

    pub fn random(random: &mut fastrand::Rng, program: &Program) -> Self {
        let (separator, header) = (random.choice([",", ", ", ";", "\t", " ", "   "]).unwrap(), random.u8(..4) > 0);
        let (first_frame, digits) = (random.usize(..2), random.choice([6, 7, 9, 17]).unwrap());
        Self {
            every: if program.substeps > 1 { random.choice([1, 1, 3]) } else { random.choice([1, 1, 2, 5, 12, 40]) }
                .unwrap(),
            axes: if program.counts[1] == 1 { random.usize(2..4) } else { 3 },
            velocities: random.bool(),
            digits: if random.bool() { Digits::Significant(digits) } else { Digits::Places(digits) },
            columns: [random.bool(), random.bool(), random.u8(..4) > 0],
            first: [first_frame, random.usize(..2)],
            no_start: first_frame == 0 && random.u8(..5) == 0,
            wide: header && random.u8(..6) == 0,
            decimal_comma: !separator.contains(',') && random.bool(),
            upper_case: random.bool(),
            titled: random.bool(),
            ending: random.choice(["\n", "\r\n"]).unwrap(),
            encoding: random.u8(..4),
            separator,
            header,
        }
    }

    fn number(&self, value: f64) -> String {
        let text = match self.digits {
            Digits::Significant(digits) => format!("{:?}", format!("{value:.*e}", digits - 1).parse::<f64>().unwrap()),
            Digits::Places(places) => format!("{value:.places$}"),
        };
        if self.decimal_comma { text.replace('.', ",") } else { text }
    }

    pub fn bytes(&self, program: &Program, frames: &[Frame]) -> Vec<u8> {
        let kept = Vec::from_iter(frames.iter().enumerate().step_by(self.every).skip(self.no_start.into()));
        let (count, quantities) = (frames[0][0].len(), 1 + usize::from(self.velocities));
        let values = |frame: &Frame, particle: usize| {
            Vec::from_iter(
                frame[..quantities].iter().flat_map(|all| all[particle].to_array().into_iter().take(self.axes)),
            )
        };
        if self.encoding == 3 {
            let (mut bytes, shape) = (Vec::new(), [kept.len(), count, quantities * self.axes].map(|side| side as u64));
            let mut writer =
                npyz::WriteOptions::new().default_dtype().shape(&shape).writer(&mut bytes).begin_nd().unwrap();
            writer.extend(kept.iter().flat_map(|(_, frame)| (0..count).flat_map(|it| values(frame, it)))).unwrap();
            writer.finish().unwrap();
            return bytes;
        }
        let labelled = [self.columns[0], self.columns[1], self.columns[2] && !self.wide];
        let row = |labels: [String; 3], rest: Vec<String>| {
            let labels = labels.into_iter().zip(labelled).filter_map(|(label, present)| present.then_some(label));
            Vec::from_iter(labels.chain(rest)).join(self.separator)
        };
        let rows_of_a_frame =
            Vec::from_iter(0..count).chunks(if self.wide { count } else { 1 }).map(<[_]>::to_vec).collect::<Vec<_>>();
        let names = |particle: usize| {
            let number = if self.wide { (particle + self.first[1]).to_string() } else { String::new() };
            let names = ["", "v"][..quantities]
                .iter()
                .flat_map(|kind| ["x", "y", "z"][..self.axes].iter().map(move |axis| (kind, axis)));
            Vec::from_iter(names.map(|(kind, axis)| format!("{kind}{axis}{number}")))
        };
        let mut lines =
            Vec::from_iter(["Assignment 3, by Zoë", ""].map(String::from).into_iter().filter(|_| self.titled));
        let headings = rows_of_a_frame[0].iter().copied().flat_map(names).collect();
        lines.extend(self.header.then(|| row(["frame", "t", "particle"].map(String::from), headings)));
        for (number, frame) in kept {
            let time = self.number(number as f64 * program.h * f64::from(program.substeps));
            lines.extend(rows_of_a_frame.iter().map(|particles| {
                let labels =
                    [(number + self.first[0]).to_string(), time.clone(), (particles[0] + self.first[1]).to_string()];
                row(labels, particles.iter().flat_map(|&it| values(frame, it)).map(|it| self.number(it)).collect())
            }));
            lines.extend(self.titled.then(String::new));
        }
        let text = lines.join(self.ending) + self.ending;
        let text = if self.upper_case { text.to_uppercase() } else { text };
        match self.encoding {
            0 => text.into(),
            1 => format!("\u{feff}{text}").into(),
            _ => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        }
    }
}
