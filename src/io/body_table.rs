//! A scene file's `[[body]]`.

use std::fmt;
use std::marker::PhantomData;

use glam::{DMat3, DVec3};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de};

use super::shape_keys::with_shape_keys;
use super::tables::{Built, Optionally, Row, Vector, in_radians, needed, not_both};
use super::view_table::Colour;
use crate::error::Invalid;
use crate::scene::{Body, Joint, MOST_SHAPES, Names, check};

with_shape_keys! {
    pub struct BodyTable {
        /// What ties, joints and `ignore` call it.
        pub name: Option<String>,
        /// Decides which other keys it has.
        #[schemars(default, schema_with = "super::schema::body_shapes")]
        shape: Option<String>,
        /// Instead of `shape`: the shapes of a compound, each with its keys.
        parts: Option<Vec<PartTable>>,
        /// kg.
        mass: Option<f64>,
        /// Instead of `mass`, in kg/m³.
        density: Option<f64>,
        /// m. By default that of its shape.
        center_of_mass: Option<Vector>,
        /// kg·m²: its moments about x, y and z through its centre of mass, as it starts. By default those of its shape.
        inertia: Option<Vector>,
        /// m/s.
        velocity: Option<Vector>,
        /// Degrees a second, as a vector along the axis.
        spin: Option<Vector>,
        /// Coulomb's μ. Default 0.3.
        friction: Option<f64>,
        /// The share of its speed with which it rebounds. Default 0.
        restitution: Option<f64>,
        /// A hinge, or a list of them.
        #[serde(default)]
        hinge: Several<HingeTable>,
        /// A ball joint, or a list of them.
        #[serde(default)]
        ball: Several<BallTable>,
        /// A slider, or a list of them.
        #[serde(default)]
        slider: Several<SliderTable>,
        /// The names of particles that are fixed in it, as in `sail[0]`.
        #[serde(default)]
        hold: Vec<String>,
        /// The names of the bodies, colliders, ropes, cloths and particles that it passes through.
        #[serde(default)]
        ignore: Vec<String>,
        /// Makes a row of copies; a list of them makes rows of rows.
        #[serde(default)]
        repeat: Several<RepeatTable>,
        /// Red, green and blue, as in "#ffb03b".
        #[serde(alias = "color")]
        colour: Option<Colour>,
    }
}

with_shape_keys! {
    pub struct PartTable {
        /// Decides which other keys it has.
        #[schemars(schema_with = "super::schema::body_shapes")]
        shape: String,
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "{ point = [0, 0, 0], axis = [0, 0, 1] }")]
struct HingeTable {
    /// m.
    point: Vector,
    /// Its direction.
    axis: Vector,
    /// The name of the body that it joins. By default the world.
    to: Option<String>,
    /// Degrees a second, which makes it a motor.
    speed: Option<f64>,
    /// Instead of `speed`: keyframes [time, speed], from rest at time 0.
    speeds: Option<Vec<Row<2>>>,
    /// N·m: the most that the motor has. Without `speed` it is a brake.
    torque: Option<f64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "{ point = [0, 0, 0] }")]
struct BallTable {
    /// m.
    point: Vector,
    /// The name of the body that it joins. By default the world.
    to: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "{ axis = [1, 0, 0] }")]
struct SliderTable {
    /// Its direction.
    axis: Vector,
    /// The name of the body that it joins. By default the world.
    to: Option<String>,
    /// m/s, which makes it a motor.
    speed: Option<f64>,
    /// Instead of `speed`: keyframes [time, speed], from rest at time 0.
    speeds: Option<Vec<Row<2>>>,
    /// N: the most that the motor has. Without `speed` it is a brake.
    force: Option<f64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "{ count = 10, offset = [0, 0, 0.2] }")]
struct RepeatTable {
    /// Bodies in all.
    count: usize,
    /// m from each to the next.
    offset: Vector,
}

/// One table, or a list of them. An untagged enum would hide what is wrong within a table.
#[derive(JsonSchema)]
#[schemars(with = "OneOrMore<T>", bound = "T: JsonSchema", inline)]
struct Several<T>(Vec<T>);

#[derive(JsonSchema)]
#[schemars(untagged, inline)]
#[expect(dead_code, reason = "it is only a schema")]
enum OneOrMore<T> {
    One(T),
    More(Vec<T>),
}

impl<T> Default for Several<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Several<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Tables<T>(PhantomData<T>);
        impl<'de, T: Deserialize<'de>> de::Visitor<'de> for Tables<T> {
            type Value = Vec<T>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a table, or a list of tables")
            }

            fn visit_map<A: de::MapAccess<'de>>(self, table: A) -> Result<Vec<T>, A::Error> {
                T::deserialize(de::value::MapAccessDeserializer::new(table)).map(|only| vec![only])
            }

            fn visit_seq<A: de::SeqAccess<'de>>(self, list: A) -> Result<Vec<T>, A::Error> {
                Vec::deserialize(de::value::SeqAccessDeserializer::new(list))
            }
        }
        deserializer.deserialize_any(Tables(PhantomData)).map(Self)
    }
}

