//! A bent segment within Newton's method, for one component or for a packet. The twin of `shaders/implicit/bent.wgsl`.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, PI, TAU};

use glam::Vec2;

use crate::model::precision::NONE;
use crate::physics::cpu::friction::tangential;
use crate::simd::width::{Triple, Wide};
use crate::solver::implicit::packed::layout::{self, Wrap};
use crate::solver::implicit::tuning::RIDER;

/// A `Wrap`. Each pair is for its first end and its second.
#[derive(Clone, Copy)]
pub struct WideWrap<W> {
    /// It counts from the component's first, and so does a rider. Components with riders are never abreast.
    pub node: usize,
    pub rider: Option<usize>,
    /// 1 in a lane that has one.
    present: W,
    axis: Triple<W>,
    pivot: Triple<W>,
    between: Triple<W>,
    pub moved: Triple<W>,
    anchors: [Triple<W>; 2],
    lines: [Triple<W>; 2],
    reaches: [W; 2],
    stops: [W; 2],
    radius: W,
    angle: W,
    coefficient: W,
    flow: W,
    pub support: W,
    pub start_surplus: W,
    pub friction: [W; 2],
    /// Those of its seat; zero unless it bends round a line.
    pub shift: Triple<W>,
    pub give: W,
    pub seat_stiffness: W,
}

/// See `scene::wrap::Bent`. A lane that is straight may hold anything but its surplus.
#[derive(Clone, Copy)]
pub struct Bent<W: Wide> {
    pub is_bent: W::Mask,
    pub surplus: W,
    pub tangents: [Triple<W>; 2],
    length: W,
    angle: W,
    across: [Triple<W>; 2],
    normals: [Triple<W>; 2],
    legs: [W; 2],
    slant: W,
    /// Its first pivot from its first end, and the way from that to the second.
    pivots: [Triple<W>; 2],
}

/// How some measure changes with each end.
pub type Gradient<W> = [Triple<W>; 2];

/// See the reference's.
pub struct Friction<W: Wide> {
    pub force: [W; 2],
    pub way: [W; 2],
    pub stiffness: [W; 2],
    pub is_stopped: W::Mask,
}

impl<W: Wide> WideWrap<W> {
    #[inline(always)]
    pub fn empty(zero: W, node: usize) -> Self {
        let ([axis, pivot, between, moved], [anchors, lines]) = ([Triple::all(zero); 4], [[Triple::all(zero); 2]; 2]);
        let ([present, radius, angle, coefficient, flow, support, start_surplus], [reaches, stops, friction]) =
            ([zero; 7], [[zero; 2]; 3]);
        Self {
            node,
            rider: None,
            present,
            axis,
            pivot,
            between,
            moved,
            anchors,
            lines,
            reaches,
            stops,
            radius,
            angle,
            coefficient,
            flow,
            support,
            start_surplus,
            friction,
            shift: moved,
            give: zero,
            seat_stiffness: zero,
        }
    }

    #[inline(always)]
    pub fn set_lane(&mut self, lane: usize, wrap: &Wrap) {
        self.rider = (wrap.key != NONE && wrap.key & RIDER != 0).then_some((wrap.key ^ RIDER) as usize);
        let Self { axis, pivot, between, moved, anchors: [anchor_a, anchor_b], lines: [line_a, line_b], .. } = self;
        let vectors =
            [wrap.axis, wrap.pivot, wrap.between, wrap.moved, wrap.anchor_a, wrap.anchor_b, wrap.line_a, wrap.line_b];
        for (all, own) in [axis, pivot, between, moved, anchor_a, anchor_b, line_a, line_b].into_iter().zip(vectors) {
            all.set_lane(lane, own);
        }
        let Self { present, radius, angle, coefficient, flow, support, start_surplus, .. } = self;
        let numbers = [1.0, wrap.radius, wrap.angle, wrap.coefficient, wrap.flow, wrap.support, wrap.start_surplus];
        for (all, own) in [present, radius, angle, coefficient, flow, support, start_surplus].into_iter().zip(numbers) {
            all.set_lane(lane, own);
        }
        for end in 0..2 {
            self.reaches[end].set_lane(lane, [wrap.reach_a, wrap.reach_b][end]);
            self.stops[end].set_lane(lane, wrap.stops[end]);
            self.friction[end].set_lane(lane, wrap.friction[end]);
        }
    }

