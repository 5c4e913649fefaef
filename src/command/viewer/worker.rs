//! The thread that steps the scene, so that the window answers however long a frame takes.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::JoinHandle;

use pollster::block_on;
use tautline::Appearance;

use super::files::{Files, WATCHING};
use crate::command::console::note;
use crate::frontend::failure::{Failure, Outcome};
use crate::frontend::viewer::session::Session;
use crate::frontend::viewer::status::{Command, Shared, Status, lock};

pub enum Order {
    Command(Command),
    /// A built-in scene's name, or a file.
    Open(PathBuf),
    /// With the camera in it.
    Save(Appearance),
}

enum Message {
    Order(Order),
    /// It drops the first when it has stopped, and goes on when the other end of the second is dropped.
    Hold(Sender<()>, Receiver<()>),
}

pub struct Worker {
    pub shared: Arc<Shared>,
    /// How many orders have been sent.
    pub sent: u64,
    messages: Sender<Message>,
    thread: JoinHandle<()>,
}

impl Worker {
    /// `wake` is called whenever there is something new to draw.
    pub fn start(mut session: Session, files: Files, wake: impl Fn() + Send + 'static) -> Outcome<Self> {
        let (shared, (messages, inbox)) = (session.shared.clone(), mpsc::channel());
        let thread = std::thread::Builder::new().spawn(move || {
            let failure = serve(&mut session, files, &inbox, &wake).err();
            lock(&session.shared.status).failure = failure;
            wake();
        });
        let thread = thread.map_err(|error| Failure::Failed(format!("could not start a thread: {error}")))?;
        Ok(Self { shared, sent: 0, messages, thread })
    }

    pub fn send(&mut self, order: Order) {
        // If it has ended, it has left its reason in the status.
        _ = self.messages.send(Message::Order(order));
        self.sent += 1;
    }

    /// Waits for it to stop between frames, and keeps it off the device until the result is dropped.
    pub fn hold(&self) -> Sender<()> {
        let ((stopping, stopped), (holding, released)) = (mpsc::channel(), mpsc::channel());
        _ = self.messages.send(Message::Hold(stopping, released));
        _ = stopped.recv();
        holding
    }

    /// Waits for the frame that is under way, and says how the run ended.
    pub fn stop(self) -> Outcome {
        drop(self.messages);
        self.thread.join().map_err(|_| Failure::Failed("the simulation's thread failed".into()))?;
        let Status { failure, blow_up, .. } = std::mem::take(&mut *lock(&self.shared.status));
        failure.or(blow_up.map(Failure::Failed)).map_or(Ok(()), Err)
    }
}

fn serve(session: &mut Session, mut files: Files, inbox: &Receiver<Message>, wake: &impl Fn()) -> Outcome {
    loop {
        let first = match inbox.recv_timeout(session.patience().map_or(WATCHING, |it| it.min(WATCHING))) {
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
            received => received.ok(),
        };
        let mut messages = Vec::from_iter(first.into_iter().chain(inbox.try_iter())).into_iter().peekable();
        let mut obeyed = 0;
        while let Some(message) = messages.next() {
            match (message, messages.peek()) {
                (Message::Hold(stopping, released), _) => {
                    drop(stopping);
                    _ = released.recv();
                    continue;
                }
                // A slider asks for more changes than there is time for.
                (
                    Message::Order(Order::Command(Command::Set(key, _))),
                    Some(Message::Order(Order::Command(Command::Set(next, _)))),
                ) if key == *next => {}
                (Message::Order(order), _) => obey(session, &mut files, order),
            }
            obeyed += 1;
        }
        let reloaded = files.saved_again().map(|source| {
            let outcome = source.and_then(|source| block_on(session.open(source, None, false)));
            session.report(outcome);
        });
        if reloaded.is_some() || block_on(session.advance())? || obeyed > 0 {
            block_on(session.publish(obeyed))?;
            wake();
        }
    }
}

fn obey(session: &mut Session, files: &mut Files, order: Order) {
    match order {
        Order::Command(command) => block_on(session.obey(command)),
        Order::Open(path) => {
            let other = files.of_scene(&path);
            let outcome = other.read().and_then(|source| block_on(session.open(source, None, true)));
            session.report(outcome.map(|()| *files = other));
        }
        Order::Save(appearance) => match files.save(&session.source().seen_as(appearance)) {
            Ok(path) => {
                let saved = format!("saved {}", path.display());
                note(&saved);
                session.status().notice = Some(saved);
            }
            Err(failure) => session.report(Err(failure)),
        },
    }
}
