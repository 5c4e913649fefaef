//! The scene that is playing, and what each command does to it.

use std::sync::{Arc, Mutex};

use tautline::glam::DVec3;
use tautline::{Appearance, Backend, Camera, Error, Gpu, Hand, Integrator, Options, Renderer, Simulation, Target};
use web_time::{Duration, Instant};

use super::clock::Clock;
use super::overlay::Overlay;
use super::settings;
use super::source::Source;
use super::status::{Command, Ray, Sample, Shared, Status, compiling, lock};
use crate::frontend::failure::Outcome;
use crate::frontend::words::counted;

/// The graphs keep this many moments, and take at most this share of the time.
const MOST_SAMPLES: usize = 600;
const FOR_GRAPHS: f64 = 0.15;
/// On a device that draws slowly, most of a read is the wait for that. So no more than this is counted.
const LONGEST_READ: Duration = Duration::from_millis(25);
/// They read the whole state, so a larger scene starts without them.
const MOST_GRAPHED: usize = 50_000;

/// How a session starts.
#[derive(Clone)]
pub struct Start {
    pub source: Source,
    pub options: Options,
    pub paused: bool,
    pub speed: f64,
    /// Hears of each error, besides the status.
    pub log: fn(&str),
}

pub struct Session {
    pub shared: Arc<Shared>,
    gpu: Gpu,
    options: Options,
    source: Source,
    simulation: Simulation,
    clock: Clock,
    paused: bool,
    /// When the clock was last read; `None` while it stands still.
    last_tick: Option<Instant>,
    next_sample: Instant,
    drag: Option<Drag>,
    overlay: Overlay,
    log: fn(&str),
}

/// A hand moves in the plane of the two axes that most face the camera, so a flat scene stays flat.
struct Drag {
    hand: Hand,
    start: DVec3,
    normal: DVec3,
    /// From where the cursor meets that plane to the middle of what is held.
    offset: DVec3,
    goal: DVec3,
}

impl Drag {
    fn under(&self, [eye, direction]: Ray) -> Option<DVec3> {
        let distance = (self.start - eye).dot(self.normal) / direction.dot(self.normal);
        (distance > 0.0 && distance < 1e3 * eye.distance(self.start)).then(|| eye + direction * distance)
    }
}

impl Session {
    /// The options hear how the first scene's shaders are coming on. Later ones say that in the status, and call `wake`.
    pub async fn new(gpu: &Gpu, start: Start, wake: impl Fn() + Send + Sync + 'static) -> Outcome<Self> {
        let Start { source, options, paused, speed, log } = start;
        let options = options.gpu(gpu).kernel(source.kernel.clone());
        let simulation = Simulation::new_async(&source.file.scene()?, options.clone()).await?;
        let renderer = Renderer::new_async(gpu, &simulation).await?.into();
        let shared = Arc::new(Shared { renderer, status: Mutex::default() });
        let told = shared.clone();
        let options = options.on_compiling(move |done, all| {
            lock(&told.status).notice = (done < all).then(|| compiling(done, all));
            wake();
        });
        let mut session = Self {
            shared,
            gpu: gpu.clone(),
            clock: Clock::new(simulation.scene().fps(), speed),
            paused,
            log,
            last_tick: None,
            next_sample: Instant::now(),
            drag: None,
            overlay: Overlay::default(),
            options,
            source,
            simulation,
        };
        session.introduce(true).await?;
        session.publish(0).await?;
        Ok(session)
    }

    pub fn source(&self) -> &Source {
        &self.source
    }

    pub fn simulation(&mut self) -> &mut Simulation {
        &mut self.simulation
    }

    pub fn is_paused(&self) -> bool {
        self.paused
    }

