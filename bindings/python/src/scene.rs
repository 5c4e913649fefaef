//! A scene as Python gives it: a dict with the file's keys, a path, or a built-in scene's name.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyList, PyMapping, PyString, PyTuple};
use tautline::frontend::scenes::{from_table, open, without_place};
use tautline::{Scene, SceneFile};
use toml::{Table, Value};

use crate::errors::{Raise, invalid, warn};

/// No key lies this deep, so a dict that does holds itself.
const DEEPEST: usize = 16;

pub struct Given {
    pub file: SceneFile,
    pub scene: Scene,
}

impl Given {
    pub fn new(given: &Bound<PyAny>) -> PyResult<Self> {
        let (py, is_table) = (given.py(), given.cast::<PyMapping>().is_ok());
        let file = match given.cast::<PyMapping>() {
            Ok(dict) => from_table(&table(dict, &mut Vec::new())?),
            Err(_) => open(&path(given)?).or_raise()?,
        };
        let scene =
            py.detach(|| file.scene().map_err(|it| if is_table { without_place(it) } else { it })).or_raise()?;
        warn(py, file.warnings())?;
        Ok(Self { file, scene })
    }
}

fn path(given: &Bound<PyAny>) -> PyResult<PathBuf> {
    let hint = "give a dict with the keys of a scene file, a path, or a built-in scene's name";
    given.extract().map_err(|_| invalid(format!("{} is not a scene\n  hint: {hint}", given.get_type())))
}

/// `keys` lead to it. A key whose value is `None` is left out.
pub fn table(dict: &Bound<PyMapping>, keys: &mut Vec<String>) -> PyResult<Table> {
    let mut table = Table::new();
    for item in dict.items()? {
        let (key, own): (Bound<PyAny>, Bound<PyAny>) = item.extract()?;
        if !own.is_none() {
            table.insert(key.to_string(), value(&own, key.to_string(), keys)?);
        }
    }
    Ok(table)
}

fn value(given: &Bound<PyAny>, key: String, keys: &mut Vec<String>) -> PyResult<Value> {
    // NumPy's arrays and its scalars.
    let given = &if given.hasattr("tolist")? { given.call_method0("tolist")? } else { given.clone() };
    keys.push(key);
    let refuse = |keys: &[String], cause: &str| {
        invalid(format!(
            "{}: {cause}\n  hint: give a number, a bool, a string, a path, a list or a dict",
            keys.join(".")
        ))
    };
    let value = if keys.len() > DEEPEST {
        return Err(refuse(keys, "is nested too deeply"));
    } else if let Ok(flag) = given.cast::<PyBool>() {
        flag.is_true().into()
    } else if let Ok(text) = given.cast::<PyString>() {
        text.to_str()?.into()
    } else if let Ok(dict) = given.cast::<PyMapping>() {
        table(dict, keys)?.into()
    } else if given.cast::<PyList>().is_ok()
        || given.cast::<PyTuple>().is_ok()
        || given.cast::<pyo3::types::PyRange>().is_ok()
    {
        let items = given.try_iter()?.enumerate().map(|(at, item)| value(&item?, at.to_string(), keys));
        Value::Array(items.collect::<PyResult<_>>()?)
    } else if let Ok(whole) = given.extract::<i64>() {
        whole.into()
    } else if let Ok(real) = given.extract::<f64>() {
        real.into()
    } else if let Ok(path) = given.extract::<PathBuf>() {
        path.to_string_lossy().as_ref().into()
    } else {
        return Err(refuse(keys, &format!("a scene cannot hold {}", given.get_type())));
    };
    keys.pop();
    Ok(value)
}

pub fn from_json<'py>(py: Python<'py>, json: &serde_json::Value) -> PyResult<Bound<'py, PyAny>> {
    py.import("json")?.call_method1("loads", (json.to_string(),))
}

/// A built-in scene or a scene file, as a dict to change and to simulate.
#[pyfunction]
pub fn load<'py>(scene: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let text = Given::new(scene)?.file.flattened().or_raise()?;
    from_json(scene.py(), &toml::from_str(&text).map_err(|error| invalid(error.to_string()))?)
}

/// The name of each built-in scene, with what happens in it.
#[pyfunction]
pub fn scenes(py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
    from_json(py, &SceneFile::catalog().map(|file| (file.name().to_string(), file.summary().to_string())).collect())
}
