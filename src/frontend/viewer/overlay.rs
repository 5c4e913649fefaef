//! A second simulation that starts again and again from the first one's state, to show how far they drift apart.

use tautline::{Backend, Options, Result, Simulation};

use super::status::{Comparison, Rival};

#[derive(Default)]
pub struct Overlay {
    pub comparison: Comparison,
    /// With the time at which it started.
    rival: Option<(Simulation, f64)>,
}

impl Overlay {
    pub fn simulation(&self) -> Option<&Simulation> {
        self.rival.as_ref().map(|(simulation, _)| simulation)
    }

    /// For when the scene has been changed by anything but time.
    pub fn start_again(&mut self) {
        self.rival = None;
    }

    /// Brings the rival to the leader's frame, and says how far off it is.
    pub async fn follow(&mut self, leader: &mut Simulation) -> Result<Option<String>> {
        let Some(kind) = self.comparison.rival else { return Ok(None) };
        let name = if let Rival::Integrator(integrator) = kind { integrator.name() } else { "the reference" };
        let (mut rival, since) = match self.rival.take() {
            Some((rival, since)) if leader.time() - since < self.comparison.interval => (rival, since),
            _ => {
                let (mut scene, mut backend) = (leader.scene().clone(), Backend::Reference);
                if let Rival::Integrator(integrator) = kind {
                    scene.set_integrator(integrator);
                    backend = Backend::Cpu;
                }
                (leader.continued_async(&scene, Options::new(backend).threads(1)).await?, leader.time())
            }
        };
        // The rival is on the host, so it has nothing to wait for.
        let stepped = (rival.frame()..leader.frame()).try_for_each(|_| rival.step());
        let Ok(its) = stepped.and_then(|()| rival.read()) else { return Ok(Some(format!("{name} blew up"))) };
        let own = leader.read_async().await?;
        let distances = own.positions().iter().zip(its.positions()).map(|(own, its)| own.distance(*its));
        let (particle, distance) = distances.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
        self.rival = Some((rival, since));
        let time = leader.time() - since;
        Ok(Some(format!(
            "{name} is within {distance:.1e} m (particle {particle}), {time:.2} s after it started from here"
        )))
    }
}
