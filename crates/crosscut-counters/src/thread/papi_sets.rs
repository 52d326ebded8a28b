//! The events of one thread that only PAPI can count.

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use crosscut_papi::{Error, Papi};

use crate::guest::{self, Allowance, Claim};
use crate::papi::{self, Set, Subject};
use crate::{Cause, Reading, Unavailable, sys};

#[derive(Default)]
pub(super) struct PapiSets {
    sets: Vec<Set>,
    /// A guest's claims on the descriptors that PAPI opened for it.
    claims: Vec<Claim>,
    _allowance: Allowance,
}

impl PapiSets {
    /// PAPI's descriptors are found by what is new, so guests that use it open theirs in turn.
    pub(super) fn turn(readings: &[Reading], guest: bool) -> Option<MutexGuard<'static, ()>> {
        static TURN: Mutex<()> = Mutex::new(());
        // A forked child may have inherited the lock held, and does not use PAPI.
        let needed = guest && sys::forks() == 0 && !papi::slots(readings).is_empty();
        needed.then(|| TURN.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub(super) fn start(readings: &mut [Reading], guest: bool) -> Self {
        let slots = papi::slots(readings);
        if slots.is_empty() {
            return Self::default();
        }
        let started = if guest {
            Self::start_as_guest(readings)
        } else {
            let sets = papi::shared().map(|papi| papi::start(papi, readings, Subject::Caller));
            sets.map(|sets| Self { sets, claims: Vec::new(), _allowance: Allowance::default() })
                .map_err(|it| papi::explain(&it))
        };
        started.unwrap_or_else(|why| {
            papi::fail(readings, &slots, &why);
            Self::default()
        })
    }

    fn start_as_guest(readings: &mut [Reading]) -> Result<Self, Unavailable> {
        let papi = private_papi()?;
        // Listing descriptors is slow, so a thread that cannot have any is refused before that.
        drop(Allowance::take(1)?);
        let before = Claim::all();
        let sets = papi::start(papi, readings, Subject::Guest);
        let mut claims = Claim::all();
        claims.retain(|claim| !before.contains(claim));
        let _allowance = Allowance::take(claims.len() as u64)?;
        if claims.is_empty() && !sets.is_empty() {
            let message = "PAPI's file descriptors cannot be found to guard them; mount /proc";
            return Err(Unavailable::new(Cause::GivenUp, message));
        }
        claims.iter().for_each(|claim| sys::close_on_exec(claim.fd));
        Ok(Self { sets, claims, _allowance })
    }

    #[inline]
    pub(super) fn read(&mut self, counts: &mut [Option<u64>], readings: &mut [Reading]) {
        if !self.claims_hold() {
            self.sets.iter().for_each(|set| papi::fail(readings, &set.slots, &guest::closed()));
            *self = Self::default();
        }
        for set in &mut self.sets {
            let result = set.read().map(|values| {
                for (slot, value) in values {
                    match (value, counts.get_mut(slot)) {
                        (Err(why), _) => readings[slot].count = Err(why),
                        (Ok(count), Some(place)) if readings[slot].count.is_ok() => {
                            *place = Some(count);
                        }
                        _ => {}
                    }
                }
            });
            if let Err(why) = result {
                papi::fail(readings, &set.slots, &why);
            }
        }
    }

    #[inline]
    fn claims_hold(&self) -> bool {
        self.claims.iter().all(|claim| claim.holds())
    }
}

impl Drop for PapiSets {
    fn drop(&mut self) {
        if !self.claims_hold() {
            // PAPI would close numbers that are the program's now.
            std::mem::forget(std::mem::take(&mut self.sets));
        }
    }
}

/// A copy of its own, so that a program which loads PAPI later does not find a set running.
fn private_papi() -> Result<Papi, Unavailable> {
    static PRIVATE: OnceLock<Result<Papi, Error>> = OnceLock::new();
    if sys::forks() > 0 {
        return Err(papi::explain(&Error::Forked));
    }
    // Two copies would still compete for the hardware, and the program's could lose.
    if papi::belongs_to_program() {
        let message = "the program uses PAPI itself, and counting beside it could make its calls \
                       fail; use a name of perf's, such as cycles";
        return Err(Unavailable::new(Cause::GivenUp, message));
    }
    PRIVATE.get_or_init(Papi::load_private).as_ref().copied().map_err(papi::explain)
}
