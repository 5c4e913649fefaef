// Sums the springs' forces, and a program's. With hooke.wgsl, the twin of src/solver/explicit/cpu/springs.rs.

#import layout::NONE
#import tables::{forces_at, springs_at, springs_count}
#import explicit::particle::{attachment, control, done, full_velocity, me, moving, page, position, rest, work}
#import explicit::segment::segment_force
#import physics::controls::applied_force
#ifdef RESIDENT
#import explicit::resident::{edge_to, edge_to_next, force_to_previous, share}
#else
#import explicit::staged::{edge_to, edge_to_next, force_to_previous, share}
#endif
#ifdef OWN_FORCE
#import kernel::force::spring_force
#else
#import explicit::hooke::spring_force
#endif

fn springs() {
    share();
    let to_next = segment_force(edge_to_next(), rest);
    var force = to_next;
    if springs_count() > 0u {
        for (var i = 0u; i < attachment.spring_count; i++) {
            let spring = springs_at(attachment.first_spring + i);
            force += spring_force(edge_to(spring.other - page.first_particle), spring);
        }
    }
    force -= force_to_previous(to_next);
    if control != NONE {
        force += applied_force(forces_at(control), position, me.displacement, full_velocity(), done);
    }
    work.acceleration = select(vec3f(), force * rest.inverse_mass, moving());
}
