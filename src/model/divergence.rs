//! How a solver says that a run has gone wrong.

/// The first particle at which a run went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Divergence {
    /// The frames that were done before the one in which it happened.
    pub frame: u64,
    pub particle: usize,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    /// It passed the speed limit.
    Speed,
    /// Its constraint does not stretch, and was pulled far past its length.
    Stretched,
    /// Its segment or its cloth has more contacts than there is room for.
    Overflow,
    /// The same as `Stretched`, for a thread of its cloth.
    StretchedCloth,
    /// No substep that is allowed follows its motion.
    Inaccurate,
}

impl Cause {
    pub fn stretched(is_thread: bool) -> Self {
        if is_thread { Self::StretchedCloth } else { Self::Stretched }
    }
}

impl Divergence {
    pub fn too_fast(frame: u64, particle: usize) -> Self {
        Self { frame, particle, cause: Cause::Speed }
    }

    /// From eight times the particle, plus the cause.
    pub fn unpack(frame: u64, word: u32) -> Self {
        use Cause::*;
        let cause = [Speed, Stretched, Overflow, StretchedCloth, Inaccurate][(word & 7) as usize];
        Self { frame, particle: word as usize >> 3, cause }
    }
}
