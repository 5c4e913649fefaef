//! How fast each particle can ring and decay.

use crate::scene::Scene;

/// Gershgorin's bounds on the scene's modes, one for each particle. The largest bounds every mode.
pub struct Rates {
    /// Angular frequency, in rad/s.
    pub ringing: Vec<f64>,
    /// The rate of decay through the springs' damping, in 1/s.
    pub decay: Vec<f64>,
}

impl Rates {
    pub fn new(scene: &Scene) -> Self {
        let inverse_mass: Vec<f64> = scene.bodies().map(|body| body.inverse_mass()).collect();
        let mut rates = Self { ringing: vec![0.0; inverse_mass.len()], decay: vec![0.0; inverse_mass.len()] };
        for link in scene.links() {
            let [a, b] = link.ends;
            let coupling = (inverse_mass[a] * inverse_mass[b]).sqrt();
            for end in link.ends {
                rates.ringing[end] += link.law.stiffness * (inverse_mass[end] + coupling);
                rates.decay[end] += link.law.damping * (inverse_mass[end] + coupling);
            }
        }
        rates.ringing.iter_mut().for_each(|squared| *squared = squared.sqrt());
        rates
    }
}
