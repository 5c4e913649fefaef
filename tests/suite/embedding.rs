//! An application can lend its device, and draw from the solver's own buffer.

use tautline::glam::Vec3;
use tautline::{Backend, Error, Gpu, Options, Scene, Simulation, wgpu};

use crate::machine;
use crate::support::*;

#[test]
fn the_position_buffer_holds_each_solver_s_state_after_pins_have_moved() {
    let Some(gpu) = machine::unshared_adapter().as_ref().map(machine::lent) else { return };
    for solver in ["explicit", "implicit", "xpbd"] {
        let mut scene = Scene::new();
        let rope = scene.add(
            tautline::Rope::between([40.0, 7.0, 0.0], [42.0, 7.0, 1.0])
                .particle_mass(1.0)
                .spring_stiffness(90.0)
                .pin(0),
        );
        (solver == "xpbd").then(|| scene.add(sheet(4, 1.0, 0.0)));
        let mut simulation = Simulation::new(&scene, Options::new(Backend::Gpu).gpu(&gpu)).unwrap();
        for frame in 1..=5 {
            (solver != "explicit")
                .then(|| simulation.move_pin(rope.particle(0), [40.0, 7.0, 0.01 * f64::from(frame)]).unwrap());
            simulation.step().unwrap();
        }
        let positions = simulation.position_buffer().unwrap();
        assert!(positions.buffer.usage().contains(wgpu::BufferUsages::VERTEX | wgpu::BufferUsages::STORAGE));
        let (size, usage) =
            (16 * u64::from(positions.count), wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST);
        let copy =
            gpu.device().create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false });
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(positions.buffer, 0, &copy, 0, size);
        gpu.queue().submit([encoder.finish()]);
        copy.map_async(wgpu::MapMode::Read, .., Result::unwrap);
        gpu.device().poll(wgpu::PollType::wait_indefinitely()).unwrap();
        let place = |row: &[u8]| positions.origin + bytemuck::pod_read_unaligned::<Vec3>(&row[..12]).as_dvec3();
        let drawn = Vec::from_iter(copy.get_mapped_range(..).unwrap().chunks(16).map(place));
        assert!(furthest(&drawn, simulation.read().unwrap().positions()) < 1e-5, "{solver}");
    }
    assert!(Simulation::new(&built_in("spring", ""), Backend::Cpu).unwrap().position_buffer().is_none());
}

#[test]
fn a_device_with_too_low_limits_is_refused_by_name() {
    let Some(adapter) = &machine::unshared_adapter() else { return };
    let descriptor =
        wgpu::DeviceDescriptor { required_limits: wgpu::Limits::downlevel_defaults(), ..Default::default() };
    let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
    let error = Gpu::from_device(adapter, &device, &queue).unwrap_err();
    assert!(
        matches!(error, Error::Device(_)) && error.to_string().contains("max_storage_buffers_per_shader_stage is 4"),
        "{error}"
    );
}