fn only_one_speed((joint, speed, speeds): (&str, &Option<f64>, &Option<Vec<Row<2>>>)) -> Built<()> {
    not_both(("speed", speed), ("speeds", speeds)).map_err(|it| it.within(joint))
}

impl BodyTable {
    /// How far each copy is from the first.
    pub fn shifts(&self) -> Built<Vec<DVec3>> {
        let mut shifts = vec![DVec3::ZERO];
        for RepeatTable { count, offset } in &self.repeat.0 {
            check::count("repeat.count", *count, 1..=MOST_SHAPES / shifts.len())?;
            check::vector("repeat.offset", (*offset).into(), "m")?;
            shifts = (0..*count)
                .flat_map(|copy| shifts.iter().map(move |it| it + DVec3::from(*offset) * copy as f64))
                .collect();
        }
        if shifts.len() > 1 && (self.name.is_some() || !self.hold.is_empty()) {
            return Err(Invalid::new("repeat", "a repeated body cannot have a `name` or a `hold`")
                .hint("list that one by itself"));
        }
        Ok(shifts)
    }

    /// The first copy. A mesh's path starts from `folder`.
    pub fn build(&self, names: &Names, folder: &super::Location) -> Built<Body> {
        not_both(("mass", &self.mass), ("density", &self.density))?;
        let mut body = self.shape(folder)?;
        let mut given = self.hinge.0.iter().map(|it| ("hinge", &it.speed, &it.speeds));
        given.try_for_each(only_one_speed)?;
        self.slider.0.iter().try_for_each(|it| only_one_speed(("slider", &it.speed, &it.speeds)))?;
        let keyed = |all: &Option<Vec<Row<2>>>, unit: f64| {
            all.as_ref().map(|all| Vec::from_iter(all.iter().map(|&Row([time, speed])| (time, speed * unit))))
        };
        let hinges = self.hinge.0.iter().map(|it| {
            let hinge = Joint::hinge(it.point, it.axis).with(it.speed.map(f64::to_radians), Joint::motor);
            (hinge.with(keyed(&it.speeds, 1_f64.to_radians()), Joint::speeds).with(it.torque, Joint::limit), &it.to)
        });
        let sliders = self.slider.0.iter().map(|it| {
            (
                Joint::slider(it.axis)
                    .with(it.speed, Joint::motor)
                    .with(keyed(&it.speeds, 1.0), Joint::speeds)
                    .with(it.force, Joint::limit),
                &it.to,
            )
        });
        for (joint, to) in hinges.chain(self.ball.0.iter().map(|it| (Joint::ball(it.point), &it.to))).chain(sliders) {
            let other = to.as_ref().map(|name| names.body(name)).transpose();
            let hinted = |it: Invalid| {
                let suggestion = it.hint.clone().unwrap_or_default();
                it.hint(format!("leave `to` out to join the world; of the bodies, {suggestion}"))
            };
            let other = other.map_err(|it| hinted(it).within("to").within(joint.key()))?;
            body = body.joint(joint.with(other, Joint::to));
        }
        for name in &self.hold {
            body = body.hold(names.find(name).map_err(|unknown| unknown.within("hold"))?);
        }
        for name in &self.ignore {
            body = names.things(name).map_err(|unknown| unknown.within("ignore"))?.into_iter().fold(body, Body::ignore);
        }
        Ok(body
            .with(self.name.as_deref(), Body::name)
            .with(self.mass, Body::mass)
            .with(self.density, Body::density)
            .with(self.center_of_mass, Body::center_of_mass)
            .with(self.inertia.map(|moments| DMat3::from_diagonal(moments.into())), Body::inertia)
            .with(self.velocity, Body::velocity)
            .with(self.spin.map(in_radians), Body::spin)
            .with(self.friction, Body::friction)
            .with(self.restitution, Body::restitution)
            .with(self.colour.map(|it| it.0), Body::colour))
    }

    fn shape(&self, folder: &super::Location) -> Built<Body> {
        not_both(("shape", &self.shape), ("parts", &self.parts))?;
        let Some(parts) = &self.parts else {
            let shape = needed("shape", self.shape.as_deref(), "a body has a `shape`, or a list of `parts`")?;
            return self.shape_keys().build(shape, true, folder).map(Body::of);
        };
        if let Some(stray) = self.shape_keys().given().next() {
            return Err(Invalid::new(stray, "is not a key of a compound").hint("give it to one of the `parts`"));
        }
        let part = |(index, it): (usize, &PartTable)| {
            it.shape_keys().build(&it.shape, true, folder).map_err(|it| it.within(format_args!("parts.{index}")))
        };
        let all = parts.iter().enumerate().map(part).collect::<Built<Vec<_>>>()?;
        let none = || Invalid::new("parts", "is empty").hint("list at least one shape");
        all.into_iter().map(Body::of).reduce(Body::and).ok_or_else(none)
    }
}