    pub fn status(&self) -> std::sync::MutexGuard<'_, Status> {
        lock(&self.shared.status)
    }

    /// How long it can wait for a command before a frame is due; for ever if time stands still.
    pub fn patience(&self) -> Option<Duration> {
        let waited = self.last_tick.map_or(Duration::MAX, |tick| tick.elapsed());
        (!self.paused || self.drag.is_some()).then(|| self.clock.until_next_frame().saturating_sub(waited))
    }

    /// What cannot be done is said in the status, and the scene goes on as it was.
    pub async fn obey(&mut self, command: Command) {
        let changes = matches!(command, Command::Set(..) | Command::Backend(_) | Command::Reset);
        let outcome = self.carry_out(command).await;
        if changes || outcome.is_err() {
            self.report(outcome);
        }
    }

    pub fn report(&self, outcome: Outcome) {
        let error = outcome.err().map(|failure| failure.message().to_string());
        error.iter().for_each(|error| (self.log)(&format!("error: {error}")));
        self.status().error = error;
    }

    async fn carry_out(&mut self, command: Command) -> Outcome {
        if matches!(
            command,
            Command::Grab(..) | Command::Release | Command::Pin(_) | Command::Cut(_) | Command::Compare(_)
        ) {
            self.overlay.start_again();
        }
        match command {
            Command::Pause => self.paused = !self.paused || self.status().blow_up.is_some(),
            Command::Step => {
                self.paused = true;
                self.step(1).await?;
            }
            Command::Reset => self.reset().await?,
            Command::Speed(factor) => self.clock.scale_speed(factor),
            Command::Set(key, value) if key == "run.particles" => {
                self.open(self.source.with(&key, &value), None, false).await?
            }
            Command::Set(key, value) => self.go_on(self.source.with(&key, &value), self.options.clone()).await?,
            Command::Backend(backend) => self.go_on(self.source.clone(), self.options.clone().backend(backend)).await?,
            Command::NextIntegrator => {
                let now = self.simulation.integrator();
                let later = Integrator::ALL[1..]
                    .iter()
                    .cycle()
                    .skip_while(|&&it| it != now)
                    .skip(1)
                    .take(Integrator::ALL.len() - 1);
                let sources = Vec::from_iter(later.map(|it| self.source.with("run.integrator", it.name())));
                for source in sources {
                    if self.go_on(source, self.options.clone()).await.is_ok() {
                        break;
                    }
                }
            }
            Command::Show(mut appearance) => {
                // A range is in the units of its gauge.
                appearance.range =
                    appearance.range.filter(|_| appearance.colour_by == self.status().appearance.colour_by);
                self.show(appearance).await?;
            }
            Command::Grab(target, ray) => self.grab(target, ray).await?,
            Command::Pull(ray) => {
                self.drag
                    .iter_mut()
                    .for_each(|drag| drag.goal = drag.under(ray).map_or(drag.goal, |it| it + drag.offset));
            }
            Command::Release => {
                if let Some(drag) = self.drag.take() {
                    drag.hand.release_async(&mut self.simulation).await?;
                }
            }
            Command::Pin(particle) => self.simulation.set_pinned(particle, !self.simulation.is_pinned(particle)?)?,
            Command::Cut(blades) => {
                let count = self.simulation.cut_through_async(&blades).await?;
                self.status().notice = Some(format!("cut {}", counted(count, "link")));
            }
            Command::Follow(particle) => {
                let mut status = self.status();
                (status.followed, status.graphs) = (particle, status.graphs || particle.is_some());
                status.samples.iter_mut().for_each(|sample| sample.motion = None);
            }
            Command::Graphs(wanted) => self.status().graphs = wanted,
            Command::Compare(comparison) => self.overlay.comparison = comparison,
        }
        Ok(())
    }

    /// Starts a scene from its first frame, on the same backend as before unless one is given. One that is not `fresh` is
    /// the last one again, and keeps the view.
    pub async fn open(&mut self, source: Source, backend: Option<Backend>, fresh: bool) -> Outcome {
        let options = backend.into_iter().fold(self.options.clone(), Options::backend).kernel(source.kernel.clone());
        let simulation = Simulation::new_async(&source.file.scene()?, options.clone()).await?;
        let renderer = Renderer::new_async(&self.gpu, &simulation).await?;
        let fresh = fresh || simulation.scene().appearance() != self.simulation.scene().appearance();
        self.clock = Clock::new(simulation.scene().fps(), self.clock.speed());
        (self.source, self.simulation, *self.shared.renderer.lock().await) = (source, simulation, renderer);
        self.options = options;
        self.introduce(fresh).await
    }

    async fn introduce(&mut self, fresh: bool) -> Outcome {
        let (scene, settings) = (self.simulation.scene(), settings::list(&self.source.file.flattened()?));
        let camera = fresh.then(|| Camera::framing(scene)).transpose()?;
        let (earlier, warnings) = (self.status().appearance, self.simulation.warnings());
        let appearance = if fresh { scene.appearance() } else { earlier };
        {
            let mut status = self.status();
            (status.camera, status.settings, status.followed) = (camera, settings, None);
            status.graphs = scene.particle_count() <= MOST_GRAPHED && (fresh || status.graphs);
            status.notice = (!warnings.is_empty()).then(|| warnings.join("\n"));
        }
        self.forget_the_run();
        self.show(appearance).await
    }

    async fn reset(&mut self) -> Outcome {
        self.simulation = Simulation::new_async(&self.source.file.scene()?, self.options.clone()).await?;
        self.forget_the_run();
        Ok(())
    }

    fn forget_the_run(&mut self) {
        (self.drag, self.last_tick, self.next_sample) = (None, None, Instant::now());
        self.overlay.start_again();
        let mut status = self.status();
        (status.blow_up, status.frame_time, status.samples) = Default::default();
    }

    /// Goes on from the present state with other settings, or after a blow-up from the start.
    async fn go_on(&mut self, source: Source, options: Options) -> Outcome {
        let (scene, blown_up) = (source.file.scene()?, self.status().blow_up.is_some());
        self.simulation = if blown_up {
            Simulation::new_async(&scene, options.clone()).await?
        } else {
            self.simulation.continued_async(&scene, options.clone()).await?
        };
        if blown_up {
            self.forget_the_run();
        }
        let now = settings::list(&source.file.flattened()?);
        // The sliders keep their ranges and directions.
        self.status().settings.iter_mut().zip(now).for_each(|(setting, now)| setting.value = now.value);
        (self.source, self.options) = (source, options);
        self.overlay.start_again();
        Ok(())
    }

    async fn show(&mut self, appearance: Appearance) -> Outcome {
        let (mut renderer, earlier) = (self.shared.renderer.lock().await, self.status().appearance);
        renderer.set_appearance(appearance)?;
        let shown = renderer.update_async(&self.simulation).await;
        shown.inspect_err(|_| _ = renderer.set_appearance(earlier))?;
        self.status().appearance = appearance;
        Ok(())
    }

    async fn grab(&mut self, target: Target, ray: Ray) -> Outcome {
        if self.drag.is_none() {
            let hand = self.simulation.grab_async(target).await?;
            let (start, normal) = (hand.position(), DVec3::AXES[ray[1].abs().max_position()]);
            let mut drag = Drag { hand, start, normal, offset: DVec3::ZERO, goal: start };
            if !matches!(target, Target::Particle(_)) {
                drag.offset = drag.under(ray).map_or(DVec3::ZERO, |point| start - point);
            }
            self.drag = Some(drag);
        }
        Ok(())
    }

    /// Steps the frames that are due. Returns whether there were any.
    pub async fn advance(&mut self) -> Outcome<bool> {
        let (now, runs) = (Instant::now(), !self.paused || self.drag.is_some());
        let frames = self.last_tick.filter(|_| runs).map_or(0, |tick| self.clock.frames_due(now - tick));
        self.last_tick = runs.then_some(now);
        self.step(frames).await?;
        Ok(frames > 0)
    }

    async fn step(&mut self, frames: u64) -> Outcome {
        if frames == 0 || self.status().blow_up.is_some() {
            return Ok(());
        }
        // A trail needs every frame, and not just those that are drawn.
        let batch = if self.status().appearance.trails { 1 } else { frames };
        let stepped = async {
            let mut spent = self.timed_steps(batch).await?;
            for _ in 1..frames / batch {
                self.shared.renderer.lock().await.update_async(&self.simulation).await?;
                spent += self.timed_steps(batch).await?;
            }
            Ok(spent)
        };
        match stepped.await {
            Ok(spent) => {
                let (mut status, time) = (self.status(), 1e3 * spent.as_secs_f64() / frames as f64);
                status.frame_time = Some(status.frame_time.map_or(time, |mean| mean + 0.1 * (time - mean)));
            }
            Err(lost @ Error::Device(_)) => return Err(lost.into()),
            Err(blow_up) => {
                (self.log)(&blow_up.to_string());
                (self.paused, self.drag) = (true, None);
                self.status().blow_up = Some(blow_up.to_string());
            }
        }
        Ok(())
    }

    async fn timed_steps(&mut self, frames: u64) -> tautline::Result<Duration> {
        let Self { simulation, drag, paused, .. } = self;
        // What the device still has to draw is not part of a frame's time.
        simulation.finish_async().await?;
        let began = Instant::now();
        for _ in 0..frames {
            match drag {
                Some(Drag { hand, goal, .. }) if *paused => hand.pose_async(simulation, *goal).await?,
                Some(Drag { hand, goal, .. }) => hand.step_async(simulation, *goal).await?,
                None => simulation.step_async().await?,
            }
        }
        simulation.finish_async().await.map(|()| began.elapsed())
    }

    /// Hands the present frame and figures to the controls.
    pub async fn publish(&mut self, obeyed: u64) -> Outcome {
        if self.drag.is_some() {
            self.overlay.start_again();
        }
        let sound = self.status().blow_up.is_none();
        let difference =
            if sound && self.drag.is_none() { self.overlay.follow(&mut self.simulation).await } else { Ok(None) };
        let difference = difference.unwrap_or_else(|error| {
            self.overlay.comparison.rival = None;
            self.report(Err(error.into()));
            None
        });
        let mut renderer = self.shared.renderer.lock().await;
        renderer.update_async(&self.simulation).await?;
        renderer.overlay_async(self.overlay.simulation()).await?;
        let legend = renderer.legend();
        drop(renderer);
        if sound && Instant::now() >= self.next_sample && self.status().graphs {
            self.sample().await?;
        }
        let (mut status, simulation) = (self.status(), &self.simulation);
        (status.name, status.time, status.paused) = (self.source.file.name().into(), simulation.time(), self.paused);
        (status.speed, status.particles) = (self.clock.speed(), simulation.scene().particle_count());
        let why = simulation.backend_reason().map_or(String::new(), |reason| format!("; auto: {reason}"));
        (status.backend, status.hardware, status.substeps) =
            (simulation.backend(), simulation.hardware() + &why, simulation.substeps());
        status.islands = crate::frontend::headline::islands(simulation);
        status.integrators = [simulation.scene().integrator(), simulation.integrator()];
        (status.legend, status.difference, status.comparison) = (legend, difference, self.overlay.comparison);
        status.held = self.drag.as_ref().map(|drag| drag.hand.position());
        status.obeyed += obeyed;
        Ok(())
    }

    async fn sample(&mut self) -> Outcome {
        let (began, state) = (Instant::now(), self.simulation.read_async().await?);
        let (time, measures, mut status) = (state.time(), self.simulation.measure(&state)?, lock(&self.shared.status));
        let motion = status.followed.and_then(|it| Some([*state.positions().get(it)?, *state.velocities().get(it)?]));
        status.samples.pop_back_if(|last| last.time == time);
        status.samples.push_back(Sample { time, measures, motion });
        if status.samples.len() > MOST_SAMPLES {
            status.samples.pop_front();
        }
        let spent =
            if self.simulation.backend() == Backend::Gpu { began.elapsed().min(LONGEST_READ) } else { began.elapsed() };
        self.next_sample = began + spent.div_f64(FOR_GRAPHS);
        Ok(())
    }
}
