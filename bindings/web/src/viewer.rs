//! The viewer's session on a canvas. One call is made at a time.

use serde::Deserialize;
use serde_json::json;
use tautline::frontend::viewer::graphs::graphs;
use tautline::frontend::viewer::input::{Input, POINTS_A_NOTCH, Tool};
use tautline::frontend::viewer::lens::Lens;
use tautline::frontend::viewer::session::{Session, Start};
use tautline::frontend::viewer::status::{Command, Comparison, Rival};
use tautline::glam::Vec2;
use tautline::{Camera, Options};
use wasm_bindgen::prelude::*;
use web_sys::OffscreenCanvas;

use crate::controls::Which;
use crate::scene::Given;
use crate::surface::Surface;
use crate::{Answer, Thrown, edits, from_js, simulation, status, to_js};

/// A finger catches things from this many times as far away as a cursor does.
const FINGER: f32 = 2.0;
/// Finer pictures than this cost much, and look no better. A software adapter draws one pixel for each point.
const MOST_PIXELS_A_POINT: f32 = 2.0;
/// An edit keeps the view unless it would move the camera by more than this share of its distance.
const FURTHEST_KEPT: f64 = 0.3;

/// Places and distances are in points.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Event {
    Resize { extent: [f32; 2], pixels_a_point: f32 },
    Press { at: [f32; 2], pans: bool, is_finger: bool },
    Move { at: [f32; 2] },
    Release,
    Cancel,
    Wheel { up: f64 },
    Pinch { factor: f64, by: [f64; 2] },
    Key { key: String, repeat: bool },
    Tool { tool: Tool },
    Pause { paused: bool },
    Step,
    Reset,
    Speed { factor: f64 },
    Backend { backend: String },
    Set { key: String, value: String },
    Slide { key: String, value: f64 },
    Look { colour_by: Option<String>, wireframe: bool, trails: bool, ground: bool, shadows: bool },
    Overlay { rival: Option<String> },
    Graphs { wanted: bool },
}

#[wasm_bindgen]
pub struct Viewer {
    session: Session,
    surface: Surface,
    lens: Lens,
    input: Input,
    /// Commands since the session last published, and whether there is anything new to draw.
    obeyed: u64,
    is_stale: bool,
    /// How many of the scene's overrides the page has heard of.
    overrides: usize,
}

#[wasm_bindgen]
impl Viewer {
    pub async fn create(
        canvas: OffscreenCanvas,
        scene: JsValue,
        backend: String,
        paused: bool,
        adapter: Option<String>,
    ) -> Answer<Viewer> {
        let (source, surface) = (Given::new(scene)?.source, Surface::new(canvas, adapter).await?);
        let (options, overrides) = (Options::new(backend.parse()?).threads(1), source.file.overrides().len());
        let session =
            Session::new(&surface.gpu, Start { source, options, paused, speed: 1.0, log: |_| () }, || ()).await?;
        let lens = Lens::new(&mut session.status()).ok_or_else(|| Thrown("the scene has no camera".into()))?;
        Ok(Self { session, surface, lens, input: Input::default(), obeyed: 0, is_stale: true, overrides })
    }

    /// If it fails, the last scene goes on.
    pub async fn load(&mut self, scene: JsValue, backend: Option<String>, fresh: bool) -> Answer<()> {
        let source = Given::new(scene)?.source;
        self.session.open(source, backend.map(|name| name.parse()).transpose()?, fresh).await?;
        self.session.report(Ok(()));
        self.lens.follow(&mut self.session.status());
        if !fresh {
            // An edit may have made quite another scene of it, which the old view would miss.
            let (home, size) = (Camera::framing(self.session.simulation().scene())?, self.lens.size());
            let [before, now] = [&self.lens.home, &home].map(|it| it.ray(size, [0.0; 2])[0]);
            if before.distance(now) > FURTHEST_KEPT * home.distance(size) {
                self.lens.camera = home.clone();
            }
            self.lens.home = home;
        }
        (self.obeyed, self.overrides) = (self.obeyed + 1, self.session.source().file.overrides().len());
        Ok(())
    }

    pub async fn take(&mut self, event: JsValue) -> Answer<()> {
        for command in self.commands(from_js(event)?).await? {
            self.session.obey(command).await;
            self.obeyed += 1;
        }
        self.is_stale = true;
        Ok(())
    }

