// Your own kernel. Keep `spring_force`, `integrate` or both; Tautline does whichever you leave out.
// You may add functions, structs and constants. Units are SI.
//
//   tautline view assignment --kernel mine.wgsl       reloads whenever you save
//   tautline verify assignment --kernel mine.wgsl     holds it against the f64 reference
//   tautline bench rope-sphere --kernel mine.wgsl     times it

// The force, in N, that a spring puts on its near end. The far end gets the opposite.
//
//   spring.span                vec3f   m      from the near end to the far end; never zero
//   spring.relative_velocity   vec3f   m/s    of the far end, seen from the near end; zero if no spring is damped
//   spring.rest_length         f32     m
//   spring.stiffness           f32     N/m
//   spring.damping             f32     N·s/m
fn spring_force(spring: Spring) -> vec3f {
    let direction = normalize(spring.span);
    let elongation = length(spring.span) - spring.rest_length;
    let lengthening = dot(spring.relative_velocity, direction);
    return (spring.stiffness * elongation + spring.damping * lengthening) * direction;
}

// One step of one moving particle. It is called each time the forces have been found, which the scene's integrator
// decides: once a step under euler and symplectic-euler; twice under verlet, midpoint and heun; four times under rk4.
//
//   now.index            u32            which of those calls this is, from 0
//   now.h                f32     s      the length of the step
//   now.start_velocity   vec3f   m/s    at the start of the step
//   now.velocity         vec3f   m/s    with which the forces were found
//   now.acceleration     vec3f   m/s²   from all forces, gravity and drag included
//
// Return Change(position, velocity): how far each is from its value at the start of the step. The forces are next found
// there, or after the last call the step ends there. Under verlet the first call's position is final.
// `*sums` is yours to add to. It is zero at index 0, and a Runge–Kutta method finds it again in its later calls.
//
// This one is symplectic Euler. Take away the marks around it, and add --integrator symplectic-euler to the commands.
/*
fn integrate(now: Evaluation, sums: ptr<function, Change>) -> Change {
    let gained = now.acceleration * now.h;
    return Change((now.velocity + gained) * now.h, gained);
}
*/