    /// From its span at the start, and the steps of its ends relative to what it bends round.
    #[inline(always)]
    pub fn bend(&self, span: Triple<W>, steps: [Triple<W>; 2]) -> Bent<W> {
        let (first, chord) = (steps[0] - self.pivot, span + (steps[1] - steps[0]));
        if self.rider.is_some() {
            self.through_rider([first, span - self.pivot + steps[1]], chord)
        } else {
            self.round_cylinder(first, chord)
        }
    }

    #[inline(always)]
    fn tangent(&self, point: Triple<W>, sign: f32) -> (W, Triple<W>) {
        let leg = (point.dot(point) - self.radius * self.radius).at_least(self.radius.like(0.0)).root();
        let normal = point * self.radius + self.axis.cross(point) * (leg * sign);
        (leg, normal * normal.length().inverse())
    }

    #[inline(always)]
    fn round_cylinder(&self, first: Triple<W>, chord: Triple<W>) -> Bent<W> {
        let (axis, zero) = (self.axis, self.radius.like(0.0));
        let (mut first, seen, mut between) = (tangential(first, axis), tangential(chord, axis), self.between);
        let (mut early, mut late) = (self.tangent(first, 1.0), self.tangent(first + seen - between, -1.0));
        if W::any(between.dot(between).is_positive()) {
            let flat = between.cross(axis);
            let has_passed = zero.exceeds(axis.dot(early.1.cross(flat)));
            first = first - between.only(has_passed);
            between = between.only(!has_passed & !zero.exceeds(axis.dot(flat.cross(late.1))));
            (early, late) = (self.tangent(first, 1.0), self.tangent(first + seen - between, -1.0));
        }
        let (width, along, middle) = (seen.length(), chord.dot(axis), between.length());
        let (heading, headings) = (seen * width.inverse(), [axis.cross(early.1), axis.cross(late.1)]);
        // Each part's excess over its shadow on the chord keeps the digits that a difference of lengths would lose.
        let sines = [-heading.dot(early.1), heading.dot(late.1)];
        let angle = angle_of(sines[0], heading.dot(headings[0])) + angle_of(sines[1], heading.dot(headings[1]));
        let angle =
            angle + ((self.angle - angle) * TAU.recip() + zero.like(0.5 - FRAC_PI_4 / TAU)).rounded_down() * TAU;
        let (off_a, off_b, off_middle) = (headings[0] - heading, headings[1] - heading, between - heading * middle);
        let of_legs = early.0 * off_a.dot(off_a) + late.0 * off_b.dot(off_b) + off_middle.dot(off_middle) / middle;
        let depths = [self.radius - first.length(), self.radius - (first + seen - between).length()];
        let inside = depths[0].at_least(zero) * sines[0] + depths[1].at_least(zero) * sines[1];
        let excess = of_legs * 0.5 + self.radius * (angle - (sines[0] + sines[1])) + inside;
        let (around, is_bent) = (width + excess, angle.is_positive() & self.present.is_positive());
        let length = (around * around + along * along).root();
        let (slant, rise) = (around / length, along / length);
        Bent {
            is_bent,
            surplus: (excess * (around + width) / (length + chord.length())).only(is_bent),
            tangents: [headings[0] * slant + axis * rise, headings[1] * slant + axis * rise],
            length,
            angle,
            across: [axis * slant - headings[0] * rise, axis * slant - headings[1] * rise],
            normals: [early.1, late.1],
            legs: [early.0, late.0],
            slant,
            pivots: [first * -1.0, between],
        }
    }

