//! The controls beside the scene.

use egui::{CollapsingHeader, ComboBox, RichText, Slider, Ui};
use tautline::{Backend, Gauge, Integrator, SceneFile};

use super::graphs;
use super::worker::Order;
use crate::frontend::viewer::input::{Input, Tool};
use crate::frontend::viewer::lens::Lens;
use crate::frontend::viewer::status::{Command, Rival, Status};
use crate::frontend::words::{count, figure};

const WIDTH: f32 = 300.0;
const MOST_PARTICLES: f64 = 2e6;

#[derive(Default)]
pub struct Panel {
    /// The key and the value of a slider that has moved, until the scene has caught up.
    moved: Option<(String, f64)>,
    commands: Vec<Command>,
    file_order: Option<Order>,
}

impl Panel {
    /// `is_idle` is whether all earlier commands have been carried out.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        status: &Status,
        (input, lens): (&mut Input, &Lens),
        is_idle: bool,
    ) -> Vec<Order> {
        egui::Panel::left("panel").resizable(false).exact_size(WIDTH).show(ui, |ui| {
            ui.add_space(6.0);
            self.playback(ui, status, &mut input.tool);
            ui.separator();
            egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                CollapsingHeader::new("Scenes").show(ui, |ui| self.gallery(ui, status));
                CollapsingHeader::new("Solver").default_open(true).show(ui, |ui| self.solver(ui, status));
                CollapsingHeader::new("Physics").default_open(true).show(ui, |ui| self.physics(ui, status));
                CollapsingHeader::new("Look").show(ui, |ui| self.look(ui, status));
                let header =
                    CollapsingHeader::new("Graphs").open(Some(status.graphs)).show(ui, |ui| graphs::show(ui, status));
                self.commands.extend(header.header_response.clicked().then_some(Command::Graphs(!status.graphs)));
                if ui.button("Save as a scene file").clicked() {
                    self.file_order = Some(Order::Save(lens.camera.stored_in(status.appearance)));
                }
                CollapsingHeader::new("Islands").default_open(true).show(ui, |ui| {
                    status.islands.iter().for_each(|line| _ = ui.label(line));
                });
            });
        });
        if is_idle && self.commands.is_empty() && !ui.input(|input| input.pointer.any_down()) {
            self.moved = None;
        }
        self.commands.drain(..).map(Order::Command).chain(self.file_order.take()).collect()
    }

    fn playback(&mut self, ui: &mut Ui, status: &Status, tool: &mut Tool) {
        ui.add(egui::Label::new(RichText::new(&status.name).heading().strong()).truncate());
        ui.horizontal(|ui| {
            let buttons = [
                (if status.paused { "Play" } else { "Pause" }, Command::Pause),
                ("Step", Command::Step),
                ("Reset", Command::Reset),
            ];
            for (label, command) in buttons {
                self.commands.extend(ui.add_sized([48.0, 20.0], egui::Button::new(label)).clicked().then_some(command));
            }
            self.commands.extend(ui.button("−").on_hover_text("Slower").clicked().then_some(Command::Speed(0.5)));
            ui.label(format!("×{}", status.speed));
            self.commands.extend(ui.button("+").on_hover_text("Faster").clicked().then_some(Command::Speed(2.0)));
        });
        ui.horizontal(|ui| {
            ui.label("Mouse");
            for (choice, label) in [(Tool::Grab, "Grab"), (Tool::Cut, "Cut"), (Tool::Pin, "Pin")] {
                ui.selectable_value(tool, choice, label);
            }
        });
        let time = status.frame_time.map_or(String::new(), |time| format!(" · {time:.2} ms a frame"));
        ui.label(format!("t = {:.2} s{time}", status.time));
        ui.label(format!("{} particles · {} substeps", count(status.particles), status.substeps));
        ui.add(egui::Label::new(RichText::new(&status.hardware).weak()).truncate());
    }

    fn gallery(&mut self, ui: &mut Ui, status: &Status) {
        ui.horizontal_wrapped(|ui| {
            for file in SceneFile::catalog() {
                if ui.selectable_label(file.name() == status.name, file.name()).on_hover_text(file.summary()).clicked()
                {
                    self.file_order = Some(Order::Open(file.name().into()));
                }
            }
        });
        ui.weak("Or drop a scene file on the window, except on Wayland.");
    }

    fn solver(&mut self, ui: &mut Ui, status: &Status) {
        ui.horizontal(|ui| {
            for &backend in &Backend::ALL[1..] {
                let chosen = ui.selectable_label(backend == status.backend, backend.name()).clicked();
                self.commands.extend(chosen.then_some(Command::Backend(backend)));
            }
        });
        let [mut asked, used] = status.integrators;
        let shown = if asked == used { used.to_string() } else { format!("{asked} ({used})") };
        choose(ui, "integrator", shown, &mut asked, Integrator::ALL.iter().map(|&it| (it, it.name())));
        if asked != status.integrators[0] {
            self.commands.push(Command::Set("run.integrator".into(), asked.name().into()));
        }
        let (mut comparison, others) =
            (status.comparison, Integrator::ALL[1..].iter().map(|&it| (Some(Rival::Integrator(it)), it.name())));
        let rivals = [(None, "nothing"), (Some(Rival::Reference), "the f64 reference")].into_iter().chain(others);
        let shown = rivals.clone().find(|(rival, _)| *rival == comparison.rival).map_or("", |(_, name)| name);
        choose(ui, "overlay", shown.into(), &mut comparison.rival, rivals);
        if comparison.rival.is_some() {
            ui.add(Slider::new(&mut comparison.interval, 0.1..=60.0).logarithmic(true).suffix(" s").text("restart"));
        }
        self.commands.extend((comparison != status.comparison).then_some(Command::Compare(comparison)));
    }

    fn physics(&mut self, ui: &mut Ui, status: &Status) {
        let mut particles = self.value("run.particles", status.particles as f64);
        let range = 2.0..=MOST_PARTICLES.max(particles);
        let slider = ui.add(
            Slider::new(&mut particles, range)
                .logarithmic(true)
                .integer()
                .update_while_editing(false)
                .text("particles"),
        );
        self.moved = slider.changed().then(|| ("run.particles".into(), particles)).or(self.moved.take());
        // This starts the scene again, so it waits for the end of a drag.
        if (slider.drag_stopped() || slider.changed() && !slider.is_pointer_button_down_on())
            && particles != status.particles as f64
        {
            self.commands.push(Command::Set("run.particles".into(), format!("{particles:.0}")));
        }
        for part in status.settings.chunk_by(|a, b| a.part == b.part) {
            ui.weak(&part[0].part);
            for setting in part {
                let mut value = self.value(&setting.key, setting.value);
                let slider = Slider::new(&mut value, setting.range.clone()).logarithmic(setting.logarithmic);
                let slider = slider
                    .clamping(egui::SliderClamping::Never)
                    .update_while_editing(false)
                    .custom_formatter(|it, _| figure(it));
                if ui.add(slider.suffix(format!(" {}", setting.unit)).text(&setting.label)).changed() {
                    self.commands.push(Command::Set(setting.key.clone(), setting.as_toml(value)));
                    self.moved = Some((setting.key.clone(), value));
                }
            }
        }
    }

    fn value(&self, key: &str, settled: f64) -> f64 {
        self.moved.as_ref().filter(|(moved, _)| moved == key).map_or(settled, |&(_, value)| value)
    }

    fn look(&mut self, ui: &mut Ui, status: &Status) {
        let mut look = status.appearance;
        let gauges = [(None, "part")].into_iter().chain(Gauge::ALL.iter().map(|&it| (Some(it), it.name())));
        choose(ui, "colour by", look.colour_by.map_or("part", Gauge::name).into(), &mut look.colour_by, gauges);
        ui.horizontal_wrapped(|ui| {
            ui.checkbox(&mut look.wireframe, "wireframe");
            ui.checkbox(&mut look.trails, "trails");
            ui.checkbox(&mut look.ground, "ground");
            ui.checkbox(&mut look.shadows, "shadows");
        });
        self.commands.extend((look != status.appearance).then_some(Command::Show(look)));
    }
}

fn choose<T: PartialEq>(
    ui: &mut Ui,
    label: &str,
    shown: String,
    value: &mut T,
    choices: impl Iterator<Item = (T, &'static str)>,
) {
    ComboBox::from_label(label).selected_text(shown).width(140.0).height(300.0).show_ui(ui, |ui| {
        choices.for_each(|(choice, name)| _ = ui.selectable_value(value, choice, name));
    });
}
