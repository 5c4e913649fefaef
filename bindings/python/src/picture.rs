//! Pictures, as arrays and in a notebook.

use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray3, PyUntypedArrayMethods};
use pyo3::prelude::*;
use tautline::command::image::Image;
use tautline::{Camera, Error, Renderer};

use crate::errors::{Raise, invalid};
use crate::simulation::{Simulation, gpu};

const USUAL_SIZE: [u32; 2] = [960, 540];

impl Simulation {
    fn draw(&mut self, size: [u32; 2]) -> tautline::Result<Image> {
        let (renderer, camera) = match &mut self.drawing {
            Some(drawing) => drawing,
            none => none.insert((Renderer::new(gpu()?, &self.own)?, Camera::framing(self.own.scene())?)),
        };
        // A program may have taken things where the scene alone would not.
        camera.include(&self.own.read()?);
        let picture = renderer.picture(&mut self.own, camera, size)?;
        Image::new(&picture, renderer.legend()).map_err(|error| Error::Device(error.to_string()))
    }
}

fn encoded(image: &Image) -> PyResult<Vec<u8>> {
    let mut bytes = Vec::new();
    image.write_png(&mut bytes)?;
    Ok(bytes)
}

#[pymethods]
impl Simulation {
    /// Draws the present frame as the scene's `view` says, on any graphics adapter.
    #[pyo3(signature = (width = 960, height = 540))]
    fn picture<'py>(&mut self, py: Python<'py>, width: i64, height: i64) -> PyResult<Bound<'py, PyAny>> {
        let size = [width, height].map(|side| side.clamp(0, u32::MAX.into()) as u32);
        let image = py.detach(|| self.draw(size)).or_raise()?;
        let pixels = PyArray1::from_vec(py, image.bytes).reshape([size[1] as usize, size[0] as usize, 3])?;
        pixels.call_method1("view", (py.import("tautline.picture")?.getattr("Picture")?,))
    }

    /// A notebook shows this, or the text if there is no adapter to draw it.
    fn _repr_png_(&mut self, py: Python) -> PyResult<Option<Vec<u8>>> {
        match py.detach(|| self.draw(USUAL_SIZE)) {
            Err(Error::NoAdapter) => Ok(None),
            drawn => encoded(&drawn.or_raise()?).map(Some),
        }
    }
}

/// The bytes of a PNG file, for pixels of shape (height, width, 3).
#[pyfunction]
pub fn png(pixels: PyReadonlyArray3<u8>) -> PyResult<Vec<u8>> {
    let &[height, width, 3] = pixels.shape() else { return Err(invalid("a picture has three colours".into())) };
    encoded(&Image { size: [width as u32, height as u32], bytes: pixels.as_array().iter().copied().collect() })
}