    #[inline(always)]
    fn through_rider(&self, offsets: [Triple<W>; 2], chord: Triple<W>) -> Bent<W> {
        let (one, none) = (self.radius.like(1.0), Triple::all(self.radius.like(0.0)));
        let (mut legs, [mut tangents, mut across, mut normals]) = ([one; 2], [[none; 2]; 3]);
        for (end, offset) in offsets.into_iter().enumerate() {
            let (is_short, size) = (self.reaches[end].is_positive(), offset.length());
            let (line, reach) =
                (self.lines[end].or(is_short, offset * size.inverse()), self.reaches[end].or(is_short, size));
            let aside = tangential(offset, line).only(is_short);
            legs[end] = (offset.dot(line) + aside.dot(aside) / (reach * 2.0)).or(is_short, size);
            tangents[end] = (line + aside * reach.inverse()) * [-1.0, 1.0][end];
            let any = line.cross(
                Triple::like(one, glam::Vec3::X)
                    .or(one.like(0.5).exceeds(line.x * line.x), Triple::like(one, glam::Vec3::Y)),
            );
            across[end] = any * any.length().inverse();
            normals[end] = line.cross(across[end]);
        }
        let (length, angle) =
            (legs[0] + legs[1], angle_of(tangents[0].cross(tangents[1]).length(), tangents[0].dot(tangents[1])));
        let (is_bent, surplus) = (one.is_positive(), length - chord.length());
        Bent { is_bent, surplus, tangents, length, angle, across, normals, legs, slant: one, pivots: [none; 2] }
    }

    /// The directions in which its length curves, each with its second derivative. The last is only for a rider.
    #[inline(always)]
    pub fn curvatures(&self, bent: &Bent<W>) -> [(Gradient<W>, W); 4] {
        let (&Bent { across, normals, legs, slant, .. }, none) = (bent, Triple::all(self.radius.like(0.0)));
        let mut of_legs = legs;
        for (end, own) in of_legs.iter_mut().enumerate() {
            let reach = self.reaches[end];
            *own = slant / if self.rider.is_some() { reach.or(reach.is_positive(), *own) } else { own.at_least(reach) };
        }
        let sideways = match self.rider {
            Some(_) => ([across[0], none], of_legs[0]),
            None => ([across[0] * -1.0, across[1]], bent.length.inverse()),
        };
        [([normals[0], none], of_legs[0]), ([none, normals[1]], of_legs[1]), sideways, ([none, across[1]], of_legs[1])]
    }

    #[inline(always)]
    pub fn slip_gradient(&self, bent: &Bent<W>, [along, across]: [W; 2]) -> Gradient<W> {
        let lean = (bent.legs[0] - bent.legs[1]) / (bent.slant * bent.length);
        let (along, across) = (along * 0.5, across * if self.rider.is_some() { 0.0 } else { 0.5 });
        [
            bent.tangents[0] * along + bent.across[0] * (across - across * lean),
            bent.tangents[1] * along + bent.across[1] * (across + across * lean),
        ]
    }

    #[inline(always)]
    pub fn slip(&self, bent: &Bent<W>, steps: [Triple<W>; 2]) -> [W; 2] {
        let (zero, one) = (self.radius.like(0.0), self.radius.like(1.0));
        let ([a, b], [c, d]) = (self.slip_gradient(bent, [one, zero]), self.slip_gradient(bent, [zero, one]));
        [a.dot(steps[0]) + b.dot(steps[1]), c.dot(steps[0]) + d.dot(steps[1])]
    }

    #[inline(always)]
    pub fn limit(&self, bent: &Bent<W>, tension: W) -> W {
        let x = (self.coefficient * bent.angle * bent.slant * 0.5).at_most(tension.like(5.0));
        // Padé's approximant of tanh.
        let s = x * x;
        let ratio = x * ((s * 21.0 + x.like(1260.0)) * s + x.like(10395.0))
            / (((s + x.like(210.0)) * s + x.like(4725.0)) * s + x.like(10395.0));
        (tension + self.support).at_least(x.like(0.0)) * ratio * 2.0
    }

    #[inline(always)]
    pub fn friction_after(&self, bent: &Bent<W>, steps: [Triple<W>; 2], tension: W, stiffness: W) -> Friction<W> {
        let (zero, one, limit) = (tension.like(0.0), tension.like(1.0), self.limit(bent, tension));
        let slip = self.slip(bent, [steps[0] - self.anchors[0], steps[1] - self.anchors[1]]);
        let trial = [self.friction[0] - stiffness * (slip[0] + self.flow), self.friction[1] - stiffness * slip[1]];
        let size = Triple { x: trial[0], y: trial[1], z: zero }.length();
        let (slips, kept) = (size.exceeds(limit), (limit / size).at_most(one));
        let way = [(trial[0] / size).or(slips, one), (trial[1] / size).only(slips)];
        let agreement = ((self.friction[0] * way[0] + self.friction[1] * way[1]) / limit).at_least(zero).at_most(one);
        let mut friction = Friction {
            force: [trial[0] * kept, trial[1] * kept],
            way,
            stiffness: [stiffness * kept * (one - agreement.only(slips & limit.is_positive())), stiffness * kept],
            is_stopped: zero.is_positive(),
        };
        for (end, sign) in [(1, 1.0), (0, -1.0)].into_iter().filter(|_| self.rider.is_some()) {
            let push = self.friction[0] * sign + stiffness * (self.stops[end] - bent.legs[end]);
            if W::any(push.exceeds(limit)) {
                friction = Friction {
                    force: [push * sign, zero],
                    way: [one, zero],
                    stiffness: [stiffness; 2],
                    is_stopped: one.is_positive(),
                };
            }
        }
        friction
    }
}

