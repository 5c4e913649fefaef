//! How a command ends badly: a message, and an exit status.

use std::process::ExitCode;

use tautline::Error;

use crate::console;

pub type Outcome<T = ()> = Result<T, Failure>;

#[derive(Debug)]
pub enum Failure {
    /// A check failed, or the run did: status 1.
    Failed(String),
    /// The input, the usage or the machine is not what the command needs: status 2.
    Refused(String),
}

impl Failure {
    pub fn report(self) -> ExitCode {
        let (status, message) = match self {
            Self::Failed(message) => (1, message),
            Self::Refused(message) => (2, message),
        };
        console::note(format_args!("error: {message}"));
        ExitCode::from(status)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::BlowUp(_) | Error::Rope(_) | Error::Device(_) => Self::Failed(error.to_string()),
            _ => Self::Refused(error.to_string()),
        }
    }
}
