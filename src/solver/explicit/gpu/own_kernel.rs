//! A user's WGSL, in place of the spring force or the integration step.

use std::error::Error as _;

use naga::valid::{Capabilities, ValidationFlags, Validator};
use naga::{AddressSpace, Module, Span, TypeInner};

use crate::error::{Invalid, Result};

const TYPES: &str = include_str!("../../../../shaders/kernel/types.wgsl");
/// The functions that a kernel can define, each with the types that it takes and gives.
const FUNCTIONS: [(&str, &[&str], &str); 2] = [
    ("spring_force", &["Spring", "vec3f"], "fn spring_force(spring: Spring) -> vec3f"),
    (
        "integrate",
        &["Evaluation", "pointer to Change", "Change"],
        "fn integrate(now: Evaluation, sums: ptr<function, Change>) -> Change",
    ),
];
/// In bytes. The compiler takes longer than the square of that on some texts.
const LONGEST: usize = 100_000;

/// WGSL that replaces the spring force or the integration step of the explicit methods on `gpu`. See
/// [`TEMPLATE`](Self::TEMPLATE) for its functions, and give it to [`Options::kernel`](crate::Options::kernel).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernel {
    pub(crate) name: String,
    /// With the types that it is given, as the module `user`.
    pub(crate) source: String,
    pub(crate) has_force: bool,
    pub(crate) has_step: bool,
}

impl Kernel {
    /// A commented kernel to start from.
    pub const TEMPLATE: &str = include_str!("../../../../shaders/kernel/template.wgsl");

    /// Compiles a kernel. An error points at its line, with `name` standing for the file.
    pub fn from_text(name: impl Into<String>, text: &str) -> Result<Self> {
        let name = name.into();
        if text.len() > LONGEST {
            return Err(Invalid::new("", format!("is longer than {LONGEST} bytes, the limit for a kernel"))
                .at(name)
                .into());
        }
        let file = Text { name: &name, text };
        let module = naga::front::wgsl::parse_str(&format!("{text}\n{TYPES}")).map_err(|error| {
            let spans = Vec::from_iter(error.labels().map(|(span, _)| span));
            file.fault(spans.iter().find(|span| file.holds(**span)).copied(), error.message())
        })?;
        file.check_contents(&module)?;
        let [has_force, has_step] = file.check_functions(&module)?;

        let checked =
            Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(&module).map_err(|error| {
                let deepest = std::iter::successors(error.as_inner().source(), |&cause| cause.source()).last();
                let cause = deepest.map_or_else(|| error.to_string(), ToString::to_string);
                // The compiler's own numbers for things, such as `Some([13])`, mean nothing to a user.
                let is_number =
                    |word: &&str| word.split_once('[').is_some_and(|(_, rest)| rest.starts_with(char::is_numeric));
                let cause = Vec::from_iter(cause.split(' ').filter(|word| !is_number(word))).join(" ");
                file.fault(error.spans().map(|(span, _)| *span).filter(|span| file.holds(*span)).last(), &cause)
            })?;
        let source = naga::back::wgsl::write_string(&module, &checked, naga::back::wgsl::WriterFlags::empty());
        let source = source.map_err(|error| file.fault(None, &error.to_string()))?;
        Ok(Self { name, source, has_force, has_step })
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Complaint(String);

struct Text<'a> {
    name: &'a str,
    text: &'a str,
}

impl Text<'_> {
    fn holds(&self, span: Span) -> bool {
        span.to_range().is_some_and(|range| range.start < self.text.len())
    }

    /// With no span, the fault showed only after the end of the text.
    fn fault(&self, span: Option<Span>, cause: &str) -> Invalid {
        let Some(span) = span.and_then(Span::to_range).map(|it| Span::from(it.start..it.end.min(self.text.len())))
        else {
            let place = format!("{}:{}", self.name, self.text.trim_end().lines().count().max(1));
            return Invalid::new("", cause).at(place).hint("look for a bracket that is not closed");
        };
        let (at, message) =
            (span.location(self.text), naga::WithSpan::new(Complaint(cause.into())).with_span(span, ""));
        // The compiler's report goes on with the place, and then quotes the line.
        let report = message.emit_to_string(&self.text.replace(|it: char| it.is_ascii_control() && it != '\n', " "));
        let quoted = Vec::from_iter(report.lines().skip_while(|line| !line.contains("wgsl:")).skip(2).take(2));
        let place = format!("{}:{}:{}", self.name, at.line_number, at.line_position);
        Invalid::new("", format!("{cause}\n{}", quoted.join("\n").trim_end())).at(place)
    }

    fn check_contents(&self, module: &Module) -> Result<(), Invalid> {
        let globals = &module.global_variables;
        let shared = globals.iter().find(|(_, global)| global.space != AddressSpace::Private);
        let overridden = module.overrides.iter().map(|(handle, _)| module.overrides.get_span(handle));
        if let Some(span) = shared.map(|(handle, _)| globals.get_span(handle)).into_iter().chain(overridden).next() {
            return Err(self
                .fault(Some(span), "a kernel has no buffers, overrides or shared memory")
                .hint("use a `const`"));
        }
        module.entry_points.first().map_or(Ok(()), |entry| {
            let invalid = Invalid::new("", format!("`{}` is an entry point, and a kernel has none", entry.name));
            Err(invalid.at(self.name).hint("write plain functions, as in `tautline template`"))
        })
    }

    /// Whether it has each of the functions.
    fn check_functions(&self, module: &Module) -> Result<[bool; 2], Invalid> {
        let mut found = [false; 2];
        for ((name, types, signature), found) in FUNCTIONS.into_iter().zip(&mut found) {
            let Some((handle, function)) = module.functions.iter().find(|it| it.1.name.as_deref() == Some(name)) else {
                let is_meant = |function: &naga::Function| {
                    function.arguments.iter().any(|it| type_name(module, it.ty) == types[0])
                };
                let Some((handle, _)) = module.functions.iter().find(|it| is_meant(it.1)) else { continue };
                let invalid = self.fault(Some(module.functions.get_span(handle)), "nothing would call this function");
                return Err(invalid.hint(format!("name it `{name}`")));
            };
            let own = function.arguments.iter().map(|it| it.ty).chain(function.result.iter().map(|it| it.ty));
            if !own.map(|kind| type_name(module, kind)).eq(types.iter().copied()) {
                let invalid = self.fault(Some(module.functions.get_span(handle)), "it takes or gives other types");
                return Err(invalid.hint(format!("write `{signature}`")));
            }
            *found = true;
        }
        if found == [false; 2] {
            let invalid = Invalid::new("", "has neither a `spring_force` nor an `integrate` function");
            return Err(invalid.at(self.name).hint("start from `tautline template`"));
        }
        Ok(found)
    }
}

fn type_name(module: &Module, kind: naga::Handle<naga::Type>) -> String {
    match module.types[kind].inner {
        TypeInner::Vector { size: naga::VectorSize::Tri, scalar: naga::Scalar::F32 } => "vec3f".into(),
        TypeInner::Pointer { base, space: AddressSpace::Function } => format!("pointer to {}", type_name(module, base)),
        _ => module.types[kind].name.clone().unwrap_or_default(),
    }
}
