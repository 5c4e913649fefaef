//! A packet of particles side by side. Its width is fixed and only what says so is fused, so the width of the registers
//! changes no bit; a narrower instruction set takes several for each value.
//!
//! A stage is one function for each instruction set, by `#[simd]` or `Wide::outlined`, and all that it calls is inlined
//! into it. The compiler's time grows as the square of such a function's length, so a whole substep is not one.

use fearless_simd::prelude::*;
use glam::Vec3;

use super::width::Triple;

cfg_select! {
    // Its registers hold four numbers, and a browser's compiler spills a kernel that takes four for each value.
    target_family = "wasm" => {
        pub const LANES: usize = 4;
        pub type Real<S> = fearless_simd::f32x4<S>;
        pub type Mask<S> = fearless_simd::mask32x4<S>;
    }
    _ => {
        pub const LANES: usize = 16;
        pub type Real<S> = fearless_simd::f32x16<S>;
        pub type Mask<S> = fearless_simd::mask32x16<S>;
    }
}

/// A number for each lane, in memory.
#[derive(Clone, Copy, Default)]
#[cfg_attr(target_family = "wasm", repr(align(16)))]
#[cfg_attr(not(target_family = "wasm"), repr(align(64)))]
pub struct Reals(pub [f32; LANES]);

impl Reals {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> Real<S> {
        Real::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, value: Real<S>) {
        value.store_array(&mut self.0);
    }
}

/// A vector for each lane, in memory.
#[derive(Clone, Copy, Default)]
pub struct Vectors([Reals; 3]);

fearless_simd::kernel!(
    #[inline]
    fn prefetch(_sse2: Sse2, line: &Reals) {
        #[cfg(target_arch = "x86")]
        use std::arch::x86 as arch;
        #[cfg(target_arch = "x86_64")]
        use std::arch::x86_64 as arch;
        arch::_mm_prefetch::<{ arch::_MM_HINT_T1 }>(line.0.as_ptr().cast());
    }
);

impl Vectors {
    /// Starts them on their way from memory, where the instruction set can.
    #[inline(always)]
    pub fn prefetch<S: Simd>(&self, _simd: S) {
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        if let Some(sse2) = _simd.level().as_sse2() {
            self.0.iter().for_each(|line| prefetch(sse2, line));
        }
    }

    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> Vector<S> {
        Vector { x: self.0[0].load(simd), y: self.0[1].load(simd), z: self.0[2].load(simd) }
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, value: Vector<S>) {
        self.0[0].store(value.x);
        self.0[1].store(value.y);
        self.0[2].store(value.z);
    }

    #[inline(always)]
    pub fn add<S: Simd>(&mut self, value: Vector<S>) {
        self.store(self.load(value.x.simd) + value);
    }

    #[inline(always)]
    pub fn add_times<S: Simd>(&mut self, value: Vector<S>, factor: Real<S>) {
        self.store(self.load(value.x.simd).plus(value, factor));
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> Vec3 {
        Vec3::new(self.0[0].0[lane], self.0[1].0[lane], self.0[2].0[lane])
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, value: Vec3) {
        (self.0[0].0[lane], self.0[1].0[lane], self.0[2].0[lane]) = value.into();
    }
}

/// The same in registers.
pub type Vector<S> = Triple<Real<S>>;

impl<S: Simd> Vector<S> {
    #[inline(always)]
    pub fn splat(simd: S, value: Vec3) -> Self {
        Self { x: Real::splat(simd, value.x), y: Real::splat(simd, value.y), z: Real::splat(simd, value.z) }
    }

    #[inline(always)]
    pub fn zero(simd: S) -> Self {
        Self::splat(simd, Vec3::ZERO)
    }

    #[inline(always)]
    pub fn is_nonzero(self) -> Mask<S> {
        self.x.simd_ne(0.0) | self.y.simd_ne(0.0) | self.z.simd_ne(0.0)
    }

    /// A packet's lanes out of these followed by `next`, starting at lane `FROM`.
    #[inline(always)]
    pub fn slide<const FROM: usize>(self, next: Self) -> Self {
        Self { x: self.x.slide::<FROM>(next.x), y: self.y.slide::<FROM>(next.y), z: self.z.slide::<FROM>(next.z) }
    }
}