    /// Steps the frames that are due, and draws. Returns the status, unless nothing has changed.
    pub async fn frame(&mut self, with_graphs: bool) -> Answer {
        if self.session.advance().await? || self.obeyed > 0 {
            self.session.publish(std::mem::take(&mut self.obeyed)).await?;
            self.is_stale = true;
        }
        if !self.is_stale || self.surface.is_busy() {
            return Ok(JsValue::UNDEFINED);
        }
        self.lens.follow(&mut self.session.status());
        self.surface.draw(&mut *self.session.shared.renderer.lock().await, &self.lens.camera, self.lens.size())?;
        let (status, file) = (self.session.status(), &self.session.source().file);
        let mut object = status::as_json(&status, &self.input, &self.lens);
        if with_graphs || status.paused {
            object["graphs"] = json!(status.graphs.then(|| graphs(&status)));
        }
        if std::mem::replace(&mut self.overrides, file.overrides().len()) != self.overrides {
            object["text"] = edits::edited(file)?.into();
        }
        self.is_stale = false;
        to_js(&object)
    }

    pub async fn read(&mut self) -> Answer {
        simulation::read(self.session.simulation()).await
    }

    /// Where a particle is drawn, in points from the top left.
    pub async fn locate(&mut self, particle: JsValue) -> Answer {
        let simulation = self.session.simulation();
        let number = from_js::<Which>(particle)?.number(simulation.scene())?;
        simulation.scene().point_of(number)?;
        let place = simulation.read_async().await?.positions()[number];
        to_js(&self.lens.point(place).map(|point| point.to_array()))
    }

    /// A PNG file's bytes.
    pub async fn picture(&mut self, width: u32, height: u32) -> Answer<Vec<u8>> {
        let (shared, mut bytes) = (self.session.shared.clone(), Vec::new());
        let mut renderer = shared.renderer.lock().await;
        renderer
            .picture_async(self.session.simulation(), &self.lens.camera, [width, height])
            .await?
            .write_png(&mut bytes)?;
        Ok(bytes)
    }
}

impl Viewer {
    async fn commands(&mut self, event: Event) -> Answer<Vec<Command>> {
        let Self { session, surface, lens, input, .. } = self;
        let command = match event {
            Event::Resize { extent, pixels_a_point } => {
                let most = if surface.gpu.is_software() { 1.0 } else { MOST_PIXELS_A_POINT };
                (lens.extent, lens.pixels_a_point) = (extent.into(), pixels_a_point.min(most));
                None
            }
            Event::Press { at, pans, is_finger } => {
                // Picking reaches a fixed number of pixels, so it is done in a picture whose pixels have the size wanted.
                let (at, pixel) = (Vec2::from(at), if is_finger { FINGER } else { 1.0 });
                let (size, place) = ((lens.extent / pixel).max(Vec2::ONE).as_uvec2(), (at / pixel).as_dvec2());
                let pick = async || {
                    let mut renderer = session.shared.renderer.lock().await;
                    Ok(renderer.pick_async(&lens.camera, size.into(), place.into()).await?.map(|it| it.0))
                };
                input.press(at, pans, pick).await?;
                None
            }
            Event::Move { at } => return Ok(input.move_to(at.into(), lens)),
            Event::Release => input.release(lens),
            Event::Cancel => input.cancel(),
            Event::Wheel { up } => {
                Input::scroll(up / POINTS_A_NOTCH, lens);
                None
            }
            Event::Pinch { factor, by: [right, down] } => {
                let height = f64::from(lens.extent.y);
                lens.camera.zoom(factor);
                lens.camera.pan(right / height, -down / height, lens.size());
                None
            }
            Event::Key { key, repeat } => input.key(&key, repeat, lens, &session.status()),
            Event::Tool { tool } => {
                input.tool = tool;
                None
            }
            Event::Pause { paused } => (paused != session.is_paused()).then_some(Command::Pause),
            Event::Step => Some(Command::Step),
            Event::Reset => Some(Command::Reset),
            Event::Speed { factor } => Some(Command::Speed(factor)),
            Event::Backend { backend } => Some(Command::Backend(backend.parse()?)),
            Event::Set { key, value } => Some(Command::Set(key, value)),
            Event::Slide { key, value } => {
                let text = session.status().settings.iter().find(|it| it.key == key).map(|it| it.as_toml(value));
                text.map(|text| Command::Set(key, text))
            }
            Event::Look { colour_by, wireframe, trails, ground, shadows } => {
                let (mut look, colour_by) = (session.status().appearance, colour_by.map(|it| it.parse()).transpose()?);
                (look.colour_by, look.wireframe, look.trails, look.ground, look.shadows) =
                    (colour_by, wireframe, trails, ground, shadows);
                Some(Command::Show(look))
            }
            Event::Overlay { rival } => {
                let named = |name: String| {
                    if name == "reference" { Ok(Rival::Reference) } else { name.parse().map(Rival::Integrator) }
                };
                Some(Command::Compare(Comparison {
                    rival: rival.map(named).transpose()?,
                    ..session.status().comparison
                }))
            }
            Event::Graphs { wanted } => Some(Command::Graphs(wanted)),
        };
        Ok(Vec::from_iter(command))
    }
}
