//! The lock around the state, which the reading thread and the steps share.

use std::cell::Cell;
use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, MutexGuard};

use super::State;
use crate::deadline::lock;

thread_local! {
    /// Whether this thread holds a state's lock.
    static IS_LOCKED: Cell<bool> = const { Cell::new(false) };
}

pub struct SharedState {
    state: Mutex<State>,
    opening_tab: Mutex<()>,
}

impl SharedState {
    pub fn new(state: State) -> Self {
        Self {
            state: Mutex::new(state),
            opening_tab: Mutex::default(),
        }
    }

    /// Waits until no other thread is opening a tab. The storage tab is recognised as the next one
    /// to open, so no tab of the caller's may be opened meanwhile.
    pub fn turn_to_open_tab(&self) -> MutexGuard<'_, ()> {
        lock(&self.opening_tab)
    }

    /// Locks the state. Never wait for the browser while the guard lives, because the reading
    /// thread needs the lock to deliver the answer.
    ///
    /// The lock is not re-entrant. A debug build panics where a release build would hang.
    pub fn lock(&self) -> StateGuard<'_> {
        debug_assert!(
            !IS_LOCKED.get(),
            "this thread has locked the page's state already"
        );
        IS_LOCKED.set(true);
        StateGuard(lock(&self.state))
    }
}

pub struct StateGuard<'a>(MutexGuard<'a, State>);

impl Deref for StateGuard<'_> {
    type Target = State;

    fn deref(&self) -> &State {
        &self.0
    }
}

impl DerefMut for StateGuard<'_> {
    fn deref_mut(&mut self) -> &mut State {
        &mut self.0
    }
}

impl Drop for StateGuard<'_> {
    fn drop(&mut self) {
        IS_LOCKED.set(false);
    }
}
