//! Waiting for a device. `Device::poll` panics when a driver reports the device lost, so nothing here calls it. An
//! empty submission does the same bookkeeping, and reports a loss as an error.

use std::task::Poll;

use futures_channel::oneshot::{self, Receiver};
use web_time::{Duration, Instant};

use super::Gpu;
use super::device::failed;
use crate::error::Result;

/// Between two looks at the device, it rests for the time waited so far over this. That bounds both how late a wait
/// ends and how many looks it takes.
const LATENESS: u32 = 64;
/// A wait that lasts longer than this also asks whether the device is still there.
const SUSPICIOUS: Duration = Duration::from_millis(20);

pub type Mapping = Receiver<Result<(), wgpu::BufferAsyncError>>;

/// Leaves the thread at least once, though a short timer may have run out before it is first asked.
async fn rest(duration: Duration) {
    let timer = futures_timer::Delay::new(duration);
    let mut has_left = false;
    std::future::poll_fn(|context| {
        if std::mem::replace(&mut has_left, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
    timer.await;
}

impl Gpu {
    /// A signal that comes when all that has been submitted is done.
    pub(crate) fn when_done(&self) -> Receiver<()> {
        let (sender, receiver) = oneshot::channel();
        self.queue().on_submitted_work_done(|| _ = sender.send(()));
        receiver
    }

    /// Lets the signals of finished work arrive.
    pub(crate) fn poll(&self) -> Result<()> {
        self.guarded(|_| self.queue().submit([]));
        self.check()
    }

    /// Between two looks at the device it leaves the thread to other tasks.
    pub(crate) async fn wait<T>(&self, signal: &mut Receiver<T>) -> Result<T> {
        let began = Instant::now();
        self.check()?;
        // A browser looks at the device itself, and ends each wait even if that is lost.
        if cfg!(target_family = "wasm") {
            let value = signal.await.map_err(failed)?;
            return self.check().map(|()| value);
        }
        loop {
            if let Some(value) = signal.try_recv().map_err(failed)? {
                return Ok(value);
            }
            if began.elapsed() > SUSPICIOUS {
                self.check_presence()?;
            }
            rest(began.elapsed() / LATENESS).await;
            self.poll()?;
        }
    }

    /// A lent device tells only its owner that it is lost, but then it maps no new buffer.
    fn check_presence(&self) -> Result<()> {
        let usage = wgpu::BufferUsages::MAP_WRITE;
        let descriptor =
            wgpu::BufferDescriptor { label: None, size: wgpu::MAP_ALIGNMENT, usage, mapped_at_creation: true };
        let is_there = self.guarded(|device| device.create_buffer(&descriptor).get_mapped_range(..).is_ok());
        self.check()?;
        if is_there { Ok(()) } else { Err(failed("it was lost")) }
    }

    /// Waits for everything that was submitted or written.
    pub(crate) async fn finish(&self) -> Result<()> {
        self.poll()?;
        self.wait(&mut self.when_done()).await
    }

    pub(crate) fn start_mapping(&self, buffer: &wgpu::Buffer) -> Mapping {
        let (sender, receiver) = oneshot::channel();
        self.guarded(|_| buffer.map_async(wgpu::MapMode::Read, .., |result| _ = sender.send(result)));
        receiver
    }

    /// Waits for a buffer, and lends its bytes to `read`.
    pub(crate) async fn fetch<T>(&self, buffer: &wgpu::Buffer, read: impl FnOnce(&[u8]) -> T) -> Result<T> {
        self.wait(&mut self.start_mapping(buffer)).await?.map_err(failed)?;
        self.read_mapped(buffer, read)
    }

    /// Lends a mapped buffer's bytes to `read`, then unmaps it.
    pub(crate) fn read_mapped<T>(&self, buffer: &wgpu::Buffer, read: impl FnOnce(&[u8]) -> T) -> Result<T> {
        let result = read(&buffer.get_mapped_range(..).map_err(failed)?);
        self.guarded(|_| buffer.unmap());
        Ok(result)
    }
}

#[cfg(test)]
mod tests {
    use std::task::{Context, Waker};

    use super::*;

    #[test]
    fn the_shortest_rest_leaves_the_thread() {
        for _ in 0..1000 {
            let resting = std::pin::pin!(rest(Duration::ZERO));
            assert!(resting.poll(&mut Context::from_waker(Waker::noop())).is_pending());
        }
    }
}
