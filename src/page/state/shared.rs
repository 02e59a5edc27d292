//! The lock around the state, which the reading thread and the steps share.

use std::cell::Cell;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, MutexGuard};

use super::State;
use super::tab_owners::TabOwners;
use crate::deadline::lock;

thread_local! {
    /// Whether this thread holds a state's lock.
    static IS_LOCKED: Cell<bool> = const { Cell::new(false) };
}

pub struct SharedState {
    state: Mutex<State>,
    tab_owners: Arc<TabOwners>,
}

impl SharedState {
    pub fn new(state: State) -> Self {
        Self {
            tab_owners: state.tab_owners.clone().unwrap_or_default(),
            state: Mutex::new(state),
        }
    }

    /// Waits until no other thread is opening a tab. A tab is recognised as the next one to open,
    /// so no other may be opened meanwhile.
    pub fn turn_to_open_tab(&self) -> MutexGuard<'_, ()> {
        self.tab_owners.turn_to_open_tab()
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