impl Wrap {
    /// As the kernels take it.
    pub fn widened(&self) -> WideWrap<f32> {
        let mut own = WideWrap::empty(0.0, 0);
        own.set_lane(0, self);
        own
    }
}

impl Bent<f32> {
    /// `chord` is the segment's.
    pub fn packed(&self, wrap: &Wrap, chord: glam::Vec3) -> layout::Bent {
        if !self.is_bent {
            return layout::Bent::default();
        }
        let [[tangent_a, tangent_b], [across_a, across_b], [normal_a, normal_b], [first, between]] =
            [self.tangents, self.across, self.normals, self.pivots].map(|pair| pair.map(glam::Vec3::from));
        let (&Self { length, surplus, angle, slant, legs: [leg_a, leg_b], .. }, is_bent) = (self, 1);
        let (middle, share) =
            (turned(normal_a, wrap.axis, 0.5 * angle), 0.5 + 0.5 * (leg_a - leg_b) / (slant * length));
        let foot = first + between * f32::from(between.dot(middle) > 0.0) + wrap.axis * (share * chord.dot(wrap.axis));
        layout::Bent {
            tangent_a,
            leg_a,
            tangent_b,
            leg_b,
            across_a,
            length,
            across_b,
            surplus,
            normal_a,
            angle,
            normal_b,
            slant,
            foot,
            is_bent,
        }
    }
}

impl layout::Bent {
    /// The gradient of its slip along it and across it, each times some force.
    pub fn rubbing(&self, wrap: &Wrap, force: Vec2) -> [glam::Vec3; 2] {
        let across = if wrap.key & RIDER == 0 { 0.5 * force.y } else { 0.0 };
        let lean = across * (self.leg_a - self.leg_b) / (self.slant * self.length);
        [
            self.tangent_a * (0.5 * force.x) + self.across_a * (across - lean),
            self.tangent_b * (0.5 * force.x) + self.across_b * (across + lean),
        ]
    }
}

/// A vector that is square to an axis, turned about that.
pub fn turned(vector: glam::Vec3, axis: glam::Vec3, angle: f32) -> glam::Vec3 {
    let [cosine, sine] = [0.25, 0.0].map(|ahead| crate::physics::cpu::fields::sine_of_turns(angle / TAU + ahead));
    vector * cosine + axis.cross(vector) * sine
}

/// `atan2`, by Taylor's series within an eighth of a turn of a diagonal or an axis.
#[inline(always)]
fn angle_of<W: Wide>(sine: W, cosine: W) -> W {
    let (y, x) = (sine.at_least(-sine), cosine.at_least(-cosine));
    let (small, large) = (x.at_most(y), x.at_least(y).at_least(x.like(f32::MIN_POSITIVE)));
    let is_diagonal = small.exceeds(large * 0.414);
    let ratio = (small - large).or(is_diagonal, small) / (small + large).or(is_diagonal, large);
    let mut series = x.like(0.0);
    for odd in [15.0_f32, 13.0, 11.0, 9.0, 7.0, 5.0, 3.0, 1.0] {
        series = x.like(odd.recip()) - ratio * ratio * series;
    }
    let angle = ratio * series + x.like(FRAC_PI_4).only(is_diagonal);
    let angle = (x.like(FRAC_PI_2) - angle).or(y.exceeds(x), angle);
    let angle = (x.like(PI) - angle).or(x.like(0.0).exceeds(cosine), angle);
    (-angle).or(x.like(0.0).exceeds(sine), angle)
}
