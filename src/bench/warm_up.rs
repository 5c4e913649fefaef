//! Keeps a GPU at its working speed. One that waits while the host prepares a sample lowers its clock to a sixth, and takes
//! about a second of work to raise it again.

use web_time::{Duration, Instant};

use crate::error::Result;
use crate::gpu::Gpu;
use crate::scene::Scene;
use crate::simulation::{Backend, Options, Simulation};

/// It works for as long as has passed since it last did: at least this, or not at all; and at most this.
const SPANS: [Duration; 2] = [Duration::from_millis(200), Duration::from_millis(1500)];
/// Enough for a frame to take the device longer than the host.
const SUBSTEPS: u32 = 1024;

pub struct WarmUp {
    /// Only a hardware GPU has one.
    busywork: Option<Simulation>,
    last: Instant,
}

impl WarmUp {
    /// It also runs for the first time.
    pub async fn new(gpu: Option<Gpu>) -> Result<Self> {
        let Some(gpu) = gpu.filter(|gpu| !gpu.is_software()) else {
            return Ok(Self { busywork: None, last: Instant::now() });
        };
        let mut scene = Scene::built_in("rope-sphere")?.resized(10_000)?;
        let busywork = Simulation::new_async(scene.set_substeps(SUBSTEPS), Options::new(Backend::Gpu).gpu(&gpu));
        let mut warm_up = Self { busywork: Some(busywork.await?), last: Instant::now() };
        warm_up.work(SPANS[1]).await.map(|()| warm_up)
    }

    /// Comes before each timing.
    pub async fn run(&mut self) -> Result<()> {
        let span = self.last.elapsed();
        if span < SPANS[0] { Ok(()) } else { self.work(span.min(SPANS[1])).await }
    }

    async fn work(&mut self, span: Duration) -> Result<()> {
        let (Some(busywork), began) = (&mut self.busywork, Instant::now()) else { return Ok(()) };
        while began.elapsed() < span {
            busywork.step_async().await?;
        }
        busywork.finish_async().await?;
        self.last = Instant::now();
        Ok(())
    }
}

#[cfg(test)]
#[test]
fn only_a_hardware_gpu_is_given_work() {
    let warm_up = pollster::block_on(WarmUp::new(Some(crate::solver::compiler_tests::idle_hardware()))).unwrap();
    assert!(warm_up.busywork.is_some_and(|it| it.time() > 0.0));
    let software = crate::machine::gpu().filter(|gpu| gpu.is_software()).cloned();
    assert!(pollster::block_on(WarmUp::new(software)).unwrap().busywork.is_none());
}
