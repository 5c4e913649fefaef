//! How a command ends badly: a message, and an exit status.

use tautline::Error;

/// As shells report a command that Ctrl-C has ended.
pub const INTERRUPTED: u8 = 130;

pub type Outcome<T = ()> = Result<T, Failure>;

#[derive(Debug)]
pub enum Failure {
    /// A check failed, or the run did: status 1.
    Failed(String),
    /// The input, the usage or the machine is not what the command needs: status 2.
    Refused(String),
    /// Ctrl-C or a signal stopped it, and this is what it left.
    Interrupted(String),
}

impl Failure {
    pub fn message(&self) -> &str {
        let (Self::Failed(message) | Self::Refused(message) | Self::Interrupted(message)) = self;
        message
    }

    /// Its exit status, and the word that starts its message.
    pub fn kind(&self) -> (u8, &'static str) {
        match self {
            Self::Failed(_) => (1, "error"),
            Self::Refused(_) => (2, "error"),
            Self::Interrupted(_) => (INTERRUPTED, "interrupted"),
        }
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
