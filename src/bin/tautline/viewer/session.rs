//! The scene that is playing, and what each command does to it.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tautline::glam::DVec3;
use tautline::{Appearance, Backend, Camera, Error, Gpu, Hand, Integrator, Options, Renderer, Simulation, Target};

use super::clock::Clock;
use super::overlay::Overlay;
use super::source::{Source, WATCHING};
use super::status::{Command, Ray, Sample, Shared, Status, compiling, lock};
use super::{Request, settings};
use crate::console::{counted, note};
use crate::failure::Outcome;

/// The graphs keep this many moments, and take at most this share of the time.
const MOST_SAMPLES: usize = 600;
const FOR_GRAPHS: f64 = 0.15;
/// They read the whole state, so a larger scene starts without them.
const MOST_GRAPHED: usize = 50_000;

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
    /// `at_first` hears how the first scene's shaders are coming on. Later ones say that in the status, and `wake` the window.
    pub fn new(
        gpu: &Gpu,
        request: &Request,
        at_first: impl Fn(usize, usize) + Send + Sync + 'static,
        wake: impl Fn() + Send + Sync + 'static,
    ) -> Outcome<Self> {
        let (source, options) = (request.source.clone(), request.options.clone().gpu(gpu));
        let simulation = crate::args::start(&source.file.scene()?, options.clone().on_compiling(at_first))?;
        note(crate::headline::headline(source.file.name(), &simulation));
        let shared =
            Arc::new(Shared { renderer: Mutex::new(Renderer::new(gpu, &simulation)?), status: Mutex::default() });
        let told = shared.clone();
        let options = options.on_compiling(move |done, all| {
            lock(&told.status).notice = (done < all).then(|| compiling(done, all));
            wake();
        });
        let mut session = Self {
            shared,
            gpu: gpu.clone(),
            clock: Clock::new(simulation.scene().fps(), request.speed),
            paused: request.paused,
            last_tick: None,
            next_sample: Instant::now(),
            drag: None,
            overlay: Overlay::default(),
            options,
            source,
            simulation,
        };
        session.introduce(true)?;
        session.publish(0)?;
        Ok(session)
    }

    fn status(&self) -> std::sync::MutexGuard<'_, Status> {
        lock(&self.shared.status)
    }

    /// How long it can wait for a command before it has something else to do.
    pub fn patience(&self) -> Duration {
        let waited = self.last_tick.map_or(Duration::MAX, |tick| tick.elapsed());
        if self.paused && self.drag.is_none() {
            WATCHING
        } else {
            self.clock.until_next_frame().saturating_sub(waited).min(WATCHING)
        }
    }

    /// What cannot be done is said in the window, and the scene goes on as it was.
    pub fn obey(&mut self, command: Command) {
        let changes = matches!(command, Command::Open(_) | Command::Set(..) | Command::Backend(_) | Command::Reset);
        let outcome = self.carry_out(command);
        if changes || outcome.is_err() {
            self.report(outcome);
        }
    }

    fn report(&self, outcome: Outcome) {
        let error = outcome.err().map(|failure| failure.message().to_string());
        error.iter().for_each(|error| note(format_args!("error: {error}")));
        self.status().error = error;
    }

    fn carry_out(&mut self, command: Command) -> Outcome {
        if matches!(
            command,
            Command::Grab(..) | Command::Release | Command::Pin(_) | Command::Cut(_) | Command::Compare(_)
        ) {
            self.overlay.start_again();
        }
        match command {
            Command::Open(path) => {
                self.open(Source::open(&path, Vec::new(), self.source.kernel_path.clone())?, true)?
            }
            Command::Pause => self.paused = !self.paused || self.status().blow_up.is_some(),
            Command::Step => {
                self.paused = true;
                self.step(1)?;
            }
            Command::Reset => self.reset()?,
            Command::Speed(factor) => self.clock.scale_speed(factor),
            Command::Set(key, value) if key == "run.particles" => self.open(self.source.with(&key, &value), false)?,
            Command::Set(key, value) => self.go_on(self.source.with(&key, &value), self.options.clone())?,
            Command::Backend(backend) => self.go_on(self.source.clone(), self.options.clone().backend(backend))?,
            Command::NextIntegrator => {
                let now = self.simulation.integrator();
                let later = Integrator::ALL[1..]
                    .iter()
                    .cycle()
                    .skip_while(|&&it| it != now)
                    .skip(1)
                    .take(Integrator::ALL.len() - 1);
                let sources = Vec::from_iter(later.map(|it| self.source.with("run.integrator", it.name())));
                _ = sources.into_iter().find_map(|source| self.go_on(source, self.options.clone()).ok());
            }
            Command::Show(appearance) => self.show(appearance)?,
            Command::Grab(target, ray) => self.grab(target, ray)?,
            Command::Pull(ray) => {
                self.drag
                    .iter_mut()
                    .for_each(|drag| drag.goal = drag.under(ray).map_or(drag.goal, |it| it + drag.offset));
            }
            Command::Release => self.drag.take().map_or(Ok(()), |drag| drag.hand.release(&mut self.simulation))?,
            Command::Pin(particle) => self.simulation.set_pinned(particle, !self.simulation.is_pinned(particle)?)?,
            Command::Cut(blades) => {
                let count = self.simulation.cut_through(&blades)?;
                self.status().notice = Some(format!("cut {}", counted(count, "link")));
            }
            Command::Follow(particle) => {
                let mut status = self.status();
                (status.followed, status.graphs) = (particle, status.graphs || particle.is_some());
                status.samples.iter_mut().for_each(|sample| sample.motion = None);
            }
            Command::Graphs(wanted) => self.status().graphs = wanted,
            Command::Compare(comparison) => self.overlay.comparison = comparison,
            Command::Save(appearance) => {
                let saved = format!("saved {}", self.source.save(appearance)?.display());
                note(&saved);
                self.status().notice = Some(saved);
            }
        }
        Ok(())
    }

    /// Starts a scene from its first frame. One that is not `fresh` is the last one again, and keeps the view.
    fn open(&mut self, source: Source, fresh: bool) -> Outcome {
        let options = self.options.clone().kernel(source.kernel.clone());
        let simulation = Simulation::new(&source.file.scene()?, options.clone())?;
        let renderer = Renderer::new(&self.gpu, &simulation)?;
        let fresh = fresh || simulation.scene().appearance() != self.simulation.scene().appearance();
        self.clock = Clock::new(simulation.scene().fps(), self.clock.speed());
        (self.source, self.simulation, *lock(&self.shared.renderer)) = (source, simulation, renderer);
        self.options = options;
        self.introduce(fresh)
    }

    fn introduce(&mut self, fresh: bool) -> Outcome {
        let (scene, settings) = (self.simulation.scene(), settings::list(&self.source.file.flattened()?));
        let camera = fresh.then(|| Camera::framing(scene)).transpose()?;
        let (mut status, warnings) = (self.status(), self.simulation.warnings());
        let appearance = if fresh { scene.appearance() } else { status.appearance };
        (status.camera, status.settings, status.followed) = (camera, settings, None);
        status.graphs = scene.particle_count() <= MOST_GRAPHED && (fresh || status.graphs);
        status.notice =
            (!warnings.is_empty()).then(|| Vec::from_iter(warnings.iter().map(ToString::to_string)).join("\n"));
        drop(status);
        self.forget_the_run();
        self.show(appearance)
    }

    fn reset(&mut self) -> Outcome {
        self.simulation = Simulation::new(&self.source.file.scene()?, self.options.clone())?;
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
    fn go_on(&mut self, source: Source, options: Options) -> Outcome {
        let (scene, blown_up) = (source.file.scene()?, self.status().blow_up.is_some());
        self.simulation = if blown_up {
            Simulation::new(&scene, options.clone())?
        } else {
            self.simulation.continued(&scene, options.clone())?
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

    fn show(&mut self, appearance: Appearance) -> Outcome {
        let (mut renderer, earlier) = (lock(&self.shared.renderer), self.status().appearance);
        let shown = renderer.set_appearance(appearance).and_then(|()| renderer.update(&self.simulation));
        shown.inspect_err(|_| _ = renderer.set_appearance(earlier))?;
        self.status().appearance = appearance;
        Ok(())
    }

    fn grab(&mut self, target: Target, ray: Ray) -> Outcome {
        if self.drag.is_none() {
            let hand = self.simulation.grab(target)?;
            let (start, normal) = (hand.position(), DVec3::AXES[ray[1].abs().max_position()]);
            let mut drag = Drag { hand, start, normal, offset: DVec3::ZERO, goal: start };
            if !matches!(target, Target::Particle(_)) {
                drag.offset = drag.under(ray).map_or(DVec3::ZERO, |point| start - point);
            }
            self.drag = Some(drag);
        }
        Ok(())
    }

    /// Reloads the file if it was saved, and steps the frames that are due. Returns whether anything changed.
    pub fn advance(&mut self) -> Outcome<bool> {
        if let Some(source) = self.source.saved_again() {
            let outcome = source.and_then(|source| self.open(source, false));
            self.report(outcome);
            return Ok(true);
        }
        let (now, runs) = (Instant::now(), !self.paused || self.drag.is_some());
        let frames = self.last_tick.filter(|_| runs).map_or(0, |tick| self.clock.frames_due(now - tick));
        self.last_tick = runs.then_some(now);
        self.step(frames)?;
        Ok(frames > 0)
    }

    fn step(&mut self, frames: u64) -> Outcome {
        if frames == 0 || self.status().blow_up.is_some() {
            return Ok(());
        }
        // A trail needs every frame, and not just those that are drawn.
        let batch = if self.status().appearance.trails { 1 } else { frames };
        let stepped = (0..frames / batch).try_fold(Duration::ZERO, |spent, done| {
            if done > 0 {
                lock(&self.shared.renderer).update(&self.simulation)?;
            }
            Ok(spent + self.timed_steps(batch)?)
        });
        match stepped {
            Ok(spent) => {
                let (mut status, time) = (self.status(), 1e3 * spent.as_secs_f64() / frames as f64);
                status.frame_time = Some(status.frame_time.map_or(time, |mean| mean + 0.1 * (time - mean)));
            }
            Err(lost @ Error::Device(_)) => return Err(lost.into()),
            Err(blow_up) => {
                note(&blow_up);
                (self.paused, self.drag) = (true, None);
                self.status().blow_up = Some(blow_up.to_string());
            }
        }
        Ok(())
    }

    fn timed_steps(&mut self, frames: u64) -> tautline::Result<Duration> {
        let Self { simulation, drag, paused, .. } = self;
        // What the device still has to draw is not part of a frame's time.
        simulation.finish()?;
        let began = Instant::now();
        (0..frames).try_for_each(|_| match drag {
            Some(Drag { hand, goal, .. }) if *paused => hand.pose(simulation, *goal),
            Some(Drag { hand, goal, .. }) => hand.step(simulation, *goal),
            None => simulation.step(),
        })?;
        simulation.finish().map(|()| began.elapsed())
    }

    /// Hands the present frame and figures to the window.
    pub fn publish(&mut self, obeyed: u64) -> Outcome {
        if self.drag.is_some() {
            self.overlay.start_again();
        }
        let sound = self.status().blow_up.is_none();
        let difference =
            if sound && self.drag.is_none() { self.overlay.follow(&mut self.simulation) } else { Ok(None) };
        let difference = difference.unwrap_or_else(|error| {
            self.overlay.comparison.rival = None;
            self.report(Err(error.into()));
            None
        });
        let mut renderer = lock(&self.shared.renderer);
        renderer.update(&self.simulation)?;
        renderer.overlay(self.overlay.simulation())?;
        let legend = renderer.legend();
        drop(renderer);
        if sound && Instant::now() >= self.next_sample && self.status().graphs {
            self.sample()?;
        }
        let (mut status, simulation) = (self.status(), &self.simulation);
        (status.name, status.time, status.paused) = (self.source.file.name().into(), simulation.time(), self.paused);
        (status.speed, status.particles) = (self.clock.speed(), simulation.scene().particle_count());
        let why = simulation.backend_reason().map_or(String::new(), |reason| format!("; auto: {reason}"));
        (status.backend, status.hardware, status.substeps) =
            (simulation.backend(), simulation.hardware() + &why, simulation.substeps());
        status.islands = crate::headline::islands(simulation);
        status.integrators = [simulation.scene().integrator(), simulation.integrator()];
        (status.legend, status.difference, status.comparison) = (legend, difference, self.overlay.comparison);
        status.held = self.drag.as_ref().map(|drag| drag.hand.position());
        status.obeyed += obeyed;
        Ok(())
    }

    fn sample(&mut self) -> Outcome {
        let (began, state) = (Instant::now(), self.simulation.read()?);
        let (time, measures, mut status) = (state.time(), self.simulation.measure(&state)?, lock(&self.shared.status));
        let motion = status.followed.and_then(|it| Some([*state.positions().get(it)?, *state.velocities().get(it)?]));
        status.samples.pop_back_if(|last| last.time == time);
        status.samples.push_back(Sample { time, measures, motion });
        if status.samples.len() > MOST_SAMPLES {
            status.samples.pop_front();
        }
        // On a device that draws slowly, most of that time was the wait for it.
        let spent =
            if self.simulation.backend() == Backend::Gpu { began.elapsed().min(WATCHING / 8) } else { began.elapsed() };
        self.next_sample = began + spent.div_f64(FOR_GRAPHS);
        Ok(())
    }
}
