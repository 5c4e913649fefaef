//! An application that owns its window and its device, and lends the device to Tautline. It swings a rope by one pin,
//! sweeps a ball through it, shows the pull on that pin in its title, and draws straight from the solver's buffer.
//!
//! `cargo run --release --example embed`; with a number after that, it closes after so many frames.

mod painter;

use std::error::Error;
use std::sync::Arc;

use tautline::glam::DVec3;
use tautline::{Backend, Collider, Gpu, Handle, Options, Rope, Scene, Simulation, wgpu};
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::{Window, WindowId};

use painter::Painter;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const PIN: DVec3 = DVec3::new(-1.0, 1.0, 0.0);
const BALL: DVec3 = DVec3::new(0.2, -0.9, 0.0);
const BALL_RADIUS: f64 = 0.3;

struct Application {
    window: Arc<Window>,
    painter: Painter,
    simulation: Simulation,
    rope: Handle<Rope>,
    ball: Handle<Collider>,
}

impl Application {
    fn new(event_loop: &ActiveEventLoop) -> Result<Self> {
        let window = Arc::new(event_loop.create_window(Window::default_attributes().with_title("embed"))?);
        let display = Box::new(event_loop.owned_display_handle());
        let mut descriptor = wgpu::InstanceDescriptor::new_with_display_handle(display);
        // DirectX 12's older compiler takes many minutes over the solver for ropes.
        descriptor.backend_options.dx12.shader_compiler = wgpu::Dx12Compiler::default_dynamic_dxc();
        let instance = wgpu::Instance::new(descriptor.with_env());
        let surface = instance.create_surface(window.clone())?;
        let wanted = wgpu::RequestAdapterOptions { compatible_surface: Some(&surface), ..Default::default() };
        let adapter = pollster::block_on(instance.request_adapter(&wanted))?;
        let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;

        let mut scene = Scene::new();
        let rope = Rope::between(PIN, [1.0, 1.0, 0.0]).length(3.4).particles(60).linear_density(0.2).radius(0.01);
        let (rope, ball) = (scene.add(rope.pin_ends()), scene.add(Collider::sphere(BALL, BALL_RADIUS)));
        let lent = Gpu::from_device(&adapter, &device, &queue)?;
        let simulation = Simulation::new(scene.set_drag(0.5), Options::new(Backend::Gpu).gpu(&lent))?;
        Ok(Self { painter: Painter::new(&adapter, device, queue, surface)?, window, simulation, rope, ball })
    }

    /// Returns the force on the pin, in N.
    fn frame(&mut self) -> Result<DVec3> {
        let time = self.simulation.time() + 1.0 / self.simulation.scene().fps();
        let ball = BALL + DVec3::Y * 0.45 * (1.0 - (1.3 * time).cos());
        self.simulation.move_pin(self.rope.particle(0), PIN + DVec3::X * 0.3 * (1.0 - (2.0 * time).cos()))?;
        self.simulation.move_collider(self.ball, ball)?;
        self.simulation.step()?;

        let positions = self.simulation.position_buffer().ok_or("the simulation is not on the device")?;
        self.painter.draw(self.window.inner_size().into(), positions, ball.extend(BALL_RADIUS))?;

        // Drawing did not wait for the device. Reading a force does.
        let state = self.simulation.read()?;
        let force = self.simulation.pin_forces(&state)?[0].force;
        self.window.set_title(&format!("embed: the rope pulls its pin with {:.1} N", force.length()));
        Ok(force)
    }
}

struct Host {
    application: Option<Application>,
    last_frame: u64,
    outcome: Result,
}

impl Host {
    fn redraw(&mut self, event_loop: &ActiveEventLoop) -> Result {
        let Some(application) = &mut self.application else { return Ok(()) };
        let force = application.frame()?;
        application.window.request_redraw();
        if application.simulation.frame() >= self.last_frame {
            println!("force on the pin: {:.3} {:.3} {:.3} N", force.x, force.y, force.z);
            event_loop.exit();
        }
        Ok(())
    }

    fn end_unless(&mut self, event_loop: &ActiveEventLoop, outcome: Result) {
        if outcome.is_err() {
            self.outcome = outcome;
            event_loop.exit();
        }
    }
}

impl ApplicationHandler for Host {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        let started = Application::new(event_loop).map(|application| self.application = Some(application));
        self.end_unless(event_loop, started);
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match event {
            WindowEvent::CloseRequested => event_loop.exit(),
            WindowEvent::RedrawRequested if !event_loop.exiting() => {
                let drawn = self.redraw(event_loop);
                self.end_unless(event_loop, drawn);
            }
            _ => {}
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        // The surface must go while the display is still connected.
        self.application = None;
    }
}

fn main() -> Result {
    let last_frame = std::env::args().nth(1).map_or(Ok(u64::MAX), |frames| frames.parse())?;
    let mut host = Host { application: None, last_frame, outcome: Ok(()) };
    EventLoop::new()?.run_app(&mut host)?;
    host.outcome
}
